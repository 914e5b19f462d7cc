"""From tensors to pointers and back, with no copy."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph import sharing
from arrayapi_gpu._graph.dispatch import require, tensor_type
from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Layout, Shape, c_strides
from arrayapi_gpu._pointers import ZE_NULL, Claim, HostPtr, PtrOrZePtr, ZePtr
from arrayapi_gpu._pointers.host_memory import bytes_at
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu._runtime.pool import Allocator
from arrayapi_gpu.backends import AddressableMemory, KernelDriver


def address_allocator(device: Device) -> Allocator | None:
    """Return the allocator that gives addresses, if the device's usual one does not."""
    driver = device._driver
    if driver.info.shares_host_memory or not isinstance(driver, AddressableMemory):
        return None
    return driver.allocate_addressable if driver.has_addresses else None


def _is_unified(tensor: LazyTensor) -> bool:
    node = tensor.storage.node
    owner = node.value.pointer.owner if node.stored else None
    return isinstance(owner, Claim) and owner.unified


def host_array(tensor: Tensor) -> NDArray[Any]:
    """Return a NumPy array on the tensor's memory, or raise `BufferError`."""
    if isinstance(tensor, LazyTensor) and _is_unified(tensor) and 0 not in tensor.shape:
        array = sharing.host_view(tensor.storage, tensor.layout)
        array.flags.writeable = tensor.writable
        return array
    return tensor.to_host(share=True)


def _whole(array: NDArray[Any]) -> NDArray[Any]:
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


def memory_of(source: Tensor | ZePtr[Any]) -> object:
    """Return what all views of an array and all pointers from them have in common, or None.

    An address would not do: different imports can start in one aligned block.
    """
    if isinstance(source, ZePtr):
        held = source.owner.held if isinstance(source.owner, Claim) else None
        if isinstance(held, sharing.Lease):
            return held.buffer
        return held if isinstance(held, np.ndarray) else None
    if not isinstance(source, LazyTensor):
        return _whole(source.to_host(share=True))
    node = source.storage.node
    return node.value if node.stored else None


def pointer(tensor: Tensor, index: tuple[int, ...] | None) -> ZePtr[Any]:
    """Point at one element or, for None, at all in C order. It keeps them alive, and eager."""
    if 0 in tensor.shape:
        return ZE_NULL.cast(tensor.dtype).owned_by(Claim(tensor, 0), tensor.device)
    width = tensor.dtype.itemsize
    if isinstance(tensor, LazyTensor):
        _check_dense(index is not None or tensor.layout.is_dense())
        strides = tuple(stride * width for stride in tensor.layout.strides)
        first = _storage_pointer(tensor) + tensor.layout.offset * width
    else:
        array = tensor.to_host(share=True)
        _check_dense(index is not None or array.flags.c_contiguous)
        strides, (low, high) = array.strides, byte_bounds(whole := _whole(array))
        claim = Claim(whole, high - low, writable=array.flags.writeable)
        first = ZePtr.into(HostPtr(low, whole), low).owned_by(claim, tensor.device)
        first += HostPtr.of(array).address - low
    return first.cast(tensor.dtype) + sum(map(int.__mul__, index or (), strides))


def _check_dense(dense: bool) -> None:
    if not dense:
        raise ValueError(
            "only a C-contiguous array stands for a pointer; copy it, or take pointer(x) and "
            "mind its strides"
        )


def _storage_pointer(tensor: LazyTensor) -> ZePtr[Any]:
    storage = tensor.storage
    with lock:
        if allocator := address_allocator(tensor.device):
            sharing.give_address(storage, allocator)
        lease = sharing.Lease(storage)
        claim = Claim(
            lease, storage.node.nbytes, unified=_is_unified(tensor), writable=tensor.writable
        )
    return lease.pointer.owned_by(claim, tensor.device)


def check_usable(pointer: ZePtr[Any], device: Device) -> None:
    """Raise unless the kernels of `device` can take `pointer`, as far as can be told."""
    pointer.keeper()
    if pointer.device not in (None, device):
        raise ValueError(f"this pointer is to the memory of {pointer.device}, not of {device}")
    driver = device._driver
    if pointer and pointer.allocation is None and not driver.info.shares_host_memory:
        if isinstance(driver, AddressableMemory) and not driver.has_addresses:
            raise ValueError(f"{device} has no addresses, so it cannot use {pointer}")
        if hasattr(driver, "is_usm") and not driver.is_usm(pointer.address):
            raise ValueError(f"{pointer} is not in the memory of {device}")


def wrap(
    first: PtrOrZePtr[Any],
    shape: Shape,
    strides: Shape | None,
    dtype: DType,
    device: Device,
    owner: object,
) -> Tensor:
    """Make a tensor on the memory at `first`, which keeps that and `owner`. Strides are bytes."""
    held, width = first.keeper(first.allocation, owner), require(dtype, device).itemsize
    if 0 in shape:
        return tensor_type(device).empty(device, shape, dtype)
    if not first:
        raise ValueError("a null pointer has no memory to wrap")
    steps = (
        c_strides(shape) if strides is None else sharing.strides_in_elements(shape, strides, width)
    )
    if steps is None or ((first.base_address or 0) + first.offset) % width:
        raise ValueError(f"the pointer and the strides must be multiples of {width} for {dtype}")
    layout = Layout(shape, steps, 0)
    low, high = layout.span()
    lowest, nbytes = first + low * width, (high - low + 1) * width
    if isinstance(held, Claim):
        held.check(lowest.offset, nbytes)
    writable = not isinstance(held, Claim) or held.writable
    driver = device._driver
    known = isinstance(first, ZePtr) and first.allocation is not None and first.device is device
    if known and isinstance(driver, KernelDriver) and not first.offset % width:
        start = first.owned_by(held)
    elif driver.info.shares_host_memory and _is_on_host(first):
        memory = bytes_at(lowest.address, nbytes, held)
        if not writable:
            memory.flags.writeable = False
        array = np.ndarray(shape, dtype, memory, -low * width, tuple(n * width for n in steps))
        return tensor_type(device).from_host(device, array, share=True)
    elif isinstance(first, ZePtr) and isinstance(driver, KernelDriver):
        check_usable(first, device)
        # The claim's bounds do not hold for this pointer's offset, so it is only kept.
        start = ZePtr(lowest.address).owned_by((held,)) + -low * width
    else:
        raise ValueError(f"{device} cannot use this memory without a copy")
    assert isinstance(start, ZePtr)
    node, layout = sharing.borrow(start, layout, dtype)
    return LazyTensor(device, node).view(layout, writable=writable)


def _is_on_host(pointer: PtrOrZePtr[Any]) -> bool:
    return pointer.device is None or pointer.device._driver.info.shares_host_memory
