"""Set functions. The order of unique values is left open, and every NaN is distinct."""

import numpy as np

from arrayapi_gpu import testing
from conformance.checks import Chapter
from conformance.trial import INTEGER, Trial

CHAPTER = Chapter("sets")
check = CHAPTER.check

_FIELDS = {
    "unique_values": (),
    "unique_counts": ("values", "counts"),
    "unique_inverse": ("values", "inverse_indices"),
    "unique_all": ("values", "indices", "inverse_indices", "counts"),
}


@check(*_FIELDS)
def unique(t: Trial) -> None:
    x, names = t.array(), _FIELDS[t.name]
    result, flat = t.call(x), x.model.ravel()
    arrays = result.fields(*names) if names else [testing.to_numpy(result.value)]
    got = dict(zip(names or ["values"], arrays, strict=True))
    values, first, counts = np.unique(flat, return_index=True, return_counts=True, equal_nan=False)
    for name, array in got.items():
        testing.assert_shape(array, x.shape if name == "inverse_indices" else values.shape)
        testing.assert_dtype(array, x.dtype if name == "values" else t.index_dtype)
    # Sorted, the numbers come first and in one order; the NaNs follow in any.
    order, numbers = np.argsort(got["values"]), np.count_nonzero(values == values)
    testing.assert_equal(got["values"][order], values)
    if "counts" in got:
        testing.assert_equal(got["counts"][order], counts.astype(t.index_dtype))
    if "indices" in got:
        indices = got["indices"].astype(first.dtype)
        testing.assert_equal(flat[indices], got["values"])
        testing.assert_equal(np.sort(indices), np.sort(first))
    if "inverse_indices" in got:
        inverse = got["inverse_indices"]
        testing.assert_equal(got["values"][inverse], x.model)
        distinct = np.unique(inverse.ravel()[flat != flat]).size
        assert distinct == values.size - numbers, "NaNs share an inverse index"


@check("isin")
def isin(t: Trial) -> None:
    x1 = t.array(INTEGER)
    x2 = t.array(t.dtype(INTEGER, partner=x1.dtype), max_size=10_007)
    operands = t.pick((x1, x2), (x1, x2), (x1, t.scalar(x1.dtype)), (t.scalar(x2.dtype), x2))
    result = t.call(*operands, invert=t.flag())
    common = result.reference(lambda a, b, **_: np.result_type(a, b))
    result.matches(lambda a, b, **how: np.isin(np.array(a, common), np.array(b, common), **how))
