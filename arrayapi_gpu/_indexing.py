"""Parsing of indices: basic ones (integers, slices, `None` and `...`), and those with arrays."""

import operator
from typing import Any, NamedTuple, TypeAlias

from arrayapi_gpu._arguments import MAX_NDIM

# An in-range integer or a range for every axis, with None where an axis is inserted.
BasicIndex: TypeAlias = list[int | range | None]


class ArrayItem(NamedTuple):
    """An array in a key. A mask takes as many axes as it has, and an integer array one."""

    array: Any
    is_mask: bool


class AdvancedIndex(NamedTuple):
    """A key with arrays: take the view `basic`, permute it by `order`, and index from `axis` on."""

    basic: BasicIndex
    order: tuple[int, ...]
    axis: int
    # Each array, with the first axis of the original array that it indexes.
    arrays: list[tuple[ArrayItem, int]]


def parse_basic(key: tuple[Any, ...], shape: tuple[int, ...]) -> BasicIndex:
    indexed = len([item for item in key if item is not None and item is not ...])
    if indexed > len(shape):
        raise IndexError(
            f"too many indices for array: array is {len(shape)}-dimensional, "
            f"but {indexed} were indexed"
        )
    parsed: BasicIndex = []
    axis, expanded = 0, False
    for item in key:
        if item is None:
            parsed.append(None)
        elif item is ...:
            if expanded:
                raise IndexError("an index can only have a single ellipsis ('...')")
            expanded, stop = True, axis + len(shape) - indexed
            parsed += map(range, shape[axis:stop])
            axis = stop
        else:
            extent = shape[axis]
            parsed.append(
                range(extent)[item] if type(item) is slice else _position(item, axis, extent)
            )
            axis += 1
    parsed += map(range, shape[axis:])
    if len(parsed) > MAX_NDIM and (ndim := sum(type(x) is not int for x in parsed)) > MAX_NDIM:
        raise IndexError(f"this index would give {ndim} dimensions; the most is {MAX_NDIM}")
    return parsed


def parse_advanced(key: tuple[Any, ...], shape: tuple[int, ...]) -> AdvancedIndex:
    """Parse a key that has an `ArrayItem`. A 0-d mask indexes a new axis of extent 1."""
    stand_ins = [_stand_ins(item) for item in key]
    basic = parse_basic(tuple(each for items in stand_ins for each in items), shape)
    skipped = len(basic) - sum(len(items) for items in stand_ins if items[0] is not ...)
    arrays, indexed, advanced = [], list[int](), []
    axis = view_axis = 0
    for number, (item, items) in enumerate(zip(key, stand_ins, strict=True)):
        width = skipped if item is ... else len(items)
        if type(item) is ArrayItem:
            if item.is_mask:
                _check_mask(item.array.shape, shape, axis)
            arrays.append((item, axis))
            indexed += range(view_axis, view_axis + width)
        is_integer = not (items[0] is None or item is ... or type(items[0]) is slice)
        if is_integer or type(item) is ArrayItem:
            advanced.append(number)
        axis += 0 if items[0] is None else width
        view_axis += 0 if is_integer else width
    # The arrays' shape goes first if anything separates them. Integers count as arrays here.
    first = indexed[0] if advanced[-1] - advanced[0] < len(advanced) else 0
    ndim = sum(type(each) is not int for each in basic)
    others = [each for each in range(ndim) if each not in indexed]
    return AdvancedIndex(basic, (*others[:first], *indexed, *others[first:]), first, arrays)


def _stand_ins(item: Any) -> list[Any]:
    """Return the basic items that keep the axes which `item` indexes."""
    if type(item) is not ArrayItem:
        return [item]
    return [*map(slice, item.array.shape)] or [None] if item.is_mask else [slice(None)]


def _check_mask(mask: tuple[int, ...], shape: tuple[int, ...], first: int) -> None:
    for axis, extent in enumerate(mask, first):
        if extent not in (0, shape[axis]):
            raise IndexError(
                f"a mask of shape {mask} does not match axis {axis} of an array of shape {shape}"
            )


def out_of_bounds(position: int, axis: int, extent: int) -> IndexError:
    return IndexError(f"index {position} is out of bounds for axis {axis} with size {extent}")


def _position(item: Any, axis: int, extent: int) -> int:
    try:
        position = operator.index(item)
    except TypeError:
        raise IndexError(
            f"an index of type {type(item).__name__} is not supported; "
            "use integers, slices, `...`, `None`, and integer or boolean arrays"
        ) from None
    if not -extent <= position < extent:
        raise out_of_bounds(position, axis, extent)
    return position % extent


def as_key(index: BasicIndex) -> tuple[Any, ...]:
    """Return an ordinary key that selects the same elements and always gives an array."""
    return (*[_as_slice(item) if type(item) is range else item for item in index], ...)


def _as_slice(positions: range) -> slice:
    if not positions:
        return slice(0, 0)
    stop = positions.stop if positions.stop >= 0 else None
    return slice(positions.start, stop, positions.step)


def along(shape: tuple[int, ...], axis: int, positions: int | range) -> BasicIndex:
    """Select `positions` along one axis, and all of the others."""
    return [positions if each == axis else range(extent) for each, extent in enumerate(shape)]
