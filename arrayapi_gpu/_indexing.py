"""Parsing of basic indices: integers, slices, `None` and `...`."""

import operator
from typing import Any, TypeAlias

import numpy as np

# An in-range integer or a range for every axis, with None where an axis is inserted.
BasicIndex: TypeAlias = list[int | range | None]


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
    return parsed


def _position(item: Any, axis: int, extent: int) -> int:
    try:
        if isinstance(item, bool | np.bool_):
            raise TypeError
        position = operator.index(item)
    except TypeError:
        raise IndexError(
            f"an index of type {type(item).__name__} is not supported here; "
            "use integers, slices, `...` and `None`"
        ) from None
    if not -extent <= position < extent:
        raise IndexError(f"index {position} is out of bounds for axis {axis} with size {extent}")
    return position % extent


def as_key(index: BasicIndex) -> tuple[Any, ...]:
    """Return an ordinary key that selects the same elements and always gives an array."""
    return (*(_as_slice(item) if isinstance(item, range) else item for item in index), ...)


def _as_slice(positions: range) -> slice:
    if not positions:
        return slice(0, 0)
    stop = positions.stop if positions.stop >= 0 else None
    return slice(positions.start, stop, positions.step)


def along(shape: tuple[int, ...], axis: int, positions: int | range) -> BasicIndex:
    """Select `positions` along one axis, and all of the others."""
    return [positions if each == axis else range(extent) for each, extent in enumerate(shape)]
