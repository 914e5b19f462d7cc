"""Like `shortcuts`, for functions that make an array on the current device from numbers alone."""

import functools
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from arrayapi_gpu._array.array import wrap
from arrayapi_gpu._array.equivalents import Array
from arrayapi_gpu._array.shortcuts import REFUSALS, FunctionT, only_if
from arrayapi_gpu._dtypes import QUIET
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._runtime.device import get_device

_NUMBERS = frozenset((int, float))


def creation_shortcut(equivalent: Callable[..., Array]) -> Callable[[FunctionT], FunctionT]:
    """Let `equivalent` stand in for the decorated function where all arguments are real numbers."""

    def decorate(function: FunctionT) -> FunctionT:
        @functools.wraps(function)
        def call(*args: Any, **options: Any) -> Any:
            try:
                if "device" not in options and (made := _create(equivalent, args, options)):
                    return wrap(made)
            except REFUSALS:
                pass
            return function(*args, **options)

        return cast(FunctionT, call)

    return decorate


def _create(
    equivalent: Callable[..., Array], args: tuple[Any, ...], options: dict[str, Any]
) -> EagerTensor | None:
    if getattr((device := get_device())._driver, "namespace", None) is not np:
        return None
    only_if(_NUMBERS.issuperset(map(type, (*args, *options.values()))))
    return EagerTensor(device, QUIET.copy().run(equivalent, *args, **options))
