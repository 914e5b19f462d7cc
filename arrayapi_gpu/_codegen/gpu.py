"""The `gpu` schedule: a work-item per lane, so that neighbours touch neighbouring memory.

A kernel with a spread loop gives every work-item a few elements of it. Any other kernel gives every
point up to a work-group of items, which share its loops and combine reductions in local memory.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import gpu_variants as variants
from arrayapi_gpu._codegen.gpu_emitter import MAX_GROUP, GpuEmitter
from arrayapi_gpu._codegen.gpu_variants import WARP, amount, power_of_two_above, power_of_two_below
from arrayapi_gpu._codegen.schedule import Geometry, Schedule

# Fewer work-items than this on a row would read less than a memory sector at a time.
_FEWEST_LANES = 8
# What a work-item should take of a row, to be worth its part in the combining.
_STEPS_PER_LANE = 4
# Smaller kernels end before memory can limit them, so they are written plainly and compile fast.
_LARGE_GRAINS = 16
# Unless a work-item would wait for this many loads, one after another.
_LONG_SERIAL_LOOP = 64
# A warp with less than this share of a grain is done before another launch could help it.
_WORTH_SPLITTING = 1 / 8
# The least work for a warp of a split reduction: some 32 loads for the one store.
_PART_CYCLES = 128


class GpuSchedule(Schedule):
    name = "gpu"
    lanes = WARP
    fixed_strides: ClassVar[dict[int, int]] = {0: 1, 1: 2}
    gather_cost = 32
    combine_cost = 12
    grain = 4000
    rows_at_once = 0
    row_bytes = 0
    packs_points = True
    # How many work-items or tiles there are: in all, along a row, and down the tiled axis.
    own_sizes = ("items", "across", "down")

    @property
    def workers_to_fill(self) -> int:
        return 64 * self.compute_units

    def wanted_workers(self, workers: float, cycles: float, lanes: int) -> int:
        def warps(steps_per_lane: int) -> float:
            items = min(math.ceil(lanes / steps_per_lane), MAX_GROUP) if lanes else WARP
            return workers * items / WARP

        per_warp = cycles / warps(1)
        if max(cycles, per_warp) < self.grain or per_warp < _WORTH_SPLITTING * self.grain:
            return 1
        return round(min(self.workers_to_fill, cycles / _PART_CYCLES) / warps(_STEPS_PER_LANE))

    def index_bytes(self, largest: int) -> int:
        # GPUs emulate 64-bit integers. The margin covers sums of two indices.
        return 4 if largest < 2**29 else 8

    def streams(self, nbytes: int) -> bool:
        return False

    def specialize(self, kernel: ir.Kernel, work: ir.Work) -> ir.Kernel:
        iterations = _iterations(kernel.body, work)
        waits = not work.lanes and iterations >= _LONG_SERIAL_LOOP * work.spread
        if work.points * iterations < _LARGE_GRAINS * self.grain and not waits:
            return kernel
        return replace(kernel, variant=variants.choose_variant(kernel, work))

    def source(self, kernel: ir.Kernel) -> str:
        return GpuEmitter(kernel, (*self.own_sizes, *variants.multipliers(kernel))).source()

    def geometry(self, kernel: ir.Kernel, work: ir.Work, max_group: int) -> Geometry:
        variant, group = variants.variant_of(kernel), power_of_two_below(min(max_group, MAX_GROUP))
        across = down = 1
        if tile := variant.tile:
            across = math.ceil(work.spread / tile.width)
            down = math.ceil(amount(dict(kernel.grid)[tile.variable], work) / tile.height)
        elif spread := kernel.spread:
            pace = variant.pace(spread)
            across = math.ceil(work.spread / max(pace.run, pace.singles_at_once))
        elif work.lanes:
            across = min(self._lanes_per_point(kernel, work), group)
            if _barriers_differ_by_part(kernel):
                across = group = min(max(across, WARP), group)
        work = replace(work, sizes={**work.sizes, "across": across, "down": down})
        items = math.prod(amount(extent, work) for _, extent in variants.launch_axes(kernel))
        bits, divisors = 8 * kernel.index_dtype.itemsize, variants.multipliers(kernel).values()
        sizes = (items, across, down, *(_multiplier(amount(each, work), bits) for each in divisors))
        return Geometry(((items if tile else -(-items // group)) * group,), (group,), sizes)

    def _lanes_per_point(self, kernel: ir.Kernel, work: ir.Work) -> int:
        """Return as few as keep the device full, since each lane adds to the combining."""
        variant, wanted = variants.variant_of(kernel), 1
        to_fill = math.ceil(self.workers_to_fill * WARP / work.points)
        for loop in variants.loops(kernel.body):
            if loop.kind is ir.LoopKind.LANES:
                pace = variant.pace(loop)
                steps = math.ceil(amount(loop.chunk or loop.extent, work) / pace.run)
                at_once = pace.runs_at_once if pace.run > 1 else pace.singles_at_once
                plenty = power_of_two_below(steps // max(at_once, _STEPS_PER_LANE))
                wanted = max(wanted, min(steps, max(plenty, to_fill, _FEWEST_LANES)))
        return power_of_two_above(wanted)


def _iterations(statements: Iterable[ir.Statement], work: ir.Work) -> int:
    loops = (each for each in statements if isinstance(each, ir.Loop))
    counts = (
        amount(loop.chunk or loop.extent, work) * _iterations(loop.body, work) for loop in loops
    )
    return max(counts, default=1)


def _barriers_differ_by_part(kernel: ir.Kernel) -> bool:
    """Whether some points reach more barriers than others, and so cannot share a work-group."""
    return any(
        accumulator.over_lanes
        for split in variants.loops(kernel.body)
        if split.chunk
        for inner in variants.loops(split.body)
        for accumulator in inner.accumulators
    )


def _multiplier(divisor: int, bits: int) -> int:
    """Return what `divide_index` needs for `divisor`, as a signed integer of that many bits."""
    return -(-(1 << (bits - 1 + (divisor - 1).bit_length())) // divisor) - (1 << bits)
