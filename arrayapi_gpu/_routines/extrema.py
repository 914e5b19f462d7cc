"""The positions of maxima and minima."""

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph.dispatch import apply, positions, reduce
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import Reduction, table


def locate(extreme: Reduction, x: Tensor, axis: int, keepdims: bool) -> Tensor:
    """Find the first NaN along `axis` or, if there is none, the first `extreme`."""
    extent = x.shape[axis]
    if extent == 0 or x.dtype.kind == "c":
        # Let the reduction say what is wrong.
        reduce(extreme, x, (axis,), keepdims, x.dtype)
    if isinstance(x, EagerTensor):
        function = getattr(x.xp, "arg" + extreme.name)
        return EagerTensor(x.device, function(x.array, axis=axis, keepdims=keepdims))
    best = reduce(extreme, x, (axis,), True, x.dtype)
    found = apply(table.LOGICAL_OR, apply(table.EQUAL, x, best), apply(table.ISNAN, x))
    counter = dt.int32 if extent < 2**31 else dt.int64
    candidates = apply(table.WHERE, found, positions(x.device, x.shape, axis, counter), extent)
    return reduce(table.MIN, candidates, (axis,), keepdims, counter).astype(dt.int64)
