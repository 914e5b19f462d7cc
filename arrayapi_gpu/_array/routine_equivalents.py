"""Like `equivalents`, for ordering and products."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array.equivalents import SMALL, Array, every, floating, if_finite
from arrayapi_gpu._array.shortcuts import only_if
from arrayapi_gpu._layout import as_axes, reduced_shape

_LONG = 128
_ZERO = np.zeros((), np.float32)


def _kind_of_sort(x: Array) -> Any:
    """Ask for the slower, stable sort only of zeros and NaNs, the ties that can be told apart."""
    only_if(x.size <= SMALL)
    if x.dtype.kind == "c":
        # NumPy tells complex NaNs apart by their other parts.
        only_if(every(x == x))
        return "stable"
    return None if x.dtype.kind != "f" or every(np.abs(x) > _ZERO) else "stable"


def sort(x: Array, *, axis: int = -1, stable: bool = True) -> Array:
    kind, ordered = _kind_of_sort(x), x.copy()
    ordered.sort(axis, kind)
    return ordered


def sort_in_place(x: Array, axis: int = -1) -> None:
    x.sort(axis, _kind_of_sort(x))


def argsort(x: Array, axis: int | None = -1, *, stable: bool = True) -> Array:
    only_if(x.size < SMALL // 4)
    if x.ndim > 1 or x.size < _LONG or x.dtype.kind != "f":
        return x.argsort(axis, _kind_of_sort(x) if x.dtype.kind == "c" else "stable")
    # On floats the unstable sort is three times as fast, which leaves time to put ties in order.
    order = x.argsort(axis)
    ordered = x.take(order)
    if every(rises := ordered[1:] > ordered[:-1]):
        return order
    only_if(not math.isnan(ordered[-1]))
    order[1:] += rises.cumsum() * x.size
    order.sort()
    return order % x.size


def _edges(ordered: Array) -> Array:
    """Return whether a run of equal elements begins at each position, and at the end."""
    edges = np.empty(len(ordered) + 1, bool)
    edges[0] = edges[-1] = True
    np.not_equal(ordered[1:], ordered[:-1], edges[1:-1])
    return edges


def unique_values(x: Array) -> Array:
    ordered = sort(x.reshape(-1))
    return ordered[_edges(ordered)[:-1]]


def unique(first: bool, inverse: bool, counts: bool = False) -> Callable[[Array], Any]:
    """Give the unique values with their `first` positions, the `inverse` or their `counts`."""

    def of(x: Array) -> Any:
        if first or inverse:
            order = argsort(x, None) if first else x.argsort(None, _kind_of_sort(x))
            ordered = x.take(order)
        else:
            ordered = sort(x.reshape(-1))
        edges = _edges(ordered)
        (starts,) = edges.nonzero()
        parts = [ordered[starts[:-1]]]
        if first:
            parts.append(order[starts[:-1]])
        if inverse:
            edges[0], groups = False, np.empty(x.size, np.int64)
            groups[order] = edges[:-1].cumsum()
            parts.append(groups.reshape(x.shape))
        if counts:
            parts.append(starts[1:] - starts[:-1])
        return tuple(parts)

    return of


def isin(x1: Array, x2: Array, *, invert: bool = False) -> Any:
    only_if(x1.dtype == x2.dtype)
    if x1.dtype.kind != "f" or x1.size + x2.size > SMALL:
        return np.isin(x1, x2, invert=invert)
    candidates = np.sort(x2, None)
    nearest = candidates.take(candidates.searchsorted(x1), mode="clip")
    return nearest != x1 if invert else nearest == x1


def _around(a: Array, share: float, axis: Any, keepdims: bool) -> tuple[Any, Any, float]:
    """Return, as floats, the elements on either side of a quantile, and how far between it is."""
    only_if(a.size <= SMALL and 0 <= share <= 1)
    axes = as_axes(axis, a.ndim)
    moved = a.transpose([each for each in range(a.ndim) if each not in axes] + list(axes))
    ordered = moved.copy().reshape(*reduced_shape(a.shape, axes, keepdims), -1)
    ordered.sort()
    exact = share * (ordered.shape[-1] - 1)
    # NaNs go last.
    only_if(every(ordered[..., -1:] == ordered[..., -1:]))
    low, high = ordered[..., math.floor(exact)], ordered[..., math.ceil(exact)]
    return floating(low), floating(high), exact % 1


def median(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    low, high, _ = _around(a, 0.5, axis, keepdims)
    return if_finite((low + high) * 0.5)


def quantile(a: Array, q: float, axis: Any = None, *, keepdims: bool = False) -> Any:
    only_if(type(q) is float)
    low, high, weight = _around(a, q, axis, keepdims)
    if a.dtype.kind == "f" and weight >= 0.5:
        # As NumPy does, start from the nearer element.
        return if_finite(high - (high - low) * (1 - weight))
    return if_finite(low + (high - low) * weight)


def einsum(subscripts: str, x1: Array, x2: Array) -> Any:
    only_if(x1.dtype == x2.dtype and type(subscripts) is str)
    if x1.size + x2.size > SMALL // 4:
        # NumPy's own loops are no match for BLAS, unless they make just one pass over integers.
        first, second = subscripts.partition("->")[0].split(",")
        only_if(x1.dtype.kind in "iu" and first == second and x1.shape == x2.shape)
    result = np.einsum(subscripts, x1, x2)
    return if_finite(result) if x1.dtype.kind == "c" else result


def product(function: Callable[..., Any], *, sums: bool = True) -> Callable[..., Any]:
    """Adapt a function of two arrays. NumPy is slow at large integer ones if it `sums` products."""

    def of(x1: Any, x2: Any, **options: Any) -> Any:
        if type(x1) is list or type(x2) is list or x1.dtype != x2.dtype:
            x1, x2 = _promoted(x1, x2)
        if sums and x1.size + x2.size > SMALL and x1.dtype.kind not in "fc":
            # Of booleans it stops at the first true product, and with a vector makes only one pass.
            only_if(x1.dtype.kind == "b" and 1 in (x1.ndim, x2.ndim))
        if not options:
            return function(x1, x2)
        only_if(options.get("axes", 0) >= 0)
        return function(x1, x2, **options)

    return of


def _promoted(x1: Any, x2: Any) -> tuple[Array, Array]:
    a, b = np.asarray(x1), np.asarray(x2)
    only_if(a.ndim and b.ndim and a.size and b.size)
    dtype = dt.promote((a.dtype, b.dtype))
    return a.astype(dtype, copy=False), b.astype(dtype, copy=False)
