"""Holding an array's memory in place for code that keeps only its address."""

from typing import Any

from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._array.arguments import tensor_argument
from arrayapi_gpu._pointers import Claim, ZePtr
from arrayapi_gpu._pointers.typed import U
from arrayapi_gpu._routines import addressing
from arrayapi_gpu.pointers import pointer

# What `lock` returned, by the identity of the memory that this keeps alive.
locked: dict[int, ZePtr[Any]] = {}


def lock(x: GPUArray[U], /) -> ZePtr[U]:
    """Keep the memory of `x` alive, in place and eager until `unlock`. Return ``pointer(x)``."""
    first = pointer(x)
    if x.size:
        locked.setdefault(id(addressing.memory_of(first)), first)
    return first


def unlock(x: GPUArray | ZePtr[Any], /) -> None:
    """End the lock on an array, given the array, a view of it, or a pointer into it."""
    is_empty = not x if isinstance(x, ZePtr) else 0 in tensor_argument(x).shape
    if not is_empty and locked.pop(_key(x), None) is None:
        raise ValueError("this memory is not locked")


def is_locked(x: GPUArray | ZePtr[Any], /) -> bool:
    """Whether `lock` holds this memory. Nothing is computed to find out."""
    return _key(x) in locked


def _key(x: GPUArray | ZePtr[Any]) -> int:
    memory = addressing.memory_of(x if isinstance(x, ZePtr) else tensor_argument(x))
    if memory is None and isinstance(x, ZePtr) and x.base_address is not None:
        # C code hands back a bare address.
        distances = {abs(x - each): key for key, each in locked.copy().items() if _holds(each, x)}
        if distances:
            return distances[min(distances)]
    return id(memory)


def _holds(lock: ZePtr[Any], other: ZePtr[Any]) -> bool:
    assert isinstance(lock.owner, Claim)
    start = lock.base_address
    return start is not None and 0 <= other.address - start < lock.owner.nbytes
