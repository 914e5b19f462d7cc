"""Bad input to any public function raises what NumPy's users expect, alike on every device."""

import contextlib
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from public_calls import FUNCTIONS, NONSENSE, VALUES, call, parameters

import arrayapi_gpu as xp

# Raise it to search for longer.
EXAMPLES = int(os.environ.get("BAD_INPUT_EXAMPLES", "600"))
EXPECTED = (TypeError, ValueError, IndexError, OverflowError, MemoryError, xp.DeviceError)
ALSO_EXPECTED = {
    "GPUArray.__dlpack__": BufferError,
    "arange": ZeroDivisionError,
    "fft.fftfreq": ZeroDivisionError,
    "fft.rfftfreq": ZeroDivisionError,
    "from_dlpack": (AttributeError, BufferError),
}
NAMES = [name for name in FUNCTIONS if parameters(name)]
NO_EFFECT = {"stable", "subok", "optimize", "overwrite_input"}
# Where anything will do, as in NumPy or Python.
UNCHECKED = {
    *("adapt:obj", "asnumpy:x", "einsum:order", "GPUArray.astype:order", "GPUArray.copy:order"),
    *("GPUArray.__contains__:value", "GPUArray.__format__:spec", "GPUArray.astype:casting"),
    "GPUArray.__dlpack__:dl_device",
}
# These read only a dtype, convert text to a dtype that they are given, or take ragged pieces.
LENIENT = {
    *("can_cast:from_", "finfo:type", "iinfo:type", "result_type:arrays_and_dtypes"),
    *("astype:x", "GPUArray.__setitem__:value", "GPUArray.fill:value", "GPUArray.take:indices"),
    "concat:arrays",
}


def described(result):
    if isinstance(result, tuple | list):
        return [described(each) for each in result]
    return (result.shape, result.dtype) if isinstance(result, xp.GPUArray) else type(result)


def outcome(name, changes):
    """Return the type of an exception that is expected, or else a description of the result."""
    try:
        result = call(name, **changes)
    except Exception as error:
        if not isinstance(error, (EXPECTED, ALSO_EXPECTED.get(name, ()))):
            raise
        return next(kind for kind in (*EXPECTED, type(error)) if isinstance(error, kind))
    return TypeError if result is NotImplemented else described(result)


def is_refusal(result):
    return isinstance(result, type) and issubclass(result, Exception)


def checked_parameters(name):
    names = [each.name for each in parameters(name)]
    return [each for each in names if each not in NO_EFFECT and f"{name}:{each}" not in UNCHECKED]


@pytest.fixture
def host():
    with xp.Device("host"):
        yield


@pytest.mark.usefixtures("host")
def test_every_function_has_a_valid_call():
    assert len(NAMES) > 250
    assert [name for name in NAMES if is_refusal(outcome(name, {}))] == []


@pytest.mark.usefixtures("host")
@pytest.mark.parametrize("label", NONSENSE)
def test_nonsense_is_refused_everywhere(label):
    accepted = [
        f"{name}:{each}"
        for name in NAMES
        for each in checked_parameters(name)
        if not is_refusal(outcome(name, {each: NONSENSE[label]}))
    ]
    assert set(accepted) <= LENIENT


@pytest.mark.usefixtures("host")
def test_the_argument_is_named():
    unnamed = []
    # Operators leave the message to Python, and an array of indices is called an index.
    for name in (name for name in NAMES if "GPUArray" not in name):
        for each in checked_parameters(name):
            if f"{name}:{each}" in LENIENT or each in ("indices", "src"):
                continue
            with pytest.raises((*EXPECTED, AttributeError)) as raised:
                call(name, **{each: object()})
            if not re.search(rf"\b{each}\b", str(raised.value)):
                unnamed.append(f"{name}:{each}: {raised.value}")
    assert not unnamed, "\n".join(unnamed)


@pytest.mark.parametrize(
    "function",
    [
        xp.allowscalar,
        xp.set_device,
        xp.synchronize,
        xp.memory.allocate,
        lambda value: xp.memory.allocate(1, value),
        lambda value: xp.memory.allocate(1, kind=value),
        xp.memory.free,
        xp.memory.host_view,
        xp.memory.lock,
        xp.memory.unlock,
        xp.memory.set_idle_limit,
        xp.memory.set_limit,
        xp.memory.set_step_size,
        xp.pointers.ZePtr,
        xp.pointers.ZeRefArray,
        lambda value: xp.pointers.unsafe_wrap(value, 1),
        lambda value: xp.pointers.pointer(xp.ones(3)) + value,
        lambda value: xp.get_device().activate(value),
    ],
)
def test_functions_that_change_state_refuse_nonsense(best_device, function):
    accepted = []
    for label, value in NONSENSE.items():
        with contextlib.suppress(*EXPECTED):
            function(value)
            accepted.append(label)
    assert accepted == []


