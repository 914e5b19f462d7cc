"""The `opencl` backend, through pyopencl."""

import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import pyopencl as cl

from arrayapi_gpu import _settings
from arrayapi_gpu._codegen.library import BANNER
from arrayapi_gpu._errors import CompileError, DeviceError
from arrayapi_gpu._locks import guarded
from arrayapi_gpu._pointers import HostPtr, PtrOrZePtr, ZePtr
from arrayapi_gpu.backends import common
from arrayapi_gpu.backends.common import ALIGNMENT
from arrayapi_gpu.backends.opencl_platforms import platforms
from arrayapi_gpu.backends.opencl_staging import CHUNK_BYTES, Staging
from arrayapi_gpu.backends.protocol import Argument, DeviceInfo, Priority
from arrayapi_gpu.backends.signals import keeping_signal_handlers

_IN_PLACE = cl.mem_flags.READ_WRITE | cl.mem_flags.USE_HOST_PTR
# From the extension cl_khr_priority_hints.
_QUEUE_PRIORITY, _PRIORITIES = 0x1096, {"high": 1, "normal": 2, "low": 4}
# The include guard of a header of extensions, which Intel's CPU runtime takes 12 ms to parse.
_WITHOUT_EXTENSIONS = " -D_OPENCL_CTH_"
# A program is larger as compiled than as loaded. While there is room, that saves loading it.
_COMPILED_BYTES, _ROOM_FOR_COMPILED = 3 << 20, 64 << 20


