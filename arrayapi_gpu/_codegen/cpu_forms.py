"""Which of the `cpu` schedule's ways of writing a loop suits it."""

from collections.abc import Sequence

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen.cpu_memory import LANES
from arrayapi_gpu._ops import Reduction, table

# Each turn of a rolled loop waits for the one before, so short turns take several vectors at once.
_INTERLEAVED_BYTES, _SHORT_TURN = 256, 16
_SLIGHT_BODY, _LIGHT_FOLD = 32, 6


def ways_to_interleave(loop: ir.Loop) -> int:
    kinds = [type(statement) for statement in loop.body]
    if ir.Repeat not in kinds or {ir.Wrap, ir.Loop, ir.Accumulate, ir.Keep}.intersection(kinds):
        return 1
    repeat = next(each for each in loop.body if isinstance(each, ir.Repeat))
    cost = sum(each.op.op.cost for each in repeat.body if isinstance(each, ir.Apply))
    widest = max((each.dtype.itemsize for each in repeat.carried), default=1)
    return min(4, _INTERLEAVED_BYTES // (LANES * widest)) if cost <= _SHORT_TURN else 1


def is_slight(body: Sequence[ir.Statement]) -> bool:
    """Whether `body` takes little longer than its loop's tests, as work on bytes does."""
    loads = [each for each in body if isinstance(each, ir.Load)]
    stores = [each for each in body if isinstance(each, ir.Store)]
    accesses: Sequence[ir.Load | ir.Store] = loads or stores
    return (
        len(body) <= _SLIGHT_BODY
        and bool(accesses)
        and all(each.dtype.itemsize <= 2 and each.index.lane_step in (0, 1) for each in accesses)
        and all(each.op.dtype.itemsize <= 2 for each in body if isinstance(each, ir.Apply))
        and not any(isinstance(each, ir.Loop | ir.Repeat) for each in body)
    )


def may_end_early(loop: ir.Loop) -> bool:
    """Whether all that `loop` does is done once each of its folds has met a term that counts."""
    decisive = [
        (each.op.dtype.kind == "b" or each.reduction is table.FIRST) and not each.brief
        for each in loop.accumulators
    ]
    return bool(decisive) and all(decisive) and not _writes(loop)


def folds_in_streams(loop: ir.Loop) -> bool:
    """Whether `loop` is a long fold of one array that waits only for memory."""
    kinds = [type(each) for each in loop.body]
    folds = [each.accumulator for each in loop.body if isinstance(each, ir.Accumulate)]
    return (
        loop.chunk is not None
        and kinds.count(ir.Load) == 1
        and {ir.Load, ir.Apply, ir.Accumulate}.issuperset(kinds)
        and sum(x.op.op.cost if isinstance(x, ir.Apply) else 1 for x in loop.body) <= _LIGHT_FOLD
        and not any(each.brief or _is_ordered(each.reduction) for each in folds)
    )


def _is_ordered(reduction: Reduction) -> bool:
    return reduction.of_shares is not None or reduction is table.FIRST


def _writes(statement: ir.Statement) -> bool:
    if isinstance(statement, ir.Loop):
        return any(map(_writes, statement.body))
    return isinstance(statement, ir.Store | ir.Keep)
