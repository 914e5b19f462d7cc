"""Thin borders, which a CPU's `pad` fills in one launch."""

import numpy as np
import pytest

import arrayapi_gpu as xp
from tests.results import assert_same

CASES = [
    ((5,), (2, 3)),
    ((1,), (4, 4)),
    ((3,), (13, 17)),
    ((4, 6), 1),
    ((2, 1), ((7, 9), (0, 5))),
    ((4, 5, 3), ((1, 2), (2, 0), (0, 0))),
    ((4, 5, 3), ((0, 0), (0, 0), (1, 1))),
    ((4, 70), ((3, 1), (0, 0))),
    ((301, 290), ((40, 2), (3, 1))),
]


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
def test_modes(best_device, mode):
    for shape, widths in CASES:
        source = np.arange(1, 1 + np.prod(shape), dtype=np.int32).reshape(shape)
        x, before = xp.asarray(source), xp.stats().kernels_launched
        assert_same(xp.pad(x, widths, mode), np.pad(source, widths, mode))
        assert xp.stats().kernels_launched == before + 2


def test_values_and_many_axes(shared_device):
    for dtype, value in [(bool, True), (np.complex128, 1.5 - 2j), (np.int16, -7.9)]:
        source = np.arange(24).reshape(2, 3, 2, 2).astype(dtype).T
        padded = xp.pad(xp.asarray(source), (1, 2), constant_values=value)
        assert_same(padded, np.pad(source, (1, 2), constant_values=value))
    with pytest.raises(OverflowError):
        xp.pad(xp.zeros(3, dtype=xp.int8), 1, constant_values=300)
