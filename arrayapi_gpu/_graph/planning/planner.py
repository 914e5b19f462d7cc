"""Grouping the terms to be stored into kernels, until every kernel can be built."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

from arrayapi_gpu._codegen import Schedule
from arrayapi_gpu._graph.node import Constant, Form, Reduce, View, Write, reachable
from arrayapi_gpu._graph.planning.fusion import Fusion
from arrayapi_gpu._graph.planning.loops import Loops
from arrayapi_gpu._graph.planning.lowering import Launch, lower
from arrayapi_gpu._graph.planning.retention import outliving, retain
from arrayapi_gpu._graph.planning.rows import keep_rows
from arrayapi_gpu._graph.planning.terms import Reason, Term, build_terms, in_program_order
from arrayapi_gpu._graph.snapshot import Key
from arrayapi_gpu._layout import Layout, Shape

# The least that OpenCL lets a device offer, less what a schedule and alignment add.
_MAX_ARGUMENT_BYTES = 1024 - 64
# Compile time grows faster than a kernel does.
_MAX_VALUES = 512
_MAX_SIBLINGS = 8


@dataclass(frozen=True)
class Plan:
    launches: list[Launch]
    # Stored terms whose nodes keep their buffers. The others are scratch.
    kept: list[Term]
    # Terms that are still referred to, and stay pending.
    passed_over: list[Term]


def plan(key: Key, schedule: Schedule, max_bytes: int) -> Plan:
    """Plan the launches for a graph, on a device whose largest array has `max_bytes`."""
    terms = build_terms(key)
    roots = terms[: key.roots]
    for root in roots:
        root.stored = Reason.REQUESTED
    ordered = in_program_order(roots)
    for term in ordered:
        term.stage = max((arg.stage for arg in term.args), default=0) + term.loops
    retain(ordered, max_bytes)
    _merge_equal_reductions(ordered)
    planner = _Planner(roots, len(terms), schedule, max_bytes)
    while (launches := planner.attempt()) is None:
        pass
    survivors = outliving(reachable(roots))
    kept = [term for term in dict.fromkeys(roots + survivors) if term.stored]
    return Plan(
        launches,
        [term for term in kept if not isinstance(term.form, Write)],
        [term for term in survivors if term.escapes and not term.stored],
    )


def _merge_equal_reductions(ordered: list[Term]) -> None:
    """Fold once where, say, `mean` and `std` both sum an array. Stored twins stay apart."""
    first: dict[tuple[object, ...], Term] = {}
    twin: dict[Term, Term] = {}
    for term in ordered:
        term.args = [twin.get(arg, arg) for arg in term.args]
        if term.loops and not term.stored:
            twin[term] = first.setdefault((term.form, *term.args), term)


class _Planner:
    """Every failed attempt adds a barrier, a copy, a split or a solo term, so the attempts end."""

    def __init__(self, roots: list[Term], count: int, schedule: Schedule, max_bytes: int) -> None:
        self.roots, self.schedule, self.max_bytes = roots, schedule, max_bytes
        self.numbers = itertools.count(count)

    def attempt(self) -> list[Launch] | None:
        """Return the launches, or None after changing the terms so as to get further."""
        ordered = in_program_order(self.roots)
        groups, launches, failed = _groups(ordered), [], False
        in_memory: set[Term] = set()
        folded: set[Term] = set()
        for group in groups:
            outputs = [term for term in group if term not in in_memory]
            if not outputs:
                continue
            outcome = self._build(outputs, in_memory)
            if isinstance(outcome, Launch):
                launches.append(outcome)
                in_memory.update(outcome.outputs)
                for term in folded.intersection(outcome.computed):
                    term.cut(Reason.SHARED_REDUCTION)
                    failed = True
                folded.update(term for term in outcome.computed if term.loops)
            else:
                # Going on under the new barriers finds a whole chain of them in one attempt.
                groups += [[term] for term in outcome]
                in_memory.update(term for term in outputs if term not in outcome)
                failed = True
        return None if failed else launches

    def _build(self, outputs: list[Term], in_memory: set[Term]) -> Launch | list[Term]:
        """Return the kernel for `outputs`, or else the terms that have had to become barriers."""
        ordered = in_program_order(outputs)
        marks = [(term, term.stored, term.barrier) for term in ordered]
        for unroll in (False, True):
            fusion = Fusion(outputs, ordered, in_memory, unroll)
            if fusion.cuts and not unroll and outputs[0].ends_in_tiny_axis:
                # Written out, that axis repeats nothing, so the cuts may be needless.
                for term, stored, barrier in marks:
                    term.stored, term.barrier = stored, barrier
                continue
            if fusion.cuts:
                return fusion.cuts
            loops = Loops(fusion, self.schedule)
            if self.schedule.packs_points or not loops.has_tiny_last_axis():
                break
        if packs := loops.packs():
            for term, axis in packs.items():
                self._pack(term, axis, fusion.computed)
            return []
        if splits := list(loops.splits()):
            for terms, parts in splits:
                for term in terms:
                    self._split(term, parts)
            return []
        if narrowing := loops.narrowing():
            for term in narrowing:
                term.cut(Reason.NARROW)
            return []
        keep_rows(loops)
        launch = lower(loops)
        too_large = launch.length > _MAX_VALUES or _argument_bytes(launch) > _MAX_ARGUMENT_BYTES
        return [] if too_large and self._shrink(outputs, fusion.computed) else launch

    def _pack(self, term: Term, axis: int, readers: list[Term]) -> None:
        """Have `readers` take `term` from a copy in which `axis` is the last."""
        order = (*(each for each in range(len(term.shape)) if each != axis), axis)
        moved = Layout.dense(term.shape).permute(order)
        back = Layout.dense(moved.shape).permute(tuple(map(order.index, range(len(order)))))
        copy = self._invent(View(term.dtype, moved.strides, 0), moved.shape, [term], term)
        copy.cut(Reason.PACKED)
        stand_in = self._invent(View(term.dtype, back.strides, 0), term.shape, [copy], term)
        for reader in readers:
            # These two are tied to the buffer itself.
            form = reader.form
            if not (isinstance(form, Write) or (isinstance(form, View) and form.offset is None)):
                reader.args = [stand_in if arg is term else arg for arg in reader.args]

    def _invent(self, form: Form, shape: Shape, args: list[Term], beside: Term) -> Term:
        number, stage, rank = next(self.numbers), beside.stage, beside.rank
        return Term(number, form, shape, args=args, stage=stage, rank=rank, invented=True)

    def _split(self, term: Term, parts: int) -> None:
        """Make `term` the fold of a new term that holds its partial folds."""
        form = term.form
        assert isinstance(form, Reduce)
        partial_form = Reduce(form.dtype, form.reduction, form.axes, parts)
        partial = self._invent(partial_form, (parts, *term.shape), term.args, term)
        partial.cut(Reason.PARTIAL)
        merging = form.reduction.of_shares or form.reduction
        term.form, term.args = Reduce(form.dtype, merging, (0,)), [partial]

    def _shrink(self, outputs: list[Term], computed: list[Term]) -> bool:
        """Cut near the middle, or part the siblings. Return whether either was possible."""
        waist = _waist(computed, outputs)
        if waist and all(term.nbytes <= self.max_bytes for term in waist):
            for term in waist:
                term.cut(Reason.TOO_LARGE)
            return True
        if len(outputs) > 1:
            for term in outputs:
                term.solo = True
            return True
        under: dict[Term, int] = {}
        for number, term in enumerate(computed):
            under[term] = 1 << number
            for arg in term.args:
                under[term] |= under.get(arg, 0)
        candidates = [term for term in computed if term.args and term not in outputs]
        if not candidates:
            return False

        def badness(term: Term) -> tuple[bool, int]:
            return term.nbytes > self.max_bytes, abs(2 * under[term].bit_count() - len(computed))

        min(candidates, key=badness).cut(Reason.TOO_LARGE)
        return True


def _waist(computed: list[Term], outputs: list[Term]) -> list[Term]:
    """Find the few terms that carry all of a program's first half into its second, if there are.

    In a loop those are its variables, between one turn and the next.
    """
    last_use = {arg: place for place, term in enumerate(computed) for arg in term.args}
    crossing: list[Term] = []
    options = []
    for place, term in enumerate(computed[: 2 * len(computed) // 3]):
        crossing = [t for t in (*crossing, term) if t.args and last_use.get(t, place) > place]
        if 3 * place > len(computed) and 0 < len(crossing) <= _MAX_SIBLINGS:
            options.append(crossing)
    narrowest = min(options, key=len, default=[])
    return [term for term in narrowest if term not in outputs]


def _argument_bytes(launch: Launch) -> int:
    sizes = len(launch.sizes) * launch.kernel.index_dtype.itemsize
    return 8 * len(launch.buffers) + sizes + sum(term.nbytes for term in launch.constants)


def _groups(ordered: list[Term]) -> list[list[Term]]:
    """Put stored terms of one shape together, in an order that can run.

    Results that share no input stay apart, or every mix of them would be a new kernel.
    """
    level: dict[Term, int] = {}
    inputs: dict[Term, int] = {}
    for number, term in enumerate(ordered):
        level[term] = max((level[arg] + arg.barrier for arg in term.args), default=0)
        inputs[term] = 0 if isinstance(term.form, Constant) else 1 << number
        for arg in term.args:
            inputs[term] |= inputs[arg]
    groups: list[list[Term]] = []
    alike: dict[tuple[object, ...], list[list[Term]]] = defaultdict(list)
    # Last first: a kernel can store on its way what later kernels of its level would have.
    for term in reversed([term for term in ordered if term.stored]):
        # A group with only the one term in it never takes another.
        alone = term.solo or isinstance(term.form, Write)
        candidates = alike[level[term], term.shape, term.parts, term if alone else None]
        for group in candidates:
            if term.barrier or any(inputs[term] & inputs[each] for each in group):
                group.append(term)
                if len(group) == _MAX_SIBLINGS:
                    candidates.remove(group)
                break
        else:
            candidates.append([term])
            groups.append(candidates[-1])
    return sorted(groups, key=lambda group: level[group[0]])
