"""Products, powers and diagonals."""

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu._arguments import as_int
from arrayapi_gpu._array import GPUArray, routine_equivalents, shortcut, wrap
from arrayapi_gpu._namespace import statistical
from arrayapi_gpu._namespace.creation import eye
from arrayapi_gpu._namespace.linear_algebra import matmul, promoted_pair, vector_pair
from arrayapi_gpu._namespace.manipulation import moveaxis, roll
from arrayapi_gpu._routines import matrices as views
from arrayapi_gpu.linalg import _equivalents as equivalents
from arrayapi_gpu.linalg._arguments import matrices, squares
from arrayapi_gpu.linalg._solvers import inv


@shortcut(routine_equivalents.product(equivalents.cross, sums=False))
def cross(x1: GPUArray, x2: GPUArray, /, *, axis: int = -1) -> GPUArray:
    """Return the cross products of the 3-element vectors along `axis`."""
    a, b = vector_pair("cross", x1, x2, axis)
    if a.shape[-1] != 3:
        raise ValueError(f"cross needs 3 elements along axis {axis}, got {a.shape[-1]}")
    behind = a * roll(b, -1, axis=-1) - roll(a, -1, axis=-1) * b
    return moveaxis(roll(behind, -1, axis=-1), -1, axis)


def diagonal(x: GPUArray, /, *, offset: int = 0) -> GPUArray:
    """Return a read-only view of each matrix's diagonal `offset`, counted upwards."""
    return wrap(views.diagonal(matrices("diagonal", x), as_int(offset, "offset")))


@shortcut(equivalents.matrix_power)
def matrix_power(x: GPUArray, n: int, /) -> GPUArray:
    """Raise each matrix to an integer power, by repeated squaring."""
    a, n = squares("matrix_power", x), as_int(n, "n")
    if n == 0:
        a = eye(a.shape[-1], dtype=a.dtype, device=a.device)._tensor.broadcast_to(a.shape)
    if n in (0, 1):
        return wrap(a.astype(a.dtype))
    power = base = inv(wrap(a)) if n < 0 else wrap(a)
    for digit in f"{abs(n):b}"[1:]:
        power = matmul(power, power)
        if digit == "1":
            power = matmul(power, base)
    return power


@shortcut(routine_equivalents.product(equivalents.outer, sums=False))
def outer(x1: GPUArray, x2: GPUArray, /) -> GPUArray:
    """Return the product of each element of one vector with each of another."""
    a, b = map(wrap, promoted_pair("outer", x1, x2))
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer needs two vectors, got shapes {a.shape} and {b.shape}")
    return a[:, None] * b


@shortcut(np.linalg.trace)
def trace(x: GPUArray, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> GPUArray:
    """Sum each matrix's diagonal `offset`, in the dtype that `sum` would use."""
    return statistical.sum(diagonal(x, offset=offset), axis=-1, dtype=dtype)
