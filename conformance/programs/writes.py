"""Rules that write into arrays."""

from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.stateful import rule

import arrayapi_gpu as xp
from conformance.programs.arrays import Arrays, Pair, number


class Writes(Arrays):
    @rule(data=st.data(), how=st.sampled_from(("copy", "add", "compute", "transpose", "scalar")))
    def write_within(self, data: st.DataObject, how: str) -> None:
        pair = self.writable(data)
        target, source = self.two_regions(data, pair.model.shape)
        value, is_bool = number(data.draw, pair.model.dtype), pair.model.dtype.kind == "b"
        with np.errstate(all="ignore"):
            x: Any
            for x in pair:
                if how == "scalar":
                    x[target] = value
                elif how == "add":
                    x[target] += x[source]
                elif how == "compute":
                    x[target] = x[source] * value + x[target]
                elif how == "transpose" and x.ndim == 2 and not is_bool:
                    square = x[: min(x.shape), : min(x.shape)]
                    square -= square.mT
                else:
                    # NumPy's assignment, unlike its ufuncs, mishandles some overlaps.
                    x[target] = x[source].copy() if x is pair.model else x[source]

    @rule(data=st.data(), how=st.sampled_from(("add", "assign", "mask", "multiply")))
    def write_from(self, data: st.DataObject, how: str) -> None:
        pair = self.writable(data)
        if data.draw(st.booleans()):
            key = self.two_regions(data, pair.model.shape)[0]
            pair = Pair(pair.ours[key], pair.model[key])
        other, value = self.partner(data, pair), number(data.draw, pair.model.dtype)
        sides: list[tuple[Any, Any]] = [(pair.ours, other.ours), (pair.model, other.model.copy())]
        with np.errstate(all="ignore"):
            for x, y in sides:
                if how == "add":
                    x += y
                elif how == "multiply":
                    x *= value
                elif how == "mask":
                    x[x < y] = value
                else:
                    x[...] = y

    @rule(
        data=st.data(),
        how=st.sampled_from(("integers", "mask")),
        source=st.sampled_from(("scalar", "other", "own")),
    )
    def scatter(self, data: st.DataObject, how: str, source: str) -> None:
        pair = self.writable(data)
        ours, model = self.array_key(data, pair, how)
        selected = Pair(pair.ours[ours], np.array(pair.model[model], order="C"))
        if source == "scalar":
            pair.ours[ours] = pair.model[model] = number(data.draw, pair.model.dtype)
            return
        if source == "own":
            value = Pair(xp.flip(selected.ours), np.flip(selected.model))
        else:
            value = self.partner(data, selected)
        pair.ours[ours] = value.ours
        pair.model[model] = value.model.copy()

    @rule(data=st.data(), flat=st.booleans())
    def put_along(self, data: st.DataObject, flat: bool) -> None:
        pair = self.writable(data)
        if not (pair.model.size and pair.model.ndim):
            return
        axis = None if flat else data.draw(st.integers(0, pair.model.ndim - 1))
        # Both the positions and the values may come from the array that is written.
        sources = (self.cast(pair, xp.int32), self.partner(data, pair))
        extent = pair.model.size if axis is None else pair.model.shape[axis]
        index, model_index = (each % extent for each in sources[0])
        values, model_values = sources[1]
        if flat:
            index, model_index = xp.reshape(index, -1), model_index.reshape(-1)
            values = xp.reshape(xp.broadcast_to(values, pair.model.shape), -1)
            model_values = np.broadcast_to(model_values, pair.model.shape).reshape(-1)
        xp.put_along_axis(pair.ours, index, values, axis)
        written = pair.model.copy()
        np.put_along_axis(written, np.array(model_index), np.array(model_values), axis)
        pair.model[...] = written

    @rule(data=st.data(), source=st.sampled_from(("device", "host", "numpy", "number")))
    def copy_to(self, data: st.DataObject, source: str) -> None:
        pair = self.writable(data)
        key = self.two_regions(data, pair.model.shape)[0]
        pair = Pair(pair.ours[key], pair.model[key])
        ours: Any
        ours, model = self.partner(data, pair)
        if source == "number":
            ours = model = number(data.draw, model.dtype)
        elif source != "device":
            ours = ours.to_device("host") if source == "host" else model.copy()
        xp.copyto(pair.ours, ours)
        pair.model[...] = np.array(model)

    @rule(data=st.data(), order=st.sampled_from("CF"))
    def copy_out(self, data: st.DataObject, order: Any) -> None:
        ours, model = self.pick(data, consume=False)
        xp.copyto(seen := np.empty(model.shape, model.dtype, order), ours)
        np.testing.assert_array_equal(seen, model, strict=True)
