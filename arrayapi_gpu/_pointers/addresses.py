"""Typed pointers. Host and device addresses are different types, so they cannot be mixed up."""

from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Any, Generic, Self, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

__all__ = ["HostPtr", "PtrOrZePtr", "ZePtr"]

T = TypeVar("T", bound=np.generic)


@dataclass(frozen=True)
class ZePtr(Generic[T]):
    """A place in device memory: a backend's allocation, and a byte offset into it."""

    allocation: Any
    offset: int = 0
    base_address: int | None = None

    @staticmethod
    def into(allocation: Any, address: int | None = None) -> "ZePtr[Any]":
        """For backends: point at the start of `allocation`, which is at `address` if it has one."""
        return ZePtr(allocation, 0, address)

    def __add__(self, nbytes: int) -> Self:
        return replace(self, offset=self.offset + nbytes)


@dataclass(frozen=True)
class HostPtr(Generic[T]):
    """An address in host memory. It keeps `owner`, whose memory that is, alive."""

    address: int
    owner: object = field(default=None, compare=False, repr=False)

    @staticmethod
    def of(array: NDArray[T]) -> "HostPtr[T]":
        """Point at the first element of a NumPy array."""
        return HostPtr(array.__array_interface__["data"][0], array)

    def __add__(self, nbytes: int) -> Self:
        return replace(self, address=self.address + nbytes)

    def as_bytes(self, nbytes: int) -> NDArray[np.uint8]:
        """View the next `nbytes` with no copy."""
        interface = {"data": (self.address, False), "shape": (nbytes,), "typestr": "|u1"}
        return np.asarray(SimpleNamespace(__array_interface__=interface, owner=self.owner))


PtrOrZePtr: TypeAlias = ZePtr[T] | HostPtr[T]
