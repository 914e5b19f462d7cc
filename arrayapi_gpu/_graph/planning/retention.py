"""Which intermediate values to store for the arrays and expressions that outlive a launch."""

from arrayapi_gpu._graph.node import Data, View, Write
from arrayapi_gpu._graph.planning.terms import Costs, Reason, Term

# Writing a value and reading it back costs about as many cycles a vector as this.
DEAR = 40
# Anything this small may be stored, even if it is far larger than what it is computed from.
_AFFORDABLE_BYTES = 64 << 20


def is_affordable(nbytes: int, largest_source: int) -> bool:
    """Whether a value that need not be stored may be, given the largest array it comes from."""
    return nbytes <= max(_AFFORDABLE_BYTES, 2 * largest_source)


def retain(ordered: list[Term], max_bytes: int) -> None:
    """Mark what to store so that later recomputation is bounded and gives the same bits."""
    costs = Costs()
    # The source of a write is nearly always a temporary, though the caller still holds it.
    written = {term.args[0] for term in ordered if isinstance(term.form, Write)}
    largest_source: dict[Term, int] = {}
    builds_on_old: dict[Term, bool] = {}
    for term in ordered:
        own = term.nbytes if isinstance(term.form, Data) else 0
        largest_source[term] = max([own, *(largest_source[arg] for arg in term.args)])
        builds_on_old[term] = any(
            not arg.stored and (arg.passed_over or builds_on_old[arg]) for arg in term.args
        )
        cost = costs.add(term, loaded=term.loops)
        if term.escapes and not (term.stored or term in written) and term.nbytes <= max_bytes:
            if builds_on_old[term] and is_affordable(term.nbytes, largest_source[term]):
                term.stored = Reason.CARRIED
            elif cost > DEAR and is_affordable(term.nbytes, largest_source[term]):
                term.stored = Reason.DEAR
        if term.stored:
            costs.add(term, loaded=True)
        if isinstance(term.form, View) and term.size < (base := term.args[0]).size:
            # Each offset into a pending value needs a plan of its own; into a stored one, none.
            affordable = is_affordable(base.nbytes, largest_source[base])
            if base.passed_over and affordable and base.nbytes <= max_bytes:
                base.cut(Reason.REREAD)
    for term in outliving(ordered):
        if term.loops and not term.stored:
            term.stored = Reason.KEPT_REDUCTION


def outliving(ordered: list[Term]) -> list[Term]:
    """List the terms that something will still refer to once the launches are done."""
    kept = {term for term in ordered if term.escapes}
    for term in reversed(ordered):
        # The program's nodes do not refer to the planner's own terms, but to what those stand for.
        if term in kept and (term.invented or not (term.stored or term.loops)):
            kept.update(term.args)
    return [term for term in ordered if term in kept and not term.invented]
