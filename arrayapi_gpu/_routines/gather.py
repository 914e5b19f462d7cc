"""Reading and writing at the positions that arrays give.

Kernels trust their indices, so those that come from a user go through `check_bounds` first.
"""

import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph import pending
from arrayapi_gpu._graph.dispatch import apply, full, positions, reduce, update
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._indexing import out_of_bounds
from arrayapi_gpu._layout import Layout, Shape, as_shape, broadcast_shapes, c_strides
from arrayapi_gpu._ops import Reduction, table
from arrayapi_gpu._routines import partition
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import MOVED_AS, is_cpu, longs
from arrayapi_gpu.backends import Program

# Most walks have no more axes than this, and so share a kernel.
_USUAL_RANK = 3
# Claims are made with 32-bit atomics, the only ones that every GPU has.
_MAX_CLAIMS = 2**31
# On a CPU, shorter rows cost more to start than to move.
_NARROW = 8


@dataclass(frozen=True, slots=True)
class _Selection:
    """The elements of `window`, each moved by `step` times a position below `extent`."""

    window: Layout
    # The positions, in C order, and the shape in which they broadcast against the window.
    index: Tensor
    index_shape: Shape
    extent: int
    step: int


class _Axis(NamedTuple):
    """An extent, with the strides of the three arrays that `cl/gather.cl` walks."""

    extent: int
    in_indexed: int
    in_index: int
    in_other: int


class _Walk(NamedTuple):
    # Merged where they can be, innermost first.
    axes: list[_Axis]
    size: int
    # The `walk` that kernels take.
    struct: NDArray[np.int64]


def _extremes(given: NDArray[Any]) -> tuple[int, int]:
    return given.max().item(), given.min().item()


def _is_small(index: Tensor) -> bool:
    # Reading a view in place stores all of its storage.
    whole = index.storage if isinstance(index, LazyTensor) else index
    return max(math.prod(index.shape), math.prod(whole.shape)) <= partition.CPU_GRAIN


def check_bounds(indices: Sequence[tuple[Tensor, int, int]]) -> None:
    """Raise `IndexError` unless each index, given with its axis and that one's extent, fits."""
    extremes, outside = [], []
    for index, axis, extent in indices:
        if is_cpu(index.device) and 0 not in index.shape and _is_small(index):
            # The host finds the bounds of so few sooner than kernels could be launched.
            for position in _extremes(index.to_host(share=True)):
                if not -extent <= position < extent:
                    raise out_of_bounds(position, axis, extent)
            continue
        limits = np.iinfo(index.dtype)
        # Not every dtype can reach past either end.
        if 0 not in index.shape and limits.max >= extent:
            extremes.append((_fold(table.MAX, index), axis, extent))
            outside.append(apply(table.GREATER_EQUAL, extremes[-1][0], extent))
        if 0 not in index.shape and limits.min < -extent:
            extremes.append((_fold(table.MIN, index), axis, extent))
            outside.append(apply(table.LESS, extremes[-1][0], -extent))
    # One flag is read back, and the rest only to word the error.
    if outside and functools.reduce(functools.partial(apply, table.LOGICAL_OR), outside).to_host():
        for extreme, axis, extent in extremes:
            if not -extent <= (position := extreme.to_host().item()) < extent:
                raise out_of_bounds(position, axis, extent)


def _fold(extreme: Reduction, index: Tensor) -> Tensor:
    return reduce(extreme, index, tuple(range(len(index.shape))), False, index.dtype)


def selected_shape(shape: Shape, axis: int, indices: Sequence[Tensor]) -> Shape:
    middle = broadcast_shapes(*(index.shape for index in indices))
    return as_shape((*shape[:axis], *middle, *shape[axis + len(indices) :]))


def gather(x: Tensor, axis: int, indices: Sequence[Tensor]) -> Tensor:
    """Index consecutive axes, from `axis` on. The indices' common shape takes their place."""
    shape = selected_shape(x.shape, axis, indices)
    if 0 in shape:
        return type(x).empty(x.device, shape, x.dtype)
    if isinstance(x, EagerTensor):
        return EagerTensor(x.device, x.array[_eager_key(axis, indices)])
    source, layout = partition.strided(x)
    return _gather(source, _select(layout, axis, indices, shape))


