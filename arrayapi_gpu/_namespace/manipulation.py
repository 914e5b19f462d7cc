"""The standard's manipulation functions. They return views wherever NumPy does."""

import math
from collections.abc import Mapping, Sequence, Set, Sized

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu import _layout
from arrayapi_gpu._arguments import as_copy, as_count, complaint
from arrayapi_gpu._array import (
    GPUArray,
    device_of,
    equivalents,
    operands,
    shortcut,
    tensor_of,
    wrap,
)
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import in_dtype
from arrayapi_gpu._graph.planning.terms import TINY_EXTENT
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._indexing import along
from arrayapi_gpu._layout import AxisLike, Shape, ShapeLike, as_axes, as_axis, as_ints, as_shape
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines import compaction


def _tensors(name: str, arrays: Sequence[GPUArray]) -> list[Tensor]:
    if type(arrays) not in (list, tuple) and (
        isinstance(arrays, str | bytes | Set | Mapping) or not isinstance(arrays, Sized)
    ):
        raise TypeError(complaint(arrays, "arrays", "a sequence of arrays"))
    if len(arrays) == 0:
        raise ValueError(f"{name} needs at least one array")
    with device_of(arrays):
        tensors = list(map(tensor_of, arrays))
    for tensor in tensors:
        dispatch.check_same_device(name, tensors[0], tensor)
    return tensors


def broadcast_arrays(*arrays: GPUArray) -> tuple[GPUArray, ...]:
    """Return read-only views of the arrays in their common shape."""
    tensors = _tensors("broadcast_arrays", arrays) if arrays else []
    shape = _layout.broadcast_shapes(*(tensor.shape for tensor in tensors))
    return tuple(wrap(x if x.shape == shape else x.broadcast_to(shape)) for x in tensors)


def broadcast_shapes(*shapes: ShapeLike) -> Shape:
    """Return the shape that these broadcast to."""
    return _layout.broadcast_shapes(*map(as_shape, shapes))


def broadcast_to(x: GPUArray[ScalarT], /, shape: ShapeLike) -> GPUArray[ScalarT]:
    """Return a read-only view of `x` repeated to `shape`."""
    tensor, target = tensor_of(x), as_shape(shape)
    _layout.check_broadcast(tensor.shape, target)
    return wrap(tensor.broadcast_to(target))


@shortcut(np.concatenate)
def concat(arrays: Sequence[GPUArray], /, *, axis: int | None = 0) -> GPUArray:
    """Join arrays along an existing axis, or flattened if `axis` is None."""
    pieces = _tensors("concat", arrays)
    if axis is None:
        pieces = [dispatch.reshape(piece, (math.prod(piece.shape),)) for piece in pieces]
    device, first = pieces[0].device, pieces[0].shape
    axis = as_axis(0 if axis is None else axis, len(first))
    before, after = first[:axis], first[axis + 1 :]
    for shape in (piece.shape for piece in pieces):
        if (len(shape), shape[:axis], shape[axis + 1 :]) != (len(first), before, after):
            raise ValueError(f"shapes {first} and {shape} cannot be joined along axis {axis}")
    joined = as_shape((*before, sum(piece.shape[axis] for piece in pieces), *after))
    dtype = dispatch.fit(dt.promote({piece.dtype for piece in pieces}), device)
    if (
        device._runtime
        and not after
        and {piece.shape[-1] for piece in pieces} == {1}
        and 1 < len(pieces) <= TINY_EXTENT
    ):
        return wrap(_interleaved([in_dtype(piece, dtype) for piece in pieces]))
    result, start = type(pieces[0]).empty(device, joined, dtype), 0
    for piece in pieces:
        stop = start + piece.shape[axis]
        result.select(along(joined, axis, range(start, stop))).assign(piece)
        start = stop
    return wrap(result)


def _interleaved(columns: list[Tensor]) -> Tensor:
    """Join along the last axis as one expression, which fuses, and stores whole rows.

    Kernels write out so short an axis, so each of its positions computes only its own value.
    """
    position = dispatch.positions(columns[0].device, (len(columns),), 0, dt.int32)
    result = columns[0]
    for number, column in enumerate(columns[1:], 1):
        result = dispatch.apply(
            table.WHERE, dispatch.apply(table.EQUAL, position, number), column, result
        )
    return result


