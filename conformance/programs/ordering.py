"""Rules that sort, search and count."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import arrayapi_gpu as xp
from conformance.programs.arrays import Arrays, both, cast, flat, floating, real, small
from conformance.programs.steps import rule


def _descending_order(x: NDArray[Any], axis: int) -> NDArray[np.intp]:
    backwards = np.argsort(np.flip(x, axis), axis, stable=True)
    return np.ascontiguousarray(x.shape[axis] - 1 - np.flip(backwards, axis))


class Ordering(Arrays):
    @rule(2)
    def sort(self) -> None:
        pair, name = real(self.nonempty()), self.choose("sort", "argsort")
        axis = self.axis(pair)
        if self.maybe("descending"):
            order = _descending_order(pair.model, axis)
            model = order if name == "argsort" else np.take_along_axis(pair.model, order, axis)
            self.keep(getattr(xp, name)(pair.ours, axis=axis, descending=True), model.copy())
        else:
            self.apply(lambda m, x: getattr(m, name)(x, axis=axis, stable=True), pair)

    @rule()
    def sort_in_place(self) -> None:
        pair = self.writable(self.nonempty(consume=False))
        if pair.kind != "c":
            axis = self.axis(pair)
            pair.ours.sort(axis)
            pair.model.sort(axis)

    @rule()
    def unique(self) -> None:
        ours, model = self.pick()
        name = self.choose("unique_all", "unique_counts", "unique_inverse", "unique_values")
        found, wanted = getattr(xp, name)(ours), np.unique_all(model)
        for field, part in (
            {"values": found} if name == "unique_values" else found._asdict()
        ).items():
            self.keep(part, np.array(getattr(wanted, field), order="C"))

    @rule()
    def look_up(self) -> None:
        queries = real(self.pick())
        known = flat(cast(self.pick(consume=False), queries.model.dtype))
        how = self.choose("isin", "left", "right", "sorter")
        if how == "isin":
            invert = self.maybe("invert")
            self.apply(lambda m, x, y: m.isin(x, y, invert=invert), queries, known)
        elif how == "sorter":
            self.apply(lambda m, x, y: m.searchsorted(y, x, sorter=m.argsort(y)), queries, known)
        else:
            self.apply(lambda m, x, y: m.searchsorted(m.sort(y), x, side=how), queries, known)

    @rule()
    def count(self) -> None:
        line = flat(self.nonempty())
        labels = cast(cast(line, xp.uint8), xp.int32)
        if xp.float64 in self.dtypes and self.maybe("weights"):
            self.apply(lambda m, x, w: m.bincount(x, w), labels, small(cast(line, xp.float64)))
        else:
            self.apply(lambda m, x: m.bincount(x), labels)

    @rule()
    def rank(self) -> None:
        # Halves of small whole numbers are exact.
        pair = small(floating(real(self.nonempty())))
        axis, method = self.axis(pair), self.choose("median", "lower", "higher", "midpoint")
        if method == "median":
            self.apply(lambda m, x: m.median(x, axis=axis), pair)
        else:
            self.keep(*both(lambda m, x: m.quantile(x, 0.25, axis=axis, method=method), pair))
