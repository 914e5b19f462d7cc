"""GPUArray itself: conversion, printing, operators, views and errors at the call."""

import copy
import enum
import functools
import typing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps
from numpy.testing import assert_allclose, assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu._layout import Layout
from arrayapi_gpu.opencl import to_pyopencl

DTYPES = xp.__array_namespace_info__().dtypes(device="host").values()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_round_trip(device, dtype):
    data = np.arange(24).reshape(2, 3, 4).astype(dtype)
    for view in (data, data.T, data[:0], data[1, 2, 3, ...], data.astype(dtype.newbyteorder())):
        x = xp.asarray(view)
        assert (x.device, x.dtype, x.shape) == (device, dtype, view.shape)
        assert_array_equal(xp.asnumpy(x), view)


def test_host_data_is_read_at_the_call(kernel_device):
    data = np.arange(5)
    y = xp.asarray(data) + data
    data[:] = 0
    assert_array_equal(y, np.arange(5) * 2)


def test_numpy_gets_a_copy_that_cannot_lose_a_write(device):
    x = xp.arange(3)
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(x)[0] = 7
    np.array(x)[0] = xp.asnumpy(x)[1] = 7
    copy.copy(x)[2] = copy.deepcopy(x)[2] = 7
    assert_array_equal(x, [0, 1, 2])


def test_numpy_operands_on_either_side(device):
    x, data = xp.ones(3, dtype=xp.float32), np.arange(3, dtype=np.float32)
    for result in (x + data, data + x, np.add(data, x)):
        assert result.device == device
        assert_array_equal(result, data + 1, strict=True)
    assert (np.float64(2) * x).dtype == xp.float64
    assert (x * enum.IntEnum("Level", "LOW").LOW).dtype == xp.float32
    alias = data
    data += x
    assert_array_equal(alias, [1, 2, 3])


def test_repr_is_numpys_and_fetches_what_it_prints(device):
    assert repr(xp.arange(3)) == f"GPUArray([0, 1, 2], dtype=int64, device='{device}')"
    data = np.arange(2 * 700 * 300.0).reshape(2, 700, 300)
    x, before = xp.asarray(data), xp.stats().bytes_to_host
    assert str(x) == str(data)
    assert xp.stats().bytes_to_host - before <= 2 * 6 * 6 * 8
    assert "shape=(2, 700, 300)" in repr(x)
    assert str(xp.asarray(1.5)) == f"{xp.asarray(1.5):.1f}" == "1.5"


def test_a_device_scalar_makes_no_round_trip(kernel_device):
    x = xp.asarray(np.arange(10.0))
    before = xp.stats().bytes_to_host
    x[0] = xp.max(x)
    xp.synchronize(x / x[3])
    assert xp.stats().bytes_to_host == before


def test_creation_matches_numpy(device):
    for name, args, options in [
        ("arange", (10, -7, -3), {}),
        ("arange", (0.5, 3, 0.3), {"dtype": np.float32}),
        ("arange", (2**64 - 5, 2**64 - 1), {"dtype": np.uint64}),
        ("arange", (5, 2), {}),
        ("eye", (3, 5), {"k": -1}),
        ("full", ((2, 3), 2j), {}),
        ("ones", (4,), {"dtype": bool}),
        ("linspace", (-1, 2, 7), {}),
        ("linspace", (0, 1, 4), {"endpoint": False}),
        ("linspace", (3, 9, 1), {}),
    ]:
        expected = getattr(np, name)(*args, **options)
        assert_array_equal(getattr(xp, name)(*args, **options), expected, strict=True)


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x + xp.ones(4)", ValueError, r"shapes \(2, 3\) \(4,\)"),
        ("x += xp.ones((2, 2, 3), dtype=xp.int8)", ValueError, "broadcast"),
        ("x[0] = xp.ones(2)", ValueError, "broadcast"),
        ("x += 0.5", TypeError, "cannot be put in int8"),
        ("x + 300", OverflowError, "300"),
        ("x[0] = 300", OverflowError, "300"),
        ("x ** -1", ValueError, "negative"),
        ("x + 'a'", TypeError, "unsupported operand"),
        ("xp.sin(None)", TypeError, "x must be an array or a number, got None"),
        ("(x / 2) & 1", TypeError, "bitwise_and is not defined for float64"),
        ("x[2]", IndexError, "out of bounds"),
        ("x[0, 0, 0]", IndexError, "too many"),
        ("x[0.5]", IndexError, "float"),
        ("xp.broadcast_to(x, (4, 2, 3))[0] = 1", ValueError, "read-only"),
        ("bool(x)", ValueError, "ambiguous"),
        ("xp.reshape(x, (4, -1))", ValueError, "cannot reshape"),
        ("x[...] = np.float64('nan')", ValueError, "NaN"),
        ("xp.arange(2**63 - 2, 2**63 + 2)", OverflowError, "too large|out of bounds"),
        ("xp.permute_dims(x, None)", TypeError, "axes must be"),
        ("xp.zeros(-1)", ValueError, "negative"),
        ("xp.zeros((2**40, 2**40))", ValueError, "too big"),
        ("xp.zeros(2, dtype=np.float16)", TypeError, "float16 is not supported"),
        ("xp.asarray(['a'])", TypeError, "not supported"),
        ("xp.asarray([[1], [1, 2]])", ValueError, "inhomogeneous"),
        ("xp.asarray(np.ma.array([1, 2], mask=[0, 1]))", TypeError, "masked"),
    ],
)
def test_errors_come_at_the_call_and_change_nothing(device, statement, error, message):
    x = xp.ones((2, 3), dtype=xp.int8)
    with pytest.raises(error, match=message):
        exec(statement, {"xp": xp, "np": np, "x": x})
    assert_array_equal(x, np.ones((2, 3)))


