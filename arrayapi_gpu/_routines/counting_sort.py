"""A CPU's sort of rows of integers that take few values, in linear time."""

import math

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._routines.extrema import integer_bounds
from arrayapi_gpu._routines.launching import launch, programs
from arrayapi_gpu._routines.partition import CPU_GRAIN, ceil_div, dense, longs, spread

# Counts stay in a core's cache, and take no more room than the positions of the elements.
_MAX_BINS = 1 << 16
_ELEMENTS_PER_BIN = 4
# Fewer elements are sorted sooner than their bounds are read back.
_MIN_ELEMENTS = 2 * CPU_GRAIN


def countable_values(x: Tensor) -> range | None:
    """Return the values that the rows of a matrix span, if they are best sorted by counting."""
    if x.dtype.kind not in "biu" or not isinstance(x, LazyTensor):
        return None
    most = min(x.shape[1] // _ELEMENTS_PER_BIN, _MAX_BINS)
    if math.prod(x.shape) < _MIN_ELEMENTS or most < 2:
        return None
    low, high = integer_bounds(x)
    return range(low, high + 1) if high - low < most else None


def counting_sort(x: Tensor, values: range, *, positions: bool) -> Tensor:
    """Return the sorted rows of a matrix, or the positions that sort them."""
    x, device, (rows, length), bins = dense(x), x.device, x.shape, len(values)
    wanted = ceil_div(device._driver.info.compute_units, rows)
    # Each part reads the counts of all the others.
    parts = max(1, min(wanted, length // CPU_GRAIN, math.isqrt(length // bins)))
    span = ceil_div(length, parts)
    steps = ("count", "place_positions" if positions else "place_values")
    count, place = programs(
        device, "counting_sort", steps, x.dtype, IS_BOOL=str(+(x.dtype is dt.bool_))
    )
    grid = spread(count, device, rows * parts, span)
    low = np.uint64(values.start % 2**64)
    sizes = [*longs(rows, length, parts, span, bins), low, *longs(grid.tasks_per_item)]
    counts = LazyTensor.empty(device, (rows, parts, bins), dt.int64)
    launch(count, *grid[:2], outputs=[counts], inputs=[x], values=sizes)
    result = LazyTensor.empty(device, x.shape, dt.int64 if positions else x.dtype)
    if positions:
        cursors = LazyTensor.empty(device, (*grid.global_size, bins), dt.int64)
        launch(place, *grid[:2], outputs=[result, cursors], inputs=[counts, x], values=sizes)
    else:
        launch(place, *grid[:2], outputs=[result], inputs=[counts], values=sizes)
    return result
