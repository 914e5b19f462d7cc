"""How far each elementwise function is from the exact value, in units in the last place.

Run ``python -m conformance.accuracy --device opencl`` for a table. The reference is mpmath.
"""

import argparse
import importlib
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import mpmath as mp
import numpy as np
from numpy.typing import NDArray

DTYPES = ("float32", "float64", "complex64", "complex128")
SAMPLES = 400


@dataclass(frozen=True)
class Row:
    """A function's largest error in one dtype, and the operands that gave it."""

    function: str
    dtype: str
    ulps: float
    bound: float
    worst: tuple[complex, ...]

    @property
    def passed(self) -> bool:
        return self.ulps <= self.bound


class Function(NamedTuple):
    """The exact function, and its bounds in ULPs: None where it takes no such dtype."""

    exact: Callable[..., Any]
    real: float | None
    complex: float | None = None
    arity: int = 1
    # Where a part can cancel: from the result and the operands, the size whose ULP is the unit.
    size: Callable[..., Any] | None = None


def _modulus(result: Any, *operands: Any) -> Any:
    return abs(result)


def _power_size(result: Any, base: Any, exponent: Any) -> Any:
    # exp turns the rounding error of its argument into a relative error that many times as large.
    growth = abs(exponent * mp.log(base)) if isinstance(base, mp.mpc) else 0
    return abs(result) * (1 + growth) if growth < 1e30 else mp.inf


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(base, mp.mpc):
        return mp.exp(exponent * mp.log(base))
    sign = 1 if base > 0 else mp.cospi(exponent) if mp.isint(exponent) else mp.nan
    return sign * mp.exp(exponent * mp.log(abs(base)))


def _logaddexp(a: Any, b: Any) -> Any:
    return max(a, b) + mp.log1p(mp.exp(-min(abs(a - b), 2000)))


def _erfc(x: Any) -> Any:
    # Further out it is 0 or 2 in any dtype, and mpmath is slow.
    return mp.erfc(max(-40, min(x, 40)))


def _log_gamma(x: Any) -> Any:
    return mp.inf if x < 0 and mp.isint(x) else mp.loggamma(x).real


def _gamma(x: Any) -> Any:
    if x < 0 and mp.isint(x):
        return mp.nan
    return mp.gamma(min(x, 200)) if x > -200 else mp.mpf(0)


def _log_gamma_size(result: Any, x: Any) -> Any:
    # Between the poles it passes through 0 as the difference of two terms.
    return max(abs(result), mp.loggamma(1 - x), 1) if x < 0 else abs(result)


# The real bounds are those that OpenCL sets for its builtins, so that they hold on any device.
FUNCTIONS = {
    "abs": Function(abs, 0, 4),
    "acos": Function(mp.acos, 4, 8),
    "acosh": Function(mp.acosh, 4, 8),
    "asin": Function(mp.asin, 4, 8),
    "asinh": Function(mp.asinh, 4, 8),
    "atan": Function(mp.atan, 5, 8),
    "atanh": Function(mp.atanh, 5, 8),
    "cos": Function(mp.cos, 4, 8),
    "cosh": Function(mp.cosh, 4, 8),
    "exp": Function(mp.exp, 3, 8),
    "expm1": Function(mp.expm1, 3, 8, size=_modulus),
    "log": Function(mp.log, 3, 8),
    "log10": Function(mp.log10, 3, 8),
    "log1p": Function(mp.log1p, 2, 8, size=_modulus),
    "log2": Function(lambda x: mp.log(x, 2), 3, 8),
    "reciprocal": Function(lambda x: 1 / x, 0.5, 4, size=_modulus),
    "sign": Function(mp.sign, 0, 4),
    "sin": Function(mp.sin, 4, 8),
    "sinh": Function(mp.sinh, 4, 8),
    "sqrt": Function(mp.sqrt, 0.5, 4),
    "square": Function(lambda x: x * x, 0.5, 2, size=_modulus),
    "tan": Function(mp.tan, 5, 12),
    "tanh": Function(mp.tanh, 5, 12),
    "add": Function(operator.add, 0.5, 0.5, 2),
    "atan2": Function(mp.atan2, 6, None, 2),
    "divide": Function(operator.truediv, 0.5, 4, 2, _modulus),
    "hypot": Function(mp.hypot, 4, None, 2),
    "logaddexp": Function(_logaddexp, 4, None, 2, lambda r, a, b: max(abs(r), 1)),
    "multiply": Function(operator.mul, 0.5, 2, 2, _modulus),
    "pow": Function(_power, 16, 8, 2, _power_size),
    "remainder": Function(lambda a, b: a - b * mp.floor(a / b), 0.5, None, 2),
    "subtract": Function(operator.sub, 0.5, 0.5, 2),
    "special.erf": Function(mp.erf, 16),
    "special.erfc": Function(_erfc, 16),
    "special.expit": Function(lambda x: 1 / (1 + mp.exp(-max(-2000, min(x, 2000)))), 5),
    "special.gamma": Function(_gamma, 16),
    "special.gammaln": Function(_log_gamma, 16, size=_log_gamma_size),
    "special.logit": Function(lambda x: mp.log(x / (1 - x)) if x != 1 else mp.inf, 5),
    "special.ndtr": Function(lambda x: _erfc(-x / mp.sqrt(2)) / 2, 18),
    "special.xlogy": Function(lambda x, y: x * mp.log(y), 7, 12, 2, _modulus),
}


