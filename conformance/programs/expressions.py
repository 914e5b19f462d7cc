"""Rules for elementwise work, and for the rearrangements that fuse with it."""

import math
import operator
from typing import Any

import numpy as np

import arrayapi_gpu as xp
from arrayapi_gpu import testing
from conformance.programs.arrays import (
    MAX_SIZE,
    Formula,
    both,
    cast,
    flat,
    floating,
    numeric,
    quietly,
    real,
    small,
)
from conformance.programs.indexing import Indexing
from conformance.programs.steps import rule

_ORDERED = ("maximum", "minimum", "less", "greater_equal")
_BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor", "floor_divide", "remainder")
# The functions whose results are exact, by the kind of their operands.
_BINARY = {
    "b": ("logical_and", "logical_or", "logical_xor", "equal"),
    "c": ("add", "subtract", "multiply", "not_equal"),
    "f": ("add", "subtract", "multiply", "add", "multiply", "not_equal", *_ORDERED),
    **dict.fromkeys("iu", ("add", "subtract", "multiply", "equal", *_ORDERED, *_BITWISE)),
}
_UNARY = {
    "b": ("logical_not", "bitwise_invert"),
    "c": ("negative", "conj", "isfinite"),
    "f": ("negative", "abs", "sign", "square", "floor", "ceil", "trunc", "round", "isnan", "isinf"),
    **dict.fromkeys("iu", ("negative", "abs", "sign", "square", "bitwise_invert")),
}
# Ours, a reference, and the two's greatest distance in ULPs.
_INEXACT: dict[str, tuple[Any, Any, int]] = {
    "exp": (xp.exp, np.exp, 4),
    "sin": (xp.sin, np.sin, 5),
    "tanh": (xp.tanh, np.tanh, 6),
    "log": (xp.log, np.log, 4),
    "sqrt": (xp.sqrt, np.sqrt, 3),
    "erf": (xp.special.erf, np.vectorize(math.erf, [float]), 17),
}
_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap", "maximum")
_DRAWS: dict[str, Formula] = {
    "random": lambda rng, shape: rng.random(shape, xp.float32),
    "uniform": lambda rng, shape: rng.uniform(-3, 5, shape, dtype=xp.float32),
    "integers": lambda rng, shape: rng.integers(-9, 3 << 30, shape),
    "bytes": lambda rng, shape: rng.integers(0, 7, shape, xp.uint8),
    "permutation": lambda rng, shape: rng.permutation(math.prod(shape)),
}


