"""A program's arrays, each paired with NumPy's, and the ways to make, choose and compare them."""

import math
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from numpy.typing import NDArray

import arrayapi_gpu as xp

# Around the edges of unrolling, vectors and work-groups.
EXTENTS = (5, 17, 3, 1, 2, 4, 16, 33, 70, 300)
MAX_SIZE = 30_000
DTYPES = (xp.int32, xp.float32, xp.int64, xp.float64, xp.uint8, xp.int16, xp.bool)


class Pair(NamedTuple):
    ours: xp.GPUArray
    model: NDArray[Any]


def quietly(function: Any, *args: Any, **options: Any) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        return np.asarray(function(*args, **options), order="C")


def number(draw: Any, dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "b":
        return draw(st.booleans())
    return draw(st.integers(1, 9)) / 4 if dtype.kind == "f" else draw(st.integers(1, 9))


def _positions(draw: Any, extent: int, length: int) -> slice:
    """Draw a slice that takes `length` of `extent` elements."""
    step = draw(st.sampled_from([s for s in (1, -1, 2, 3) if abs(s) * (length - 1) < extent]))
    reach = abs(step) * (length - 1)
    low = draw(st.integers(0, extent - 1 - reach))
    if step > 0:
        return slice(low, low + reach + 1, step)
    return slice(low + reach, low - 1 if low else None, step)


class Arrays(RuleBasedStateMachine):
    device: xp.Device

    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[Pair] = []
        supported = xp.__array_namespace_info__().dtypes(device=self.device).values()
        self.dtypes = [dtype for dtype in DTYPES if dtype in supported]

    def teardown(self) -> None:
        for pair in reversed(self.pairs):
            self.check(pair)

    def check(self, pair: Pair) -> None:
        np.testing.assert_array_equal(xp.asnumpy(pair.ours), pair.model, strict=True)

    def keep(self, ours: xp.GPUArray, model: NDArray[Any]) -> None:
        assert (ours.shape, ours.dtype, ours.device) == (model.shape, model.dtype, self.device)
        self.pairs.append(Pair(ours, model))

    def pick(self, data: st.DataObject, *, consume: bool = True) -> Pair:
        """Choose an array, most often a recent one, and sometimes drop its name."""
        age = min(data.draw(st.sampled_from((0, 0, 1, 1, 2, 3, 5, 8))), len(self.pairs) - 1)
        pair = self.pairs[-1 - age]
        if consume and data.draw(st.booleans()):
            del self.pairs[-1 - age]
        return pair

    def fresh(self, data: st.DataObject, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Pair:
        rng = np.random.default_rng(data.draw(st.integers(0, 99)))
        model = np.array(rng.integers(-20, 20, shape) * (rng.random(shape) < 0.8)).astype(dtype)
        return Pair(xp.asarray(model, device=self.device, copy=True), model)

    def partner(self, data: st.DataObject, like: Pair) -> Pair:
        """Find an array of the same dtype that broadcasts to the shape of `like`."""
        shape = like.model.shape
        fitting = [
            pair
            for pair in reversed(self.pairs)
            if pair.model.ndim <= len(shape)
            and all(m in (1, n) for m, n in zip(pair.model.shape[::-1], shape[::-1], strict=False))
        ]
        if not fitting or data.draw(st.integers(0, 4)) == 4:
            smaller = tuple(data.draw(st.sampled_from((n, n, 1))) for n in shape)
            return self.fresh(data, smaller, like.model.dtype)
        return self.cast(data.draw(st.sampled_from(fitting)), like.model.dtype)

    def cast(self, pair: Pair, dtype: np.dtype[Any]) -> Pair:
        ours, model = pair
        if model.dtype.kind == "f" and dtype.kind in "iu":
            # Floats beyond an integer's range have no defined value.
            ours = xp.astype(xp.where(xp.abs(ours) < 1000, ours, 0), xp.int32)
            model = np.where(np.abs(model) < 1000, model, 0).astype(np.int32)
        if model.dtype == dtype:
            return Pair(ours, model)
        return Pair(xp.astype(ours, dtype), quietly(np.astype, model, dtype))

    def numeric(self, pair: Pair) -> Pair:
        return self.cast(pair, xp.int16) if pair.model.dtype.kind == "b" else pair

    def writable(self, data: st.DataObject) -> Pair:
        pair = self.pick(data, consume=False)
        if not pair.model.flags.writeable:
            pair = Pair(xp.asarray(pair.ours, copy=True), pair.model.copy())
            self.keep(*pair)
        return pair

    def two_regions(self, data: st.DataObject, shape: tuple[int, ...]) -> list[tuple[Any, ...]]:
        lengths = [max(1, data.draw(st.sampled_from((n - 1, n, n - 2, n // 2, 1)))) for n in shape]
        sizes = list(zip(shape, lengths, strict=True))
        return [
            (*(_positions(data.draw, n, k) if n else slice(None) for n, k in sizes), ...)
            for _ in range(2)
        ]

    def array_key(self, data: st.DataObject, pair: Pair, how: str) -> list[tuple[Any, ...]]:
        """Draw a key with arrays that depend on the program's own: ours, and NumPy's."""
        ours, model = pair
        if how == "mask" or not model.size or not model.ndim:
            test = self.partner(data, pair)
            masks: tuple[Any, ...] = (ours > test.ours, np.asarray(model > test.model))
            # Taking the first element along outer axes leaves a mask for the inner ones.
            outer = data.draw(st.integers(0, max(model.ndim - 1, 0))) if model.size else 0
            return [(..., mask[(*[0] * outer, ...)]) for mask in masks]
        axes = data.draw(st.sets(st.integers(0, model.ndim - 1), min_size=1, max_size=2))
        source = self.cast(self.pick(data, consume=False), xp.int32)
        flat = (xp.reshape(source.ours, -1), source.model.reshape(-1))
        count = max(1, MAX_SIZE * min(model.shape) // model.size)
        extents = list(enumerate(model.shape))
        return [
            tuple(
                each[:count] % (2 * n) - n if axis in axes else slice(None) for axis, n in extents
            )
            for each in flat
        ]

    @initialize(data=st.data())
    def start(self, data: st.DataObject) -> None:
        self.create(data)

    @rule(data=st.data())
    def create(self, data: st.DataObject) -> None:
        shapes = st.lists(st.sampled_from(EXTENTS), min_size=1, max_size=3).map(tuple)
        shape = data.draw(shapes.filter(lambda each: math.prod(each) <= MAX_SIZE))
        dtype = data.draw(st.sampled_from(self.dtypes))
        how = data.draw(st.sampled_from(("upload", "upload", "full", "arange")))
        if how == "upload":
            self.keep(*self.fresh(data, shape, dtype))
        elif how == "full":
            value = number(data.draw, dtype)
            ours = xp.full(shape, value, dtype=dtype, device=self.device)
            self.keep(ours, np.full(shape, value, dtype))
        else:
            ours = xp.reshape(xp.arange(math.prod(shape), device=self.device), shape)
            self.keep(*self.cast(Pair(ours, np.arange(math.prod(shape)).reshape(shape)), dtype))

    @precondition(lambda self: len(self.pairs) > 1)
    @rule(data=st.data())
    def forget(self, data: st.DataObject) -> None:
        del self.pairs[data.draw(st.integers(0, len(self.pairs) - 1))]

    @rule(data=st.data(), how=st.sampled_from(("read", "read", "together", "all")))
    def observe(self, data: st.DataObject, how: str) -> None:
        pair = self.pick(data, consume=False)
        if how == "together":
            xp.synchronize(*(each.ours for each in self.pairs[-3:]))
        elif how == "all":
            xp.synchronize()
        else:
            self.check(pair)
