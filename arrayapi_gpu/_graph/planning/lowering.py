"""Turning arranged loops and values into the IR, and the numbers that go with it."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu import _ir as ir
from arrayapi_gpu._graph.node import Data, Write
from arrayapi_gpu._graph.planning.affine import Affine, Nest, Var, Wrapped
from arrayapi_gpu._graph.planning.fusion import Value
from arrayapi_gpu._graph.planning.loops import Band, Loops
from arrayapi_gpu._graph.planning.rolling import Rolled, roll
from arrayapi_gpu._graph.planning.terms import Term
from arrayapi_gpu._layout import c_strides

_LAST = math.inf
# Loads this close share a start. Otherwise each takes a register, and a stencil runs out of them.
_NEAR = 3


@dataclass(frozen=True)
class Launch:
    """A kernel, and where each of its arguments comes from."""

    kernel: ir.Kernel
    work: ir.Work
    buffers: tuple[Term, ...]
    sizes: tuple[int, ...]
    # Positions in `sizes`, and the terms whose nodes hold what to add there.
    offsets: tuple[tuple[int, Term], ...]
    constants: tuple[Term, ...]
    outputs: tuple[Term, ...]
    computed: tuple[Term, ...]
    # How many values the kernel's text defines.
    length: int


def lower(loops: Loops) -> Launch:
    return _Lowering(loops).launch()


class _Lowering:
    def __init__(self, loops: Loops) -> None:
        self.loops, self.fusion, self.schedule = loops, loops.fusion, loops.schedule
        root = loops.root
        self.order = [variable for band in root.descendants() for variable in band.variables]
        self.variable_names: dict[Var | Wrapped, str] = {
            variable: ir.PART if variable is self.fusion.part else f"i{number}"
            for number, variable in enumerate(self.order)
        }
        self.grid = [variable for variable in root.variables if variable is not root.lane]
        self.names: dict[Value, str] = {}
        self.scalars: list[tuple[ir.Scalar, list[Value]]] = []
        self.buffers = {v.term: v.dtype for v in self.fusion.values if v.kind in ("load", "store")}
        self.written = {value.term for value in self.fusion.values if value.kind == "store"}
        self.pointer_names = {
            term: f"{'out' if term in self.written else 'in'}{number}"
            for number, term in enumerate(self.buffers)
        }
        self.sizes: dict[str, int] = {}
        self.size_names: dict[tuple[object, ...], str] = {}
        self.offsets: list[tuple[int, Term]] = []
        # The indices of loads, by all but their starts, and then by those.
        self.loaded: dict[tuple[object, ...], dict[int, ir.Index]] = defaultdict(dict)
        self.setup: list[ir.Statement] = []
        # By the variable of the loop they are in, or None for the kernel's body, with a sort key.
        self.scopes: dict[Var | None, list[tuple[float, ir.Statement]]] = defaultdict(list)
        self.accumulators: dict[object, list[ir.Accumulator]] = defaultdict(list)
        self.footprint = sum(term.nbytes for term in self.buffers if term)

    def launch(self) -> Launch:
        root = self.loops.root
        for item in roll(self.fusion.values):
            if isinstance(item, Rolled):
                self._add(item.body[0], self._repeat(item))
            elif item.kind == "reduce":
                self._add_fold(item)
            else:
                self._add(item, self._statement(item))
        self._close_loops(root)
        grid = tuple((self.variable_names[each], self._extent(each)) for each in self.grid)
        # Widest first, so that the struct needs no padding.
        self.scalars.sort(key=lambda pair: -dt.real_part(pair[0].dtype).itemsize)
        buffers = tuple(term for term in self.buffers if term)
        largest = max(root.extent, *(term.size for term in (*buffers, *self.fusion.computed)))
        kernel = ir.Kernel(
            pointers=tuple(map(self._pointer, buffers)),
            sizes=tuple(self.sizes),
            scalars=tuple(field for field, _ in self.scalars),
            index_dtype=dt.int32 if self.schedule.index_bytes(largest) == 4 else dt.int64,
            setup=tuple(self.setup),
            grid=grid,
            body=self._statements(None),
        )
        work = self._work()
        return Launch(
            self.schedule.specialize(kernel, work),
            work,
            buffers,
            tuple(self.sizes.values()),
            tuple(self.offsets),
            tuple(each.term for _, values in self.scalars for each in values if each.term),
            tuple(self.fusion.outputs),
            tuple(self.fusion.computed),
            len(self.names),
        )

    def _pointer(self, term: Term) -> ir.Pointer:
        padded = not isinstance(term.form, Data) or term.form.padded
        return ir.Pointer(self.pointer_names[term], term.dtype, term in self.written, padded)

    def _work(self) -> ir.Work:
        root = self.loops.root
        points = math.prod(variable.extent for variable in self.grid)
        spread = root.lane.extent if root.lane else 1
        transposing = bool(root.lane and self.grid) and any(
            abs(value.index.slope(self.grid[-1])) == 1
            and abs(value.index.slope(root.lane)) > self.schedule.lanes
            for value in root.values
        )
        cost = self.loops.cycles / (points * math.ceil(spread / self.schedule.lanes))
        return ir.Work(points, spread, self.loops.longest_lanes, cost, transposing, self.sizes)

    def _scope(self, variables: frozenset[Var]) -> Var | None:
        looped = [each for each in self.order if each in variables and each not in self.grid]
        return looped[-1] if looped else None

    def _innermost(self, band: Band) -> Var | None:
        return self._scope(frozenset(band.variables))

    def _name(self, value: Value) -> str:
        stem = value.op.op.name if value.op else value.kind
        return self.names.setdefault(value, f"{stem}_{len(self.names)}")

    def _add(self, value: Value, statement: ir.Statement) -> None:
        """Put the statement for `value` in the outermost loop that it can be in."""
        if value.kind == "store":
            # Stores come after all loads, since an update in place reads what it overwrites.
            self.scopes[self._scope(value.variables)].append((_LAST, statement))
        elif value.variables or value.stage:
            self.scopes[self._scope(value.variables)].append((value.stage, statement))
        else:
            self.setup.append(statement)

    def _add_fold(self, value: Value) -> None:
        assert value.nest and value.op and value.reduction
        band = self.loops.band_of[value.nest.innermost]
        over_lanes = (lane := band.lane_in_scope) is not None and lane.nest is value.nest
        brief = self._terms_in_a_lane(value.nest) <= ir.BRIEF_FOLD
        name = self._name(value)
        accumulator = ir.Accumulator(name, value.reduction, value.op, over_lanes, brief)
        self.accumulators[value.nest].append(accumulator)
        step = ir.Accumulate(accumulator, self.names[value.args[0]])
        self.scopes[self._innermost(band)].append((_LAST, step))

    def _terms_in_a_lane(self, nest: Nest) -> int:
        bands = [band for band in self.loops.root.descendants() if band.nest is nest]
        split = self._split_variable(bands[0]) if nest.parts else None
        return math.prod(
            self._turns(band, variable, nest.parts if variable is split else 1)
            for band in bands
            for variable in band.variables
        )

    def _turns(self, band: Band, variable: Var, parts: int) -> int:
        unit = self.schedule.lanes if variable is band.lane else 1
        return -(-variable.extent // (unit * parts))

    def _statement(self, value: Value) -> ir.Statement:
        name, args = self._name(value), tuple(self.names[arg] for arg in value.args)
        if value.op:
            return ir.Apply(name, value.op, args)
        if value.kind == "cast":
            return ir.Cast(name, value.dtype, args[0], value.args[0].dtype)
        if value.kind == "scalar":
            self.scalars.append((ir.Scalar(name, value.dtype), [value]))
            return self.scalars[-1][0]
        if value.kind in ("keep", "recall"):
            variable = self.variable_names[next(value.index.variables())]
            if value.kind == "recall":
                return ir.Recall(name, ir.Row(args[0], value.dtype), variable)
            self.setup.append(row := ir.Row(name, value.dtype))
            return ir.Keep(args[0], row, variable)
        if value.kind == "position":
            return ir.Position(name, value.dtype, self._index(value))
        pointer = self.pointer_names[value.term]
        if value.kind == "load":
            return ir.Load(name, value.dtype, pointer, self._load_index(value))
        index = self._index(value)
        streaming, seamless = self._streams(value), self._is_seamless(value)
        return ir.Store(args[0], value.dtype, pointer, index, streaming, seamless)

    def _repeat(self, rolled: Rolled) -> ir.Repeat:
        fields = []
        for scalar, by_turn in rolled.scalars.items():
            fields.append(ir.Scalar(self._name(scalar), scalar.dtype, rolled.capacity))
            self.scalars.append((fields[-1], by_turn + [scalar] * (rolled.capacity - rolled.turns)))
        carried = tuple(
            ir.Carried(self._name(each), each.dtype, self.names[first], self._name(following))
            for each, (first, following) in rolled.carried.items()
        )
        body = (*fields, *map(self._statement, rolled.body))
        return ir.Repeat(self._size("turns", rolled.turns), carried, body)

    def _streams(self, store: Value) -> bool:
        in_place = store.offset_from is not None and isinstance(store.offset_from.form, Write)
        large = store.term is not None and 8 * store.term.nbytes > self.footprint
        # Only aligned vectors can be streamed, and a roll along the lanes cuts vectors short.
        row = self._scope(store.variables)
        aligned = all(
            store.index.slope(each) * store.dtype.itemsize % ir.CACHE_LINE == 0
            for each in store.index.variables()
            if each is not row and each in self.variable_names
        ) and not self._wraps(row)
        return large and aligned and not in_place and self.schedule.streams(self.footprint)

    def _is_seamless(self, store: Value) -> bool:
        row = self._scope(store.variables)
        if store.offset_from or row is None or row is not self._lane_at(row):
            return False
        if not self.grid:
            return row is self.loops.root.lane and not self._wraps(row)
        loops = [*self.grid, row]
        strides = c_strides(tuple(each.extent for each in loops))
        dense = strides == tuple(map(store.index.slope, loops))
        return dense and store.term is not None and store.term.size == strides[0] * loops[0].extent

    def _wraps(self, scope: Var | None) -> bool:
        return any(isinstance(each, ir.Wrap) for _, each in self.scopes[scope])

    def _lane_at(self, scope: Var | None) -> Var | None:
        return self.loops.band_of[scope].lane_in_scope

    def _size(self, role: str, value: int, *identity: object) -> str:
        """Name an argument. Those with the same role, value and identity are one."""
        key = (role, value, *identity)
        if key not in self.size_names:
            self.size_names[key] = f"{role}{len(self.sizes)}"
            self.sizes[self.size_names[key]] = value
        return self.size_names[key]

    def _extent(self, variable: Var) -> str:
        return self._size("extent", variable.extent, variable)

    def _load_index(self, load: Value) -> ir.Index:
        alike = self.loaded[load.term, load.offset_from, load.index.steps]
        for start, index in alike.items():
            if abs(nudge := load.index.start - start) <= _NEAR:
                return replace(index, nudge=nudge)
        return alike.setdefault(load.index.start, self._index(load))

    def _index(self, value: Value) -> ir.Index:
        lane = self._lane_at(self._scope(value.variables))
        start: ir.Size = 0
        if value.offset_from:
            self.offsets.append((len(self.sizes), value.offset_from))
        if value.kind == "store" and not value.offset_from:
            # This is the place on a tiny axis that is written out.
            start = value.index.start
        elif value.offset_from or value.index.start:
            start = self._size("offset", value.index.start, value)
        steps = self._steps(value.index, lane)
        lane_step = value.index.slope(lane)
        if lane_step in self.schedule.fixed_strides:
            return ir.Index(start, steps, lane_step)
        return ir.Index(start, steps, self._size("stride", lane_step, lane))

    def _steps(self, index: Affine, lane: Var | None) -> tuple[tuple[str, ir.Size], ...]:
        steps: list[tuple[str, ir.Size]] = []
        for atom, step in index.steps:
            if isinstance(atom, Wrapped) and atom not in self.variable_names:
                self._define_wrap(atom)
            # A variable without a name was merged into the one inside it.
            if atom in self.variable_names:
                variable = next(Affine.of(atom).variables())
                fixed = step == 1 or (variable is lane and step in self.schedule.fixed_strides)
                size = step if fixed else self._size("stride", step, variable)
                steps.append((self.variable_names[atom], size))
        return tuple(steps)

    def _define_wrap(self, wrap: Wrapped) -> None:
        variable = next(wrap.inner.variables())
        scope = self._scope(frozenset([variable]))
        lane = self._lane_at(scope)
        start = self._size("shift", wrap.inner.start + wrap.shift, wrap)
        index = ir.Index(start, self._steps(wrap.inner, lane), wrap.inner.slope(lane))
        name = self.variable_names[wrap] = f"wrapped{len(self.variable_names)}"
        extent = self._size("extent", wrap.extent, variable)
        self.scopes[scope].append((-1, ir.Wrap(name, index, extent)))

    def _statements(self, scope: Var | None) -> tuple[ir.Statement, ...]:
        return tuple(statement for _, statement in sorted(self.scopes[scope], key=lambda s: s[0]))

    def _close_loops(self, band: Band) -> None:
        """Wrap the statements of `band`, and of all inside it, into loops in its parent."""
        for child in band.children:
            self._close_loops(child)
        nest, parent = band.nest, band.parent
        opens_nest = parent is not None and parent.nest is not nest
        variables = [variable for variable in band.variables if variable not in self.grid]
        split = self._split_variable(band) if opens_nest and nest.parts else None
        outers = [self._innermost(parent) if parent else None, *variables]
        for outer, variable in reversed(list(zip(outers, variables, strict=False))):
            kind, outermost = ir.LoopKind.SERIAL, opens_nest and variable is variables[0]
            if variable is band.lane:
                kind = ir.LoopKind.LANES if parent else ir.LoopKind.SPREAD
            chunk = None
            if variable is split:
                unit = self.schedule.lanes if variable is band.lane else 1
                chunk = self._size("chunk", unit * self._turns(band, variable, nest.parts), nest)
            loop = ir.Loop(
                self.variable_names[variable],
                self._extent(variable),
                kind,
                self._statements(variable),
                tuple(self.accumulators[nest]) if outermost else (),
                chunk,
            )
            # A reduction runs just before the first values that may use it.
            self.scopes[outer].append((nest.stage - 0.5 if outermost else _LAST, loop))

    def _split_variable(self, band: Band) -> Var:
        def pieces(variable: Var) -> int:
            return variable.extent // (self.schedule.lanes if variable is band.lane else 1)

        return max(band.variables, key=lambda variable: min(pieces(variable), band.nest.parts))