def measure(
    xp: Any, device: Any, *, samples: int = SAMPLES, dtypes: Sequence[str] = DTYPES
) -> list[Row]:
    """Measure every function of namespace `xp`, in each of `dtypes` that `device` has."""
    supported = xp.__array_namespace_info__().dtypes(device=device)
    download = getattr(xp, "asnumpy", np.from_dlpack)
    rows = []
    for dtype in (each for each in dtypes if each in supported):
        operands = _operands(dtype, samples)
        arrays = [xp.asarray(each, device=device) for each in operands]
        bounds = {n: f.complex if "complex" in dtype else f.real for n, f in FUNCTIONS.items()}
        with np.errstate(all="ignore"):
            results = {
                name: operator.attrgetter(name)(xp)(*arrays[: FUNCTIONS[name].arity])
                for name, bound in bounds.items()
                if bound is not None and hasattr(xp, name.partition(".")[0])
            }
        if hasattr(xp, "synchronize"):
            # Results that are computed together share kernels, which saves compiling.
            xp.synchronize(*results.values())
        for name, result in results.items():
            pairs = zip(download(result).tolist(), _reference(name, dtype, samples), strict=True)
            errors = [_error(complex(value), parts) for value, parts in pairs]
            at = int(np.argmax(errors))
            worst = tuple(each[at].item() for each in operands[: FUNCTIONS[name].arity])
            rows.append(Row(name, dtype, errors[at], bounds[name] or 0, worst))
    return rows


@cache
def _operands(dtype: str, samples: int) -> tuple[NDArray[Any], ...]:
    """Return two seeded arrays of finite numbers with no zero part."""
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    top, bottom = math.log(info.max), math.log(info.smallest_subnormal)

    def reals() -> Any:
        def between(low: float, high: float) -> NDArray[Any]:
            return rng.uniform(low, high, samples)

        families = [
            between(0.01, 1),
            between(1, 10),
            # The tails of erfc and gamma.
            between(10, 0.27 * top + 15) * rng.choice([0.2, 1], samples),
            rng.integers(2, 12, samples),
            np.exp(between(-20, 20)),
            np.exp(between(bottom, top)),
            1 + rng.choice([-0.5, 1], samples) * np.exp(between(math.log(info.eps), 0)),
            # Where exp overflows and underflows, and the two ends of the range.
            np.where(between(0, 1) < 0.5, between(top - 1, top + 1), between(top, -bottom)),
            between(0.1, 1) * float(info.max),
            np.exp(between(bottom, math.log(info.tiny) + 2)),
        ]
        chosen = np.choose(rng.integers(len(families), size=samples), families)
        return rng.choice([-1, 1], samples) * chosen

    def complexes() -> Any:
        # Near the unit circle the logarithm's real part cancels.
        circle = np.exp(1j * rng.uniform(-math.pi, math.pi, samples))
        return np.where(rng.random(samples) < 0.1, circle, reals() + 1j * reals())

    return tuple((complexes() if "complex" in dtype else reals()).astype(dtype) for _ in range(2))