class OpenCLDriver:
    def __init__(self, device: cl.Device, *, discrete: bool, float64: bool, svm: bool) -> None:
        self.device = device
        capabilities = _svm_capabilities(device) if svm else 0
        self.has_addresses: bool = bool(capabilities)
        self._fine_grained = self.has_addresses and bool(
            capabilities & cl.device_svm_capabilities.FINE_GRAIN_BUFFER
        )
        self.info: DeviceInfo = _describe(device, discrete, float64, self._fine_grained)
        exact = device.single_fp_config & cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
        self.build_options = "-w" + (" -cl-fp32-correctly-rounded-divide-sqrt" if exact else "")
        # For code that is quicker with doubles, but can do without.
        self.build_options += " -DHAS_DOUBLES" * self.info.supports_float64
        self.guard: common.QueueGuard = common.QueueGuard()
        # Held to queue work that is not waited for, and to change queues.
        self.queuing: threading.RLock = guarded(threading.RLock())
        self._queue: cl.CommandQueue | None = None
        self._priority: Priority = "normal"
        self._has_own_memory = discrete or not device.host_unified_memory
        # The live results of `allocate_pinned`, by address.
        self._pinned: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._staging = Staging(lambda n: self.allocate_pinned(n).as_bytes(n), self._queue_copy)
        self._last_loaded: tuple[bytes, Any] = b"", None
        self._room_for_compiled = _ROOM_FOR_COMPILED

    @property
    def queue(self) -> cl.CommandQueue:
        self.guard.check_process()
        return self._queue or self._open()

    def _open(self) -> cl.CommandQueue:
        with self.queuing:
            if self._queue is None:
                with keeping_signal_handlers():
                    # On Intel's runtime a queue does not keep its context alive.
                    self._context = cl.Context([self.device])
                    self._use(cl.CommandQueue(self._context))
            assert self._queue is not None
            return self._queue

    def _use(self, queue: cl.CommandQueue) -> None:
        self.guard.watch(queue.finish)
        self._queue = queue

    def set_priority(self, priority: Priority) -> None:
        if priority != self._priority and "cl_khr_priority_hints" in self.device.extensions:
            with self.queuing:
                self.queue.finish()
                properties: Any = [_QUEUE_PRIORITY, _PRIORITIES[priority]]
                self._use(cl.CommandQueue(self.queue.context, properties=properties))
                self._priority = priority

    def allocate(self, nbytes: int) -> ZePtr[Any]:
        queue = self.queue
        if self.info.shares_host_memory:
            # NumPy asks for huge pages, which the runtimes' own allocators do not.
            memory = HostPtr.of(np.empty(nbytes + ALIGNMENT, np.uint8))
            return self.adopt(memory + -memory.address % ALIGNMENT, nbytes)
        try:
            # GPUs would otherwise run out only at first use, too late for the pool to make room.
            return ZePtr.into(cl._cl.ImmediateAllocator(queue)(nbytes))
        except cl.Error as error:
            raise MemoryError(str(error)) from error

    def allocate_addressable(self, nbytes: int) -> ZePtr[Any]:
        return self._svm(nbytes, 0)

    def allocate_unified(self, nbytes: int) -> ZePtr[Any]:
        if self._fine_grained:
            return self._svm(nbytes, cl.svm_mem_flags.SVM_FINE_GRAIN_BUFFER)
        return self.allocate(nbytes)

    def _svm(self, nbytes: int, flags: int) -> ZePtr[Any]:
        """Allocate shared virtual memory, with a buffer on it so that it is used like any other."""
        flags |= cl.svm_mem_flags.READ_WRITE
        try:
            memory = cl.SVMAllocation(self.queue.context, nbytes, ALIGNMENT, flags)
            return self.adopt(HostPtr(memory.svm_ptr, memory), nbytes)
        except cl.Error as error:
            raise MemoryError(str(error)) from error

    def allocate_pinned(self, nbytes: int) -> HostPtr[Any]:
        if self.info.shares_host_memory:
            return self.host_pointer(self.allocate(nbytes))
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
        try:
            pointer = self.map(cl.Buffer(self.queue.context, flags, nbytes), self.queue)
        except cl.Error as error:
            raise MemoryError(f"cannot pin {nbytes:,} bytes: {error}") from error
        self._pinned[pointer.address] = pointer.owner
        return pointer

    @staticmethod
    def map(buffer: Any, queue: cl.CommandQueue) -> HostPtr[Any]:
        """Map a buffer into the host's memory, until the last pointer to it goes."""
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        mapped, _ = cl.enqueue_map_buffer(queue, buffer, access, 0, (buffer.size,), np.dtype("u1"))
        return HostPtr.of(mapped)

    def adopt(self, pointer: HostPtr[Any], nbytes: int) -> ZePtr[Any]:
        offset = pointer.address % ALIGNMENT
        start = pointer.address - offset
        memory = HostPtr(start, pointer).as_bytes(offset + nbytes)
        return ZePtr.into(cl.Buffer(self.queue.context, _IN_PLACE, hostbuf=memory), start) + offset

    def host_pointer(self, pointer: ZePtr[Any]) -> HostPtr[Any]:
        return HostPtr._make(None, 0, pointer.address, owner=pointer)

    def free(self, pointer: ZePtr[Any]) -> None:
        # The runtime defers freeing a buffer, but cannot keep alive the memory under one.
        if pointer.base_address is not None:
            self.guard.drain()

    def copy(self, target: PtrOrZePtr[Any], source: PtrOrZePtr[Any], nbytes: int) -> None:
        match target, source:
            case (ZePtr(None), PtrOrZePtr()) | (PtrOrZePtr(), ZePtr(None)):
                cl.enqueue_copy(self.queue, as_svm(target, nbytes), as_svm(source, nbytes))
            case ZePtr(to, to_offset), ZePtr(buffer, offset):
                offsets: dict[str, Any] = {"src_offset": offset, "dst_offset": to_offset}
                with self.queuing:
                    cl.enqueue_copy(self.queue, to, buffer, byte_count=nbytes, **offsets)
            case ZePtr(buffer, offset), HostPtr() as host:
                if self._stages(host, nbytes):
                    self._staging.upload(buffer, offset, host.as_bytes(nbytes))
                else:
                    cl.enqueue_copy(self.queue, buffer, host.as_bytes(nbytes), dst_offset=offset)
            case HostPtr() as host, ZePtr(buffer, offset):
                if nbytes > CHUNK_BYTES and self._stages(host, nbytes):
                    self._staging.download(host.as_bytes(nbytes), buffer, offset)
                else:
                    cl.enqueue_copy(self.queue, host.as_bytes(nbytes), buffer, src_offset=offset)
            case HostPtr() as to, HostPtr() as host:
                to.as_bytes(nbytes)[...] = host.as_bytes(nbytes)
            case _:
                raise TypeError(f"copy takes two pointers, got {target!r} and {source!r}")

    def clear(self, pointer: ZePtr[Any], nbytes: int) -> None:
        with self.queuing:
            zeros = np.zeros(ALIGNMENT, np.uint8)
            whole = nbytes - nbytes % ALIGNMENT
            cl.enqueue_fill_buffer(self.queue, pointer.allocation, zeros, 0, whole)
            self.queue.flush()

    def _stages(self, host: HostPtr[Any], nbytes: int) -> bool:
        self.guard.check_process()
        if self.info.shares_host_memory or not self._has_own_memory:
            return False
        pinned = self._pinned.copy().items() if nbytes > CHUNK_BYTES else ()
        return not any(0 <= host.address - start < memory.nbytes for start, memory in pinned)

    def _queue_copy(self, target: Any, source: Any, **offsets: Any) -> cl.Event:
        with self.queuing:
            event: cl.Event = cl.enqueue_copy(
                self.queue, target, source, is_blocking=False, **offsets
            )
            self.queue.flush()
        return event

    def synchronize(self) -> None:
        self.guard.wait()

    def compile(self, source: str, name: str) -> "OpenCLProgram":
        common.check_doubles(source, self.info)
        lean = source.startswith(BANNER) and self.info.kind == "cpu"
        compiled = self._build(name, self.build_options + _WITHOUT_EXTENSIONS * lean, source)
        if self._room_for_compiled > 0:
            self._room_for_compiled -= _COMPILED_BYTES
            self._last_loaded = compiled.binary(), compiled._program
        return compiled

    def load(self, binary: bytes, name: str) -> "OpenCLProgram":
        # The kernels of one binary are loaded in turn.
        last_binary, last = self._last_loaded
        if last is not None and binary == last_binary:
            with suppress(cl.Error):
                return OpenCLProgram(self, last, cl.Kernel(last, name))
        loaded = self._build(name, self.build_options, [self.device], [binary])
        self._last_loaded = binary, loaded._program
        return loaded

    def _build(self, name: str, options: str, *code: Any) -> "OpenCLProgram":
        program = None
        try:
            with keeping_signal_handlers():
                # `cl.Program` would add a second disk cache, and its own include path.
                program = cl._cl._Program(self.queue.context, *code)
                program._build(options=options.encode(), devices=[self.device])
                return OpenCLProgram(self, program, cl.Kernel(program, name))
        except cl.Error as error:
            log = program.get_build_info(self.device, cl.program_build_info.LOG) if program else ""
            message = f"{self.info.name} could not build a kernel: {error}\n{log}"
            raise CompileError(message.strip()) from error


