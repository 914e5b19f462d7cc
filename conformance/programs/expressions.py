"""Rules that make new arrays and views."""

import math
import operator
import pickle
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps
from hypothesis.stateful import rule

import arrayapi_gpu as xp
from conformance.programs.arrays import EXTENTS, MAX_SIZE, Arrays, Pair, quietly

BINARY = ("add", "multiply", "subtract", "maximum", "minimum", "less", "not_equal")
PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap", "maximum")
REDUCTIONS = ("sum", "max", "min", "any", "all", "argmax", "argmin", "count_nonzero")


class Expressions(Arrays):
    @rule(data=st.data(), name=st.sampled_from(BINARY), swap=st.booleans())
    def combine(self, data: st.DataObject, name: str, swap: bool) -> None:
        left = self.numeric(self.pick(data))
        pairs = (left, self.partner(data, left))[:: -1 if swap else 1]
        ours, models = zip(*pairs, strict=True)
        self.keep(getattr(xp, name)(*ours), quietly(getattr(np, name), *models))

    @rule(data=st.data(), turns=st.sampled_from((1, 1, 2, 5, 70)))
    def iterate(self, data: st.DataObject, turns: int) -> None:
        ours, model = self.numeric(self.pick(data))
        # Division is dear, which changes what is stored.
        dear = operator.truediv if model.dtype.kind == "f" else operator.floordiv
        scale = data.draw(st.sampled_from((operator.mul, dear)))
        for turn in range(turns):
            ours = scale(ours, turn % 3 + 1) - turn
            model = quietly(operator.sub, quietly(scale, model, turn % 3 + 1), turn)
        self.keep(ours, model)

    @rule(data=st.data())
    def select(self, data: st.DataObject) -> None:
        first = self.pick(data)
        test, other = self.partner(data, first), self.partner(data, first)
        ours = xp.where(test.ours > 1, first.ours, other.ours)
        self.keep(ours, quietly(np.where, test.model > 1, first.model, other.model))

    @rule(data=st.data())
    def convert(self, data: st.DataObject) -> None:
        self.keep(*self.cast(self.pick(data), data.draw(st.sampled_from(self.dtypes))))

    @rule(data=st.data(), name=st.sampled_from(REDUCTIONS), centre=st.booleans())
    def reduce(self, data: st.DataObject, name: str, centre: bool) -> None:
        pair = self.pick(data)
        axes: Any = st.none()
        if pair.model.ndim:
            one = st.integers(0, pair.model.ndim - 1).map(lambda axis: -1 - axis)
            axes = one | axes if "arg" in name else one | nps.valid_tuple_axes(pair.model.ndim)
        if name in ("max", "min", "argmax", "argmin") and not pair.model.size:
            name = "sum"
        if name == "sum" and pair.model.dtype.kind == "f":
            # Small whole numbers add up exactly in any order.
            pair = self.cast(self.cast(pair, xp.int8), pair.model.dtype)
        options = {"axis": data.draw(axes), "keepdims": centre or data.draw(st.booleans())}
        ours, model = (
            getattr(xp, name)(pair.ours, **options),
            getattr(np, name)(pair.model, **options),
        )
        result = Pair(ours, quietly(np.asarray, model))
        if not centre or data.draw(st.booleans()):
            self.keep(*result)
        if centre:
            pair = self.numeric(pair)
            result = self.cast(result, pair.model.dtype)
            self.keep(pair.ours - result.ours, quietly(np.subtract, pair.model, result.model))

    @rule(data=st.data())
    def outer(self, data: st.DataObject) -> None:
        ours, model = self.numeric(self.pick(data))
        if model.ndim in (1, 2) and model.size * len(model) <= MAX_SIZE:
            ours, model = ours[:, None] - ours[None], quietly(np.subtract, model[:, None], model)
        self.keep(ours, model)

    @rule(data=st.data(), shift=st.integers(-20, 20))
    def roll(self, data: st.DataObject, shift: int) -> None:
        ours, model = self.pick(data)
        axis = data.draw(st.none() | nps.valid_tuple_axes(model.ndim)) or None
        self.keep(xp.roll(ours, shift, axis=axis), quietly(np.roll, model, shift, axis))

    @rule(data=st.data())
    def stencil(self, data: st.DataObject) -> None:
        ours, model = self.numeric(self.pick(data))
        first, second = self.two_regions(data, model.shape)
        self.keep(ours[first] - ours[second], quietly(np.subtract, model[first], model[second]))

    @rule(data=st.data())
    def join(self, data: st.DataObject) -> None:
        ours, model = self.pick(data)
        if model.ndim > 0 and 2 * model.size <= MAX_SIZE:
            axis = data.draw(st.integers(0, model.ndim - 1))
            ours = xp.concat([ours, xp.flip(ours)], axis=axis)
            model = quietly(np.concatenate, [model, np.flip(model)], axis)
        self.keep(ours, model)

    @rule(data=st.data(), how=st.sampled_from(("slice", "permute", "index", "reshape", "repeat")))
    def view(self, data: st.DataObject, how: str) -> None:
        ours, model = self.pick(data)
        if how == "permute":
            axes = tuple(data.draw(st.permutations(range(model.ndim))))
            self.keep(xp.permute_dims(ours, axes), model.transpose(axes))
        elif how == "repeat" and model.ndim < 4 and 5 * model.size <= MAX_SIZE:
            shape = (5, *model.shape)
            self.keep(xp.broadcast_to(ours, shape), np.broadcast_to(model, shape))
        elif how == "reshape" and model.size:
            first = data.draw(st.sampled_from([n for n in EXTENTS if model.size % n == 0]))
            shape = data.draw(st.sampled_from(((-1, first), (first, -1), (-1,))))
            try:
                self.keep(xp.reshape(ours, shape, copy=False), model.reshape(shape, copy=False))
            except ValueError:
                self.keep(xp.reshape(ours, shape, copy=True), model.reshape(shape).copy())
        elif how == "index":
            key = data.draw(nps.basic_indices(model.shape, max_dims=4, allow_newaxis=True))
            key = key if isinstance(key, tuple) else (key,)
            self.keep(ours[key], np.asarray(model[key]))
        else:
            key = self.two_regions(data, model.shape)[0]
            self.keep(ours[key], model[key])

    @rule(data=st.data(), how=st.sampled_from(("integers", "mask")))
    def gather(self, data: st.DataObject, how: str) -> None:
        pair = self.pick(data, consume=False)
        ours, model = self.array_key(data, pair, how)
        self.keep(pair.ours[ours], np.array(pair.model[model], order="C"))

    @rule(data=st.data(), initial=st.booleans())
    def accumulate(self, data: st.DataObject, initial: bool) -> None:
        ours, model = pair = self.pick(data)
        if model.dtype.kind not in "bi":
            ours, model = self.cast(pair, xp.int32)
        axis = data.draw(st.integers(0, max(model.ndim - 1, 0)))
        self.keep(
            xp.cumulative_sum(ours, axis=axis, include_initial=initial),
            quietly(np.cumulative_sum, model, axis=axis, include_initial=initial),
        )

    @rule(data=st.data(), mode=st.sampled_from(PAD_MODES), before=st.integers(0, 7))
    def pad(self, data: st.DataObject, mode: Any, before: int) -> None:
        ours, model = self.pick(data)
        widths = (before, data.draw(st.integers(0, 3)))
        if model.size and model.ndim and math.prod(n + 10 for n in model.shape) <= MAX_SIZE:
            ours, model = xp.pad(ours, widths, mode), quietly(np.pad, model, widths, mode)
        self.keep(ours, model)

    @rule(data=st.data(), how=st.sampled_from(("convolve", "bincount", "median", "einsum")))
    def summarize(self, data: st.DataObject, how: str) -> None:
        # Small whole numbers, whose sums and halves are exact.
        pair = self.cast(self.cast(self.pick(data), xp.uint8), xp.int32)
        results = []
        module: Any
        for module, x in zip((xp, np), pair, strict=True):
            line = module.reshape(x, (-1,))
            if how == "bincount" or not (pair.model.size and pair.model.ndim):
                results.append(module.bincount(line))
            elif how == "convolve":
                results.append(module.convolve(line, line[:-6:-1], "same"))
            elif how == "median":
                results.append(module.median(module.astype(x, xp.float32), axis=0))
            else:
                results.append(module.einsum("i...,...i->...", x, module.moveaxis(x, 0, -1)))
        self.keep(results[0], quietly(np.asarray, results[1]))

    @rule(data=st.data(), seed=st.integers(0, 9), whole=st.booleans())
    def sample(self, data: st.DataObject, seed: int, whole: bool) -> None:
        shape = self.pick(data, consume=False).model.shape
        ours, eager = (
            rng.integers(-9, 3 << 30, shape) if whole else rng.random(shape, xp.float32)
            for rng in (xp.random.default_rng(seed, device=each) for each in (self.device, "host"))
        )
        self.keep(ours, xp.asnumpy(eager))

    @rule(data=st.data(), protocol=st.sampled_from((2, 5)))
    def unpickle(self, data: st.DataObject, protocol: int) -> None:
        ours, model = self.pick(data)
        self.keep(pickle.loads(pickle.dumps(ours, protocol)), model.copy())
