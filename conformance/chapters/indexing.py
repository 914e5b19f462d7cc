"""Indexing, to get and to set, and the indexing functions."""

import operator
from typing import Any

import numpy as np
from hypothesis import strategies as st

from conformance.checks import Chapter
from conformance.trial import OMIT, WRITABLE, Operand, Shape, Trial

CHAPTER = Chapter("indexing")
check = CHAPTER.check


def _slice(t: Trial, side: int) -> slice:
    """Draw a slice within the bounds that the standard requires to work."""
    step = t.pick(None, -1, 2, 1, -3, 17)
    start = t.draw(st.none() | st.integers(-side, max(side - 1, 0)))
    backwards = step is not None and step < 0
    low, high = (-side - 1, max(side - 1, 0)) if backwards else (-side, side)
    return slice(start, t.draw(st.none() | st.integers(low, high)), step)


def _basic_key(t: Trial, shape: Shape, new_axes: bool) -> Any:
    key: list[Any] = [t.pick(_slice(t, n), *[t.axis(n)] if n else ()) for n in shape]
    if t.pick(False, True):
        start = t.integer(0, len(key))
        key[start : t.integer(start, len(key))] = [...]
    for _ in range(t.pick(0, 0, 1, 2) * new_axes):
        key.insert(t.integer(0, len(key)), None)
    return key[0] if len(key) == 1 else tuple(key)


def _mask(t: Trial, shape: Shape) -> Operand:
    return t.array("b", shape[: t.pick(len(shape), t.integer(0, len(shape)))])


@check("array.__getitem__ with slices")
def get_basic(t: Trial) -> None:
    x = t.array()
    t.apply(operator.getitem, x, _basic_key(t, x.shape, True)).matches(operator.getitem)


@check("array.__getitem__ with a mask")
def get_masked(t: Trial) -> None:
    x = t.array()
    t.apply(operator.getitem, x, _mask(t, x.shape)).matches(operator.getitem)


@check("array.__getitem__ with integer arrays")
def get_gathered(t: Trial) -> None:
    x, shape = t.array(min_dims=1, min_side=1), t.shape(max_dims=3, max_size=4099)
    key: list[Any] = [t.indices(t.broadcastable(shape), n, t.index_dtype) for n in x.shape]
    key[1:] = [t.pick(each, t.axis(n)) for each, n in zip(key[1:], x.shape[1:], strict=True)]
    t.apply(operator.getitem, x, tuple(key)).matches(operator.getitem)


@check("array.__setitem__ with slices", "array.__setitem__ with a mask")
def put(t: Trial) -> None:
    x = t.array(layouts=WRITABLE)
    key: Any = _mask(t, x.shape) if "mask" in t.name else _basic_key(t, x.shape, False)
    model_key, expected = getattr(key, "model", key), x.model.copy()
    shape = t.broadcastable(np.shape(expected[model_key]))
    value = t.pick(t.array(x.dtype, shape), t.scalar(x.dtype))
    expected[model_key] = getattr(value, "model", value)
    t.mutate(operator.setitem, x, key, value)
    t.expect_holds(x, expected, "the assignment went wrong")


@check("take")
def take(t: Trial) -> None:
    x = t.array(min_dims=1, max_size=4099)
    axis = t.axis(x.ndim)
    side = x.shape[axis]
    count = t.extent(max_side=2**17 * side // max(x.model.size, side, 1) if side else 0)
    result = t.call(x, t.indices((count,), side), axis=t.pick(axis, OMIT) if x.ndim == 1 else axis)
    result.matches(lambda array, indices, **_: np.take(array, indices.astype(np.intp), axis))


@check("take_along_axis")
def take_along_axis(t: Trial) -> None:
    shape = t.shape(min_dims=1, max_size=4099)
    axis = t.axis(len(shape))
    own, picked = ([t.pick(n, n, 1) for n in shape] for _ in range(2))
    own[axis], picked[axis] = shape[axis], t.extent(max_side=33 if shape[axis] else 0)
    x, indices = t.array(shape=tuple(own)), t.indices(tuple(picked), shape[axis])
    result = t.call(x, indices, axis=OMIT if axis == -1 else axis)
    t.expect(result.value, np.take_along_axis(x.model, indices.model.astype(np.intp), axis))
