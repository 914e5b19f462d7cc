"""What `x[key]` and `x[key] = value` do. A `GPUArray` in a key has become its tensor."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import host_array
from arrayapi_gpu._array import direct
from arrayapi_gpu._array.direct import PLAIN_TYPES
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import Operand
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._indexing import AdvancedIndex, ArrayItem, parse_advanced, parse_basic
from arrayapi_gpu._layout import Layout, Shape, broadcast_shapes, check_broadcast
from arrayapi_gpu._routines import compaction, gather, transfer

_BOUND_TYPES = frozenset((int, type(None)))
_ARRAY_TYPES = (Tensor, np.ndarray, list, tuple, range, bool, np.bool_)


def get(x: Tensor, key: tuple[Any, ...]) -> Tensor:
    if type(x) is EagerTensor and (found := direct.get(x, key)):
        return found
    if PLAIN_TYPES.issuperset(map(type, key)):
        return _basic(x, key, copy=False)
    items = tuple(_item(x, each) for each in key)
    if ArrayItem not in map(type, items):
        # A 0-d array selects as an integer does, but gives a copy as other arrays do.
        return _basic(x, items, copy=any(isinstance(each, _ARRAY_TYPES) for each in key))
    index = _parse(items, x.shape)
    view, mask = _view(x, index), _sole_mask(index)
    if mask is not None and mask.shape == view.shape:
        return compaction.compress(view, mask)
    view, indices, unchecked = _positions(view, index)
    return gather.gather(view, index.axis, indices, unchecked)


def _basic(x: Tensor, key: tuple[Any, ...], *, copy: bool) -> Tensor:
    view = _select(x, key)
    # As in NumPy a single element is a copy, or `x[0], x[1] = x[1], x[0]` would lose one.
    return view.astype(x.dtype) if copy or not (view.shape or ... in key) else view


def _select(x: Tensor, key: tuple[Any, ...]) -> Tensor:
    """Return the view for a basic key. Loops use the same slices again, so those are cached."""
    if type(x) is LazyTensor:
        frozen = []
        for item in key:
            if type(item) is slice:
                item = item.start, item.stop, item.step
                if not _BOUND_TYPES.issuperset(map(type, item)):
                    break
            elif type(item) not in PLAIN_TYPES:
                break
            frozen.append(item)
        else:
            return x.view(_selected(x.layout, *frozen))
    return x.select(parse_basic(key, x.shape))


@lru_cache(maxsize=1024)
def _selected(layout: Layout, *frozen: Any) -> Layout:
    key = tuple([slice(*item) if type(item) is tuple else item for item in frozen])
    return layout.select(parse_basic(key, layout.shape))


def put(x: Tensor, key: tuple[Any, ...], value: Operand) -> None:
    if type(x) is EagerTensor and direct.put(x, key, value):
        return None
    if not PLAIN_TYPES.issuperset(map(type, key)):
        key = tuple(_item(x, each) for each in key)
        if ArrayItem in map(type, key):
            return _put_advanced(x, _parse(key, x.shape), value)
    return dispatch.assign(_select(x, key), value)


def selects_one(x: Tensor, key: tuple[Any, ...]) -> bool:
    """Whether `key` leaves no axis: it has an integer for each, and perhaps an ellipsis."""
    integers = 0
    for item in key:
        if item is None or type(item) is slice:
            return False
        if type(item) is not int and item is not ...:
            array = item if isinstance(item, Tensor) else host_array(item)
            if array.shape or array.dtype.kind not in "iu":
                return False
        integers += item is not ...
    return integers == len(x.shape)


def index_array(x: Tensor, item: Any) -> Tensor:
    """Return an integer or boolean tensor on the device of `x`."""
    if isinstance(item, Tensor):
        dispatch.check_same_device("indexing", x, item)
    elif not isinstance(item, np.ndarray):
        # An empty list has no dtype of its own.
        item = host_array(item)
        item = item if item.size else item.astype(dt.int64)
    if item.dtype.kind not in "biu":
        raise IndexError(f"an array used as an index must be integer or boolean, not {item.dtype}")
    return item if isinstance(item, Tensor) else transfer.upload(item, x.device)


def common_shape(*shapes: Shape) -> Shape:
    try:
        return broadcast_shapes(*shapes)
    except ValueError:
        listed = " ".join(map(str, shapes))
        raise IndexError(f"indices could not be broadcast together with shapes {listed}") from None


def _item(x: Tensor, item: Any) -> Any:
    if not isinstance(item, _ARRAY_TYPES):
        return item
    array = index_array(x, item)
    is_mask = array.dtype is dt.bool_
    return ArrayItem(array, is_mask) if is_mask or array.shape else array.to_host().item()


def _parse(key: tuple[Any, ...], shape: Shape) -> AdvancedIndex:
    """Do what `parse_advanced` does, and sooner for the usual key of a single array."""
    own = key[0].array.shape if len(key) == 1 and shape else ()
    if own and (not key[0].is_mask or own == shape[: len(own)]):
        return AdvancedIndex([*map(range, shape)], (*range(len(shape)),), 0, [(key[0], 0)])
    return parse_advanced(key, shape)


def _view(x: Tensor, index: AdvancedIndex) -> Tensor:
    view = x if index.basic == list(map(range, x.shape)) else x.select(index.basic)
    return view if index.order == tuple(range(len(index.order))) else view.permute(index.order)


def _mask(item: ArrayItem) -> Tensor:
    mask: Tensor = item.array
    return mask if mask.shape else dispatch.reshape(mask, (1,))


def _sole_mask(index: AdvancedIndex) -> Tensor | None:
    item = index.arrays[0][0]
    return _mask(item) if item.is_mask and len(index.arrays) == 1 else None


def _positions(view: Tensor, index: AdvancedIndex) -> tuple[Tensor, list[Tensor], gather.Unchecked]:
    """Return a view, integer arrays for its axes from `index.axis` on, and those to check."""
    indices: list[Tensor] = []
    unchecked = []
    for item, axis in index.arrays:
        at = index.axis + len(indices)
        if not item.is_mask:
            indices.append(item.array)
            unchecked.append((item.array, axis, view.shape[at]))
            continue
        mask = _mask(item)
        # If the mask's axes can be viewed as one, there is no need to work out coordinates.
        merged: Tensor | None = view
        if len(mask.shape) > 1:
            after = view.shape[at + len(mask.shape) :]
            merged = view.reshape((*view.shape[:at], math.prod(mask.shape), *after))
        indices += [compaction.slices_chosen(view, mask)] if merged else compaction.nonzero(mask)
        view = merged or view
    is_empty = 0 in common_shape(*[each.shape for each in indices])
    return view, indices, () if is_empty else unchecked


def _put_advanced(x: Tensor, index: AdvancedIndex, value: Operand) -> None:
    if isinstance(value, Tensor):
        dispatch.check_same_device("assignment", x, value)
    else:
        value = dispatch.full(x.device, (), value, x.dtype)
    view, mask, axis = _view(x, index), _sole_mask(index), index.axis
    if mask is not None:
        before, after = view.shape[:axis], view.shape[axis + len(mask.shape) :]
        spread = _with_ndim(value, axis + 1 + len(after))
        if spread.shape[axis] == 1:
            # Every selected slice gets the same, so there is no need to count them.
            check_broadcast(spread.shape, (*before, 1, *after))
            shape = (*spread.shape[:axis], *[1] * len(mask.shape), *spread.shape[axis + 1 :])
            filler = _reshaped(spread, shape) if math.prod(shape) != 1 else _reshaped(value, ())
            wide = _reshaped(mask, (*mask.shape, *[1] * len(after)))
            return gather.fill_where(view, wide, filler)
    view, indices, unchecked = _positions(view, index)
    gather.check_bounds(unchecked)
    shape = gather.selected_shape(view.shape, axis, indices)
    value = _with_ndim(value, len(shape))
    check_broadcast(value.shape, shape)
    distinct = all(item.is_mask for item, _ in index.arrays)
    return gather.scatter(view, axis, indices, value, distinct=distinct)


def _with_ndim(value: Tensor, ndim: int) -> Tensor:
    """Add or drop leading axes of extent 1. Others stay, for `check_broadcast` to refuse."""
    extra = len(value.shape) - ndim
    if extra > 0 and set(value.shape[:extra]) != {1}:
        return value
    return _reshaped(value, (1,) * -extra + value.shape[max(extra, 0) :])


def _reshaped(x: Tensor, shape: Shape) -> Tensor:
    return x if x.shape == shape else dispatch.reshape(x, shape)
