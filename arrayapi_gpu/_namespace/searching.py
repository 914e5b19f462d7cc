"""The standard's searching functions."""

import math

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import GPUArray, Operand, operands, tensor_of, wrap
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._layout import AxisLike, as_axes, as_axis
from arrayapi_gpu._ops import Reduction, table
from arrayapi_gpu._routines.extrema import locate

__all__ = ["argmax", "argmin", "count_nonzero", "where"]


def _locate(extreme: Reduction, x: GPUArray, axis: int | None, keepdims: bool) -> GPUArray:
    tensor = tensor_of(x)
    if axis is not None:
        return wrap(locate(extreme, tensor, as_axis(axis, len(tensor.shape)), keepdims))
    found = locate(extreme, dispatch.reshape(tensor, (math.prod(tensor.shape),)), 0, False)
    return wrap(dispatch.reshape(found, (1,) * len(tensor.shape)) if keepdims else found)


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


def count_nonzero(
    x: GPUArray, /, *, axis: AxisLike = None, keepdims: bool = False
) -> GPUArray[np.int64]:
    """Count the elements that are not 0."""
    tensor = tensor_of(x)
    truth = tensor if tensor.dtype is dt.bool_ else tensor.astype(dt.bool_)
    axes = as_axes(axis, len(tensor.shape))
    return wrap(dispatch.reduce(table.SUM, truth, axes, keepdims, dt.int64))


def where(condition: GPUArray, x1: Operand, x2: Operand, /) -> GPUArray:
    """Return `x1` where `condition` is true, and `x2` elsewhere."""
    return wrap(dispatch.apply(table.WHERE, *operands(condition, x1, x2)))
