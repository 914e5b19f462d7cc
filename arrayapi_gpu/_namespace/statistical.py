"""The standard's statistical functions."""

import math

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_flag, as_real
from arrayapi_gpu._array import GPUArray, equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import apply
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import AxisLike, as_axes
from arrayapi_gpu._namespace.elementwise import sqrt
from arrayapi_gpu._namespace.indexing import as_sole_axis
from arrayapi_gpu._ops import Reduction, table
from arrayapi_gpu._routines.scan import scan


def fold(
    reduction: Reduction, x: GPUArray, axis: AxisLike, keepdims: bool, dtype: DTypeLike | None
) -> GPUArray:
    """Reduce in `dtype`, or by default in that of `x`, widened for a sum or product."""
    tensor = tensor_of(x)
    kind = _fold_dtype(reduction, tensor, dtype)
    return wrap(
        dispatch.reduce(reduction, tensor, as_axes(axis, len(tensor.shape)), keepdims, kind)
    )


def _fold_dtype(reduction: Reduction, x: Tensor, dtype: DTypeLike | None) -> dt.DType:
    if dtype is not None:
        return dispatch.require(dt.as_dtype(dtype), x.device)
    return dt.accumulator(x.dtype) if reduction in (table.SUM, table.PROD) else x.dtype


def _cumulative(
    reduction: Reduction, x: GPUArray, axis: int | None, dtype: DTypeLike | None, initial: bool
) -> GPUArray:
    tensor = tensor_of(x)
    if not tensor.shape:
        tensor = dispatch.reshape(tensor, (1,))
    along = as_sole_axis(axis, tensor.shape, f"cumulative_{reduction.name}")
    kind = _fold_dtype(reduction, tensor, dtype)
    return wrap(scan(reduction, tensor, along, kind, as_flag(initial, "include_initial")))


def _count(x: Tensor, axes: tuple[int, ...]) -> int:
    return math.prod(map(x.shape.__getitem__, axes))


def _mean(x: Tensor, axes: tuple[int, ...], keepdims: bool) -> Tensor:
    dtype = dispatch.floating_dtype(x)
    return apply(
        table.DIVIDE, dispatch.reduce(table.SUM, x, axes, keepdims, dtype), _count(x, axes)
    )


@shortcut(equivalents.cumulative(np.multiply))
def cumulative_prod(
    x: GPUArray,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> GPUArray:
    """Return the running product, in the dtype of `prod`. `include_initial` puts a 1 first."""
    return _cumulative(table.PROD, x, axis, dtype, include_initial)


@shortcut(equivalents.cumulative(np.add))
def cumulative_sum(
    x: GPUArray,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> GPUArray:
    """Return the running sum, in the dtype of `sum`. `include_initial` puts a 0 first."""
    return _cumulative(table.SUM, x, axis, dtype, include_initial)


def max(
    x: GPUArray[ScalarT], /, *, axis: AxisLike = None, keepdims: bool = False
) -> GPUArray[ScalarT]:
    """Return the greatest element, or NaN if there is one."""
    return fold(table.MAX, x, axis, keepdims, None)


@shortcut(np.ndarray.mean)
def mean(x: GPUArray, /, *, axis: AxisLike = None, keepdims: bool = False) -> GPUArray:
    """Return the arithmetic mean. That of integers has the default floating dtype."""
    tensor = tensor_of(x)
    return wrap(_mean(tensor, as_axes(axis, len(tensor.shape)), keepdims))


def min(
    x: GPUArray[ScalarT], /, *, axis: AxisLike = None, keepdims: bool = False
) -> GPUArray[ScalarT]:
    """Return the least element, or NaN if there is one."""
    return fold(table.MIN, x, axis, keepdims, None)


def prod(
    x: GPUArray,
    /,
    *,
    axis: AxisLike = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> GPUArray:
    """Return the product. Integers are multiplied in 64 bits unless `dtype` says otherwise."""
    return fold(table.PROD, x, axis, keepdims, dtype)


@shortcut(equivalents.spread(np.ndarray.std))
def std(
    x: GPUArray, /, *, axis: AxisLike = None, correction: float = 0.0, keepdims: bool = False
) -> GPUArray:
    """Return the square root of `var`."""
    return sqrt(var(x, axis=axis, correction=correction, keepdims=keepdims))


def sum(
    x: GPUArray,
    /,
    *,
    axis: AxisLike = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> GPUArray:
    """Return the sum. Integers are added in 64 bits unless `dtype` says otherwise."""
    return fold(table.SUM, x, axis, keepdims, dtype)


@shortcut(equivalents.spread(np.ndarray.var))
def var(
    x: GPUArray, /, *, axis: AxisLike = None, correction: float = 0.0, keepdims: bool = False
) -> GPUArray:
    """Return the squared deviations from the mean, summed and divided by ``N - correction``."""
    tensor = tensor_of(x)
    axes = as_axes(axis, len(tensor.shape))
    gap = apply(table.SUBTRACT, tensor, _mean(tensor, axes, True))
    if gap.dtype.kind == "c":
        parts = [apply(table.SQUARE, apply(part, gap)) for part in (table.REAL, table.IMAG)]
        squares = apply(table.ADD, *parts)
    else:
        squares = apply(table.SQUARE, gap)
    freedom = _count(tensor, axes) - as_real(correction, "correction")
    total = dispatch.reduce(table.SUM, squares, axes, keepdims, squares.dtype)
    return wrap(apply(table.DIVIDE, total, freedom if freedom > 0 else math.nan))
