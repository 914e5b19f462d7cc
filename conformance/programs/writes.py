"""Rules that write into arrays."""

from typing import Any

import numpy as np

import arrayapi_gpu as xp
from conformance.programs.arrays import Pair, both, flat, real
from conformance.programs.indexing import Indexing
from conformance.programs.steps import rule


class Writes(Indexing):
    def _part_and_source(self, pair: Pair) -> tuple[Pair, Pair]:
        """Choose a view to write, and values for it, which may well overlap it."""
        if self.maybe("all of it, flipped", 8) and pair.model.ndim:
            return pair.at(slice(None, None, -1)), pair
        target, source = map(pair.at, self.regions(pair, 2))
        return target, source if self.maybe("from itself", 3) else self.partner(target)

    @rule(4)
    def write_within(self) -> None:
        pair, how = self.writable(), self.choose("copy", "add", "compute", "transpose", "scalar")
        target, source = self.regions(pair, 2)
        value = self.number(pair.model.dtype)
        with np.errstate(all="ignore"):
            x: Any
            for x in pair:
                if how == "scalar":
                    x[target] = value
                elif how == "add":
                    x[target] += x[source]
                elif how == "compute":
                    x[target] = x[source] * value + x[target]
                elif how == "transpose" and x.ndim == 2 and pair.kind != "b":
                    square = x[: min(x.shape), : min(x.shape)]
                    square -= square.mT
                else:
                    # NumPy's assignment, unlike its ufuncs, mishandles some overlaps.
                    x[target] = x[source].copy() if x is pair.model else x[source]

    @rule(5)
    def write_from(self) -> None:
        pair = self.writable()
        how = self.choose("add", "assign", "mask", "multiply", "out", "where", "fill")
        pair, other = (
            self._part_and_source(pair) if self.maybe("in part") else (pair, self.partner(pair))
        )
        value = self.number(pair.model.dtype)
        sides: list[tuple[Any, Any]] = [(pair.ours, other.ours), (pair.model, other.model.copy())]
        with np.errstate(all="ignore"):
            for x, y in sides:
                if how == "add":
                    x += y
                elif how == "multiply":
                    x *= value
                elif how == "mask":
                    x[np.real(x) < np.real(y)] = value
                elif how == "out":
                    np.add(y, x, out=x)
                elif how == "where":
                    np.add(x, y, out=x, where=x != y)
                elif how == "fill":
                    x.fill(value)
                else:
                    x[...] = y

    @rule(2)
    def write_element(self) -> None:
        pair = self.writable(self.nonempty(consume=False))
        index = self.note(tuple(self.rng.randrange(-n, n) for n in pair.model.shape))
        pair.ours[index] = pair.model[index] = self.number(pair.model.dtype)

    @rule(3)
    def scatter(self) -> None:
        pair, source = self.writable(), self.choose("scalar", "other", "own")
        ours, model = self.array_key(pair)
        selected = Pair(pair.ours[ours], np.array(pair.model[model], order="C"))
        if source == "scalar":
            pair.ours[ours] = pair.model[model] = self.number(pair.model.dtype)
            return
        value = (
            both(lambda m, x: m.flip(x), selected) if source == "own" else self.partner(selected)
        )
        pair.ours[ours] = value.ours
        pair.model[model] = value.model.copy()

    @rule()
    def put_along(self) -> None:
        pair = self.writable(self.nonempty(consume=False))
        axis = None if self.maybe("flat") else self.axis(pair)
        # Both the positions and the values may come from the array that is written.
        extent = pair.model.size if axis is None else pair.model.shape[axis]
        index, values = self.positions_in(extent, pair), self.partner(pair)
        if axis is None:
            index = flat(index)
            values = flat(both(lambda m, x: m.broadcast_to(x, pair.model.shape), values))
        self.namespace().put_along_axis(pair.ours, index.ours, values.ours, axis)
        written = pair.model.copy()
        np.put_along_axis(written, index.model, values.model, axis)
        pair.model[...] = written

    @rule()
    def write_on_host(self) -> None:
        """Call NumPy's functions that write a host copy, which is then copied back."""
        pair = self.writable(self.nonempty(consume=False))
        value, at = self.number(pair.model.dtype), self.maybe("ufunc.at")
        x: Any
        mask: Any
        for x, mask in zip(pair, both(lambda m, x: x > 1, real(pair)), strict=True):
            if at:
                with np.errstate(all="ignore"):
                    np.add.at(x, [0, -1, 0], x.dtype.type(value))
            else:
                np.putmask(x, mask, value)

    @rule(2)
    def copy_to(self) -> None:
        ours: Any
        pair, (ours, model) = self._part_and_source(self.writable())
        source = self.choose("device", "host", "numpy", "number")
        if source == "number":
            ours = model = self.number(model.dtype)
        elif source != "device":
            ours = ours.to_device("host") if source == "host" else model.copy()
        xp.copyto(pair.ours, ours)
        pair.model[...] = np.array(model)
