"""A state machine that runs random programs on a device and on NumPy, and compares all reads.

It uses only operations whose results are exact, so that any difference at all is a fault.
"""

import math
import operator
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as nps
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from numpy.typing import NDArray

import arrayapi_gpu as xp

# Around the edges of unrolling, vectors and work-groups.
EXTENTS = (5, 17, 3, 1, 2, 4, 16, 33, 70, 300)
MAX_SIZE = 30_000
DTYPES = (xp.int32, xp.float32, xp.int64, xp.float64, xp.uint8, xp.int16, xp.bool)
BINARY = ("add", "multiply", "subtract", "maximum", "minimum", "less", "not_equal")
PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap", "maximum")
REDUCTIONS = ("sum", "max", "min", "any", "all", "argmax", "argmin", "count_nonzero")


class Pair(NamedTuple):
    ours: xp.GPUArray
    model: NDArray[Any]


def _quietly(function: Any, *args: Any, **options: Any) -> NDArray[Any]:
    with np.errstate(all="ignore"):
        return np.asarray(function(*args, **options), order="C")


def _number(draw: Any, dtype: np.dtype[Any]) -> Any:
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


class Programs(RuleBasedStateMachine):
    """Subclass this and set `device`."""

    device: xp.Device

    def __init__(self) -> None:
        super().__init__()
        self.pairs: list[Pair] = []
        self.exports: list[tuple[NDArray[Any], NDArray[Any]]] = []
        supported = xp.__array_namespace_info__().dtypes(device=self.device).values()
        self.dtypes = [dtype for dtype in DTYPES if dtype in supported]

    def teardown(self) -> None:
        for pair in reversed(self.pairs):
            self.check(pair)
        for seen, model in self.exports:
            np.testing.assert_array_equal(seen, model, strict=True)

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
        return Pair(xp.astype(ours, dtype), _quietly(np.astype, model, dtype))

    def numeric(self, pair: Pair) -> Pair:
        return self.cast(pair, xp.int16) if pair.model.dtype.kind == "b" else pair

    def writable(self, data: st.DataObject) -> Pair:
        pair = self.pick(data, consume=False)
        if not pair.model.flags.writeable:
            pair = Pair(xp.asarray(pair.ours, copy=True), pair.model.copy())
            self.keep(*pair)
        return pair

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
            value = _number(data.draw, dtype)
            ours = xp.full(shape, value, dtype=dtype, device=self.device)
            self.keep(ours, np.full(shape, value, dtype))
        else:
            ours = xp.reshape(xp.arange(math.prod(shape), device=self.device), shape)
            self.keep(*self.cast(Pair(ours, np.arange(math.prod(shape)).reshape(shape)), dtype))

    @rule(data=st.data(), name=st.sampled_from(BINARY), swap=st.booleans())
    def combine(self, data: st.DataObject, name: str, swap: bool) -> None:
        left = self.numeric(self.pick(data))
        pairs = (left, self.partner(data, left))[:: -1 if swap else 1]
        ours, models = zip(*pairs, strict=True)
        self.keep(getattr(xp, name)(*ours), _quietly(getattr(np, name), *models))

    @rule(data=st.data(), turns=st.sampled_from((1, 1, 2, 5, 70)))
    def iterate(self, data: st.DataObject, turns: int) -> None:
        ours, model = self.numeric(self.pick(data))
        # Division is dear, which changes what is stored.
        dear = operator.truediv if model.dtype.kind == "f" else operator.floordiv
        scale = data.draw(st.sampled_from((operator.mul, dear)))
        for turn in range(turns):
            ours = scale(ours, turn % 3 + 1) - turn
            model = _quietly(operator.sub, _quietly(scale, model, turn % 3 + 1), turn)
        self.keep(ours, model)

    @rule(data=st.data())
    def select(self, data: st.DataObject) -> None:
        first = self.pick(data)
        test, other = self.partner(data, first), self.partner(data, first)
        ours = xp.where(test.ours > 1, first.ours, other.ours)
        self.keep(ours, _quietly(np.where, test.model > 1, first.model, other.model))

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
        result = Pair(ours, _quietly(np.asarray, model))
        if not centre or data.draw(st.booleans()):
            self.keep(*result)
        if centre:
            pair = self.numeric(pair)
            result = self.cast(result, pair.model.dtype)
            self.keep(pair.ours - result.ours, _quietly(np.subtract, pair.model, result.model))

    @rule(data=st.data())
    def outer(self, data: st.DataObject) -> None:
        ours, model = self.numeric(self.pick(data))
        if model.ndim in (1, 2) and model.size * len(model) <= MAX_SIZE:
            ours, model = ours[:, None] - ours[None], _quietly(np.subtract, model[:, None], model)
        self.keep(ours, model)

    @rule(data=st.data(), shift=st.integers(-20, 20))
    def roll(self, data: st.DataObject, shift: int) -> None:
        ours, model = self.pick(data)
        axis = data.draw(st.none() | nps.valid_tuple_axes(model.ndim)) or None
        self.keep(xp.roll(ours, shift, axis=axis), _quietly(np.roll, model, shift, axis))

    @rule(data=st.data())
    def stencil(self, data: st.DataObject) -> None:
        ours, model = self.numeric(self.pick(data))
        first, second = self.two_regions(data, model.shape)
        self.keep(ours[first] - ours[second], _quietly(np.subtract, model[first], model[second]))

    def two_regions(self, data: st.DataObject, shape: tuple[int, ...]) -> list[tuple[Any, ...]]:
        lengths = [max(1, data.draw(st.sampled_from((n - 1, n, n - 2, n // 2, 1)))) for n in shape]
        sizes = list(zip(shape, lengths, strict=True))
        return [
            (*(_positions(data.draw, n, k) if n else slice(None) for n, k in sizes), ...)
            for _ in range(2)
        ]

    @rule(data=st.data())
    def join(self, data: st.DataObject) -> None:
        ours, model = self.pick(data)
        if model.ndim > 0 and 2 * model.size <= MAX_SIZE:
            axis = data.draw(st.integers(0, model.ndim - 1))
            ours = xp.concat([ours, xp.flip(ours)], axis=axis)
            model = _quietly(np.concatenate, [model, np.flip(model)], axis)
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

    @rule(data=st.data(), how=st.sampled_from(("copy", "add", "compute", "transpose", "scalar")))
    def write_within(self, data: st.DataObject, how: str) -> None:
        pair = self.writable(data)
        target, source = self.two_regions(data, pair.model.shape)
        value, is_bool = _number(data.draw, pair.model.dtype), pair.model.dtype.kind == "b"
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
        other, value = self.partner(data, pair), _number(data.draw, pair.model.dtype)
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

    @rule(data=st.data(), how=st.sampled_from(("integers", "mask")))
    def gather(self, data: st.DataObject, how: str) -> None:
        pair = self.pick(data, consume=False)
        ours, model = self.array_key(data, pair, how)
        self.keep(pair.ours[ours], np.array(pair.model[model], order="C"))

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
            pair.ours[ours] = pair.model[model] = _number(data.draw, pair.model.dtype)
            return
        if source == "own":
            value = Pair(xp.flip(selected.ours), np.flip(selected.model))
        else:
            value = self.partner(data, selected)
        pair.ours[ours] = value.ours
        pair.model[model] = value.model.copy()

    @rule(data=st.data(), initial=st.booleans())
    def accumulate(self, data: st.DataObject, initial: bool) -> None:
        ours, model = pair = self.pick(data)
        if model.dtype.kind not in "bi":
            ours, model = self.cast(pair, xp.int32)
        axis = data.draw(st.integers(0, max(model.ndim - 1, 0)))
        self.keep(
            xp.cumulative_sum(ours, axis=axis, include_initial=initial),
            _quietly(np.cumulative_sum, model, axis=axis, include_initial=initial),
        )

    @rule(data=st.data(), mode=st.sampled_from(PAD_MODES), before=st.integers(0, 7))
    def pad(self, data: st.DataObject, mode: Any, before: int) -> None:
        ours, model = self.pick(data)
        widths = (before, data.draw(st.integers(0, 3)))
        if model.size and model.ndim and math.prod(n + 10 for n in model.shape) <= MAX_SIZE:
            ours, model = xp.pad(ours, widths, mode), _quietly(np.pad, model, widths, mode)
        self.keep(ours, model)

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
        self.keep(results[0], _quietly(np.asarray, results[1]))

    @rule(data=st.data(), seed=st.integers(0, 9), whole=st.booleans())
    def sample(self, data: st.DataObject, seed: int, whole: bool) -> None:
        shape = self.pick(data, consume=False).model.shape
        ours, eager = (
            rng.integers(-9, 3 << 30, shape) if whole else rng.random(shape, xp.float32)
            for rng in (xp.random.default_rng(seed, device=each) for each in (self.device, "host"))
        )
        self.keep(ours, xp.asnumpy(eager))

    @precondition(lambda self: len(self.pairs) > 1)
    @rule(data=st.data())
    def forget(self, data: st.DataObject) -> None:
        del self.pairs[data.draw(st.integers(0, len(self.pairs) - 1))]

    @rule(data=st.data(), how=st.sampled_from(("read", "read", "together", "all", "export")))
    def observe(self, data: st.DataObject, how: str) -> None:
        pair = self.pick(data, consume=False)
        if how == "together":
            xp.synchronize(*(each.ours for each in self.pairs[-3:]))
        elif how == "all":
            xp.synchronize()
        elif how == "export" and pair.ours.__dlpack_device__() == (1, 0):
            self.exports.append((np.from_dlpack(pair.ours), pair.model))
        else:
            self.check(pair)

    @precondition(lambda self: self.exports)
    @rule(release=st.booleans())
    def use_export(self, release: bool) -> None:
        seen, model = self.exports.pop() if release else self.exports[-1]
        np.testing.assert_array_equal(seen, model, strict=True)
        if seen.flags.writeable and model.flags.writeable:
            seen[...] = model[...] = 1
