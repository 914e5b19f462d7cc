"""What running SciPy, scikit-learn, xarray and Dask on `GPUArray` showed to be missing or wrong."""

import numpy as np
import pytest

import arrayapi_gpu as xp

VALUES = np.random.default_rng(0).normal(size=(5, 19))
WITH_NAN = np.where(VALUES > 1.2, np.nan, VALUES)


def assert_close(result, expected):
    np.testing.assert_allclose(xp.asnumpy(result), expected, rtol=1e-12, atol=1e-14, strict=True)


@pytest.fixture(params=["host", "kernels"])
def either(request):
    with xp.Device("host") if request.param == "host" else xp.get_device():
        yield


def test_logspace(either):
    assert_close(xp.logspace(-3, 2, 7), np.logspace(-3, 2, 7))
    assert_close(xp.logspace(0, 4, 4, False, 2, xp.float32), np.float32([1, 2, 4, 8]))


@pytest.mark.parametrize("axes", [None, (1, 2, 0), [-1, 0, 1]])
def test_transpose(either, axes):
    assert_close(xp.transpose(xp.asarray(VALUES[None]), axes), VALUES[None].transpose(axes))


@pytest.mark.parametrize(
    ("shape", "axis"), [(3, 1), (19, -1), (1, 0), ((2, 7), None), ((2, 3), (1, 1))]
)
def test_windows_of_a_pending_view(device, shape, axis):
    windows = xp.lib.stride_tricks.sliding_window_view((2 * xp.asarray(VALUES))[::-1], shape, axis)
    assert_close(windows, np.lib.stride_tricks.sliding_window_view(2 * VALUES[::-1], shape, axis))


def test_windows_are_a_read_only_view(either):
    x = xp.arange(6.0)
    windows = xp.lib.stride_tricks.sliding_window_view(x, 3)
    x[2:] = xp.sum(windows, axis=1)
    assert windows[:, 2].tolist() == [3, 6, 9, 12]
    with pytest.raises(ValueError, match="read-only"):
        windows[0] = 1


def test_rolling_mean_is_one_kernel(each_schedule):
    x, before = xp.asarray(VALUES), xp.stats().kernels_launched
    means = xp.mean(xp.lib.stride_tricks.sliding_window_view(x, 7, 1), axis=-1)
    assert_close(means, np.lib.stride_tricks.sliding_window_view(VALUES, 7, 1).mean(-1))
    assert xp.stats().kernels_launched == before + 1


@pytest.mark.parametrize("edge_order", [1, 2])
@pytest.mark.parametrize("spacing", [0.5, np.arange(19), np.arange(19, dtype=np.uint16)[::-1] ** 2])
def test_gradient(either, spacing, edge_order):
    options = {"axis": 1, "edge_order": edge_order}
    for values in (WITH_NAN, (9 * VALUES).astype(int)):
        expected = np.gradient(values, spacing, **options)
        assert_close(xp.gradient(xp.asarray(values), spacing, **options), expected)


def test_gradient_along_every_axis():
    results = xp.gradient(xp.asarray(VALUES, device="host"))
    assert_close(xp.stack(results), np.stack(np.gradient(VALUES)))


@pytest.mark.parametrize("method", ["linear", "lower", "higher", "nearest", "midpoint"])
@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_quantile(either, name, method):
    shares = [0, 0.25, 0.6, 1]
    result = getattr(xp, name)(xp.asarray(WITH_NAN), shares, axis=0, method=method)
    assert_close(result, getattr(np, name)(WITH_NAN, shares, axis=0, method=method))


@pytest.mark.parametrize("axis", [None, (2, 0), ()])
@pytest.mark.parametrize("shares", [0.3, [[0.1], [0.5]]])
def test_quantile_shapes(axis, shares):
    values = (50 * VALUES[:4, :18]).astype(np.int8).reshape(4, 3, 6)
    result = xp.quantile(xp.asarray(values, device="host"), shares, axis, keepdims=True)
    assert_close(result, np.quantile(values.astype(float), shares, axis, keepdims=True))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: xp.lib.stride_tricks.sliding_window_view(x, 6, 0), "does not fit"),
        (lambda x: xp.lib.stride_tricks.sliding_window_view(x, 2), "a size for each"),
        (lambda x: xp.gradient(x[:2], edge_order=2), "needs 3 elements"),
        (lambda x: xp.gradient(x, [1, 2], axis=0), "do not fit"),
        (lambda x: xp.quantile(x, 50), "from 0 to 1"),
        (lambda x: xp.quantile(x, 0.5, method="hazen"), "method must be"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(xp.asarray(VALUES))
