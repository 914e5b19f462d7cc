"""Keys, and rules that make views or gather elements."""

from typing import Any

import numpy as np

import arrayapi_gpu as xp
from conformance.programs.arrays import EXTENTS, MAX_SIZE, Arrays, Pair, both, cast, flat, real
from conformance.programs.steps import rule


class Indexing(Arrays):
    def _positions(self, extent: int, length: int) -> slice:
        """Choose a slice that takes `length` of `extent` elements."""
        step = self.rng.choice([s for s in (1, -1, 2, 3) if abs(s) * (length - 1) < extent])
        reach = abs(step) * (length - 1)
        low = self.rng.randint(0, extent - 1 - reach)
        if step > 0:
            return slice(low, low + reach + 1, step)
        return slice(low + reach, low - 1 if low else None, step)

    def regions(self, pair: Pair, count: int, longest: int = MAX_SIZE) -> list[tuple[Any, ...]]:
        """Choose keys for views of one shape."""
        shape = pair.model.shape
        lengths = [max(1, self.rng.choice((n - 1, n, n - 2, n // 2, 1))) for n in shape]
        sizes = [(n, min(k, longest)) for n, k in zip(shape, lengths, strict=True)]
        return [
            self.note((*(self._positions(n, k) if n else slice(None) for n, k in sizes), ...))
            for _ in range(count)
        ]

    def region(self, pair: Pair, longest: int = MAX_SIZE) -> Pair:
        return pair.at(self.regions(pair, 1, longest)[0])

    def positions_in(self, extent: int, source: Pair) -> Pair:
        """Turn an array into indices, negative ones among them."""
        dtype = np.dtype(self.choose("int32", "int64"))
        return both(lambda m, x: x % (2 * extent) - extent, cast(source, dtype))

    def array_key(self, pair: Pair) -> list[tuple[Any, ...]]:
        """Choose a key with arrays that depend on the program's own: ours, and NumPy's."""
        shape = pair.model.shape
        if not (pair.model.size and shape) or self.maybe("by a mask"):
            ordered = real(pair)
            masks: Any = both(lambda m, x, y: x > y, ordered, self.partner(ordered))
            # Taking the first element along outer axes leaves a mask for the inner ones.
            outer = self.between(0, max(len(shape) - 1, 0)) if pair.model.size else 0
            return [(..., mask[(*[0] * outer, ...)]) for mask in masks]
        axes = self.note({self.rng.randrange(len(shape)) for _ in range(2)})
        count = max(1, MAX_SIZE * min(shape) // pair.model.size)
        source = flat(self.pick(consume=False)).at(slice(count))
        key = [
            self.positions_in(n, source) if axis in axes else (slice(None),) * 2
            for axis, n in enumerate(shape)
        ]
        return list(zip(*key, strict=True))

    def _basic_key(self, shape: tuple[int, ...]) -> tuple[Any, ...]:
        key: list[Any] = []
        for n in shape:
            start, stop = (self.rng.choice((None, self.rng.randint(-n, n))) for _ in range(2))
            options = [slice(None), slice(start, stop, self.rng.choice((1, -1, 2, -3)))]
            key.append(self.rng.choice([*options, self.rng.randrange(-n, n)] if n else options))
        if len(shape) < 4 and self.rng.randrange(3) == 2:
            key.insert(self.rng.randint(0, len(key)), None)
        return self.note((*key, ...))

    @rule(6)
    def view(self) -> None:
        ours, model = pair = self.pick()
        how = self.choose("slice", "permute", "index", "reshape", "broadcast", "flip", "windows")
        if how == "permute":
            axes = self.note(tuple(self.rng.sample(range(model.ndim), model.ndim)))
            self.keep(self.namespace().permute_dims(ours, axes), model.transpose(axes))
        elif how == "broadcast" and model.ndim < 4 and 5 * model.size <= MAX_SIZE:
            shape = (5, *model.shape)
            self.keep(self.namespace().broadcast_to(ours, shape), np.broadcast_to(model, shape))
        elif how == "reshape" and model.size:
            first = self.rng.choice([n for n in EXTENTS if model.size % n == 0])
            shape = self.choose((-1, first), (first, -1), (-1,))
            try:
                self.keep(xp.reshape(ours, shape, copy=False), model.reshape(shape, copy=False))
            except ValueError:
                self.keep(xp.reshape(ours, shape, copy=True), model.reshape(shape).copy())
        elif how == "flip" and model.ndim:
            axis = self.axis(pair)
            self.keep(self.namespace().flip(ours, axis=axis), np.flip(model, axis))
        elif how == "windows" and 0 < model.ndim < 4 and 0 < 3 * model.size <= MAX_SIZE:
            axis = self.axis(pair)
            width = min(3, model.shape[axis])
            self.keep(
                self.namespace().lib.stride_tricks.sliding_window_view(ours, width, axis),
                np.lib.stride_tricks.sliding_window_view(model, width, axis),
            )
        elif how == "index":
            self.keep(*pair.at(self._basic_key(model.shape)))
        else:
            self.keep(*self.region(pair))

    @rule(2)
    def gather(self) -> None:
        pair = self.pick(consume=False)
        ours, model = self.array_key(pair)
        self.keep(pair.ours[ours], np.array(pair.model[model], order="C"))

    @rule()
    def take_along(self) -> None:
        pair = self.nonempty()
        axis = self.axis(pair)
        extent = pair.model.shape[axis]
        if self.maybe("take"):
            index = self.positions_in(extent, flat(self.pick(consume=False)).at(slice(extent)))
            self.apply(lambda m, x, i: m.take(x, i, axis=axis), pair, index)
        else:
            index = self.positions_in(extent, pair)
            self.apply(lambda m, x, i: m.take_along_axis(x, i, axis=axis), pair, index)

    @rule()
    def nonzero(self) -> None:
        pair = self.nonempty()
        axis = self.axis(pair)
        self.apply(lambda m, x: m.nonzero(x)[axis], pair)
