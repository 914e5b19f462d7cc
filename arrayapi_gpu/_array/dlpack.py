"""Exchanging memory with other libraries through DLPack."""

from typing import Any

import numpy as np

from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._routines import transfer
from arrayapi_gpu._runtime.device import Device, get_device

_CPU, _OPENCL = 1, 4


def device_code(device: Device) -> tuple[int, int]:
    return (_CPU, 0) if device._driver.info.shares_host_memory else (_OPENCL, device.index)


def export(
    tensor: Tensor,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> Any:
    """Return a capsule on the CPU: the same memory if the host can reach it, or else a copy."""
    if (dl_device or device_code(tensor.device)) != (_CPU, 0):
        raise BufferError(f"an array on {tensor.device} is exported only to the CPU device")
    reachable = tensor.device._driver.info.shares_host_memory
    host = tensor.to_host(share=copy is False or (reachable and not copy))
    return host.__dlpack__(stream=stream, max_version=max_version)


def consume(producer: Any, device: Device | None, copy: bool | None) -> Tensor:
    """Make a tensor of another library's array."""
    target = device or get_device()
    host = np.from_dlpack(producer, device="cpu", copy=False if copy is False else None)
    if copy is None and target._driver.info.shares_host_memory:
        copy = False
    try:
        return transfer.upload(host, target, copy=copy)
    except ValueError as error:
        raise BufferError(str(error)) from error
