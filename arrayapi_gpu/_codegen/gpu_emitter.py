"""OpenCL C for the `gpu` schedule. All arithmetic is scalar; only memory is moved in vectors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import gpu_variants as variants
from arrayapi_gpu._codegen import library
from arrayapi_gpu._codegen.emitter import Emitter
from arrayapi_gpu._codegen.gpu_variants import Access, Tile

MAX_GROUP = 256
_BARRIER = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"


class _Vector:
    """A run's numbers as whole words. Compilers move a vector of narrow ones in several pieces."""

    def __init__(self, access: Access, length: int) -> None:
        self.count = length * _parts(access)
        self.bits = 8 * access.dtype.itemsize // _parts(access)
        word_bits = max(self.bits, min(self.count * self.bits, 32))
        self.per_word = word_bits // self.bits
        self.words = self.count // self.per_word
        word = library.expand("$S", access.dtype, 1)
        if self.per_word > 1:
            word = "uint" if word_bits == 32 else "ushort"
        self.type = word + str(self.words) * (self.words > 1)

    def unpacked(self, name: str) -> str:
        words = [f"{name}.s{n}" for n in range(self.words)] if self.words > 1 else [name]
        shifts = [f" >> {n * self.bits}" * (n > 0) for n in range(self.per_word)]
        return ", ".join(f"($S)({word}{shift})" for word in words for shift in shifts)

    def packed(self, array: str) -> str:
        numbers, step = [f"{array}[{n}]" for n in range(self.count)], self.per_word
        if step > 1:
            numbers = [f"(uint)($U){x} << {n % step * self.bits}" for n, x in enumerate(numbers)]
        words = (" | ".join(numbers[n : n + step]) for n in range(0, self.count, step))
        return f"({self.type})({', '.join(words)})"


