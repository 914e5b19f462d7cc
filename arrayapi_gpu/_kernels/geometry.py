"""How a launch's work-items are divided into work-groups."""

import math
from typing import NamedTuple, TypeAlias

from arrayapi_gpu._layout import Shape, ShapeLike, as_ints
from arrayapi_gpu._runtime.device import Device

# For each dimension, whether its last group has padding.
Padding: TypeAlias = tuple[bool, ...]

# The largest group that is chosen for a kernel with local memory, which may be sized for it.
USUAL_ITEMS = 256
_MAX_GROUPS = 2**31 - 1
# Narrower groups leave vector lanes, or part of a warp, idle.
_NARROWEST = 32


class Request(NamedTuple):
    """The options of a launch."""

    ndrange: Shape | None
    group: Shape | None
    groups: Shape | None

    @staticmethod
    def of(
        ndrange: ShapeLike | None, workgroupsize: ShapeLike | None, numworkgroups: ShapeLike | None
    ) -> "Request":
        if type(ndrange) is int and workgroupsize is numworkgroups is None:
            return tuple.__new__(Request, ((ndrange,), None, None))
        return Request(
            None if ndrange is None else _extents(ndrange, "ndrange"),
            None if workgroupsize is None else _extents(workgroupsize, "workgroupsize"),
            None if numworkgroups is None else _extents(numworkgroups, "numworkgroups"),
        )

    def rank(self) -> int:
        """Check the options against each other, and return the number of dimensions."""
        extents = self.groups if self.ndrange is None else self.ndrange
        if extents is None or None not in (self.ndrange, self.groups):
            raise TypeError("a launch takes either ndrange= or numworkgroups=")
        if not 1 <= len(extents) <= 3 or min(extents) < 0:
            name = "numworkgroups" if self.ndrange is None else "ndrange"
            raise ValueError(f"{name} must be 1 to 3 integers, none negative; got {extents}")
        if self.group is not None and (len(self.group) != len(extents) or min(self.group) < 1):
            raise ValueError(
                f"workgroupsize must have a positive extent for each of the launch's "
                f"{len(extents)} dimensions, got {self.group}"
            )
        return len(extents)


def _extents(value: ShapeLike, name: str) -> Shape:
    return (value,) if type(value) is int else as_ints(value, name)


class Geometry(NamedTuple):
    ndrange: Shape
    group: Shape

    @property
    def groups(self) -> Shape:
        return tuple(-(-n // size) for n, size in zip(self.ndrange, self.group, strict=True))

    @property
    def padded(self) -> Shape:
        return tuple(count * size for count, size in zip(self.groups, self.group, strict=True))

    @property
    def padding(self) -> Padding:
        return tuple(n % size > 0 for n, size in zip(self.ndrange, self.group, strict=True))

    @property
    def items(self) -> int:
        """How many work-items a group has."""
        return math.prod(self.group)


def choose(request: Request, device: Device, limit: int, *, exact: bool = False) -> Geometry:
    """Settle a launch, in groups of at most `limit` items unless the request has its own size.

    With `exact`, a size that is chosen here divides the ndrange.
    """
    rank = request.rank()
    group = request.group or _group(
        request.ndrange, device.heuristic_groupsize(rank), device, limit
    )
    if request.groups is not None:
        geometry = Geometry(tuple(map(int.__mul__, request.groups, group)), group)
    else:
        assert request.ndrange is not None
        if exact and request.group is None:
            group = tuple(map(_largest_divisor, request.ndrange, group))
        geometry = Geometry(request.ndrange, group)
    if max(math.prod(geometry.groups), *geometry.groups) > _MAX_GROUPS:
        raise ValueError(f"a launch has at most {_MAX_GROUPS:,} work-groups, not {geometry.groups}")
    return geometry


def _largest_divisor(extent: int, limit: int) -> int:
    return max(size for size in range(1, limit + 1) if extent % size == 0)


def _group(ndrange: Shape | None, preferred: Shape, device: Device, limit: int) -> Shape:
    if ndrange is not None and device._driver.info.shares_host_memory:
        # A CPU pays for the start of each group, and runs it as one loop.
        preferred = (*preferred[:-1], 2 * preferred[-1])
    items = min(math.prod(preferred), 1 << (limit.bit_length() - 1))
    if ndrange is not None:
        # Few items may each have much to do, so every compute unit gets some.
        while items > _NARROWEST and math.prod(ndrange) < 4 * device.compute_units * items:
            items //= 2
    group = [1] * len(preferred)
    for ceilings in (preferred, (64, items, items)[-len(preferred) :]):
        for axis in reversed(range(len(group))):
            while (
                math.prod(group) < items
                and group[axis] < ceilings[axis]
                and (ndrange is None or _is_worth_doubling(group[axis], ndrange[axis]))
            ):
                group[axis] *= 2
    return tuple(group)


def _is_worth_doubling(size: int, extent: int) -> bool:
    padding = -extent % (2 * size)
    return size < extent and (size < _NARROWEST or 8 * padding <= extent)
