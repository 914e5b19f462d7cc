"""The operation table: a row per operation.

In kernels a boolean is a mask, 0 or -1, so logic is bitwise. Integer arithmetic goes through
an unsigned type, where wrapping is defined. Functions that end in `_$N` are in `_codegen/cl`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from arrayapi_gpu._dtypes import DType, PyScalar
from arrayapi_gpu._ops import eager, eager_special
from arrayapi_gpu._ops.op import (
    Op,
    Reduction,
    entry,
    entry_position,
    float_predicate,
    floating,
    logical,
    numeric,
    predicate,
    quotient,
    real_valued,
    same,
    selection,
)


def _arithmetic(symbol: str, name: str) -> dict[str, str]:
    wrapping = f"TO($T, TO($W, $a) {symbol} TO($W, $b))"
    return {"iu": wrapping, "f": f"$a {symbol} $b", "c": f"{name}_$N($a, $b)"}


def _ordering(name: str, symbol: str, on_masks: str) -> Op:
    return Op(name, predicate, {"b": on_masks, "iuf": f"TRUTH($a {symbol} $b)"})


def _math(
    name: str, cost: int, real: str | None = None, eager_complex: Callable[..., Any] | None = None
) -> Op:
    code = {"f": real or f"{name}($a)", "c": f"{name}_$N($a)"}
    return Op(name, floating, code, cost, eager_complex, "c")


def _rounding(name: str) -> Op:
    return Op(name, same, {"biu": "$a", "f": f"{name}($a)"})


# Operands are converted to an operation's input dtypes first, so COPY is also the cast.
COPY = Op("copy", same, {"biufc": "$a"}, 0, eager.copy)
WHERE = Op("where", selection, {"biuf": "TO($I, $a) ? $b : $c", "c": "where_$N($a, $b, $c)"})

ADD = Op("add", same, {"b": "$a | $b", **_arithmetic("+", "add")})
SUBTRACT = Op("subtract", same, _arithmetic("-", "subtract"))
MULTIPLY = Op("multiply", same, {"b": "$a & $b", **_arithmetic("*", "multiply")})
DIVIDE = Op(
    "divide", quotient, {"f": "$a / $b", "c": "divide_$N($a, $b)"}, 10, eager.complex_divide, "c"
)
FLOOR_DIVIDE = Op(
    "floor_divide", numeric, {"iuf": "floor_divide_$N($a, $b)"}, 60, eager.floor_divide, "f"
)
REMAINDER = Op("remainder", numeric, {"iuf": "remainder_$N($a, $b)"}, 60)
# The steps of `//` and `%` by a constant, as `_graph/division.py` records them.
SCALED_QUOTIENT = Op("scaled_quotient", same, {"iu": "scaled_quotient_$N($a, $b, $c)"}, 8)
LEFT_OVER = Op("left_over", same, {"iu": "TO($T, TO($W, $a) - TO($W, $b) * TO($W, $c))"}, 2)
POW = Op("pow", numeric, {"iufc": "pow_$N($a, $b)"}, 60, eager.power)
# A square root, except that it is never negative and that -inf gives inf.
HALF_POWER = Op(
    "half_power", same, {"f": "$a == ($T)-INFINITY ? -$a : sqrt($a) + 0"}, 15, eager.half_power
)
CUBE = Op("cube", same, {"f": "cube_$N($a)"}, 4, lambda xp, x: xp.pow(x, 3))
FOURTH_POWER = Op("fourth_power", same, {"f": "fourth_power_$N($a)"}, 4, lambda xp, x: xp.pow(x, 4))
WHOLE_POWER = Op("whole_power", numeric, {"f": "whole_power_$N($a, $b)"}, 20, eager.power)
SQUARE = Op("square", numeric, {kinds: c.replace("$b", "$a") for kinds, c in MULTIPLY.code.items()})
POSITIVE = Op("positive", same, {"iufc": "$a"}, 0)
NEGATIVE = Op(
    "negative", same, {"iu": "TO($T, -TO($W, $a))", "f": "-$a", "c": "make_$N(-$a.re, -$a.im)"}
)
ABS = Op(
    "abs",
    real_valued,
    {"bu": "$a", "i": "abs_$N($a)", "f": "fabs($a)", "c": "hypot($a.re, $a.im)"},
)
SIGN = Op("sign", same, {"iufc": "sign_$N($a)"}, 3, eager.complex_sign, "c")
MAXIMUM = Op(
    "maximum", same, {"b": "$a | $b", "iu": "$a > $b ? $a : $b", "f": "maximum_$N($a, $b)"}
)
MINIMUM = Op(
    "minimum", same, {"b": "$a & $b", "iu": "$a < $b ? $a : $b", "f": "minimum_$N($a, $b)"}
)

REAL = Op("real", real_valued, {"biuf": "$a", "c": "$a.re"}, 0, eager.real)
IMAG = Op("imag", real_valued, {"biuf": "($T)0", "c": "$a.im"}, 0, eager.imag)
CONJ = Op("conj", numeric, {"iuf": "$a", "c": "make_$N($a.re, -$a.im)"})

CEIL = _rounding("ceil")
FLOOR = _rounding("floor")
TRUNC = _rounding("trunc")
ROUND = Op(
    "round",
    same,
    {"biu": "$a", "f": "rint($a)", "c": "make_$N(rint($a.re), rint($a.im))"},
    eager=eager.copy,
    eager_kinds="biu",
)

SQRT = _math("sqrt", 15)
EXP = _math("exp", 20, "exp_$N($a)")
EXPM1 = _math("expm1", 25, "expm1_$N($a)", eager.complex_expm1)
LOG = _math("log", 20, "log_$N($a)")
LOG1P = _math("log1p", 25, "log1p_$N($a)", eager.complex_log1p)
LOG2 = _math("log2", 20)
LOG10 = _math("log10", 20)
SIN = _math("sin", 25, "sin_$N($a)")
COS = _math("cos", 25, "cos_$N($a)")
TAN = _math("tan", 30, "tan_$N($a)", eager.complex_tan)
ASIN = _math("asin", 30)
ACOS = _math("acos", 30)
ATAN = _math("atan", 30)
SINH = _math("sinh", 30)
COSH = _math("cosh", 30)
TANH = _math("tanh", 30, "tanh_$N($a)", eager.complex_tanh)
ASINH = _math("asinh", 40)
ACOSH = _math("acosh", 40)
ATANH = _math("atanh", 40)
ATAN2 = Op("atan2", floating, {"f": "atan2($a, $b)"}, 40)
HYPOT = Op("hypot", floating, {"f": "hypot($a, $b)"}, 30)
LOGADDEXP = Op("logaddexp", floating, {"f": "logaddexp_$N($a, $b)"}, 50)
COPYSIGN = Op("copysign", floating, {"f": "copysign($a, $b)"})
NEXTAFTER = Op("nextafter", floating, {"f": "nextafter($a, $b)"}, 10)

ERF = Op("erf", quotient, {"f": "erf($a)"}, 50, eager_special.erf)
ERFC = Op("erfc", quotient, {"f": "erfc($a)"}, 60, eager_special.erfc)
NDTR = Op("ndtr", quotient, {"f": "ndtr_$N($a)"}, 70, eager_special.ndtr)
GAMMA = Op("gamma", quotient, {"f": "gamma_$N($a)"}, 120, eager_special.gamma)
GAMMALN = Op("gammaln", quotient, {"f": "gammaln_$N($a)"}, 120, eager_special.gammaln)
EXPIT = Op("expit", quotient, {"f": "expit_$N($a)"}, 35, eager_special.expit)
LOGIT = Op("logit", quotient, {"f": "logit_$N($a)"}, 60, eager_special.logit)
XLOGY = Op("xlogy", quotient, {"fc": "xlogy_$N($a, $b)"}, 25, eager_special.xlogy)

EQUAL = Op(
    "equal", predicate, {"biuf": "TRUTH($a == $b)", "c": "TRUTH($a.re == $b.re && $a.im == $b.im)"}
)
NOT_EQUAL = Op(
    "not_equal",
    predicate,
    {"biuf": "TRUTH($a != $b)", "c": "TRUTH($a.re != $b.re || $a.im != $b.im)"},
)
LESS = _ordering("less", "<", "~$a & $b")
LESS_EQUAL = _ordering("less_equal", "<=", "~$a | $b")
GREATER = _ordering("greater", ">", "$a & ~$b")
GREATER_EQUAL = _ordering("greater_equal", ">=", "$a | ~$b")

ISNAN = Op(
    "isnan",
    predicate,
    {"biu": "($B)0", "f": "TRUTH($a != $a)", "c": "TRUTH($a.re != $a.re || $a.im != $a.im)"},
)
ISINF = Op(
    "isinf",
    predicate,
    {"biu": "($B)0", "f": "TRUTH(IS_INF($a))", "c": "TRUTH(IS_INF($a.re) || IS_INF($a.im))"},
)
ISFINITE = Op(
    "isfinite",
    predicate,
    {
        "biu": "($B)-1",
        "f": "TRUTH(IS_FINITE($a))",
        "c": "TRUTH(IS_FINITE($a.re) && IS_FINITE($a.im))",
    },
)
SIGNBIT = Op("signbit", float_predicate, {"f": "TRUTH(as_$I($a) < ($I)0)"})

LOGICAL_AND = Op("logical_and", logical, {"b": "$a & $b"})
LOGICAL_OR = Op("logical_or", logical, {"b": "$a | $b"})
LOGICAL_XOR = Op("logical_xor", logical, {"b": "$a ^ $b"})
LOGICAL_NOT = Op("logical_not", logical, {"b": "~$a"})
BITWISE_AND = Op("bitwise_and", same, {"biu": "$a & $b"})
BITWISE_OR = Op("bitwise_or", same, {"biu": "$a | $b"})
BITWISE_XOR = Op("bitwise_xor", same, {"biu": "$a ^ $b"})
BITWISE_INVERT = Op("bitwise_invert", same, {"biu": "~$a"})
BITWISE_LEFT_SHIFT = Op("bitwise_left_shift", numeric, {"iu": "shift_left_$N($a, $b)"}, 2)
BITWISE_RIGHT_SHIFT = Op("bitwise_right_shift", numeric, {"iu": "shift_right_$N($a, $b)"}, 2)

# An entry is a float and its position, in the two parts of a complex number.
ENTRY = Op("entry", entry, {"f": "{$b, as_$T($a)}"})
ENTRY_POSITION = Op("entry_position", entry_position, {"c": "as_$I($a.im)"}, 0)
FIRST_LARGEST = Op("first_largest", same, {"c": "first_largest_$N($a, $b)"})
LARGER_LATER = Op("larger_later", same, {"c": "larger_later_$N($a, $b)"})


def _lowest(dtype: DType) -> PyScalar:
    return {"b": False, "f": -math.inf}[dtype.kind] if dtype.kind in "bf" else np.iinfo(dtype).min


def _highest(dtype: DType) -> PyScalar:
    return {"b": True, "f": math.inf}[dtype.kind] if dtype.kind in "bf" else np.iinfo(dtype).max


def _lowest_entry(dtype: DType) -> PyScalar:
    # Its position, 0, is the right one if no entry is larger.
    return complex(-math.inf, 0)


SUM = Reduction("sum", ADD, lambda _: 0)
PROD = Reduction("prod", MULTIPLY, lambda _: 1)
MAX = Reduction("max", MAXIMUM, _lowest, allows_empty=False)
MIN = Reduction("min", MINIMUM, _highest, allows_empty=False)
# The least of terms that ascend, but for those that are the identity.
FIRST = Reduction("min", MINIMUM, _highest)
_BEST_ENTRY = Reduction("argmax", FIRST_LARGEST, _lowest_entry)
ARGMAX = Reduction("argmax", LARGER_LATER, _lowest_entry, of_shares=_BEST_ENTRY)
ALL = Reduction("all", LOGICAL_AND, lambda _: True)
ANY = Reduction("any", LOGICAL_OR, lambda _: False)
