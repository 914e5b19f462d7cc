"""The `opencl` backend, through pyopencl."""

import atexit
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyopencl as cl

from arrayapi_gpu import _settings
from arrayapi_gpu._errors import CompileError, DeviceError
from arrayapi_gpu._pointers import HostPtr, PtrOrZePtr, ZePtr
from arrayapi_gpu.backends.opencl_platforms import platforms
from arrayapi_gpu.backends.protocol import Argument, DeviceInfo

# CPU runtimes use host memory in place only if it is aligned like their own.
_ALIGNMENT = 128
# A program that never reads a result would otherwise grow the queue without limit.
_MAX_QUEUED = 1024
# The share of the last-level cache that a core can count on where others use it too.
_CACHE_PER_CORE = 16 << 20
# What `double` and a floating literal with no `f` look like outside comments.
_DOUBLE = re.compile(r"\bdouble\d*\b|(?<![\w.])(\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?(?![\w.])")
_FORKED = "OpenCL cannot be used after fork; start processes with the 'spawn' method"


class OpenCLDriver:
    def __init__(self, device: cl.Device, *, discrete: bool, float64: bool) -> None:
        self.device = device
        self.info = _describe(device, discrete, float64)
        exact = device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
        self.build_options = "-w" + (" -cl-fp32-correctly-rounded-divide-sqrt" if exact else "")
        self.queued = 0
        self._process = os.getpid()

    @cached_property
    def context(self) -> cl.Context:
        return cl.Context([self.device])

    @cached_property
    def _queue(self) -> cl.CommandQueue:
        # PoCL crashes if the process exits with kernels in flight.
        atexit.register(self._drain)
        return cl.CommandQueue(self.context)

    @property
    def queue(self) -> cl.CommandQueue:
        self._check_process()
        return self._queue

    def _check_process(self) -> None:
        # The runtime's threads do not survive a fork, so the child would wait for ever.
        if os.getpid() != self._process:
            raise DeviceError(_FORKED)

    def _drain(self) -> None:
        if os.getpid() == self._process:
            self.synchronize()

    def allocate(self, nbytes: int) -> ZePtr[Any]:
        self._check_process()
        if self.info.shares_host_memory:
            # NumPy asks for huge pages, which the runtimes' own allocators do not.
            memory = HostPtr.of(np.empty(nbytes + _ALIGNMENT, np.uint8))
            return self.adopt(memory + -memory.address % _ALIGNMENT, nbytes)
        try:
            return ZePtr.into(cl.Buffer(self.context, cl.mem_flags.READ_WRITE, nbytes))
        except cl.Error as error:
            raise MemoryError(str(error)) from error

    def adopt(self, pointer: HostPtr[Any], nbytes: int) -> ZePtr[Any]:
        offset = pointer.address % _ALIGNMENT
        memory = (pointer + -offset).as_bytes(offset + nbytes)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
        return (
            ZePtr.into(cl.Buffer(self.context, flags, hostbuf=memory), pointer.address - offset)
            + offset
        )

    def host_pointer(self, pointer: ZePtr[Any]) -> HostPtr[Any]:
        return HostPtr.of(pointer.allocation.hostbuf) + pointer.offset

    def free(self, pointer: ZePtr[Any]) -> None:
        # The runtime defers freeing its own memory, but cannot keep NumPy's alive.
        if self.info.shares_host_memory:
            self._drain()

    def copy(self, target: PtrOrZePtr[Any], source: PtrOrZePtr[Any], nbytes: int) -> None:
        match target, source:
            case ZePtr(to, to_offset), ZePtr(buffer, offset):
                cl.enqueue_copy(
                    self.queue,
                    to,
                    buffer,
                    byte_count=nbytes,
                    src_offset=offset,
                    dst_offset=to_offset,
                )
            case ZePtr(buffer, offset), HostPtr() as host:
                cl.enqueue_copy(self.queue, buffer, host.as_bytes(nbytes), dst_offset=offset)
            case HostPtr() as host, ZePtr(buffer, offset):
                cl.enqueue_copy(self.queue, host.as_bytes(nbytes), buffer, src_offset=offset)
            case HostPtr() as to, HostPtr() as host:
                to.as_bytes(nbytes)[...] = host.as_bytes(nbytes)
            case _:
                raise TypeError(f"copy takes two pointers, got {target!r} and {source!r}")

    def synchronize(self) -> None:
        self.queue.finish()
        self.queued = 0

    def compile(self, source: str, name: str) -> "OpenCLProgram":
        # Where the device has doubles after all, its compiler would let them through.
        if not self.info.supports_float64 and (found := _DOUBLE.search(re.sub("//.*", "", source))):
            raise CompileError(f"{found[0]!r} needs float64, which {self.info.name} lacks")
        return self._build(name, source)

    def load(self, binary: bytes, name: str) -> "OpenCLProgram":
        return self._build(name, [self.device], [binary])

    def _build(self, name: str, *code: Any) -> "OpenCLProgram":
        self._check_process()
        try:
            # `cl.Program` would add a second disk cache, and its own include path.
            program = cl._cl._Program(self.context, *code)
            program._build(options=self.build_options.encode(), devices=[self.device])
            return OpenCLProgram(self, program, cl.Kernel(program, name))
        except cl.Error as error:
            raise CompileError(f"{self.info.name} could not build a kernel: {error}") from error