class _Part(NamedTuple):
    """An exact real number, which is `nearest + excess * ulp`."""

    nearest: float
    excess: float = 0.0
    ulp: float = 1.0
    largest: float = math.inf


@cache
def _reference(name: str, dtype: str, samples: int) -> list[tuple[_Part, ...]]:
    function, info = FUNCTIONS[name], np.finfo(dtype)
    columns = [each.tolist() for each in _operands(dtype, samples)[: function.arity]]
    reference: list[tuple[_Part, ...]] = []
    for values in zip(*columns, strict=True):
        parts = [part for value in values for part in (value.real, value.imag)]
        # A part of a result may be smaller than the terms that make it by this many bits.
        spread = max(abs(math.frexp(part)[1]) for part in parts)
        cancels = "complex" in dtype or name == "remainder"
        with mp.workprec(160 + 3 * spread * cancels):
            operands = [mp.mpmathify(value) for value in values]
            exact = function.exact(*operands)
            if "complex" not in dtype and isinstance(exact, mp.mpc):
                exact = mp.nan
            size = function.size(exact, *operands) if function.size and exact == exact else None
            if "complex" in dtype and size is not None and size > float(info.max):
                # With a unit beyond the range there are no digits to compare.
                reference.append(())
            else:
                reference.append(tuple(_part(p, size, info) for p in (exact.real, exact.imag)))
    return reference


def _part(exact: Any, size: Any, info: np.finfo[Any]) -> _Part:
    if mp.isnan(exact):
        return _Part(math.nan)
    largest = float(info.max)
    if abs(exact) > largest:
        exact = mp.sign(exact) * largest
    elif abs(exact) < mp.ldexp(1, -1200):
        exact = mp.mpf(0)
    size = min(max(abs(exact) if size is None else size, float(info.tiny)), largest)
    ulp = math.ldexp(float(info.eps), mp.frexp(size)[1] - 1)
    return _Part(float(exact), float((exact - float(exact)) / ulp), ulp, largest)


def _error(value: complex, parts: tuple[_Part, ...]) -> float:
    worst = 0.0
    for got, part in zip((value.real, value.imag), parts, strict=False):
        if math.isnan(got) != math.isnan(part.nearest):
            return math.inf
        if not math.isnan(got):
            # An overflow counts as the largest number, as it does in the reference.
            finite = max(-part.largest, min(got, part.largest))
            worst = max(worst, abs((finite - part.nearest) / part.ulp - part.excess))
    return worst


def table(rows: Sequence[Row]) -> str:
    """Lay out rows in Markdown, a line per function, marking errors beyond their bound."""
    dtypes = list(dict.fromkeys(row.dtype for row in rows))
    cells = {
        (row.function, row.dtype): f"{row.ulps:.1f} ({row.bound:g})" + " FAIL" * (not row.passed)
        for row in rows
    }
    lines = [["function", *dtypes], ["---"] * (1 + len(dtypes))]
    for name in sorted({row.function for row in rows}):
        lines.append([name, *(cells.get((name, dtype), "") for dtype in dtypes)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Print each function's largest error (bound).")
    parser.add_argument("--device", help="default: the namespace's default device")
    parser.add_argument("--namespace", default="arrayapi_gpu", help="the module to measure")
    parser.add_argument("--samples", type=int, default=SAMPLES, help="operands per function")
    options = parser.parse_args(arguments)
    xp = importlib.import_module(options.namespace)
    rows = measure(xp, options.device, samples=options.samples)
    print(table(rows))
    for row in rows:
        if not row.passed:
            print(f"{row.function}{row.worst} in {row.dtype} is {row.ulps:.3g} ULPs off")
    return int(not all(row.passed for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
