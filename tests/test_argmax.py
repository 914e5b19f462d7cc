"""Ties and NaNs must give the first position, however lanes and parts share out the terms."""

import numpy as np
import pytest

import arrayapi_gpu as xp


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(300, 3), (300, 8), (45, 70), (6, 70_001)])
def test_first_position(each_schedule, dtype, shape):
    rng = np.random.default_rng(0)
    values = rng.choice([-np.inf, -1, -0.0, 0, 2], shape, p=[0.1, 0.5, 0.2, 0.19, 0.01])
    values[0], values[1], values[2, :-1] = -np.inf, np.inf, -np.inf
    values[3, rng.integers(0, shape[1], 3)] = np.nan
    values = values.astype(dtype)
    x = xp.asarray(values, device=each_schedule)
    for axis in (0, 1):
        np.testing.assert_array_equal(xp.argmax(x, axis=axis), values.argmax(axis), strict=True)
    np.testing.assert_array_equal(xp.argmin(x, axis=1), values.argmin(1), strict=True)
    assert int(xp.argmax(x[4:])) == values[4:].argmax()
