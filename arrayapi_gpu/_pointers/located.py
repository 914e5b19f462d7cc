"""What a pointer is on either side: a place in memory, with arithmetic and an order."""

import ctypes
from functools import total_ordering
from typing import Any, Self, SupportsIndex, overload

from arrayapi_gpu._arguments import as_int
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._pointers.claims import Claim
from arrayapi_gpu._pointers.typed import T, Typed, check_element, element_dtype

_ADDRESSES = 1 << 8 * ctypes.sizeof(ctypes.c_void_p)
_new = object.__new__


@total_ordering
class Located(Typed[T]):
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
        if not isinstance(other, Located):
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
        return self - other < 0 if isinstance(other, Located) else NotImplemented

    def __repr__(self) -> str:
        place = f"buffer + {self.offset}" if self.base_address is None else hex(self.address)
        return f"{self._type_name()}({place}{f' on {self.device}' if self.device else ''})"
