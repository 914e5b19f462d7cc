"""Eager forms of the operations whose values differ from NumPy's function of the same name."""

from typing import Any


def copy(xp: Any, x: Any) -> Any:
    return xp.asarray(x, copy=True)


def real(xp: Any, x: Any) -> Any:
    return copy(xp, xp.real(x))


def imag(xp: Any, x: Any) -> Any:
    return copy(xp, xp.imag(x))


def round_(xp: Any, x: Any) -> Any:
    return xp.round(x) if x.dtype.kind in "fc" else copy(xp, x)


def floor_divide(xp: Any, x1: Any, x2: Any) -> Any:
    floored = xp.floor_divide(x1, x2)
    if floored.dtype.kind != "f":
        return floored
    infinite = xp.isinf(x1) | xp.isinf(x2)
    return xp.where(infinite, x1 / x2, floored) if xp.any(infinite) else floored


def power(xp: Any, x1: Any, x2: Any) -> Any:
    if x2.dtype.kind == "i" and xp.any(negative := x2 < 0):
        # 1 / x1**n truncates to 0 unless x1 is 1 or -1, where only n's parity matters.
        powers = xp.pow(x1, xp.where(negative, x2 & 1, x2))
        return xp.where(negative & (xp.abs(x1) != 1), xp.zeros_like(powers), powers)
    powers = xp.pow(x1, x2)
    if x2.dtype.kind == "f" and xp.any(root := x2 == 0.5):
        # NumPy may take a square root here, which differs from pow at -0 and -inf.
        return xp.where(root & ((x1 == 0) | xp.isinf(x1)), xp.abs(x1), powers)
    return powers
