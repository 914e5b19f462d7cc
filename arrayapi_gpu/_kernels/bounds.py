"""The least and the greatest value of an integer, as functions of a launch's numbers.

They let a launch leave out the index checks that cannot fail, which is most of them.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

from arrayapi_gpu._ops import Op, table

Interval: TypeAlias = tuple[int, int]

_ANY: Interval = (-(2**63), 2**63 - 1)
# Beyond this many steps, working bounds out would cost more than it saves.
_MAX_STEPS = 64


class Bounds(NamedTuple):
    given: Callable[[Sequence[Any]], Interval]
    # The positions of the numbers that it depends on.
    reads: frozenset[int] = frozenset()
    steps: int = 1


def fixed(low: int, high: int) -> Bounds:
    return Bounds(lambda _: _unless_wrapped((low, high)))


UNKNOWN = fixed(*_ANY)


def number(position: int) -> Bounds:
    return Bounds(lambda numbers: (numbers[position],) * 2, frozenset([position]))


def derived(rule: Callable[..., Interval], *operands: Bounds) -> Bounds:
    steps = 1 + sum(each.steps for each in operands)
    if steps > _MAX_STEPS or all(each is UNKNOWN for each in operands):
        return UNKNOWN

    def given(numbers: Sequence[Any]) -> Interval:
        return _unless_wrapped(rule(*(each.given(numbers) for each in operands)))

    return Bounds(given, frozenset().union(*(each.reads for each in operands)), steps)


def _unless_wrapped(interval: Interval) -> Interval:
    low, high = interval
    return (low, max(low, high)) if _ANY[0] <= low <= _ANY[1] and high <= _ANY[1] else _ANY


def _span(*values: int) -> Interval:
    return min(values), max(values)


def union(choices: Sequence[Bounds]) -> Bounds:
    if any(each is UNKNOWN for each in choices):
        return UNKNOWN
    if all(each is choices[0] for each in choices):
        return choices[0]
    return derived(lambda *intervals: _span(*sum(intervals, ())), *choices)


def below(size: Bounds) -> Bounds:
    """Bound what counts from 0 up to `size`, which it does not reach."""
    return derived(lambda interval: (0, interval[1] - 1), size)


def counter(start: Interval, stop: Interval, step: Interval) -> Interval:
    """The rule for the variable of a loop over a range."""
    if step[0] > 0 and stop[1] + step[1] <= _ANY[1]:
        last = stop[1] - 1
        is_regular = start[0] == start[1] and step[0] == step[1]
        return start[0], last - (last - start[0]) % step[0] if is_regular else last
    if step[1] < 0 and stop[0] + step[0] >= _ANY[0]:
        return stop[0] + 1, start[1]
    return _ANY


RULES: dict[Op, Callable[..., Interval]] = {
    table.ADD: lambda a, b: (a[0] + b[0], a[1] + b[1]),
    table.SUBTRACT: lambda a, b: (a[0] - b[1], a[1] - b[0]),
    table.NEGATIVE: lambda a: (-a[1], -a[0]),
    table.MULTIPLY: lambda a, b: _span(*(x * y for x in a for y in b)),
    table.FLOOR_DIVIDE: lambda a, b: _span(*(x // y for x in a for y in b)) if b[0] > 0 else _ANY,
    table.REMAINDER: lambda a, b: (0, b[1] - 1) if b[0] > 0 else _ANY,
    table.BITWISE_AND: lambda a, b: (0, b[1]) if b[0] >= 0 else _ANY,
    table.MINIMUM: lambda a, b: (min(a[0], b[0]), min(a[1], b[1])),
    table.MAXIMUM: lambda a, b: (max(a[0], b[0]), max(a[1], b[1])),
}


class Fact(NamedTuple):
    """That where some test holds, the integer of this origin is within these bounds."""

    origin: Hashable
    limit: Bounds


Facts: TypeAlias = tuple[Fact, ...]


def ordered(lesser: Fact, greater: Fact, gap: int) -> Facts:
    """Return what follows for two integers if the first is at least `gap` below the second."""
    ceiling = derived(lambda other: (_ANY[0], other[1] - gap), greater.limit)
    floor = derived(lambda other: (other[0] + gap, _ANY[1]), lesser.limit)
    facts = Fact(lesser.origin, ceiling), Fact(greater.origin, floor)
    return tuple(each for each in facts if each.origin is not None and each.limit is not UNKNOWN)


def within(*intervals: Interval) -> Interval:
    return max(low for low, _ in intervals), min(high for _, high in intervals)


# For each comparison: whether its second operand is the lesser, and by how much at least.
ORDERINGS: dict[Op, tuple[bool, int]] = {
    table.LESS: (False, 1),
    table.LESS_EQUAL: (False, 0),
    table.GREATER: (True, 1),
    table.GREATER_EQUAL: (True, 0),
}


class Claim(NamedTuple):
    """That an index is within its extent."""

    position: Bounds
    extent: Bounds

    def holds(self, numbers: Sequence[Any]) -> bool:
        low, high = self.position.given(numbers)
        return low >= 0 and high < self.extent.given(numbers)[0]