def test_two_devices_do_not_mix(kernel_device):
    x, y = xp.ones(2), xp.ones(2, device="host")
    for mix in (lambda: x + y, lambda: x.__setitem__(..., y), lambda: xp.concat([x, y])):
        with pytest.raises(ValueError, match=f"{kernel_device} and another on host"):
            mix()
    there_and_back = y.to_device(kernel_device).to_device("host")
    there_and_back[0] = 5
    assert_array_equal(y, [1, 1])


def test_a_device_without_float64(single_device):
    whole = xp.arange(1, 4)
    for x in (whole / 2, xp.zeros(2), xp.asarray([0.5]), whole / np.sqrt(2), xp.mean(whole)):
        assert x.dtype == xp.float32
    assert (whole * 1j).dtype == xp.complex64
    assert_allclose(xp.linspace(0, 1, 3) + xp.sqrt(whole), [1, 0.5 + 2**0.5, 1 + 3**0.5], rtol=1e-6)
    for ask in (lambda: xp.asarray(np.ones(2)), lambda: xp.astype(whole, xp.float64)):
        with pytest.raises(TypeError, match="has no float64; pass dtype=float32"):
            ask()


@given(st.data(), nps.array_shapes(max_dims=4, max_side=6))
def test_layouts_agree_with_numpy(data, shape):
    base = np.arange(np.prod(shape)).reshape(shape)
    ranges = [range(n)[data.draw(st.slices(n))] or range(n) for n in shape]
    axes = tuple(data.draw(st.permutations(range(len(shape)))))
    layout = Layout.dense(shape).select(ranges).permute(axes)
    expected = base[np.ix_(*ranges)].transpose(axes)

    def elements(each):
        return each.offset + np.tensordot(each.strides, np.indices(each.shape), 1)

    assert_array_equal(elements(layout), expected)
    if (flat := layout.reshape((expected.size,))) is not None:
        assert_array_equal(elements(flat), expected.ravel())
    if (border := layout.border(shape)) is not None:
        pieces = np.concatenate([elements(each).ravel() for each in (layout, *border)])
        assert_array_equal(np.sort(pieces), base.ravel())


def test_a_single_element_is_a_copy_read_without_a_kernel(device):
    x = xp.asarray([1.5, -2, 3])
    before = xp.stats().kernels_launched
    assert [float(each) for each in x] == [1.5, -2, 3]
    assert xp.stats().kernels_launched == before
    x[0], x[1] = x[1], x[0]
    total = x[0]
    total += x[2]
    x[2, ...] *= 2
    assert_array_equal(x, [-2, 1.5, 6])
    assert (float(total), 6 in x, 3 in x) == (1, True, False)


def test_clip_leaves_integers_in_range_exact(device):
    top = xp.asarray([5, 2**64 - 1], dtype=xp.uint64)
    assert_array_equal(xp.clip(top, 0, xp.inf), top)
    assert_array_equal(xp.clip(top, np.int64(7)), np.array([7, 2**64 - 1], np.uint64))
    assert_array_equal(xp.clip(top, max=6.0), [5, 6])