def expand_dims(x: GPUArray[ScalarT], /, axis: int | tuple[int, ...] = 0) -> GPUArray[ScalarT]:
    """Insert axes of extent 1, at these positions of the result."""
    tensor = tensor_of(x)
    ndim = len(tensor.shape) + len(as_ints(axis, "axis"))
    new, extents = as_axes(axis, ndim), iter(tensor.shape)
    shape = as_shape([1 if each in new else next(extents) for each in range(ndim)])
    return wrap(dispatch.reshape(tensor, shape))


def flip(x: GPUArray[ScalarT], /, *, axis: AxisLike = None) -> GPUArray[ScalarT]:
    """Reverse the order of elements along these axes."""
    tensor = tensor_of(x)
    axes = as_axes(axis, len(tensor.shape))
    ranges = (range(n)[:: -1 if each in axes else 1] for each, n in enumerate(tensor.shape))
    return wrap(tensor.select(list(ranges)))


def moveaxis(
    x: GPUArray[ScalarT], source: int | tuple[int, ...], destination: int | tuple[int, ...], /
) -> GPUArray[ScalarT]:
    """Move axes to new positions, keeping the others in order."""
    tensor = tensor_of(x)
    ndim = len(tensor.shape)
    sources, targets = as_axes(source, ndim, "source"), as_axes(destination, ndim, "destination")
    if len(sources) != len(targets):
        raise ValueError("source and destination must name the same number of axes")
    moved = dict(zip(targets, sources, strict=True))
    others = (axis for axis in range(ndim) if axis not in sources)
    return wrap(
        tensor.permute(tuple(moved[a] if a in moved else next(others) for a in range(ndim)))
    )


def permute_dims(x: GPUArray[ScalarT], /, axes: tuple[int, ...]) -> GPUArray[ScalarT]:
    """Reorder the axes."""
    tensor = tensor_of(x)
    order = as_axes(as_ints(axes, "axes"), len(tensor.shape), "axes")
    if len(order) != len(tensor.shape):
        raise ValueError(f"axes {axes} are not a permutation for an array of shape {tensor.shape}")
    return wrap(tensor.permute(order))


@shortcut(equivalents.repeat)
def repeat(
    x: GPUArray[ScalarT], repeats: int | GPUArray, /, *, axis: int | None = None
) -> GPUArray[ScalarT]:
    """Repeat each element along `axis`, or of the flattened array, this many times."""
    tensor, counts = operands(wrap(tensor_of(x, repeats)), repeats)
    if axis is None or not tensor.shape:
        tensor = dispatch.reshape(tensor, (math.prod(tensor.shape),))
    axis = as_axis(0 if axis is None else axis, len(tensor.shape))
    before, extent, after = tensor.shape[:axis], tensor.shape[axis], tensor.shape[axis + 1 :]
    if isinstance(counts, Tensor):
        dispatch.check_same_device("repeat", tensor, counts)
        if counts.dtype.kind not in "biu" and 0 not in counts.shape:
            raise TypeError(f"repeats must be integers, not {counts.dtype}")
        _layout.check_broadcast(counts.shape, (extent,))
        if math.prod(counts.shape) != 1:
            return wrap(compaction.repeat(tensor, counts, axis))
        counts = counts.to_host().item()
    count = as_count(counts, "repeats")
    shape = as_shape((*before, extent * count, *after))
    pairs = [(1, n) for n in tensor.shape]
    pairs.insert(axis + 1, (count, 1))
    return _repeated(tensor, pairs, shape)


def _repeated(x: Tensor, pairs: list[tuple[int, int]], shape: Shape) -> GPUArray:
    """Give `x` an axis for each pair's extent, with its count of copies before it; then `shape`."""
    if 0 in shape:
        return wrap(type(x).empty(x.device, shape, x.dtype))
    # With no axes of extent 1 there are too few for the limit to matter.
    axes = [axis for count, n in pairs for axis in ((1, count), (n, n)) if axis[1] != 1]
    spaced = dispatch.reshape(x, tuple(own for own, _ in axes))
    repeated = spaced.broadcast_to(tuple(wanted for _, wanted in axes))
    return wrap(dispatch.reshape(repeated.astype(x.dtype), shape))


