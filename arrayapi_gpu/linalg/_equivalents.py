"""The NumPy calls that `shortcut` runs for this module's functions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array.equivalents import SMALL, Array, floating, if_finite
from arrayapi_gpu._array.shortcuts import only_if
from arrayapi_gpu._routines import lapack

_NEXT = np.array([1, 2, 0])
_EPSILON: dict[dt.DType, float] = {dt.float32: 2.0**-23, dt.float64: 2.0**-52}


def outer(x1: Array, x2: Array) -> Any:
    only_if(x1.ndim == x2.ndim == 1)
    return x1.ravel()[:, None] * x2.ravel()


def cross(x1: Array, x2: Array, *, axis: int = -1) -> Any:
    if axis != -1 or x1.size + x2.size > SMALL // 4:
        return np.linalg.cross(x1, x2, axis=axis)
    only_if(x1.shape[-1] == x2.shape[-1] == 3)
    return (x1 * x2.take(_NEXT, -1) - x1.take(_NEXT, -1) * x2).take(_NEXT, -1)


def matrix_power(x: Array, n: int) -> Array:
    only_if(1 < n <= 64 and (x.dtype.kind in "fc" or x.size <= SMALL))
    return np.linalg.matrix_power(x, n)


def vector_norm(x: Array, *, axis: Any = None, keepdims: Any = False) -> Any:
    x = floating(x if x.flags.forc else x.copy())
    squares = (x.conj() * x).real if x.dtype.kind == "c" else x * x
    return if_finite(np.sqrt(np.add.reduce(squares, axis, keepdims=keepdims)))


def matrix_norm(x: Array, *, keepdims: bool = False) -> Any:
    return vector_norm(x, axis=(-2, -1), keepdims=keepdims)


def by_singular_values(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt a function that may overflow on huge elements, or never return from an infinite one."""

    def of(x: Array, **options: Any) -> Any:
        only_if(x.ndim > 1 and (x.dtype.kind not in "fc" or abs(np.vdot(x, x).item()) < 1e56))
        return function(x, **options)

    return of


def _significant(values: Array, x: Array) -> Any:
    """Return which of the singular values of `x` stand out from its rounding errors."""
    return values > values[..., :1] * (max(x.shape[-2:]) * _EPSILON[values.dtype])


def matrix_rank(x: Array) -> Any:
    return np.add.reduce(_significant(np.linalg.svd(x, compute_uv=False), x), -1, np.int64)


def pinv(x: Array) -> Any:
    u, values, vh = np.linalg.svd(x.conj(), full_matrices=False)
    reciprocals = np.where(_significant(values, x), np.reciprocal(values), 0)
    return vh.mT @ (reciprocals[..., None] * u.mT)


def lstsq(a: Array, b: Array) -> tuple[Array, ...]:
    return lapack.lstsq(floating(a), floating(b), rcond=None)


def qr(x: Array) -> Any:
    return np.linalg.qr(x)
