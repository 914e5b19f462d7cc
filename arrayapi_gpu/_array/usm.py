"""Sharing SYCL's unified shared memory (USM) with dpnp and other libraries built on dpctl."""

import sys
import weakref
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph import sharing
from arrayapi_gpu._graph.dispatch import require
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.sharing import Lease
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._runtime.device import Device, devices, get_device


@runtime_checkable
class UsmDriver(Protocol):
    def oneapi_id(self) -> int:
        """Return the device's number in DLPack."""

    def is_usm(self, address: int) -> bool: ...

    def common_queue(self) -> Any:
        """Return the queue that dpctl's libraries use for this device by default."""

    def queue_of(self, producer: Any) -> Any:
        """Return the queue of a USM array, or None if this device cannot use its memory."""

    def follow(self, peer: Any, shared: object) -> None:
        """For as long as `shared` lives, run work only after what `peer` was given earlier."""


# The interface has no way to tell us that its consumer is done.
_leases: weakref.WeakKeyDictionary[LazyTensor, Lease] = weakref.WeakKeyDictionary()


@cache
def driver_of(device: Device) -> UsmDriver | None:
    return device._driver if isinstance(device._driver, UsmDriver) else None


def is_usm(tensor: LazyTensor, driver: UsmDriver) -> bool:
    """Tell USM from the plain host memory that a CPU device can use as well."""
    unplaced = 0 in tensor.shape or not tensor.storage.node.stored
    return unplaced or driver.is_usm(place(tensor)[0])


def place(tensor: LazyTensor) -> tuple[int, int]:
    """Return a stored tensor's lowest address, and the bytes from there to its first element."""
    start = int(tensor.storage.node.value.pointer)
    layout, width = tensor.layout, tensor.dtype.itemsize
    if 0 in tensor.shape:
        # An empty view's offset may lie outside its storage.
        return start, 0
    low = layout.span()[0]
    return start + low * width, (layout.offset - low) * width


def lend(tensor: LazyTensor, driver: UsmDriver, peer: Any = None) -> Lease:
    """Hand a tensor's storage to a library that works on it through the queue `peer`."""
    lease = Lease(tensor.storage)
    driver.follow(driver.common_queue() if peer is None else peer, lease)
    return lease


def _in_usm(tensor: Tensor, attribute: str) -> tuple[LazyTensor, UsmDriver]:
    driver = driver_of(tensor.device)
    if driver is None or not isinstance(tensor, LazyTensor) or not is_usm(tensor, driver):
        raise AttributeError(f"this array on {tensor.device} is not in USM, so has no {attribute}")
    return tensor, driver


def as_dpnp(array: Any) -> Any:
    """Return ``__usm_ndarray__``, since dpnp refuses an interface with negative strides."""
    _in_usm(array._tensor, "__usm_ndarray__")
    if (library := sys.modules.get("dpnp.tensor")) is None:
        raise AttributeError("__usm_ndarray__ is for dpnp, which has not been imported")
    return library.from_dlpack(array)


def interface(tensor: Tensor) -> dict[str, Any]:
    """Return ``__sycl_usm_array_interface__``. The storage is shared from now on."""
    tensor, driver = _in_usm(tensor, "__sycl_usm_array_interface__")
    if tensor.storage not in _leases:
        _leases[tensor.storage] = lend(tensor, driver)
    address, skipped = place(tensor)
    return {
        "data": (address, not tensor.writable),
        "shape": tensor.shape,
        "strides": None if tensor.layout.is_dense() else tensor.layout.strides,
        "typestr": tensor.dtype.str,
        "offset": skipped // tensor.dtype.itemsize,
        "syclobj": driver.common_queue(),
        "version": 1,
    }


def find(
    wanted: Device | None, fits: Callable[[UsmDriver], bool]
) -> tuple[Device, UsmDriver] | None:
    """Pick the device for another library's USM: the wanted or current one, if that fits."""
    for device in (wanted or get_device(), *devices()):
        if (driver := driver_of(device)) is not None and fits(driver):
            return device, driver
    return None


def from_interface(producer: Any, wanted: Device | None) -> Tensor:
    """Make a tensor on the memory of an object with ``__sycl_usm_array_interface__``."""
    if (found := find(wanted, lambda each: each.queue_of(producer) is not None)) is None:
        raise BufferError(
            "this USM is not in the default context of any `sycl` device; copy it to NumPy first"
        )
    device, driver = found
    fields = producer.__sycl_usm_array_interface__
    (address, read_only), width = fields["data"], np.dtype(fields["typestr"]).itemsize
    strides = fields.get("strides")
    translated = {
        "data": (address + fields.get("offset", 0) * width, read_only),
        "shape": tuple(fields["shape"]),
        "strides": None if strides is None else tuple(stride * width for stride in strides),
        "typestr": fields["typestr"],
    }
    outline = np.asarray(SimpleNamespace(__array_interface__=translated, owner=producer))
    return borrow(outline, device, driver, driver.queue_of(producer))


def borrow(outline: NDArray[Any], device: Device, driver: UsmDriver, peer: Any) -> Tensor:
    """Make a tensor on USM. `outline` describes it and keeps it alive, but must not be read."""
    dtype = require(dt.as_dtype(outline.dtype), device)
    if not outline.dtype.isnative:
        raise BufferError(f"memory of dtype {outline.dtype.str} cannot be shared")
    if not outline.size:
        return LazyTensor.empty(device, outline.shape, dtype)
    assert device._runtime is not None
    outline = outline.view(dtype)
    node, layout = sharing.adopt(device._runtime, outline)
    driver.follow(peer, outline)
    return LazyTensor(device, node).view(layout, writable=outline.flags.writeable)
