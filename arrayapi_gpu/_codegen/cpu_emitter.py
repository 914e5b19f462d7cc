"""Writing a kernel for the `cpu` schedule.

Every value is a vector of 16, whatever its dtype and even if all lanes are equal. Bodies, tails
and 0-d work therefore call the very same builtins, and agree to the last bit.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import groupby

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import cpu_wide
from arrayapi_gpu._codegen.emitter import Emitter
from arrayapi_gpu._codegen.stages import Stage, stages
from arrayapi_gpu._ops import table
from arrayapi_gpu._ops.op import resolve

LANES = 16
ROW_BYTES = 32 << 10
# The variant of a kernel that runs in tiles.
TRANSPOSING = "transposing"
# Each turn of a rolled loop waits for the one before, so short turns take several vectors at once.
_INTERLEAVED_BYTES, _SHORT_TURN = 256, 16
# What one stage hands to the next, for each value.
_STAGED_BYTES = 512
_SLIGHT_BODY = 32
_TERMS_BETWEEN_TESTS = 8
# The compiler takes milliseconds to find that a loop gains nothing from these.
_AS_WRITTEN = "#pragma clang loop unroll(disable) vectorize(disable)"
_PREFETCH_BYTES, _PREFETCH_STORE_BYTES, _PREFETCH_POINTS = 2048, 512, 4
_BUTTERFLY = ("s89abcdef01234567", "s45670123cdef89ab", "s23016745ab89efcd", "s1032547698badcfe")


def _ways_to_interleave(loop: ir.Loop) -> int:
    kinds = [type(statement) for statement in loop.body]
    if ir.Repeat not in kinds or {ir.Wrap, ir.Loop, ir.Accumulate, ir.Keep}.intersection(kinds):
        return 1
    repeat = next(each for each in loop.body if isinstance(each, ir.Repeat))
    cost = sum(each.op.op.cost for each in repeat.body if isinstance(each, ir.Apply))
    widest = max((each.dtype.itemsize for each in repeat.carried), default=1)
    return min(4, _INTERLEAVED_BYTES // (LANES * widest)) if cost <= _SHORT_TURN else 1


def _is_slight(body: Sequence[ir.Statement]) -> bool:
    """Whether `body` takes little longer than its loop's tests, as work on bytes does."""
    loads = [each for each in body if isinstance(each, ir.Load)]
    return (
        len(body) <= _SLIGHT_BODY
        and all(each.dtype.itemsize <= 2 and each.index.lane_step in (0, 1) for each in loads)
        and all(each.op.dtype.itemsize <= 2 for each in body if isinstance(each, ir.Apply))
        and not any(isinstance(each, ir.Wrap | ir.Loop | ir.Repeat) for each in body)
        and bool(loads)
    )


def _may_end_early(loop: ir.Loop) -> bool:
    """Whether all that `loop` does is done once each of its folds has met a term that counts."""
    decisive = [
        (each.op.dtype.kind == "b" or each.reduction is table.FIRST) and not each.brief
        for each in loop.accumulators
    ]
    return bool(decisive) and all(decisive) and not _writes(loop)


def _writes(statement: ir.Statement) -> bool:
    if isinstance(statement, ir.Loop):
        return any(map(_writes, statement.body))
    return isinstance(statement, ir.Store | ir.Keep)


def _shuffle(first: str, second: str, picks: Iterable[int]) -> str:
    return f"__builtin_shufflevector({first}, {second}, {', '.join(map(str, picks))})"


def _array_stored(statement: ir.Statement) -> str | None:
    return statement.pointer if isinstance(statement, ir.Store) else None


def _neighbours(statements: list[ir.Statement]) -> list[ir.Store]:
    """Return the statements if they store a tiny last axis, and so leave no gap between lanes."""
    stores = [each for each in statements if isinstance(each, ir.Store) and each.dtype.kind != "c"]
    woven = all(
        each.index == ir.Index(start, stores[0].index.steps, len(stores))
        for start, each in enumerate(stores)
    )
    return stores if woven else []