@shortcut(equivalents.reshape)
def reshape(
    x: GPUArray[ScalarT], /, shape: ShapeLike, *, copy: bool | None = None
) -> GPUArray[ScalarT]:
    """Give the elements, in C order, a new shape. One extent may be -1, to be worked out."""
    tensor, asked = tensor_of(x), as_ints(shape, "shape")
    size, known = math.prod(tensor.shape), math.prod(n for n in asked if n != -1)
    if asked.count(-1) == 1 and known > 0:
        asked = tuple(size // known if n == -1 else n for n in asked)
    if math.prod(asked) != size or -1 in asked:
        raise ValueError(f"cannot reshape an array of shape {tensor.shape} into shape {shape}")
    target, copy = as_shape(asked), as_copy(copy)
    view = None if copy else tensor.reshape(target)
    if view is None and copy is False:
        raise ValueError(f"copy=False, but this view can take shape {target} only by a copy")
    return wrap(view or dispatch.reshape(dispatch.copy_in_c_order(tensor), target))


@shortcut(equivalents.roll)
def roll(
    x: GPUArray[ScalarT], /, shift: int | tuple[int, ...], *, axis: AxisLike = None
) -> GPUArray[ScalarT]:
    """Shift elements along axes, bringing those that fall off round to the start."""
    tensor = tensor_of(x)
    if axis is None:
        return reshape(roll(reshape(x, -1), shift, axis=0), tensor.shape)
    shifts, axes = as_ints(shift, "shift"), as_ints(axis, "axis")
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"shift {shift} and axis {axis} must have the same length")
    totals = [0] * len(tensor.shape)
    for number in range(max(len(shifts), len(axes)) if shifts and axes else 0):
        totals[as_axis(axes[number % len(axes)], len(totals))] += shifts[number % len(shifts)]
    moves = tuple(total % max(n, 1) for total, n in zip(totals, tensor.shape, strict=True))
    return wrap(tensor.roll(moves) if any(moves) else tensor.astype(tensor.dtype))


def squeeze(x: GPUArray[ScalarT], /, axis: int | tuple[int, ...]) -> GPUArray[ScalarT]:
    """Remove these axes, which must have extent 1."""
    tensor = tensor_of(x)
    axes = as_axes(as_ints(axis, "axis"), len(tensor.shape))
    if any(tensor.shape[each] != 1 for each in axes):
        raise ValueError(f"cannot squeeze axis {axis} of shape {tensor.shape}: its extent is not 1")
    return wrap(dispatch.reshape(tensor, _layout.reduced_shape(tensor.shape, axes, False)))


@shortcut(equivalents.stack)
def stack(arrays: Sequence[GPUArray], /, *, axis: int = 0) -> GPUArray:
    """Join arrays of one shape along a new axis."""
    pieces = _tensors("stack", arrays)
    if len(shapes := {piece.shape for piece in pieces}) > 1:
        raise ValueError(f"stack needs arrays of one shape, got {sorted(shapes)}")
    shape = expand_dims(wrap(pieces[0]), axis).shape
    return concat([wrap(dispatch.reshape(piece, shape)) for piece in pieces], axis=axis)


@shortcut(equivalents.tile)
def tile(x: GPUArray[ScalarT], repetitions: tuple[int, ...], /) -> GPUArray[ScalarT]:
    """Repeat the whole array this many times along each axis."""
    tensor, counts = tensor_of(x), as_shape(repetitions, "repetitions")
    ndim = max(len(counts), len(tensor.shape))
    padded = ((1,) * (ndim - len(each)) + each for each in (counts, tensor.shape))
    pairs = list(zip(*padded, strict=True))
    return _repeated(tensor, pairs, as_shape([count * n for count, n in pairs]))


def unstack(x: GPUArray[ScalarT], /, *, axis: int = 0) -> tuple[GPUArray[ScalarT], ...]:
    """Return a view for each position along `axis`."""
    whole = wrap(tensor_of(x))
    moved = moveaxis(whole, as_axis(axis, whole.ndim), 0)
    return tuple(moved[position] for position in range(len(moved)))
