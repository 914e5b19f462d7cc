"""The standard's elementwise functions."""

import numpy as np

from arrayapi_gpu._array import (
    GPUArray,
    Operand,
    derived,
    equivalents,
    operands,
    shortcut,
    tensor_of,
    wrap,
)
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._graph.dispatch import apply
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu._routines import arithmetic


def _unary(op: Op, x: GPUArray) -> GPUArray:
    return derived(apply(op, tensor_of(x)), (x,))


def _binary(op: Op, x1: Operand, x2: Operand) -> GPUArray:
    return derived(arithmetic.binary(op, *operands(x1, x2)), (x1, x2))


def abs(x: GPUArray, /) -> GPUArray:
    """Return the absolute value."""
    return _unary(table.ABS, x)


def acos(x: GPUArray, /) -> GPUArray:
    """Return the inverse cosine."""
    return _unary(table.ACOS, x)


def acosh(x: GPUArray, /) -> GPUArray:
    """Return the inverse hyperbolic cosine."""
    return _unary(table.ACOSH, x)


def add(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 + x2``."""
    return _binary(table.ADD, x1, x2)


def asin(x: GPUArray, /) -> GPUArray:
    """Return the inverse sine."""
    return _unary(table.ASIN, x)


def asinh(x: GPUArray, /) -> GPUArray:
    """Return the inverse hyperbolic sine."""
    return _unary(table.ASINH, x)


def atan(x: GPUArray, /) -> GPUArray:
    """Return the inverse tangent."""
    return _unary(table.ATAN, x)


def atan2(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return the angle of the point ``(x2, x1)``, between -pi and pi."""
    return _binary(table.ATAN2, x1, x2)


def atanh(x: GPUArray, /) -> GPUArray:
    """Return the inverse hyperbolic tangent."""
    return _unary(table.ATANH, x)


def bitwise_and(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 & x2``."""
    return _binary(table.BITWISE_AND, x1, x2)


def bitwise_invert(x: GPUArray[ScalarT], /) -> GPUArray[ScalarT]:
    """Return ``~x``."""
    return _unary(table.BITWISE_INVERT, x)


def bitwise_left_shift(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 << x2``."""
    return _binary(table.BITWISE_LEFT_SHIFT, x1, x2)


def bitwise_or(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 | x2``."""
    return _binary(table.BITWISE_OR, x1, x2)


def bitwise_right_shift(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 >> x2``, keeping the sign."""
    return _binary(table.BITWISE_RIGHT_SHIFT, x1, x2)


def bitwise_xor(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 ^ x2``."""
    return _binary(table.BITWISE_XOR, x1, x2)


def ceil(x: GPUArray[ScalarT], /) -> GPUArray[ScalarT]:
    """Return the least whole number that is not below `x`."""
    return _unary(table.CEIL, x)


@shortcut(equivalents.clip, "iuf")
def clip(
    x: GPUArray[ScalarT], /, min: "Operand | None" = None, max: "Operand | None" = None
) -> GPUArray[ScalarT]:
    """Limit `x` to the range from `min` to `max`, keeping its dtype. A NaN anywhere gives NaN."""
    result = tensor = tensor_of(x, min, max)
    for limit, beyond, bound in (
        (table.MAXIMUM, table.LESS, min),
        (table.MINIMUM, table.GREATER, max),
    ):
        if bound is not None:
            if type(bound) is complex:
                raise TypeError(f"clip needs real bounds, got {bound}")
            result = arithmetic.clamp(limit, beyond, *operands(wrap(result), bound))
    is_ready = result is not tensor and result.dtype is tensor.dtype
    return derived(result if is_ready else result.astype(tensor.dtype), (x, min, max))


def conj(x: GPUArray, /) -> GPUArray:
    """Return the complex conjugate."""
    return _unary(table.CONJ, x)


def copysign(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return the magnitude of `x1` with the sign of `x2`."""
    return _binary(table.COPYSIGN, x1, x2)


def cos(x: GPUArray, /) -> GPUArray:
    """Return the cosine of an angle in radians."""
    return _unary(table.COS, x)


def cosh(x: GPUArray, /) -> GPUArray:
    """Return the hyperbolic cosine."""
    return _unary(table.COSH, x)


def divide(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 / x2``."""
    return _binary(table.DIVIDE, x1, x2)


def equal(x1: Operand, x2: Operand, /) -> GPUArray[np.bool_]:
    """Return ``x1 == x2``."""
    return _binary(table.EQUAL, x1, x2)


def exp(x: GPUArray, /) -> GPUArray:
    """Return ``e ** x``."""
    return _unary(table.EXP, x)


def expm1(x: GPUArray, /) -> GPUArray:
    """Return ``exp(x) - 1``, accurately near 0."""
    return _unary(table.EXPM1, x)


def floor(x: GPUArray[ScalarT], /) -> GPUArray[ScalarT]:
    """Return the greatest whole number that is not above `x`."""
    return _unary(table.FLOOR, x)


def floor_divide(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 // x2``. An integer divided by 0 gives 0."""
    return _binary(table.FLOOR_DIVIDE, x1, x2)


def greater(x1: Operand, x2: Operand, /) -> GPUArray[np.bool_]:
    """Return ``x1 > x2``."""
    return _binary(table.GREATER, x1, x2)


def greater_equal(x1: Operand, x2: Operand, /) -> GPUArray[np.bool_]:
    """Return ``x1 >= x2``."""
    return _binary(table.GREATER_EQUAL, x1, x2)


def hypot(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``sqrt(x1**2 + x2**2)`` without intermediate overflow."""
    return _binary(table.HYPOT, x1, x2)


def imag(x: GPUArray, /) -> GPUArray:
    """Return the imaginary part."""
    return _unary(table.IMAG, x)


def isfinite(x: GPUArray, /) -> GPUArray[np.bool_]:
    """Return whether `x` is neither infinite nor NaN."""
    return _unary(table.ISFINITE, x)


def isinf(x: GPUArray, /) -> GPUArray[np.bool_]:
    """Return whether `x` is infinite."""
    return _unary(table.ISINF, x)


def isnan(x: GPUArray, /) -> GPUArray[np.bool_]:
    """Return whether `x` is NaN."""
    return _unary(table.ISNAN, x)


def less(x1: Operand, x2: Operand, /) -> GPUArray[np.bool_]:
    """Return ``x1 < x2``."""
    return _binary(table.LESS, x1, x2)


def less_equal(x1: Operand, x2: Operand, /) -> GPUArray[np.bool_]:
    """Return ``x1 <= x2``."""
    return _binary(table.LESS_EQUAL, x1, x2)


def log(x: GPUArray, /) -> GPUArray:
    """Return the natural logarithm."""
    return _unary(table.LOG, x)


def log10(x: GPUArray, /) -> GPUArray:
    """Return the logarithm to base 10."""
    return _unary(table.LOG10, x)


def log1p(x: GPUArray, /) -> GPUArray:
    """Return ``log(1 + x)``, accurately near 0."""
    return _unary(table.LOG1P, x)


def log2(x: GPUArray, /) -> GPUArray:
    """Return the logarithm to base 2."""
    return _unary(table.LOG2, x)


def logaddexp(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``log(exp(x1) + exp(x2))`` without intermediate overflow."""
    return _binary(table.LOGADDEXP, x1, x2)


def logical_and(x1: Operand, x2: Operand, /) -> GPUArray[np.bool_]:
    """Return whether both are true."""
    return _binary(table.LOGICAL_AND, x1, x2)


def logical_not(x: GPUArray, /) -> GPUArray[np.bool_]:
    """Return whether `x` is false."""
    return _unary(table.LOGICAL_NOT, x)


def logical_or(x1: Operand, x2: Operand, /) -> GPUArray[np.bool_]:
    """Return whether either is true."""
    return _binary(table.LOGICAL_OR, x1, x2)


def logical_xor(x1: Operand, x2: Operand, /) -> GPUArray[np.bool_]:
    """Return whether exactly one is true."""
    return _binary(table.LOGICAL_XOR, x1, x2)


def maximum(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return the greater of the two, or NaN if either is."""
    return _binary(table.MAXIMUM, x1, x2)


def minimum(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return the lesser of the two, or NaN if either is."""
    return _binary(table.MINIMUM, x1, x2)


def multiply(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 * x2``."""
    return _binary(table.MULTIPLY, x1, x2)


def negative(x: GPUArray[ScalarT], /) -> GPUArray[ScalarT]:
    """Return ``-x``."""
    return _unary(table.NEGATIVE, x)


def nextafter(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return the next float after `x1` in the direction of `x2`."""
    return _binary(table.NEXTAFTER, x1, x2)


def not_equal(x1: Operand, x2: Operand, /) -> GPUArray[np.bool_]:
    """Return ``x1 != x2``."""
    return _binary(table.NOT_EQUAL, x1, x2)


def positive(x: GPUArray[ScalarT], /) -> GPUArray[ScalarT]:
    """Return ``+x``, a copy."""
    return _unary(table.POSITIVE, x)


def pow(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 ** x2``. Negative powers of integers are truncated."""
    return _binary(table.POW, x1, x2)


def real(x: GPUArray, /) -> GPUArray:
    """Return the real part."""
    return _unary(table.REAL, x)


def reciprocal(x: GPUArray, /) -> GPUArray:
    """Return ``1 / x``."""
    return _binary(table.DIVIDE, 1, x)


def remainder(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 % x2``, which has the sign of `x2`."""
    return _binary(table.REMAINDER, x1, x2)


def round(x: GPUArray[ScalarT], /) -> GPUArray[ScalarT]:
    """Return the nearest whole number, and the even one of two."""
    return _unary(table.ROUND, x)


def sign(x: GPUArray[ScalarT], /) -> GPUArray[ScalarT]:
    """Return ``x / abs(x)``, or 0 where `x` is 0."""
    return _unary(table.SIGN, x)


def signbit(x: GPUArray, /) -> GPUArray[np.bool_]:
    """Return whether the sign bit is set, as it is in ``-0.0``."""
    return _unary(table.SIGNBIT, x)


def sin(x: GPUArray, /) -> GPUArray:
    """Return the sine of an angle in radians."""
    return _unary(table.SIN, x)


def sinh(x: GPUArray, /) -> GPUArray:
    """Return the hyperbolic sine."""
    return _unary(table.SINH, x)


def sqrt(x: GPUArray, /) -> GPUArray:
    """Return the principal square root."""
    return _unary(table.SQRT, x)


def square(x: GPUArray, /) -> GPUArray:
    """Return ``x * x``."""
    return _unary(table.SQUARE, x)


def subtract(x1: Operand, x2: Operand, /) -> GPUArray:
    """Return ``x1 - x2``."""
    return _binary(table.SUBTRACT, x1, x2)


def tan(x: GPUArray, /) -> GPUArray:
    """Return the tangent of an angle in radians."""
    return _unary(table.TAN, x)


def tanh(x: GPUArray, /) -> GPUArray:
    """Return the hyperbolic tangent."""
    return _unary(table.TANH, x)


def trunc(x: GPUArray[ScalarT], /) -> GPUArray[ScalarT]:
    """Return `x` rounded towards 0."""
    return _unary(table.TRUNC, x)
