"""A launch with all that can be worked out beforehand."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._kernels import geometry, host, launching, parameters
from arrayapi_gpu._kernels.arguments import Arguments
from arrayapi_gpu._kernels.geometry import Geometry, Request
from arrayapi_gpu._kernels.specialization import Specialization, group_limit
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu.backends import Program

# Gives the kernel for a shape of work-group.
Specializer: TypeAlias = Callable[[Shape], Specialization]


class Plan:
    def __init__(self, kernel: Specialization, shape: Geometry, arguments: Arguments) -> None:
        self.kernel, self.geometry, self._runtime = kernel, shape, kernel.device._runtime
        self._global_size, self._local_size = shape.padded[::-1], shape.group[::-1]
        self._is_empty = 0 in shape.ndrange
        self.checks = kernel.all_checks
        # The positions of the arguments' numbers on which the choice of checks depends.
        self.reads: set[int] = set()
        if self._runtime is not None:
            self.checks = kernel.needed_checks([*arguments.fields, *shape.ndrange])
            reads = (n for claim in kernel.memory.claims for each in claim for n in each.reads)
            self.reads = {n for n in reads if n < len(arguments.fields)}
        self._prints = bool(kernel.memory.prints)

    @cached_property
    def _program(self) -> Program:
        return self.kernel.program(self.checks, self.geometry.padding)

    def source(self) -> str:
        return self.kernel.source(self.checks, self.geometry.padding)

    def launch(self, arguments: Arguments) -> None:
        kernel, runtime, tensors = self.kernel, self._runtime, arguments.tensors
        if not arguments.is_plain:
            for position, (name, is_copy) in kernel.written.items():
                launching.check_writable(kernel.name, name, tensors[position], is_copy)
        if self._is_empty:
            return
        if runtime is None:
            host.run(kernel.on_host, kernel.name, self.geometry, parameters.on_host(arguments))
            return
        numbers = kernel.parameters.pack([*arguments.fields, *self.geometry.ndrange])
        with lock:
            passed, is_shared = launching.buffers(tensors, kernel.written)
            reports = self.checks or self._prints
            passed += (kernel.report.pointer, numbers) if reports else (numbers,)
            try:
                self._program.launch(self._global_size, self._local_size, passed)
            finally:
                # Not sooner, or another thread could run the check before the kernel.
                if reports:
                    runtime.deferred_checks[kernel.report] = kernel.report
            counters.kernels_launched += 1
            if is_shared or self._prints:
                runtime.wait()


def plan(name: str, specialize: Specializer, arguments: Arguments, request: Request) -> Plan:
    """Settle the work-groups. A kernel's limits are known only once it is compiled for some."""
    device = arguments.device
    limit = group_limit(device)
    while True:
        shape = geometry.choose(request, device, limit)
        launching.check_group(name, shape, group_limit(device), device)
        made = Plan(kernel := specialize(shape.group), shape, arguments)
        if 0 in shape.ndrange:
            return made
        can_shrink = request.group is None and shape.items > 1
        # On a CPU a group is one thread, whose atomics on local memory would only cost time.
        contends = kernel.memory.has_local_atomics and device._driver.info.shares_host_memory
        if can_shrink and contends and request.groups:
            limit = 1
            continue
        if can_shrink and kernel.scratch_bytes("local") and shape.items > geometry.USUAL_ITEMS:
            limit = geometry.USUAL_ITEMS
            continue
        limit = kernel.limit(made.checks, shape.padding)
        if shape.items <= limit:
            return made
        if not can_shrink:
            launching.check_local_memory(name, kernel.scratch_bytes("local"), device)
            launching.check_group(name, shape, limit, device)
        limit = limit or shape.items // 2
