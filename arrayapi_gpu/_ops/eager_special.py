"""The special functions in NumPy, which has none of them. They are computed in doubles.

SciPy's are faster, but lose digits of a float64 in the tails and near zeros. A float32 has none of
those digits, so for that they stand in where SciPy is installed.
"""

import importlib
import math
from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._ops.blocks import in_doubles
from arrayapi_gpu._ops.eager import amend

Doubles: TypeAlias = NDArray[np.float64]
Formula: TypeAlias = Callable[[Doubles], Doubles]

# Three Chebyshev interpolants from mpmath's `chebyfit`, good to 2e-17, highest power first.
# erf(x) / x - 1, in x**2 from 0 to 1.
_ERF = (
    -7.795898827002142e-10, 1.3720064546777686e-08, -1.6208483801871705e-07, 1.6447424703317362e-06,
    -1.492473690741966e-05, 0.00012055294904839707, -0.0008548325975389692, 0.0052239776071164225,
    -0.02686617064323777, 0.11283791670945006, -0.37612638903183543, 0.12837916709551256,
)  # fmt: skip
# (1 + 2 * x) * exp(x**2) * erfc(x), in (x - 3) / (x + 3), for x from 0.5 to 30.
_SCALED_ERFC = (
    -1.5788799292831174e-08, 2.3226692167514666e-08, 1.1279627225031387e-07,
    -1.2248184548811146e-07, -6.311016701805275e-07, 3.457003069197091e-07, 3.482467919184975e-06,
    -7.275970416568171e-07, -2.010477250576702e-05, 4.948652367140734e-06, 0.0001251004556814337,
    -0.00010515969777711746, -0.000779832453503631, 0.0018886903529390928, 0.0025293918340470005,
    -0.023770514918541107, 0.06830802734299364, -0.11927366341530399, 0.1296451587027855,
    -0.04756229435345089, -0.13562110612458136, 1.2530080582697296,
)  # fmt: skip
# log(gamma(2 + x)) / x, in x from -0.5 to 0.5.
_LOG_GAMMA = (
    2.7475390051909663e-07, -5.811277768921246e-07, 9.242852225162277e-07, -1.9743106888421067e-06,
    4.3828545383846665e-06, -9.45628851510172e-06, 2.050601970174762e-05, -4.4923727564247656e-05,
    9.945761692157133e-05, -0.00022315497746292723, 0.0005096695196526673, -0.0011927539009983087,
    0.002890510330865901, -0.007385551028935545, 0.02058080842778338, -0.06735230105319563,
    0.3224670334241132, 0.42278433509846713,
)  # fmt: skip
# Stirling's series in 1 / x**2: the Bernoulli number B(2k) over 2k * (2k - 1).
_STIRLING = (1 / 156, -691 / 360360, 1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
_STIRLING_FROM = 10.5
# Beyond these, erfc(x) and gamma(-x) are 0.
_ERFC_VANISHES, _GAMMA_VANISHES = 30.0, 200.0
# Beyond this, erf(x) rounds to 1.
_ERF_SATURATES = 6.0
_OLDEST_SCIPY = "1.17.0"
_FACTORIALS = np.array([float(math.factorial(n)) for n in range(171)])


@cache
def _scipy_special() -> Any:
    """Import it at the first call, since that takes as long as importing this whole package."""
    try:
        if np.lib.NumpyVersion(importlib.import_module("scipy").__version__) >= _OLDEST_SCIPY:
            return importlib.import_module("scipy.special")
    except ImportError:
        pass
    return None


def _eager(formula: Callable[[Doubles], Any]) -> Callable[[Any, Any], Any]:
    name = formula.__name__

    def run(_: Any, x: Any) -> Any:
        special = _scipy_special() if x.itemsize == 4 else None
        return in_doubles(getattr(special, name) if special else formula, x)

    return run


@cache
def _as_arrays(numbers: tuple[float, ...]) -> list[Doubles]:
    """NumPy takes a 0-d array in half the time that it takes a number."""
    return [np.array(each, np.float64) for each in numbers]


def _polynomial(coefficients: tuple[float, ...], x: Doubles) -> Doubles:
    highest, *others, constant = _as_arrays(coefficients)
    total = x * highest
    for coefficient in others:
        total += coefficient
        total *= x
    total += constant
    return total


def _either(test: NDArray[np.bool_], x: Doubles, if_true: Formula, if_false: Formula) -> Doubles:
    """Like `where`, with each formula applied only to the elements that need it."""
    (chosen,) = test.nonzero()
    if len(chosen) in (0, len(x)):
        return if_true(x) if len(chosen) else if_false(x)
    result, (others,) = np.empty_like(x), (~test).nonzero()
    result[chosen], result[others] = if_true(x.take(chosen)), if_false(x.take(others))
    return result


def _erf_near_zero(x: Doubles) -> Doubles:
    return x + x * _polynomial(_ERF, x * x)


def _tail(x: Doubles, rate: float) -> Doubles:
    """Return ``erfc(abs(x) * sqrt(rate))`` where that is below 1/2. `rate` is a power of two."""
    size = np.minimum(np.abs(x), _ERFC_VANISHES / math.sqrt(rate))
    z = size * math.sqrt(rate)
    scaled = _polynomial(_SCALED_ERFC, (z - 3) / (z + 3)) / (1 + 2 * z)
    # The exponential would magnify the rounding of a square, and this short head's has none.
    head = size.astype(np.float32).astype(np.float64)
    rest = (head - size) * (head + size) * rate
    scaled += scaled * rest * _polynomial((1 / 24, 1 / 6, 1 / 2, 1), rest)
    scaled *= np.exp(head * head * -rate)
    return scaled


def _complement(x: Doubles, rate: float) -> Doubles:
    def far(x: Doubles) -> Doubles:
        # An exponential that underflows is slow.
        x = np.maximum(x, -_ERF_SATURATES / root)
        result: Doubles = (x < 0) * 2.0 + np.copysign(_tail(x, rate), x)
        return result

    root = math.sqrt(rate)
    return _either(np.abs(x) * root < 0.5, x, lambda x: 1 - _erf_near_zero(x * root), far)


@_eager
def erf(x: Doubles) -> Doubles:
    def far(x: Doubles) -> Doubles:
        return np.copysign(1 - _tail(np.minimum(np.abs(x), _ERF_SATURATES), 1), x)

    return _either(np.abs(x) < 1, x, _erf_near_zero, far)


@_eager
def erfc(x: Doubles) -> Doubles:
    return _complement(x, 1)


@_eager
def ndtr(x: Doubles) -> Doubles:
    return _complement(-x, 0.5) * 0.5


def _from_two(x: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Return ``log(gamma(2 + part))``, the factor that leads up to ``gamma(x)``, and `part`.

    `x` is a whole number plus `part`, and is positive and below `_STIRLING_FROM`.
    """
    whole = np.rint(x)
    part, rising = x - whole, np.ones_like(x)
    for step in range(2, int(whole.max(initial=0, where=x < _STIRLING_FROM))):
        rising *= np.maximum((step + part) * (step < whole), 1)
    return part * _polynomial(_LOG_GAMMA, part), rising, part


def _stirling(x: Doubles) -> Doubles:
    return _polynomial(_STIRLING, 1 / (x * x)) / x


def _sin_pi(x: Doubles) -> Doubles:
    """Return ``sin(pi * x)``, with no loss of digits near the whole numbers."""
    whole = np.rint(x)
    sine = np.sin(np.pi * (x - whole))
    return np.where(np.rint(whole * 0.5) * 2 == whole, sine, -sine)


@_eager
def gamma(x: Doubles) -> Doubles:
    size = np.minimum(np.abs(x), _GAMMA_VANISHES)
    logarithm, rising, part = _from_two(size)
    near, far = np.exp(logarithm) * rising / (1 + part * (size < 1.5)), np.ones_like(x)
    if (large := size >= _STIRLING_FROM).any():
        # As two factors, it does not overflow while its reciprocal is still above 0.
        far = np.where(large, size ** (size * 0.5 - 0.25), 1)
        series = math.sqrt(2 * math.pi) * np.exp(_stirling(size))
        near = np.where(large, far * np.exp(-size) * series, near)
    result: Doubles = near * far / np.maximum(size * (size <= 0.5), size > 0.5)
    whole = (part == 0) & (size >= 1) & (size <= len(_FACTORIALS))
    result[whole] = _FACTORIALS[size[whole].astype(np.intp) - 1]
    if np.signbit(x).any():
        sine = _sin_pi(x)
        ratio = np.where(size < 1e-20, 1 / x, np.pi / sine)
        reflected = ratio / (near * np.where(size <= 0.5, 1, size)) / far
        reflected[(sine == 0) & (x != 0)] = np.nan
        result = np.where(np.signbit(x), reflected, result)
    return result


def _log_gamma_near(x: Doubles) -> Doubles:
    logarithm, rising, part = _from_two(x)
    # Below 1.5 the factor leads down instead: it is 1 + part, or x * (1 + x).
    down = np.log1p(part * (x < 1.5))
    factor = np.log(np.maximum(x * (x <= 0.5), rising * (x > 0.5)))
    result: Doubles = logarithm - down + np.abs(factor)
    return result


def _log_gamma_far(x: Doubles) -> Any:
    return (x - 0.5) * (np.log(x) - 1) + ((math.log(2 * math.pi) - 1) / 2 + _stirling(x))


@_eager
def gammaln(x: Doubles) -> Doubles:
    size = np.abs(x)
    result = _either(size < _STIRLING_FROM, size, _log_gamma_near, _log_gamma_far)
    if (negative := x < -1e-20).any():
        reflected = -np.log(np.abs(x * _sin_pi(x)) / np.pi) - result
        result = np.where(negative, np.where(x == np.rint(x), np.inf, reflected), result)
    return np.where(np.isinf(x), x, result)


@_eager
def expit(x: Doubles) -> Any:
    small = np.exp(-np.abs(x))
    return np.maximum(small, x >= 0) / (1 + small)


@_eager
def logit(x: Doubles) -> Doubles:
    return _either(
        x < 0.25, x, lambda x: np.log(x / (1 - x)), lambda x: np.log1p((2 * x - 1) / (1 - x))
    )


def xlogy(xp: Any, x: Any, y: Any) -> Any:
    return amend(xp, x * xp.log(y), x == 0, lambda y: xp.where(y == y, 0, 0 * xp.log(y)), y)
