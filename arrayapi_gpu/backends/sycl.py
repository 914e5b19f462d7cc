"""The `sycl` and `level_zero` backends, through dpctl."""

import ctypes
import mmap
import os
import sys
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, Literal

import dpctl
import dpctl.memory
import dpctl.program

from arrayapi_gpu import _settings
from arrayapi_gpu._errors import CompileError
from arrayapi_gpu._locks import guarded
from arrayapi_gpu._pointers import HostPtr, PtrOrZePtr, ZePtr
from arrayapi_gpu.backends import common, ocloc, registry
from arrayapi_gpu.backends.protocol import Argument, DeviceInfo, KernelDriver
from arrayapi_gpu.backends.signals import keeping_signal_handlers
from arrayapi_gpu.backends.sycl_queue import Queue

_ICD_VARIABLE = "OCL_ICD_FILENAMES"
_EXACT = "fp32-correctly-rounded-divide-sqrt"
_HUGE_PAGE = 2 << 20


class SyclDriver:
    def __init__(
        self, device: dpctl.SyclDevice, *, discrete: bool, float64: bool, spirv: bool
    ) -> None:
        self.device: Any = device
        self.info: DeviceInfo = _describe(device, discrete, float64)
        level_zero = device.backend == dpctl.backend_type.level_zero
        # Level Zero takes no source.
        self.spirv: bool = spirv or level_zero
        self._options = f"-ze-{_EXACT}" if level_zero else f"-w -cl-{_EXACT}"
        # These name a kernel's entry in the disk cache, where SPIR-V must not pass for a binary.
        self.build_options: str = f"{self._options} {'SPIR-V' if self.spirv else 'source'}"
        self.guard: common.QueueGuard = common.QueueGuard()
        self._queue: Queue | None = None
        self._opening = guarded(threading.Lock())
        # A kernel is loaded right after it is compiled, and dpctl never frees an OpenCL program.
        self._load = lru_cache(1)(self._from_spirv)

    @property
    def queue(self) -> Queue:
        self.guard.check_process()
        if self._queue is None:
            with self._opening, keeping_signal_handlers():
                if self._queue is None:
                    queue = Queue(self.device)
                    self.guard.watch(queue.wait)
                    self._queue = queue
        return self._queue

    def allocate(self, nbytes: int) -> ZePtr[Any]:
        if self.info.shares_host_memory:
            return self.allocate_unified(nbytes)
        return ZePtr.into(*self._allocate(dpctl.memory.MemoryUSMDevice, nbytes))

    def allocate_unified(self, nbytes: int) -> ZePtr[Any]:
        memory, address = self._allocate(dpctl.memory.MemoryUSMShared, nbytes)
        if self.info.shares_host_memory and nbytes >= 2 * _HUGE_PAGE:
            _ask_for_huge_pages(address, nbytes)
        return ZePtr.into(memory, address)

    def allocate_pinned(self, nbytes: int) -> HostPtr[Any]:
        memory, address = self._allocate(dpctl.memory.MemoryUSMHost, nbytes)
        return HostPtr(address, memory)

    def _allocate(self, kind: Any, nbytes: int) -> tuple[Any, int]:
        try:
            memory = kind(max(nbytes, 1), alignment=common.ALIGNMENT, queue=self.queue.native)
        except (dpctl.memory.USMAllocationError, OverflowError) as error:
            raise MemoryError(f"{self.info.name} cannot allocate {nbytes:,} bytes") from error
        return memory, memory.__sycl_usm_array_interface__["data"][0]

    def adopt(self, pointer: HostPtr[Any], nbytes: int) -> ZePtr[Any]:
        # A GPU takes no address outside an allocation, and needs no more than element alignment.
        offset = pointer.address % common.ALIGNMENT if self.info.shares_host_memory else 0
        return ZePtr.into(pointer, pointer.address - offset) + offset

    def host_pointer(self, pointer: ZePtr[Any]) -> HostPtr[Any]:
        return HostPtr(pointer.address, pointer)

    def free(self, pointer: ZePtr[Any]) -> None:
        # The memory goes with the last pointer to it, and SYCL does not wait for its users.
        self.guard.drain()

    def copy(self, target: PtrOrZePtr[Any], source: PtrOrZePtr[Any], nbytes: int) -> None:
        self.queue.copy(target.address, source.address, nbytes)
        if isinstance(target, HostPtr) or isinstance(source, HostPtr):
            self.guard.drain()

    def synchronize(self) -> None:
        self.queue.wait()

    def oneapi_id(self) -> int:
        return int(self.device.get_device_id())

    def is_usm(self, address: int) -> bool:
        return self.queue.is_usm(address)

    def common_queue(self) -> dpctl.SyclQueue:
        return dpctl.get_device_cached_queue(self.device)

    def queue_of(self, producer: Any) -> dpctl.SyclQueue | None:
        theirs, ours = dpctl.memory.as_usm_memory(producer).sycl_queue, self.queue.native
        same = (theirs.sycl_device, theirs.sycl_context) == (ours.sycl_device, ours.sycl_context)
        return theirs if same else None

    def follow(self, peer: dpctl.SyclQueue, shared: object) -> None:
        if not isinstance(peer, dpctl.SyclQueue):
            raise TypeError(f"stream must be None or a dpctl.SyclQueue, got {peer!r}")
        self.queue.follow(peer, shared)

    @keeping_signal_handlers()
    def compile(self, source: str, name: str) -> "SyclProgram":
        common.check_doubles(source, self.info)
        if self.spirv:
            return self.load(ocloc.to_spirv(source, f"-w -cl-{_EXACT}", self._extensions()), name)
        return SyclProgram(self, self._build(source, name), b"")

    def _extensions(self) -> list[str]:
        names = ["cl_khr_fp64"] * self.info.supports_float64
        if self.device.has_aspect_atomic64:
            names += ["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"]
        return [*names, "cl_khr_byte_addressable_store"]

    def _raise_build_log(self, source: str, name: str) -> None:
        """dpctl drops the compiler's messages, so ask the same compiler through OpenCL."""
        for twin in registry.load("opencl")():
            same = (twin.info.platform, twin.info.name) == (self.info.platform, self.info.name)
            if same and isinstance(twin, KernelDriver):
                twin.compile(source, name)

    def load(self, binary: bytes, name: str) -> "SyclProgram":
        if not self.spirv:
            raise CompileError("dpctl cannot load a program that was built from source")
        return self._load(binary, name)

    @keeping_signal_handlers()
    def _from_spirv(self, module: bytes, name: str) -> "SyclProgram":
        return SyclProgram(self, self._build(module, name), module)

    def _build(self, code: str | bytes, name: str) -> dpctl.program.SyclKernel:
        programs, queue = dpctl.program, self.queue.native
        try:
            if isinstance(code, str):
                program = programs.create_program_from_source(queue, code, self._options)
            else:
                program = programs.create_program_from_spirv(queue, code, self._options)
        except programs.SyclProgramCompilationError as error:
            if isinstance(code, str):
                self._raise_build_log(code, name)
            raise CompileError(f"{self.info.name} could not build the kernel {name!r}") from error
        if not program.has_sycl_kernel(name):
            raise CompileError(f"the source has no kernel named {name!r}")
        return program.get_sycl_kernel(name)


