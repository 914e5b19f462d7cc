"""Where paths through a kernel meet, a number gets the promotion of its types on those paths."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._kernels import bounds
from arrayapi_gpu._kernels.arithmetic import Arithmetic, Type, is_number
from arrayapi_gpu._kernels.builder import Builder, Value, is_scalar

# The values of the local variables: constants, run-time values, arrays, and tuples of them.
Locals: TypeAlias = dict[str, Any]
# Gives the C variable for the number at a position in nested tuples.
Slots: TypeAlias = Callable[[tuple[int, ...], Type], Value]


@dataclass(frozen=True)
class Unusable:
    """What a variable holds if the paths disagree. That is an error only if it is read."""

    reason: str


UNASSIGNED = Unusable("may not have been assigned yet")
CONFLICT = Unusable("differs from one path to another, and is not a number on all of them")


def same(a: Any, b: Any) -> bool:
    """Whether two values compile alike. Equal ones may not: 1, 1.0 and True, or 0.0 and -0.0."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, Value):
        return a.code == b.code and a.type is b.type
    return (is_number(a) or isinstance(a, str)) and repr(a) == repr(b)


def slots(builder: Builder, hint: str) -> Slots:
    """Return the C variables for one Python variable, made as they are needed."""
    made: dict[tuple[tuple[int, ...], int], Value] = {}

    def slot(path: tuple[int, ...], of: Type) -> Value:
        if (path, id(of)) not in made:
            made[path, id(of)] = builder.variable(hint, of)
        return made[path, id(of)]

    return slot


def united(builder: Builder, values: Sequence[Any], slot: Slots, path: tuple[int, ...] = ()) -> Any:
    """Return what can hold each of `values`. `move` puts one of them there."""
    first = values[0]
    if all(isinstance(each, tuple) and len(each) == len(first) for each in values):
        columns = enumerate(zip(*values, strict=True))
        parts = tuple(united(builder, each, slot, (*path, n)) for n, each in columns)
        if any(isinstance(part, Unusable) for part in parts):
            return CONFLICT
        # A named tuple of constants keeps its names.
        return first if all(map(same, parts, first)) else parts
    if not isinstance(first, Value) and all(same(first, each) for each in values):
        return first
    if all(map(is_scalar, values)):
        held = slot(path, builder.common_type([builder.type_of(each) for each in values]))
        origins = {each.origin if isinstance(each, Value) else None for each in values}
        if len(origins) == 1 and None not in origins:
            return replace(held, bounds=first.bounds, origin=first.origin)
        known = bounds.union([builder.bounds(each) for each in values])
        is_index = builder.dtype(held.type) is dt.int64
        return replace(held, bounds=known, origin=object() if is_index else None)
    return UNASSIGNED if any(each is UNASSIGNED for each in values) else CONFLICT


def unsettled(builder: Builder, value: Any) -> Any:
    """Return stand-ins for the numbers of a variable that a loop will change."""
    if isinstance(value, tuple):
        return tuple(unsettled(builder, each) for each in value)
    return Value("", builder.type_of(value)) if is_scalar(value) else value


def move(builder: Builder, target: Any, value: Any) -> None:
    if isinstance(target, Value):
        builder.assign(target, value)
    elif isinstance(target, tuple):
        for pair in zip(target, value, strict=True):
            move(builder, *pair)


def changes_type(builder: Builder, target: Any, value: Any) -> bool:
    if isinstance(target, tuple):
        return any(changes_type(builder, *pair) for pair in zip(target, value, strict=True))
    return isinstance(target, Value) and target.type is not builder.type_of(value)


def like(target: Any, m: Arithmetic, value: Any) -> Any:
    """Do on the host what `move` does on a device."""
    if type(target) is tuple:
        return tuple(like(part, m, each) for part, each in zip(target, value, strict=True))
    return m.convert(value, target.type) if isinstance(target, Value) else value
