"""On `host`, a call that goes straight to NumPy gives what the primitives would have given."""

import contextlib
import re
from unittest import mock

import numpy as np
import public_calls
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu._array import creation_shortcuts, direct, shortcuts
from benchmarks.sweep import DTYPES
from benchmarks.sweep_calls import CALLS
from benchmarks.sweep_timing import Operands, statement

SHORTENED = [name for name, each in public_calls.FUNCTIONS.items() if hasattr(each, "__wrapped__")]
# Their results are arbitrary, or are not values.
UNREPEATABLE = re.compile(r"empty|rng|dlpack|pickle")


@pytest.fixture(autouse=True)
def on_host():
    with xp.Device("host"):
        yield


def decline(*_):
    raise shortcuts.Declined


@contextlib.contextmanager
def primitives_only():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortcuts, "_run", decline)
        patch.setattr(creation_shortcuts, "_create", decline)
        patch.setattr(direct, "get", lambda *_: None)
        patch.setattr(direct, "put", lambda *_: False)
        yield


def outcome(run):
    try:
        return run()
    except Exception as error:
        return type(error), str(error)


def assert_alike(got, wanted, label):
    assert type(got) is type(wanted), (label, got, wanted)
    if isinstance(got, tuple | list):
        assert len(got) == len(wanted), (label, got, wanted)
        for pair in zip(got, wanted, strict=True):
            assert_alike(*pair, label)
    elif isinstance(got, xp.GPUArray):
        a, b = (x._tensor.array for x in (got, wanted))
        assert (a.dtype, a.shape, a.flags.writeable) == (b.dtype, b.shape, b.flags.writeable), label
        assert got.dtype == a.dtype
        if a.tobytes() == b.tobytes():
            return
        # Sums may be taken in another order.
        error = 1000 * np.finfo(a.dtype).eps if a.dtype.kind in "fc" else 0
        for part in (np.real, np.imag):
            np.testing.assert_allclose(part(a), part(b), rtol=error, atol=error, err_msg=label)
    elif not isinstance(got, str | type) or got != wanted:
        np.testing.assert_equal(got, wanted, err_msg=label)


def compare(label, run):
    got = outcome(run)
    with primitives_only():
        assert_alike(got, outcome(run), label)


@pytest.mark.parametrize("name", [*SHORTENED, "GPUArray.__getitem__", "GPUArray.__setitem__"])
def test_odd_arguments(name):
    for parameter in public_calls.parameters(name):
        for label, value in public_calls.VALUES.items():
            change = {parameter.name: value}
            compare(f"{parameter.name}={label}", lambda c=change: public_calls.call(name, **c))


@pytest.mark.parametrize("special", [None, 0, np.nan, np.inf])
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_calls_of_the_sweep(dtype, special):
    if special and np.dtype(dtype).kind not in "fc":
        special = -1 if np.isinf(special) and dtype != "uint8" else 1
    names = Operands(dtype, 100, 1 if special is None else 2).ours
    if special is not None:
        names["x"][::7] = names["m"][1] = names["m"][2:, 3] = names["a"][0, 1] = special

    def run(call):
        scope = names | {name: names[name].copy() for name in ("out", "grid", "square")}
        exec(statement(call), scope)
        result = scope.get("result")
        is_view = isinstance(result, xp.GPUArray) and [
            np.shares_memory(result, names[name]) for name in "xma"
        ]
        return result, is_view, scope["out"], scope["grid"], scope["square"]

    for group in CALLS.keys() - {"random"}:
        for call in CALLS[group]:
            if not UNREPEATABLE.search(call):
                compare(call, lambda call=call: run(call))


