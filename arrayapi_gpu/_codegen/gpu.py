"""The `gpu` schedule: a work-item per lane, so that neighbours touch neighbouring memory.

A kernel with a spread loop gives every work-item one element of it. Any other kernel gives every
point a work-group, whose items share its loops and combine reductions in local memory.
"""

import math
from collections.abc import Iterable, Iterator
from typing import ClassVar

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen.emitter import Emitter
from arrayapi_gpu._codegen.schedule import Geometry, Schedule

_WARP = 32
_MAX_GROUP = 256
# Enough for a work-item to have several loads in flight.
_ELEMENTS_PER_ITEM = 4
_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"


class GpuSchedule(Schedule):
    name = "gpu"
    lanes = _WARP
    fixed_strides: ClassVar[dict[int, int]] = {0: 1, 1: 2}
    gather_cost = 12
    combine_cost = 60
    grain = 4000
    rows_at_once = 0
    row_bytes = 0
    packs_points = True
    own_sizes = ("items",)

    @property
    def workers_to_fill(self) -> int:
        return 32 * self.compute_units

    def index_bytes(self, largest: int) -> int:
        # GPUs emulate 64-bit integers. The margin covers sums of two indices.
        return 4 if largest < 2**29 else 8

    def streams(self, nbytes: int) -> bool:
        return False

    def source(self, kernel: ir.Kernel) -> str:
        return _GpuEmitter(kernel, self.own_sizes).source()

    def geometry(self, kernel: ir.Kernel, work: ir.Work, max_group: int) -> Geometry:
        largest = _power_of_two_below(min(max_group, _MAX_GROUP))
        items = work.points * work.spread
        if work.lanes:
            group = min(largest, _power_of_two_below(max(_WARP, work.lanes // _ELEMENTS_PER_ITEM)))
            return Geometry((work.points * group,), (group,), (items,))
        return Geometry((math.ceil(items / largest) * largest,), (largest,), (items,))


def _power_of_two_below(limit: int) -> int:
    return 1 << (limit.bit_length() - 1)


def _loops(statements: Iterable[ir.Statement]) -> Iterator[ir.Loop]:
    for statement in statements:
        if isinstance(statement, ir.Loop):
            yield statement
            yield from _loops(statement.body)


class _GpuEmitter(Emitter):
    width = 1
    by_groups = False

    def emit_grid(self) -> None:
        kernel, axes = self.kernel, self.kernel.grid
        loops = list(_loops(kernel.body))
        self.by_groups = any(loop.kind is ir.LoopKind.LANES for loop in loops)
        if self.by_groups:
            shared = (a.op.dtype for loop in loops for a in loop.accumulators if a.over_lanes)
            for dtype in dict.fromkeys(shared):
                self.line(self.expand(f"local $T ${{N}}_shares[{_MAX_GROUP}];", dtype))
            self.line("const index_t lane = get_local_id(0), lanes = get_local_size(0);")
            self.line("index_t rest = get_group_id(0);")
        else:
            self.line("index_t rest = get_global_id(0);")
            self.line("if (rest >= size.items) return;")
            if spread := kernel.spread:
                axes += ((spread.variable, spread.extent),)
        self.emit_all(kernel.setup)
        self.emit_unravel("rest", axes)
        self.emit_all(kernel.body)

    def emit_lane_loop(self, loop: ir.Loop) -> None:
        if loop.kind is ir.LoopKind.SPREAD:
            self.emit_all(loop.body)
            return
        (first, end), i = self.bounds(loop), loop.variable
        with self.block(f"for (index_t {i} = {first} + lane; {i} < {end}; {i} += lanes)"):
            self.emit_all(loop.body)

    def load(self, load: ir.Load, part: int) -> str:
        return f"*({self.address(load, part)})"

    def emit_store(self, store: ir.Store, source: str) -> None:
        guard = "if (lane == 0) " if self.by_groups and store.index.lane_step == 0 else ""
        for part, value in enumerate(self.parts(source, store.dtype)):
            self.line(f"{guard}*({self.address(store, part)}) = {value};")

    def emit_combine(self, accumulator: ir.Accumulator) -> None:
        name, op = accumulator.name, accumulator.op
        shares = self.expand("${N}_shares", op.dtype)
        self.line(f"{shares}[lane] = {name};")
        with self.block("for (index_t gap = lanes / 2; gap > 0; gap /= 2)"):
            # Intel's CPU compiler can drop the tree if the barrier ends the loop's body instead.
            self.line(_BARRIER)
            combined = self.apply(op, f"{shares}[lane]", f"{shares}[lane + gap]")
            self.line(f"if (lane < gap) {shares}[lane] = {combined};")
        self.line(_BARRIER)
        self.line(f"{name} = {shares}[0];")
        self.line(_BARRIER)
