"""The 13 dtypes, their promotion, and how Python scalars become elements."""

import contextvars
import struct
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from arrayapi_gpu._arguments import complaint

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    ScalarT = TypeVar("ScalarT", bound=np.generic, covariant=True, default=Any)
    OtherT = TypeVar("OtherT", bound=np.generic, default=Any)
else:
    from typing import TypeVar

    ScalarT = TypeVar("ScalarT", bound=np.generic, covariant=True)
    OtherT = TypeVar("OtherT", bound=np.generic)

DType: TypeAlias = np.dtype[Any]
PyScalar: TypeAlias = bool | int | float | complex
# Python scalars promote by type alone, and yield to any dtype of their kind or above.
Promotable: TypeAlias = DType | type
# The spellings of a dtype from which a type checker can tell its scalar type.
DTypeOf: TypeAlias = np.dtype[ScalarT] | type[ScalarT]

bool_: np.dtype[np.bool_] = np.dtype(np.bool_)
int8: np.dtype[np.int8] = np.dtype(np.int8)
int16: np.dtype[np.int16] = np.dtype(np.int16)
int32: np.dtype[np.int32] = np.dtype(np.int32)
int64: np.dtype[np.int64] = np.dtype(np.int64)
uint8: np.dtype[np.uint8] = np.dtype(np.uint8)
uint16: np.dtype[np.uint16] = np.dtype(np.uint16)
uint32: np.dtype[np.uint32] = np.dtype(np.uint32)
uint64: np.dtype[np.uint64] = np.dtype(np.uint64)
float32: np.dtype[np.float32] = np.dtype(np.float32)
float64: np.dtype[np.float64] = np.dtype(np.float64)
complex64: np.dtype[np.complex64] = np.dtype(np.complex64)
complex128: np.dtype[np.complex128] = np.dtype(np.complex128)

_STRUCT_CODES: dict[DType, str] = {
    bool_: "?",
    int8: "b",
    int16: "h",
    int32: "i",
    int64: "q",
    uint8: "B",
    uint16: "H",
    uint32: "I",
    uint64: "Q",
    float32: "f",
    float64: "d",
    complex64: "ff",
    complex128: "dd",
}
ALL: tuple[DType, ...] = tuple(_STRUCT_CODES)
PY_SCALARS = (bool, int, float, complex)

_CANONICAL = {dtype: dtype for dtype in ALL}
# `as_dtype` for what is known to be one of the 13.
canonical: Callable[[DType], DType] = _CANONICAL.__getitem__
_SINGLE: dict[DType, DType] = {float64: float32, complex128: complex64}
_REAL_PART: dict[DType, DType] = {complex64: float32, complex128: float64}
_ACCUMULATORS: dict[str, DType] = {"b": int64, "i": int64, "u": uint64}
_PACKERS: dict[DType, Callable[..., bytes]] = {
    dtype: struct.Struct("=" + code).pack for dtype, code in _STRUCT_CODES.items()
}

# NumPy keeps its error state in a context variable. `QUIET.copy().run(function, ...)` ignores
# floating-point errors, and is ten times faster than `np.errstate`.
QUIET = contextvars.Context()
QUIET.run(np.seterr, all="ignore")


def quietly(function: Callable[..., Any], *args: Any) -> Any:
    """Call `function` in the `QUIET` context. The hottest paths spell this out."""
    return QUIET.copy().run(function, *args)


def as_dtype(spec: Any) -> DType:
    """Return the one object that stands for `spec`, so that dtypes compare by identity."""
    if spec is None:
        raise TypeError("expected a dtype, got None")
    try:
        dtype = np.dtype(spec)
    except (TypeError, ValueError, SyntaxError):
        raise TypeError(complaint(spec, "dtype", "a dtype")) from None
    found = _CANONICAL.get(dtype if dtype.isnative else dtype.newbyteorder())
    if found is None:
        names = ", ".join(each.name for each in ALL)
        raise TypeError(f"dtype {dtype} is not supported; the dtypes are {names}")
    return found


@cache
def can_cast_same_kind(source: DType, target: DType) -> bool:
    return bool(np.can_cast(source, target, "same_kind"))


def single(dtype: DType) -> DType:
    """Return what stands in for `dtype` on a device without float64."""
    return _SINGLE.get(dtype, dtype)


def real_part(dtype: DType) -> DType:
    return _REAL_PART.get(dtype, dtype)


def promote(items: Iterable[Promotable]) -> DType:
    """Apply NumPy 2's promotion, which extends the standard's to mixed kinds."""
    return _promote(*items)


@lru_cache(maxsize=1024, typed=True)
def _promote(*items: Promotable) -> DType:
    return as_dtype(np.result_type(*(item() if isinstance(item, type) else item for item in items)))


def inexact(dtype: DType) -> DType:
    """Return the floating dtype in which a function such as `sin` takes `dtype`."""
    return promote((dtype, float32))


def accumulator(dtype: DType) -> DType:
    """Return the default dtype of a sum or product."""
    return _ACCUMULATORS.get(dtype.kind, dtype)


def element(value: PyScalar, dtype: DType) -> np.generic:
    """Convert as NumPy's assignment does: floats overflow to infinity, integers raise."""
    converted: np.generic = QUIET.copy().run(dtype.type, value)
    return converted


def element_bytes(value: PyScalar, dtype: DType) -> bytes:
    """Return the bytes of `element(value, dtype)`, ten times sooner in the usual cases."""
    try:
        return _PACKERS[dtype](value)
    except (struct.error, OverflowError, TypeError):
        return element(value, dtype).tobytes()
