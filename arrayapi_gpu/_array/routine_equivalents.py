"""Like `equivalents`, for ordering, products, linear algebra and Fourier transforms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arrayapi_gpu._array.equivalents import Array
from arrayapi_gpu._array.shortcuts import only_if

# Beyond this many elements the routines' own methods are as fast as NumPy's, or faster.
_SMALL = 1 << 14


def _has_no_ties_that_differ(x: Array) -> bool:
    """Whether `x` is free of zeros and NaNs, the floats whose order an unstable sort can change."""
    return x.dtype.kind != "f" or np.count_nonzero(np.abs(x) > 0) == x.size


def sort(x: Array, *, axis: int = -1, stable: bool = True) -> Array:
    only_if(x.size <= _SMALL and _has_no_ties_that_differ(x))
    ordered = x.copy()
    ordered.sort(axis)
    return ordered


def argsort(x: Array, *, axis: int = -1, stable: bool = True) -> Array:
    only_if(x.size <= _SMALL)
    return x.argsort(axis, "stable")


def unique(*parts: bool) -> Callable[[Array], Any]:
    """Adapt `numpy.unique`, asking it for the first positions, the inverse or the counts."""

    def of(x: Array) -> Any:
        only_if(x.size <= _SMALL and _has_no_ties_that_differ(x))
        return np.unique(x, *parts)  # type: ignore[call-overload]

    return of


def unique_values(x: Array) -> Array:
    ordered = sort(x.reshape(-1))
    is_first = np.empty(ordered.size, bool)
    is_first[0] = True
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return ordered[is_first]


def isin(x1: Array, x2: Array, *, invert: bool = False) -> Array:
    only_if(x1.dtype == x2.dtype and x1.size + x2.size <= _SMALL)
    return np.isin(x1, x2, invert=invert)


def _if_finite(result: Any) -> Any:
    """Decline what NumPy may have got by arithmetic on infinities, or by overflow."""
    only_if(np.count_nonzero(np.isfinite(result)) == result.size)
    return result


def median(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    only_if(a.size <= _SMALL)
    return _if_finite(np.median(a, axis, keepdims=keepdims))


def quantile(a: Array, q: float, axis: Any = None, *, keepdims: bool = False) -> Any:
    only_if(a.size <= _SMALL and type(q) is float)
    return _if_finite(np.quantile(a, q, axis, keepdims=keepdims))


def einsum(subscripts: str, x1: Array, x2: Array) -> Any:
    # NumPy's own loops are no match for BLAS.
    only_if(x1.size + x2.size <= _SMALL // 4 and x1.dtype == x2.dtype and type(subscripts) is str)
    return np.einsum(subscripts, x1, x2)


def product(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt a product of two arrays. NumPy has no fast one for large integer matrices."""

    def of(x1: Array, x2: Array, **options: Any) -> Any:
        only_if(x1.dtype == x2.dtype and (x1.dtype.kind in "fc" or x1.size + x2.size <= _SMALL))
        only_if(options.get("axes", 0) >= 0)
        return function(x1, x2, **options)

    return of


def matrix_power(x: Array, n: int) -> Array:
    only_if(1 < n <= 64 and (x.dtype.kind in "fc" or x.size <= _SMALL))
    return np.linalg.matrix_power(x, n)


def euclidean(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt the default order of a norm. NumPy's of a long vector sums with less accuracy."""

    def of(x: Array, **options: Any) -> Any:
        only_if(x.size <= _SMALL and "ord" not in options)
        return _if_finite(function(x, **options))

    return of


def by_singular_values(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt a function that may overflow on huge elements, or never return from an infinite one."""

    def of(x: Array, **options: Any) -> Any:
        only_if(x.ndim > 1 and np.count_nonzero(np.abs(x) < 1e28) == x.size)
        return function(x, **options)

    return of


def matrix_rank(x: Array) -> Any:
    return np.asarray(np.linalg.matrix_rank(x), np.int64)


def pinv(x: Array) -> Any:
    standard: Any = None
    return np.linalg.pinv(x, rtol=standard)


def qr(x: Array) -> Any:
    return np.linalg.qr(x)


def fourier(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt a transform of the whole of each axis."""

    def of(x: Array, *, norm: str = "backward", **axis: int) -> Any:
        only_if(x.size <= _SMALL and axis.keys() <= {"axis"})
        return function(x, norm=norm, **axis)

    return of
