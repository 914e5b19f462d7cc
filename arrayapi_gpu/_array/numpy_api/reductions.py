"""NumPy's reductions, scans and statistics."""

import math
from functools import partial
from typing import Any

import numpy as np

from arrayapi_gpu._array.numpy_api.functions import Function, as_mask, forward, implements, require
from arrayapi_gpu._graph.dispatch import fit
from arrayapi_gpu._layout import as_axes, reduced_shape

forward("count_nonzero argmax argmin", "axis")
forward("cumulative_sum cumulative_prod")
forward("bincount median nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin")
forward("nanprod nanstd nansum nanvar allclose gradient")


def _axes(x: Any, axis: Any) -> Any:
    # NumPy lets a 0-d array be reduced along axis 0 or -1.
    return None if not x.ndim and axis in (0, -1) else axis


def _masked(xp: Any, a: Any, where: Any, filler: Any) -> Any:
    x = xp.asarray(a)
    if where is True:
        return x
    return xp.where(xp.broadcast_to(as_mask(xp, where), x.shape), x, filler)


def _start(xp: Any, initial: Any, like: Any) -> Any:
    require(np.ndim(initial) == 0, "an `initial` with axes")
    return xp.asarray(initial, dtype=like.dtype)


@implements(np.sum)
def sum_(
    xp: Any,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    x = _masked(xp, a, where, False)
    total = xp.sum(x, axis=_axes(x, axis), dtype=dtype, keepdims=keepdims)
    return total if initial is None else total + _start(xp, initial, total)


@implements(np.prod)
def prod(
    xp: Any,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    x = _masked(xp, a, where, True)
    product = xp.prod(x, axis=_axes(x, axis), dtype=dtype, keepdims=keepdims)
    return product if initial is None else product * _start(xp, initial, product)


def _extreme(
    xp: Any,
    name: str,
    x: Any,
    axis: Any,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    fold, axes = getattr(xp, name), _axes(x, axis)
    if initial is None:
        if where is not True:
            raise ValueError(f"{name} has no identity, so `where` needs an `initial`")
        return fold(x, axis=axes, keepdims=keepdims)
    start = _start(xp, initial, x)
    if not x.size:
        return xp.full(reduced_shape(x.shape, as_axes(axes, x.ndim), keepdims), start)
    combine = xp.maximum if name == "max" else xp.minimum
    return combine(fold(_masked(xp, x, where, start), axis=axes, keepdims=keepdims), start)


@implements(np.max, np.amax)
def max_(xp: Any, a: Any, axis: Any = None, **options: Any) -> Any:
    return _extreme(xp, "max", xp.asarray(a), axis, **options)


@implements(np.min, np.amin)
def min_(xp: Any, a: Any, axis: Any = None, **options: Any) -> Any:
    return _extreme(xp, "min", xp.asarray(a), axis, **options)


@implements(np.ptp)
def ptp(xp: Any, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return max_(xp, a, axis, keepdims=keepdims) - min_(xp, a, axis, keepdims=keepdims)


@implements(np.all)
def all_(xp: Any, a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    x = _masked(xp, a, where, True)
    return xp.all(x, axis=_axes(x, axis), keepdims=keepdims)


@implements(np.any)
def any_(xp: Any, a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    x = _masked(xp, a, where, False)
    return xp.any(x, axis=_axes(x, axis), keepdims=keepdims)


def floating(xp: Any, a: Any, dtype: Any = None) -> Any:
    """Convert to `dtype` or, if `a` holds integers, to the default floating dtype."""
    x = xp.asarray(a)
    if dtype is None:
        return x if x.dtype.kind in "fc" else xp.asarray(x, dtype=float)
    require(np.dtype(dtype).kind == ("c" if x.dtype.kind == "c" else "f"), "this dtype")
    return xp.asarray(x, dtype=dtype)


def _count(xp: Any, x: Any, axis: Any, keepdims: bool, where: Any) -> Any:
    if where is True:
        return math.prod(x.shape[each] for each in as_axes(axis, x.ndim))
    counts = xp.sum(xp.broadcast_to(as_mask(xp, where), x.shape), axis=axis, keepdims=keepdims)
    return xp.astype(counts, xp.finfo(x).dtype)


@implements(np.mean)
def mean_(
    xp: Any,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    keepdims: bool = False,
    where: Any = True,
) -> Any:
    x = floating(xp, a, dtype)
    return sum_(xp, x, axis, keepdims=keepdims, where=where) / _count(xp, x, axis, keepdims, where)


@implements(np.var)
def var(
    xp: Any,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> Any:
    if correction is not None and ddof != 0:
        raise ValueError("ddof and correction are the same thing; give only one")
    require(dtype is None or np.dtype(dtype).kind == "f", "this dtype")
    x = floating(xp, a, dtype)
    gap = x - (mean_(xp, x, axis, keepdims=True, where=where) if mean is None else mean)
    squares = xp.real(gap) ** 2 + xp.imag(gap) ** 2 if gap.dtype.kind == "c" else gap**2
    # With no freedom left NumPy divides by 0, where the standard gives NaN.
    freedom = _count(xp, x, axis, keepdims, where) - float(correction or ddof)
    total = sum_(xp, squares, axis, dtype, keepdims=keepdims, where=where)
    return total / (max(freedom, 0) if where is True else xp.maximum(freedom, 0))


@implements(np.std)
def std(xp: Any, /, *args: Any, **options: Any) -> Any:
    return xp.sqrt(var(xp, *args, **options))


@implements(np.average)
def average(
    xp: Any, a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False
) -> Any:
    if weights is None:
        return mean_(xp, a, axis, keepdims=keepdims)
    x, weights = floating(xp, a), xp.asarray(weights)
    if weights.shape != x.shape:
        require(type(axis) is int and weights.ndim == 1, "this shape of weights")
        require(weights.shape[0] == x.shape[as_axes(axis, x.ndim)[0]], "this length of weights")
        weights = weights[:, *[None] * (x.ndim - 1 - axis % x.ndim)]
    weights = xp.broadcast_to(xp.asarray(weights, dtype=xp.result_type(x, weights)), x.shape)
    scale = xp.sum(weights, axis=axis, keepdims=keepdims)
    if not xp.all(scale):
        raise ZeroDivisionError("the weights sum to zero")
    return xp.sum(x * weights, axis=axis, keepdims=keepdims) / scale


def _quantile(
    function: Function,
    xp: Any,
    a: Any,
    q: Any,
    axis: Any = None,
    *,
    method: str = "linear",
    **options: Any,
) -> Any:
    require(method in ("linear", "lower", "higher", "midpoint", "nearest"), f"method={method!r}")
    x, name = xp.asarray(a), function.__name__.replace("percentile", "quantile")
    require(x.size, "an empty array")
    q = np.asarray(q) if isinstance(q, xp.GPUArray) else q
    # NumPy's dtype depends on the method and on the type of `q`, so ask it.
    dtype = fit(function(np.zeros(2, x.dtype), q, method=method).dtype, x.device)
    if dtype.kind != "f" and method in ("linear", "midpoint"):
        # Whole shares are the two ends, where there is nothing to interpolate.
        method = "lower"
    shares = np.asarray(q) / (1 if name == function.__name__ else 100)
    return getattr(xp, name)(xp.asarray(x, dtype=dtype), shares, axis, method=method, **options)


for _function in (np.quantile, np.nanquantile, np.percentile, np.nanpercentile):
    implements(_function)(partial(_quantile, _function))


@implements(np.cumsum)
def cumsum(xp: Any, a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return xp.cumulative_sum(xp.reshape(a, -1) if axis is None else a, axis=axis, dtype=dtype)


@implements(np.cumprod)
def cumprod(xp: Any, a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return xp.cumulative_prod(xp.reshape(a, -1) if axis is None else a, axis=axis, dtype=dtype)


@implements(np.diff)
def diff(
    xp: Any, a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None
) -> Any:
    return a if n == 0 else xp.diff(a, n=n, axis=axis, prepend=prepend, append=append)


@implements(np.array_equal)
def array_equal(xp: Any, a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    try:
        a, b = xp.asarray(a1), xp.asarray(a2)
    except ValueError:
        # A ragged list equals no array.
        return False
    if a.shape != b.shape:
        return False
    return bool(xp.all((a == b) | (xp.isnan(a) & xp.isnan(b)) if equal_nan else a == b))
