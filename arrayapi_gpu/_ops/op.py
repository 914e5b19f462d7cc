"""What a row of the operation table holds, and the dtype rules that rows choose from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeAlias

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType, Promotable, PyScalar

# From the operands' types to the dtypes they are converted to, followed by the result's.
Rule: TypeAlias = Callable[[tuple[Promotable, ...]], tuple[DType, ...]]


@dataclass(frozen=True, eq=False)
class Op:
    """An elementwise operation.

    `code` maps dtype kinds (b, i, u, f, c) to an OpenCL C expression of `$a`, `$b` and `$c`;
    `_codegen/library.py` lists the other placeholders. `cost` is roughly cycles per vector.
    An eager namespace runs its function called `name`, or for the dtype kinds in `eager_kinds`,
    `eager(namespace, *operands)`.
    """

    name: str
    rule: Rule
    code: dict[str, str] = field(repr=False)
    cost: int = 1
    eager: Callable[..., Any] | None = None
    eager_kinds: str = "biufc"


@dataclass(frozen=True, eq=False, slots=True)
class TypedOp:
    """An operation with its dtypes settled. Equal ones are one object."""

    op: Op
    inputs: tuple[DType, ...]
    dtype: DType
    code: str
    eager: Callable[..., Any] | None


@dataclass(frozen=True, eq=False)
class Reduction:
    """A fold of `op`. An eager namespace runs its function called `name`.

    Lanes and parts each fold a share of the terms, in order. If `op` relies on that order,
    `of_shares` is the fold that puts the shares together.
    """

    name: str
    op: Op
    identity: Callable[[DType], PyScalar]
    allows_empty: bool = True
    of_shares: "Reduction | None" = None


@cache
def resolve(op: Op, operands: tuple[Promotable, ...], float64: bool = True) -> TypedOp:
    """Settle `op` for these operand types, on a device with or without float64."""
    signature = op.rule(operands)
    return _typed(op, signature if float64 else tuple(map(dt.single, signature)))


@cache
def _typed(op: Op, signature: tuple[DType, ...]) -> TypedOp:
    *inputs, result = signature
    for kinds, code in op.code.items():
        if inputs[-1].kind in kinds:
            eager = op.eager if inputs[-1].kind in op.eager_kinds else None
            return TypedOp(op, tuple(inputs), result, code, eager)
    raise TypeError(f"{op.name} is not defined for {inputs[-1]}; convert with astype first")


def _rule(
    operand: Callable[[DType], DType] = lambda dtype: dtype,
    result: Callable[[DType], DType] = lambda dtype: dtype,
) -> Rule:
    def signature(operands: tuple[Promotable, ...]) -> tuple[DType, ...]:
        common = operand(dt.promote(operands))
        return (*[common] * len(operands), result(common))

    return signature


same = _rule()
numeric = _rule(lambda dtype: dt.int8 if dtype.kind == "b" else dtype)
quotient = _rule(lambda dtype: dtype if dtype.kind in "fc" else dt.float64)
logical = _rule(lambda _: dt.bool_)
predicate = _rule(result=lambda _: dt.bool_)
float_predicate = _rule(dt.inexact, lambda _: dt.bool_)
real_valued = _rule(result=dt.real_part)


def floating(operands: tuple[Promotable, ...]) -> tuple[DType, ...]:
    dtypes = [each for each in operands if not isinstance(each, type)]
    # Each integer array picks its own float: int16 with uint16 is float32, not float64.
    widened = tuple(map(dt.inexact, dtypes)) if len(dtypes) == len(operands) else operands
    return _rule(dt.inexact)(widened)


def selection(operands: tuple[Promotable, ...]) -> tuple[DType, ...]:
    return (dt.bool_, *same(operands[1:]))


def entry(operands: tuple[Promotable, ...]) -> tuple[DType, ...]:
    """A position and a float, to a complex number with room for both."""
    pair = dt.complex64 if operands[1] is dt.float32 else dt.complex128
    return entry_position((pair,))[1], dt.real_part(pair), pair


def entry_position(operands: tuple[Promotable, ...]) -> tuple[DType, ...]:
    return (dt.complex64, dt.int32) if operands[0] is dt.complex64 else (dt.complex128, dt.int64)
