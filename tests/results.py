"""Checking a result against NumPy's."""

from numpy.testing import assert_array_equal

import arrayapi_gpu as xp


def assert_same(result, expected):
    """Assert that `result` is on the current device, with exactly these values and dtype."""
    assert result.device == xp.get_device(), f"it is on {result.device}"
    assert_array_equal(xp.asnumpy(result), expected, strict=True)
