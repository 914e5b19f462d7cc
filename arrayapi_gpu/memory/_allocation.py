"""Allocating each kind of memory, as raw pointers and as arrays."""

import math
from functools import cache
from typing import Any, Literal, SupportsIndex, TypeAlias, get_args, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_count
from arrayapi_gpu._array import GPUArray, wrap
from arrayapi_gpu._array.arguments import tensor_argument
from arrayapi_gpu._errors import DeviceError
from arrayapi_gpu._graph.dispatch import fit
from arrayapi_gpu._layout import ShapeLike, as_shape
from arrayapi_gpu._namespace import creation
from arrayapi_gpu._pointers import Claim, HostPtr, PtrOrZePtr, ZePtr
from arrayapi_gpu._pointers.typed import ElementType, U, element_dtype
from arrayapi_gpu._routines import addressing
from arrayapi_gpu._runtime.device import Device, DeviceLike, device_or_current
from arrayapi_gpu._runtime.pool import Pool
from arrayapi_gpu.backends import PinnedMemory, UnifiedMemory

OnDevice: TypeAlias = Literal["device", "unified"]
OnHost: TypeAlias = Literal["pinned", "host"]

# What `allocate` has handed out and `free` has not had back.
unfreed: dict[PtrOrZePtr[Any], PtrOrZePtr[Any]] = {}


@cache
def pool_of(device: Device) -> Pool:
    # Where a namespace allocates the arrays, the pool serves only this module.
    return Pool(device._driver) if device._runtime is None else device._runtime.pool


def _reserve(nbytes: int, kind: str, device: Device) -> PtrOrZePtr[Any]:
    """Return memory that goes with the last pointer to it."""
    kinds = (*get_args(OnDevice), *get_args(OnHost))
    if kind not in kinds:
        raise ValueError(f"kind must be one of {kinds}, got {kind!r}")
    if kind in get_args(OnHost):
        host = _pin(nbytes, device if kind == "pinned" else Device("host"))
        return HostPtr(host.address, Claim(host, nbytes))
    driver, allocator = device._driver, addressing.address_allocator(device)
    if kind == "unified":
        if not (device.supports_unified and isinstance(driver, UnifiedMemory)):
            raise DeviceError(
                f"{device} ({device.name}) has no unified memory; use kind='pinned' and copyto"
            )
        allocator = driver.allocate_unified
    buffer = pool_of(device).allocate(nbytes, allocator)
    # The block's last user may still be queued, and its next need not go through that queue.
    driver.synchronize()
    return buffer.pointer.owned_by(Claim(buffer, nbytes, unified=kind == "unified"), device)


def _pin(nbytes: int, device: Device) -> HostPtr[Any]:
    driver = device._driver
    if not isinstance(driver, PinnedMemory):
        raise DeviceError(f"{device} ({device.name}) has no pinned memory; use kind='host'")
    if nbytes > (most := driver.info.max_allocation_bytes):
        raise MemoryError(f"{device} cannot pin {nbytes:,} bytes; the most at once is {most:,}")
    return driver.allocate_pinned(nbytes or 1)


@overload
def allocate(
    count: SupportsIndex,
    /,
    dtype: ElementType[U],
    *,
    kind: OnDevice = "device",
    device: DeviceLike | None = None,
) -> ZePtr[U]: ...
@overload
def allocate(
    count: SupportsIndex,
    /,
    dtype: ElementType[U],
    *,
    kind: OnHost,
    device: DeviceLike | None = None,
) -> HostPtr[U]: ...
@overload
def allocate(
    count: SupportsIndex, /, *, kind: OnDevice = "device", device: DeviceLike | None = None
) -> ZePtr[np.void]: ...
@overload
def allocate(
    count: SupportsIndex, /, *, kind: OnHost, device: DeviceLike | None = None
) -> HostPtr[np.void]: ...
def allocate(
    count: SupportsIndex,
    /,
    dtype: Any = None,
    *,
    kind: str = "device",
    device: DeviceLike | None = None,
) -> Any:
    """Allocate `count` uninitialized elements or, with no `dtype`, bytes, until `free`."""
    element = element_dtype(dtype)
    nbytes = as_count(count, "count") * (1 if element is None else element.itemsize)
    untyped: Any = _reserve(nbytes, kind, device_or_current(device))
    pointer = untyped.cast(element)
    unfreed[pointer] = pointer
    return pointer


def free(ptr: PtrOrZePtr[Any], /) -> None:
    """Give back what `allocate` returned. Arrays that wrap it stay valid until they go."""
    if not isinstance(ptr, PtrOrZePtr):
        raise TypeError(f"ptr must be a ZePtr or a HostPtr, got {type(ptr).__name__}")
    if not ptr:
        return
    # This refuses a freed pointer even if its address has since been handed out again.
    ptr.keeper()
    if (original := unfreed.pop(ptr, None)) is None:
        raise ValueError(f"{ptr} is not what allocate returned, or has been freed already")
    assert isinstance(original.owner, Claim)
    original.owner.held = None
    # Otherwise the caller's variable would keep the driver from getting the memory back.
    original.allocation = object()
    if ptr.owner is original.owner:
        ptr.allocation = original.allocation


@overload
def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    *,
    kind: OnDevice = "device",
    device: DeviceLike | None = None,
) -> GPUArray: ...
@overload
def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    *,
    kind: OnHost,
    device: DeviceLike | None = None,
) -> NDArray[Any]: ...
def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    *,
    kind: str = "device",
    device: DeviceLike | None = None,
) -> Any:
    """Return an uninitialized array: a `GPUArray`, or in pinned or host memory a NumPy array."""
    if kind == "device":
        return creation.empty(shape, dtype=dtype, device=device)
    target, extents = device_or_current(device), as_shape(shape)
    defaulted = dtype is None or dtype is float or dtype is complex
    element = fit(dt.as_dtype(dtype or float), target) if defaulted else dt.as_dtype(dtype)
    nbytes = math.prod(extents) * element.itemsize
    pointer = _reserve(nbytes, kind, target)
    if isinstance(pointer, HostPtr):
        return pointer.as_bytes(nbytes).view(element).reshape(extents)
    return wrap(addressing.wrap(pointer, extents, None, element, target, None))


def host_view(x: GPUArray[U], /) -> NDArray[U]:
    """Return a NumPy array on the memory of `x`, which must be unified or on a CPU."""
    return addressing.host_array(tensor_argument(x))
