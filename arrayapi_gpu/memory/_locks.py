"""Holding an array's memory in place for code that keeps only its address."""

from typing import Any

from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._pointers import Claim, ZePtr
from arrayapi_gpu._pointers.typed import U
from arrayapi_gpu._routines import addressing
from arrayapi_gpu.memory._allocation import tensor_argument
from arrayapi_gpu.pointers import pointer

# By the start of each locked storage.
locked: dict[ZePtr[Any], Claim] = {}


def lock(x: GPUArray[U], /) -> ZePtr[U]:
    """Keep the memory of `x` alive, in place and eager until `unlock`. Return ``pointer(x)``."""
    first = pointer(x)
    if x.size:
        assert isinstance(first.owner, Claim)
        locked.setdefault(first - first.offset, first.owner)
    return first


def unlock(x: GPUArray | ZePtr[Any], /) -> None:
    """End the lock on an array, given the array, a view of it, or what `lock` returned."""
    if (start := _start(x)) is None or (start and locked.pop(start, None) is None):
        raise ValueError("this memory is not locked")


def is_locked(x: GPUArray | ZePtr[Any], /) -> bool:
    """Whether `lock` holds this memory. Nothing is computed to find out."""
    return _start(x) in locked


def _start(x: GPUArray | ZePtr[Any]) -> ZePtr[Any] | None:
    return x - x.offset if isinstance(x, ZePtr) else addressing.storage_start(tensor_argument(x))
