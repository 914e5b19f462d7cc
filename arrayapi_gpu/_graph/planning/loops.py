"""Arranging a kernel's loops: merging them, choosing the lanes, and finding those too long."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from arrayapi_gpu._codegen import Schedule
from arrayapi_gpu._graph.planning.affine import Nest, Var
from arrayapi_gpu._graph.planning.fusion import Fusion, Value
from arrayapi_gpu._graph.planning.terms import TINY_EXTENT, WORTH_UNROLLING, Reason, Term

# The most terms that one lane of a reduction takes in. This bounds its rounding error.
_LONGEST_FOLD = 2048
# Copying an operand into a better order must save this many grains of work, and this is the most.
_PACK_GRAINS, _MAX_PACKED = 5, 16 << 20


@dataclass(eq=False)
class Band:
    """Directly nested loops with nothing tied to their order, so that any may go innermost."""

    nest: Nest
    parent: "Band | None"
    variables: list[Var] = field(default_factory=list)
    children: list["Band"] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    # Set if the innermost variable runs over lanes.
    lane: Var | None = None

    @property
    def extent(self) -> int:
        return math.prod(variable.extent for variable in self.variables)

    def descendants(self) -> Iterator["Band"]:
        yield self
        for child in self.children:
            yield from child.descendants()

    def ancestors(self) -> Iterator["Band"]:
        yield self
        if self.parent:
            yield from self.parent.ancestors()

    @property
    def lane_in_scope(self) -> Var | None:
        return next((band.lane for band in self.ancestors() if band.lane), None)

    @property
    def trips(self) -> int:
        return math.prod(band.extent for band in self.ancestors())


class Loops:
    """The loops of a fusion. Those of the `root` band run in parallel."""

    def __init__(self, fusion: Fusion, schedule: Schedule) -> None:
        self.fusion, self.schedule = fusion, schedule
        self.root = Band(fusion.domain, None)
        self.band_of: dict[Var | None, Band] = {None: self.root}
        for nest in (fusion.domain, *fusion.reductions):
            self._add_bands(nest)
        for value in fusion.values:
            inner = max(value.variables, key=lambda variable: len(variable.chain), default=None)
            if inner or value.stage or value.kind == "store":
                self.band_of[inner].values.append(value)
        for band in self.root.descendants():
            self._merge_variables(band)
        self.cycles, lanes = self._best_lanes(self.root)
        for variable in lanes:
            band = self.band_of[variable]
            band.lane = variable
            band.variables.sort(key=lambda each: each is band.lane)

    def _add_bands(self, nest: Nest) -> None:
        band, outer = self.band_of[nest.anchor], nest.anchor
        for variable in nest.variables:
            if outer in self.fusion.anchored:
                band = Band(nest, band)
                assert band.parent
                band.parent.children.append(band)
            band.variables.append(variable)
            self.band_of[variable], outer = band, variable

    def _merge_variables(self, band: Band) -> None:
        """Order loops by stride, and make one of two wherever every index steps evenly across."""
        indices = {value.index for value in self.fusion.values if value.index.steps}
        part = self.fusion.part
        band.variables.sort(key=lambda v: (v is not part, -sum(abs(i.slope(v)) for i in indices)))
        wrapping = {
            variable
            for index in indices
            for atom, _ in index.steps
            if not isinstance(atom, Var)
            for variable in atom.inner.variables()
        }
        extents = {variable: variable.extent for variable in band.variables}
        for outer, inner in list(pairwise(band.variables)):
            if (
                wrapping.isdisjoint((outer, inner))
                and outer is not part
                and all(
                    index.slope(outer) == index.slope(inner) * extents[inner] for index in indices
                )
            ):
                inner.extent *= outer.extent
                band.variables.remove(outer)

    def _best_lanes(self, band: Band) -> tuple[float, list[Var]]:
        """Return the least cycles for `band` and all inside it, and the lanes that give them."""
        options = [
            (self._cycles_with(band, variable), [variable])
            for variable in reversed(band.variables)
            if variable is not self.fusion.part
        ]
        if band.children or not options:
            inner = [self._best_lanes(child) for child in band.children]
            cycles = band.trips * self._body_cycles(band, None) + sum(cost for cost, _ in inner)
            options.append((cycles, [variable for _, lanes in inner for variable in lanes]))
        return min(options, key=lambda option: option[0])

    def _cycles_with(self, band: Band, lane: Var) -> float:
        schedule = self.schedule
        vectors: float = math.ceil(lane.extent / schedule.lanes)
        if band is self.root and schedule.packs_points:
            vectors = lane.extent / schedule.lanes
        inside = sum(each.trips * self._body_cycles(each, lane) for each in band.descendants())
        folds = sum(value.nest is band.nest for value in self.fusion.values)
        combines = folds * self.band_of[band.nest.anchor].trips * schedule.combine_cost
        return inside * vectors / lane.extent + combines

    def _body_cycles(self, band: Band, lane: Var | None) -> float:
        cycles = 2.0
        for value in band.values:
            if value.kind in ("load", "store"):
                cycles += min(self._access_cycles(value, lane), self._packed(value, band, lane)[0])
            else:
                cycles += value.op.op.cost if value.op else 1
        return cycles

    def _access_cycles(self, value: Value, lane: Var | None) -> int:
        step, gather = value.index.slope(lane), self.schedule.gather_cost
        scattered = value.kind == "store" and step not in (0, 1)
        return 2 * gather if scattered else self.schedule.fixed_strides.get(step, gather)

    def _packed(self, value: Value, band: Band, lane: Var | None) -> tuple[float, int]:
        """Return a load's cycles if its source were first copied with some axis last, and which."""
        # Operands are packed before a reduction is split, and only once.
        if (
            self.fusion.part
            or not (value.origin and value.term)
            or value.term.stored is Reason.PACKED
        ):
            return math.inf, 0
        (term, element), schedule = value.origin, self.schedule
        moving = [axis for axis, affine in enumerate(element) if affine.slope(lane)]
        if len(moving) != 1 or element[moving[0]].slope(lane) != 1 or term.nbytes > _MAX_PACKED:
            return math.inf, 0
        copying = (
            2 * schedule.gather_cost * term.size + _PACK_GRAINS * schedule.grain * schedule.lanes
        )
        return schedule.fixed_strides[1] + copying / band.trips, moving[0]

    def packs(self) -> dict[Term, int]:
        """Return the terms that should be copied, each with the axis to put last."""
        wanted = {}
        for band in self.root.descendants():
            for value in band.values:
                cycles, axis = self._packed(value, band, lane := band.lane_in_scope)
                if value.origin and cycles < self._access_cycles(value, lane):
                    wanted[value.origin[0]] = axis
        return wanted

    def has_tiny_last_axis(self) -> bool:
        """Whether the outputs' last axis is too short for lanes and merged with no other."""
        last = self.fusion.domain.innermost
        return (
            last is not None
            and last is not self.fusion.part
            and last.extent <= TINY_EXTENT
            and last in self.band_of[last].variables
            and last.extent == next(n for n in self.fusion.outputs[0].shape[::-1] if n > 1)
            and max(band.trips for band in self.root.descendants()) >= WORTH_UNROLLING
        )

    @property
    def longest_lanes(self) -> int:
        """The longest loop that the lanes of one worker share, or 0."""
        inner = (band for band in self.root.descendants() if band is not self.root)
        return max((band.lane.extent for band in inner if band.lane), default=0)

    def _wanted_workers(self, cycles: float) -> int:
        """Return how many times more workers than it has the root band could put to use."""
        workers = self.root.extent / (self.schedule.lanes if self.root.lane else 1)
        return self.schedule.wanted_workers(workers, cycles, self.longest_lanes)

    def splits(self) -> Iterator[tuple[list[Term], int]]:
        """Yield the reductions that should be done in parts, and in how many."""
        for nest, terms in self.fusion.reductions.items():
            if nest.parts:
                continue
            bands = [band for band in self.root.descendants() if band.nest is nest]
            shared = self.schedule.lanes if any(band.lane for band in bands) else 1
            length = math.ceil(math.prod(band.extent for band in bands) / shared)
            parts = math.ceil(length / self._longest_fold(bands[-1]))
            if bands[0].parent is self.root and self._wanted_workers(self.cycles) > 1:
                cycles = self.cycles if self.root.lane else self._best_lanes(bands[0])[0]
                parts = max(parts, min(self._wanted_workers(cycles), length // 2))
            if parts > 1:
                yield terms, parts

    def _longest_fold(self, band: Band) -> int:
        lane, rows = band.lane_in_scope, self.schedule.rows_at_once
        if lane and lane.nest is not band.nest and rows and band.extent > 4 * rows:
            loops = {variable for each in band.ancestors() for variable in each.variables}
            large = band.extent * lane.extent >= self.schedule.grain
            # Walking down a large array, vector by vector, would miss the cache at every step.
            if large and any(v.kind == "load" and loops <= v.variables for v in band.values):
                return rows
        return _LONGEST_FOLD

    def narrowing(self) -> list[Term]:
        """List the terms that keep the outputs' loops from running in parallel, if that hurts."""
        for variable, terms in self.fusion.anchored.items():
            serializes = variable is not self.fusion.domain.innermost
            if serializes and self.band_of[variable] is self.root:
                return terms if self._wanted_workers(self.cycles) > 1 else []
        return []
