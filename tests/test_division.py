"""Integer division, which kernels do by multiplying or through floats where they can."""

import numpy as np
import pytest

import arrayapi_gpu as xp


@pytest.mark.parametrize("dtype", [f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)])
def test_every_kind_of_divisor(each_schedule, dtype):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    powers = [2**n + step for n in range(limits.bits + 1) for step in (-1, 0, 1)]
    drawn = rng.integers(1, limits.max, 30, dtype).tolist()
    built = set()
    for divisor in (d for d in (*powers, *drawn, 7, 10) if 0 < d <= limits.max):
        ends = [limits.min, 0, limits.max, *(n - n % divisor for n in (limits.min, limits.max))]
        edges = [min(max(n + step, limits.min), limits.max) for n in ends for step in (-1, 0, 1)]
        values = np.append(np.array(edges, dtype), rng.integers(limits.min, limits.max, 99, dtype))
        x = xp.asarray(values, device=each_schedule)
        results = x // divisor, x % divisor
        xp.synchronize(*results)
        np.testing.assert_array_equal(results[0], values // divisor, strict=True)
        np.testing.assert_array_equal(results[1], values % divisor, strict=True)
        built.add(xp.stats().kernels_compiled + xp.stats().kernels_loaded)
    # One kernel for powers of two, and one for the rest.
    assert len(built) <= 2


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "u8"])
def test_arrays_of_divisors(shared_device, dtype):
    """CPUs divide as doubles those vectors whose lanes are all small enough."""
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    pairs = []
    for bits in range(1, limits.bits + 1):
        low, high = max(-(2**bits), limits.min), min(2**bits, limits.max)
        b = rng.integers(low, high, 64, dtype, endpoint=True) >> rng.integers(0, bits, 64, dtype)
        a = rng.integers(low, high, 64, dtype, endpoint=True)
        a[:4], b[2:4] = (low, high, low, high - 1), (max(low, -1), 0)
        pairs.append((a, b))
    a, b = np.concatenate(pairs, axis=1)
    with np.errstate(all="ignore"):
        # The quotients that are nearest to whole numbers.
        a, b = np.concatenate([a, a - a % b, a - a % b - 1]), np.tile(b, 3)
        expected = np.divmod(a, b)
    results = divmod(xp.asarray(a), xp.asarray(b))
    xp.synchronize(*results)
    for ours, theirs in zip(results, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
