"""Elementwise functions: broadcasting, promotion, scalars and values."""

import contextlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu.testing import FILLS, to_numpy
from conformance.checks import Chapter
from conformance.trial import (
    ANY,
    FLOATING,
    INTEGER,
    NUMERIC,
    OMIT,
    REAL,
    Operand,
    Shape,
    Trial,
    epsilon,
    widen,
)

CHAPTER = Chapter("elementwise")
check = CHAPTER.check

MAX_SIZE = 10_007
# Enough for any sound implementation; the accuracy chapter holds functions to their own bounds.
ULPS = 16


class Rule(NamedTuple):
    operands: int
    kinds: str
    # The kinds for which the standard leaves the rounding open.
    inexact: str = ""


_ROWS = {
    "acos acosh asin asinh atan atanh cos cosh exp expm1": Rule(1, FLOATING, "fc"),
    "log log1p log2 log10 sin sinh tan tanh": Rule(1, FLOATING, "fc"),
    "sqrt reciprocal": Rule(1, FLOATING, "c"),
    "abs sign square": Rule(1, NUMERIC, "c"),
    "conj isfinite isinf isnan negative positive real round": Rule(1, NUMERIC),
    "ceil floor trunc": Rule(1, REAL),
    "imag": Rule(1, "c"),
    "signbit": Rule(1, "f"),
    "bitwise_invert": Rule(1, "iub"),
    "logical_not": Rule(1, "b"),
    "add subtract": Rule(2, NUMERIC),
    "multiply": Rule(2, NUMERIC, "c"),
    "divide": Rule(2, FLOATING, "c"),
    "pow": Rule(2, NUMERIC, "fc"),
    "floor_divide remainder maximum minimum": Rule(2, REAL),
    "greater greater_equal less less_equal": Rule(2, REAL),
    "equal not_equal": Rule(2, ANY),
    "atan2 hypot logaddexp": Rule(2, "f", "f"),
    "copysign nextafter": Rule(2, "f"),
    "bitwise_and bitwise_or bitwise_xor": Rule(2, "iub"),
    "bitwise_left_shift bitwise_right_shift": Rule(2, INTEGER),
    "logical_and logical_or logical_xor": Rule(2, "b"),
}
RULES = {name: rule for names, rule in _ROWS.items() for name in names.split()}
NATURAL_SECOND = ("pow", "bitwise_left_shift", "bitwise_right_shift")
ANY_ZERO = ("maximum", "minimum", "sign")