class SyclProgram:
    def __init__(self, driver: SyclDriver, kernel: dpctl.program.SyclKernel, spirv: bytes) -> None:
        self._driver, self._kernel, self._spirv = driver, kernel, spirv
        self._handle: int = kernel.addressof_ref()
        self.max_group_size: int = kernel.work_group_size

    def binary(self) -> bytes:
        return self._spirv

    def launch(
        self, global_size: Sequence[int], local_size: Sequence[int], arguments: Sequence[Argument]
    ) -> None:
        self._driver.queue.submit(self._handle, global_size, local_size, arguments)
        self._driver.guard.count_launch()


def _ask_for_huge_pages(address: int, nbytes: int) -> None:
    if sys.platform == "linux":
        skipped = -address % mmap.PAGESIZE
        span = ctypes.c_void_p(address + skipped), ctypes.c_size_t(nbytes - skipped)
        ctypes.CDLL(None).madvise(*span, mmap.MADV_HUGEPAGE)


def _describe(device: dpctl.SyclDevice, discrete: bool, float64: bool) -> DeviceInfo:
    kind: Literal["gpu", "cpu", "simulator"] = "cpu" if device.is_cpu else "gpu"
    if device.is_accelerator:
        kind = "simulator"
    reaches_host = device.is_cpu and device.has_aspect_usm_system_allocations
    return DeviceInfo(
        name=device.name.strip(),
        kind=kind,
        platform=device.sycl_platform.name,
        driver_version=device.driver_version,
        memory_bytes=device.global_mem_size,
        max_allocation_bytes=device.max_mem_alloc_size,
        compute_units=device.max_compute_units,
        supports_float64=float64 and device.has_aspect_fp64,
        shares_host_memory=reaches_host and not discrete,
        max_group_size=device.max_work_group_size,
        local_memory_bytes=device.local_mem_size,
        supports_unified=device.has_aspect_usm_shared_allocations,
        cache_bytes=common.CACHE_PER_CORE * device.max_compute_units,
        # Below every `opencl` device of its kind, which launches faster and keeps its binaries.
        speed=-1 / device.max_compute_units,
    )


@cache
def _usable_devices() -> list[dpctl.SyclDevice]:
    # The runtime reads this once, when it first looks for devices.
    before = os.environ.get(_ICD_VARIABLE)
    libraries = [*map(os.path.normpath, common.intel_cpu_runtime()), *filter(None, [before])]
    os.environ[_ICD_VARIABLE] = os.pathsep.join(dict.fromkeys(libraries))
    try:
        with keeping_signal_handlers():
            found = dpctl.get_devices()
    finally:
        del os.environ[_ICD_VARIABLE]
        if before is not None:
            os.environ[_ICD_VARIABLE] = before
    # dpctl builds kernels for these two drivers only.
    drivers = (dpctl.backend_type.level_zero, dpctl.backend_type.opencl)
    return [
        device
        for driver in drivers
        for device in dict.fromkeys(found)
        if device.backend == driver and device.has_aspect_usm_device_allocations
    ]


def devices(
    *,
    discrete: bool = _settings.discrete,
    float64: bool = _settings.float64,
    spirv: bool = _settings.spirv,
) -> list[SyclDriver]:
    """List dpctl's devices that have USM, best first. With `spirv`, none compiles source."""
    drivers = [
        SyclDriver(device, discrete=discrete, float64=float64, spirv=spirv)
        for device in _usable_devices()
    ]
    return sorted(drivers, key=lambda driver: driver.info.rank, reverse=True)


def level_zero_devices() -> list[SyclDriver]:
    return [each for each in devices() if each.device.backend == dpctl.backend_type.level_zero]
