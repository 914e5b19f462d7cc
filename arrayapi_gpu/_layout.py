"""Shapes, strides and broadcasting. Strides and offsets count elements, not bytes."""

import contextlib
import math
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import lru_cache
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

from numpy.exceptions import AxisError

from arrayapi_gpu._arguments import MAX_NDIM, as_flag, as_int, complaint, name_of, refuse_masks

Shape: TypeAlias = tuple[int, ...]
ShapeLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
AxisLike: TypeAlias = int | Sequence[int] | None

# The largest count whose bytes fit a signed 64-bit integer in every dtype.
MAX_SIZE = 2**59
_ONLY_INT = frozenset([int])


def as_ints(values: Any, name: str) -> tuple[int, ...]:
    """Read an argument that is one integer or a sequence of them. As in NumPy, no booleans."""
    if type(values) is int:
        return (values,)
    if type(values) in (tuple, list) and _ONLY_INT.issuperset(map(type, values)):
        return tuple(values)
    refuse_masks(values)
    is_ordered = not isinstance(values, str | bytes | Set | Mapping)
    is_sequence = is_ordered and isinstance(values, Iterable) and getattr(values, "ndim", None) != 0
    items = tuple(values) if is_sequence else (values,)
    if bool not in map(type, items):
        with contextlib.suppress(TypeError):
            return tuple(as_int(item, name) for item in items)
    raise TypeError(complaint(values, name, "an integer or a tuple of them"))


def as_shape(values: ShapeLike, name: str = "shape") -> Shape:
    return _checked_shape(as_ints(values, name), name)


@lru_cache(maxsize=4096)
def _checked_shape(shape: Shape, name: str) -> Shape:
    if len(shape) > MAX_NDIM:
        raise ValueError(f"{name} has {len(shape)} dimensions; the most is {MAX_NDIM}")
    if min(shape, default=0) < 0:
        raise ValueError(f"negative dimensions are not allowed, got {name} {shape}")
    if math.prod(filter(None, shape)) >= MAX_SIZE:
        raise ValueError(f"{name} {shape} is too big: an array has under 2**59 elements")
    return shape


def as_axis(axis: int, ndim: int, name: str = "axis") -> int:
    if type(axis) is int and -ndim <= axis < ndim:
        return axis % ndim
    if type(axis) is bool:
        raise TypeError(complaint(axis, name, "an integer"))
    if not -ndim <= (position := as_int(axis, name)) < ndim:
        raise AxisError(position, ndim, None if name == "axis" else name_of(axis, name))
    return position % ndim


def as_axes(axis: AxisLike, ndim: int, name: str = "axis") -> tuple[int, ...]:
    """Return the non-negative axes, in the order given. `None` means all."""
    if axis is None:
        return tuple(range(ndim))
    if type(axis) is int:
        return (as_axis(axis, ndim, name),)
    axes = tuple([as_axis(each, ndim, name) for each in as_ints(axis, name)])
    if len(set(axes)) < len(axes):
        raise ValueError(f"repeated axis in {name_of(axis, name)}={axis}")
    return axes


@lru_cache(maxsize=4096)
def broadcast_shapes(*shapes: Shape) -> Shape:
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, extent in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = extent
            elif extent not in (1, result[axis]):
                listed = " ".join(map(str, shapes))
                raise ValueError(f"operands could not be broadcast together with shapes {listed}")
    return as_shape(result)


def check_broadcast(shape: Shape, target: Shape) -> None:
    if shape != target and (
        len(shape) > len(target)
        or any(have not in (1, want) for have, want in zip(shape[::-1], target[::-1], strict=False))
    ):
        raise ValueError(f"could not broadcast an array of shape {shape} into shape {target}")


def reduced_shape(shape: Shape, axes: tuple[int, ...], keepdims: bool) -> Shape:
    return _reduced_shape(shape, axes, as_flag(keepdims, "keepdims"))


@lru_cache(maxsize=4096)
def _reduced_shape(shape: Shape, axes: tuple[int, ...], keepdims: bool) -> Shape:
    if keepdims:
        return tuple(1 if axis in axes else extent for axis, extent in enumerate(shape))
    return tuple(extent for axis, extent in enumerate(shape) if axis not in axes)


@lru_cache(maxsize=4096)
def c_strides(shape: Shape) -> tuple[int, ...]:
    strides, step = [], 1
    for extent in reversed(shape):
        strides.append(step if extent > 1 else 0)
        step *= extent
    return tuple(reversed(strides))


class AxisWalk(NamedTuple):
    """One axis of a base array, as `start + sum(step * index[axis])` over a view's axes."""

    start: int
    steps: tuple[tuple[int, int], ...]