def _floor_divide(x1: NDArray[Any], x2: NDArray[Any]) -> Any:
    if x1.dtype.kind != "f":
        return x1 // x2
    # The standard prefers the quotient's limit to Python's NaN and -1.
    return np.where(np.isinf(x1) | np.isinf(x2), x1 / x2, x1 // x2)


def _sign(x: NDArray[Any]) -> Any:
    return np.where(np.isnan(x), x * np.nan, np.sign(x)) if x.dtype.kind == "c" else np.sign(x)


def _round(x: NDArray[Any]) -> Any:
    return np.rint(x) if x.dtype.kind in FLOATING else x


def _unchanged_if_whole(function: Any) -> Callable[[NDArray[Any]], Any]:
    return lambda x: function(x) if x.dtype.kind == "f" else x


_REFERENCES: dict[str, Callable[..., Any]] = {
    "floor_divide": _floor_divide,
    "sign": _sign,
    "round": _round,
    **{name: _unchanged_if_whole(getattr(np, name)) for name in ("ceil", "floor", "trunc")},
}


def _rounded(exact: NDArray[Any], got: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Round a reference. Within the tolerance of the largest number, it may overflow or not."""
    if dtype.kind == "f" and got.shape == exact.shape:
        largest = np.finfo(dtype).max
        doubtful = np.abs(np.abs(exact) / largest - 1) < ULPS * epsilon(dtype)
        edge = np.copysign(np.where(np.isinf(got), np.inf, largest), exact)
        exact = np.where(doubtful, edge, exact)
    return exact.astype(dtype)


def _expectation(name: str, values: list[Any], got: Any) -> tuple[NDArray[Any], dict[str, Any]]:
    """Return what a function must give for these operands, and the tolerance."""
    common = np.result_type(*values)
    values = [np.asarray(each).astype(common) for each in values]
    function = _REFERENCES.get(name) or getattr(np, name)
    expected = np.asarray(function(*values))
    tolerance: dict[str, Any] = {"signed_zeros": common.kind == "f" and name not in ANY_ZERO}
    if common.kind in RULES[name].inexact:
        expected = _rounded(
            np.asarray(function(*map(widen, values))), to_numpy(got), expected.dtype
        )
        tolerance["ulps"] = ULPS
        if name == "logaddexp":
            # Near its zeros, the result is the difference of terms below 1.
            tolerance["atol"] = np.where(np.maximum(*values) < 0, 4 * epsilon(common), 0)
        elif name == "pow" and common.kind == "c":
            # The standard's exp(x2 * log(x1)) magnifies the rounding of its exponent.
            growth = np.abs(values[1]) * (1 + np.abs(np.log(values[0])))
            tolerance["atol"] = 4 * epsilon(common) * growth * np.abs(expected)
    return expected, tolerance


def draw_operands(t: Trial, name: str, first: Operand | None = None) -> list[Any]:
    """Draw a function's operands. Given the `first`, the result fits into it."""
    rule = RULES[name]
    dtype = t.dtype(rule.kinds) if first is None else first.dtype
    shape = t.shape(max_size=MAX_SIZE) if first is None else first.shape
    if rule.operands == 1:
        return [operand(t, name, dtype, shape)]
    other = dtype if name == "nextafter" else t.dtype(rule.kinds, partner=dtype)
    if first is not None and np.result_type(dtype, other) != dtype:
        other = dtype
    mixed = "c" in (dtype.kind, other.kind)
    x1 = first or operand(t, name, dtype, t.pick(shape, t.broadcastable(shape)), mixed)
    x2 = operand(t, name, other, t.broadcastable(shape), mixed)
    natural = name in NATURAL_SECOND and dtype.kind in INTEGER
    if natural:
        x2 = t.holding(x2.model % 70)
    form = t.pick("arrays", "arrays", "right", *["left"] if first is None else ())
    if form == "right":
        return [x1, t.scalar(dtype) % 70 if natural else t.scalar(dtype)]
    return [x1, x2] if form == "arrays" else [t.scalar(other), x2]


def operand(
    t: Trial, name: str, dtype: np.dtype[Any], shape: Shape, mixed: bool = False, **options: Any
) -> Operand:
    # Complex infinities and zeros are special cases, which have a chapter of their own.
    tame = (mixed or dtype.kind == "c") and "c" in RULES[name].inexact
    return t.array(dtype, shape, fills=["ordinary"] if tame else FILLS, **options)


def judge(t: Trial, name: str, got: Any, operands: list[Any]) -> None:
    """Check a function's result, allowing for what the standard leaves open."""
    values = [getattr(each, "model", each) for each in operands]
    expected, tolerance = _expectation(name, values, got)
    pole = {"pow": values[0], "divide": values[-1]}.get(name)
    if expected.dtype.kind == "c" and isinstance(pole, int | float) and pole == 0:
        # The parts of a complex infinity are unspecified.
        t.expect_form(got, expected.shape, expected.dtype)
        return
    if name == "floor_divide" and not t.target.is_ours:
        # Python's results on infinities are permitted too.
        with contextlib.suppress(AssertionError):
            t.expect(got, np.floor_divide(*values), **tolerance)
            return
    t.expect(got, expected, **tolerance)


def examine(t: Trial, name: str, function: Callable[..., Any]) -> None:
    operands = draw_operands(t, name)
    judge(t, name, t.apply(function, *operands).value, operands)


@check(*sorted(RULES))
def function(t: Trial) -> None:
    examine(t, t.name, getattr(t.xp, t.name))


@check("clip")
def clip(t: Trial) -> None:
    x = t.array(REAL, max_size=MAX_SIZE)
    shape = t.broadcastable(x.shape)
    a, b = (t.array(x.dtype, shape).model for _ in range(2))
    arrays = t.holding(np.minimum(a, b)), t.holding(np.fmax(a, b))
    low, high = t.pick(arrays, sorted(t.scalar(x.dtype) for _ in range(2)))
    low, high = t.pick(low, low, None, OMIT), t.pick(high, high, None, OMIT)
    expected = x.model
    for bound, limit in ((high, np.minimum), (low, np.maximum)):
        if bound is not None and bound is not OMIT:
            expected = limit(expected, getattr(bound, "model", bound))
    t.expect(t.call(x, min=low, max=high).value, expected)
