"""Powers and comparisons, whose rules depend on more than the promoted dtype."""

from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph.dispatch import Operand, apply, full, update
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import Op, table

COMPARISONS = frozenset(
    (table.EQUAL, table.NOT_EQUAL, table.LESS, table.LESS_EQUAL, table.GREATER, table.GREATER_EQUAL)
)
_FLOAT_POWERS: dict[complex, Op] = {0.5: table.HALF_POWER, 3: table.CUBE, 4: table.FOURTH_POWER}
_WHOLE_POWERS = frozenset(range(-32, 33)) - {0}


def binary(op: Op, left: Operand, right: Operand) -> Tensor:
    if op in COMPARISONS:
        return _compare(op, left, right)
    return apply(*_power(left, right)) if op is table.POW else apply(op, left, right)


def in_place(op: Op, target: Tensor, other: Operand) -> None:
    update(target, *(_power(target, other) if op is table.POW else (op, target, other)))


def _power(base: Operand, exponent: Operand) -> tuple[Op, *tuple[Operand, ...]]:
    """Return the operation and operands that compute `base ** exponent`."""
    if isinstance(base, Tensor) and not isinstance(exponent, Tensor):
        return simpler_power(base, base.dtype.kind, exponent)
    return table.POW, base, exponent


def simpler_power(base: Any, kind: str, exponent: complex) -> tuple[Op, *tuple[Any, ...]]:
    """`_power` for a base of a dtype `kind`, and a Python scalar."""
    if kind in "biu" and type(exponent) is int and exponent < 0:
        raise ValueError("integers to negative integer powers are not allowed; use a float")
    if exponent == 2 and kind in {int: "iufc", float: "fc", complex: "c"}[type(exponent)]:
        return table.SQUARE, base
    if kind == "f" and type(exponent) is not complex:
        if exponent in _FLOAT_POWERS:
            return _FLOAT_POWERS[exponent], base
        if exponent == -1:
            return table.DIVIDE, 1, base
        if exponent in _WHOLE_POWERS:
            return table.WHOLE_POWER, base, exponent
    return table.POW, base, exponent


def _compare(op: Op, left: Operand, right: Operand) -> Tensor:
    """Compare exactly, even integers that no one dtype holds both of."""
    if isinstance(left, Tensor) and isinstance(right, Tensor):
        kinds = left.dtype.kind + right.dtype.kind
        if kinds == "iu" and right.dtype is dt.uint64:
            return _compare_signed(op, left, left.astype(dt.uint64), right, -1)
        if kinds == "ui" and left.dtype is dt.uint64:
            return _compare_signed(op, right, left, right.astype(dt.uint64), 1)
    try:
        return apply(op, left, right)
    except OverflowError:
        tensor, outlier, side = (left, right, -1) if isinstance(left, Tensor) else (right, left, 1)
        assert isinstance(tensor, Tensor) and isinstance(outlier, int)
        if tensor.dtype.kind in "fc":
            raise
        return _outcome(op, tensor, side if outlier > 0 else -side)


def _compare_signed(op: Op, signed: Tensor, left: Tensor, right: Tensor, order: int) -> Tensor:
    negative = apply(table.LESS, signed, 0)
    return apply(table.WHERE, negative, _outcome(op, signed, order), apply(op, left, right))


def _outcome(op: Op, like: Tensor, order: int) -> Tensor:
    """Return what `op` gives when its left operand is the lesser (-1) or the greater (1)."""
    return apply(op, full(like.device, like.shape, order, dt.int8), 0)


def clamp(limit: Op, beyond: Op, x: Tensor, bound: Operand) -> Tensor:
    """Apply `limit`, a maximum or minimum, without passing integers through another dtype."""
    if x.dtype.kind not in "iu" or (isinstance(bound, Tensor) and bound.dtype is x.dtype):
        return apply(limit, x, bound)
    if not isinstance(bound, Tensor):
        limits = np.iinfo(x.dtype)
        return (
            x
            if bound != bound
            else apply(limit, x, int(min(max(bound.real, limits.min), limits.max)))
        )
    return apply(table.WHERE, _compare(beyond, x, bound), bound.astype(x.dtype), x)