def as_svm(pointer: PtrOrZePtr[Any], nbytes: int) -> Any:
    """Return what pyopencl takes for a bare address. The host does not touch the bytes."""
    return cl.SVM(HostPtr(pointer.address, pointer).as_bytes(nbytes))


class OpenCLProgram:
    def __init__(self, driver: OpenCLDriver, program: Any, kernel: Any) -> None:
        self._driver, self._program, self._kernel = driver, program, kernel
        self.max_group_size: int = kernel.get_work_group_info(
            cl.kernel_work_group_info.WORK_GROUP_SIZE, driver.device
        )
        self._launches = 0

    def binary(self) -> bytes:
        return bytes(self._program.get_info(cl.program_info.BINARIES)[0])

    def launch(
        self, global_size: Sequence[int], local_size: Sequence[int], arguments: Sequence[Argument]
    ) -> None:
        driver, kernel = self._driver, self._kernel
        # A kernel does not keep its arguments alive until it is queued.
        parts = []
        try:
            with driver.queuing:
                queue, turn = driver.queue, -1
                # A signal handler or a finalizer may launch this kernel meanwhile.
                while turn != self._launches:
                    turn = self._launches = self._launches + 1
                    for position, argument in enumerate(arguments):
                        if isinstance(argument, bytes):
                            # `set_arg` takes 13 µs to find out that bytes are not a buffer.
                            kernel._set_arg_buf(position, argument)
                        elif not isinstance(argument, ZePtr):
                            kernel.set_arg(position, cl.LocalMemory(argument.nbytes))
                        elif argument.offset or argument.allocation is None:
                            parts.append(self._part(argument))
                            kernel.set_arg(position, parts[-1])
                        else:
                            kernel.set_arg(position, argument.allocation)
                cl.enqueue_nd_range_kernel(queue, kernel, global_size, local_size)  # type: ignore[arg-type]
        except cl.MemoryError as error:
            raise MemoryError(f"{driver.info.name} is out of memory: {error}") from error
        except cl.Error as error:
            raise DeviceError(f"{driver.info.name} refused a launch: {error}") from error
        driver.guard.count_launch()

    def _part(self, pointer: ZePtr[Any]) -> Any:
        """Return the argument for a pointer that is not to the start of a buffer."""
        driver, buffer, offset = self._driver, pointer.allocation, pointer.offset
        if not pointer:
            return None
        if driver.has_addresses and pointer.base_address is not None:
            return as_svm(pointer, 1)
        if buffer is None:
            raise ValueError(f"{driver.info.name} has no SVM, so it cannot take a bare address")
        unit = driver.device.mem_base_addr_align // 8
        if offset % unit or not 0 < offset < buffer.size:
            raise ValueError(
                f"with no SVM address, a kernel's pointer must be within its buffer and at a "
                f"multiple of {unit} bytes, not at {offset}; pass the offset as an argument"
            )
        return buffer.get_sub_region(offset, buffer.size - offset)