def gather_along(x: Tensor, index: Tensor, axis: int, shape: Shape) -> Tensor:
    """Index one axis, going along the others in step with `index`, for a result of `shape`."""
    if 0 in shape:
        return type(x).empty(x.device, shape, x.dtype)
    if isinstance(x, EagerTensor):
        axes = range(len(shape))
        return gather(x, 0, [index if a == axis else positions(x.device, x.shape, a) for a in axes])
    source, (_, strides, offset) = partition.strided(x)
    window = Layout(shape, (*strides[:axis], 0, *strides[axis + 1 :]), offset)
    return _gather(source, _Selection(window, index, index.shape, x.shape[axis], strides[axis]))


def scatter(
    x: Tensor, axis: int, indices: Sequence[Tensor], values: Tensor, *, distinct: bool = False
) -> None:
    """Write `values`, broadcast and cast, to the elements that `gather` would read.

    The last write to an element wins. `distinct` promises that there is only one.
    """
    assert isinstance(x, EagerTensor | LazyTensor)
    x.check_writable()
    shape = selected_shape(x.shape, axis, indices)
    if 0 in shape:
        return
    if values.dtype is not x.dtype or _may_share(x, values):
        values = values.astype(x.dtype)
    indices = [each.astype(each.dtype) if _may_share(x, each) else each for each in indices]
    if isinstance(x, EagerTensor):
        assert isinstance(values, EagerTensor)
        # NumPy writes in the order that suits its operands' memory.
        ordered = values.array if distinct else np.asarray(values.array, order="C")
        x.array[_eager_key(axis, indices)] = ordered
        return
    selection = _select(x.layout, axis, indices, shape)
    source, layout = partition.strided(values)
    write = _scatter_runs if is_cpu(x.device) else _scatter_points
    write(x, source, selection, _walk(selection, layout.broadcast_to(shape)), distinct)


def fill_where(x: Tensor, mask: Tensor, value: Tensor) -> None:
    """Write `value` where `mask` is true. Both broadcast to `x`, and the write fuses."""
    if value.dtype is not x.dtype:
        value = value.astype(x.dtype)
    if (
        isinstance(x, EagerTensor)
        and isinstance(mask, EagerTensor)
        and isinstance(value, EagerTensor)
    ):
        x.check_writable()
        np.copyto(
            x.array, value.array, where=mask.array.copy() if _may_share(x, mask) else mask.array
        )
    else:
        update(x, table.WHERE, mask, value, x)


def _may_share(target: Tensor, other: Tensor) -> bool:
    if isinstance(target, EagerTensor) and isinstance(other, EagerTensor):
        return bool(np.may_share_memory(target.array, other.array))
    assert isinstance(target, LazyTensor) and isinstance(other, LazyTensor)
    # Other libraries' memory may overlap though the storages differ.
    storages = (target.storage, other.storage)
    return storages[0] is storages[1] or all(pending.is_shared(each.node) for each in storages)


def _eager_key(axis: int, indices: Sequence[Any]) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, *(np.asarray(each.array, order="C") for each in indices))


def _select(layout: Layout, axis: int, indices: Sequence[Tensor], shape: Shape) -> _Selection:
    stop = axis + len(indices)
    extents, steps = layout.shape[axis:stop], layout.strides[axis:stop]
    index, extent, step, offset = indices[0], extents[0], steps[0], layout.offset
    if len(indices) > 1:
        # One fused kernel makes them a single index, which counts from the lowest element.
        low, high = Layout(extents, steps, 0).span()
        index = full(index.device, (), -low, dt.int64)
        for each, length, stride in zip(indices, extents, steps, strict=True):
            given = each.astype(dt.int64)
            from_end = apply(table.ADD, given, length)
            position = apply(table.WHERE, apply(table.LESS, given, 0), from_end, given)
            index = apply(table.ADD, index, apply(table.MULTIPLY, position, stride))
        extent, step, offset = high - low + 1, 1, offset + low
    before, after = layout.strides[:axis], layout.strides[stop:]
    window = Layout(shape, (*before, *[0] * len(index.shape), *after), offset)
    return _Selection(window, index, (*[1] * axis, *index.shape, *[1] * len(after)), extent, step)


