"""`__array_function__`: which adapter stands for a NumPy function, and how it is called."""

import inspect
import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from arrayapi_gpu._array.numpy_api import host

Function: TypeAlias = Callable[..., Any]
FunctionT = TypeVar("FunctionT", bound=Function)

_ADAPTERS: dict[Function, Function] = {}
# These write into their first argument, which has this name.
_WRITERS: dict[Function, str] = {
    np.copyto: "dst",
    np.fill_diagonal: "a",
    np.place: "arr",
    np.put: "a",
    np.put_along_axis: "arr",
    np.putmask: "a",
}
# These look only at shapes and dtypes.
_QUESTIONS: set[Function] = {
    np.can_cast,
    np.common_type,
    np.einsum_path,
    np.iscomplexobj,
    np.isrealobj,
    np.ndim,
    np.result_type,
    np.shape,
    np.size,
    np.tril_indices_from,
    np.triu_indices_from,
    np.diag_indices_from,
}


def implements(*functions: Function) -> Callable[[FunctionT], FunctionT]:
    """Register an adapter. It leaves out `out`, and any option that it supports only by default."""

    def register(adapter: FunctionT) -> FunctionT:
        _ADAPTERS.update(dict.fromkeys(functions, adapter))
        return adapter

    return register


def forward(names: str, *parameters: str) -> None:
    """Register functions that the namespace has by the same name, and with the same meaning.

    `parameters` name the positional arguments, from the second on, that it takes only by keyword.
    """
    for name in names.split():
        find = operator.attrgetter(name)
        _ADAPTERS[find(np)] = partial(_forwarded, find, parameters)


def _forwarded(
    find: Function, parameters: tuple[str, ...], xp: Any, /, *args: Any, **options: Any
) -> Any:
    if not parameters:
        return find(xp)(*args, **options)
    require(len(args) <= 1 + len(parameters), "this argument")
    return find(xp)(*args[:1], **dict(zip(parameters, args[1:], strict=False)), **options)


def require(condition: object, what: str) -> None:
    if not condition:
        raise TypeError(f"{what} is not supported on the device")


def as_mask(xp: Any, where: Any) -> Any:
    mask = xp.asarray(where)
    require(mask.dtype == np.bool_, "a `where` that is not boolean")
    return mask


def write(xp: Any, target: Any, value: Any, mask: Any) -> None:
    """Cast `value` and put it in `target`, only where `mask` is true if there is one."""
    if mask is not None:
        value = xp.where(mask, xp.asarray(value, dtype=target.dtype), target)
    target[...] = value


def read_only(xp: Any, x: Any) -> Any:
    """Lock a copy that in NumPy would be a view, so that a write to it cannot be lost."""
    return xp.broadcast_to(x, x.shape)


def on_device(array: Any, adapter: Function, /, *args: Any, out: Any = None, **options: Any) -> Any:
    """Call an adapter, with host data going to the device of `array`."""
    require(out is None or type(out) is type(array), "an `out` that is not a GPUArray")
    with array._tensor.device:
        result = adapter(array.__array_namespace__(), *args, **options)
    if out is None:
        return result
    # NumPy may compute in the dtype of `out`, by rules that differ from function to function.
    require((out.shape, out.dtype) == (result.shape, result.dtype), "an `out` unlike the result")
    out[...] = result
    return out


def call_function(
    array: Any,
    function: Function,
    types: Collection[type],
    args: Sequence[Any],
    options: Mapping[str, Any],
) -> Any:
    kind = type(array)
    others = set(types) - {kind, np.ndarray}
    if others and any(
        getattr(each, "__array_function__", None) is not np.ndarray.__array_function__
        for each in others
    ):
        return NotImplemented
    # Without its wrapper, the function cannot come back here.
    plain = getattr(function, "__wrapped__", function)
    if function in _QUESTIONS:
        hollow = partial(host.substituted, kind=kind, replace=_hollow)
        return plain(*hollow(args), **{name: hollow(value) for name, value in options.items()})
    args, options = _normalized(function, args, options)
    written = options.get("out")
    if function in _WRITERS:
        written = args[0] if args else options.get(_WRITERS[function])
    if (
        (adapter := _ADAPTERS.get(function))
        and (written is None or type(written) is kind)
        and not (others and any(map(host.is_host_only, others)))
    ):
        try:
            return on_device(array, adapter, *args, **options)
        except TypeError:
            pass
    return host.run(array, plain, args, options, written)


def _hollow(x: Any) -> Any:
    return np.ndarray(x.shape, x.dtype, bytes(x.dtype.itemsize), strides=(0,) * x.ndim)


def _normalized(
    function: Function, args: Sequence[Any], options: Mapping[str, Any]
) -> tuple[Sequence[Any], dict[str, Any]]:
    """Pass `out` and all that follow it by keyword, and drop keywords that have their default."""
    start, names, defaults = _parameters(function)
    if start < len(args) <= start + len(names):
        args, options = args[:start], {**dict(zip(names, args[start:], strict=False)), **options}
    kept = {}
    for name, value in options.items():
        default = defaults.get(name, inspect.Parameter.empty)
        if not (value is default or (type(value) is str and value == default)):
            kept[name] = value
    return args, kept


@cache
def _parameters(function: Function) -> tuple[int, list[str], dict[str, Any]]:
    """Return the position of `out`, the positional names from there on, and all defaults."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        # Before NumPy 2.4, those written in C have no signature.
        return 0, [], {}
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    start = names.index("out") if "out" in names else len(names)
    return start, names[start:], {each.name: each.default for each in parameters}
