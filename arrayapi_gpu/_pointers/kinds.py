"""The pointer and reference classes. Calling a union makes whichever member fits.

    RefOrZeRef = PtrOrZePtr | ZeRefs | HostRef
    PtrOrZePtr = ZePtr | HostPtr
    ZeRefs     = ZePtr | ZeRef

The unions are base classes, so that they can also be called and be ctypes `argtypes`.
"""

import ctypes
from typing import Any, Self, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import complaint
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._pointers import host_memory
from arrayapi_gpu._pointers.claims import Claim
from arrayapi_gpu._pointers.located import Located
from arrayapi_gpu._pointers.typed import (
    DeviceArray,
    ElementType,
    Index,
    T,
    Typed,
    U,
    check_element,
    element_position,
    is_device_array,
)

_HostObject: TypeAlias = "bytes | bytearray | memoryview | ctypes._CData | ctypes._CArgObject"
_new = object.__new__


class RefOrZeRef(Typed[T]):
    """A reference to one element, on the host or on a device. Making one transfers nothing."""

    __slots__ = ()

    @overload
    def __new__(cls, source: "ZePtr[T]", /) -> "ZePtr[T]": ...
    @overload
    def __new__(cls, source: "HostPtr[T] | ctypes._CArgObject", /) -> "HostPtr[T]": ...
    @overload
    def __new__(cls, source: "ZeRefArray[T] | DeviceArray[T]", /) -> "ZeRefArray[T]": ...
    @overload
    def __new__(cls, source: "ZeRef[T]", /) -> "ZeRef[T]": ...
    @overload
    def __new__(
        cls, source: "HostRef[T] | NDArray[T] | T | complex | ctypes._CData", /
    ) -> "HostRef[T]": ...
    def __new__(cls, source: Any, /) -> Any:
        return cls._construct(None, source)

    @classmethod
    def _convert(cls, source: Any, dtype: DType | None) -> Any:
        if isinstance(source, PtrOrZePtr):
            return source._typed(dtype)
        if isinstance(source, host_memory.C_POINTERS):
            return HostPtr._convert(source, dtype)
        on_device = isinstance(source, ZeRef) or is_device_array(source)
        return (ZeRef if on_device else HostRef)._convert(source, dtype)


class ZeRefs(RefOrZeRef[T]):
    """A `ZePtr` or a `ZeRef`: anything that refers to device memory."""

    __slots__ = ()

    @overload
    def __new__(cls, source: "ZePtr[T]", /) -> "ZePtr[T]": ...
    @overload
    def __new__(cls, source: "ZeRef[T] | DeviceArray[T]", /) -> "ZeRef[T]": ...
    def __new__(cls, source: Any, /) -> Any:
        return cls._construct(None, source)

    @classmethod
    def _convert(cls, source: Any, dtype: DType | None) -> Any:
        return source._typed(dtype) if isinstance(source, ZePtr) else ZeRef._convert(source, dtype)


class PtrOrZePtr(RefOrZeRef[T], Located[T]):
    """A `ZePtr` or a `HostPtr`. Arithmetic counts bytes."""

    __slots__ = ()

    @overload
    def __new__(cls, source: "ZeRefs[T] | DeviceArray[T]", /) -> "ZePtr[T]": ...
    @overload
    def __new__(
        cls, source: "HostPtr[T] | HostRef[T] | NDArray[T] | _HostObject", /
    ) -> "HostPtr[T]": ...
    def __new__(cls, source: Any, /) -> Any:
        return cls._construct(None, source)

    @classmethod
    def _convert(cls, source: Any, dtype: DType | None) -> Any:
        if isinstance(source, ZeRefs) or is_device_array(source):
            return ZePtr._convert(source, dtype)
        if not isinstance(source, RefOrZeRef) and host_memory.locate(source) is None:
            raise TypeError(f"expected host or device memory, got {type(source).__name__}")
        return HostPtr._convert(source, dtype)


class ZePtr(PtrOrZePtr[T], ZeRefs[T]):
    """A pointer to device memory: ``ZePtr[np.float32](address)``, or see `pointer`."""

    __slots__ = ()
    __match_args__ = ("allocation", "offset")

    def __new__(cls, source: "int | np.integer | ZeRefs[T] | DeviceArray[T]", /) -> Self:
        made: Self = cls._construct(None, source)
        return made

    @classmethod
    def _construct(cls, dtype: DType | None, source: Any) -> Any:
        is_address = isinstance(source, int | np.integer)
        return cls._at(source, dtype) if is_address else cls._convert(source, dtype)

    @classmethod
    def _convert(cls, source: Any, dtype: DType | None) -> Any:
        if isinstance(source, ZeRef):
            source = source.pointer
        elif is_device_array(source):
            check_element(source.dtype, dtype)
            source = source.__ze_pointer__(None)
        if not isinstance(source, ZePtr):
            raise TypeError(f"expected device memory, got {type(source).__name__}")
        return source._typed(dtype)

    @staticmethod
    def into(allocation: Any, address: int | None = None) -> "ZePtr[Any]":
        """For backends: point at the start of `allocation`, which is at `address` if it has one."""
        return ZePtr._make(allocation, 0, address)

    @overload
    def cast(self, element: ElementType[U], /) -> "ZePtr[U]": ...
    @overload
    def cast(self, element: None, /) -> "ZePtr[np.void]": ...
    def cast(self, element: Any, /) -> Any:
        """Return the same place with another element type, or with None, void."""
        return self._cast(element)