@st.composite
def calls(draw):
    name = draw(st.sampled_from(NAMES))
    names = st.sampled_from([each.name for each in parameters(name)])
    return name, draw(st.dictionaries(names, st.sampled_from(list(VALUES)), min_size=1, max_size=3))


@settings(max_examples=EXAMPLES)
@given(calls())
def test_devices_agree_and_nothing_leaks(best_device, drawn):
    name, labels = drawn
    changes = {each: VALUES[label] for each, label in labels.items()}
    with xp.Device("host"):
        eager = outcome(name, changes)
    lazy = outcome(name, changes)
    # A pending array may have any size.
    assert lazy == eager or eager is MemoryError


def index_items():
    bound = st.none() | st.integers(-5, 5) | st.sampled_from([2**70, -(2**70), np.int8(1), 1.0])
    odd = [None, ..., True, False, 1.0, "0", 2**70, np.uint8(1), np.array(1), [], [[0], [1, 2]]]
    odd += [
        [0.0],
        [None],
        [[0], [1]],
        (0, 0),
        range(2),
        {0},
        np.array([1.0]),
        np.ones((2, 3), bool),
    ]
    return st.one_of(
        st.integers(-4, 4),
        st.builds(slice, bound, bound, bound),
        st.sampled_from([None, ...]),
        st.sampled_from(odd),
        st.lists(st.integers(-3, 3), min_size=1, max_size=2),
        st.lists(st.booleans(), min_size=1, max_size=3),
    )


@pytest.mark.usefixtures("host")
@settings(max_examples=EXAMPLES)
@given(st.sampled_from([(), (3,), (2, 3), (2, 3, 2), (2, 0)]), st.lists(index_items(), max_size=4))
def test_indices_are_read_as_numpy_reads_them(shape, items):
    reference = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    x, key = xp.asarray(reference, copy=True), tuple(items)
    try:
        expected = reference[key].copy()
    except (IndexError, TypeError, ValueError, OverflowError):
        # A key with several faults may be refused for any of them.
        with pytest.raises((IndexError, TypeError, ValueError)):
            x[key]
        with pytest.raises((IndexError, TypeError, ValueError)):
            x[key] = -1
    else:
        np.testing.assert_array_equal(xp.asnumpy(x[key]), expected, strict=True)
        x[key] = reference[key] = -1
    np.testing.assert_array_equal(xp.asnumpy(x), reference)


PIECES = [
    "host",
    "opencl",
    "cuda",
    "HOST",
    ":",
    "0",
    "1",
    "-1",
    "9" * 30,
    " ",
    "\n",
    "\0",
    "\u0660",
]


