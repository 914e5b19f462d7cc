"""QR, SVD, the eigenproblems and what is built on them. These run in the host's LAPACK.

On a device with memory of its own that means a copy each way, which `stats().host_routines` counts.
"""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from arrayapi_gpu._arguments import as_choice, as_flag, as_real
from arrayapi_gpu._array import GPUArray, operands, routine_equivalents, shortcut, wrap
from arrayapi_gpu._dtypes import real_part
from arrayapi_gpu._graph.dispatch import check_same_device, full
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import check_broadcast
from arrayapi_gpu._namespace.linear_algebra import promoted_pair
from arrayapi_gpu._routines import lapack
from arrayapi_gpu._routines.launching import on_host
from arrayapi_gpu.linalg import _equivalents as equivalents
from arrayapi_gpu.linalg._arguments import floating, matrices, squares


class EigResult(NamedTuple):
    eigenvalues: GPUArray
    eigenvectors: GPUArray


class EighResult(NamedTuple):
    eigenvalues: GPUArray
    eigenvectors: GPUArray


class LstsqResult(NamedTuple):
    x: GPUArray
    residuals: GPUArray
    rank: GPUArray
    s: GPUArray


class QRResult(NamedTuple):
    Q: GPUArray
    R: GPUArray


class SVDResult(NamedTuple):
    U: GPUArray
    S: GPUArray
    Vh: GPUArray


@shortcut(lapack.eig, into=EigResult)
def eig(x: GPUArray, /) -> EigResult:
    """Return each matrix's eigenvalues and, as columns, its eigenvectors. Both are complex."""
    return EigResult(*map(wrap, on_host(lapack.eig, floating(squares("eig", x)))))


@shortcut(np.linalg.eigh, into=EighResult)
def eigh(x: GPUArray, /) -> EighResult:
    """Return ascending eigenvalues, and eigenvectors, from Hermitian matrices' lower triangles."""
    return EighResult(*map(wrap, on_host(np.linalg.eigh, floating(squares("eigh", x)))))


@shortcut(lapack.eigvals)
def eigvals(x: GPUArray, /) -> GPUArray:
    """Return each matrix's eigenvalues, as complex numbers."""
    return wrap(*on_host(lapack.eigvals, floating(squares("eigvals", x))))


@shortcut(np.linalg.eigvalsh)
def eigvalsh(x: GPUArray, /) -> GPUArray:
    """Return ascending eigenvalues from Hermitian matrices' lower triangles."""
    return wrap(*on_host(np.linalg.eigvalsh, floating(squares("eigvalsh", x))))


@shortcut(routine_equivalents.product(equivalents.lstsq, sums=False), into=LstsqResult)
def lstsq(a: GPUArray, b: GPUArray, rcond: float | None = None) -> LstsqResult:
    """Return the shortest `x` that minimizes ``norm(a @ x - b)``, and what NumPy returns with it.

    Singular values below `rcond` (by default ``max(M, N) * eps``) of the largest count as zero.
    """
    matrix, targets = map(floating, promoted_pair("lstsq", a, b))
    solve = partial(lapack.lstsq, rcond=None if rcond is None else as_real(rcond, "rcond"))
    return LstsqResult(*map(wrap, on_host(solve, matrix, targets)))


@shortcut(equivalents.by_singular_values(equivalents.matrix_rank))
def matrix_rank(x: GPUArray, /, *, rtol: float | GPUArray | None = None) -> GPUArray:
    """Count the singular values above `rtol` (by default ``max(M, N) * eps``) of the largest."""
    return wrap(*on_host(lapack.matrix_rank, *_with_tolerance("matrix_rank", x, rtol)))


@shortcut(equivalents.by_singular_values(equivalents.pinv))
def pinv(x: GPUArray, /, *, rtol: float | GPUArray | None = None) -> GPUArray:
    """Return each pseudo-inverse, from the singular values that `matrix_rank` counts."""
    return wrap(*on_host(lapack.pinv, *_with_tolerance("pinv", x, rtol)))


@shortcut(equivalents.qr, into=QRResult)
def qr(x: GPUArray, /, *, mode: Literal["reduced", "complete"] = "reduced") -> QRResult:
    """Factor each matrix into orthonormal columns and an upper triangle."""
    as_choice(mode, ("reduced", "complete"), "mode")
    factors = on_host(partial(np.linalg.qr, mode=mode), floating(matrices("qr", x)))
    return QRResult(*map(wrap, factors))


@shortcut(equivalents.by_singular_values(np.linalg.svd), into=SVDResult)
def svd(x: GPUArray, /, *, full_matrices: bool = True) -> SVDResult:
    """Factor each matrix as ``U @ diag(S) @ Vh``, with `S` descending."""
    decompose = partial(lapack.svd, full_matrices=as_flag(full_matrices, "full_matrices"))
    return SVDResult(*map(wrap, on_host(decompose, floating(matrices("svd", x)))))


@shortcut(equivalents.by_singular_values(np.linalg.svdvals))
def svdvals(x: GPUArray, /) -> GPUArray:
    """Return each matrix's singular values, descending."""
    return wrap(*on_host(lapack.svdvals, floating(matrices("svdvals", x))))


def _with_tolerance(name: str, x: GPUArray, rtol: float | GPUArray | None) -> tuple[Tensor, Tensor]:
    a = floating(matrices(name, x))
    if rtol is None:
        rtol = max(a.shape[-2:]) * float(np.finfo(a.dtype).eps)
    _, tolerance = operands(wrap(a), rtol)
    if not isinstance(tolerance, Tensor):
        return a, full(a.device, (), as_real(tolerance, "rtol"), real_part(a.dtype))
    if tolerance.dtype.kind == "c":
        raise TypeError(f"{name}: rtol must be real, got {tolerance.dtype}")
    check_same_device(name, a, tolerance)
    check_broadcast(tolerance.shape, a.shape[:-2])
    return a, tolerance
