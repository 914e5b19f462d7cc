"""xarray keeps `GPUArray` data on its device, and gets the values that it gets with NumPy."""

import numpy as np
import pytest
import xarray as xr

import arrayapi_gpu as xp

VALUES = np.random.default_rng(0).normal(size=(12, 5))
VALUES[[1, 7], [2, 4]] = np.nan
COORDINATES = {"time": np.arange(12), "season": ("time", np.arange(12) % 4), "site": list("abcde")}

CALLS = {
    "arithmetic": lambda a: (2 * a - a.isel(time=0)) / (1 + abs(a)) ** 2,
    "ufunc": lambda a: np.exp(-a),
    "with a coordinate": lambda a: a * a.time,
    "aligned": lambda a: a.isel(time=slice(8)) + a.isel(time=slice(3, None)),
    "sum": lambda a: a.sum("time"),
    "mean": lambda a: a.mean(),
    "mean with NaN": lambda a: a.mean("site", skipna=False),
    "std": lambda a: a.std("time", ddof=1),
    "min": lambda a: a.min("time"),
    "max": lambda a: a.max("site"),
    "median": lambda a: a.median("time"),
    "argmax": lambda a: a.argmax("time"),
    "count": lambda a: a.count("time"),
    "any": lambda a: (a > 1).any("site"),
    "cumsum": lambda a: a.cumsum("time"),
    "where": lambda a: a.where(a > 0),
    "where with another": lambda a: xr.where(a > 0, a, 0.5 * a),
    "fillna": lambda a: a.fillna(0),
    "clip": lambda a: a.clip(-1, 1),
    "dot": lambda a: xr.dot(a.fillna(0), a.fillna(1).rename(site="other"), dim="time"),
    "weighted": lambda a: a.weighted(a.fillna(1) ** 2).mean("time"),
    "groupby mean": lambda a: a.groupby("season").mean(),
    "groupby anomaly": lambda a: a.groupby("season") - a.groupby("season").mean(),
    "coarsen": lambda a: a.coarsen(time=3).mean(),
    "rolling": lambda a: a.rolling(time=3).mean(),
    "quantile": lambda a: a.quantile([0.1, 0.5], "time"),
    "differentiate": lambda a: a.differentiate("time"),
    "cross": lambda a: xr.cross(a[:, :3], a[:, :3] ** 2, dim="site"),
    "sel": lambda a: a.sel(site=["d", "a"]),
    "shift": lambda a: a.shift(time=2),
    "diff": lambda a: a.diff("time"),
    "concat": lambda a: xr.concat([a, -a], "sign"),
    "stack": lambda a: a.transpose().stack(both=("site", "time")),
    "dataset": lambda a: xr.Dataset({"u": a, "v": a * a}).mean("time").to_dataarray(),
}


def labelled(values):
    return xr.DataArray(values, COORDINATES, ("time", "site"))


@pytest.mark.parametrize("name", CALLS)
def test_result_stays_on_the_device(each_schedule, name):
    ours = labelled(xp.asarray(VALUES))
    before = xp.stats()
    result = CALLS[name](ours)
    assert isinstance(result.data, xp.GPUArray)
    assert result.data.device is each_schedule
    # A flag may be read, but not the data.
    assert xp.stats().bytes_to_host - before.bytes_to_host <= 8
    expected = CALLS[name](labelled(VALUES))
    assert result.dtype == expected.dtype
    xr.testing.assert_allclose(result.as_numpy(), expected, rtol=1e-12, atol=1e-14)


def test_printing_and_pandas():
    ours = labelled(xp.asarray(VALUES))
    assert "GPUArray" in repr(ours)
    assert ours.to_pandas().equals(labelled(VALUES).to_pandas())
