"""Cutting a long loop body into stages, each to run over several vectors before the next starts.

A CPU looks only so far ahead. In a long chain of dependent steps it mostly waits; in a short loop
it finds the next vector's steps to do meanwhile.
"""

from collections.abc import Sequence
from typing import NamedTuple

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._dtypes import DType

# The cycles that one stage may take, and the cost from which one step is a chain in itself.
_STAGE_COST, _LONG_STEP = 30, 20
# Each stage is a loop more to compile.
_MAX_STAGES = 8


class Stage(NamedTuple):
    statements: list[ir.Statement]
    # The values that it takes from earlier stages, and those it leaves for later ones.
    taken: dict[str, DType]
    left: dict[str, DType]


def stages(body: Sequence[ir.Statement]) -> list[Stage]:
    """Cut `body` into stages, or into only one where more would not pay."""
    costs = [each.op.op.cost if isinstance(each, ir.Apply) else 0 for each in body]
    straight = not any(isinstance(each, ir.Wrap | ir.Loop | ir.Repeat) for each in body)
    if not (straight and max(costs, default=0) >= _LONG_STEP and _is_one_chain(body, costs)):
        return [Stage(list(body), {}, {})]
    limit, spent = max(_STAGE_COST, sum(costs) // _MAX_STAGES), 0
    found = [Stage([], {}, {})]
    made: dict[str, tuple[Stage, DType]] = {}
    for statement, cost in zip(body, costs, strict=True):
        if cost > 1 and spent + cost > limit and 3 * spent > limit:
            found.append(Stage([], {}, {}))
            spent = 0
        stage, spent = found[-1], spent + cost
        stage.statements.append(statement)
        for name in _operands(statement):
            if name in made and made[name][0] is not stage:
                maker, dtype = made[name]
                stage.taken[name] = maker.left[name] = dtype
        match statement:
            case ir.Apply(name, op):
                made[name] = stage, op.dtype
            case ir.Recall(name, row):
                made[name] = stage, row.dtype
            case ir.Load() | ir.Position() | ir.Cast():
                made[statement.name] = stage, statement.dtype
    return found


def _is_one_chain(body: Sequence[ir.Statement], costs: list[int]) -> bool:
    """Whether most steps wait for each other. Where they do not, stages only add traffic."""
    ready: dict[str, int] = {}
    for statement, cost in zip(body, costs, strict=True):
        if isinstance(statement, ir.Apply | ir.Cast):
            ready[statement.name] = cost + max(ready.get(name, 0) for name in _operands(statement))
    return 3 * max(ready.values()) > 2 * sum(costs)


def _operands(statement: ir.Statement) -> tuple[str, ...]:
    if isinstance(statement, ir.Cast | ir.Store | ir.Keep | ir.Accumulate):
        return (statement.source,)
    return statement.operands if isinstance(statement, ir.Apply) else ()
