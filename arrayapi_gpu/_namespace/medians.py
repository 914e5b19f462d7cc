"""NumPy's `median` and `nanmedian`."""

import math
from collections.abc import Callable

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import GPUArray, routine_equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import floating_dtype, in_dtype
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import AxisLike, as_axes, reduced_shape
from arrayapi_gpu._namespace.elementwise import isnan, maximum
from arrayapi_gpu._namespace.output import deliver
from arrayapi_gpu._namespace.searching import count_nonzero, where
from arrayapi_gpu._namespace.statistical import fold
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines import gather, host_sort, sort
from arrayapi_gpu._routines.partition import is_cpu

# Shorter rows are sorted as fast as their middles are selected.
_WORTH_SELECTING = 256


@shortcut(routine_equivalents.median)
def median(
    a: GPUArray,
    axis: AxisLike = None,
    out: GPUArray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> GPUArray:
    """Return the middle element or the mean of the middle two, or NaN if there is one."""
    return deliver(_by_rows(_median, tensor_of(a), axis, keepdims), out)


@shortcut(routine_equivalents.median)
def nanmedian(
    a: GPUArray,
    axis: AxisLike = None,
    out: GPUArray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> GPUArray:
    """Return the median of the elements that are not NaN, or NaN if all are."""
    x = tensor_of(a)
    of_rows = _median_of_numbers if x.dtype.kind in "fc" else _median
    return deliver(_by_rows(of_rows, x, axis, keepdims), out)


def _by_rows(
    of_rows: Callable[[Tensor], GPUArray], x: Tensor, axis: AxisLike, keepdims: bool
) -> GPUArray:
    axes = sorted(as_axes(axis, len(x.shape)))
    shape = reduced_shape(x.shape, tuple(axes), keepdims)
    if 0 in x.shape:
        return wrap(dispatch.full(x.device, shape, math.nan, floating_dtype(x)))
    kept = [each for each in range(len(x.shape)) if each not in axes]
    length = math.prod(x.shape[each] for each in axes)
    rows = dispatch.reshape(x.permute((*kept, *axes)), (math.prod(shape), length))
    return wrap(dispatch.reshape(of_rows(rows)._tensor, shape))


def _midpoint(lower: GPUArray, upper: GPUArray) -> GPUArray:
    lower, upper = (wrap(in_dtype(x._tensor, floating_dtype(x._tensor))) for x in (lower, upper))
    return where(lower == upper, upper, (lower + upper) * 0.5)


def _selects(rows: Tensor) -> bool:
    # Bytes are sorted by counting, which is faster still.
    return is_cpu(rows.device) and rows.shape[1] >= _WORTH_SELECTING and rows.dtype.itemsize > 1


def _median(rows: Tensor) -> GPUArray:
    length = rows.shape[1]
    below, middle = (length - 1) // 2, length // 2
    selects = _selects(rows)
    if selects and rows.dtype.kind != "c":
        ordered = wrap(host_sort.partition_rows(rows, middle))
        lower = fold(table.MAX, ordered[:, : below + 1], 1, False, None)
        highest = fold(table.MAX, ordered[:, middle:], 1, False, None)
    else:
        ordered = wrap(
            host_sort.partition_rows(rows, below, middle, -1) if selects else sort.sort(rows, 1)
        )
        lower, highest = ordered[:, below], ordered[:, -1]
    result = _midpoint(lower, ordered[:, middle])
    return where(isnan(highest), highest, result) if rows.dtype.kind in "fc" else result


def _has_nan(rows: Tensor) -> bool:
    nans = dispatch.apply(table.ISNAN, rows)
    return bool(dispatch.reduce(table.ANY, nans, (0, 1), False, dt.bool_).to_host())


def _median_of_numbers(rows: Tensor) -> GPUArray:
    if _selects(rows) and not _has_nan(rows):
        return _median(rows)
    # NaNs go last.
    ordered = wrap(sort.sort(rows, 1))
    count = count_nonzero(ordered == ordered, axis=1, keepdims=True)
    both = wrap(dispatch.positions(rows.device, (2,), 0))
    middles = (maximum(count - 1 + both, 0) >> 1)._tensor
    pairs = wrap(gather.gather_along(ordered._tensor, middles, 1, middles.shape))
    return where(count[:, 0] > 0, _midpoint(pairs[:, 0], pairs[:, 1]), math.nan)