SPELLED_OUT = [
    *(
        f"xp.{name}, axis={axis}, keepdims={keepdims})"
        for name in ("median(x", "quantile(x, 0.7", "quantile(x, 1.0", "linalg.vector_norm(x")
        for axis in (None, 0, -1, (0, -1))
        for keepdims in (False, True)
    ),
    *(
        f"xp.pad(x, {width}, {mode!r})"
        for width in (0, 2, 7)
        for mode in ("constant", "edge", "reflect", "symmetric", "wrap")
    ),
    *(f"xp.roll(x, {shift}, axis={axis})" for shift in (0, -2, 63) for axis in (None, 0, -1)),
    *(f"xp.unique_{name}(x)" for name in ("values", "counts", "inverse", "all")),
    *(
        f"xp.fft.{name}(x)"
        for name in ("fftn", "ifftn", "rfftn", "irfftn", "fftshift", "ifftshift")
    ),
    *(f"xp.linalg.{name}(x)" for name in ("pinv", "matrix_rank", "matrix_norm")),
    *("xp.gradient(x)", "xp.gradient(x, 0.3, axis=-1)", "xp.isin(x, y[:2], invert=True)"),
    *("xp.cumulative_sum(x, axis=-1)", "xp.cumulative_prod(x)", "xp.einsum('...i,...i', x, y)"),
    *("xp.sort(x, axis=0)", "x.argsort(None)", "(x.sort(0), x)", "xp.linalg.cross(x, y[:1])"),
    *("divmod(x, y)", "divmod(-7, x)", "divmod(x, np.inf)", "-1 in x", "2**70 in x"),
    *("xp.isclose(x, y, 0.5)", "xp.allclose(x, 1.0, atol=9)", "x @ [1, 2, 3]", "np.ones(3) @ x.T"),
    *("xp.linalg.lstsq(x, y)", "xp.meshgrid(x, y, y[:2])", "xp.meshgrid(x, y, indexing='ij')"),
]


@pytest.mark.parametrize("shape", [(3,), (4, 3), (2, 5, 3)])
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "float64", "complex64"])
def test_what_is_spelled_out_rather_than_left_to_numpy(dtype, shape):
    rng = np.random.default_rng(0)
    pools = [[1, 2, 3, 5, 120], [-120, -1, 0, 0, 1, 120]]
    if np.dtype(dtype).kind == "f":
        pools += [[-0.0, 0.0, 1.5], [np.nan, -np.inf, np.inf, 0, 2, 3]]
    if np.dtype(dtype).kind == "c":
        pools += [[1j, -1j, 1 + 1j, 1, 0], [complex(np.nan, 1), complex(1, np.nan), np.inf, 2j]]
    for pool in pools:
        x, y = (rng.choice(pool, shape[::-1]).astype(dtype).T for _ in "xy")
        for call in SPELLED_OUT:

            def run(call=call, x=x, y=y):
                ours = {"x": xp.asarray(x, copy=True), "y": xp.asarray(y, copy=True)}
                return eval(call, {"xp": xp, "np": np, **ours})

            compare(f"{call} of {x.tolist()}", run)


@pytest.mark.parametrize("ties", [[], [0.0, -0.0, 2.0, np.inf], [np.nan, 1.0]])
def test_argsort_is_stable(ties):
    values = np.random.default_rng(0).permutation([*np.linspace(-9, 9, 300), *ties * 40])
    assert xp.argsort(xp.asarray(values)).tolist() == values.argsort(kind="stable").tolist()


def test_sorting_keeps_zeros_in_their_order():
    x = xp.asarray([0.0, -0.0, 1.0, -1.0] * 50)
    assert xp.signbit(xp.sort(x)[50:150]).tolist() == [False, True] * 50
    assert xp.signbit(xp.unique_inverse(x[1:]).values).tolist() == [True, True, False]
    x.sort()
    assert xp.signbit(x[50:150]).tolist() == [False, True] * 50


def test_an_ordinary_call_takes_the_shortcut():
    x = xp.arange(6.0)
    with mock.patch.object(type(x._tensor), "reduce", side_effect=AssertionError):
        assert float(xp.var(x, correction=1)) == 3.5
        with pytest.raises(AssertionError):
            xp.var(x, correction=6)


def test_the_last_write_wins_and_operands_are_read_first():
    x = xp.zeros(3, dtype=xp.int64)
    x[xp.zeros(4, dtype=xp.int64)[::-1]] = xp.arange(4)[::-1]
    assert x.tolist() == [0, 0, 0]
    x = xp.asarray([1, 2, 0])
    x[x] = x
    assert x.tolist() == [0, 1, 2]
    with pytest.raises(IndexError):
        x[xp.asarray([2**64 - 1], dtype=xp.uint64)]


@pytest.mark.parametrize("dtype", [xp.float32, xp.complex64])
def test_nothing_finite_is_close_to_a_number_beyond_its_dtype(dtype):
    x = xp.ones(2, dtype=dtype)
    assert xp.isclose(x, 1e300).tolist() == [False, False]
    assert not xp.allclose(x, -1e39)
