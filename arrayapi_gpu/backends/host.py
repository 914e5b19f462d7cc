"""The `host` backend: NumPy, eager, and always there."""

import ctypes
import os
import platform
import sys
from typing import Any

import array_api_compat.numpy
import numpy as np

from arrayapi_gpu._pointers import HostPtr, PtrOrZePtr, ZePtr
from arrayapi_gpu.backends.protocol import DeviceInfo


class HostDriver:
    namespace = array_api_compat.numpy
    info = DeviceInfo(
        name=f"NumPy on {platform.machine()}",
        kind="host",
        platform="NumPy",
        driver_version=np.__version__,
        memory_bytes=sys.maxsize,
        max_allocation_bytes=sys.maxsize,
        compute_units=os.cpu_count() or 1,
        supports_float64=True,
        shares_host_memory=True,
    )

    def allocate(self, nbytes: int) -> ZePtr[Any]:
        memory = HostPtr.of(np.empty(nbytes, np.uint8))
        return ZePtr.into(memory, memory.address)

    def free(self, pointer: ZePtr[Any]) -> None:
        """The memory goes with the last pointer to it."""

    def copy(self, target: PtrOrZePtr[Any], source: PtrOrZePtr[Any], nbytes: int) -> None:
        ctypes.memmove(_address(target), _address(source), nbytes)

    def synchronize(self) -> None:
        """Nothing is ever in flight."""


def _address(pointer: PtrOrZePtr[Any]) -> int:
    host: HostPtr[Any] = (
        pointer.allocation + pointer.offset if isinstance(pointer, ZePtr) else pointer
    )
    return host.address


def devices() -> list[HostDriver]:
    return [HostDriver()]
