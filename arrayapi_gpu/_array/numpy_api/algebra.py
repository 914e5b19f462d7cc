"""NumPy's products, `linalg` and `fft`."""

from functools import partial
from typing import Any

import numpy as np

from arrayapi_gpu._array.numpy_api import shapes
from arrayapi_gpu._array.numpy_api.functions import forward, implements, read_only, require
from arrayapi_gpu._array.numpy_api.reductions import floating
from arrayapi_gpu._layout import as_ints

forward("convolve")
forward("linalg.cholesky linalg.det linalg.eigh linalg.eigvalsh linalg.inv linalg.slogdet")
forward("linalg.diagonal linalg.matmul linalg.matrix_norm linalg.matrix_power linalg.outer")
forward("linalg.matrix_transpose linalg.svdvals linalg.tensordot linalg.trace")
forward("linalg.vecdot linalg.vector_norm")
forward("fft.fftshift fft.ifftshift", "axes")


@implements(np.dot)
def dot(xp: Any, a: Any, b: Any) -> Any:
    a, b = xp.asarray(a), xp.asarray(b)
    if not (a.ndim and b.ndim):
        return a * b
    return a @ b if b.ndim <= 2 else xp.tensordot(a, b, axes=([-1], [-2]))


@implements(np.vdot)
def vdot(xp: Any, a: Any, b: Any) -> Any:
    return xp.vecdot(xp.reshape(a, -1), xp.reshape(b, -1))


@implements(np.inner)
def inner(xp: Any, a: Any, b: Any) -> Any:
    a, b = xp.asarray(a), xp.asarray(b)
    return xp.tensordot(a, b, axes=([-1], [-1])) if a.ndim and b.ndim else a * b


@implements(np.outer)
def outer(xp: Any, a: Any, b: Any) -> Any:
    return xp.linalg.outer(xp.reshape(a, -1), xp.reshape(b, -1))


@implements(np.tensordot)
def tensordot(xp: Any, a: Any, b: Any, axes: Any = 2) -> Any:
    return xp.tensordot(xp.asarray(a), xp.asarray(b), axes=axes)


@implements(np.einsum)
def einsum(xp: Any, /, *operands: Any, **options: Any) -> Any:
    result = xp.einsum(*operands, **options)
    first = int(isinstance(operands[0], str))
    if len(operands) - first > (1 if first else 3) or np.may_share_memory(result, operands[first]):
        return result
    # Of one operand with nothing to sum NumPy gives a view: `einsum("ii->i", x)[:] = 1` is usual.
    probe = np.zeros((1,) * np.ndim(operands[first]))
    is_view = np.shares_memory(probe, np.einsum(*operands[:first], probe, *operands[first + 1 :]))
    return read_only(xp, result) if is_view else result


@implements(np.cross, np.linalg.cross)
def cross(xp: Any, a: Any, b: Any, *, axis: int = -1) -> Any:
    require(np.size(a, axis) == np.size(b, axis) == 3, "this length")
    return xp.linalg.cross(a, b, axis=axis)


@implements(np.trace)
def trace(
    xp: Any, a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None
) -> Any:
    return xp.sum(shapes.diagonal(xp, a, offset, axis1, axis2), axis=-1, dtype=dtype)


@implements(np.linalg.norm)
def norm(xp: Any, x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    axes = tuple(range(x.ndim)) if axis is None else as_ints(axis, "axis")
    if len(axes) == 1 or (ord is None and axis is None):
        return xp.linalg.vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    require(len(axes) == 2 and ord != "f", "this norm")
    result = xp.linalg.matrix_norm(xp.moveaxis(x, axes, (-2, -1)), ord=ord)
    return xp.expand_dims(result, axes) if keepdims else result


@implements(np.linalg.solve)
def solve(xp: Any, a: Any, b: Any) -> Any:
    return xp.linalg.solve(floating(xp, a), floating(xp, b))


@implements(np.linalg.lstsq)
def lstsq(xp: Any, a: Any, b: Any, rcond: float | None = None) -> Any:
    return xp.linalg.lstsq(floating(xp, a), floating(xp, b), rcond)


@implements(np.linalg.svd)
def svd(xp: Any, a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    return xp.linalg.svd(a, full_matrices=full_matrices) if compute_uv else xp.linalg.svdvals(a)


@implements(np.linalg.qr)
def qr(xp: Any, a: Any, mode: str = "reduced") -> Any:
    require(mode in ("reduced", "complete", "r"), f"mode={mode!r}")
    return xp.linalg.qr(a).R if mode == "r" else xp.linalg.qr(a, mode=mode)


@implements(np.linalg.pinv)
def pinv(xp: Any, a: Any, rcond: Any = None) -> Any:
    # NumPy's default cutoff is not the standard's.
    return xp.linalg.pinv(a, rtol=1e-15 if rcond is None else rcond)


@implements(np.linalg.matrix_rank)
def matrix_rank(xp: Any, A: Any, *, rtol: Any = None) -> Any:
    require(np.ndim(A) > 1, "a vector")
    return xp.linalg.matrix_rank(A, rtol=rtol)


def _along_axis(
    name: str, xp: Any, a: Any, n: int | None = None, axis: int = -1, norm: str | None = None
) -> Any:
    return getattr(xp.fft, name)(a, n=n, axis=axis, norm=norm or "backward")


def _over_axes(
    name: str, xp: Any, a: Any, s: Any = None, axes: Any = None, norm: str | None = None
) -> Any:
    return getattr(xp.fft, name)(a, s=s, axes=axes, norm=norm or "backward")


def _over_plane(
    name: str, xp: Any, a: Any, s: Any = None, axes: Any = (-2, -1), norm: str | None = None
) -> Any:
    return _over_axes(name, xp, a, s, axes, norm)


for _name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    implements(getattr(np.fft, _name))(partial(_along_axis, _name))
for _name in ("fft", "ifft", "rfft", "irfft"):
    implements(getattr(np.fft, _name + "n"))(partial(_over_axes, _name + "n"))
    implements(getattr(np.fft, _name + "2"))(partial(_over_plane, _name + "n"))
