"""Typed pointers and references, for C libraries and custom kernels.

Host and device addresses are different types, so they cannot be mixed up. Every class takes an
element type, as in ``ZePtr[np.float32]``, and works among a ctypes function's `argtypes`.
"""

from collections.abc import Sequence
from typing import SupportsIndex

from arrayapi_gpu._array import GPUArray, wrap
from arrayapi_gpu._layout import ShapeLike, as_ints, as_shape
from arrayapi_gpu._pointers import (
    ZE_NULL,
    HostPtr,
    HostRef,
    PtrOrZePtr,
    RefOrZeRef,
    ZePtr,
    ZeRef,
    ZeRefArray,
    ZeRefs,
)
from arrayapi_gpu._pointers.typed import Index, U
from arrayapi_gpu._routines import addressing
from arrayapi_gpu._runtime.device import Device, DeviceLike, get_device

__all__ = [
    "ZE_NULL",
    "HostPtr",
    "HostRef",
    "PtrOrZePtr",
    "RefOrZeRef",
    "ZePtr",
    "ZeRef",
    "ZeRefArray",
    "ZeRefs",
    "pointer",
    "unsafe_wrap",
]


def pointer(x: GPUArray[U], /, index: Index = 0) -> ZePtr[U]:
    """Point at the element of `x` at a position in C order, or at a tuple of indices.

    The pointer keeps the memory alive. Until it goes, all work on that memory is eager.
    """
    if isinstance(x, GPUArray) and not x.size and index == 0:
        return ZePtr(x)
    return ZeRefArray(x, index).pointer


def unsafe_wrap(
    ptr: PtrOrZePtr[U],
    /,
    shape: ShapeLike,
    *,
    owner: object = None,
    strides: Sequence[SupportsIndex] | None = None,
    device: DeviceLike | None = None,
) -> GPUArray[U]:
    """Make an array on the memory at `ptr`, with no copy. `strides` are in bytes.

    The array keeps `owner` alive, and whatever `ptr` does. It is on `device`, which by default
    is the pointer's own, the current one for a bare address, and the host for a `HostPtr`.
    """
    if not isinstance(ptr, PtrOrZePtr):
        raise TypeError(f"ptr must be a ZePtr or a HostPtr, got {type(ptr).__name__}")
    if ptr.dtype is None:
        raise TypeError("ptr is a void pointer; give it an element type with ptr.cast(dtype)")
    extents, steps = as_shape(shape), None if strides is None else as_ints(strides, "strides")
    if steps is not None and len(steps) != len(extents):
        raise ValueError(f"strides {steps} do not match shape {extents}")
    if device is None:
        device = "host" if isinstance(ptr, HostPtr) else ptr.device or get_device()
    return wrap(addressing.wrap(ptr, extents, steps, ptr.dtype, Device(device), owner))
