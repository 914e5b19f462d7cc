"""Eager forms of the operations whose values differ from NumPy's function of the same name.

Most run NumPy's function and then compute again the few elements that it gets wrong.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

# By their bytes. NumPy takes a 0-d array of the right dtype sooner than a number.
_HALF = {4: np.array(0.5, np.float32), 8: np.array(0.5, np.float64)}


def copy(xp: Any, x: Any) -> Any:
    return xp.asarray(x, copy=True)


def real(xp: Any, x: Any) -> Any:
    return copy(xp, x.real)


def imag(xp: Any, x: Any) -> Any:
    return copy(xp, x.imag) if x.dtype.kind == "c" else xp.zeros(x.shape, dtype=x.dtype)


def _any(mask: Any) -> bool:
    # On a small mask this takes a third as long as counting, and a tenth as long as `any`.
    return 1 in mask.tobytes("A") if mask.ndim else bool(mask)


def amend(xp: Any, result: Any, wrong: Any, function: Callable[..., Any], *operands: Any) -> Any:
    """Put `function` of the operands into `result` where `wrong` is true."""
    if not _any(wrong):
        return result
    result, wrong = xp.asarray(result), xp.broadcast_to(wrong, result.shape)
    result[wrong] = function(*(xp.broadcast_to(each, result.shape)[wrong] for each in operands))
    return result


def floor_divide(xp: Any, x1: Any, x2: Any) -> Any:
    quotient = xp.floor_divide(x1, x2)
    for each in (x1, x2):
        if each.ndim or math.isinf(each):
            quotient = amend(xp, quotient, xp.isinf(each), xp.divide, x1, x2)
    return quotient


def half_power(xp: Any, x: Any) -> Any:
    root = xp.sqrt(x)
    root += 0  # Turns -0 into 0.
    return amend(xp, root, x == -math.inf, xp.abs, x)


def power(xp: Any, x1: Any, x2: Any) -> Any:
    if x2.dtype.kind == "i" and _any(negative := x2 < 0):
        # 1 / x1**n truncates to 0 unless x1 is 1 or -1, where only n's parity matters.
        powers = xp.pow(x1, xp.where(negative, x2 & 1, x2))
        return xp.where(negative & (xp.abs(x1) != 1), xp.zeros_like(powers), powers)
    powers = xp.pow(x1, x2)
    if x2.dtype.kind == "f":
        # NumPy may take a square root here, which differs from pow at -0 and -inf.
        return amend(xp, powers, x2 == _HALF[x2.itemsize], lambda x: half_power(xp, x), x1)
    if x2.dtype.kind == "c" and _any(lost := ~xp.isfinite(powers) | (powers == 0)):
        # NumPy multiplies out whole powers, which may leave the range on the way.
        lost &= xp.isfinite(x1) & (x1 != 0)
        return amend(xp, powers, lost, lambda a, b: xp.exp(b * xp.log(a)), x1, x2)
    return powers


def _complex(xp: Any, re: Any, im: Any) -> Any:
    """Return ``re + im * 1j`` without the arithmetic, which spoils infinities and zeros."""
    z = xp.empty(re.shape, dtype=np.result_type(re.dtype, 1j))
    z.real, z.imag = re, im
    return z


def _scale(xp: Any, z: Any, factor: Any) -> Any:
    return _complex(xp, z.real * factor, z.imag * factor)


def _into_range(xp: Any, z: Any) -> Any:
    """Return a power of two that moves `z`, and its reciprocal, away from the ends of the range."""
    size, info = xp.maximum(xp.abs(z.real), xp.abs(z.imag)), np.finfo(z.dtype)
    growth = xp.where(size < info.tiny / info.eps, info.eps**-2, 1)
    return xp.where(size > info.max / 8, 0.125, growth)


def complex_divide(xp: Any, x1: Any, x2: Any) -> Any:
    try:
        # The processor's flags find the rare operands at no cost.
        with np.errstate(over="raise", under="raise"):
            return xp.divide(x1, x2)
    except FloatingPointError:
        scale1, scale2 = _into_range(xp, x1), _into_range(xp, x2)
        return _scale(xp, _scale(xp, x1, scale1) / _scale(xp, x2, scale2), scale2 / scale1)


def complex_sign(xp: Any, z: Any) -> Any:
    def at_the_ends(z: Any) -> Any:
        z = _scale(xp, z, _into_range(xp, z))
        size, parts = xp.abs(z), []
        for part, other in ((z.real, z.imag), (z.imag, z.real)):
            # One infinite part gives a direction; two do not.
            ratio = xp.where(xp.isinf(part) & xp.isfinite(other), xp.sign(part), part / size)
            parts.append(xp.where((size == 0) | (xp.isfinite(part) & xp.isinf(other)), 0, ratio))
        return _complex(xp, *parts)

    size = xp.abs(z)
    ordinary = (size >= np.finfo(z.dtype).tiny) & (size < math.inf)
    return amend(xp, _complex(xp, z.real / size, z.imag / size), ~ordinary, at_the_ends, z)


def complex_expm1(xp: Any, z: Any) -> Any:
    result = xp.expm1(z)
    result += complex(0, -0.0)  # Turns a real -0 into 0.
    return amend(xp, result, ~(xp.abs(z.real) < 20), lambda z: xp.exp(z) - 1, z)


def complex_log1p(xp: Any, z: Any) -> Any:
    # NumPy takes the logarithm of abs(1 + z), which loses a small z and overflows on a large one.
    excess = z.real * (z.real + 2) + z.imag * z.imag
    result = _complex(xp, xp.log1p(excess) / 2, xp.atan2(z.imag, z.real + 1))
    ordinary = (excess > -0.5) & (excess < math.inf)
    return amend(xp, result, ~ordinary, lambda z: xp.log(z + complex(1, -0.0)), z)


def complex_tanh(xp: Any, z: Any) -> Any:
    def limit(z: Any) -> Any:
        return _complex(xp, xp.sign(z.real), xp.copysign(0, z.imag))

    return amend(xp, xp.tanh(z), xp.isinf(z.real), limit, z)


def complex_tan(xp: Any, z: Any) -> Any:
    def limit(z: Any) -> Any:
        return _complex(xp, xp.copysign(0, z.real), xp.sign(z.imag))

    return amend(xp, xp.tan(z), xp.isinf(z.imag), limit, z)
