"""Exchanging memory with other libraries through DLPack."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_copy
from arrayapi_gpu._array import capsules, usm
from arrayapi_gpu._array.capsules import Memory
from arrayapi_gpu._graph.dispatch import fit
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.sharing import Lease, element_strides
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import as_ints
from arrayapi_gpu._pointers import HostPtr
from arrayapi_gpu._routines import transfer
from arrayapi_gpu._routines.partition import is_cpu
from arrayapi_gpu._runtime.device import Device, get_device

_CPU, _OPENCL, _ONEAPI = capsules.CPU, 4, 14
# Ordinary memory, and that pinned by CUDA or ROCm.
_HOST_TYPES = (1, 3, 11)


class CopyNeededError(BufferError, ValueError):
    """``copy=False`` cannot be honoured. The standard names both exceptions for that."""


def device_code(device: Device) -> tuple[int, int]:
    if (driver := usm.driver_of(device)) is not None:
        return _ONEAPI, driver.oneapi_id()
    return _CPU if is_cpu(device) else (_OPENCL, device.index)


def _as_code(dl_device: tuple[Any, int]) -> tuple[int, int]:
    kind, number = dl_device
    return getattr(kind, "value", kind), number


def export(
    tensor: Tensor,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    """Return a capsule on the tensor's own device or on the CPU. No work on it is in flight."""
    own, copy = device_code(tensor.device), as_copy(copy)
    wanted = own if dl_device is None else _as_code(dl_device)
    if stream is not None and own[0] != _ONEAPI:
        raise ValueError("stream must be None: all work on an exported array is complete")
    if wanted not in (own, _CPU):
        raise BufferError(
            f"an array on {tensor.device} can be exported to its own DLPack device {own} "
            f"or to the CPU {_CPU}, not to {wanted}"
        )
    versioned = (
        as_ints(() if max_version is None else max_version, "max_version") >= capsules.VERSION[:1]
    )
    download = wanted == _CPU and not is_cpu(tensor.device)
    if download:
        obstacle = f"the host cannot reach the memory of {tensor.device}"
    else:
        obstacle = _obstacle(tensor, versioned, wanted)
    if obstacle and copy is False:
        raise CopyNeededError(f"copy=False, but {obstacle}")
    if download:
        tensor = transfer.move(tensor, Device("host"))
    elif copy or obstacle:
        tensor = tensor.astype(tensor.dtype)
    return capsules.make(
        tensor,
        _host_memory(tensor) if wanted == _CPU else _device_memory(tensor, stream),
        versioned=versioned,
        writable=tensor.writable,
        copied=bool(copy or obstacle),
    )


def _obstacle(tensor: Tensor, versioned: bool, wanted: tuple[int, int]) -> str:
    """Say why a capsule cannot describe the tensor's own memory, if it cannot."""
    if not (versioned or tensor.writable):
        return "the array is read-only, which a capsule can say only with max_version=(1, 0)"
    if not isinstance(tensor, LazyTensor) and element_strides(tensor.to_host(share=True)) is None:
        return "the array's strides are not whole numbers of elements"
    driver = usm.driver_of(tensor.device) if wanted != _CPU else None
    if driver and isinstance(tensor, LazyTensor) and not usm.is_usm(tensor, driver):
        return "the array is in the host's ordinary memory, not in USM"
    return ""


def _host_memory(tensor: Tensor) -> Memory:
    array = tensor.to_host(share=True)
    strides = element_strides(array)
    assert strides is not None
    return Memory(_CPU, HostPtr.of(array).address, 0, strides, array)


def _device_memory(tensor: Tensor, stream: Any) -> Memory:
    code = device_code(tensor.device)
    if isinstance(tensor, LazyTensor):
        _, strides, offset = tensor.layout
        if (driver := usm.driver_of(tensor.device)) is not None:
            lease = usm.lend(tensor, driver, stream)
            return Memory(code, *usm.place(tensor), strides, lease)
        if 0 in tensor.shape:
            return Memory(code, 0, 0, strides, None)
        lease = Lease(tensor.storage)
        if handle := getattr(lease.pointer.allocation, "int_ptr", None):
            byte_offset = lease.pointer.offset + offset * tensor.dtype.itemsize
            return Memory(code, handle, byte_offset, strides, lease)
    raise BufferError(f"{tensor.device} has no OpenCL buffers to export; pass dl_device={_CPU}")