class GpuEmitter(Emitter):
    def __init__(self, kernel: ir.Kernel, own_sizes: tuple[str, ...]) -> None:
        super().__init__(kernel, own_sizes)
        self.variant = variants.variant_of(kernel)
        self.shares_rows = variants.shares_rows(kernel)
        # The accesses that go through registers or a tile, and the real numbers they are there.
        self.staged: dict[Access, str] = {}

    def emit_grid(self) -> None:
        if tile := self.variant.tile:
            self.emit_tile(tile)
            return
        self.line("index_t rest = get_global_id(0);")
        if self.shares_rows:
            self.emit_shared_rows()
        else:
            self.line("if (rest >= size.items) return;")
            self.emit_launch_axes()
            self.line("const index_t lane = column;")
        self.emit_all((*self.kernel.setup, *self.kernel.body))

    def emit_launch_axes(self) -> None:
        (slowest, _), *others = variants.launch_axes(self.kernel)
        for variable, extent in reversed(others):
            size, quotient = self.size(extent), f"{variable}_quotient"
            divided = f"rest / {size}"
            if (multiplier := f"{variable}_multiplier") in self.own_sizes:
                divided = f"divide_index_$N(rest, {size}, size.{multiplier})"
            self.line(
                self.expand(f"const index_t {quotient} = {divided};", self.kernel.index_dtype)
            )
            self.line(f"const index_t {variable} = rest - {quotient} * {size};")
            self.line(f"rest = {quotient};")
        self.line(f"const index_t {slowest} = rest;")

    def emit_shared_rows(self) -> None:
        folds = (each for loop in variants.loops(self.kernel.body) for each in loop.accumulators)
        for dtype in dict.fromkeys(each.op.dtype for each in folds if each.over_lanes):
            arrays = f"${{N}}_shares[{MAX_GROUP}], ${{N}}_folds[{MAX_GROUP}]"
            self.line(self.expand(f"local $T {arrays};", dtype))
        self.line("const int item = get_local_id(0), lanes = size.across, leader = item & -lanes;")
        # About the square root, so that both steps of a combination are short.
        self.line("const int folders = 1 << (31 - clz(lanes)) / 2;")
        # Items past the last point must reach the barriers. Their lane is beyond any loop's end.
        self.line("const bool idle = rest >= size.items;")
        self.line("if (idle) rest = size.items - 1;")
        self.emit_launch_axes()
        beyond = f"(index_t)1 << {8 * self.kernel.index_dtype.itemsize - 3}"
        self.line(f"const index_t lane = idle ? {beyond} : column;")

    def emit_combine(self, accumulator: ir.Accumulator) -> None:
        # With two arrays, neither can be overwritten before all have read it.
        name, op = accumulator.name, accumulator.op
        shares, folds = (self.expand(f"${{N}}_{each}", op.dtype) for each in ("shares", "folds"))
        self.line(f"{shares}[item] = {name};")
        self.line(_BARRIER)
        with self.block("if (item < leader + folders)"):
            with self.block("for (int k = item + folders; k < leader + lanes; k += folders)"):
                self.line(f"{name} = {self.apply(op, name, f'{shares}[k]')};")
            self.line(f"{folds}[item] = {name};")
        self.line(_BARRIER)
        self.line(f"{name} = {folds}[leader];")
        with self.block("for (int k = leader + 1; k < leader + folders; k++)"):
            self.line(f"{name} = {self.apply(op, name, f'{folds}[k]')};")

    def emit_lane_loop(self, loop: ir.Loop) -> None:
        self.emit_share(loop, *self.bounds(loop), "lane", "size.across")

    def emit_serial_loop(self, loop: ir.Loop) -> None:
        if loop.chunk and variants.interleaves_parts(self.kernel):
            parts = self.size(dict(self.kernel.grid)[ir.PART])
            self.emit_share(loop, "0", self.size(loop.extent), ir.PART, parts)
        else:
            self.emit_share(loop, *self.bounds(loop), "0", "1")

    def emit_share(self, loop: ir.Loop, first: str, end: str, own: str, sharers: str) -> None:
        """Emit the iterations of the work-item numbered `own` among `sharers`."""
        i, pace = loop.variable, self.variant.pace(loop)
        body = partial(self.emit_all, loop.body)
        if loop.kind is ir.LoopKind.SPREAD and pace == variants.Pace():
            self.line(f"const index_t {i} = {own};")
            body()
            return
        if pace.run > 1:
            runs = f"{i}_runs"
            self.line(f"index_t {runs} = 0;")
            with self.block(""):
                self.line(f"const index_t {i} = {first};")
                aligned = " && ".join(
                    f"(size_t)({self.address(each)}) % {pace.run * each.dtype.itemsize} == 0"
                    for each in variants.accesses(loop)
                )
                self.line(f"if ({i} < {end} && {aligned}) {runs} = ({end} - {i}) / {pace.run};")
            run = partial(self.emit_run, loop, _plus(first, f"{i}_run * {pace.run}"), pace.run)
            self.emit_steps(f"{i}_run", (own, runs, sharers), pace.runs_at_once, run)
            first = _plus(first, f"{runs} * {pace.run}")
        stores = [each for each in loop.body if isinstance(each, ir.Store)]
        self.emit_steps(i, (_plus(first, own), end, sharers), pace.singles_at_once, body, stores)

    def emit_steps(
        self,
        i: str,
        steps: tuple[str, str, str],
        at_once: int,
        body: Callable[[], None],
        stores: Sequence[Access] = (),
    ) -> None:
        """Emit a loop over a range, which takes `at_once` steps at a time while it can."""
        first, end, step = steps
        if at_once > 1:
            self.line(f"index_t {i}_next = {first};")
            first = f"{i}_next"
            fits = f"{first} + {at_once - 1} * {step} < {end}"
            with self.block(f"for (; {fits}; {first} += {at_once} * {step})"):
                # Compilers move no load above a store, so the stores wait until the end.
                for each in stores:
                    self.emit_registers(each, at_once)
                with self.unrolled(at_once, f"const index_t {i} = {first} + k * {step};"):
                    body()
                if stores:
                    with self.unrolled(at_once, f"const index_t {i} = {first} + k * {step};"):
                        self.emit_unstaging(stores)
            self.staged.clear()
        if self.variant.paces:
            self.line("#pragma unroll 1")
        with self.block(f"for (index_t {i} = {first}; {i} < {end}; {i} += {step})"):
            body()

    @contextmanager
    def unrolled(self, count: int, opening: str) -> Iterator[None]:
        self.line("#pragma unroll")
        with self.block(f"for (int k = 0; k < {count}; k++)"):
            self.line(opening)
            yield

    def emit_registers(self, access: Access, length: int, values: str = "") -> str:
        """Stage `access` in a private array that has an element for each `k`, and name it."""
        name = f"{access.pointer}_values{len(self.staged)}"
        array = f"$S {name}[{length * _parts(access)}]" + f" = {{{values}}}" * bool(values)
        self.line(self.expand(f"{array};", access.dtype))
        self.staged[access] = name + ("[2 * k + {0}]" if access.dtype.kind == "c" else "[k]")
        return name

    def emit_run(self, loop: ir.Loop, first: str, length: int) -> None:
        """Emit `length` iterations from `first` on, with one vector for each access."""
        i, stores = loop.variable, []
        self.line(f"const index_t {i}_first = {first}, {i} = {i}_first;")
        for each in variants.accesses(loop):
            vector, address = _Vector(each, length), self.address(each)
            if isinstance(each, ir.Load):
                name = f"{each.name}_vector"
                self.line(
                    f"const {vector.type} {name} = *(global const {vector.type} *)({address});"
                )
                self.emit_registers(each, length, vector.unpacked(name))
            else:
                packed = self.expand(vector.packed(self.emit_registers(each, length)), each.dtype)
                stores.append(f"*(global {vector.type} *)({address}) = {packed};")
        with self.unrolled(length, f"const index_t {i} = {i}_first + k;"):
            self.emit_all(loop.body)
        for store in stores:
            self.line(store)
        self.staged.clear()

    def emit_tile(self, tile: Tile) -> None:
        """Emit a kernel that makes the accesses of `tile` down its columns, the others across."""
        spread = self.kernel.spread
        assert spread
        for number, each in enumerate(tile.accesses):
            # The spare column spreads each column over the memory banks.
            array = f"tile{number}[{tile.height}][{tile.width + 1}]"
            self.line(self.expand(f"local $T {array};", each.dtype))
            self.staged[each] = f"tile{number}[y][x]" + ".{1}" * (each.dtype.kind == "c")
        self.line("const int item = get_local_id(0), items = get_local_size(0);")
        self.line("index_t rest = get_group_id(0);")
        self.emit_launch_axes()
        self.emit_all(self.kernel.setup)
        if loads := [each for each in tile.accesses if isinstance(each, ir.Load)]:
            with self.over_tile(tile, spread, down=True):
                for there, here in self.places(loads):
                    self.line(f"{here} = {there};")
            self.line(_BARRIER)
        with self.over_tile(tile, spread, down=False):
            self.emit_all((*self.kernel.body[:-1], *spread.body))
        if stores := [each for each in tile.accesses if isinstance(each, ir.Store)]:
            self.line(_BARRIER)
            with self.over_tile(tile, spread, down=True):
                self.emit_unstaging(stores)

    @contextmanager
    def over_tile(self, tile: Tile, spread: ir.Loop, *, down: bool) -> Iterator[None]:
        fast, slow, side = ("y", "x", tile.height) if down else ("x", "y", tile.width)
        row, column, turns = tile.variable, spread.variable, variants.TILE_ELEMENTS // MAX_GROUP
        rows, columns = self.size(dict(self.kernel.grid)[row]), self.size(spread.extent)
        with (
            self.block(f"for (int slot = item; slot < {MAX_GROUP}; slot += items)"),
            self.unrolled(turns, f"const uint each = slot + k * {MAX_GROUP};"),
        ):
            self.line(f"const int {fast} = each % {side}, {slow} = each / {side};")
            self.line(f"const index_t {row} = tile_row * {tile.height} + y;")
            self.line(f"const index_t {column} = tile_column * {tile.width} + x;")
            with self.block(f"if ({row} < {rows} && {column} < {columns})"):
                yield

    def emit_unstaging(self, stores: Iterable[Access]) -> None:
        for there, here in self.places(stores):
            self.line(f"{there} = {here};")

    def places(self, staged: Iterable[Access]) -> Iterator[tuple[str, str]]:
        """Yield where each real number is in memory, and where it is staged."""
        for each in staged:
            for part in range(_parts(each)):
                yield f"*({self.address(each, part)})", self.place(each, part)

    def place(self, access: Access, part: int) -> str:
        if access in self.staged:
            return self.staged[access].format(part, ("re", "im")[part])
        return f"*({self.address(access, part)})"

    def load(self, load: ir.Load, part: int) -> str:
        return self.place(load, part)

    def emit_store(self, store: ir.Store, source: str) -> None:
        guard = "if (lane == 0) " if self.shares_rows and store.index.lane_step == 0 else ""
        for part, value in enumerate(self.parts(source, store.dtype)):
            self.line(f"{guard}{self.place(store, part)} = {value};")


def _parts(access: Access) -> int:
    return 2 if access.dtype.kind == "c" else 1


def _plus(start: str, more: str) -> str:
    return more if start == "0" else f"{start} + {more}"
