"""A kernel translated for one device, one kind of arguments and one shape of work-group."""

import math
from collections.abc import Sequence
from functools import cached_property
from types import FunctionType
from typing import Any

import numpy as np

from arrayapi_gpu._kernels import launching
from arrayapi_gpu._kernels.arguments import Kind
from arrayapi_gpu._kernels.builder import Builder
from arrayapi_gpu._kernels.c_source import KernelWriter
from arrayapi_gpu._kernels.frame import Frame
from arrayapi_gpu._kernels.geometry import Padding
from arrayapi_gpu._kernels.memory import Memory
from arrayapi_gpu._kernels.parameters import Parameters
from arrayapi_gpu._kernels.reports import Report
from arrayapi_gpu._kernels.rewriting import HostFunction
from arrayapi_gpu._kernels.translation import Translation
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Program

# A CPU runtime keeps private arrays on a thread's stack, and crashes if that overflows.
_MAX_PRIVATE_BYTES, _MAX_PRIVATE_BYTES_IN_GROUP = 64 << 10, 1 << 20
# The host has no limits of its own, so it has those of a generous GPU.
_HOST_GROUP_SIZE = 1024


def group_limit(device: Device) -> int:
    return _HOST_GROUP_SIZE if device._runtime is None else device.max_group_size


class Specialization:
    """`checks` are the numbers of the index checks that a launch needs."""

    def __init__(
        self,
        function: FunctionType,
        names: Sequence[str],
        boundscheck: bool,
        device: Device,
        kinds: Sequence[Kind],
        group: Shape,
    ) -> None:
        self.name, self.device = function.__name__, device
        builder = Builder(float64=device.supports_float64)
        self._symbol = builder.name(self.name)
        self.parameters = Parameters(builder, names, kinds, len(group))
        self.memory = Memory(builder, self.name, boundscheck=boundscheck)
        self.translation = Translation(builder, self.memory, group, self.parameters.ndrange)
        frame = Frame(self.translation, function)
        with np.errstate(all="ignore"):
            frame.run(self.parameters.values)
        self._notes = frame.notes
        arrays = enumerate(self.parameters.arrays.items())
        # For each array that is written, by its position: its name, and whether it is a copy.
        self.written = {n: each for n, (pointer, each) in arrays if pointer in self.memory.written}
        self.all_checks = frozenset(range(1, len(self.memory.checks) + 1))
        self._programs: dict[tuple[frozenset[int], Padding], Program] = {}

    def needed_checks(self, numbers: Sequence[Any]) -> frozenset[int]:
        claims = enumerate(self.memory.claims, 1)
        return frozenset(number for number, claim in claims if not claim.holds(numbers))

    def scratch_bytes(self, space: str) -> int:
        return sum(array.nbytes for array in self.memory.scratch if array.space == space)

    def source(self, checks: frozenset[int], padded: Padding) -> str:
        writer = KernelWriter(self.translation, self.parameters, checks)
        definition = self._notes.definition
        with definition.refusing_depth(definition.tree):
            return writer.source(self._symbol, padded, self.device._driver.info)

    def program(self, checks: frozenset[int], padded: Padding) -> Program:
        if (checks, padded) not in self._programs:
            source = self.source(checks, padded)
            self._programs[checks, padded] = launching.build(self.device, source, self._symbol)
        return self._programs[checks, padded]

    def limit(self, checks: frozenset[int], padded: Padding) -> int:
        """Return the most work-items for a group, or 0 if this one needs too much local memory."""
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
        return min(limit, self.program(checks, padded).max_group_size)

    @cached_property
    def report(self) -> Report:
        assert self.device._runtime is not None
        return Report(self.device._runtime, self.memory.checks, self.memory.prints)

    @cached_property
    def on_host(self) -> HostFunction:
        return HostFunction(self._notes)
