"""Very large arrays and very long loops. They take minutes and 8 GiB, so set SLOW=1 to run them."""

import gc
import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp

pytestmark = pytest.mark.skipif(not os.environ.get("SLOW"), reason="set SLOW=1")


def test_more_than_2_to_the_31_elements(each_schedule):
    n, edge = 2**31 + 70, 2**31 - 1
    x = xp.zeros(n, dtype=xp.int8)
    x[-3], x[edge] = 5, 2
    x += 1
    xp.synchronize(x)
    assert (int(xp.sum(x)), int(xp.argmax(x))) == (n + 7, n - 3)
    assert_array_equal(x[xp.asarray([n - 3, edge, 0])], [6, 3, 1])
    assert_array_equal(xp.nonzero(x > 1)[0], [edge, n - 3])
    assert_array_equal(x[x > 1], [3, 6])
    assert int(xp.cumulative_sum(x, dtype=xp.int8)[-1]) == (n + 7) % 256
    x[xp.asarray([n - 1])] = 9
    assert_array_equal(x[-4:], [1, 6, 1, 9])
    assert int(xp.flip(x)[0]) == int(xp.roll(x, 2)[1]) == 9
    assert_array_equal(xp.argmin(-xp.reshape(x, (2, -1)), axis=1), [0, n // 2 - 1])


def test_a_loop_of_100_000_steps_holds_flat_memory(each_schedule):
    def levels():
        gc.collect()
        stats = xp.stats()
        return (
            sys.getallocatedblocks(),
            stats.bytes_in_use + stats.bytes_pooled,
            stats.kernels_compiled,
        )

    x = xp.asarray(np.ones(1000))
    for step in range(100_000):
        x = x * 0.999 + step * 1e-9
        if step % 3 == 0:
            x[step % 900 : step % 900 + 5] += 1
        if step % 7 == 0:
            float(xp.sum(x[: step % 500 + 1]))
        if step == 30_000:
            blocks, nbytes, compiled = levels()
    assert np.all(np.array(levels()) <= (1.05 * blocks, 2 * nbytes, compiled))


def test_ever_new_shapes_leave_the_plans_and_layouts_bounded(best_device):
    def blocks_after(sizes):
        for size in sizes:
            xp.synchronize(x[:size] + 1)
        gc.collect()
        return sys.getallocatedblocks()

    x = xp.asarray(np.ones(20_000, np.int8))
    filled = blocks_after(range(10_000, 14_200))
    assert blocks_after(range(14_200, 16_200)) < filled + 1000
