"""Sorting functions. NaN counts as the greatest value, as in NumPy."""

import numpy as np

from arrayapi_gpu import testing
from conformance.checks import Chapter
from conformance.trial import OMIT, REAL, Trial

CHAPTER = Chapter("sorting")


@CHAPTER.check("sort", "argsort")
def sort(t: Trial) -> None:
    x = t.array(REAL, min_dims=1)
    axis, descending, stable = t.axis(x.ndim), t.flag(), t.flag()
    got = t.call(x, axis=OMIT if axis == -1 else axis, descending=descending, stable=stable).value
    # Ranks can be negated, which neither NaN nor the least integer can.
    ranks = np.unique(x.model, return_inverse=True)[1].reshape(x.shape)
    order = np.argsort(-ranks if descending is True else ranks, axis, stable=True)
    expected = np.take_along_axis(x.model, order, axis)
    if t.name == "sort":
        t.expect(got, expected)
    elif stable is not False:
        t.expect(got, order, t.index_dtype)
    else:
        t.expect_form(got, x.shape, t.index_dtype)
        positions = testing.to_numpy(got).astype(order.dtype)
        testing.assert_equal(np.sort(positions, axis), np.sort(order, axis))
        testing.assert_equal(np.take_along_axis(x.model, positions, axis), expected)
