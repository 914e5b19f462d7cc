"""NumPy's reductions that skip NaNs, with its signatures. None of them warns."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_number, as_real
from arrayapi_gpu._array import GPUArray, equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._layout import AxisLike, as_axes
from arrayapi_gpu._namespace import searching
from arrayapi_gpu._namespace.elementwise import conj, real, sqrt
from arrayapi_gpu._namespace.manipulation import broadcast_to, reshape
from arrayapi_gpu._namespace.output import deliver
from arrayapi_gpu._namespace.statistical import cumulative_prod, cumulative_sum, fold
from arrayapi_gpu._ops import Reduction, table


def _present(a: GPUArray, where: GPUArray | bool = True) -> tuple[GPUArray, GPUArray | None]:
    """Return the array, and a mask of the elements that count, or None if all do."""
    x = wrap(tensor_of(a, where))
    mask = x == x if x.dtype.kind in "fc" else None
    if where is True:
        return x, mask
    chosen = broadcast_to(wrap(tensor_of(where, x)), x.shape)
    if chosen.dtype is not dt.bool_:
        raise TypeError(f"where must be boolean, got {chosen.dtype}")
    return x, chosen if mask is None else mask & chosen


def _allowing_0d(axis: Any, x: GPUArray) -> Any:
    """As in NumPy's reductions, a 0-d array has an axis 0, which is also -1."""
    return axis if x.ndim or not isinstance(axis, int | np.integer) or axis not in (0, -1) else None


def _filled(x: GPUArray, mask: GPUArray | None, reduction: Reduction) -> GPUArray:
    """Replace the elements that do not count by one that leaves `reduction` unchanged."""
    if mask is None:
        return x
    if x.dtype.kind == "c" and not reduction.allows_empty:
        raise TypeError(f"nan{reduction.name} is not defined for {x.dtype}, which has no order")
    neutral = reduction.identity(x.dtype)
    return searching.where(mask, x, bool(neutral) if x.dtype is dt.bool_ else neutral)


def _fold(
    reduction: Reduction,
    x: GPUArray,
    mask: GPUArray | None,
    axis: AxisLike,
    keepdims: bool,
    dtype: DTypeLike | None = None,
    initial: complex | None = None,
) -> GPUArray:
    filled, axis = _filled(x, mask, reduction), _allowing_0d(axis, x)
    if initial is None:
        return fold(reduction, filled, axis, keepdims, dtype)
    if not isinstance(initial, GPUArray):
        initial = as_number(initial, "initial")
    if x.size == 0:
        # Even a maximum of nothing has a value now, and only the shape and dtype are wanted.
        kind = dtype if reduction.allows_empty else x.dtype
        nothing = fold(table.SUM, filled, axis, keepdims, kind)
        nothing[...] = initial
        return nothing
    folded = fold(reduction, filled, axis, keepdims, dtype)
    start = dispatch.full(x.device, (), 0, folded.dtype)
    wrap(start)[...] = initial
    if not reduction.allows_empty and start.dtype.kind == "f":
        start = _filled(*_present(wrap(start)), reduction)._tensor
    return wrap(dispatch.apply(reduction.op, folded._tensor, start))


def _count(
    x: GPUArray, mask: GPUArray | None, axis: AxisLike, keepdims: bool, like: dt.DType
) -> GPUArray:
    """Count the elements that take part, and give the count the precision of `like`."""
    axis, dtype = _allowing_0d(axis, x), dt.real_part(like)
    extent = math.prod(x.shape[each] for each in as_axes(axis, x.ndim))
    if mask is None:
        return wrap(dispatch.full(x.device, (), extent, dtype))
    counts = fold(table.SUM, mask, axis, keepdims, dt.int32 if extent < 2**31 else dt.int64)
    return wrap(counts._tensor.astype(dtype))


