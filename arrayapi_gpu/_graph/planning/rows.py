"""Keeping a dear row from the pass that folds it, for later passes over the same row."""

from itertools import permutations

from arrayapi_gpu._graph.node import reachable
from arrayapi_gpu._graph.planning.affine import Affine, Element, Var
from arrayapi_gpu._graph.planning.fusion import Value
from arrayapi_gpu._graph.planning.loops import Loops
from arrayapi_gpu._graph.planning.terms import Term
from arrayapi_gpu._ops import TypedOp

# Cheaper values are as soon computed again as read back.
_WORTH_KEEPING = 16
_MAX_ROWS = 2


def keep_rows(loops: Loops) -> None:
    """Where two passes compute the same term, have the first keep it and the second recall it."""
    fusion, kept = loops.fusion, dict[Value, Value]()
    # Last first, so that what is kept saves the most.
    for term in reversed(fusion.computed):
        dear = isinstance(term.form, TypedOp) and fusion.costs[term] >= _WORTH_KEEPING
        copies = fusion.values_of(term).items() if dear and term.dtype.kind != "c" else ()
        for (early, source), (late, copy) in permutations(copies, 2):
            passes = _two_passes(loops, term, early, late)
            if not passes or not all(
                v.kind == "apply" and v in fusion.values for v in (source, copy)
            ):
                continue
            first, second = passes
            if first not in source.variables or (source not in kept and len(kept) == _MAX_ROWS):
                continue
            if source not in kept:
                kept[source] = Value("keep", term.dtype, (source,), index=Affine.of(first))
                kept[source].variables, kept[source].stage = source.variables, source.stage
            copy.kind, copy.op = "recall", None
            copy.args, copy.index = (kept[source],), Affine.of(second)
            needed = set(reachable(value for value in fusion.values if value.kind == "store"))
            fusion.values[:] = reachable(value for value in fusion.values if value in needed)


def _two_passes(loops: Loops, term: Term, early: Element, late: Element) -> tuple[Var, Var] | None:
    """Return the loops that alone tell two elements apart, if they walk one row in this order."""
    differing = [(a, b, n) for a, b, n in zip(early, late, term.shape, strict=True) if a != b]
    if len(differing) != 1:
        return None
    *affines, extent = differing[0]
    variables = [v for each in affines for v in each.variables() if each == Affine.of(v)]
    if len(variables) != 2 or extent * term.dtype.itemsize > loops.schedule.row_bytes:
        return None
    first, second = variables
    domain, bands = loops.fusion.domain, [loops.band_of[each] for each in variables]
    whole_rows = all(
        band.lane is each and band.variables == [each] and each.extent == extent
        for band, each in zip(bands, variables, strict=True)
    )
    siblings = bands[0].parent is bands[1].parent and not (first.nest.parts or second.nest.parts)
    in_order = second.nest is domain or first.nest.stage < second.nest.stage
    return (
        (first, second)
        if whole_rows and siblings and in_order and first.nest is not domain
        else None
    )
