"""Searching functions."""

from typing import Any

import numpy as np

from conformance.checks import Chapter
from conformance.trial import OMIT, REAL, Trial

CHAPTER = Chapter("searching")
check = CHAPTER.check


@check("argmax", "argmin")
def extreme_position(t: Trial) -> None:
    x = t.array(REAL, min_side=1)
    axis = t.pick(OMIT, None, *[t.axis(x.ndim)] * 3 if x.ndim else ())
    t.call(x, axis=axis, keepdims=t.flag()).matches(dtype=t.index_dtype)


@check("count_nonzero")
def count_nonzero(t: Trial) -> None:
    x = t.array()
    t.call(x, axis=t.any_axes(x.ndim), keepdims=t.flag()).matches(dtype=t.index_dtype)


@check("nonzero")
def nonzero(t: Trial) -> None:
    x = t.array()
    if x.ndim:
        t.call(x).matches(dtype=t.index_dtype)
    else:
        t.expect_error(Exception, lambda: t.call(x))


@check("searchsorted")
def searchsorted(t: Trial) -> None:
    x = t.array(REAL, min_dims=1, max_dims=1)
    sorter: Any = OMIT
    if t.pick(True, False):
        x = t.holding(np.sort(x.model))
    else:
        sorter = t.holding(np.argsort(x.model), t.index_dtype)
    wanted = t.pick(t.array(x.dtype, max_size=10_007), t.scalar(x.dtype))
    result = t.call(x, wanted, side=t.pick(OMIT, "right", "left"), sorter=sorter)
    result.matches(
        lambda x1, x2, **options: np.searchsorted(x1, np.asarray(x2, x.dtype), **options),
        dtype=t.index_dtype,
    )


@check("where")
def where(t: Trial) -> None:
    shape, dtype = t.shape(), t.dtype()
    condition, x1 = t.array("b", t.broadcastable(shape)), t.array(dtype, shape)
    x2 = t.pick(t.array(t.dtype(partner=dtype), t.broadcastable(shape)), t.scalar(dtype))
    t.call(condition, *t.pick((x1, x2), (x2, x1))).matches(signed_zeros=True)
