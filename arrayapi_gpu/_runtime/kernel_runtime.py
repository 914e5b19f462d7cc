"""What a kernel device owns: its schedule, its memory and its compiled kernels."""

import ctypes
import math
import os
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _forks
from arrayapi_gpu._codegen import PADDING, CpuSchedule, GpuSchedule, Schedule
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._layout import Layout, Shape
from arrayapi_gpu._pointers import HostPtr
from arrayapi_gpu._runtime.building import Builder
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu._runtime.pool import Buffer, Pool
from arrayapi_gpu.backends import Clearing, KernelDriver

# The host copies this much in less time than a driver takes to queue a copy.
_QUICK_COPY_BYTES = 256 << 10
_WORTH_FAULTING_IN = 1 << 20


class KernelRuntime:
    # Set by the layer that records expressions: queue all that is pending on a device.
    queue_pending: ClassVar[Callable[["KernelRuntime"], None]]

    def __init__(self, driver: KernelDriver) -> None:
        info = driver.info
        self.driver = driver
        self.check_process = partial(_forks.check_process, os.getpid())
        self.pool = Pool(driver)
        kind = CpuSchedule if info.shares_host_memory else GpuSchedule
        self.schedule: Schedule = kind(info.compute_units, info.cache_bytes)
        # The pool rounds a request up by an eighth at most.
        self.max_array_bytes = (info.max_allocation_bytes - PADDING) * 8 // 9
        builder = Builder(driver, self.schedule)
        self.build, self.build_all = builder.build, builder.build_all
        self.programs = builder.programs
        # Each raises if work that was queued earlier has failed. It runs once.
        self.deferred_checks: dict[object, Callable[[], None]] = {}

    def wait(self) -> None:
        """Wait for the queued work, and report its failures."""
        # A device that was never used is not worth opening.
        if self.pool.was_used or self.deferred_checks:
            self.driver.synchronize()
        if self.deferred_checks:
            self.run_deferred_checks()

    def run_deferred_checks(self) -> None:
        # A check reads from the device itself, and that read must not run the others.
        checks, self.deferred_checks = self.deferred_checks, {}
        try:
            while checks:
                checks.pop(next(iter(checks)))()
        finally:
            self.deferred_checks.update(checks)

    def allocate(self, shape: Shape, dtype: DType) -> Buffer:
        self.check_process()
        nbytes = math.prod(shape) * dtype.itemsize
        self.check_storable(shape, dtype, nbytes)
        return self.pool.allocate(nbytes)

    def fault_in(self, sizes: Iterable[int]) -> None:
        """Leave buffers of these sizes in the pool, and have the new ones' pages mapped."""
        if isinstance(self.driver, Clearing):
            held = []
            for nbytes in (each for each in sizes if each >= _WORTH_FAULTING_IN):
                before = self.pool.usage().bytes_allocated
                held.append(self.pool.allocate(nbytes))
                if self.pool.usage().bytes_allocated > before:
                    self.driver.clear(held[-1].pointer, nbytes)

    def check_storable(self, shape: Shape, dtype: DType, nbytes: int) -> None:
        if nbytes > self.max_array_bytes:
            raise MemoryError(
                f"cannot store a {dtype} array of shape {shape} on {self.driver.info.name}: it "
                f"takes {nbytes:,} bytes, and the most for one array is {self.max_array_bytes:,}"
            )

    def upload(self, array: NDArray[Any]) -> Buffer:
        """Copy a C-contiguous array to the device."""
        buffer = self.allocate(array.shape, array.dtype)
        if array.size and self.is_quick(array.nbytes):
            ctypes.memmove(self._idle_address(buffer), array.ctypes.data, array.nbytes)
        elif array.size:
            self.driver.copy(buffer.pointer, HostPtr.of(array), array.nbytes)
        counters.bytes_to_device += array.nbytes
        return buffer

    def download(self, buffer: Buffer, offset: int, array: NDArray[Any]) -> None:
        """Fill a C-contiguous array with the elements from number `offset` on."""
        skipped, nbytes = offset * array.itemsize, array.nbytes
        if self.is_quick(nbytes):
            ctypes.memmove(array.ctypes.data, self._idle_address(buffer) + skipped, nbytes)
        else:
            self.driver.copy(HostPtr.of(array), buffer.pointer + skipped, nbytes)
        counters.bytes_to_host += nbytes

    def is_quick(self, nbytes: int) -> bool:
        """Whether the host itself copies this much sooner than the device would."""
        return nbytes <= _QUICK_COPY_BYTES and self.driver.info.shares_host_memory

    def pick(self, buffer: Buffer, layout: Layout, array: NDArray[Any]) -> None:
        """Like `download`, for a view of memory that the host can reach."""
        self.driver.synchronize()
        width = array.itemsize
        memory = self.driver.host_pointer(buffer.pointer).as_bytes((layout.span()[1] + 1) * width)
        strides = tuple(stride * width for stride in layout.strides)
        array[...] = np.ndarray(layout.shape, array.dtype, memory, layout.offset * width, strides)
        counters.bytes_to_host += array.nbytes

    def _idle_address(self, buffer: Buffer) -> int:
        """Wait for the device, and return where the host finds `buffer`."""
        self.driver.synchronize()
        return self.driver.host_pointer(buffer.pointer).address
