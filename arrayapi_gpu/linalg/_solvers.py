"""What is built on the LU and Cholesky factorizations, which never leave the device."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from arrayapi_gpu._arguments import as_flag
from arrayapi_gpu._array import GPUArray, routine_equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._dtypes import real_part
from arrayapi_gpu._graph.dispatch import full, reshape
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import broadcast_shapes
from arrayapi_gpu._namespace.creation import eye
from arrayapi_gpu._namespace.linear_algebra import promoted_pair
from arrayapi_gpu._namespace.manipulation import moveaxis
from arrayapi_gpu._routines import factorize
from arrayapi_gpu._routines.launching import on_host
from arrayapi_gpu._routines.matrices import transposed
from arrayapi_gpu._routines.partition import is_cpu
from arrayapi_gpu.linalg._arguments import floating, squares

# On a CPU, LAPACK's cost per call outweighs the arithmetic on many matrices this small.
_SMALL_ORDER, _MANY = 12, 256


class SlogdetResult(NamedTuple):
    sign: GPUArray
    logabsdet: GPUArray


def _uses_lapack(a: Tensor) -> bool:
    if not isinstance(a, LazyTensor):
        return True
    many_small = a.shape[-1] <= _SMALL_ORDER and math.prod(a.shape[:-2]) >= _MANY
    return is_cpu(a.device) and not many_small


@shortcut(np.linalg.cholesky)
def cholesky(x: GPUArray, /, *, upper: bool = False) -> GPUArray:
    """Return the triangular factor of each Hermitian matrix, reading only that triangle.

    Raises `LinAlgError` if a matrix is not positive definite.
    """
    a, upper = floating(squares("cholesky", x)), as_flag(upper, "upper")
    if 0 in a.shape:
        return wrap(a.astype(a.dtype))
    if _uses_lapack(a):
        return wrap(*on_host(partial(np.linalg.cholesky, upper=upper), a))
    return wrap(factorize.cholesky(a) if upper else transposed(factorize.cholesky(transposed(a))))


@shortcut(np.linalg.det)
def det(x: GPUArray, /) -> GPUArray:
    """Return each matrix's determinant."""
    a = floating(squares("det", x))
    if 0 in a.shape:
        return wrap(full(a.device, a.shape[:-2], 1, a.dtype))
    if _uses_lapack(a):
        return wrap(*on_host(np.linalg.det, a))
    return wrap(*factorize.determinant(a, logarithm=False))


@shortcut(np.linalg.inv)
def inv(x: GPUArray, /) -> GPUArray:
    """Return each matrix's inverse. Raises `LinAlgError` if a matrix is singular."""
    a = floating(squares("inv", x))
    if 0 in a.shape:
        return wrap(a.astype(a.dtype))
    if _uses_lapack(a):
        return wrap(*on_host(np.linalg.inv, a))
    return wrap(_solve(a, tensor_of(eye(a.shape[-1], dtype=a.dtype, device=a.device))))


@shortcut(np.linalg.slogdet, into=SlogdetResult)
def slogdet(x: GPUArray, /) -> SlogdetResult:
    """Return each determinant's sign and the natural logarithm of its absolute value."""
    a = floating(squares("slogdet", x))
    if 0 in a.shape:
        parts = [tensor_of(det(wrap(a))), full(a.device, a.shape[:-2], 0, real_part(a.dtype))]
    elif _uses_lapack(a):
        parts = on_host(np.linalg.slogdet, a)
    else:
        parts = factorize.determinant(a, logarithm=True)
    return SlogdetResult(*map(wrap, parts))


@shortcut(routine_equivalents.product(np.linalg.solve, sums=False))
def solve(x1: GPUArray, x2: GPUArray, /) -> GPUArray:
    """Solve ``x1 @ x == x2``, where `x2` is one vector or a stack of matrices.

    Raises `LinAlgError` if a matrix of `x1` is singular.
    """
    a, b = map(floating, promoted_pair("solve", x1, x2))
    squares("solve", wrap(a))
    if b.shape[-2:][:1] != a.shape[-1:]:
        raise ValueError(f"solve: x2 of shape {b.shape} does not fit x1 of shape {a.shape}")
    if len(b.shape) > 1:
        return wrap(_solve(a, b))
    return wrap(reshape(_solve(a, reshape(b, (*b.shape, 1))), a.shape[:-1]))


def _solve(a: Tensor, b: Tensor) -> Tensor:
    batch, (order, columns) = broadcast_shapes(a.shape[:-2], b.shape[:-2]), b.shape[-2:]
    if 0 in (*batch, order, columns):
        return full(a.device, (*batch, order, columns), 0, a.dtype)
    if math.prod(a.shape[:-2]) == 1 < math.prod(batch):
        # One matrix is factored once, with all the right-hand sides side by side.
        wide = reshape(tensor_of(moveaxis(wrap(b), -2, 0)), (order, math.prod(batch) * columns))
        x = reshape(_solve(reshape(a, (order, order)), wide), (order, *batch, columns))
        return tensor_of(moveaxis(wrap(x), 0, -2))
    a = a.broadcast_to((*batch, order, order))
    if not _uses_lapack(a):
        return factorize.solve(a, b)
    return on_host(np.linalg.solve, a, b)[0]
