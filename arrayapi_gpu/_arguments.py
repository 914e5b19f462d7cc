"""Reading the plain arguments of public functions: integers, numbers, flags, words, host data."""

import inspect
import itertools
import operator
import reprlib
import sys
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

WordT = TypeVar("WordT", bound=str | None)

MAX_NDIM = 64
_NESTED = (list, tuple, deque)
SCALAR_TYPES = frozenset((bool, int, float, complex))
# Looking at this many elements is quicker than the checks that it saves.
_FEW = 32


def name_of(value: object, otherwise: str) -> str:
    """Return the name by which the user passed `value`, for an error message.

    It is looked up in the outermost frame of ours. That costs good calls nothing, and is right
    even where one public function hands its argument on to another under a different name.
    """
    frame = inspect.currentframe()
    outermost = None
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        # A wrapper that takes only `*args` and `**options` knows no names.
        if frame.f_code.co_argcount or not frame.f_code.co_flags & inspect.CO_VARKEYWORDS:
            outermost = frame
        frame = frame.f_back
    if outermost is None:
        return otherwise
    positional, rest, _, values = inspect.getargvalues(outermost)
    given = {name: values.get(name) for name in (*positional, rest) if name}
    names = [name for name, each in given.items() if each is value] or [
        f"{name}[{position}]"
        for name, each in given.items()
        if type(each) in (list, tuple)
        for position, item in enumerate(each or ())
        if item is value
    ]
    return names[0] if names and otherwise not in names else otherwise


def complaint(value: object, name: str, wanted: str) -> str:
    """Say that an argument is not what is `wanted`, with no more of it than fits in a line."""
    if getattr(value, "ndim", 0) and hasattr(value, "dtype") and hasattr(value, "shape"):
        shown = f"{type(value).__name__} of {value.dtype} with shape {value.shape}"
    else:
        shown = reprlib.repr(value)
    return f"{name_of(value, name)} must be {wanted}, got {shown}"


def as_int(value: Any, name: str) -> int:
    if type(value) is int:
        return value
    refuse_masks(value)
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(complaint(value, name, "an integer")) from None


def as_count(value: Any, name: str) -> int:
    if (count := as_int(value, name)) < 0:
        raise ValueError(f"{name_of(value, name)} must not be negative, got {count}")
    return count


def as_number(value: Any, name: str) -> Any:
    """Return a Python scalar for that, a NumPy scalar, a fraction or a 0-d array."""
    if type(value) in SCALAR_TYPES:
        return value
    if getattr(value, "ndim", None) == 0 or isinstance(value, int | complex):
        array = host_array(value)
        if kind := {"b": bool, "i": int, "u": int, "f": float, "c": complex}.get(array.dtype.kind):
            return kind(array.item())
    elif isinstance(value, Real):
        return float(value)
    raise TypeError(complaint(value, name, "a number"))


def as_real(value: Any, name: str) -> float:
    if type(number := as_number(value, name)) is complex:
        raise TypeError(complaint(value, name, "a real number"))
    return float(number)


def as_flag(value: Any, name: str) -> bool:
    """Read an option that is true or false. As in NumPy, an integer or None will do."""
    if value is None or isinstance(value, int):
        return bool(value)
    if getattr(value, "ndim", None) == 0 and (array := host_array(value)).dtype.kind in "biu":
        return bool(array)
    raise TypeError(complaint(value, name, "True or False"))


def as_copy(value: Any) -> bool | None:
    """Read a `copy` option: always, never, or with None only if needed."""
    return None if value is None else as_flag(value, "copy")


def as_choice(value: WordT, choices: Collection[str | None], name: str) -> WordT:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise ValueError(complaint(value, name, f"one of {', '.join(map(repr, choices))}"))
    return value


def is_few_numbers(data: Any) -> bool:
    """Whether `data` is a short list or tuple of Python's own numbers, and so holds no surprise."""
    return (
        type(data) in (list, tuple)
        and len(data) <= _FEW
        and SCALAR_TYPES.issuperset(map(type, data))
    )


def host_array(data: Any, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
    """Do what `numpy.asarray` does, but never drop a mask."""
    if type(data) is np.ndarray or is_few_numbers(data):
        return np.asarray(data, dtype, copy=copy)
    if isinstance(data, _NESTED):
        return _of_nested(data, dtype, copy)
    # If there is such an array, its module has been imported.
    if isinstance(data, getattr(sys.modules.get("pyopencl.array"), "Array", ())):
        raise TypeError(
            f"{name_of(data, 'an argument')} is a pyopencl array; "
            "share its memory with arrayapi_gpu.opencl.from_pyopencl"
        )
    array = np.asanyarray(data, dtype, copy=copy)
    if type(array) is np.ndarray:
        return array
    # Readers of files such as netCDF's turn out to be masked only once they are converted.
    refuse_masks(array)
    return np.asarray(array)


def refuse_masks(value: object) -> None:
    if _is_masked(type(value)):
        raise _mask_error(value)


def _is_masked(kind: type) -> bool:
    return kind is not np.ndarray and issubclass(kind, np.ndarray) and hasattr(kind, "mask")


def _mask_error(value: object) -> TypeError:
    name = name_of(value, "an argument")
    return TypeError(f"{name} has a mask; masked arrays are not supported, use .filled(value)")


def _of_nested(data: Sequence[Any], dtype: DTypeLike | None, copy: bool | None) -> NDArray[Any]:
    """Convert nested sequences, looking for masks among single elements only if there is cause.

    That pass takes nearly as long as the conversion. NumPy gives the cause: it makes a masked
    element a NaN, with a warning, and refuses to make it an integer.
    """
    if dtype is None and copy is not False and len(data) and type(data[0]) in (bool, complex):
        # For these it gives none. But once their type is known, converting takes half as long.
        kinds = set(map(type, data))
        if len(kinds) == 1:
            return np.fromiter(data, kinds.pop(), len(data))
    try:
        array = np.asarray(data, dtype, copy=copy)
    except (UserWarning, np.ma.MaskError):
        _refuse_nested_masks(data, MAX_NDIM)
        raise
    kind = array.dtype.kind
    has_plain_elements = kind in "iu" or (kind == "f" and not np.count_nonzero(np.isnan(array)))
    _refuse_nested_masks(data, array.ndim - has_plain_elements)
    return array


def _refuse_nested_masks(data: Iterable[Any], depth: int) -> None:
    level = [data]
    for _ in range(depth):
        level = list(itertools.chain.from_iterable(x for x in level if isinstance(x, _NESTED)))
        if any(map(_is_masked, set(map(type, level)))):
            raise _mask_error(data)
