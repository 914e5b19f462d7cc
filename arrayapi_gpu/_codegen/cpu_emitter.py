"""Writing a kernel for the `cpu` schedule.

Every value is a vector of 16, whatever its dtype and even if all lanes are equal. Bodies, tails
and 0-d work therefore call the very same builtins, and agree to the last bit.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import cpu_forms as forms
from arrayapi_gpu._codegen import cpu_wide
from arrayapi_gpu._codegen.cpu_memory import LANES, NARROW, CpuMemory
from arrayapi_gpu._codegen.stages import Stage, stages
from arrayapi_gpu._ops import table
from arrayapi_gpu._ops.op import resolve

ROW_BYTES = 32 << 10
# What one stage hands to the next, for each value.
_STAGED_BYTES = 512
# A core reads memory fastest in this many places at once.
_STREAMS = 4
_TERMS_BETWEEN_TESTS = 8
# The compiler takes milliseconds to find that a loop gains nothing from these.
_AS_WRITTEN = "#pragma clang loop unroll(disable) vectorize(disable)"
_BUTTERFLY = ("s89abcdef01234567", "s45670123cdef89ab", "s23016745ab89efcd", "s1032547698badcfe")


class CpuEmitter(CpuMemory):
    # The first stops Intel's compiler from vectorizing across work-items as well. Without the
    # second a copying loop becomes a call, which at some offsets takes five times as long.
    attributes = '__attribute__((vec_type_hint(float16), no_builtin("memcpy"))) '

    reduces = False

    def emit_loop(self, loop: ir.Loop) -> None:
        self.reduces |= bool(loop.accumulators)
        super().emit_loop(loop)

    def counts_terms(self, loop: ir.Loop) -> bool:
        return super().counts_terms(loop) or forms.may_end_early(loop)

    def emit_turns(self, loop: ir.Loop) -> None:
        super().emit_turns(loop)
        if forms.may_end_early(loop):
            self.line(f"{loop.variable}_decided:;")

    def emit_after_terms(self, loop: ir.Loop) -> None:
        if not forms.may_end_early(loop):
            super().emit_after_terms(loop)
            return
        tests = [f"++{loop.variable}_terms % {_TERMS_BETWEEN_TESTS} == 0"]
        for each in loop.accumulators:
            test = "ANY({} != {})" if each.over_lanes else "!ANY({} == {})"
            tests.append(test.format(each.name, self.identity(each)))
        self.line(f"if (RARELY({' && '.join(tests)})) goto {loop.variable}_decided;")

    def emit_serial_loop(self, loop: ir.Loop) -> None:
        (first, end), i = self.bounds(loop), loop.variable
        self.line("#pragma unroll 4" if forms.is_slight(loop.body) else _AS_WRITTEN)
        with self.block(f"for (index_t {i} = {first}; {i} < {end}; {i}++)"):
            self.emit_all(loop.body)
            if loop.chunk and self.kernel.variant == NARROW:
                self.emit_next_part_prefetches(loop)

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
        elif forms.folds_in_streams(loop):
            first = self.emit_streams(loop, first, end)
        self.line(_AS_WRITTEN)
        with self.block(f"for (index_t {i} = {first}, end = {end}; {i} < end;)"):
            pieces = stages(loop.body)
            if (ways := forms.ways_to_interleave(loop)) > 1:
                self.emit_interleaved(loop, ways)
            elif len(pieces) > 1:
                self.emit_staged(i, pieces)
            else:
                if forms.is_slight(loop.body):
                    self.emit_whole_vectors(i, loop.body)
                self.emit_vector(i, loop.body, prefetch=self.reduces or self.transposing)

    def emit_streams(self, loop: ir.Loop, first: str, end: str) -> str:
        """Fold equal shares of whole vectors side by side, and return where the rest starts."""
        i, streams = loop.variable, _STREAMS
        folds = [each for each in loop.body if isinstance(each, ir.Accumulate)]
        steps = [each for each in loop.body if not isinstance(each, ir.Accumulate)]
        names = {i, "count", *(each.name for each in steps if hasattr(each, "name"))}
        self.line(f"const index_t {i}_share = ({end} - {first}) / {streams * LANES} * {LANES};")
        self.line(_AS_WRITTEN)
        with self.block(f"for (index_t {i} = 0; {i} < {i}_share; {i} += {LANES})"):
            self.line(f"const int count = {LANES};")
            for way in range(streams):
                self.line(f"const int count_{way} = count;")
                self.line(f"const index_t {i}_{way} = {first} + {way} * {i}_share + {i};")
            with self.copied(names, streams):
                self.emit_all(steps)
            for fold in folds:
                op, name = fold.accumulator.op, fold.accumulator.name
                terms = [fold.source + f"_{way}" * (fold.source in names) for way in range(streams)]
                # In pairs, so that the accumulator waits for one step only.
                for pair in range(0, 2 * streams - 2, 2):
                    terms.append(f"{name}_pair{pair}")
                    self.define(terms[-1], op.dtype, self.apply(op, *terms[pair : pair + 2]))
                self.emit_accumulate(fold.accumulator, terms[-1])
        return f"{first} + {streams} * {i}_share"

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
        """Run up to the last vectors before the end or a wrap, with no test of either."""
        wraps = [each for each in body if isinstance(each, ir.Wrap)]
        steps = [each for each in body if not isinstance(each, ir.Wrap)]
        is_wide = cpu_wide.suits(steps)
        lanes = cpu_wide.WIDE_LANES if is_wide else LANES
        moves = [f"{i} += {lanes}", *(f"{x.name} += {x.index.lane_step} * {lanes}" for x in wraps)]
        with self.block(""):
            self.line("index_t stop = end;")
            for wrap in wraps:
                super().emit(wrap)
                self.line(f"stop = LESSER(stop, {i} + {self.room_before(wrap)});")
            self.line(_AS_WRITTEN if is_wide else "#pragma unroll 2")
            header = f"for (const int count = {LANES}; {i} + {lanes} < stop; {', '.join(moves)})"
            with self.block(header):
                (cpu_wide.WideWriter(self) if is_wide else self).emit_all(steps)

    def room_before(self, wrap: ir.Wrap) -> str:
        """Return how many lanes come before the index wraps."""
        return (f"{self.size(wrap.extent)} - " if wrap.index.lane_step == 1 else "1 + ") + wrap.name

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
            case ir.Wrap(index=index) if index.lane_step:
                # End the vector where the index wraps, so that its lanes stay evenly spaced.
                self.emit_limit(self.room_before(statement))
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