@settings(max_examples=EXAMPLES // 3)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=4).map("".join))
def test_a_device_string_names_one_device_or_is_quoted_in_the_error(text):
    backend, colon, number = text.partition(":")
    position = number if colon else "0"
    named = [
        device
        for device in xp.devices()
        if device.backend == backend and re.fullmatch(f"0{{0,8}}{device.index}", position)
    ]
    if named:
        assert [xp.Device(text)] == named
    else:
        with pytest.raises((ValueError, xp.DeviceError), match=re.escape(repr(text))):
            xp.Device(text)


@pytest.mark.parametrize("variable", ["DEVICE", "SCHEDULE"])
def test_a_bad_environment_variable_is_named(variable):
    name = f"ARRAYAPI_GPU_{variable}"
    command = [sys.executable, "-c", "import arrayapi_gpu as xp; xp.ones(1)"]
    done = subprocess.run(command, env=os.environ | {name: "gpu 0"}, capture_output=True, text=True)
    assert done.stderr.splitlines()[-1].startswith(f"ValueError: {name}")


def deep():
    return xp.ones((1,) * 64)


def long(length=2**40):
    return xp.broadcast_to(xp.ones(()), length)


@pytest.mark.parametrize(
    "make",
    [
        lambda: xp.zeros((2, -1)),
        lambda: xp.zeros((0, 2**62, 2**62)),
        lambda: xp.ones((1,) * 65),
        lambda: xp.arange(1e30),
        lambda: xp.linspace(0, 1, 2**60),
        lambda: xp.eye(2**40),
        lambda: xp.random.default_rng(0).random((2**40, 2**40)),
        lambda: deep()[None],
        lambda: xp.stack([deep()]),
        lambda: xp.tensordot(deep(), deep(), axes=0),
        lambda: xp.lib.stride_tricks.sliding_window_view(deep(), 1, 0),
        lambda: xp.lib.stride_tricks.sliding_window_view(long(), 2**39),
        lambda: long()[:, None] + long(),
        lambda: long()[:, None] @ long()[None],
        lambda: xp.concat([long(2**58)] * 2),
        lambda: xp.tile(long(), 2**40),
        lambda: xp.repeat(long(), 2**40),
        lambda: xp.pad(long(), 2**58),
    ],
)
def test_impossible_shapes_are_refused_at_the_call(device, make):
    with pytest.raises((ValueError, IndexError), match=r"negative|too big|the most is 64"):
        make()


def test_extreme_shapes_that_are_possible_work(device):
    assert xp.tile(deep(), 2).shape == xp.repeat(deep(), 2, axis=-1).shape == (1,) * 63 + (2,)
    assert xp.diff(xp.zeros((0, 2**50)), n=2**49).shape == (0, 2**49)
    assert xp.linalg.inv(xp.zeros((2**50, 0, 0))).shape == (2**50, 0, 0)


@pytest.mark.filterwarnings("ignore:Warning. converting a masked element")
@pytest.mark.parametrize("dtype", [None, xp.bool, xp.uint8, xp.int64, xp.float32, xp.complex64])
@pytest.mark.parametrize("value", [True, 1, 1.0, 1j])
def test_a_masked_element_of_a_list_is_refused(dtype, value):
    for hidden in (np.ma.masked, np.ma.array(value, mask=True)):
        with pytest.raises(TypeError, match=r"obj has a mask|complex"):
            xp.asarray([[value, value], (value, hidden)], dtype=dtype, device="host")


@pytest.mark.usefixtures("host")
def test_a_mask_that_appears_on_conversion_is_refused():
    class Variable:
        def __array__(self, dtype=None, copy=None):
            return NONSENSE["masked"]

    with pytest.raises(TypeError, match="mask"):
        xp.asarray(Variable())


@pytest.mark.usefixtures("host")
def test_a_message_has_the_name_that_the_caller_used():
    x = xp.ones((2, 2))
    with pytest.raises(TypeError, match=r"^arrays\[1\] must be an array or a number, got None"):
        xp.stack([x, None])
    with pytest.raises(TypeError, match=r"^axis must be an integer, got 1\.5"):
        xp.vecdot(x, x, axis=1.5)
    with pytest.raises(TypeError, match=r"^axis must be an integer or a tuple of them, got True"):
        x.sum(True)
    with pytest.raises(np.exceptions.AxisError, match=r"^axis2: axis 2 is out of bounds"):
        xp.swapaxes(x, 0, 2)


@pytest.mark.parametrize(
    "name", ["sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax"]
)
def test_nan_reductions_take_axis_0_of_a_0d_array(best_device, name):
    for axis in (0, -1):
        result = getattr(xp, f"nan{name}")(xp.asarray(2.5), axis=axis, keepdims=True)
        expected = getattr(np, f"nan{name}")(np.array(2.5), axis=axis, keepdims=True)
        np.testing.assert_array_equal(xp.asnumpy(result), expected, strict=True)


def test_a_sum_of_complex_numbers_has_the_dtype_asked_for(device):
    assert xp.sum(xp.ones(3, dtype=xp.complex64), dtype=xp.int32).dtype == xp.int32


@pytest.mark.usefixtures("host")
def test_every_usual_form_of_an_argument_is_taken():
    x = xp.ones((2, 3))
    assert xp.sum(x, axis=np.int8(1), keepdims=np.True_).shape == (2, 1)
    assert xp.sum(x, axis=xp.asarray(0), keepdims=0).shape == (3,)
    assert xp.zeros(np.array([2, 1])).shape == xp.zeros([xp.asarray(2), 1]).shape == (2, 1)
    assert float(xp.var(x, correction=np.float32(1))) == 0
    assert float(xp.median(range(5))) == 2