def _svm_capabilities(device: cl.Device) -> int:
    # Before OpenCL 2.0 the question itself is an error, and on macOS pyopencl cannot ask it.
    with suppress(cl.Error, AttributeError):
        return int(device.svm_capabilities)
    return 0


def _describe(device: cl.Device, discrete: bool, float64: bool, fine_grained: bool) -> DeviceInfo:
    is_cpu = bool(device.type & cl.device_type.CPU)
    kind: Literal["gpu", "cpu", "simulator"] = "cpu" if is_cpu else "gpu"
    if (is_cpu and device.type & cl.device_type.GPU) or "emulation" in device.name.lower():
        kind = "simulator"
    if kind == "gpu":
        # Compute units do not compare between vendors, but own memory marks a discrete card.
        speed = device.max_compute_units * (1 if device.host_unified_memory else 1000)
    else:
        speed = 2 if "Intel" in device.platform.vendor else 1
    shares_host_memory = kind == "cpu" and not discrete
    return DeviceInfo(
        name=device.name.strip(),
        kind=kind,
        platform=device.platform.name,
        driver_version=device.driver_version,
        memory_bytes=device.global_mem_size,
        max_allocation_bytes=device.max_mem_alloc_size,
        compute_units=device.max_compute_units,
        supports_float64=float64 and "cl_khr_fp64" in device.extensions,
        shares_host_memory=shares_host_memory,
        max_group_size=device.max_work_group_size,
        local_memory_bytes=device.local_mem_size,
        supports_unified=shares_host_memory or fine_grained,
        cache_bytes=common.CACHE_PER_CORE * device.max_compute_units,
        speed=speed,
        loads_quickly=kind == "cpu",
    )


def devices(
    *, discrete: bool = _settings.discrete, float64: bool = _settings.float64, svm: bool = True
) -> list[OpenCLDriver]:
    """List the devices of all runtimes, best first.

    With `discrete` they behave as discrete GPUs, and without `float64` or `svm` (shared virtual
    memory) as if they lacked it.
    """
    found = []
    with keeping_signal_handlers():
        for platform in platforms():
            # A driver whose hardware is absent reports that as an error.
            with suppress(cl.Error):
                found += platform.get_devices()
    drivers = [OpenCLDriver(each, discrete=discrete, float64=float64, svm=svm) for each in found]
    return sorted(drivers, key=lambda driver: driver.info.rank, reverse=True)
