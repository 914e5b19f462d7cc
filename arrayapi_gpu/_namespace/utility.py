"""The standard's utility functions."""

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_count
from arrayapi_gpu._array import GPUArray, equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._layout import AxisLike, as_axis
from arrayapi_gpu._namespace.conversion import asarray
from arrayapi_gpu._namespace.manipulation import broadcast_to, concat
from arrayapi_gpu._namespace.statistical import fold
from arrayapi_gpu._ops import table


def all(x: GPUArray, /, *, axis: AxisLike = None, keepdims: bool = False) -> GPUArray[np.bool_]:
    """Return whether every element is true."""
    return fold(table.ALL, x, axis, keepdims, dt.bool_)


def any(x: GPUArray, /, *, axis: AxisLike = None, keepdims: bool = False) -> GPUArray[np.bool_]:
    """Return whether some element is true."""
    return fold(table.ANY, x, axis, keepdims, dt.bool_)


@shortcut(equivalents.diff)
def diff(
    x: GPUArray,
    /,
    *,
    axis: int = -1,
    n: int = 1,
    prepend: GPUArray | None = None,
    append: GPUArray | None = None,
) -> GPUArray:
    """Return the differences between neighbours along `axis`, taken `n` times over."""
    x = wrap(tensor_of(x))
    axis = as_axis(axis, x.ndim)
    if (n := as_count(n, "n")) == 0:
        return x.__copy__()
    if prepend is not None or append is not None:
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        pieces = [
            each if isinstance(each, GPUArray) else asarray(each, device=x.device)
            for each in (prepend, x, append)
            if each is not None
        ]
        x = concat([each if each.ndim else broadcast_to(each, edge) for each in pieces], axis=axis)
    before = (slice(None),) * axis
    if n >= x.shape[axis] or not x.size:
        return x[*before, n:].__copy__()
    for _ in range(n):
        later, earlier = x[*before, 1:], x[*before, :-1]
        x = later != earlier if x.dtype is dt.bool_ else later - earlier
    return x
