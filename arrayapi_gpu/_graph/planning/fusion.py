"""Deciding what one kernel computes in registers, and building those values.

A pass from the outputs down works out which elements of each term are wanted, and cuts where
computing them in place would repeat too much work. A pass back up builds the values.
"""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.node import Constant, Data, Iota, Reduce, Roll, View, Write
from arrayapi_gpu._graph.planning.affine import (
    ZERO,
    Affine,
    Element,
    Nest,
    Var,
    combine,
    deepest,
)
from arrayapi_gpu._graph.planning.terms import Costs, Reason, Term
from arrayapi_gpu._layout import Layout, c_strides
from arrayapi_gpu._ops import Reduction, TypedOp
from arrayapi_gpu._ops.op import resolve

# Below this cost a value is recomputed however often it is read.
_CHEAP = 8
# What repeated work may cost, in cycles a vector, before storing the value is better.
_REPEAT_BUDGET = 30
# Halving an array again and again doubles the elements wanted at every level.
_MAX_ELEMENTS = 16


@dataclass(eq=False, slots=True)
class Value:
    """One step of a kernel. Which fields are set depends on its kind."""

    kind: Literal[
        "load",
        "store",
        "scalar",
        "position",
        "cast",
        "apply",
        "reduce",
        "carried",
        "keep",
        "recall",
    ]
    dtype: DType
    args: tuple["Value", ...] = ()
    # The buffer or constant.
    term: Term | None = None
    index: Affine = ZERO
    # The term whose node holds a further offset, known only at launch.
    offset_from: Term | None = None
    op: TypedOp | None = None
    reduction: Reduction | None = None
    nest: Nest | None = None
    variables: frozenset[Var] = field(default=frozenset(), repr=False)
    stage: int = 0
    # For a load, the element that it is.
    origin: tuple[Term, Element] | None = field(default=None, repr=False)


