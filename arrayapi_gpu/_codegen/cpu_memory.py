"""How the `cpu` schedule loads, stores and prefetches vectors."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen.emitter import Emitter

LANES = 16
# The variants of a kernel: one that runs in tiles, and one that folds the columns of short rows.
TRANSPOSING, NARROW = "transposing", "narrow"
_PREFETCH_BYTES, _PREFETCH_STORE_BYTES, _PREFETCH_POINTS = 2048, 512, 4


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


def _lines(access: ir.Load | ir.Store) -> range:
    """Return where the cache lines of a vector of neighbours start, in bytes."""
    nbytes = LANES * access.dtype.itemsize if access.index.lane_step == 1 else 0
    return range(0, nbytes, ir.CACHE_LINE)


class CpuMemory(Emitter):
    width = LANES
    # Whether the lines being written are copied, for several vectors at once.
    interleaving = False

    @property
    def transposing(self) -> bool:
        return self.kernel.variant == TRANSPOSING

    def load(self, load: ir.Load, part: int) -> str:
        address, step = self.address(load, part), self.real_step(load)
        padded = next(each.padded for each in self.kernel.pointers if each.name == load.pointer)
        if step == "0":
            return self.expand(f"($R)*({address})", load.dtype)
        if padded and part and step == "2":
            return self.expand(f"imaginary_$RN({self.address(load)})", load.dtype)
        if padded and step in ("1", "2", "3", "4"):
            return self.expand(f"load{'' if step == '1' else step}_$RN({address})", load.dtype)
        helper = "gather_adjacent" if step in ("1", "-1") else "gather"
        return self.expand(f"{helper}_$RN({address}, {step}, count)", load.dtype)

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
        in_order = bool(self.kernel.grid) and not (self.transposing or self.interleaving)
        spills = store.seamless and ways == 1 and in_order
        pairs = [
            _shuffle(sources[n % ways], sources[(n + 1) % ways], range(2 * LANES)) for n in (0, 2)
        ]
        for first in range(0, ways * LANES, LANES):
            picks = [n % ways * LANES + n // ways for n in range(first, first + LANES)]
            value, count = sources[0], "count"
            if ways > 1:
                value = _shuffle(pairs[0], pairs[1], picks)
                count = f"RARELY(count < {LANES}) ? CLAMPED({ways} * count - {first}) : {LANES}"
            elif spills:
                count = self.spilling(store)
            address = self.address(store) + f" + {first}" * bool(first)
            self.line(self.expand(self.storing(store, address, count, value, spills), store.dtype))

    def spilling(self, store: ir.Store) -> str:
        """Return how many lanes to store, given that the next rows will overwrite a spill."""
        if not store.streaming:
            for line in _lines(store):
                self.line(f"PREFETCH({self.address(store)}, {_PREFETCH_STORE_BYTES + line});")
        row = self.size(dict(store.index.steps)[self.kernel.grid[-1][0]])
        return f"(last - point - 1) * {row} >= {LANES} ? {LANES} : count"

    def storing(self, store: ir.Store, address: str, count: str, value: str, spills: bool) -> str:
        streams = store.streaming and not self.transposing
        if store.seamless and not self.kernel.grid:
            # The only tail spills into the padding.
            call = f"{'stream' if streams else 'store'}_whole_$RN({address}, {value});"
            return f"if (count) {call}" if self.interleaving else call
        tails_are_common = self.kernel.grid and not spills
        helper = "stream" if streams else "store" if tails_are_common else "store_mostly_whole"
        return f"{helper}_$RN({address}, {count}, {value});"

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

    def emit_prefetches(self, body: Sequence[ir.Statement]) -> None:
        """Ask for memory early. The hardware is too late for passes, stages and tiles."""
        accesses = [each for each in body if isinstance(each, ir.Load | ir.Store)]
        for access in {(each.pointer, each.index.lane_step): each for each in accesses}.values():
            for nbytes in self.distances_to_prefetch(access):
                self.line(f"PREFETCH({self.address(access)}, {nbytes});")

    def distances_to_prefetch(self, access: ir.Load | ir.Store) -> list[str]:
        step, width = access.index.lane_step, access.dtype.itemsize
        lines = _lines(access)
        if not self.transposing:
            return [str(_PREFETCH_BYTES + n) for n in lines] if isinstance(access, ir.Load) else []
        point = self.kernel.grid[-1][0]
        down = dict(access.index.steps).get(point)
        if down == 1 and step not in (0, 1):
            # Successive points take turns at the lanes' lines.
            return [f"{point} % {LANES} * {width} * {self.size(step)} + {2 * ir.CACHE_LINE}"]
        return [f"{_PREFETCH_POINTS * width} * {self.size(down)} + {n}" for n in lines if down]

    def emit_next_part_prefetches(self, loop: ir.Loop) -> None:
        """Ask for the next part's rows in the order of their addresses, which is the fastest."""
        assert loop.chunk
        assert self.kernel.spread
        chunk, column = self.size(loop.chunk), self.kernel.spread.variable
        row = f"({loop.variable} - {ir.PART} * {chunk})"
        for load in (each for each in loop.body if isinstance(each, ir.Load)):
            stride = self.size(dict(load.index.steps).get(loop.variable, 0))
            ahead = f"({chunk} - {row}) * {stride} + {column} * ({chunk} - 1) + {row} * {LANES}"
            for line in _lines(load):
                self.line(
                    f"PREFETCH({self.address(load)}, ({ahead}) * {load.dtype.itemsize} + {line});"
                )