def _mean(
    x: GPUArray, mask: GPUArray | None, axis: AxisLike, keepdims: bool, dtype: DTypeLike | None
) -> GPUArray:
    if dtype is None:
        dtype = dispatch.floating_dtype(x._tensor)
    elif dt.as_dtype(dtype).kind not in "fc":
        raise TypeError(f"a mean needs a floating dtype, got {dt.as_dtype(dtype)}")
    total = _fold(table.SUM, x, mask, axis, keepdims, dtype)
    return total / _count(x, mask, axis, keepdims, total.dtype)


def _centre(mean: Any, x: GPUArray) -> Any:
    """Check a mean that was given: if it had more axes than `x`, the wrong ones would be summed."""
    if type(mean) in dt.PY_SCALARS:
        return mean
    return broadcast_to(wrap(tensor_of(mean, x)), x.shape)


def _extreme(
    extreme: Reduction,
    a: GPUArray,
    axis: AxisLike,
    keepdims: bool,
    initial: float | None,
    where: GPUArray | bool,
) -> GPUArray:
    if where is not True and initial is None:
        raise ValueError(f"nan{extreme.name} needs initial, since where may leave no elements")
    x, mask = _present(a, where)
    found = _fold(extreme, x, mask, axis, keepdims, None, initial)
    if mask is None or x.dtype.kind != "f" or (initial is not None and initial == initial):
        return found
    return searching.where(_fold(table.ANY, mask, None, axis, keepdims), found, math.nan)


def _locate(extreme: Reduction, a: GPUArray, axis: int | None, keepdims: bool) -> GPUArray:
    x, mask = _present(a)
    axis = _allowing_0d(axis, x)
    if mask is not None and x.size:
        # Comparing with the extreme tells a real infinity from one that stands in for a NaN.
        best = _fold(extreme, x, mask, axis, True)
        if not fold(table.ALL, fold(table.ANY, mask, axis, False, None), None, False, None):
            raise ValueError(f"nanarg{extreme.name}: All-NaN slice encountered")
        return searching.argmax(x == best, axis=axis, keepdims=keepdims)
    locate = searching.argmax if extreme is table.MAX else searching.argmin
    return locate(x, axis=axis, keepdims=keepdims)


@shortcut(np.nansum)
def nansum(
    a: GPUArray,
    axis: AxisLike = None,
    dtype: DTypeLike | None = None,
    out: GPUArray | None = None,
    keepdims: bool = False,
    initial: complex | None = None,
    where: GPUArray | bool = True,
) -> GPUArray:
    """Return the sum, counting NaN as 0."""
    return deliver(_fold(table.SUM, *_present(a, where), axis, keepdims, dtype, initial), out)


@shortcut(np.nanprod)
def nanprod(
    a: GPUArray,
    axis: AxisLike = None,
    dtype: DTypeLike | None = None,
    out: GPUArray | None = None,
    keepdims: bool = False,
    initial: complex | None = None,
    where: GPUArray | bool = True,
) -> GPUArray:
    """Return the product, counting NaN as 1."""
    return deliver(_fold(table.PROD, *_present(a, where), axis, keepdims, dtype, initial), out)


@shortcut(equivalents.nan_extreme(np.fmax), "biuf")
def nanmax(
    a: GPUArray,
    axis: AxisLike = None,
    out: GPUArray | None = None,
    keepdims: bool = False,
    initial: float | None = None,
    where: GPUArray | bool = True,
) -> GPUArray:
    """Return the greatest element that is not NaN, or NaN if all are."""
    return deliver(_extreme(table.MAX, a, axis, keepdims, initial, where), out)


@shortcut(equivalents.nan_extreme(np.fmin), "biuf")
def nanmin(
    a: GPUArray,
    axis: AxisLike = None,
    out: GPUArray | None = None,
    keepdims: bool = False,
    initial: float | None = None,
    where: GPUArray | bool = True,
) -> GPUArray:
    """Return the least element that is not NaN, or NaN if all are."""
    return deliver(_extreme(table.MIN, a, axis, keepdims, initial, where), out)


