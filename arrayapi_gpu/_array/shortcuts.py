"""On `host`, running a function as one call of NumPy's rather than as a series of primitives."""

import functools
import inspect
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any, TypeAlias, TypeVar, cast, get_origin

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import QUIET, DType
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
# The types that are usual at each position and for each keyword.
_Usual: TypeAlias = dict[int | str, frozenset[type]]

# The types that a parameter usually gets, by that of its default. Only a required one gets arrays.
_USUAL: dict[type, tuple[type, ...]] = {
    type(None): (type(None), int, tuple),
    float: (float, int),
    type(inspect.Parameter.empty): (EagerTensor, int, float, str, tuple, list),
}
_ONLY_ARRAYS, _ONLY_INTS = frozenset([EagerTensor]), frozenset([int])
# How many values of a `*parameter` are usual.
_MOST_REPEATED = 4
_new = object.__new__


class Declined(ValueError):
    """NumPy's function might not give what ours does for these arguments."""


REFUSALS = (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError)


def only_if(condition: object) -> None:
    """Decline the call unless `condition` holds."""
    if not condition:
        raise Declined


def shortcut(
    equivalent: Callable[..., Any],
    kinds: str = "biufc",
    *,
    into: type[tuple[Any, ...]] | None = None,
) -> Callable[[FunctionT], FunctionT]:
    """Let `equivalent` stand in for the decorated function on NumPy's arrays, in ordinary calls.

    Those have plain values of the usual types, and arrays of these dtype `kinds` with at least one
    axis and one element. Some of those may be NumPy's. All other calls go to the function itself,
    and so does any for which `equivalent` raises, so errors and edge cases are the same on every
    device. Several results are put `into` a named tuple, or else a plain one.
    """

    dtypes = frozenset(each for each in dt.ALL if each.kind in kinds)

    def decorate(function: FunctionT) -> FunctionT:
        usual = _usual_types(function)

        @functools.wraps(function)
        def call(*args: Any, **options: Any) -> Any:
            if args and type(getattr(args[0], "_tensor", None)) is not LazyTensor:
                try:
                    return _run(equivalent, dtypes, into, usual, args, options)
                except REFUSALS:
                    pass
            return function(*args, **options)

        return cast(FunctionT, call)

    return decorate


def _usual_types(function: Callable[..., Any]) -> _Usual:
    usual: _Usual = {}
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        types = frozenset(_USUAL.get(type(each.default), [type(each.default)]))
        if get_origin(each.annotation) is Sequence:
            types = frozenset([Sequence])
        if each.kind is each.VAR_POSITIONAL:
            usual |= dict.fromkeys(range(position, position + _MOST_REPEATED), types)
        elif each.kind is each.VAR_KEYWORD:
            usual["keepdims"] = frozenset([bool])
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            usual[position] = types
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            usual[each.name] = types
    return usual


def _run(
    equivalent: Callable[..., Any],
    dtypes: frozenset[DType],
    into: type[tuple[Any, ...]] | None,
    usual: _Usual,
    args: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    ours: list[Any] = []
    plain: list[Any] = []
    for value in args:
        plain.append(_unwrapped(value, usual[len(plain)], dtypes, ours))
    like = ours[0]
    if options:
        named = {}
        for name in options:
            named[name] = _unwrapped(options[name], usual[name], dtypes, ours)
        result = QUIET.copy().run(equivalent, *plain, **named)
    else:
        result = QUIET.copy().run(equivalent, *plain)
    if type(result) is np.ndarray or isinstance(result, np.generic):
        return _wrapped(result, like)
    if isinstance(result, tuple):
        return tuple.__new__(into or tuple, map(_wrapped, result, repeat(like)))
    return result


def _unwrapped(
    value: Any, usual: frozenset[type], dtypes: frozenset[DType], ours: list[Any]
) -> Any:
    """Return what NumPy is given for `value`, adding any arrays of ours in it to `ours`."""
    kind = type(value)
    if kind in usual:
        if (kind is tuple or kind is list) and not _ONLY_INTS.issuperset(map(type, value)):
            raise Declined
        return value
    if EagerTensor not in usual:
        only_if(Sequence in usual and kind in (tuple, list))
        return list(map(_unwrapped, value, repeat(_ONLY_ARRAYS), repeat(dtypes), repeat(ours)))
    if kind is np.ndarray:
        array = value
    else:
        tensor = value._tensor
        if tensor.xp is not np or (ours and tensor.device is not ours[0]._tensor.device):
            raise Declined
        ours.append(value)
        array = tensor.array
    if not (array.ndim and array.size and array.dtype in dtypes):
        raise Declined
    return array


def _wrapped(result: Any, like: Any) -> Any:
    array = _new(type(like))
    array._tensor, array._origin = like._tensor.beside(result), None
    return array
