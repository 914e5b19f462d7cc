"""A program's arrays, each paired with NumPy's, and the ways to make, choose and compare them."""

import io
import math
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import arrayapi_gpu as xp
from arrayapi_gpu import testing
from conformance.programs.steps import Steps, rule

# Around the edges of unrolling, vectors and work-groups.
EXTENTS = (5, 17, 3, 1, 2, 4, 15, 16, 33, 65, 130, 300)
MAX_SIZE = 30_000
# Up to this size, MAX_SIZE products of whole numbers add up exactly in float32, in any order.
SMALL = 8
_COMMON = (xp.int32, xp.float32, xp.float32, xp.float32, xp.int64, xp.float64)
# A calculation written for both sides: it takes `xp` or `np`, and then arrays.
Formula = Callable[..., Any]


class Pair(NamedTuple):
    ours: xp.GPUArray
    model: NDArray[Any]

    @property
    def kind(self) -> str:
        return self.model.dtype.kind

    def at(self, key: Any) -> "Pair":
        return Pair(self.ours[key], self.model[key])


def quietly(function: Any, *args: Any, **options: Any) -> NDArray[Any]:
    """Return the result of a NumPy call as a new array in C order."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        return np.array(function(*args, **options), order="C")


def both(formula: Formula, *pairs: Pair, through: Any = xp) -> Pair:
    """Compute a new array, not a view, on both sides."""
    ours, models = zip(*pairs, strict=True)
    return Pair(formula(through, *ours), quietly(formula, np, *models))


def copied(pair: Pair) -> Pair:
    return both(lambda m, x: m.asarray(x, copy=True), pair)


def flat(pair: Pair) -> Pair:
    """Return the elements in a row. This may be a view on one side only, so it is for reading."""
    return Pair(xp.reshape(pair.ours, -1), pair.model.reshape(-1))


def cast(pair: Pair, dtype: np.dtype[Any]) -> Pair:
    """Convert to `dtype`, first replacing the values for which that has no exact meaning."""
    if pair.model.dtype == dtype:
        return pair
    if pair.kind == "c" and dtype.kind not in "cb":
        return cast(both(lambda m, z: m.real(z) - m.imag(z), pair), dtype)
    # Floats beyond an integer's range have no defined value, and complex arrays stay finite.
    if pair.kind == "f" and dtype.kind in "iuc" and not np.all(abs(pair.model - 50) <= 50):
        pair = both(lambda m, x: m.astype(m.where(m.abs(x) < 1000, x, 0), xp.int32), pair)
    elif pair.kind in "iu" and dtype.kind == "c":
        pair = cast(pair, xp.int16)
    return both(lambda m, x: m.astype(x, dtype), pair)


def real(pair: Pair) -> Pair:
    return cast(pair, pair.model.real.dtype)


def numeric(pair: Pair) -> Pair:
    return cast(pair, xp.int16) if pair.kind == "b" else pair


def floating(pair: Pair) -> Pair:
    return pair if pair.kind in "fc" else cast(pair, xp.float32)


def small(pair: Pair) -> Pair:
    """Make floats whole and at most SMALL. Integers wrap, which is exact in any order already."""
    parts = np.array([pair.model.real, pair.model.imag])
    if pair.kind not in "fc" or np.all((abs(parts) <= SMALL) & (parts == np.round(parts))):
        return pair
    whole = both(lambda m, x: x % (2 * SMALL + 1) - SMALL, cast(pair, xp.int32))
    whole = cast(whole, pair.model.dtype)
    return both(lambda m, x: x + m.flip(x) * 1j, whole) if pair.kind == "c" else whole


class Arrays(Steps):
    def __init__(self, device: xp.Device, rng: Random) -> None:
        super().__init__(rng)
        self.device = device
        self.pairs: list[Pair] = []
        self._names: dict[int, str] = {}
        self._made = 0
        # Comparisons of inexact results, put off so that those stay pending through later steps.
        self._expectations: list[Callable[[], None]] = []
        supported = list(xp.__array_namespace_info__().dtypes(device=device).values())
        self.dtypes = [*(dtype for dtype in _COMMON if dtype in supported), *supported]

    def check_all(self) -> None:
        while self._expectations:
            self._expectations.pop()()
        for pair in reversed(self.pairs):
            self.check(pair)

    def check(self, pair: Pair) -> None:
        _compare(self._names[id(pair)], pair, ulps=0)

    def expect(self, pair: Pair, *, ulps: float = 0, atol: float = 0) -> None:
        """Compare later, within a bound, with a model that may be of a wider dtype."""
        assert pair.ours.device == self.device
        rounded = Pair(pair.ours, quietly(np.astype, pair.model, pair.ours.dtype))
        name = f"the result of step {len(self.trace) - 1}"
        self._expectations.append(partial(_compare, name, rounded, ulps=ulps, atol=atol))

    def keep(self, ours: xp.GPUArray, model: NDArray[Any]) -> Pair:
        self.pairs.append(pair := Pair(ours, model))
        self._made += 1
        self._names[id(pair)] = name = f"a{self._made}"
        self.note(f"{name} = {model.dtype}{list(model.shape)}")
        assert isinstance(ours, xp.GPUArray), f"{name} is a {type(ours)}"
        testing.assert_shape(ours, model.shape)
        testing.assert_dtype(ours, model.dtype)
        testing.assert_device(ours, self.device)
        return pair

    def namespace(self) -> Any:
        """Choose between our functions and NumPy's, which reach ours by its protocols."""
        return np if self.maybe("through NumPy", 4) else xp

    def apply(self, formula: Formula, *pairs: Pair) -> Pair:
        return self.keep(*both(formula, *pairs, through=self.namespace()))

    def pick(self, *, consume: bool = True) -> Pair:
        """Choose an array, most often a recent one, and sometimes drop its name."""
        age = min(self.rng.choice((0, 0, 1, 1, 2, 3, 5, 8)), len(self.pairs) - 1)
        pair = self.pairs[-1 - age]
        self.note(self._names[id(pair)])
        if consume and len(self.pairs) > 1 and self.maybe("dropped"):
            del self.pairs[-1 - age]
        return pair

    def nonempty(self, *, consume: bool = True) -> Pair:
        """Choose an array with at least one axis and one element."""
        pair = self.pick(consume=consume)
        if pair.model.size and pair.model.ndim:
            return pair
        return self.keep(*self.fresh(self.shape(), pair.model.dtype))

    def writable(self, pair: Pair | None = None) -> Pair:
        """Choose an array to write, and often leave a pending reader of what it holds now."""
        pair = pair or self.pick(consume=False)
        if not pair.model.flags.writeable:
            pair = self.keep(*copied(pair))
        if self.maybe("with a reader", 3):
            self.keep(*both(lambda m, x: x + x, pair))
        return pair

    def number(self, dtype: np.dtype[Any]) -> Any:
        if dtype.kind == "b":
            return self.choose(False, True)
        return self.between(1, 9) / 4 if dtype.kind in "fc" else self.between(1, 9)

    def shape(self) -> tuple[int, ...]:
        shape = [self.rng.choice(EXTENTS) for _ in range(self.rng.choice((1, 1, 2, 2, 2, 3, 3, 4)))]
        while math.prod(shape) > MAX_SIZE:
            shape.pop()
        return tuple(shape)

    def axis(self, pair: Pair) -> int:
        return self.between(-pair.model.ndim, pair.model.ndim - 1)

    def axes(self, pair: Pair) -> tuple[int, ...]:
        ndim = pair.model.ndim
        return self.note(tuple(self.rng.sample(range(ndim), self.rng.randint(0, ndim))))

    def fresh(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Pair:
        rng = np.random.default_rng(self.rng.randrange(1000))
        reach = self.rng.choice((20, SMALL, 2))
        re, im = rng.integers(-reach, reach, (2, *shape)) * (rng.random(shape) < 0.8)
        model = np.array(re + 1j * im if dtype.kind == "c" else re).astype(dtype)
        if dtype.kind in "iuf" and self.maybe("with extremes", 4):
            limits: Any = [np.nan, np.nan, np.inf, -np.inf, -0.0, 0.1]
            if dtype.kind != "f":
                limits = [np.iinfo(dtype).min, np.iinfo(dtype).max]
            chosen = rng.random(shape) < self.rng.choice((0.02, 0.3))
            np.copyto(model, rng.choice(np.array(limits, dtype), shape), where=chosen)
        return Pair(xp.asarray(model, device=self.device, copy=True), model)

    def partner(self, like: Pair, dtype: np.dtype[Any] | None = None) -> Pair:
        """Find an array that broadcasts to the shape of `like`, by default of its dtype."""
        shape, dtype = like.model.shape, like.model.dtype if dtype is None else dtype
        fitting = [
            pair
            for pair in reversed(self.pairs)
            if pair.model.ndim <= len(shape)
            and all(m in (1, n) for m, n in zip(pair.model.shape[::-1], shape[::-1], strict=False))
        ]
        if not fitting or self.rng.randrange(5) == 4:
            return self.fresh(self.note(tuple(self.rng.choice((n, n, 1)) for n in shape)), dtype)
        pair = self.rng.choice(fitting)
        self.note(self._names[id(pair)])
        return cast(pair, dtype)

    @rule(3)
    def create(self) -> None:
        shape, dtype = self.shape(), self.rng.choice(self.dtypes)
        if self.maybe("empty", 30):
            shape = (*shape[:-1], 0)
        how = self.choose("upload", "upload", "upload", "full", "arange", "eye")
        if how == "upload":
            self.keep(*self.fresh(shape, dtype))
        elif how == "full":
            value = self.number(dtype)
            ours = xp.full(shape, value, dtype=dtype, device=self.device)
            self.keep(ours, np.full(shape, value, dtype))
        elif how == "eye":
            rows, columns, k = shape[0], min(shape[-1], 65), self.between(-2, 2)
            ours = xp.eye(rows, columns, k=k, dtype=dtype, device=self.device)
            self.keep(ours, np.eye(rows, columns, k, dtype))
        else:
            ours = xp.reshape(xp.arange(math.prod(shape), device=self.device), shape)
            self.keep(*cast(Pair(ours, np.arange(math.prod(shape)).reshape(shape)), dtype))

    @rule(2)
    def forget(self) -> None:
        if len(self.pairs) > 1:
            self.note(self._names[id(self.pairs.pop(self.rng.randrange(len(self.pairs))))])

    @rule(4)
    def observe(self) -> None:
        how = self.choose("read", "read", "together", "all", "explain", "repr")
        if how == "explain":
            # Neither a plan nor a summary may disturb any value.
            with redirect_stdout(io.StringIO()):
                xp.explain(self.pick(consume=False).ours)
        elif how == "repr":
            repr(self.pick(consume=False).ours)
        elif how == "together":
            xp.synchronize(*(each.ours for each in self.pairs[-3:]))
        elif how == "all":
            xp.synchronize()
        else:
            self.check(self.pick(consume=False))


def _compare(name: str, pair: Pair, **bounds: float) -> None:
    try:
        testing.assert_close(xp.asnumpy(pair.ours), pair.model, **bounds)  # type: ignore[arg-type]
    except AssertionError as error:
        raise AssertionError(f"{name}: {error}") from None