def _walk(selection: _Selection, other: Layout) -> _Walk:
    window = selection.window
    columns = (window.shape, window.strides, c_strides(selection.index_shape), other.strides)
    axes: list[_Axis] = []
    for axis in map(_Axis, *map(reversed, columns)):
        if axes and axis[1:] == tuple(axes[-1].extent * stride for stride in axes[-1][1:]):
            axes[-1] = axes[-1]._replace(extent=axes[-1].extent * axis.extent)
        elif axis.extent > 1:
            axes.append(axis)
    axes += [_Axis(1, 0, 0, 0)] * (_USUAL_RANK - len(axes))
    size, starts = math.prod(window.shape), (window.offset, 0, other.offset)
    fields = [*itertools.chain(*axes), *starts, size, selection.extent, selection.step]
    return _Walk(axes, size, np.array(fields, np.int64))


def _kernel(name: str, index: Tensor, width: int, rank: int) -> Program:
    names = {"NAME": name, "ELEMENT": MOVED_AS[width], "RANK": str(rank), "NARROW": str(_NARROW)}
    return program(index.device, "gather", name, index.dtype, **names)


def _gather(source: Tensor, selection: _Selection) -> Tensor:
    device, shape, index = source.device, selection.window.shape, selection.index
    result = type(source).empty(device, shape, source.dtype)
    walk = _walk(selection, Layout.dense(shape))
    name = "gather_runs" if is_cpu(device) else "gather_points"
    kernel = _kernel(name, index, source.dtype.itemsize, len(walk.axes))
    grid = partition.spread(kernel, device, walk.size)
    sizes = (walk.struct, np.int64(grid.tasks_per_item))
    launch(kernel, *grid[:2], outputs=[result], inputs=[source, index], values=sizes)
    return result


def _scatter_runs(
    x: Tensor, values: Tensor, selection: _Selection, walk: _Walk, distinct: bool
) -> None:
    device, index, width, axes = x.device, selection.index, x.dtype.itemsize, walk.axes
    kernel = _kernel("scatter_runs", index, width, len(axes))
    # Runs of points may go to different cores if no two of them write one element.
    last_indexed = max((n for n, axis in enumerate(axes) if axis.in_index), default=-1)
    unit = 1 if distinct else math.prod(axis.extent for axis in axes[: last_indexed + 1])
    (runs,), _, units_each = partition.spread(kernel, device, walk.size // unit, unit)
    bands = 1
    if runs == 1 and not axes[0].in_index and axes[0].extent >= _NARROW:
        bands = min(partition.cpu_items(device, walk.size), device._driver.info.compute_units)
    sizes = (walk.struct, np.int64(units_each * unit))
    launch(kernel, (runs, bands), (1, 1), outputs=[x], inputs=[values, index], values=sizes)


def _scatter_points(
    x: Tensor, values: Tensor, selection: _Selection, walk: _Walk, distinct: bool
) -> None:
    index = partition.dense(selection.index)
    claims = None if distinct or math.prod(index.shape) == 1 else _claim(index, selection.extent)
    kernel = _kernel("scatter_points", index, x.dtype.itemsize, len(walk.axes))
    grid = partition.spread(kernel, x.device, walk.size)
    sizes = (walk.struct, np.int64(claims.shape[0] if claims else 0))
    launch(kernel, *grid[:2], outputs=[x], inputs=[values, index, claims or index], values=sizes)


def _claim(index: Tensor, extent: int) -> Tensor:
    """Make the hash table that tells which entry of `index` is the last to hold each position."""
    device, count = index.device, math.prod(index.shape)
    if count > _MAX_CLAIMS:
        raise ValueError(f"{device} can assign through at most 2**31 indices at once, not {count}")
    slots = min(extent, 2 << (count - 1).bit_length())
    claims = full(device, (slots,), -1, dt.int32)
    kernel = _kernel("claim", index, 1, _USUAL_RANK)
    grid = partition.spread(kernel, device, count)
    launch(kernel, *grid[:2], outputs=[claims], inputs=[index], values=longs(count, extent, slots))
    return claims
