"""The public strategies and assertions."""

import doctest
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import arrayapi_gpu as xp
from arrayapi_gpu import testing
from arrayapi_gpu.testing import LAYOUTS, Sample, _samples

SHAPES = [(), (0,), (1,), (17,), (3, 0), (4, 5), (2, 1, 3)]


def test_importing_the_namespace_does_not_import_hypothesis():
    code = "import sys, arrayapi_gpu; sys.exit('hypothesis' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_docstring_example():
    assert doctest.testmod(_samples)[:] == (0, 2)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("namespace, place", [(np, "cpu"), (xp, "host")])
def test_a_sample_builds_its_values(layout, namespace, place):
    for shape in SHAPES:
        for dtype in ("bool", "uint8", "float32", "complex128"):
            sample = Sample(dtype, shape, layout, "extreme", seed=3)
            built = sample.build(namespace, device=place)
            np.testing.assert_array_equal(xp.asnumpy(built), sample.values(), strict=True)
            assert eval(repr(sample)) == sample


@pytest.mark.parametrize(
    "layout, strides",
    [
        ("contiguous", (5, 1)),
        ("reversed", (-5, -1)),
        ("transposed", (1, 4)),
        ("offset", (9, 1)),
        ("strided", (10, 2)),
        ("mixed", (-1, -16)),
    ],
)
def test_layouts_are_views(layout, strides):
    assert Sample("int8", (4, 5), layout).build(np).strides == strides


def test_broadcast_layout_repeats_memory():
    assert 0 in Sample("int8", (4, 5), "broadcast").build(np).strides


def test_memory_outside_a_view_is_marked():
    base = testing.backing(np.ones(2, np.float32), "offset")
    np.testing.assert_array_equal(base, [np.nan, np.nan, np.nan, 1, 1, np.nan])


def test_fills():
    small, extreme = (Sample("float32", (999,), fill=f).values() for f in ("small", "extreme"))
    assert set(small.tolist()) == set(range(-4, 5))
    assert np.isnan(extreme).any()
    assert {math.inf, float(np.finfo("float32").smallest_subnormal)} <= set(extreme.tolist())
    assert {-128, 127} <= set(Sample("int8", (999,), fill="extreme").values().tolist())


@settings(max_examples=50)
@given(testing.shapes(min_dims=1, max_dims=3, min_side=2, max_size=500))
def test_shapes_keep_their_bounds(shape):
    assert 1 <= len(shape) <= 3 and min(shape) >= 2 and math.prod(shape) <= 500


def test_extents_reach_edges_and_primes():
    seen = set()
    settings(max_examples=200)(given(testing.extents())(lambda n: seen.add(n)))()
    assert {0, 1, 15, 16, 17, 255, 256, 257, 65_537, 100_003} <= seen
    assert find(testing.extents(min_side=20, max_side=22), lambda n: True) == 20


@settings(max_examples=20)
@given(data=st.data())
@pytest.mark.parametrize("namespace, place", [(np, "cpu"), (xp, "host")])
def test_arrays_take_values_or_strategies(namespace, place, data):
    dtypes = testing.dtypes(namespace, kind="integral", device=place)
    x = data.draw(testing.arrays(namespace, dtypes, (2, 17), device=st.just(place)))
    assert (x.shape, x.dtype.kind in "iu", str(x.device)) == ((2, 17), True, place)
    assert data.draw(testing.devices(xp)) in xp.devices()


def test_strategies_respect_a_device_without_float64(single_device):
    @settings(max_examples=30)
    @given(testing.arrays(xp, shape=(3,), device=single_device, layouts=["contiguous"]))
    def examine(x):
        assert x.device == single_device and x.dtype not in (xp.float64, xp.complex128)

    examine()
    with pytest.raises(ValueError, match="float64 is not among the device's dtypes"):
        find(testing.arrays(xp, xp.float64, device=single_device), lambda x: True)


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: testing.shapes(min_dims=3, min_side=4, max_size=10), "no shape"),
        (lambda: testing.extents(min_side=5, max_side=4), "min_side"),
        (lambda: Sample("int8", (2,), "diagonal").build(np), "not a layout"),
        (lambda: Sample("int8", (2,), fill="huge").values(), "not a fill"),
    ],
)
def test_bad_arguments_are_named(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_assertions_on_form():
    x = xp.zeros((2, 3), dtype=xp.int8, device="host")
    for check, right, wrong in [
        (testing.assert_dtype, xp.int8, xp.uint8),
        (testing.assert_shape, (2, 3), (3, 2)),
        (testing.assert_device, xp.Device("host"), None),
        (testing.assert_device, "host", "opencl:0"),
        (testing.assert_equal, np.zeros((2, 3), np.int8), np.zeros((2, 3), np.int16)),
        (testing.assert_equal, x, np.zeros(3, np.int8)),
    ]:
        check(x, right)
        with pytest.raises(AssertionError, match="expected"):
            check(x, wrong)


LARGEST = sys.float_info.max


@pytest.mark.parametrize(
    "actual, expected, options, accepted",
    [
        (1 + 4 * 2.0**-52, 1.0, {}, True),
        (1 + 5 * 2.0**-52, 1.0, {}, False),
        (1.5, 1.0, {"atol": 0.5}, True),
        ([1.5, 1.5], [1.0, 1.0], {"atol": [0.5, 0.1]}, False),
        (math.nan, math.nan, {}, True),
        (math.nan, 1.0, {"atol": math.inf}, False),
        (LARGEST, math.inf, {}, False),
        (LARGEST / 2, LARGEST, {}, False),
        (-0.0, 0.0, {}, True),
        (-0.0, 0.0, {"signed_zeros": True}, False),
        (1 + 1e-17j, 1 + 0j, {}, True),
        (complex(math.nan, 1), complex(math.nan, 2), {}, False),
        (2**62 + 1, 2**62, {"atol": 5}, False),
    ],
)
def test_assert_close(actual, expected, options, accepted):
    x = xp.asarray(actual, device="host")
    if accepted:
        testing.assert_close(x, expected, **options)
    else:
        with pytest.raises(AssertionError, match="elements differ"):
            testing.assert_close(x, expected, **options)


def test_a_difference_is_located():
    with pytest.raises(AssertionError, match=r"1 of 4 elements differ; at \[1, 0\]: 3, expected 5"):
        testing.assert_equal([[1, 2], [3, 4]], [[1, 2], [5, 4]])


def test_to_numpy_copies_from_a_foreign_array():
    source = np.arange(3)

    class Foreign:
        __dlpack__, __dlpack_device__ = source.__dlpack__, source.__dlpack_device__

    copy = testing.to_numpy(Foreign())
    assert copy.tolist() == [0, 1, 2] and not np.shares_memory(copy, source)
