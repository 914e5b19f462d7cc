"""Rules that reduce and scan."""

from typing import Any

import numpy as np

import arrayapi_gpu as xp
from arrayapi_gpu import testing
from conformance.programs.arrays import (
    MAX_SIZE,
    SMALL,
    Arrays,
    Pair,
    both,
    cast,
    floating,
    numeric,
    quietly,
    real,
    small,
)
from conformance.programs.steps import rule

_EXTREMA = ("max", "min", "argmax", "argmin")


def _with_holes(pair: Pair) -> Pair:
    return both(lambda m, x: m.where(x % 3 == 1, xp.nan, x), small(floating(real(pair))))


def _signs(pair: Pair) -> Pair:
    """Return factors whose product is exact in any order."""
    if pair.kind in "fc":
        return cast(both(lambda m, x: m.where(x > 2, -1, 1), real(pair)), pair.model.dtype)
    return both(lambda m, x: x | 1, numeric(pair))


class Reductions(Arrays):
    def _options(self, pair: Pair, name: str) -> dict[str, Any]:
        axis: Any = None
        if pair.model.ndim and not self.maybe("of all", 4):
            axis = self.axis(pair) if "arg" in name or self.rng.randrange(2) else self.axes(pair)
        return {"axis": axis, "keepdims": self.maybe("keepdims")}

    @rule(7)
    def reduce(self) -> None:
        name = self.choose("sum", "sum", "sum", "prod", "any", "all", "count_nonzero", *_EXTREMA)
        if name in _EXTREMA:
            pair = real(self.nonempty())
        else:
            pair = {"sum": small, "prod": _signs}.get(name, lambda same: same)(self.pick())
        options = self._options(pair, name)
        result = both(lambda m, x: getattr(m, name)(x, **options), pair, through=self.namespace())
        centre = options["keepdims"] and self.maybe("centre")
        if not centre or self.maybe("named"):
            self.keep(*result)
        if centre:
            pair = numeric(pair)
            self.apply(lambda m, x, y: x - y, pair, cast(result, pair.model.dtype))

    @rule(2)
    def locate(self) -> None:
        """Find the first of many equal extremes, or the first NaN."""
        pair, name = self.nonempty(), self.choose("argmax", "argmin")
        pair = _with_holes(pair) if self.maybe("NaNs") else cast(real(pair), xp.int8)
        options = self._options(pair, name)
        self.apply(lambda m, x: getattr(m, name)(x // 4, **options), pair)

    @rule(2)
    def skip_nans(self) -> None:
        pair = _with_holes(self.nonempty())
        name = self.choose("nansum", "nanmax", "nanmin", "nanargmax", "nanargmin", "nanmedian")
        options = self._options(pair, name)
        if "arg" in name and np.isnan(pair.model).all(options["axis"]).any():
            name = "nanmax"
        if name == "nanmedian":
            options["axis"] = options["axis"] or None
        self.apply(lambda m, x: getattr(m, name)(x, **options), pair)

    @rule(2)
    def moments(self) -> None:
        name = self.choose("mean", "var", "std", "nanmean", "nanvar")
        pair = self.nonempty()
        pair = _with_holes(pair) if "nan" in name else small(floating(real(pair)))
        options = self._options(pair, name)
        ours = getattr(self.namespace(), name)(pair.ours, **options)
        model = quietly(getattr(np, name), pair.model.astype(np.longdouble), **options)
        testing.assert_dtype(ours, pair.model.dtype)
        # A mean's sum is exact. Squares, being positive, lose at most an ULP with each term.
        terms = 0 if "mean" in name else pair.model.size // model.size
        atol = 0 if "mean" in name else 4 * SMALL * float(np.finfo(ours.dtype).eps)
        self.expect(Pair(ours, model), ulps=terms + 8, atol=atol)

    @rule(2)
    def accumulate(self) -> None:
        pair = self.nonempty()
        name = self.choose("cumulative_sum", "cumulative_sum", "cumulative_prod", "nancumsum")
        options: dict[str, Any] = {"axis": self.axis(pair)}
        if name != "nancumsum" and 2 * pair.model.size <= MAX_SIZE:
            options["include_initial"] = self.maybe("include_initial")
        prepare = {"cumulative_sum": small, "cumulative_prod": _signs, "nancumsum": _with_holes}
        self.apply(lambda m, x: getattr(m, name)(x, **options), prepare[name](pair))
