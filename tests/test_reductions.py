"""Reductions over any axes, at sizes that are unrolled, nested and split."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import arrayapi_gpu as xp


@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((1_000_003,), None),
        ((3, 200_003), 1),
        ((200_003, 3), 0),
        ((200_003, 3), 1),
        ((1201, 1103), 0),
        ((37, 41, 43), (0, 2)),
        ((2, 70_001, 5), 1),
    ],
)
@pytest.mark.parametrize("transposed", [False, True])
def test_large_sums(each_schedule, shape, axis, transposed):
    data = np.random.default_rng(0).integers(-99, 99, shape[:: -1 if transposed else 1], np.int16)
    x, data = (xp.asarray(data).T, data.T) if transposed else (xp.asarray(data), data)
    assert_array_equal(xp.sum(x, axis=axis), data.sum(axis), strict=True)


def test_nested_reductions_of_int64(kernel_device):
    x = xp.asarray([2, 7])
    assert float(xp.var(x)) == 6.25
    assert int(xp.sum(x > xp.mean(x))) == 1


def test_every_dtype(device):
    for dtype in xp.__array_namespace_info__().dtypes().values():
        data = (np.arange(3 * 37).reshape(3, 37) % 7 // 6 + 1).astype(dtype)
        data = data * dtype.type(1j) if dtype.kind == "c" else data
        names = ["sum", "prod", "all", "any"] + ["max", "min", "argmax"] * (dtype.kind != "c")
        x = xp.asarray(data)
        results = [getattr(xp, name)(x, axis=1) for name in names]
        xp.synchronize(*results)
        for name, result in zip(names, results, strict=True):
            assert_array_equal(result, getattr(np, name)(data, axis=1), strict=True)


def test_float32_sums_are_accurate(kernel_device):
    tenths = xp.asarray(np.full(10_000_000, 0.1, np.float32))
    assert_allclose(float(xp.sum(tenths)), 1e7 * float(np.float32(0.1)), rtol=1e-6)


def test_nan_wins_and_the_first_is_found(device):
    data = np.zeros(100_000, np.float32)
    data[[5, 70_001, 90_000]] = 9, np.nan, np.nan
    x = xp.asarray(data)
    assert np.isnan(float(xp.max(x)))
    assert np.isnan(float(xp.min(x)))
    assert int(xp.argmax(x)) == int(xp.argmin(x)) == 70_001


def test_empty_and_degenerate(device):
    x = xp.zeros((0, 3))
    assert_array_equal(xp.prod(x, axis=0), np.ones(3))
    assert xp.max(x, axis=1).shape == (0,)
    assert np.isnan(float(xp.mean(x)))
    assert np.isnan(float(xp.var(xp.ones(1), correction=1)))
    assert_array_equal(xp.sum(xp.ones(2, dtype=xp.int8), axis=()), np.ones(2, int), strict=True)
    for function in (xp.max, xp.argmin):
        with pytest.raises(ValueError, match="no elements"):
            function(x, axis=0)
    with pytest.raises(np.exceptions.AxisError):
        xp.sum(x, axis=2)


def test_variance_survives_a_large_mean(device):
    data = 1e9 + np.random.default_rng(0).normal(size=(50, 40))
    result = xp.std(xp.asarray(data), axis=0, correction=1)
    assert_allclose(result, data.std(0, ddof=1), rtol=1e-9)
