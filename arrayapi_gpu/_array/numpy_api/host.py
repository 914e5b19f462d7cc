"""Running NumPy on host copies, for what has no form on the device."""

from collections import UserList, deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from arrayapi_gpu._runtime.counters import counters


def is_host_only(kind: type) -> bool:
    """Whether this is a subclass of ndarray, such as a masked array, whose rules we would lose."""
    return issubclass(kind, np.ndarray) and kind not in (np.ndarray, np.memmap)


def substituted(value: Any, kind: type, replace: Callable[[Any], Any]) -> Any:
    """Replace each array of that kind in nested sequences."""
    if isinstance(value, kind):
        return replace(value)
    if not isinstance(value, list | tuple | deque | UserList):
        return value
    items = [substituted(each, kind, replace) for each in value]
    if all(new is old for new, old in zip(items, value, strict=True)):
        return value
    return tuple(items) if isinstance(value, tuple) else items


def run(
    array: Any,
    function: Callable[..., Any],
    args: Sequence[Any],
    options: dict[str, Any],
    written: Any,
) -> Any:
    """Call `function` on read-only copies. Those of the arrays in `written` are copied back."""
    kind, copies = type(array), dict[int, tuple[Any, Any]]()
    substituted(written, kind, lambda x: copies.setdefault(id(x), (x, np.array(x))))

    def on_host(x: Any) -> Any:
        return copies[id(x)][1] if id(x) in copies else np.asarray(x)

    counters.host_routines += array.device._runtime is not None
    result = function(
        *substituted(args, kind, on_host),
        **{name: substituted(value, kind, on_host) for name, value in options.items()},
    )
    if not copies:
        return result
    for target, copy in copies.values():
        target[...] = copy
    originals = {id(copy): target for target, copy in copies.values()}
    return substituted(result, np.ndarray, lambda each: originals.get(id(each), each))