class CpuEmitter(Emitter):
    width = LANES
    # Stops Intel's compiler from vectorizing across work-items as well.
    attributes = "__attribute__((vec_type_hint(float16))) "

    reduces = interleaving = False

    @property
    def transposing(self) -> bool:
        return self.kernel.variant == TRANSPOSING

    def emit_loop(self, loop: ir.Loop) -> None:
        self.reduces |= bool(loop.accumulators)
        super().emit_loop(loop)

    def counts_terms(self, loop: ir.Loop) -> bool:
        return super().counts_terms(loop) or _may_end_early(loop)

    def emit_turns(self, loop: ir.Loop) -> None:
        super().emit_turns(loop)
        if _may_end_early(loop):
            self.line(f"{loop.variable}_decided:;")

    def emit_after_terms(self, loop: ir.Loop) -> None:
        if not _may_end_early(loop):
            super().emit_after_terms(loop)
            return
        tests = [f"++{loop.variable}_terms % {_TERMS_BETWEEN_TESTS} == 0"]
        for each in loop.accumulators:
            test = "ANY({} != {})" if each.over_lanes else "!ANY({} == {})"
            tests.append(test.format(each.name, self.identity(each)))
        self.line(f"if (RARELY({' && '.join(tests)})) goto {loop.variable}_decided;")

    def emit_serial_loop(self, loop: ir.Loop) -> None:
        self.line("#pragma unroll 4" if _is_slight(loop.body) else _AS_WRITTEN)
        super().emit_serial_loop(loop)

    def emit_grid(self) -> None:
        kernel = self.kernel
        self.emit_all(kernel.setup)
        if not kernel.grid:
            self.emit_all(kernel.body)
            return
        self.line("const index_t first = get_group_id(1) * size.points_per_item;")
        self.line("const index_t last = LESSER(first + size.points_per_item, size.points);")
        self.line(_AS_WRITTEN)
        with self.block("for (index_t point = first; point < last; point++)"):
            self.line("index_t rest = point;")
            self.emit_unravel("rest", kernel.grid)
            self.emit_all(kernel.body)

    def emit_lane_loop(self, loop: ir.Loop) -> None:
        (first, end), i = self.bounds(loop), loop.variable
        if loop.kind is ir.LoopKind.SPREAD:
            first = "get_group_id(0) * size.lanes_per_item"
            end = f"LESSER({i} + size.lanes_per_item, {end})"
        self.line(_AS_WRITTEN)
        with self.block(f"for (index_t {i} = {first}, end = {end}; {i} < end;)"):
            pieces = stages(loop.body)
            if (ways := _ways_to_interleave(loop)) > 1:
                self.emit_interleaved(loop, ways)
            elif len(pieces) > 1:
                self.emit_staged(i, pieces)
            else:
                if _is_slight(loop.body):
                    self.emit_whole_vectors(i, loop.body)
                self.emit_vector(i, loop.body, prefetch=self.reduces or self.transposing)

    def emit_vector(self, i: str, body: Sequence[ir.Statement], *, prefetch: bool) -> None:
        """Run `body` on the vector at `i`, and step past it."""
        self.line(f"int count = {LANES};")
        self.emit_limit(f"end - {i}")
        self.emit_all(body)
        if prefetch:
            self.emit_prefetches(body)
        wraps = any(isinstance(statement, ir.Wrap) for statement in body)
        self.line(f"{i} += {'count' if wraps else LANES};")

    def emit_whole_vectors(self, i: str, body: Sequence[ir.Statement]) -> None:
        """Run all but the last vectors, with no test of how many lanes are left."""
        if cpu_wide.suits(body):
            wide = cpu_wide.WIDE_LANES
            self.line(_AS_WRITTEN)
            with self.block(f"for (const int count = {LANES}; {i} + {wide} < end; {i} += {wide})"):
                writer = cpu_wide.WideWriter(self)
                for statement in body:
                    writer.emit(statement)
            return
        self.line("#pragma unroll 2")
        with self.block(f"for (const int count = {LANES}; {i} + count < end; {i} += count)"):
            self.emit_all(body)

    def emit_staged(self, i: str, pieces: list[Stage]) -> None:
        handed = {name: dtype for stage in pieces for name, dtype in stage.left.items()}
        widest = max([4, *(dtype.itemsize for dtype in handed.values())])
        slots = _STAGED_BYTES // (LANES * widest)
        for name, dtype in handed.items():
            self.line(f"{self.type(dtype)} {name}_staged[{slots}];")
        self.line(f"const index_t start = {i}, stop = LESSER(start + {slots * LANES}, end);")
        for stage in pieces:
            self.line(f"{i} = start;")
            self.line(_AS_WRITTEN)
            with self.block(f"for (int slot = 0; {i} < stop; slot++)"):
                for name, dtype in stage.taken.items():
                    self.define(name, dtype, f"{name}_staged[slot]")
                self.emit_vector(i, stage.statements, prefetch=True)
                for name in stage.left:
                    self.line(f"{name}_staged[slot] = {name};")

    def emit_prefetches(self, body: Sequence[ir.Statement]) -> None:
        """Ask for memory early. The hardware is too late for passes, stages and tiles."""
        accesses = [each for each in body if isinstance(each, ir.Load | ir.Store)]
        for access in {(each.pointer, each.index.lane_step): each for each in accesses}.values():
            for nbytes in self.distances_to_prefetch(access):
                self.line(f"PREFETCH({self.address(access)}, {nbytes});")

    def distances_to_prefetch(self, access: ir.Load | ir.Store) -> list[str]:
        step, width = access.index.lane_step, access.dtype.itemsize
        lines = range(0, LANES * width, ir.CACHE_LINE) if step == 1 else ()
        if not self.transposing:
            return [str(_PREFETCH_BYTES + n) for n in lines] if isinstance(access, ir.Load) else []
        point = self.kernel.grid[-1][0]
        down = dict(access.index.steps).get(point)
        if down == 1 and step not in (0, 1):
            # Successive points take turns at the lanes' lines.
            return [f"{point} % {LANES} * {width} * {self.size(step)} + {2 * ir.CACHE_LINE}"]
        return [f"{_PREFETCH_POINTS * width} * {self.size(down)} + {n}" for n in lines if down]

    def emit_limit(self, room: str) -> None:
        # As a branch, this stays off the path from one turn of the loop to the next.
        self.line(f"if (RARELY({room} < count)) count = {room};")

    def emit_interleaved(self, loop: ir.Loop, ways: int) -> None:
        self.interleaving = True
        i, names = loop.variable, {loop.variable, "count"}
        for way in range(ways):
            # A vector past the end reads the first one again, and stores nothing.
            left = f"end - {i} - {way * LANES}"
            self.line(f"const int count_{way} = clamp({left}, (index_t)0, (index_t){LANES});")
            self.line(f"const index_t {i}_{way} = count_{way} ? {i} + {way * LANES} : {i};")
        for statement in loop.body:
            repeat = statement if isinstance(statement, ir.Repeat) else None
            defined = (*repeat.carried, *repeat.body) if repeat else (statement,)
            names.update(each.name for each in defined if hasattr(each, "name"))
            if repeat:
                self.emit_repeat(repeat, partial(self.copied, names, ways))
            else:
                with self.copied(names, ways):
                    self.emit(statement)
        self.line(f"{i} += {ways * LANES};")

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
                length = ROW_BYTES // dtype.itemsize + LANES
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
        if padded and part and step == "2":
            return self.expand(f"imaginary_$RN({self.address(load)})", load.dtype)
        if padded and step in ("1", "2", "3", "4"):
            return self.expand(f"load{'' if step == '1' else step}_$RN({address})", load.dtype)
        return self.expand(f"gather_$RN({address}, {step}, count)", load.dtype)

    def emit_store(self, store: ir.Store, source: str) -> None:
        parts = self.parts(source, store.dtype)
        if store.index.lane_step == 1:
            self.emit_woven(store, parts)
            return
        for part, value in enumerate(parts):
            address, step = self.address(store, part), self.real_step(store)
            if step == "0":
                self.line(f"*({address}) = {value}.s0;")
            else:
                call = f"scatter_$RN({address}, {step}, count, {value});"
                self.line(self.expand(call, store.dtype))

    def emit_woven(self, store: ir.Store, sources: Sequence[str]) -> None:
        """Store lane 0 of each of up to four real vectors, then lane 1 of each, and so on."""
        ways = len(sources)
        overruns = store.seamless and ways == 1 and not (self.transposing or self.interleaving)
        helper = "store" if self.kernel.grid and not overruns else "store_mostly_whole"
        if store.streaming and not self.transposing:
            helper = "stream"
        elif overruns:
            for line in range(0, LANES * store.dtype.itemsize, ir.CACHE_LINE):
                self.line(f"PREFETCH({self.address(store)}, {_PREFETCH_STORE_BYTES + line});")
        pairs = [
            _shuffle(sources[n % ways], sources[(n + 1) % ways], range(2 * LANES)) for n in (0, 2)
        ]
        for first in range(0, ways * LANES, LANES):
            picks = [n % ways * LANES + n // ways for n in range(first, first + LANES)]
            value, count = sources[0], "count"
            if overruns:
                # This work-item's next rows will overwrite what spills into them.
                count = f"point + {LANES} < last ? {LANES} : count"
            elif ways > 1:
                value = _shuffle(pairs[0], pairs[1], picks)
                count = f"RARELY(count < {LANES}) ? CLAMPED({ways} * count - {first}) : {LANES}"
            address = self.address(store) + f" + {first}" * bool(first)
            self.line(self.expand(f"{helper}_$RN({address}, {count}, {value});", store.dtype))

    def emit_all(self, statements: Iterable[ir.Statement]) -> None:
        for _, group in groupby(statements, _array_stored):
            members = list(group)
            if stores := _neighbours(members):
                self.emit_woven(stores[0], [self.to_memory(s.source, s.dtype) for s in stores])
            else:
                super().emit_all(members)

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
        self.line(f"if (RARELY(count < {LANES})) {term} = {masked};")
        return term

    def emit_combine(self, accumulator: ir.Accumulator) -> None:
        name, op = accumulator.name, accumulator.op

        def swizzled(pattern: str) -> str:
            return self.by_parts(op.dtype, lambda p: f"{self.parts(name, op.dtype)[p]}.{pattern}")

        for pattern in _BUTTERFLY:
            self.line(f"{name} = {self.apply(op, name, swizzled(pattern))};")
        self.line(f"{name} = {swizzled('s' + '0' * LANES)};")