class Layout(NamedTuple):
    """Where a view's elements lie in a C-ordered base. Axes of extent 1 have stride 0."""

    shape: Shape
    strides: tuple[int, ...]
    offset: int

    @staticmethod
    @lru_cache(maxsize=4096)
    def dense(shape: Shape, offset: int = 0) -> "Layout":
        return Layout(shape, c_strides(shape), offset)

    def is_dense(self) -> bool:
        return self.strides == c_strides(self.shape)

    def span(self) -> tuple[int, int]:
        """Return the lowest and the highest element touched."""
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides, strict=True)]
        low = self.offset + sum(reach for reach in reaches if reach < 0)
        return low, low + sum(map(abs, reaches))

    def may_overlap(self, other: "Layout") -> bool:
        (low, high), (other_low, other_high) = self.span(), other.span()
        if high < other_low or other_high < low:
            return False
        period = math.gcd(*self.strides, *other.strides)
        return period == 0 or (self.offset - other.offset) % period == 0

    def select(self, key: Iterable[int | range | None]) -> "Layout":
        """Apply a parsed basic index, which has an integer or a range for every axis."""
        shape, strides, offset = [], [], self.offset
        remaining = iter(self.strides)
        for item in key:
            if item is None:
                shape.append(1)
                strides.append(0)
            elif isinstance(item, range):
                stride, extent = next(remaining), len(item)
                offset += item.start * stride
                shape.append(extent)
                strides.append(item.step * stride if extent > 1 else 0)
            else:
                offset += item * next(remaining)
        return Layout(tuple(shape), tuple(strides), offset)

    def permute(self, axes: tuple[int, ...]) -> "Layout":
        shape = tuple(map(self.shape.__getitem__, axes))
        return Layout(shape, tuple(map(self.strides.__getitem__, axes)), self.offset)

    def broadcast_to(self, shape: Shape) -> "Layout":
        return Layout(shape, (0,) * (len(shape) - len(self.shape)) + self.strides, self.offset)

    def windows(self, axis: int, size: int) -> "Layout":
        shape, strides = [*self.shape, size], [*self.strides, self.strides[axis]]
        shape[axis] -= size - 1
        steps = (stride if extent > 1 else 0 for extent, stride in zip(shape, strides, strict=True))
        return Layout(tuple(shape), tuple(steps), self.offset)

    def reshape(self, shape: Shape) -> "Layout | None":
        """Return the same elements in C order with a new shape, or None if that needs a copy."""
        if 0 in shape or self.is_dense():
            return Layout.dense(shape, self.offset)
        unused = [pair for pair in zip(self.shape, self.strides, strict=True) if pair[0] > 1]
        strides, run, step = [], 1, 0
        for extent in reversed(shape):
            # Take in further axes, innermost first, until the evenly spaced run divides.
            while run % extent:
                outer_extent, outer_stride = unused.pop()
                if run == 1:
                    step = outer_stride
                elif outer_stride != step * run:
                    return None
                run *= outer_extent
            strides.append(step if extent > 1 else 0)
            run, step = run // extent, step * extent
        return Layout(shape, tuple(reversed(strides)), self.offset)

    def border(self, base: Shape) -> "list[Layout] | None":
        """List the slabs of `base` around this view, or return None if it is not a plain box."""
        walks = self.walks(base)
        if walks is None or any(
            len(w.steps) > 1 or abs(w.steps[0][1]) > 1 for w in walks if w.steps
        ):
            return None
        slabs, box = [], [range(extent) for extent in base]
        for axis, (start, steps) in enumerate(walks):
            end = start + sum((self.shape[each] - 1) * step for each, step in steps)
            inside = range(min(start, end), max(start, end) + 1)
            for outside in filter(None, (range(inside.start), range(inside.stop, base[axis]))):
                slabs.append(Layout.dense(base).select([*box[:axis], outside, *box[axis + 1 :]]))
            box[axis] = inside
        return slabs

    def walks(self, base: Shape) -> tuple[AxisWalk, ...] | None:
        """Express the view axis by axis of `base`, or return None if it crosses row ends."""
        walks = []
        unplaced = {axis: stride for axis, stride in enumerate(self.strides) if stride}
        for extent, unit in zip(base, c_strides(base), strict=True):
            if extent == 1:
                walks.append(AxisWalk(0, ()))
                continue
            axes = [axis for axis, stride in unplaced.items() if stride % unit == 0]
            steps = tuple(unplaced.pop(axis) // unit for axis in axes)
            start = self.offset // unit % extent
            low, high = Layout(tuple(self.shape[axis] for axis in axes), steps, start).span()
            if low < 0 or high >= extent:
                return None
            walks.append(AxisWalk(start, tuple(zip(axes, steps, strict=True))))
        return tuple(walks)
