"""The `host` backend: NumPy, eager, and always there."""

import ctypes
import os
import platform
import sys
from typing import Any

import numpy as np

from arrayapi_gpu._pointers import HostPtr, PtrOrZePtr, ZePtr
from arrayapi_gpu.backends.protocol import DeviceInfo


class HostDriver:
    namespace = np
    info: DeviceInfo = DeviceInfo(
        name=f"NumPy on {platform.machine()}",
        kind="host",
        platform="NumPy",
        driver_version=np.__version__,
        # Windows has no `sysconf`.
        memory_bytes=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if hasattr(os, "sysconf")
        else sys.maxsize,
        max_allocation_bytes=sys.maxsize,
        compute_units=os.cpu_count() or 1,
        supports_float64=True,
        shares_host_memory=True,
        supports_unified=True,
    )

    def allocate(self, nbytes: int) -> ZePtr[Any]:
        memory = self.allocate_pinned(nbytes)
        return ZePtr.into(memory, memory.address)

    allocate_unified = allocate

    def allocate_pinned(self, nbytes: int) -> HostPtr[Any]:
        return HostPtr.of(np.empty(nbytes, np.uint8))

    def free(self, pointer: ZePtr[Any]) -> None:
        """The memory goes with the last pointer to it."""

    def copy(self, target: PtrOrZePtr[Any], source: PtrOrZePtr[Any], nbytes: int) -> None:
        ctypes.memmove(target.address, source.address, nbytes)

    def synchronize(self) -> None:
        """Nothing is ever in flight."""


def devices() -> list[HostDriver]:
    return [HostDriver()]
