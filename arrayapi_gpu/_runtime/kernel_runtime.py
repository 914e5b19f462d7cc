"""What a kernel device owns: its schedule, its memory and its compiled kernels."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, ClassVar

from numpy.typing import NDArray

from arrayapi_gpu import _forks
from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import KERNEL_NAME, PADDING, CpuSchedule, GpuSchedule, Schedule
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._errors import CompileError
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._pointers import HostPtr
from arrayapi_gpu._runtime import disk_cache
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu._runtime.pool import Buffer, Pool
from arrayapi_gpu.backends import KernelDriver, Program

_MAX_PROGRAMS = 1024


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
        self.program = lru_cache(_MAX_PROGRAMS)(self._generate)
        # Each raises if work that was queued earlier has failed. It runs once.
        self.deferred_checks: dict[object, Callable[[], None]] = {}

    def wait(self) -> None:
        """Wait for the queued work, and report its failures."""
        # A device that was never used is not worth opening.
        if self.pool.bytes_in_use or self.pool.bytes_idle or self.deferred_checks:
            self.driver.synchronize()
        self.run_deferred_checks()

    def run_deferred_checks(self) -> None:
        # A check reads from the device itself, and that read must not run the others.
        checks, self.deferred_checks = self.deferred_checks, {}
        try:
            while checks:
                checks.pop(next(iter(checks)))()
        finally:
            self.deferred_checks.update(checks)

    def _generate(self, kernel: ir.Kernel) -> Program:
        return self.build(self.schedule.source(kernel), KERNEL_NAME)

    def build(self, source: str, name: str) -> Program:
        """Load the kernel from the disk cache, or compile it and put it there."""
        driver, info = self.driver, self.driver.info
        target = (info.platform, info.name, info.driver_version, info.supports_float64)
        key = repr((target, driver.build_options, name, source))
        if (binary := disk_cache.read(key)) is not None:
            with suppress(CompileError):
                program = driver.load(binary, name)
                counters.kernels_loaded += 1
                return program
        program = driver.compile(source, name)
        counters.kernels_compiled += 1
        disk_cache.write(key, binary := program.binary())
        # On Intel's runtime a program holds 3 MB as compiled, and 0.5 MB as loaded.
        with suppress(CompileError):
            return driver.load(binary, name)
        return program

    def allocate(self, shape: Shape, dtype: DType) -> Buffer:
        self.check_process()
        nbytes = math.prod(shape) * dtype.itemsize
        self.check_storable(shape, dtype, nbytes)
        return self.pool.allocate(nbytes)

    def check_storable(self, shape: Shape, dtype: DType, nbytes: int) -> None:
        if nbytes > self.max_array_bytes:
            raise MemoryError(
                f"cannot store a {dtype} array of shape {shape} on {self.driver.info.name}: it "
                f"takes {nbytes:,} bytes, and the most for one array is {self.max_array_bytes:,}"
            )

    def upload(self, array: NDArray[Any]) -> Buffer:
        """Copy a C-contiguous array to the device."""
        buffer = self.allocate(array.shape, array.dtype)
        if array.size:
            self.driver.copy(buffer.pointer, HostPtr.of(array), array.nbytes)
            counters.bytes_to_device += array.nbytes
        return buffer

    def download(self, buffer: Buffer, offset: int, array: NDArray[Any]) -> None:
        """Fill a C-contiguous array with the elements from number `offset` on."""
        source = buffer.pointer + offset * array.itemsize if offset else buffer.pointer
        self.driver.copy(HostPtr.of(array), source, array.nbytes)
        counters.bytes_to_host += array.nbytes
