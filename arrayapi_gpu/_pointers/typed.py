"""What all pointers and references share: an element type, and a way into C functions."""

import ctypes
import math
from types import GenericAlias
from typing import Any, Generic, Protocol, SupportsIndex, TypeAlias, TypeVar

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._layout import Shape, as_ints

T = TypeVar("T", bound=np.generic, covariant=True)
U = TypeVar("U", bound=np.generic)
ElementType: TypeAlias = type[U] | np.dtype[U]
Index: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...]

_FAMILIES = (
    np.number,
    np.integer,
    np.signedinteger,
    np.unsignedinteger,
    np.inexact,
    np.floating,
    np.complexfloating,
)


class DeviceArray(Protocol[T]):
    """All that pointers know about arrays."""

    @property
    def dtype(self) -> np.dtype[T]: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def device(self) -> Any: ...

    def __getitem__(self, key: Any, /) -> Any: ...

    def __setitem__(self, key: Any, value: Any, /) -> None: ...

    def __ze_pointer__(self, index: tuple[int, ...] | None, /) -> Any:
        """Return a `ZePtr` to one element or, for None, to all of them in C order."""


def is_device_array(value: object) -> bool:
    return hasattr(type(value), "__ze_pointer__")


def element_dtype(spec: Any) -> DType | None:
    """Return the dtype that `spec` names, or None for void."""
    if any(spec is void for void in (None, np.void, np.generic, Any)):
        return None
    return dt.as_dtype(spec)


def check_element(found: DType | None, wanted: DType | None) -> None:
    """As in C, void converts to and from every element type, and nothing else does."""
    if found is not None and wanted is not None and found != wanted:
        raise TypeError(
            f"expected {wanted} elements, got {found}; to reinterpret a pointer, use its cast()"
        )


def element_position(index: Index, shape: Shape) -> tuple[int, ...]:
    """Return non-negative indices for a tuple of indices, or for a position in C order."""
    given = as_ints(index, "index")
    extents = shape if isinstance(index, tuple) else (math.prod(shape),)
    if len(given) != len(extents) or any(
        not -extent <= each < extent for each, extent in zip(given, extents, strict=True)
    ):
        raise IndexError(f"index {index} names no element of an array of shape {shape}")
    if isinstance(index, tuple):
        return tuple(each % extent for each, extent in zip(given, shape, strict=True))
    return tuple(given[0] // math.prod(shape[axis + 1 :]) % n for axis, n in enumerate(shape))


class _Argument(ctypes.c_void_p):
    """An address that keeps its memory alive until the C function returns."""

    keeps: object


class Typed(Generic[T]):
    __slots__ = ("dtype",)

    # None stands for void.
    dtype: np.dtype[T] | None

    def __class_getitem__(cls, element: Any) -> GenericAlias:
        if isinstance(element, TypeVar):
            return GenericAlias(cls, element)
        # An annotation may hold a forward reference, a union or a family. Only using it is wrong.
        if isinstance(element, type | np.dtype) and not any(element is each for each in _FAMILIES):
            element_dtype(element)
        return _Specialized(cls, element)

    @classmethod
    def _convert(cls, source: Any, dtype: DType | None) -> Any:
        """Make an instance of `source`, whose elements must be `dtype`, or raise `TypeError`."""
        raise NotImplementedError

    @classmethod
    def _construct(cls, dtype: DType | None, source: Any) -> Any:
        """What calling the class does. It may take more than a C function's argument does."""
        return cls._convert(source, dtype)

    def _reach(self) -> tuple[int, object]:
        """Return the address, and what keeps the memory there alive."""
        raise NotImplementedError

    @classmethod
    def from_param(cls, value: object, dtype: DType | None = None, /) -> ctypes.c_void_p:
        """Convert an argument of a C function that has this class among its `argtypes`."""
        address, keeps = cls._convert(value, dtype)._reach()
        argument = _Argument(address)
        argument.keeps = keeps
        return argument

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"a {type(self).__name__} cannot be pickled: it is valid only here")

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: object) -> Any:
        return self

    def _type_name(self) -> str:
        return f"{type(self).__name__}[{'void' if self.dtype is None else self.dtype}]"


class _Specialized(GenericAlias):
    """A class with its element type, such as ``ZePtr[np.float32]``, which it checks."""

    def __getattribute__(self, name: str) -> Any:
        # An alias hands all other names on to its class.
        if name in ("dtype", "from_param"):
            return object.__getattribute__(self, name)
        return super().__getattribute__(name)

    @property
    def dtype(self) -> DType | None:
        return element_dtype(self.__args__[0])

    def from_param(self, value: object, /) -> ctypes.c_void_p:
        kind: Any = self.__origin__
        argument: ctypes.c_void_p = kind.from_param(value, self.dtype)
        return argument

    def __call__(self, *args: Any, **options: Any) -> Any:
        kind: Any = self.__origin__
        return kind._construct(self.dtype, *args, **options)

    def __instancecheck__(self, value: Any) -> bool:
        kind: Any = self.__origin__
        return isinstance(value, kind) and (self.dtype is None or value.dtype is self.dtype)
