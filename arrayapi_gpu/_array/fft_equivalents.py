"""Like `equivalents`, for Fourier transforms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arrayapi_gpu._array.equivalents import SMALL, Array
from arrayapi_gpu._array.shortcuts import only_if
from arrayapi_gpu._graph.eager import rolled


def along_one(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt a transform of the whole of one axis."""

    def of(x: Array, *, axis: int = -1, norm: str = "backward") -> Any:
        only_if(x.size <= SMALL)
        return function(x, None, axis, norm)

    return of


def along_all(last: Callable[..., Any], others: Callable[..., Any]) -> Callable[..., Any]:
    """Transform the last axis by `last`, and then the `others`."""

    def of(x: Array, *, norm: str = "backward") -> Any:
        only_if(x.size <= SMALL)
        for axis in range(-1, -x.ndim - 1, -1):
            x = (last if axis == -1 else others)(x, None, axis, norm)
        return x

    return of


def irfftn(x: Array, *, norm: Any = "backward") -> Any:
    only_if(x.size <= SMALL)
    for axis in range(x.ndim - 1):
        x = np.fft.ifft(x, None, axis, norm)
    return np.fft.irfft(x, None, -1, norm)


def centred(direction: int) -> Callable[..., Array]:
    """Adapt `fftshift` or, with a `direction` of -1, `ifftshift`."""

    def of(x: Array) -> Array:
        only_if(x.size <= SMALL)
        for axis, extent in enumerate(x.shape):
            x = rolled(x, direction * (extent // 2), axis)
        return x

    return of


def fftfreq(n: int, /, *, d: float = 1.0) -> Array:
    only_if(type(n) is int and 0 < n < 2**53)
    cycles = np.arange(n, dtype=np.float64)
    cycles[(n + 1) // 2 :] -= n
    cycles *= 1 / (n * float(d))
    return cycles


def rfftfreq(n: int, /, *, d: float = 1.0) -> Array:
    only_if(type(n) is int and 0 < n < 2**53)
    return np.arange(n // 2 + 1, dtype=np.float64) * (1 / (n * float(d)))
