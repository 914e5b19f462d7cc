"""Manipulation functions."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from conformance.checks import Chapter
from conformance.trial import INTEGER, OMIT, Trial

CHAPTER = Chapter("manipulation")
check = CHAPTER.check


@check("broadcast_arrays")
def broadcast_arrays(t: Trial) -> None:
    shape = t.shape()
    result = t.call(*(t.array(shape=t.broadcastable(shape)) for _ in range(t.integer(1, 3))))
    t.expect(result.value, tuple(result.reference()))


@check("broadcast_shapes")
def broadcast_shapes(t: Trial) -> None:
    shape = t.shape()
    result = t.call(*(t.broadcastable(shape) for _ in range(t.integer(0, 3))))
    assert result.value == result.reference(), f"got {result.value}"
    t.expect_error(ValueError, lambda: t.call((*shape, 2), (3,)))


@check("broadcast_to")
def broadcast_to(t: Trial) -> None:
    shape = t.shape()
    t.call(t.array(shape=t.broadcastable(shape)), shape).matches()


@check("concat", "stack")
def join(t: Trial) -> None:
    stacked = t.name == "stack"
    first = t.array(min_dims=0 if stacked else 1, max_size=4099)
    axis = t.pick(OMIT, t.axis(first.ndim + stacked), *[None] if not stacked else ())
    other, arrays = t.dtype(partner=first.dtype), [first]
    for _ in range(t.pick(1, 0, 2, 5)):
        shape = list(first.shape)
        if not stacked:
            shape[axis if isinstance(axis, int) else 0] = t.extent(max_side=33)
        arrays.append(t.array(t.pick(first.dtype, other), tuple(shape)))
    t.call(t.pick(arrays, tuple(arrays)), axis=axis).matches()


@check("stack of thousands", max_examples=1)
def stack_many(t: Trial) -> None:
    rows = np.arange(6000, dtype=np.int32).reshape(-1, 3)
    t.expect(t.xp.stack([t.xp.asarray(row, device=t.device) for row in rows]), rows)


@check("expand_dims")
def expand_dims(t: Trial) -> None:
    x, count = t.array(), t.pick(1, 2, 3)
    axes = t.axes(x.ndim + count, min_count=count)[:count]
    t.call(x, axis=t.pick(axes[0], axes) if count == 1 else axes).matches()
    t.expect_error(IndexError, lambda: t.call(x, axis=x.ndim + 1))


@check("squeeze")
def squeeze(t: Trial) -> None:
    shape = t.shape(min_dims=1)
    axes = t.axes(len(shape), min_count=1)
    x = t.array(shape=tuple(1 if {i, i - len(shape)} & {*axes} else n for i, n in enumerate(shape)))
    t.call(x, axis=t.pick(axes[0], axes)).matches()
    t.expect_error(ValueError, lambda: t.call(t.array(shape=(2, 1)), axis=0))


@check("flip")
def flip(t: Trial) -> None:
    x = t.array()
    t.call(x, axis=t.any_axes(x.ndim)).matches()


@check("moveaxis")
def moveaxis(t: Trial) -> None:
    x = t.array(min_dims=1)
    source = t.axes(x.ndim, min_count=1)
    destination = t.axes(x.ndim, min_count=x.ndim)[: len(source)]
    t.call(x, *t.pick((source, destination), (source[0], destination[0]))).matches()


@check("permute_dims")
def permute_dims(t: Trial) -> None:
    x = t.array()
    t.call(x, t.axes(x.ndim, min_count=x.ndim)).matches()


@check("repeat")
def repeat(t: Trial) -> None:
    x = t.array(max_size=10_007)
    axis = t.pick(OMIT, None, *[t.axis(x.ndim)] * 2 if x.ndim else ())
    side = x.shape[axis] if isinstance(axis, int) else x.model.size
    counts = t.rng().integers(0, t.pick(4, 2, 18), t.pick(side, side, 1))
    repeats: Any = t.pick(t.holding(counts, t.dtype(INTEGER)), t.integer(0, 5))
    result = t.call(x, repeats, axis=axis)
    result.matches(lambda array, n, **options: np.repeat(array, np.intp(n), **options))


@check("reshape")
def reshape(t: Trial) -> None:
    x = t.array()
    sides = list(t.draw(st.permutations(x.shape)))
    cut = t.integer(0, len(sides))
    shape = [math.prod(sides[:cut]), *sides[cut:]]
    if x.model.size and t.pick(False, True):
        shape[t.axis(len(shape))] = -1
    result = t.call(x, tuple(shape), copy=t.pick(OMIT, None, True))
    t.expect(result.value, x.model.reshape(shape))


@check("roll")
def roll(t: Trial) -> None:
    x = t.array(min_dims=1)
    axes = t.axes(x.ndim, min_count=1)
    shifts = tuple(t.integer(-300, 300) for _ in axes)
    forms: list[Any] = [(shifts[0], OMIT), (shifts[0], axes[0]), (shifts[0], axes), (shifts, axes)]
    shift, axis = t.pick(*forms)
    t.call(x, shift, axis=axis).matches()


@check("tile")
def tile(t: Trial) -> None:
    counts = tuple(t.pick(2, 1, 3, 0) for _ in range(t.pick(1, 2, 3, 0)))
    t.call(t.array(max_size=4099), counts).matches()


@check("unstack")
def unstack(t: Trial) -> None:
    shape = list(t.shape(min_dims=1, max_size=4099))
    axis = t.axis(len(shape))
    shape[axis] = t.extent(max_side=17)
    t.call(t.array(shape=tuple(shape)), axis=axis or OMIT).matches()
