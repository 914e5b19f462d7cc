"""The standard's linear algebra functions."""

import math
from collections.abc import Sequence

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_int, complaint
from arrayapi_gpu._array import GPUArray, operands, routine_equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import in_dtype
from arrayapi_gpu._graph.planning.terms import TINY_EXTENT
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import as_axes, as_axis, as_shape
from arrayapi_gpu._namespace.manipulation import moveaxis
from arrayapi_gpu._routines import matmul as products
from arrayapi_gpu._routines import matvec, transfer
from arrayapi_gpu._routines.matrices import transposed


def promoted_pair(name: str, x1: GPUArray, x2: GPUArray) -> tuple[Tensor, Tensor]:
    """Return two arrays' tensors in their common dtype, having checked that they share a device."""
    a, b = operands(x1, x2)
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        raise ValueError(f"{name} takes two arrays; to multiply by a number, use *")
    dispatch.check_same_device(name, a, b)
    if a.dtype is b.dtype:
        return a, b
    dtype = dispatch.fit(dt.promote((a.dtype, b.dtype)), a.device)
    return in_dtype(a, dtype), in_dtype(b, dtype)


def _lent(x: GPUArray, other: GPUArray) -> GPUArray:
    """Spare a NumPy array that BLAS is to multiply by `other` its copy to the device."""
    host: object = x
    if type(host) is not np.ndarray or type(other) is not GPUArray or host.dtype != other.dtype:
        return x
    if products.has_blas(other.device, other.dtype) and min(host.shape, default=0) > TINY_EXTENT:
        return wrap(transfer.borrow(host, other.device, other.dtype))
    return x


def vector_pair(name: str, x1: GPUArray, x2: GPUArray, axis: int) -> tuple[GPUArray, GPUArray]:
    """Promote two arrays, and move to the end their `axis`, which is never broadcast."""
    a, b = map(wrap, promoted_pair(name, x1, x2))
    left, right = (moveaxis(x, as_axis(axis, x.ndim), -1) for x in (a, b))
    if left.shape[-1] != right.shape[-1]:
        raise ValueError(f"{name}: shapes {a.shape} and {b.shape} differ along axis {axis}")
    return left, right


@shortcut(routine_equivalents.product(np.matmul))
def matmul(x1: GPUArray, x2: GPUArray, /) -> GPUArray:
    """Multiply stacks of matrices. A vector is a row on the left and a column on the right."""
    a, b = promoted_pair("matmul", _lent(x1, x2), _lent(x2, x1))
    if not (a.shape and b.shape):
        raise ValueError(f"matmul needs at least 1 dimension, got shapes {a.shape} and {b.shape}")
    has_rows, has_columns = len(a.shape) > 1, len(b.shape) > 1
    if a.shape[-1] != b.shape[-1 - has_columns]:
        raise ValueError(f"matmul: the inner dimensions of {a.shape} and {b.shape} do not match")
    if has_rows and has_columns:
        return wrap(products.matmul(a, b))
    matrix, vector = (transposed(b), a) if has_columns else (a, b)
    if matvec.suits(matrix):
        return wrap(matvec.product(matrix, vector))
    product = products.matmul(
        a if has_rows else dispatch.reshape(a, (1, *a.shape)),
        b if has_columns else dispatch.reshape(b, (*b.shape, 1)),
    )
    shape = product.shape[:-2] + a.shape[-2:-1] + b.shape[1:][-1:]
    return wrap(dispatch.reshape(product, shape))


def matrix_transpose(x: GPUArray, /) -> GPUArray:
    """Return a view with the last two axes swapped."""
    return wrap(tensor_of(x)).mT


@shortcut(routine_equivalents.product(np.tensordot))
def tensordot(
    x1: GPUArray, x2: GPUArray, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> GPUArray:
    """Sum products over pairs of axes: those listed, or `x1`'s last and `x2`'s first `axes`."""
    a, b = promoted_pair("tensordot", _lent(x1, x2), _lent(x2, x1))
    if not isinstance(axes, Sequence):
        if not 0 <= (count := as_int(axes, "axes")) <= min(len(a.shape), len(b.shape)):
            raise ValueError(f"tensordot cannot pair {count} axes of {a.shape} and {b.shape}")
        axes = range(-count, 0), range(count)
    if len(axes) != 2:
        raise ValueError(complaint(axes, "axes", "an integer or two sequences of axes"))
    inner_a, inner_b = (
        as_axes(each, len(x.shape), "axes") for each, x in zip(axes, (a, b), strict=True)
    )
    extents = [a.shape[axis] for axis in inner_a]
    if extents != [b.shape[axis] for axis in inner_b]:
        raise ValueError(
            f"tensordot: axes {inner_a} of {a.shape} do not match axes {inner_b} of {b.shape}"
        )
    outer_a = [axis for axis in range(len(a.shape)) if axis not in inner_a]
    outer_b = [axis for axis in range(len(b.shape)) if axis not in inner_b]
    a, b = a.permute((*outer_a, *inner_a)), b.permute((*inner_b, *outer_b))
    rows, columns, depth = a.shape[: len(outer_a)], b.shape[len(inner_b) :], math.prod(extents)
    product = products.matmul(
        dispatch.reshape(a, (math.prod(rows), depth)),
        dispatch.reshape(b, (depth, math.prod(columns))),
    )
    return wrap(dispatch.reshape(product, as_shape(rows + columns)))


@shortcut(routine_equivalents.product(np.vecdot))
def vecdot(x1: GPUArray, x2: GPUArray, /, *, axis: int = -1) -> GPUArray:
    """Sum ``conj(x1) * x2`` along `axis`."""
    pair = vector_pair("vecdot", _lent(x1, x2), _lent(x2, x1), axis)
    return wrap(products.dot(*map(tensor_of, pair)))
