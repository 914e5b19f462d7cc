"""NumPy's functions of axes and positions that the standard lacks."""

import math
from typing import Literal

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_choice, complaint
from arrayapi_gpu._array import (
    GPUArray,
    Operand,
    equivalents,
    operands,
    shortcut,
    subscript,
    tensor_of,
    wrap,
)
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._layout import ShapeLike, as_axis, as_shape
from arrayapi_gpu._routines import compaction, gather
from arrayapi_gpu._routines.extrema import integer_bounds


def swapaxes(a: GPUArray, axis1: int, axis2: int) -> GPUArray:
    """Return a view with two axes exchanged."""
    tensor = tensor_of(a)
    order = list(range(len(tensor.shape)))
    first, second = as_axis(axis1, len(order), "axis1"), as_axis(axis2, len(order), "axis2")
    order[first], order[second] = second, first
    return wrap(tensor.permute(tuple(order)))


def put_along_axis(arr: GPUArray, indices: GPUArray, values: Operand, axis: int | None) -> None:
    """Write `values` where `take_along_axis` would read. The last write to an element wins."""
    if not isinstance(arr, GPUArray):
        raise TypeError(complaint(arr, "arr", "a GPUArray"))
    target, source = operands(arr, values)
    index = subscript.index_array(target, tensor_of(indices, arr))
    shape = (arr.size,) if axis is None else arr.shape
    if index.dtype.kind == "b":
        raise IndexError("put_along_axis needs integer indices; for a mask, use x[mask] = values")
    if len(index.shape) != len(shape):
        raise ValueError(f"indices of shape {index.shape} need as many axes as shape {shape} has")
    if axis is not None:
        key = [dispatch.positions(arr.device, shape, each) for each in range(len(shape))]
        key[as_axis(axis, len(shape))] = index
    elif flat := target.reshape(shape):
        target, key = flat, [index]
    else:
        gather.check_bounds([(index, 0, arr.size)])
        key = compaction.unravel(index.astype(dt.int64), arr.shape)
    subscript.put(target, tuple(key), source)


@shortcut(equivalents.unravel_index, "i")
def unravel_index(
    indices: GPUArray | int, shape: ShapeLike, order: Literal["C", "F"] = "C"
) -> tuple[GPUArray[np.int64], ...]:
    """Turn positions in a flattened array of `shape` into coordinates: an array for each axis."""
    flat, extents = tensor_of(indices), as_shape(shape)
    as_choice(order, ("C", "F"), "order")
    if flat.dtype.kind not in "biu":
        raise TypeError(f"unravel_index needs integer indices, got {flat.dtype}")
    for index in integer_bounds(flat) if 0 not in flat.shape else ():
        if not 0 <= index < math.prod(extents):
            raise ValueError(f"index {index} is out of bounds for an array of shape {extents}")
    direction = 1 if order == "C" else -1
    coordinates = compaction.unravel(flat.astype(dt.int64), extents[::direction])
    return tuple(map(wrap, coordinates[: len(extents)][::direction]))
