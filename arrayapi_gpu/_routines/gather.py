"""Reading and writing at the positions that arrays give.

Kernels trust their indices, so those that come from a user go through `check_bounds` first, or
are named as `unchecked`.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph import pending
from arrayapi_gpu._graph.dispatch import apply, full, positions, reduce, update
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._indexing import out_of_bounds
from arrayapi_gpu._layout import Layout, Shape, as_shape, broadcast_shapes
from arrayapi_gpu._ops import Reduction, table
from arrayapi_gpu._routines import partition, walks
from arrayapi_gpu._routines.launching import launch, read_in_place
from arrayapi_gpu._routines.partition import is_cpu, longs
from arrayapi_gpu._routines.walks import Selection

# Indices, each with its axis and that one's extent.
Unchecked: TypeAlias = Sequence[tuple[Tensor, int, int]]

# Claims are made with 32-bit atomics, the only ones that every GPU has.
_MAX_CLAIMS = 2**31
# In a smaller array, or one of shorter rows, skipping rows gains less than fusing may.
_WORTH_SKIPPING_BYTES, _LONG_ROW = 1 << 20, 64


def _extremes(given: NDArray[Any]) -> tuple[int, int]:
    return given.max().item(), given.min().item()


def _is_small(index: Tensor) -> bool:
    return 0 < math.prod(index.shape) <= partition.CPU_GRAIN


def check_bounds(indices: Unchecked) -> None:
    """Raise `IndexError` unless each index fits."""
    extremes, outside = [], []
    for index, axis, extent in indices:
        if is_cpu(index.device) and _is_small(index):
            # The host finds the bounds of so few sooner than kernels could be launched.
            for position in read_in_place(_extremes, index):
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


def gather(x: Tensor, axis: int, indices: Sequence[Tensor], unchecked: Unchecked = ()) -> Tensor:
    """Index consecutive axes, from `axis` on. The indices' common shape takes their place."""
    shape = selected_shape(x.shape, axis, indices)
    unchecked = _left_to_kernel(x, indices, shape, unchecked)
    if 0 in shape:
        return type(x).empty(x.device, shape, x.dtype)
    if isinstance(x, EagerTensor):
        return EagerTensor(x.device, x.array[_eager_key(axis, indices)])
    source, layout = partition.strided(x)
    return _gather(source, *_select(layout, axis, indices, shape), unchecked)


def gather_along(
    x: Tensor, index: Tensor, axis: int, shape: Shape, unchecked: Unchecked = ()
) -> Tensor:
    """Index one axis, going along the others in step with `index`, for a result of `shape`."""
    unchecked = _left_to_kernel(x, [index], shape, unchecked)
    if 0 in shape:
        return type(x).empty(x.device, shape, x.dtype)
    if isinstance(x, EagerTensor):
        axes = range(len(shape))
        return gather(x, 0, [index if a == axis else positions(x.device, x.shape, a) for a in axes])
    source, (_, strides, offset) = partition.strided(x)
    window = Layout(shape, (*strides[:axis], 0, *strides[axis + 1 :]), offset)
    selection = Selection(window, index.shape, index.dtype, x.shape[axis], strides[axis])
    return _gather(source, index, selection, unchecked)


def _left_to_kernel(
    x: Tensor, indices: Sequence[Tensor], shape: Shape, unchecked: Unchecked
) -> Unchecked:
    """Check the indices, but return one long one that a CPU can check as it goes."""
    has_kernel = isinstance(x, LazyTensor) and 0 not in shape and 0 not in x.shape
    if has_kernel and len(indices) == 1 and not _is_small(indices[0]) and is_cpu(x.device):
        return unchecked
    check_bounds(unchecked)
    return ()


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
    _scatter(x, *_select(x.layout, axis, indices, shape), values, distinct)


