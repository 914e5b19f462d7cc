"""The special functions' exact values. `test_accuracy.py` measures the others."""

import math
import sys

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu import _settings
from arrayapi_gpu._ops import eager_special
from arrayapi_gpu.testing import assert_equal
from conformance import accuracy
from conftest import HOST

NAN, INF = math.nan, math.inf
# SciPy's values. A dictionary would take -0.0 for 0.0.
EXACT = {
    "erf": [(-INF, -1), (-0.0, -0.0), (0, 0), (30, 1), (INF, 1)],
    "erfc": [(-INF, 2), (-30, 2), (0, 1), (30, 0), (1e30, 0), (INF, 0)],
    "ndtr": [(-INF, 0), (-1e30, 0), (0, 0.5), (40, 1), (INF, 1)],
    "expit": [(-INF, 0), (-800, 0), (0, 0.5), (800, 1), (INF, 1)],
    "logit": [(-INF, NAN), (-1, NAN), (-0.0, -INF), (0.5, 0), (1, INF), (2, NAN), (INF, NAN)],
    "gamma": [
        *[(-INF, NAN), (-1e30, NAN), (-200.5, -0.0), (-301.5, 0), (-2, NAN), (-0.0, -INF)],
        *[(0, INF), (200, INF), (1e30, INF), (INF, INF)],
        *[(n + 1, math.factorial(n)) for n in range(14)],
    ],
    "gammaln": [(-INF, -INF), (-1e30, INF), (-2, INF), (0, INF), (1, 0), (2, 0), (INF, INF)],
}


def test_the_host_is_as_right_without_scipy(monkeypatch):
    monkeypatch.setattr(eager_special, "_scipy_special", lambda: None)
    with HOST:
        test_exact_values_in_any_lane(HOST, "float32")
    rows = accuracy.measure(xp, HOST, samples=150, dtypes=["float32"])
    assert [row for row in rows if not row.passed] == []


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exact_values_in_any_lane(device, dtype):
    tables = {name: np.array([*pairs, (NAN, NAN)], dtype).T for name, pairs in EXACT.items()}
    rng = np.random.default_rng(0)
    ordinary = rng.normal(size=1000) * rng.choice([1e-40, 1e-3, 1, 1, 5, 30, 1e9], 1000)
    values = np.concatenate([*(table[0] for table in tables.values()), ordinary.astype(dtype)])
    order = rng.permutation(len(values))

    def compute(source):
        x = xp.asarray(source)
        results = {name: getattr(xp.special, name)(x) for name in EXACT}
        xp.synchronize(*results.values())
        return {name: xp.asnumpy(result) for name, result in results.items()}

    straight, shuffled, start = compute(values), compute(values[order]), 0
    for name, (_, expected) in tables.items():
        assert_equal(straight[name][start : start + len(expected)], expected, signed_zeros=True)
        assert_equal(shuffled[name], straight[name][order], signed_zeros=True)
        start += len(expected)


def test_xlogy_is_zero_at_zero(device):
    y = xp.asarray([0, -1, INF, 1, NAN])
    assert_equal(xp.special.xlogy(0, y), np.array([0, 0, 0, 0, NAN]))
    assert_equal(xp.special.xlogy(2, y), np.array([-INF, NAN, INF, 0, NAN]))
    assert_equal(xp.special.xlogy(0j, y[:4]), np.zeros(4, complex))


def test_fusion_changes_no_bits(each_schedule, monkeypatch):
    x = xp.asarray(np.linspace(-9, 9, 101, dtype=np.float32))

    def compute():
        before = xp.stats().kernels_launched
        result = xp.asnumpy(xp.special.logit(xp.special.ndtr(x * 0.5)))
        return result, xp.stats().kernels_launched - before

    fused, launches = compute()
    monkeypatch.setattr(_settings, "fusion", False)
    assert launches == 1
    assert_equal(compute()[0], fused)


@pytest.mark.parametrize("name", EXACT)
def test_any_shape_and_dtype_on_the_host(name):
    function = getattr(xp.special, name)
    x = xp.asarray(np.random.default_rng(0).random((170, 200), np.float32), device=HOST)
    assert_equal(function(x.T[::-1]), function(x).T[::-1])
    assert_equal(function(x[3, 4]), function(x)[3, 4])
    assert function(x[:0]).shape == (0, 200)
    assert function(xp.astype(x, xp.int8)).dtype == xp.float64


@pytest.mark.parametrize(("name", "message"), [("erf", "needs SciPy"), ("expit", "not defined")])
def test_complex_numbers_without_scipy(monkeypatch, name, message):
    monkeypatch.setitem(sys.modules, "scipy.special", None)
    with pytest.raises(TypeError, match=message):
        getattr(xp.special, name)(xp.asarray([1j]))