@shortcut(equivalents.nan_position(np.fmax, np.ndarray.argmax), "biuf")
def nanargmax(
    a: GPUArray, axis: int | None = None, out: GPUArray | None = None, *, keepdims: bool = False
) -> GPUArray[np.int64]:
    """Return the position of the first `nanmax`. Raises `ValueError` where all are NaN."""
    return deliver(_locate(table.MAX, a, axis, keepdims), out)


@shortcut(equivalents.nan_position(np.fmin, np.ndarray.argmin), "biuf")
def nanargmin(
    a: GPUArray, axis: int | None = None, out: GPUArray | None = None, *, keepdims: bool = False
) -> GPUArray[np.int64]:
    """Return the position of the first `nanmin`. Raises `ValueError` where all are NaN."""
    return deliver(_locate(table.MIN, a, axis, keepdims), out)


@shortcut(equivalents.nanmean)
def nanmean(
    a: GPUArray,
    axis: AxisLike = None,
    dtype: DTypeLike | None = None,
    out: GPUArray | None = None,
    keepdims: bool = False,
    *,
    where: GPUArray | bool = True,
) -> GPUArray:
    """Return the mean of the elements that are not NaN, or NaN if all are."""
    return deliver(_mean(*_present(a, where), axis, keepdims, dtype), out)


@shortcut(equivalents.nanvar)
def nanvar(
    a: GPUArray,
    axis: AxisLike = None,
    dtype: DTypeLike | None = None,
    out: GPUArray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: GPUArray | bool = True,
    mean: GPUArray | None = None,
    correction: float | None = None,
) -> GPUArray:
    """Return the variance of the elements that are not NaN. `correction` is `ddof`."""
    lost = as_real(ddof, "ddof")
    if correction is not None:
        if lost:
            raise ValueError("give ddof or correction, not both")
        lost = as_real(correction, "correction")
    x, mask = _present(a, where)
    centre = _mean(x, mask, axis, True, dtype) if mean is None else _centre(mean, x)
    gap = x - centre
    squares = real(gap * conj(gap)) if gap.dtype.kind == "c" else gap * gap
    total = _fold(table.SUM, squares, mask, axis, keepdims, dtype)
    precision = dispatch.fit(dt.inexact(total.dtype), x.device)
    freedom = _count(x, mask, axis, keepdims, precision) - lost
    return deliver(searching.where(freedom > 0, total / freedom, math.nan), out)


@shortcut(equivalents.nanstd)
def nanstd(
    a: GPUArray,
    axis: AxisLike = None,
    dtype: DTypeLike | None = None,
    out: GPUArray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: GPUArray | bool = True,
    mean: GPUArray | None = None,
    correction: float | None = None,
) -> GPUArray:
    """Return the square root of `nanvar`."""
    variance = nanvar(
        a, axis, dtype, None, ddof, keepdims, where=where, mean=mean, correction=correction
    )
    return deliver(sqrt(variance), out)


def _running(reduction: Reduction, a: GPUArray, axis: int | None) -> GPUArray:
    filled = _filled(*_present(a), reduction)
    return reshape(filled, -1) if axis is None else filled


@shortcut(np.nancumsum)
def nancumsum(
    a: GPUArray,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: GPUArray | None = None,
) -> GPUArray:
    """Return the running sum along `axis`, or of the flattened array, counting NaN as 0."""
    return deliver(cumulative_sum(_running(table.SUM, a, axis), axis=axis, dtype=dtype), out)


@shortcut(np.nancumprod)
def nancumprod(
    a: GPUArray,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: GPUArray | None = None,
) -> GPUArray:
    """Return the running product along `axis`, or of the flattened array, counting NaN as 1."""
    return deliver(cumulative_prod(_running(table.PROD, a, axis), axis=axis, dtype=dtype), out)