class HostPtr(PtrOrZePtr[T]):
    """A pointer to host memory, from an address, a NumPy array, a buffer or a ctypes pointer."""

    __slots__ = ()

    def __new__(
        cls,
        source: "int | np.integer | HostPtr[T] | HostRef[T] | NDArray[T] | _HostObject",
        /,
        owner: object = None,
    ) -> Self:
        made: Self = cls._construct(None, source, owner)
        return made

    @classmethod
    def _construct(cls, dtype: DType | None, source: Any, owner: object = None) -> Any:
        if isinstance(source, int | np.integer):
            return cls._at(source, dtype, owner)
        made = cls._convert(source, dtype)
        return made if owner is None else made.owned_by(made.keeper(owner))

    @classmethod
    def _convert(cls, source: Any, dtype: DType | None) -> Any:
        if isinstance(source, HostRef):
            source = source.pointer
        if not isinstance(source, HostPtr):
            if (found := host_memory.locate(source)) is None:
                raise TypeError(f"expected host memory, got {type(source).__name__}")
            source = cls._at(*found)
        return source._typed(dtype)

    @staticmethod
    def of(array: NDArray[U]) -> "HostPtr[U]":
        """Point at the first element of a NumPy array, whatever its strides."""
        return HostPtr._make(None, 0, host_memory.address_of(array), array.dtype, array)

    @overload
    def cast(self, element: ElementType[U], /) -> "HostPtr[U]": ...
    @overload
    def cast(self, element: None, /) -> "HostPtr[np.void]": ...
    def cast(self, element: Any, /) -> Any:
        """Return the same place with another element type, or with None, void."""
        return self._cast(element)

    def as_bytes(self, nbytes: int) -> NDArray[np.uint8]:
        """View the next `nbytes` with no copy."""
        if isinstance(self.owner, Claim):
            self.owner.check(self.offset, nbytes)
        return host_memory.bytes_at(self.address, nbytes, self.keeper())

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        # ctypes takes this for any `void *`, which a `ZePtr` must not pass as.
        return self.from_param(self)


ZE_NULL: ZePtr[Any] = ZePtr(0)


class ZeRef(ZeRefs[T]):
    """A reference to one element on a device: what a `ZePtr` points at, or an array's first."""

    __slots__ = ("_pointer",)

    _pointer: ZePtr[T] | None

    @overload
    def __new__(cls, source: DeviceArray[T], /) -> "ZeRefArray[T]": ...
    @overload
    def __new__(cls, source: ZeRefs[T], /) -> "ZeRef[T]": ...
    def __new__(cls, source: Any, /) -> Any:
        return cls._construct(None, source)

    @classmethod
    def _convert(cls, source: Any, dtype: DType | None) -> Any:
        if is_device_array(source):
            return ZeRefArray._construct(dtype, source)
        if isinstance(source, ZeRef):
            check_element(source.dtype, dtype)
            return source
        made = _new(ZeRef)
        made._pointer = ZePtr._convert(source, dtype)
        made.dtype = made._pointer.dtype
        return made

    @property
    def pointer(self) -> ZePtr[T]:
        assert self._pointer is not None
        return self._pointer

    @property
    def device(self) -> Any:
        return self.pointer.device

    def _reach(self) -> tuple[int, object]:
        return self.pointer._reach()

    def __repr__(self) -> str:
        return f"ZeRef({self.pointer})"


class ZeRefArray(ZeRef[T]):
    """A reference to the element of `array` at a position in C order, or at a tuple of indices."""

    __slots__ = ("array", "index")

    array: DeviceArray[T]
    index: tuple[int, ...]

    def __new__(cls, array: DeviceArray[T], index: Index = 0) -> Self:
        made: Self = cls._construct(None, array, index)
        return made

    @classmethod
    def _construct(cls, dtype: DType | None, array: Any, index: Index = 0) -> Any:
        if not is_device_array(array):
            raise TypeError(complaint(array, "array", "a GPUArray"))
        check_element(array.dtype, dtype)
        made = _new(ZeRefArray)
        made.array, made.index = array, element_position(index, array.shape)
        made.dtype, made._pointer = array.dtype, None
        return made

    @property
    def pointer(self) -> ZePtr[T]:
        # Until someone has the address, nothing can tell that the array is still lazy.
        if self._pointer is None:
            self._pointer = self.array.__ze_pointer__(self.index)
        return super().pointer

    @property
    def device(self) -> Any:
        return self.array.device

    @property
    def value(self) -> T:
        """The element. Reading or setting it is a transfer."""
        return np.asarray(self.array[self.index])[()]  # type: ignore[return-value]

    @value.setter
    def value(self, value: complex | np.generic) -> None:
        self.array[self.index] = value

    def __repr__(self) -> str:
        return f"{self._type_name()}(element {self.index} of {self.array.shape} on {self.device})"


class HostRef(RefOrZeRef[T]):
    """A reference to a copy of a number, or to the first element of a NumPy array."""

    __slots__ = ("_cell",)

    _cell: NDArray[T]

    def __new__(cls, source: "HostRef[T] | NDArray[T] | T | complex | ctypes._CData", /) -> Self:
        made: Self = cls._construct(None, source)
        return made

    @classmethod
    def _convert(cls, source: Any, dtype: DType | None) -> Any:
        cell = source._cell if isinstance(source, HostRef) else host_memory.cell(source, dtype)
        check_element(cell.dtype, dtype)
        made = _new(HostRef)
        made._cell, made.dtype = cell, dt.as_dtype(cell.dtype)
        return made

    @property
    def pointer(self) -> HostPtr[T]:
        return HostPtr(self._cell)

    @property
    def value(self) -> T:
        """The element, as C code has left it."""
        return self._cell[()]  # type: ignore[return-value]

    @value.setter
    def value(self, value: complex | np.generic) -> None:
        self._cell[()] = value

    def _reach(self) -> tuple[int, object]:
        return self.pointer._reach()

    def __repr__(self) -> str:
        return f"{self._type_name()}({self.value})"