class OpenCLProgram:
    """Not for two threads at once: a kernel object holds the arguments being set."""

    def __init__(self, driver: OpenCLDriver, program: Any, kernel: cl.Kernel) -> None:
        self._driver, self._program, self._kernel = driver, program, kernel
        self.max_group_size: int = kernel.get_work_group_info(
            cl.kernel_work_group_info.WORK_GROUP_SIZE, driver.device
        )

    def binary(self) -> bytes:
        return bytes(self._program.get_info(cl.program_info.BINARIES)[0])

    def launch(
        self, global_size: Sequence[int], local_size: Sequence[int], arguments: Sequence[Argument]
    ) -> None:
        driver, kernel = self._driver, self._kernel
        if driver.queued >= _MAX_QUEUED:
            driver.synchronize()
        for position, argument in enumerate(arguments):
            if isinstance(argument, ZePtr):
                kernel.set_arg(position, argument.allocation)
            elif isinstance(argument, bytes):
                # `set_arg` takes 13 µs to find out that bytes are not a buffer object.
                kernel._set_arg_buf(position, argument)  # type: ignore[attr-defined]
            else:
                kernel.set_arg(position, cl.LocalMemory(argument.nbytes))
        try:
            cl.enqueue_nd_range_kernel(driver.queue, kernel, global_size, local_size)
        except cl.MemoryError as error:
            # GPUs back a buffer with memory only when it is first used.
            raise MemoryError(f"{driver.info.name} is out of memory: {error}") from error
        driver.queued += 1


def _describe(device: cl.Device, discrete: bool, float64: bool) -> DeviceInfo:
    is_cpu = bool(device.type & cl.device_type.CPU)
    kind: Literal["gpu", "cpu", "simulator"] = "cpu" if is_cpu else "gpu"
    if (is_cpu and device.type & cl.device_type.GPU) or "emulation" in device.name.lower():
        kind = "simulator"
    if kind == "gpu":
        # Compute units do not compare between vendors, but own memory marks a discrete card.
        speed = device.max_compute_units * (1 if device.host_unified_memory else 1000)
    else:
        speed = 2 if "Intel" in device.platform.vendor else 1
    return DeviceInfo(
        name=device.name.strip(),
        kind=kind,
        platform=device.platform.name,
        driver_version=device.driver_version,
        memory_bytes=device.global_mem_size,
        max_allocation_bytes=device.max_mem_alloc_size,
        compute_units=device.max_compute_units,
        supports_float64=float64 and "cl_khr_fp64" in device.extensions,
        shares_host_memory=kind == "cpu" and not discrete,
        max_group_size=device.max_work_group_size,
        cache_bytes=_CACHE_PER_CORE * device.max_compute_units,
        speed=speed,
    )


def devices(
    *, discrete: bool = _settings.discrete, float64: bool = _settings.float64
) -> list[OpenCLDriver]:
    """List the devices of all runtimes, best first.

    With `discrete` they behave as discrete GPUs, and without `float64` as if they lacked it.
    """
    found = []
    for platform in platforms():
        # A driver whose hardware is absent reports that as an error.
        with suppress(cl.Error):
            found += platform.get_devices()
    drivers = [OpenCLDriver(each, discrete=discrete, float64=float64) for each in found]
    return sorted(drivers, key=lambda driver: driver.info.rank, reverse=True)
