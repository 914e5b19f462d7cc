"""The special cases of elementwise functions: zeros, infinities, NaNs and the integers' edges."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from arrayapi_gpu import testing
from conformance.chapters.elementwise import NATURAL_SECOND, RULES, judge
from conformance.checks import Chapter
from conformance.trial import Trial

CHAPTER = Chapter("special_cases")
check = CHAPTER.check

# Each case is "a b: real imaginary", for the operand a + bj. A result's `~` frees its sign, and
# `*cos` or `*sin` gives it the sign of that function of b. Conjugates follow by symmetry.
_COMPLEX = {
    "acos": """zero 0: pi/2 -0; zero nan: pi/2 nan; finite inf: pi/2 -inf; nonzero nan: nan nan;
        -inf positive: pi -inf; inf positive: 0 -inf; -inf inf: 3pi/4 -inf; inf inf: pi/4 -inf;
        infinite nan: nan ~inf; nan finite: nan nan; nan inf: nan -inf""",
    "acosh": """zero 0: 0 pi/2; finite inf: inf pi/2; nonzero nan: nan nan; 0 nan: nan ~pi/2;
        -inf positive: inf pi; inf positive: inf 0; -inf inf: inf 3pi/4; inf inf: inf pi/4;
        infinite nan: inf nan; nan finite: nan nan; nan inf: inf nan""",
    "asinh": """0 0: 0 0; positive inf: inf pi/2; finite nan: nan nan; inf positive: inf 0;
        inf inf: inf pi/4; nan 0: nan 0; nan nonzero: nan nan; nan inf: ~inf nan""",
    "atanh": """0 0: 0 0; 0 nan: 0 nan; 1 0: inf 0; positive inf: 0 pi/2; nonzero nan: nan nan;
        inf positive: 0 pi/2; inf inf: 0 pi/2; inf nan: 0 nan; nan finite: nan nan;
        nan inf: ~0 pi/2""",
    "cosh": """0 0: 1 0; 0 inf: nan ~0; 0 nan: nan ~0; nonzero inf: nan nan; nonzero nan: nan nan;
        inf 0: inf 0; inf nonzero: inf*cos inf*sin; inf inf: ~inf nan; inf nan: inf nan;
        nan zero: nan ~0; nan nonzero: nan nan""",
    "sinh": """0 0: 0 0; 0 inf: ~0 nan; 0 nan: ~0 nan; positive inf: nan nan; positive nan: nan nan;
        inf 0: inf 0; inf positive: inf*cos inf*sin; inf inf: ~inf nan; inf nan: ~inf nan;
        nan 0: nan 0; nan nonzero: nan nan""",
    "tanh": """0 0: 0 0; nonzero inf: nan nan; 0 inf: 0 nan; nonzero nan: nan nan; 0 nan: 0 nan;
        inf positive: 1 0; inf inf: 1 ~0; inf nan: 1 ~0; nan 0: nan 0; nan nonzero: nan nan""",
    "exp": """zero 0: 1 0; finite inf: nan nan; finite nan: nan nan; inf 0: inf 0;
        -inf finite: 0*cos 0*sin; inf nonzero: inf*cos inf*sin; -inf inf: ~0 ~0; inf inf: ~inf nan;
        -inf nan: ~0 ~0; inf nan: ~inf nan; nan 0: nan 0; nan nonzero: nan nan""",
    "expm1": """zero 0: ~0 0; finite inf: nan nan; finite nan: nan nan; inf 0: inf 0;
        -inf finite: -1 0*sin; inf nonzero: inf*cos inf*sin; -inf inf: -1 ~0; inf inf: ~inf nan;
        -inf nan: -1 ~0; inf nan: ~inf nan; nan 0: nan 0; nan nonzero: nan nan""",
    "log": "-0 0: -inf pi; 0 0: -inf 0; {logarithm}",
    "log1p": "-1 0: -inf 0; {logarithm}",
    "sqrt": """zero 0: 0 0; finite inf: inf inf; infinite inf: inf inf; nan inf: inf inf;
        finite nan: nan nan; -inf positive: 0 inf; inf positive: inf 0; -inf nan: nan ~inf;
        inf nan: inf nan; nan finite: nan nan""",
    "sign": "zero 0: ~0 ~0; nan finite: nan nan; finite nan: nan nan; infinite nan: nan nan",
}
_LOGARITHM = """finite inf: inf pi/2; finite nan: nan nan; -inf positive: inf pi;
    inf positive: inf 0; -inf inf: inf 3pi/4; inf inf: inf pi/4; infinite nan: inf nan;
    nan finite: nan nan; nan inf: inf nan"""
_CLASSES = {
    "zero": (0.0, -0.0),
    "positive": (0.5, 2.0, 4.0),
    "nonzero": (0.5, 2.0, 4.0, -0.5, -2.0),
    "finite": (0.0, -0.0, 0.5, 2.0, 4.0, -0.5, -2.0),
    "infinite": (math.inf, -math.inf),
}
_ANGLES = {"pi": math.pi, "pi/2": math.pi / 2, "pi/4": math.pi / 4, "3pi/4": 3 * math.pi / 4}
# f(z) = -1j * g(1j * z), except that cos(z) = cosh(1j * z).
_ROTATED = {"asin": "asinh", "atan": "atanh", "sin": "sinh", "tan": "tanh", "cos": "cosh"}
_OTHER_BASE = {"log2": math.log(2), "log10": math.log(10)}


def _part(text: str, b: float) -> float:
    size, _, turn = text.lstrip("~").partition("*")
    value = _ANGLES.get(size) or float(size)
    return math.copysign(value, getattr(math, turn)(b)) if turn else value


def _cases(name: str) -> Iterator[tuple[float, float, float, float, bool, bool]]:
    """Yield an operand's parts, the result's parts, and whether the sign of each is free."""
    if name in _ROTATED:
        for a, b, c, d, free_c, free_d in _cases(_ROTATED[name]):
            yield (b, -a, c, d, free_c, free_d) if name == "cos" else (b, -a, d, -c, free_d, free_c)
        return
    scale = _OTHER_BASE.get(name, 1)
    table = _COMPLEX["log" if name in _OTHER_BASE else name].format(logarithm=_LOGARITHM)
    for case in f"{table}; nan nan: nan nan".split(";"):
        *operand, real, imaginary = case.replace(":", "").split()
        free = "~" in real, "~" in imaginary
        for a, b in itertools.product(*(_CLASSES.get(x) or [float(x)] for x in operand)):
            c, d = _part(real, b) / scale, _part(imaginary, b) / scale
            yield a, b, c, d, *free
            if not math.isnan(b):
                yield a, -b, c, -d, *free


@check(*(f"{name} of complex" for name in (*_COMPLEX, *_ROTATED, *_OTHER_BASE)), max_examples=6)
def complex_cases(t: Trial) -> None:
    dtype, cases = t.dtype("c"), np.array(list(_cases(t.function_name)))
    operands = cases[:, :2].copy().view(complex)[:, 0]
    result = t.call(t.holding(operands, dtype)).value
    t.expect_form(result, operands.shape, dtype)
    for operand, got, case in zip(operands, testing.to_numpy(result), cases, strict=True):
        parts, free = np.array([got.real, got.imag]), case[4:] != 0
        expected = case[2:4].astype(parts.dtype)
        try:
            testing.assert_close(
                np.where(free, abs(parts), parts),
                np.where(free, abs(expected), expected),
                signed_zeros=True,
            )
        except AssertionError:
            raise AssertionError(f"{operand} gives {got}, expected {complex(*expected)}") from None


@check(*sorted(name for name in RULES if RULES[name].kinds != "c"), max_examples=20)
def real_cases(t: Trial) -> None:
    rule = RULES[t.name]
    dtype = t.dtype(rule.kinds.replace("c", ""))
    edges = testing.edge_values(dtype)
    values = np.meshgrid(*[edges] * rule.operands)
    if t.name in NATURAL_SECOND and dtype.kind != "f":
        values = values[0], values[1] % 70
    operands = [t.holding(each) for each in values]
    judge(t, t.name, t.call(*operands).value, operands)


@check("abs of complex", max_examples=6)
def complex_abs(t: Trial) -> None:
    x = t.array("c", (1009,), fills=["extreme"])
    judge(t, "abs", t.call(x).value, [x])
