"""The `cpu` schedule: a few fat work-items, each looping over explicit vectors."""

import math
import re
from dataclasses import replace
from functools import lru_cache
from typing import ClassVar

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import library
from arrayapi_gpu._codegen.cpu_emitter import ROW_BYTES, CpuEmitter
from arrayapi_gpu._codegen.cpu_memory import LANES, NARROW, TRANSPOSING
from arrayapi_gpu._codegen.schedule import KERNEL_NAME, Geometry, Schedule

_ITEMS_PER_CORE = 16
# A tile whose cache lines stay in the first-level cache while it is transposed.
_TRANSPOSE_POINTS, _TRANSPOSE_LANES = 64, 64
_NARROW_COLUMNS = 256
_OWN_TYPES = re.compile(r"\b(index_t|Sizes|Scalars)\b")


# A kernel is written alone, to look for it on disk, and then as a part of a program.
@lru_cache(16)
def _code(kernel: ir.Kernel) -> str:
    return CpuEmitter(kernel, CpuSchedule.own_sizes).code()


class CpuSchedule(Schedule):
    name = "cpu"
    lanes = LANES
    fixed_strides: ClassVar[dict[int, int]] = {-1: 2, 0: 1, 1: 1, 2: 3, 3: 5, 4: 6}
    gather_cost = 20
    combine_cost = 12
    grain = 20_000
    rows_at_once = 32
    row_bytes = ROW_BYTES
    packs_points = False
    own_sizes = ("points", "points_per_item", "lanes_per_item")

    @property
    def workers_to_fill(self) -> int:
        return 4 * self.compute_units

    def index_bytes(self, largest: int) -> int:
        return 8

    def streams(self, nbytes: int) -> bool:
        return nbytes > self.cache_bytes

    def specialize(self, kernel: ir.Kernel, work: ir.Work) -> ir.Kernel:
        if work.transposing:
            return replace(kernel, variant=TRANSPOSING)
        inside = kernel.spread.body if kernel.spread else ()
        in_parts = any(isinstance(each, ir.Loop) and each.chunk for each in inside)
        narrow = in_parts and LANES < work.spread <= _NARROW_COLUMNS
        return replace(kernel, variant=NARROW) if narrow else kernel

    def source(self, kernel: ir.Kernel) -> str:
        return library.with_helpers(_code(kernel), LANES)

    def joint_source(self, kernels: dict[str, ir.Kernel]) -> str:
        """Return one program that has each kernel under its name."""
        codes = [
            _OWN_TYPES.sub(rf"\1_{number}", _code(kernel)).replace(f" {KERNEL_NAME}(", f" {name}(")
            for number, (name, kernel) in enumerate(kernels.items())
        ]
        return library.with_helpers("\n\n".join(codes), LANES)

    def geometry(self, kernel: ir.Kernel, work: ir.Work, max_group: int) -> Geometry:
        vectors = math.ceil(work.spread / LANES)
        cycles = work.points * vectors * work.cost
        items = max(1, min(int(cycles / self.grain), _ITEMS_PER_CORE * self.compute_units))
        if work.transposing and items > 1:
            points, lanes = _TRANSPOSE_POINTS, _TRANSPOSE_LANES
        else:
            # An item with several points has their whole rows, as seamless stores need.
            points = math.ceil(work.points / items)
            lanes = LANES * math.ceil(vectors / math.ceil(items / work.points))
        tiles = (math.ceil(work.spread / lanes), math.ceil(work.points / points))
        return Geometry(tiles, (1, 1), (work.points, points, lanes))
