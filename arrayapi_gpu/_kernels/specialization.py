"""A kernel for one device, one kind of arguments and one shape of work-group."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from types import FunctionType

import numpy as np

from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._kernels import host, launching, parameters
from arrayapi_gpu._kernels.arguments import Arguments, Kind
from arrayapi_gpu._kernels.builder import Builder
from arrayapi_gpu._kernels.c_source import KernelWriter
from arrayapi_gpu._kernels.frame import Frame
from arrayapi_gpu._kernels.geometry import Geometry
from arrayapi_gpu._kernels.memory import Memory
from arrayapi_gpu._kernels.reports import Report
from arrayapi_gpu._kernels.rewriting import HostFunction
from arrayapi_gpu._kernels.translation import Translation
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime
from arrayapi_gpu.backends import Program

# A CPU runtime keeps private arrays on a thread's stack, and crashes if that overflows.
_MAX_PRIVATE_BYTES, _MAX_PRIVATE_BYTES_IN_GROUP = 64 << 10, 1 << 20
# The host has no limits of its own, so it has those of a generous GPU.
_HOST_GROUP_SIZE = 1024


def group_limit(device: Device) -> int:
    return _HOST_GROUP_SIZE if device._runtime is None else device.max_group_size


@lru_cache(1024)
def build(runtime: KernelRuntime, source: str, name: str) -> Program:
    with lock:
        return runtime.build(source, name)


class Specialization:
    def __init__(
        self,
        function: FunctionType,
        names: Sequence[str],
        boundscheck: bool,
        device: Device,
        kinds: Sequence[Kind],
        group: Shape,
        padded: bool,
    ) -> None:
        self.name, self.device, self._padded = function.__name__, device, padded
        builder = Builder(float64=device.supports_float64)
        self._symbol = builder.name(self.name)
        self._parameters = parameters.Parameters(builder, names, kinds, len(group))
        self.memory = Memory(builder, self.name, boundscheck=boundscheck)
        self.translation = Translation(builder, self.memory, group)
        frame = Frame(self.translation, function)
        with np.errstate(all="ignore"):
            frame.run(self._parameters.values)
        self._notes = frame.notes
        arrays = enumerate(self._parameters.arrays.items())
        self._written = {n: each for n, (pointer, each) in arrays if pointer in self.memory.written}
        self._written_positions = list(self._written)

    def scratch_bytes(self, space: str) -> int:
        # A compiler may align each array.
        return sum(-(-a.nbytes // 128) * 128 for a in self.memory.scratch if a.space == space)

    @cached_property
    def source(self) -> str:
        writer = KernelWriter(self.translation, self._parameters)
        return writer.source(self._symbol, padded=self._padded)

    @cached_property
    def limit(self) -> int:
        """The most work-items that a group can have, or 0 if one of this size cannot run."""
        private = self.scratch_bytes("private")
        if private > _MAX_PRIVATE_BYTES:
            raise ValueError(
                f"{self.name} has {private:,} bytes of private arrays, "
                f"and the most is {_MAX_PRIVATE_BYTES:,}"
            )
        limit = min(group_limit(self.device), _MAX_PRIVATE_BYTES_IN_GROUP // max(private, 1))
        if self.device._runtime is None or math.prod(self.translation.group) > limit:
            return limit
        if self.scratch_bytes("local") > self.device._driver.info.local_memory_bytes:
            return 0
        return min(limit, self._program.max_group_size)

    @cached_property
    def _program(self) -> Program:
        return build(self.device._runtime, self.source, self._symbol)

    @cached_property
    def _report(self) -> Report | None:
        runtime, checks, prints = self.device._runtime, self.memory.checks, self.memory.prints
        return Report(runtime, checks, prints) if runtime and (checks or prints) else None

    @cached_property
    def _on_host(self) -> HostFunction:
        return HostFunction(self._notes)

    def launch(self, arguments: Arguments, geometry: Geometry, sizes: tuple[Shape, Shape]) -> None:
        """Run the kernel. `sizes` are the global and the local size, in OpenCL's order."""
        tensors, runtime = arguments.tensors, self.device._runtime
        for position, (name, is_copy) in self._written.items():
            launching.check_writable(self.name, name, tensors[position], is_copy=is_copy)
        if 0 in geometry.ndrange:
            return
        if runtime is None:
            host.run(self._on_host, self.name, geometry, parameters.on_host(arguments))
            return
        numbers = self._parameters.pack([*arguments.fields, *geometry.ndrange])
        with lock:
            passed, must_wait = launching.buffers(tensors, self._written_positions)
            if report := self._report:
                passed.append(report.pointer)
                runtime.deferred_checks[report] = report
                must_wait = must_wait or bool(report.prints)
            passed.append(numbers)
            self._program.launch(*sizes, passed)
            counters.kernels_launched += 1
            if must_wait:
                runtime.wait()
