"""The pointer and reference classes. Calling a union makes whichever member fits.

    RefOrZeRef = PtrOrZePtr | ZeRefs | HostRef
    PtrOrZePtr = ZePtr | HostPtr
    ZeRefs     = ZePtr | ZeRef

The unions are base classes, so that they can also be called and be ctypes `argtypes`.
"""

import ctypes
from functools import total_ordering
from typing import Any, Self, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_int, complaint
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._pointers import host_memory
from arrayapi_gpu._pointers.claims import Claim
from arrayapi_gpu._pointers.typed import (
    DeviceArray,
    ElementType,
    Index,
    T,
    Typed,
    U,
    check_element,
    element_dtype,
    element_position,
    is_device_array,
)

_HostObject: TypeAlias = "bytes | bytearray | memoryview | ctypes._CData | ctypes._CArgObject"
_ADDRESSES = 1 << 8 * ctypes.sizeof(ctypes.c_void_p)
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


@total_ordering
class PtrOrZePtr(RefOrZeRef[T]):
    """A `ZePtr` or a `HostPtr`. Arithmetic counts bytes."""

    __slots__ = ("allocation", "base_address", "device", "offset", "owner")

    # A backend's own object for the memory. It is None for a bare address.
    allocation: Any
    # Bytes from the start of the allocation, which is at `base_address` if it has an address.
    offset: int
    base_address: int | None
    # The `Device` whose memory this is, if that is known.
    device: Any
    # What keeps the memory alive.
    owner: object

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

    @classmethod
    def _make(
        cls,
        allocation: Any,
        offset: int,
        base_address: int | None,
        dtype: Any = None,
        owner: object = None,
        device: Any = None,
    ) -> Self:
        made = _new(cls)
        made.allocation, made.offset, made.base_address = allocation, offset, base_address
        made.dtype, made.owner, made.device = dtype, owner, device
        return made

    @classmethod
    def _at(cls, address: SupportsIndex, dtype: DType | None, owner: object = None) -> Self:
        if not 0 <= (number := as_int(address, "address")) < _ADDRESSES:
            raise ValueError(f"{number} is not an address")
        return cls._make(None, 0, number, dtype, owner)

    def owned_by(self, owner: object, device: Any = None) -> Self:
        """Return the same pointer, keeping `owner` alive in place of its present owner."""
        return self._make(
            self.allocation, self.offset, self.base_address, self.dtype, owner, device
        )

    def keeper(self, *others: object) -> object:
        """Return what keeps `others` and the memory alive, even past `memory.free`.

        Raise if it has been freed already.
        """
        return self.owner.copy(*others) if isinstance(self.owner, Claim) else (self.owner, *others)

    def _typed(self, dtype: DType | None) -> Any:
        check_element(self.dtype, dtype)
        return self if dtype is None or dtype is self.dtype else self._cast(dtype)

    def _cast(self, element: Any) -> Any:
        cast = self + 0
        cast.dtype = element_dtype(element)
        return cast

    def _reach(self) -> tuple[int, object]:
        return self.address, self.keeper(self.allocation)

    @property
    def address(self) -> int:
        """The address as an integer, which is also what ``int()`` gives."""
        if self.base_address is None:
            raise TypeError(
                "this pointer is a buffer and an offset, with no address: its device lacks shared "
                "virtual memory, or the buffer was already shared with another library"
            )
        return (self.base_address + self.offset) % _ADDRESSES

    def __int__(self) -> int:
        return self.address

    def __bool__(self) -> bool:
        return self.base_address is None or self.address != 0

    def __add__(self, nbytes: SupportsIndex) -> Self:
        offset = self.offset + as_int(nbytes, "nbytes")
        return self._make(
            self.allocation, offset, self.base_address, self.dtype, self.owner, self.device
        )

    __radd__ = __add__
    # NumPy's integers then leave `n + p` to `__radd__`.
    __array_ufunc__ = None

    @overload
    def __sub__(self, other: Self) -> int: ...
    @overload
    def __sub__(self, other: SupportsIndex) -> Self: ...
    def __sub__(self, other: Any) -> Any:
        if not isinstance(other, PtrOrZePtr):
            return self + -as_int(other, "other")
        if type(other) is not type(self):
            raise TypeError("a host pointer and a device pointer cannot be compared")
        (space, position), (other_space, other_position) = self._place(), other._place()
        if space != other_space:
            raise ValueError("pointers with no address compare only within one buffer")
        return position - other_position

    def _place(self) -> tuple[int | None, int]:
        if self.base_address is None:
            return id(self.allocation), self.offset
        return None, self.address

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._place() == other._place()

    def __hash__(self) -> int:
        # Without the buffer, which `memory.free` takes away.
        return hash(self._place()[1])

    def __lt__(self, other: Self) -> bool:
        return self - other < 0 if isinstance(other, PtrOrZePtr) else NotImplemented

    def __repr__(self) -> str:
        place = f"buffer + {self.offset}" if self.base_address is None else hex(self.address)
        return f"{self._type_name()}({place}{f' on {self.device}' if self.device else ''})"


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
