"""The `cpu` schedule: a few fat work-items, each looping over explicit vectors.

Every value is a vector of 16, whatever its dtype and even if all lanes are equal. Bodies, tails
and 0-d work therefore call the very same builtins, and agree to the last bit.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import ClassVar

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import library
from arrayapi_gpu._codegen.emitter import Emitter
from arrayapi_gpu._codegen.schedule import KERNEL_NAME, Geometry, Schedule
from arrayapi_gpu._codegen.stages import Stage, stages
from arrayapi_gpu._ops import table
from arrayapi_gpu._ops.op import resolve

_LANES = 16
_ITEMS_PER_CORE = 16
# A tile whose cache lines stay in the first-level cache while it is transposed.
_TRANSPOSE_POINTS, _TRANSPOSE_LANES = 64, 64
# Each turn of a rolled loop waits for the one before, so short turns take several vectors at once.
_INTERLEAVED_BYTES, _SHORT_TURN = 256, 16
# What one stage hands to the next, for each value.
_STAGED_BYTES = 512
_CACHE_LINE, _PREFETCH_BYTES = 64, 2048
_OWN_TYPES = re.compile(r"\b(index_t|Sizes|Scalars)\b")
_BUTTERFLY = ("s89abcdef01234567", "s45670123cdef89ab", "s23016745ab89efcd", "s1032547698badcfe")


class CpuSchedule(Schedule):
    name = "cpu"
    lanes = _LANES
    fixed_strides: ClassVar[dict[int, int]] = {0: 1, 1: 1, 2: 3, 3: 5, 4: 6}
    gather_cost = 20
    combine_cost = 12
    grain = 20_000
    rows_at_once = 32
    row_bytes = 32 << 10
    packs_points = False
    own_sizes = ("points", "points_per_item", "lanes_per_item")

    @property
    def workers_to_fill(self) -> int:
        return 4 * self.compute_units

    def index_bytes(self, largest: int) -> int:
        return 8

    def streams(self, nbytes: int) -> bool:
        return nbytes > self.cache_bytes

    def source(self, kernel: ir.Kernel) -> str:
        return _CpuEmitter(kernel, self.own_sizes).source()

    def joint_source(self, kernels: dict[str, ir.Kernel]) -> str:
        """Return one program that has each kernel under its name."""
        codes = [
            _OWN_TYPES.sub(rf"\1_{number}", _CpuEmitter(kernel, self.own_sizes).code()).replace(
                f" {KERNEL_NAME}(", f" {name}("
            )
            for number, (name, kernel) in enumerate(kernels.items())
        ]
        return library.with_helpers("\n\n".join(codes), _LANES)

    def geometry(self, kernel: ir.Kernel, work: ir.Work, max_group: int) -> Geometry:
        vectors = math.ceil(work.spread / _LANES)
        cycles = work.points * vectors * work.cost
        items = max(1, min(int(cycles / self.grain), _ITEMS_PER_CORE * self.compute_units))
        if work.transposing and items > 1:
            points, lanes = _TRANSPOSE_POINTS, _TRANSPOSE_LANES
        else:
            points = math.ceil(work.points / items)
            lanes = _LANES * math.ceil(vectors / math.ceil(items / work.points))
        tiles = (math.ceil(work.spread / lanes), math.ceil(work.points / points))
        return Geometry(tiles, (1, 1), (work.points, points, lanes))


def _ways_to_interleave(loop: ir.Loop) -> int:
    kinds = [type(statement) for statement in loop.body]
    if ir.Repeat not in kinds or {ir.Wrap, ir.Loop, ir.Accumulate, ir.Keep}.intersection(kinds):
        return 1
    repeat = next(each for each in loop.body if isinstance(each, ir.Repeat))
    cost = sum(each.op.op.cost for each in repeat.body if isinstance(each, ir.Apply))
    widest = max((each.dtype.itemsize for each in repeat.carried), default=1)
    return min(4, _INTERLEAVED_BYTES // (_LANES * widest)) if cost <= _SHORT_TURN else 1


class _CpuEmitter(Emitter):
    width = _LANES
    # Stops Intel's compiler from vectorizing across work-items as well.
    attributes = "__attribute__((vec_type_hint(float16))) "

    reduces = False

    def emit_loop(self, loop: ir.Loop) -> None:
        self.reduces |= bool(loop.accumulators)
        super().emit_loop(loop)

    def emit_grid(self) -> None:
        kernel = self.kernel
        self.emit_all(kernel.setup)
        if not kernel.grid:
            self.emit_all(kernel.body)
            return
        self.line("const index_t first = get_group_id(1) * size.points_per_item;")
        self.line("const index_t last = LESSER(first + size.points_per_item, size.points);")
        with self.block("for (index_t point = first; point < last; point++)"):
            self.line("index_t rest = point;")
            self.emit_unravel("rest", kernel.grid)
            self.emit_all(kernel.body)

    def emit_lane_loop(self, loop: ir.Loop) -> None:
        (first, end), i = self.bounds(loop), loop.variable
        if loop.kind is ir.LoopKind.SPREAD:
            first = "get_group_id(0) * size.lanes_per_item"
            end = f"LESSER({i} + size.lanes_per_item, {end})"
        with self.block(f"for (index_t {i} = {first}, end = {end}; {i} < end;)"):
            pieces = stages(loop.body)
            if (ways := _ways_to_interleave(loop)) > 1:
                self.emit_interleaved(loop, ways)
            elif len(pieces) > 1:
                self.emit_staged(i, pieces)
            else:
                self.emit_vector(i, loop.body, prefetch=self.reduces)

    def emit_vector(self, i: str, body: Sequence[ir.Statement], *, prefetch: bool) -> None:
        """Run `body` on the vector at `i`, and step past it."""
        self.line(f"int count = {_LANES};")
        self.emit_limit(f"end - {i}")
        self.emit_all(body)
        if prefetch:
            self.emit_prefetches(body)
        wraps = any(isinstance(statement, ir.Wrap) for statement in body)
        self.line(f"{i} += {'count' if wraps else _LANES};")

    def emit_staged(self, i: str, pieces: list[Stage]) -> None:
        handed = {name: dtype for stage in pieces for name, dtype in stage.left.items()}
        widest = max([4, *(dtype.itemsize for dtype in handed.values())])
        slots = _STAGED_BYTES // (_LANES * widest)
        for name, dtype in handed.items():
            self.line(f"{self.type(dtype)} {name}_staged[{slots}];")
        self.line(f"const index_t start = {i}, stop = LESSER(start + {slots * _LANES}, end);")
        for stage in pieces:
            self.line(f"{i} = start;")
            self.line("#pragma nounroll")
            with self.block(f"for (int slot = 0; {i} < stop; slot++)"):
                for name, dtype in stage.taken.items():
                    self.define(name, dtype, f"{name}_staged[slot]")
                self.emit_vector(i, stage.statements, prefetch=True)
                for name in stage.left:
                    self.line(f"{name}_staged[slot] = {name};")

    def emit_prefetches(self, body: Sequence[ir.Statement]) -> None:
        """Ask for memory early. The hardware does so too late where passes or stages take turns."""
        loads = {each.pointer: each for each in body if isinstance(each, ir.Load)}
        for load in loads.values():
            if load.index.lane_step == 1:
                for offset in range(0, _LANES * load.dtype.itemsize, _CACHE_LINE):
                    self.line(f"PREFETCH({self.address(load)}, {_PREFETCH_BYTES + offset});")

    def emit_limit(self, room: str) -> None:
        # As a branch, this stays off the path from one turn of the loop to the next.
        self.line(f"if (RARELY({room} < count)) count = {room};")

    def emit_interleaved(self, loop: ir.Loop, ways: int) -> None:
        i, names = loop.variable, {loop.variable, "count"}
        for way in range(ways):
            # A vector past the end reads the first one again, and stores nothing.
            left = f"end - {i} - {way * _LANES}"
            self.line(f"const int count_{way} = clamp({left}, (index_t)0, (index_t){_LANES});")
            self.line(f"const index_t {i}_{way} = count_{way} ? {i} + {way * _LANES} : {i};")
        for statement in loop.body:
            repeat = statement if isinstance(statement, ir.Repeat) else None
            defined = (*repeat.carried, *repeat.body) if repeat else (statement,)
            names.update(each.name for each in defined if hasattr(each, "name"))
            if repeat:
                self.emit_repeat(repeat, partial(self.copied, names, ways))
            else:
                with self.copied(names, ways):
                    self.emit(statement)
        self.line(f"{i} += {ways * _LANES};")

    @contextmanager
    def copied(self, names: set[str], ways: int) -> Iterator[None]:
        """Repeat the lines emitted inside, with `names` numbered apart in each copy."""
        start = len(self.lines)
        yield
        pattern = re.compile(rf"(?<![.\w])({'|'.join(names)})\b")
        lines = self.lines[start:]
        self.lines[start:] = [pattern.sub(rf"\1_{way}", x) for way in range(ways) for x in lines]

    def emit(self, statement: ir.Statement) -> None:
        super().emit(statement)
        match statement:
            case ir.Wrap(name, index, extent) if index.lane_step:
                # End the vector where the index wraps, so that its lanes stay evenly spaced.
                room = f"{self.size(extent)} - " if index.lane_step == 1 else "1 + "
                self.emit_limit(room + name)
            case ir.Row(name, dtype):
                length = CpuSchedule.row_bytes // dtype.itemsize + _LANES
                self.line(self.expand(f"$S {name}[{length}] __attribute__((aligned(64)));", dtype))
            case ir.Keep(source, row, i):
                self.line(
                    self.expand(f"*(unaligned_$N *)({row.name} + {i}) = {source};", row.dtype)
                )
            case ir.Recall(name, row, i):
                self.define(
                    name, row.dtype, self.expand(f"*(unaligned_$N *)({row.name} + {i})", row.dtype)
                )

    def load(self, load: ir.Load, part: int) -> str:
        address, step = self.address(load, part), self.real_step(load)
        padded = next(each.padded for each in self.kernel.pointers if each.name == load.pointer)
        if step == "0":
            return self.expand(f"($R)*({address})", load.dtype)
        if padded and step in ("1", "2", "3", "4"):
            return self.expand(f"load{'' if step == '1' else step}_$RN({address})", load.dtype)
        return self.expand(f"gather_$RN({address}, {step}, count)", load.dtype)

    def emit_store(self, store: ir.Store, source: str) -> None:
        if store.index.lane_step == 1:
            helper = "stream" if store.streaming and store.dtype.kind != "c" else "store"
            call = f"{helper}_$N({self.address(store)}, count, {source});"
            self.line(self.expand(call, store.dtype))
            return
        for part, value in enumerate(self.parts(source, store.dtype)):
            address, step = self.address(store, part), self.real_step(store)
            if step == "0":
                self.line(f"*({address}) = {value}.s0;")
            else:
                call = f"scatter_$RN({address}, {step}, count, {value});"
                self.line(self.expand(call, store.dtype))

    def real_step(self, access: ir.Load | ir.Store) -> str:
        """Return the distance between lanes, counted in real numbers."""
        step = access.index.lane_step
        if access.dtype.kind != "c":
            return self.size(step)
        return str(2 * step) if isinstance(step, int) else f"2 * {self.size(step)}"

    def position(self, position: ir.Position) -> str:
        first = f"($T)($S)({self.index(position.index)})"
        step = f"($T)($S){self.size(position.index.lane_step)}"
        return self.expand(f"{first} + TO($T, LANE) * {step}", position.dtype)

    def in_live_lanes(self, accumulator: ir.Accumulator, source: str) -> str:
        dtype, term = accumulator.op.dtype, f"{accumulator.name}_term"
        where = resolve(table.WHERE, (dtype, dtype, dtype))
        masked = self.apply(where, "TRUTH(LANE < (int16)count)", term, self.identity(accumulator))
        self.line(f"{self.type(dtype)} {term} = {source};")
        self.line(f"if (RARELY(count < {_LANES})) {term} = {masked};")
        return term

    def emit_combine(self, accumulator: ir.Accumulator) -> None:
        name, op = accumulator.name, accumulator.op

        def swizzled(pattern: str) -> str:
            return self.by_parts(op.dtype, lambda p: f"{self.parts(name, op.dtype)[p]}.{pattern}")

        for pattern in _BUTTERFLY:
            self.line(f"{name} = {self.apply(op, name, swizzled(pattern))};")
        self.line(f"{name} = {swizzled('s' + '0' * _LANES)};")