def test_host_data_joins_the_other_arguments_device(kernel_device):
    x, data = xp.arange(2, device="host"), np.arange(2)
    for result in (
        xp.stack([2, x[0]]),
        xp.asarray([x, x]),
        xp.meshgrid(data, x)[0],
        xp.clip(data, x),
        xp.take(data, x),
        xp.repeat(data, x),
        xp.searchsorted(data, x),
    ):
        assert result.device == x.device


def test_ranges_stay_accurate_without_float64(single_device):
    assert_allclose(xp.arange(100, 200, 0.001), np.arange(100, 200, 0.001), rtol=2e-7)
    assert_array_equal(xp.linspace(2**30, 2**30 + 4, 5, dtype=xp.int64), 2**30 + np.arange(5))
    assert xp.astype(np.ones(2), float).dtype == xp.zeros_like(np.ones(2), dtype="f4").dtype


def test_libraries_can_dispatch_on_the_protocol(device):
    @functools.singledispatch
    def place(x):
        return "elsewhere"

    @place.register
    def _(x: xp.AbstractGPUArray):
        return x.__gpu_device__()

    x = xp.ones((2, 3))
    for each in (x, x.T, x[0], x[0, 0], xp.broadcast_to(x, (4, 2, 3))):
        assert isinstance(each, xp.AbstractGPUArray) and place(each) is device
    for each in (np.ones(2), np.float64(1), [1]):
        assert not isinstance(each, xp.AbstractGPUArray) and place(each) == "elsewhere"


def test_annotations_can_be_evaluated():
    def product(a: xp.GPUMatrix[np.float32], b: xp.GPUVector) -> xp.GPUVecOrMat[np.float32]: ...

    hints = typing.get_type_hints(product)
    assert hints["a"] == hints["return"] == xp.GPUArray[np.float32]


def test_a_pyopencl_array_is_pointed_to_its_own_function(best_device):
    with pytest.raises(TypeError, match=r"obj is a pyopencl array.*from_pyopencl"):
        xp.asarray(to_pyopencl(xp.arange(3, device=best_device)))


@pytest.mark.parametrize("edge", [0, 1, 3])
def test_only_the_ends_of_long_axes_are_printed(edge, each_schedule):
    data = np.arange(2 * 9 * 5 * 30).reshape(2, 9, 1, 5, 30)
    with np.printoptions(edgeitems=edge):
        assert str(xp.asarray(data)[:, ::-1].mT) == str(data[:, ::-1].mT)


def test_large_transfers_and_rows_chosen_by_a_mask(device):
    data = np.arange(1 << 21, dtype=np.float32).reshape(-1, 128)
    x, chosen = xp.empty(data.shape, dtype=xp.float32), data[:, 0] % 3 == 0
    source = data[::-1].copy()
    xp.copyto(x, source[::-1])
    before, source[...] = x + 0, 0
    assert x.tobytes() == data.tobytes()
    assert x[1:, ::2].tobytes("F") == data[1:, ::2].tobytes("F")
    x[xp.asarray(chosen)] = xp.asarray(data[1])
    assert before.tobytes() == data.tobytes()
    data[chosen] = data[1]
    assert x.tobytes() == data.tobytes()


@pytest.mark.parametrize("data", [[True, False], (1j, 2j), [True, 2], [1j, 2.5], [False, 0.5]])
def test_lists_that_start_with_a_boolean_or_a_complex_number(data):
    x = xp.asarray(data, device="host")
    assert (x.dtype, x.tolist()) == (np.asarray(data).dtype, list(data))


@pytest.mark.parametrize("count", [2, 4])
def test_a_few_arrays_stacked_along_the_last_axis_fuse(count, each_schedule):
    data = [np.arange(37, dtype=dtype) - 5 for dtype in ("int8", "uint8", "float32", "int16")]
    pieces, before = [xp.asarray(each) for each in data[:count]], xp.stats().kernels_launched
    stacked = xp.stack([each * 2 for each in pieces], axis=-1)
    pieces[0] += 1
    wanted = np.stack([each * 2 for each in data[:count]], axis=-1)
    np.testing.assert_array_equal(xp.asnumpy(stacked), wanted, strict=True)
    assert xp.stats().kernels_launched == before + 1
