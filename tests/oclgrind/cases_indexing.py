"""Small cases that reach every scan, compaction, gather and scatter kernel."""

import numpy as np
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp

RNG = np.random.default_rng(0)


def same(ours, expected):
    assert_array_equal(xp.asnumpy(ours), expected, strict=True)


def scan(name, source, axis):
    options = {"axis": axis, "include_initial": True}
    same(getattr(xp, name)(xp.asarray(source), **options), getattr(np, name)(source, **options))


def case_integer_scans():
    for shape, axis in [((9, 7), 1), ((70, 17), 0), ((2, 330), 1), ((1400, 2), 0), ((12_000,), 0)]:
        scan("cumulative_sum", RNG.integers(-9, 9, shape, np.int8), axis)


def case_floating_scans():
    for shape in [(1300,), (70, 16)]:
        scan("cumulative_sum", RNG.integers(-9, 9, shape).astype(np.float32), 0)
        scan("cumulative_prod", RNG.choice([1, -1, 1j], shape), 0)


def case_compaction():
    for length in (5, 300, 12_000):
        source = RNG.integers(0, 2, length, np.int16)
        x = xp.asarray(source)
        same(xp.nonzero(x)[0], np.flatnonzero(source))
        same(x[1:][x[1:] > 0], source[1:][source[1:] > 0])


def case_repeat():
    counts = RNG.integers(0, 4, 300)
    same(xp.repeat(xp.arange(300), xp.asarray(counts)), np.repeat(np.arange(300), counts))


def case_gather_and_scatter():
    source = RNG.random((900, 3), np.float32)
    x = xp.asarray(source, copy=True)
    # A slot for every position, a hashed table, two indices, and no table.
    keys = [RNG.integers(-900, 900, 600), RNG.integers(0, 100, 120) * 9]
    for key in [*keys, (keys[1], keys[1] % 3), source > 0.5]:
        same(x[::-1][key], source[::-1][key])
        x[::-1][key] = source[::-1][key] = RNG.random(source[key].shape, np.float32)
        same(x, source)
    index = RNG.integers(-3, 3, (900, 2))
    same(xp.take_along_axis(x, xp.asarray(index)), np.take_along_axis(source, index, 1))
