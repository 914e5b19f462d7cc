"""Utility functions."""

from conformance.checks import Chapter
from conformance.trial import NUMERIC, OMIT, Trial

CHAPTER = Chapter("utility")
check = CHAPTER.check


@check("all", "any")
def truth(t: Trial) -> None:
    x = t.array()
    t.call(x, axis=t.any_axes(x.ndim), keepdims=t.flag()).matches()


@check("diff")
def diff(t: Trial) -> None:
    x = t.array(NUMERIC, min_dims=1, max_size=10_007)
    axis, ends, length = t.axis(x.ndim), {}, 0
    for name in ("prepend", "append"):
        if t.pick(False, True):
            shape = list(x.shape)
            shape[axis] = t.extent(max_side=17)
            ends[name], length = t.array(x.dtype, tuple(shape)), length + shape[axis]
    n = t.pick(OMIT, t.integer(1, max(1, min(3, x.shape[axis] + length))))
    t.call(x, axis=OMIT if axis == -1 else axis, n=n, **ends).matches()
