"""Small cases that reach the kernels of `bincount` and `convolve`, and the random helpers."""

import numpy as np

import arrayapi_gpu as xp
from arrayapi_gpu.testing import assert_close, assert_equal

RNG = np.random.default_rng(0)


def case_bincount():
    for bins in (5, 4200):
        labels, weights = RNG.integers(0, bins, 700), RNG.integers(0, 9, 700)
        assert_equal(xp.bincount(xp.asarray(labels), None, bins), np.bincount(labels, None, bins))
        assert_equal(xp.bincount(xp.asarray(labels), weights), np.bincount(labels, weights))


def case_convolve():
    a, v = RNG.integers(-9, 9, 300).astype(np.float32), RNG.integers(-9, 9, 7).astype(np.float32)
    for mode in ("full", "same", "valid"):
        assert_equal(xp.convolve(xp.asarray(a), v, mode), np.convolve(a, v, mode))


def case_random():
    ours, model = xp.random.default_rng(0), xp.random.default_rng(0, device="host")
    assert_equal(ours.random(70), model.random(70))
    for high in (2**31 + 1, 2**62 + 1):
        assert_equal(ours.integers(high, size=70), model.integers(high, size=70))


def case_special():
    x = RNG.uniform(-8, 8, 70)
    for function in (xp.special.ndtr, xp.special.gamma, xp.special.expit):
        assert_close(function(xp.asarray(x)), function(xp.asarray(x, device="host")), ulps=32)