def fill_where(x: Tensor, mask: Tensor, value: Tensor) -> None:
    """Write `value` where `mask` is true. Both broadcast to `x`."""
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
    elif isinstance(x, LazyTensor) and _is_worth_skipping(x, mask):
        x.check_writable()
        mask, value = (
            each.astype(each.dtype) if _may_share(x, each) else each for each in (mask, value)
        )
        wide = (1,) * (len(x.shape) - len(mask.shape)) + mask.shape
        _scatter(x, mask, Selection(x.layout, wide, dt.bool_, 1, 0), value, True)
    else:
        update(x, table.WHERE, mask, value, x)


def _is_worth_skipping(x: LazyTensor, mask: Tensor) -> bool:
    """Whether a CPU had better write just the rows that `mask` picks than fuse a pass over all."""
    if not x.storage.node.stored or math.prod(x.shape) * x.dtype.itemsize < _WORTH_SKIPPING_BYTES:
        return False
    row = 1
    for extent, in_mask in zip(x.shape[::-1], mask.shape[::-1], strict=False):
        if in_mask > 1:
            break
        row *= extent
    return row >= _LONG_ROW and is_cpu(x.device)


def _may_share(target: Tensor, other: Tensor) -> bool:
    if isinstance(target, EagerTensor) and isinstance(other, EagerTensor):
        return bool(np.may_share_memory(target.array, other.array))
    assert isinstance(target, LazyTensor) and isinstance(other, LazyTensor)
    # Other libraries' memory may overlap though the storages differ.
    storages = (target.storage, other.storage)
    return storages[0] is storages[1] or all(pending.is_shared(each.node) for each in storages)


def _eager_key(axis: int, indices: Sequence[Any]) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, *(np.asarray(each.array, order="C") for each in indices))


def _select(
    layout: Layout, axis: int, indices: Sequence[Tensor], shape: Shape
) -> tuple[Tensor, Selection]:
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
    index_shape = (*[1] * axis, *index.shape, *[1] * len(after))
    return index, Selection(window, index_shape, index.dtype, extent, step)


def _gather(source: Tensor, index: Tensor, selection: Selection, unchecked: Unchecked) -> Tensor:
    device, dtype = source.device, source.dtype
    outputs = [LazyTensor.empty(device, selection.window.shape, dtype)]
    if unchecked:
        outputs.append(LazyTensor.from_host(device, np.array(False)))
    plan = walks.to_gather(device, selection, dtype.itemsize, bool(unchecked))
    launch(*plan[:3], outputs=outputs, inputs=[source, index], values=plan[3:])
    if unchecked and outputs[1].to_host():
        check_bounds(unchecked)
    return outputs[0]


def _scatter(
    x: LazyTensor, index: Tensor, selection: Selection, values: Tensor, distinct: bool
) -> None:
    assert isinstance(values, LazyTensor)
    if number := x.element_for_host(values):
        plan = walks.to_scatter(x.device, selection, None, len(number), distinct)
        return launch(*plan[:3], outputs=[x], inputs=[index], values=(np.void(number), *plan[3:]))
    source, layout = partition.strided(values)
    plan = walks.to_scatter(x.device, selection, layout, x.dtype.itemsize, distinct)
    if is_cpu(x.device):
        return launch(*plan[:3], outputs=[x], inputs=[source, index], values=plan[3:])
    index = partition.dense(index)
    claims = None if distinct or math.prod(index.shape) == 1 else _claim(index, selection.extent)
    sizes = (plan.walk, np.int64(claims.shape[0] if claims else 0))
    return launch(*plan[:3], outputs=[x], inputs=[source, index, claims or index], values=sizes)


def _claim(index: Tensor, extent: int) -> Tensor:
    """Make the hash table that tells which entry of `index` is the last to hold each position."""
    device, count = index.device, math.prod(index.shape)
    if count > _MAX_CLAIMS:
        raise ValueError(f"{device} can assign through at most 2**31 indices at once, not {count}")
    slots = min(extent, 2 << (count - 1).bit_length())
    claims = full(device, (slots,), -1, dt.int32)
    kernel = walks.kernel(device, "claim", index.dtype)
    grid = partition.spread(kernel, device, count)
    launch(kernel, *grid[:2], outputs=[claims], inputs=[index], values=longs(count, extent, slots))
    return claims