class Expressions(Indexing):
    @rule(6)
    def combine(self) -> None:
        left = self.pick()
        name, pairs = self.choose(*_BINARY[left.kind]), [left, self.partner(left)]
        if name == "multiply" and left.kind == "c":
            # NumPy's complex product may round once where ours rounds twice.
            pairs = [small(each) for each in pairs]
        if self.maybe("swapped"):
            pairs.reverse()
        self.apply(lambda m, x, y: getattr(m, name)(x, y), *pairs)

    @rule()
    def scale(self) -> None:
        """Call the functions that are exact, or defined, only for some second operands."""
        left = numeric(real(self.pick()))
        right = self.partner(left)
        if left.kind == "f":
            # The sign of a zero is not always defined, as in ``maximum(-0.0, 0.0)``.
            self.apply(lambda m, x, y: x / m.where(y == 0, 3, y), left, right)
        else:
            name = self.choose("bitwise_left_shift", "bitwise_right_shift", "pow")
            self.apply(lambda m, x, y: getattr(m, name)(x, y % 8), left, right)

    @rule()
    def promote(self) -> None:
        left = self.pick()
        dtypes = [d for d in self.dtypes if np.result_type(d, left.model) in self.dtypes]
        pairs = [left, self.partner(left, self.choose(*dtypes))]
        if any(each.kind == "c" for each in pairs):
            # Complex arrays stay finite.
            pairs = [small(cast(each, xp.int8) if each.kind in "iu" else each) for each in pairs]
        self.apply(lambda m, x, y: x + y, *pairs)

    @rule(2)
    def transform(self) -> None:
        pair = self.pick()
        name = self.choose(*_UNARY[pair.kind])
        self.apply(lambda m, x: getattr(m, name)(x), pair)

    @rule(2)
    def approximate(self) -> None:
        ours, model = floating(real(self.pick()))
        function, reference, ulps = self.choose_from(_INEXACT)
        # An array has one value: what the function gives on its own, it must give when fused.
        alone = xp.asnumpy(function(xp.asarray(model, device=self.device, copy=True)))
        wanted = quietly(np.astype, quietly(reference, model.astype(np.longdouble)), model.dtype)
        testing.assert_close(alone, wanted, ulps=ulps)
        self.keep(function(ours), alone.copy())

    @rule(3)
    def iterate(self) -> None:
        pair, turns = numeric(real(self.pick())), self.choose(1, 1, 2, 5, 70)
        # Division is dear, which changes what is stored.
        scale = getattr(operator, self.choose("mul", "truediv" if pair.kind == "f" else "floordiv"))
        for turn in range(turns):
            pair = both(lambda m, x, turn=turn: scale(x, turn % 3 + 1) - turn, pair)
        self.keep(*pair)

    @rule(2)
    def select(self) -> None:
        first = self.pick()
        test, other = real(self.partner(first)), self.partner(first)
        if first.kind in "iuf" and self.maybe("clip", 3):
            self.apply(lambda m, x: m.clip(x, 1, 7), first)
        else:
            self.apply(lambda m, t, x, y: m.where(t > 1, x, y), test, first, other)

    @rule(2)
    def convert(self) -> None:
        self.keep(*cast(self.pick(), self.rng.choice(self.dtypes)))

    @rule(2)
    def outer(self) -> None:
        pair = numeric(self.pick())
        if pair.model.ndim in (1, 2) and pair.model.size * len(pair.model) <= MAX_SIZE:
            self.apply(lambda m, x: x[:, None] - x[None], pair)

    @rule(2)
    def roll(self) -> None:
        pair = self.pick()
        shift, axis = self.between(-20, 20), self.axes(pair) or None
        self.apply(lambda m, x: m.roll(x, shift, axis=axis), pair)

    @rule(3)
    def stencil(self) -> None:
        pair = numeric(self.pick())
        first, second = self.regions(pair, 2)
        self.apply(lambda m, x: x[first] - x[second], pair)

    @rule(3)
    def rearrange(self) -> None:
        pair = self.nonempty()
        axis, k, other = self.axis(pair), self.between(-2, 2), self.partner(pair)
        formulas: dict[str, Formula] = {"diff": lambda m, x, y: m.diff(x, axis=axis)}
        if pair.model.ndim > 1:
            formulas["tril"] = lambda m, x, y: m.tril(x, k=k)
            formulas["triu"] = lambda m, x, y: m.triu(x, k=k)
        if 3 * pair.model.size <= MAX_SIZE and pair.model.ndim < 5:
            formulas |= {
                "concat": lambda m, x, y: m.concat([x, m.flip(x), x + y], axis=axis),
                "stack": lambda m, x, y: m.stack([x, m.broadcast_to(y, x.shape)], axis=axis),
                "tile": lambda m, x, y: m.tile(x, (2,)),
                "repeat": lambda m, x, y: m.repeat(x, 3, axis=axis),
            }
        self.apply(self.choose_from(formulas), pair, other)

    @rule()
    def repeat_unevenly(self) -> None:
        line = flat(self.pick()).at(slice(MAX_SIZE // 3))
        self.apply(lambda m, x, n: m.repeat(x, n % 4), line, cast(line, xp.int64))

    @rule()
    def pad(self) -> None:
        pair, mode = self.nonempty(), self.choose(*_PAD_MODES)
        widths = (self.between(0, 7), self.between(0, 3))
        if math.prod(n + sum(widths) for n in pair.model.shape) <= MAX_SIZE:
            self.apply(
                lambda m, x: m.pad(x, widths, mode), real(pair) if mode == "maximum" else pair
            )

    @rule()
    def sample(self) -> None:
        shape, seed = self.pick(consume=False).model.shape, self.between(0, 9)
        ours, eager = (xp.random.default_rng(seed, device=each) for each in (self.device, "host"))
        # The second draw starts where the first, still pending, ends.
        for _ in range(self.between(1, 2)):
            draw = self.choose_from(_DRAWS)
            self.keep(draw(ours, shape), xp.asnumpy(draw(eager, shape)))
