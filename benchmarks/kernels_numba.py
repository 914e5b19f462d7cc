"""The kernels of examples/ as parallel loops for numba, with the same arguments and precision."""

from typing import Any

import numba
import numpy as np

from examples.histogram import VALUES_PER_GROUP

parallel: Any = numba.njit(parallel=True)
prange: Any = numba.prange


def escape_times(counts: Any, corner: Any, step: Any, limit: int) -> None:
    for row in prange(counts.shape[0]):
        for column in range(counts.shape[1]):
            x = cx = corner.real + np.float32(column) * step
            y = cy = corner.imag + np.float32(row) * step
            count = 0
            while count < limit and x * x + y * y <= np.float32(4):
                x, y = x * x - y * y + cx, np.float32(2) * (x * y) + cy
                count += 1
            counts[row, column] = count


def multiply_tiles(out: Any, a: Any, b: Any) -> None:
    # Numba has no work-groups. This is the order of plain loops that suits it best.
    for i in prange(out.shape[0]):
        out[i] = 0
        for k in range(a.shape[1]):
            factor = a[i, k]
            for j in range(out.shape[1]):
                out[i, j] += factor * b[k, j]


def count_values(counts: Any, values: Any, low: Any, scale: Any, bins: int) -> None:
    groups = -(-len(values) // VALUES_PER_GROUP)
    group_counts = np.zeros((groups, bins), np.int32)
    for group in prange(groups):
        for value in values[group * VALUES_PER_GROUP : (group + 1) * VALUES_PER_GROUP]:
            position = (value - low) * scale
            if 0 <= position < bins:
                group_counts[group, np.uint32(position)] += 1
    for group in range(groups):
        for k in range(bins):
            counts[k] += group_counts[group, k]


def diffuse(new: Any, old: Any, rate: Any) -> None:
    for i in prange(1, old.shape[0] - 1):
        for j in range(1, old.shape[1] - 1):
            around = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
            new[i, j] = old[i, j] + rate * (around - np.float32(4) * old[i, j])


KERNELS = {
    each.__name__: parallel(each) for each in (escape_times, multiply_tiles, count_values, diffuse)
}
