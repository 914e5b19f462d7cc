"""Matrix and dot products: whether each is fused, given to BLAS, or run by a kernel of its own."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.dispatch import apply, full, reduce, reshape
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.planning.terms import TINY_EXTENT
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Shape, as_shape, broadcast_shapes
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines import matmul_kernels, matvec
from arrayapi_gpu._routines.launching import into_host_memory, on_host
from arrayapi_gpu._routines.matrices import transposed
from arrayapi_gpu._routines.partition import is_cpu
from arrayapi_gpu._runtime.device import Device

# From this many multiplications on, two conversions cost less than NumPy's integer loop.
_WORTH_CONVERTING = 1 << 15
# A matrix of this many elements repays waiting for the device.
_WORTH_WAITING = 1 << 18
# A CPU's kernel for booleans would waste most of its vectors on fewer columns.
_FILLS_A_STRIP = 64


def dot(a: Tensor, b: Tensor) -> Tensor:
    """Sum ``conj(a) * b`` over the last axis, of tensors with one dtype and device."""
    if not isinstance(a, LazyTensor) or _cannot_fuse(a, b):
        return on_host(np.vecdot, a, b)[0]
    return _sum_of_products(apply(table.CONJ, a) if a.dtype.kind == "c" else a, b, -1)


def _sum_of_products(a: Tensor, b: Tensor, axis: int) -> Tensor:
    terms = apply(table.MULTIPLY, a, b)
    return total(terms, (axis % len(terms.shape),))


def total(terms: Tensor, axes: tuple[int, ...]) -> Tensor:
    """Sum in the terms' own dtype. Of booleans that is `any`, which may stop early."""
    fold = table.ANY if terms.dtype is dt.bool_ else table.SUM
    return reduce(fold, terms, axes, False, terms.dtype)


def has_blas(device: Device, dtype: DType) -> bool:
    return is_cpu(device) and dtype.kind in "fc"


def _cannot_fuse(*factors: Tensor) -> bool:
    """Whether BLAS had better run, since products of shared memory would be stored at once."""
    first = factors[0]
    is_shared = any(isinstance(each, LazyTensor) and each.is_shared for each in factors)
    return is_shared and first.shape[-1] > TINY_EXTENT and has_blas(first.device, first.dtype)


def matmul(a: Tensor, b: Tensor) -> Tensor:
    """Multiply stacks of matrices that have one dtype and device, and inner axes that match."""
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    shape = as_shape((*broadcast_shapes(a.shape[:-2], b.shape[:-2]), rows, columns))
    if 0 in shape or depth == 0:
        return full(a.device, shape, 0, a.dtype)
    # One matrix against a whole stack is a single product, which reuses it far better.
    if (count := math.prod(shape[:-2])) > 1:
        if math.prod(b.shape[:-2]) == 1 and (tall := a.reshape((count * rows, depth))):
            return reshape(matmul(tall, reshape(b, (depth, columns))), shape)
        if math.prod(a.shape[:-2]) == 1 and columns == 1:
            return reshape(matmul(transposed(b), transposed(a)), shape)
    return _product(a, b, shape)


def _product(a: Tensor, b: Tensor, shape: Shape) -> Tensor:
    (rows, depth), columns, dtype = a.shape[-2:], b.shape[-1], a.dtype
    if not isinstance(a, LazyTensor):
        converts = dtype.kind in "biu" and min(rows, depth, columns) > TINY_EXTENT
        worthwhile = converts and math.prod(shape) * depth >= _WORTH_CONVERTING
        return on_host(_exact_product if worthwhile else np.matmul, a, b)[0]
    if 1 in (rows, columns) and len(shape) == 2:
        matrix, vector = (a, b) if columns == 1 else (transposed(b), a)
        if matvec.suits(matrix):
            return reshape(matvec.product(matrix, vector), shape)
    blas = has_blas(a.device, dtype)
    thin = 1 in (rows, columns) and not (
        blas and (_cannot_fuse(a, b) or _blas_is_faster(a if rows > 1 else b))
    )
    if thin or depth <= TINY_EXTENT or (rows * columns <= TINY_EXTENT**2 and not blas):
        left, right = reshape(a, (*a.shape, 1)), reshape(b, (*b.shape[:-2], 1, depth, columns))
        return _sum_of_products(left, right, -2)
    if dtype is dt.bool_ and not (is_cpu(a.device) and columns >= _FILLS_A_STRIP):
        # Counts may round, but never to zero.
        counts = _product(a.astype(dt.float32), b.astype(dt.float32), shape)
        return counts.astype(dtype)
    if blas:
        return into_host_memory(np.matmul, a, b, shape=shape, dtype=dtype)
    return matmul_kernels.product(a, b, shape[:-2])


def _blas_is_faster(matrix: Tensor) -> bool:
    """Whether BLAS beats a fused sum at multiplying `matrix` and a vector."""
    assert isinstance(matrix, LazyTensor)
    shape, strides = matrix.shape[-2:], matrix.layout.strides[-2:]
    # Kernels have to part real from imaginary, but are the better choice if anything can fuse.
    return (
        matrix.dtype.kind == "c"
        and matrix.storage.node.stored
        and min(shape) > TINY_EXTENT
        and math.prod(shape) >= _WORTH_WAITING
        and min(strides) == 1
    )


def _exact_product(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Multiply integers with BLAS if no sum can be too large for a double to hold exactly."""
    bound = a.shape[-1] * math.prod(max(int(x.max()), -int(x.min())) for x in (a, b))
    product: NDArray[Any] = np.matmul(a, b, dtype=np.float64 if bound <= 2**53 else None)
    # Only integers wrap when they are narrowed.
    whole = product.astype(np.int64) if product.dtype.kind == "f" else product
    return whole.astype(a.dtype, copy=False)
