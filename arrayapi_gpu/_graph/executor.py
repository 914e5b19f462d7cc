"""Running graphs. A graph seen before costs a lookup and its launches."""

import struct
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from arrayapi_gpu import _forks
from arrayapi_gpu._graph.node import Node, Write
from arrayapi_gpu._graph.planning.lowering import Launch
from arrayapi_gpu._graph.planning.planner import plan
from arrayapi_gpu._graph.planning.terms import Term
from arrayapi_gpu._graph.snapshot import Key, snapshot
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime
from arrayapi_gpu.backends import Program

# Held while nodes are evaluated or overwritten. Recording does not need it.
lock = _forks.global_lock()

_MAX_PLANS = 1024


def _allocated(launch: Launch) -> list[Term]:
    return [term for term in launch.outputs if not isinstance(term.form, Write)]


class _Step:
    """A launch with all that can be worked out beforehand. Terms are known by their numbers."""

    def __init__(
        self, launch: Launch, program: Program, runtime: KernelRuntime, scratch: Iterable[Term]
    ) -> None:
        self.program = program
        max_group = self.program.max_group_size
        geometry = runtime.schedule.geometry(launch.kernel, launch.work, max_group)
        self.global_size, self.local_size = geometry.global_size, geometry.local_size
        self.allocations = [(term.number, term.nbytes) for term in _allocated(launch)]
        self.buffers = [term.number for term in launch.buffers]
        self.releases = [term.number for term in scratch]
        self.sizes = [*launch.sizes, *geometry.sizes]
        self.offsets = [(position, term.number) for position, term in launch.offsets]
        code = "i" if launch.kernel.index_dtype.itemsize == 4 else "q"
        self.pack = struct.Struct(f"={len(self.sizes)}{code}").pack
        self.packed_sizes = self.pack(*self.sizes)
        self.constants = [term.number for term in launch.constants]
        self.padding = bytes(launch.kernel.scalar_padding)

    def run(self, nodes: list[Node], values: list[Any], runtime: KernelRuntime) -> None:
        for number, nbytes in self.allocations:
            values[number] = runtime.pool.allocate(nbytes)
        arguments = [values[number].pointer for number in self.buffers]
        if self.offsets:
            sizes = self.sizes.copy()
            for position, number in self.offsets:
                sizes[position] += nodes[number].value
            arguments.append(self.pack(*sizes))
        else:
            arguments.append(self.packed_sizes)
        if self.constants:
            arguments.append(b"".join([nodes[n].value for n in self.constants]) + self.padding)
        self.program.launch(self.global_size, self.local_size, arguments)
        counters.kernels_launched += 1
        for number in self.releases:
            values[number] = None


class _Prepared(NamedTuple):
    steps: list[_Step]
    # Room in the list of values for the planner's own terms.
    spare: list[None]
    kept: list[int]
    passed_over: list[int]


@lru_cache(_MAX_PLANS)
def _prepare(runtime: KernelRuntime, key: Key) -> _Prepared:
    planned = plan(key, runtime.schedule, runtime.max_array_bytes)
    for launch in planned.launches:
        for term in _allocated(launch):
            runtime.check_storable(term.shape, term.dtype, term.nbytes)
    programs = runtime.programs(
        [launch.kernel for launch in planned.launches],
        lambda: runtime.fault_in(term.nbytes for term in planned.kept),
    )
    last_use = {term: n for n, launch in enumerate(planned.launches) for term in launch.buffers}
    scratch = {term: last_use[term] for term in last_use.keys() - planned.kept if term.stored}
    return _Prepared(
        [
            _Step(launch, programs[n], runtime, [t for t in launch.buffers if scratch.get(t) == n])
            for n, launch in enumerate(planned.launches)
        ],
        [None] * (max(term.number for term in last_use) + 1 - len(key.forms)),
        [term.number for term in planned.kept],
        [term.number for term in planned.passed_over],
    )


def evaluate(runtime: KernelRuntime, roots: Iterable[Node]) -> None:
    """Queue the kernels that store `roots`. If that fails, all nodes stay as they were."""
    runtime.check_process()
    with lock:
        wanted = []
        for node in dict.fromkeys(roots):
            if node.stored:
                continue
            if 0 in node.shape:
                node.store(runtime.pool.allocate(0))
            else:
                wanted.append(node)
        if not wanted:
            return
        key, nodes = snapshot(wanted)
        steps, spare, kept, passed_over = _prepare(runtime, key)
        values = [node.value for node in nodes] + spare
        for step in steps:
            step.run(nodes, values, runtime)
        for number in kept:
            nodes[number].store(values[number])
        for number in passed_over:
            nodes[number].passed_over = True
