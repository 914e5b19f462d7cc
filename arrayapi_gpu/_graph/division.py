"""Integer division by a Python scalar, as a multiplication. No device divides integers quickly.

The method is Granlund and Montgomery's, from "Division by invariant integers using multiplication".
"""

import sys

from arrayapi_gpu._graph.node import Node, constant, constant_form
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import TypedOp, table
from arrayapi_gpu._ops.op import resolve

DIVISIONS = (table.FLOOR_DIVIDE, table.REMAINDER)


def by_constant(op: TypedOp, dividend: Node, divisor: int, shape: Shape) -> Node:
    """Return one of `DIVISIONS`, for a positive divisor that fits the dtype."""
    dtype, shift = op.dtype, (divisor - 1).bit_length()
    if divisor == 1 << shift:
        bitwise, operand = (
            (table.BITWISE_RIGHT_SHIFT, shift)
            if op.op is table.FLOOR_DIVIDE
            else (table.BITWISE_AND, divisor - 1)
        )
        return Node(resolve(bitwise, (dtype, dtype)), shape, (dividend, constant(operand, dtype)))
    factor = (((1 << shift) - divisor) << 8 * dtype.itemsize) // divisor + 1
    # The factor is unsigned, whatever the dtype.
    bits = Node(constant_form(dtype), (), (), factor.to_bytes(dtype.itemsize, sys.byteorder))
    operands = (dividend, bits, constant(shift, dtype))
    quotient = Node(resolve(table.SCALED_QUOTIENT, (dtype,) * 3), shape, operands)
    if op.op is table.FLOOR_DIVIDE:
        return quotient
    operands = (dividend, quotient, constant(divisor, dtype))
    return Node(resolve(table.LEFT_OVER, (dtype,) * 3), shape, operands)
