"""NumPy's decompositions, with the standard's dtypes and safe for any finite input."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

# A power of two, so that scaling is exact, and above the norm of any matrix of ones.
_HEADROOM = 2.0**32


def eig(a: Array) -> tuple[Array, ...]:
    return tuple(map(_complex, np.linalg.eig(a)))


def eigvals(a: Array) -> Array:
    return _complex(np.linalg.eigvals(a))


def svd(a: Array, *, full_matrices: bool) -> tuple[Array, Array, Array]:
    scaled, scale = _with_headroom(a, finite=True)
    u, s, vh = np.linalg.svd(scaled, full_matrices=full_matrices)
    return u, s / scale[..., 0], vh


def svdvals(a: Array) -> Array:
    scaled, scale = _with_headroom(a, finite=False)
    values: Array = np.linalg.svdvals(scaled) / scale[..., 0]
    return values


def matrix_rank(a: Array, rtol: Array) -> Array:
    values = np.linalg.svdvals(_with_headroom(a, finite=False)[0])
    return np.asarray(np.sum(values > values[..., :1] * rtol[..., None], axis=-1), np.int64)


def pinv(a: Array, rtol: Array) -> Array:
    scaled, scale = _with_headroom(a, finite=True)
    inverse: Array = np.linalg.pinv(scaled, rtol=rtol)
    return inverse if scaled is a else inverse * scale


def lstsq(a: Array, b: Array, *, rcond: float | None) -> tuple[Array, ...]:
    _check_finite(a)
    if rcond is None:
        # NumPy works in doubles, and would keep singular values that are float32's noise.
        rcond = max(a.shape) * float(np.finfo(a.dtype).eps)
    solution, residuals, rank, values = np.linalg.lstsq(a, b, rcond)
    return solution, residuals, np.asarray(rank, np.int64), values


def _check_finite(a: Array) -> None:
    if not np.isfinite(a).all():
        # LAPACK may never return from computing singular vectors of these.
        raise np.linalg.LinAlgError("SVD did not converge: the matrix has a NaN or an infinity")


def _complex(a: Array) -> Array:
    # NumPy gives real arrays when every eigenvalue happens to be real.
    return a.astype(np.result_type(a, np.complex64), copy=False)


def _with_headroom(a: Array, *, finite: bool) -> tuple[Array, Array]:
    """Shrink the matrices whose singular values might overflow. Return them and their factors."""
    real = np.finfo(a.dtype)
    parts = (a.real, a.imag) if a.dtype.kind == "c" else (a,)
    peaks = [np.abs(part).max(axis=(-2, -1), keepdims=True, initial=0) for part in parts]
    peak = np.maximum(peaks[0], peaks[-1])
    if finite:
        _check_finite(peak)
    huge = peak > real.max / _HEADROOM
    scale = np.where(huge, 1 / _HEADROOM, 1).astype(real.dtype)
    return a * scale if huge.any() else a, scale