def consume(producer: Any, device: Device | None, copy: bool | None) -> Tensor:
    """Make a tensor of one of ours, or of anything that has DLPack's two methods."""
    if isinstance(producer, Tensor):
        return _from_tensor(producer, device, copy)
    if type(producer) is np.ndarray:
        return _from_host(np.from_dlpack(producer), device, copy)
    kind, number = _as_code(producer.__dlpack_device__())
    if kind == _ONEAPI and (tensor := _from_oneapi(producer, number, device, copy)) is not None:
        return _from_tensor(tensor, device, copy)
    # An OpenCL capsule is of use only if it turns out to be ours.
    if kind in (*_HOST_TYPES, _OPENCL):
        capsule = _request(producer, copy)
        if (tensor := capsules.own_tensor(capsule)) is not None:
            return _from_tensor(tensor, device, copy)
        if (kind := capsules.device_type(capsule)) in _HOST_TYPES:
            return _from_host(capsules.as_numpy(capsule), device, copy)
    problem = "OpenCL memory" if kind == _OPENCL else f"memory on DLPack device type {kind}"
    problem = f"another library's {problem} cannot be shared"
    if device is None:
        raise BufferError(f"{problem}; pass device= to copy it by way of the host")
    capsule = _request(producer, copy, dl_device=_CPU)
    if capsules.device_type(capsule) not in _HOST_TYPES:
        raise BufferError(f"{problem}, and that library did not export it to the CPU")
    return _from_host(capsules.as_numpy(capsule), device, copy)


def _from_oneapi(
    producer: Any, number: int, wanted: Device | None, copy: bool | None
) -> Tensor | None:
    """Share the producer's memory on a `sycl` device, if there is one for it."""
    if (found := usm.find(wanted, lambda driver: driver.oneapi_id() == number)) is None:
        return None
    device, driver = found
    if hasattr(producer, "__sycl_usm_array_interface__"):
        # Unlike a capsule, that names the queue on which the producer goes on working.
        return usm.from_interface(producer, device)
    queue = driver.common_queue()
    capsule = _request(producer, copy, stream=queue)
    if (tensor := capsules.own_tensor(capsule)) is not None:
        return tensor
    return usm.borrow(capsules.as_outline(capsule), device, driver, queue)


def _request(producer: Any, copy: bool | None, **options: Any) -> object:
    # A copy that was asked for is made here, straight to its device.
    allowed = False if copy is False else None
    try:
        return producer.__dlpack__(max_version=capsules.VERSION, copy=allowed, **options)
    except TypeError:
        # Producers from before DLPack 1.0 know none of these arguments.
        return producer.__dlpack__()


def _from_tensor(tensor: Tensor, device: Device | None, copy: bool | None) -> Tensor:
    if device is None or device is tensor.device:
        same_axes = tuple(range(len(tensor.shape)))
        return tensor.astype(tensor.dtype) if copy else tensor.permute(same_axes)
    if not copy and is_cpu(tensor.device) and is_cpu(device):
        return _from_host(tensor.to_host(share=True), device, copy)
    if copy is False:
        raise CopyNeededError(f"copy=False, but {device} cannot use the memory of {tensor.device}")
    return transfer.move(tensor, device)


def _from_host(array: NDArray[Any], device: Device | None, copy: bool | None) -> Tensor:
    if device is None:
        # The result must stay on the CPU. It goes to the current device if that is one.
        device, dtype = get_device(), dt.as_dtype(array.dtype)
        if not is_cpu(device) or fit(dtype, device) is not dtype:
            device = Device("host")
    if not copy:
        try:
            return transfer.upload(array, device, copy=False)
        except ValueError as error:
            if copy is False:
                raise CopyNeededError(f"copy=False, but {error}") from None
    return transfer.upload(array, device, copy=True)
