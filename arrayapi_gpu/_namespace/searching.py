"""The standard's searching functions."""

import math
from typing import Literal

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_flag
from arrayapi_gpu._array import (
    GPUArray,
    Operand,
    derived,
    equivalents,
    operands,
    shortcut,
    tensor_of,
    wrap,
)
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import AxisLike, as_axes, as_axis
from arrayapi_gpu._ops import Reduction, table
from arrayapi_gpu._routines import compaction, search, transfer
from arrayapi_gpu._routines.extrema import locate


def _locate(extreme: Reduction, x: GPUArray, axis: int | None, keepdims: bool) -> GPUArray:
    tensor, keepdims = tensor_of(x), as_flag(keepdims, "keepdims")
    if axis is not None:
        return wrap(locate(extreme, tensor, as_axis(axis, len(tensor.shape)), keepdims))
    found = locate(extreme, dispatch.reshape(tensor, (math.prod(tensor.shape),)), 0, False)
    return wrap(dispatch.reshape(found, (1,) * len(tensor.shape)) if keepdims else found)


def _truth(x: GPUArray) -> Tensor:
    tensor = tensor_of(x)
    return tensor if tensor.dtype is dt.bool_ else tensor.astype(dt.bool_)


def _as_needle(value: dt.PyScalar, haystack: Tensor) -> Tensor:
    dtype = dispatch.fit(dt.promote((haystack.dtype, type(value))), haystack.device)
    try:
        return dispatch.full(haystack.device, (), value, dtype)
    except OverflowError:
        # An integer that the dtype cannot hold still has a place, at one end.
        return transfer.upload(value, haystack.device)


def argmax(
    x: GPUArray, /, *, axis: int | None = None, keepdims: bool = False
) -> GPUArray[np.int64]:
    """Return the position of the first maximum. A NaN counts as one."""
    return _locate(table.MAX, x, axis, keepdims)


def argmin(
    x: GPUArray, /, *, axis: int | None = None, keepdims: bool = False
) -> GPUArray[np.int64]:
    """Return the position of the first minimum. A NaN counts as one."""
    return _locate(table.MIN, x, axis, keepdims)


@shortcut(equivalents.count_nonzero)
def count_nonzero(
    x: GPUArray, /, *, axis: AxisLike = None, keepdims: bool = False
) -> GPUArray[np.int64]:
    """Count the elements that are not 0."""
    truth = _truth(x)
    axes = as_axes(axis, len(truth.shape))
    # A kernel fits twice as many narrow counts in a vector.
    counter = dt.int32 if math.prod(truth.shape) < 2**31 else dt.int64
    return wrap(dispatch.reduce(table.SUM, truth, axes, keepdims, counter).astype(dt.int64))


def nonzero(x: GPUArray, /) -> tuple[GPUArray[np.int64], ...]:
    """Return the coordinates of the elements that are not 0, in C order: an array for each axis."""
    truth = _truth(x)
    if not truth.shape:
        raise ValueError("nonzero needs at least 1 dimension; use reshape(x, (1,)) first")
    return tuple(map(wrap, compaction.nonzero(truth)))


def searchsorted(
    x1: GPUArray,
    x2: GPUArray | float,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: GPUArray | None = None,
) -> GPUArray[np.int64]:
    """Return where each of `x2` goes in the sorted `x1`: before its equals, or after them."""
    haystack, needles = operands(wrap(tensor_of(x1, x2, sorter)), x2)
    if not isinstance(needles, Tensor):
        needles = _as_needle(needles, haystack)
    order = None if sorter is None else tensor_of(sorter, wrap(haystack))
    return wrap(search.searchsorted(haystack, needles, side, order))


def where(condition: GPUArray, x1: Operand, x2: Operand, /) -> GPUArray:
    """Return `x1` where `condition` is true, and `x2` elsewhere."""
    sources = (condition, x1, x2)
    return derived(dispatch.apply(table.WHERE, *operands(*sources)), sources)
