"""Statistical functions.

Sums of small whole numbers, and products of units and a few twos, are exact in any order, so they
must match exactly. Other sums are held to the bound that any order of addition meets.
"""

from typing import Any

import numpy as np

from arrayapi_gpu.testing import FILLS
from conformance.checks import Chapter
from conformance.trial import (
    FINITE,
    FLOATING,
    NUMERIC,
    OMIT,
    REAL,
    DType,
    Operand,
    Trial,
    epsilon,
    widen,
)

CHAPTER = Chapter("statistical")
check = CHAPTER.check


def total_dtypes(t: Trial, dtype: DType) -> tuple[Any, DType]:
    """Draw the `dtype` argument of a sum or product, and return it with the result's dtype."""
    wider = np.result_type(dtype, t.dtype(partner=dtype))
    if t.pick(False, False, True):
        return wider, wider
    if dtype.kind in FLOATING:
        return OMIT, dtype
    size = max(dtype.itemsize, t.target.default_for("i").itemsize)
    return OMIT, np.dtype(f"{dtype.kind}{size}")


def is_whole(*operands: Operand) -> bool:
    return all(np.array_equal(x.model, np.round(x.model)) for x in operands)


def _factors(t: Trial, dtype: DType, min_dims: int) -> Operand:
    if dtype.kind not in FLOATING:
        return t.holding(t.array(dtype, min_dims=min_dims).model | 1)
    shape, rng = t.shape(min_dims=min_dims), t.rng()
    values = np.array(rng.choice([1, -1, 1j] if dtype.kind == "c" else [1, -1], shape), dtype)
    if values.size:
        values.flat[rng.integers(values.size, size=20)] = rng.choice([2, -0.5], 20)
    return t.holding(values)


@check("sum", "prod", "cumulative_sum", "cumulative_prod")
def total(t: Trial) -> None:
    source, running = t.dtype(NUMERIC), t.name.startswith("cumulative")
    if t.name.endswith("prod"):
        x = _factors(t, source, running)
    else:
        x = t.array(source, fills=FINITE if source.kind in FLOATING else FILLS, min_dims=running)
    options = {"axis": t.any_axes(x.ndim), "keepdims": t.flag()}
    if running:
        axis = t.pick(t.axis(x.ndim), *[OMIT] if x.ndim == 1 else ())
        options = {"axis": axis, "include_initial": t.flag()}
    asked, dtype = total_dtypes(t, source)
    result, function = t.call(x, dtype=asked, **options), getattr(np, t.name)
    atol = 0
    if t.name.endswith("sum") and not is_whole(x):
        terms = result.reference(lambda a, dtype=None, **how: function(np.ones(a.shape), **how))
        sizes = result.reference(lambda a, dtype=None, **how: function(np.abs(a), **how))
        atol = epsilon(source) * terms * sizes
    result.matches(
        lambda a, dtype=None, **how: function(a, **how), dtype=dtype, wide=True, atol=atol
    )


@check("max", "min")
def extreme(t: Trial) -> None:
    x = t.array(REAL, min_side=1)
    t.call(x, axis=t.any_axes(x.ndim), keepdims=t.flag()).matches()


@check("mean")
def mean(t: Trial) -> None:
    x = t.array(FLOATING, fills=FINITE)
    result = t.call(x, axis=t.any_axes(x.ndim), keepdims=t.flag())
    sizes = result.reference(lambda a, **how: np.sum(np.abs(a), **how))
    atol = 0 if is_whole(x) else epsilon(x.dtype) * sizes
    result.matches(dtype=x.dtype, wide=True, ulps=4, atol=atol)


@check("var", "std")
def spread(t: Trial) -> None:
    x, correction = t.array("f", fills=FINITE, max_size=4099), t.pick(OMIT, 1, 0.5, 0)
    result = t.call(x, axis=t.any_axes(x.ndim), correction=correction, keepdims=t.flag())
    counts = result.reference(lambda a, correction=0, **how: np.sum(np.ones(a.shape), **how))
    freedom = counts - (0 if correction is OMIT else correction)
    expected = np.where(freedom > 0, result.reference(wide=True), np.nan)
    # An error in the mean is added to every deviation.
    drift = 2 * epsilon(x.dtype) * counts * np.max(np.abs(x.model), initial=0)
    atol = epsilon(x.dtype) * counts * expected + (drift**2 if t.name == "var" else drift)
    t.expect(result.value, expected, x.dtype, ulps=4, atol=atol)


@check("sum with NaN", "prod with NaN", "mean with NaN", "var with NaN", "std with NaN")
def propagation(t: Trial) -> None:
    values = np.ones(t.shape(min_dims=1, min_side=1), t.dtype("f"))
    values.flat[t.pick(values.size - 1, t.integer(0, values.size - 1))] = np.nan
    t.call(t.holding(values), axis=t.any_axes(values.ndim)).matches()


@check("sum past 2**24", max_examples=1)
def long_sum(t: Trial) -> None:
    one = t.xp.ones((), dtype=t.xp.float32, device=t.device)
    t.expect(t.xp.sum(t.xp.broadcast_to(one, (2**25,))), np.float32(2**25))


@check("var on a large offset", max_examples=4)
def offset_variance(t: Trial) -> None:
    x = t.holding(10_000 + t.rng().standard_normal(t.extent(min_side=1000)), np.dtype("float32"))
    t.expect(t.call(x).value, np.var(widen(x.model)), x.dtype, atol=1e-3)
