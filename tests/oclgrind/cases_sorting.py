"""Small cases that reach every sorting and searching kernel."""

import numpy as np
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp

RNG = np.random.default_rng(0)


def check(shape, dtype):
    source = RNG.integers(0, 100, shape).astype(dtype)
    x = xp.asarray(source)
    assert_array_equal(xp.asnumpy(xp.sort(x)), np.sort(source))
    assert_array_equal(xp.asnumpy(xp.argsort(x)), np.argsort(source, stable=True))


def case_short_rows():
    check((300, 3), np.int8)
    check((40, 50), np.float32)


def case_long_rows():
    check((2, 1800), np.float32)
    check((3700,), np.int8)


def case_widest_elements():
    check((1300,), np.complex128)


def case_search():
    entries, queries = np.arange(0, 74, 2), np.arange(-2, 298) % 80 - 2
    for side in ("left", "right"):
        found = xp.searchsorted(xp.asarray(entries), xp.asarray(queries), side=side)
        assert_array_equal(xp.asnumpy(found), np.searchsorted(entries, queries, side))


def case_sets():
    source = RNG.integers(0, 60, 100)
    x = xp.asarray(source)
    for result, expected in zip(xp.unique_all(x), np.unique_all(source), strict=True):
        assert_array_equal(xp.asnumpy(result), expected)
    for scale in (1, 10**6):
        found = xp.isin(x * scale, x[:30] * scale)
        assert_array_equal(xp.asnumpy(found), np.isin(source, source[:30]))