class Fusion:
    """The values of the kernel that stores `outputs`, which all have one shape.

    If `cuts` is not empty, those terms have just become barriers and the rest is provisional.
    """

    def __init__(
        self, outputs: list[Term], ordered: list[Term], in_memory: set[Term], unroll: bool
    ) -> None:
        self.outputs = list(outputs)
        self.domain = Nest(None, 0)
        self.values: list[Value] = []
        self.cuts: list[Term] = []
        # The terms computed here, each after its arguments.
        self.computed: list[Term] = []
        # The terms that tie the loop order down, by the variable they must run just inside.
        self.anchored: dict[Var | None, list[Term]] = defaultdict(list)
        self.reductions: dict[Nest, list[Term]] = defaultdict(list)
        self.costs = Costs()
        self._members = set(outputs)
        self._in_memory = in_memory
        self._nests: dict[tuple[object, ...], Nest] = {}
        self._wanted: dict[Term, dict[Element, list[Element]]] = defaultdict(dict)
        self._built: dict[tuple[Term, Element], Value] = {}
        self._numbered: dict[tuple[object, ...], Value] = {}
        self._stores: dict[Term, list[Element]] = {}

        self.part = self.domain.add(outputs[0].parts) if outputs[0].parts else None
        elements = self._output_elements(outputs[0], unroll)
        for output in outputs:
            self._wanted[output] = {element: [] for element in elements}
            self._stores[output] = elements
        self._find_wanted(ordered)
        if not self.cuts:
            self._build()

    def values_of(self, term: Term) -> dict[Element, Value]:
        return {element: self._built[term, element] for element in self._wanted[term]}

    def _output_elements(self, output: Term, unroll: bool) -> list[Element]:
        extents = output.shape[1:] if self.part else output.shape
        last = max((axis for axis, extent in enumerate(extents) if extent > 1), default=None)
        choices = [
            [Affine(position) for position in range(extent)]
            if extent == 1 or (unroll and axis == last)
            else [Affine.of(self.domain.add(extent))]
            for axis, extent in enumerate(extents)
        ]
        return list(itertools.product(*([[Affine.of(self.part)]] if self.part else []), *choices))

    def _is_loaded(self, term: Term) -> bool:
        return term not in self._members and (
            isinstance(term.form, Data) or term.barrier or term in self._in_memory
        )

    def _find_wanted(self, ordered: list[Term]) -> None:
        for term in ordered:
            self.costs.add(term, loaded=self._is_loaded(term) or term.loops)
        for term in reversed(ordered):
            if term not in self._wanted or self._is_loaded(term):
                continue
            wanted = self._wanted[term]
            if reason := self._reason_to_cut(term, list(wanted), self.costs[term]):
                self._cut(term, reason)
                continue
            self.computed.append(term)
            if term.stored and term not in self._members and self._covers_once(term, list(wanted)):
                self.outputs.append(term)
                self._stores[term] = list(wanted)
            if term.loops or term in self._stores:
                self.anchored[deepest(next(iter(wanted)))].append(term)
            for element in wanted:
                for arg, source in self._sources(term, element):
                    wanted[element].append(source)
                    self._wanted[arg].setdefault(source, [])
        self.computed.reverse()

    def _cut(self, term: Term, reason: Reason) -> None:
        term.cut(reason)
        self.cuts.append(term)
        self._members.discard(term)

    def _reason_to_cut(self, term: Term, elements: list[Element], cost: int) -> Reason | None:
        if term.loops:
            return None if self._covers_once(term, elements) else Reason.SHARED_REDUCTION
        if isinstance(term.form, Roll) and not all(
            affine.can_wrap()
            for element in elements
            for affine, shift in zip(element, term.form.shifts, strict=True)
            if shift
        ):
            return Reason.RESHAPED
        if len(elements) > _MAX_ELEMENTS and cost > 1 and not isinstance(term.form, View):
            return Reason.TOO_LARGE
        repeats = sum(map(self._times_run, elements)) / term.size - 1
        if cost > _CHEAP and repeats * cost > _REPEAT_BUDGET:
            return Reason.REPEATED
        return None

    def _enclosing(self, element: Element) -> list[Var]:
        variable = deepest(element)
        return [each for each in (variable.chain if variable else ()) if each is not self.part]

    def _times_run(self, element: Element) -> int:
        return math.prod(variable.extent for variable in self._enclosing(element))

    def _covers_once(self, term: Term, elements: list[Element]) -> bool:
        """Whether computing `elements` in their loops computes all of `term`, once."""
        if term.parts:
            return True
        anchor = deepest(elements[0])
        if self.part and (anchor is None or anchor.nest is self.domain):
            return False
        enclosing = self._enclosing(elements[0])
        looped = [(axis, affine) for axis, affine in enumerate(elements[0]) if affine.steps]
        return (
            len(elements) * self._times_run(elements[0]) == term.size
            and len(looped) == len(enclosing)
            and {(term.shape[axis], affine) for axis, affine in looped}
            == {(variable.extent, Affine.of(variable)) for variable in enclosing}
            and all(
                [(axis, affine) for axis, affine in enumerate(element) if affine.steps] == looped
                for element in elements
            )
        )

    def _sources(self, term: Term, element: Element) -> list[tuple[Term, Element]]:
        """List the elements of its arguments that one element of `term` is computed from."""
        match term.form:
            case TypedOp():
                return [(arg, _broadcast(element, arg)) for arg in term.args]
            case Write():
                return [(term.args[0], element)]
            case Roll(shifts=shifts):
                moves = zip(element, shifts, term.shape, strict=True)
                source = tuple(at.wrapped(-shift, n) if shift else at for at, shift, n in moves)
                return [(term.args[0], source)]
            case View(strides=strides, offset=offset) if not self._is_loaded(base := term.args[0]):
                assert offset is not None
                walks = Layout(term.shape, strides, offset).walks(base.shape)
                if walks is None:
                    self._cut(base, Reason.RESHAPED)
                    return []
                source = tuple(
                    combine(start, ((element[axis], step) for axis, step in steps))
                    for start, steps in walks
                )
                return [(base, source)]
            case Reduce(axes=axes):
                return [(term.args[0], source) for source in self._folded(term, axes, element)]
        return []

    def _folded(self, term: Term, axes: tuple[int, ...], element: Element) -> list[Element]:
        shape, first = term.args[0].shape, 1 if term.parts else 0
        kept = (at for at, n in zip(element[first:], term.shape[first:], strict=True) if n > 1)
        variables = iter(self._nest(term, element).variables if term.loops else ())
        choices: list[list[Affine]] = []
        for axis, extent in enumerate(shape):
            if extent > 1 and axis not in axes:
                choices.append([next(kept)])
            elif extent > 1 and term.loops:
                choices.append([Affine.of(next(variables))])
            else:
                choices.append([Affine(position) for position in range(extent)])
        return list(itertools.product(*choices))

    def _nest(self, term: Term, element: Element) -> Nest:
        """Return the loops of a reduction, which siblings share."""
        assert isinstance(term.form, Reduce)
        extents = [n for axis in term.form.axes if (n := term.args[0].shape[axis]) > 1]
        anchor = deepest(element)
        key = (anchor, term.stage, *extents)
        if key not in self._nests:
            self._nests[key] = Nest(anchor, term.stage, term.parts)
            for extent in extents:
                self._nests[key].add(extent)
        if term not in self.reductions[self._nests[key]]:
            self.reductions[self._nests[key]].append(term)
        return self._nests[key]

    def _build(self) -> None:
        for term in self.computed:
            for element, sources in self._wanted[term].items():
                self._built[term, element] = self._compute(term, element, sources)
        for term, elements in self._stores.items():
            for element in elements:
                args = (self._built[term, element],)
                if isinstance(term.form, Write):
                    index = _flat(0, term.form.strides, element)
                    store = Value("store", term.dtype, args, term.args[1], index, term)
                else:
                    index = _flat(0, c_strides(term.shape), element)
                    store = Value("store", term.dtype, args, term, index)
                self._number(store)

    def _compute(self, term: Term, element: Element, sources: list[Element]) -> Value:
        match term.form:
            case Constant(dtype):
                return self._number(Value("scalar", dtype, term=term))
            case Iota(dtype):
                return self._number(Value("position", dtype, index=element[0]))
            case TypedOp() as op:
                operands = map(self._operand, term.args, sources, op.inputs)
                return self._apply(op, tuple(operands))
            case View(dtype, strides, offset) if not sources:
                index = _flat(offset or 0, strides, element)
                late = term if offset is None else None
                load = Value("load", dtype, (), term.args[0], index, late, origin=(term, element))
                return self._number(load)
            case Reduce(dtype, reduction):
                op = resolve(reduction.op, (dtype, dtype))
                total, *rest = (self._operand(term.args[0], source, dtype) for source in sources)
                if term.loops:
                    nest = self._nest(term, element)
                    fold = Value("reduce", dtype, (total,), op=op, reduction=reduction, nest=nest)
                    return self._number(fold)
                for value in rest:
                    total = self._apply(op, (total, value))
                return total
        return self._operand(term.args[0], sources[0], term.dtype)

    def _operand(self, term: Term, element: Element, dtype: DType) -> Value:
        if self._is_loaded(term):
            index = _flat(0, c_strides(term.shape), element)
            value = self._number(Value("load", term.dtype, (), term, index, origin=(term, element)))
        else:
            value = self._built[term, element]
        return value if value.dtype is dtype else self._number(Value("cast", dtype, (value,)))

    def _apply(self, op: TypedOp, args: tuple[Value, ...]) -> Value:
        return args[0] if op.code == "$a" else self._number(Value("apply", op.dtype, args, op=op))

    def _number(self, new: Value) -> Value:
        """Return the one value that equals `new`."""
        key = (
            new.kind,
            new.dtype,
            new.args,
            new.term,
            new.index,
            new.offset_from,
            new.op,
            new.nest,
        )
        value = self._numbered.setdefault(key, new)
        if value is new:
            if new.nest:
                new.variables = frozenset(new.nest.anchor.chain if new.nest.anchor else ())
                new.stage = new.nest.stage
            else:
                own = frozenset(new.index.variables())
                new.variables = own.union(*(arg.variables for arg in new.args))
                new.stage = max((arg.stage for arg in new.args), default=0)
            self.values.append(new)
        return value


def _broadcast(element: Element, arg: Term) -> Element:
    trailing = element[len(element) - len(arg.shape) :]
    return tuple(at if extent > 1 else ZERO for at, extent in zip(trailing, arg.shape, strict=True))


def _flat(offset: int, strides: tuple[int, ...], element: Element) -> Affine:
    return combine(offset, zip(element, strides, strict=True))
