"""On `host`, running a function as one call of NumPy's rather than as a series of primitives."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast, get_origin

import numpy as np

from arrayapi_gpu._dtypes import QUIET
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

# The types that a parameter usually gets, by that of its default. Only a required one gets arrays.
_USUAL: dict[type, tuple[type, ...]] = {
    type(None): (type(None), int, tuple),
    float: (float, int),
    type(inspect.Parameter.empty): (EagerTensor, int, float, str, tuple, list),
}
# How many values of a `*parameter` are usual.
_MOST_REPEATED = 4
_new = object.__new__


class Declined(ValueError):
    """NumPy's function might not give what ours does for these arguments."""


_REFUSALS = (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError)


def only_if(condition: object) -> None:
    """Decline the call unless `condition` holds."""
    if not condition:
        raise Declined


def shortcut(
    equivalent: Callable[..., Any], kinds: str = "biufc", *, into: Callable[..., Any] | None = None
) -> Callable[[FunctionT], FunctionT]:
    """Let `equivalent` stand in for the decorated function on NumPy's arrays, in ordinary calls.

    Those have arrays with at least one axis and one element, of these dtype `kinds`, and plain
    values of the usual types. All others go to the function itself, and so does any call for which
    `equivalent` raises, so errors and edge cases are the same on every device. Several results
    are put `into` a named tuple, or else a plain one.
    """

    def decorate(function: FunctionT) -> FunctionT:
        usual = _usual_types(function)

        @functools.wraps(function)
        def call(*args: Any, **options: Any) -> Any:
            if args and type(getattr(args[0], "_tensor", None)) is not LazyTensor:
                try:
                    return QUIET.copy().run(_run, equivalent, kinds, into, usual, args, options)
                except _REFUSALS:
                    pass
            return function(*args, **options)

        return cast(FunctionT, call)

    return decorate


def _usual_types(function: Callable[..., Any]) -> dict[int | str, tuple[type, ...]]:
    """Map each position and each keyword that `function` takes to the types usual there."""
    usual: dict[int | str, tuple[type, ...]] = {}
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        types = _USUAL.get(type(each.default), (type(each.default),))
        if get_origin(each.annotation) is Sequence:
            types = (Sequence,)
        if each.kind is each.VAR_POSITIONAL:
            usual |= dict.fromkeys(range(position, position + _MOST_REPEATED), types)
        elif each.kind is each.VAR_KEYWORD:
            usual["keepdims"] = (bool,)
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            usual[position] = types
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            usual[each.name] = types
    return usual


def _run(
    equivalent: Callable[..., Any],
    kinds: str,
    into: Callable[..., Any] | None,
    usual: dict[int | str, tuple[type, ...]],
    args: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    arrays: list[Any] = []
    plain: list[Any] = []
    for value in args:
        plain.append(_unwrapped(value, usual[len(plain)], kinds, arrays))
    if options:
        options = {name: _unwrapped(x, usual[name], kinds, arrays) for name, x in options.items()}
    like = arrays[0]
    result = equivalent(*plain, **options)
    if isinstance(result, tuple):
        parts = [_wrapped(each, like) for each in result]
        return into(*parts) if into else tuple(parts)
    return result if type(result) is bool else _wrapped(result, like)


def _unwrapped(value: Any, usual: tuple[type, ...], kinds: str, arrays: list[Any]) -> Any:
    """Return what NumPy is given for `value`, adding any arrays of ours in it to `arrays`."""
    kind = type(value)
    if kind in usual:
        if kind in (tuple, list):
            only_if({int}.issuperset(map(type, value)))
        return value
    if kind in (tuple, list) and Sequence in usual:
        return [_unwrapped(each, (EagerTensor,), kinds, arrays) for each in value]
    tensor = value._tensor
    if (
        type(tensor) not in usual
        or tensor.xp is not np
        or not tensor.shape
        or 0 in tensor.shape
        or tensor.dtype.kind not in kinds
        or (arrays and tensor.device is not arrays[0]._tensor.device)
    ):
        raise Declined
    arrays.append(value)
    return tensor.array


def _wrapped(result: Any, like: Any) -> Any:
    array = _new(type(like))
    array._tensor, array._origin = like._tensor.beside(result), None
    return array
