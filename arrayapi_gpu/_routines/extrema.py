"""The positions of maxima and minima, and the bounds of integers."""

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
    counter = dt.int32 if extent < 2**31 else dt.int64
    if x.dtype.kind == "f" and counter is dt.int32:
        at = positions(x.device, x.shape, axis, dt.int32 if x.dtype is dt.float32 else dt.int64)
        entries = apply(table.ENTRY, at, x if extreme is table.MAX else apply(table.NEGATIVE, x))
        best = reduce(table.ARGMAX, entries, (axis,), keepdims, entries.dtype)
        return apply(table.ENTRY_POSITION, best).astype(dt.int64)
    # An entry has no room for these, so all but booleans are read twice.
    is_bool = x.dtype is dt.bool_
    wanted = extreme is table.MAX if is_bool else reduce(extreme, x, (axis,), True, x.dtype)
    found = apply(table.LOGICAL_OR, apply(table.EQUAL, x, wanted), apply(table.ISNAN, x))
    nowhere = table.FIRST.identity(counter)
    candidates = apply(table.WHERE, found, positions(x.device, x.shape, axis, counter), nowhere)
    first = reduce(table.FIRST, candidates, (axis,), keepdims, counter)
    if is_bool:
        first = apply(table.WHERE, apply(table.EQUAL, first, nowhere), 0, first)
    return first.astype(dt.int64)


def integer_bounds(x: Tensor) -> tuple[int, int]:
    """Read back the lowest and the highest element."""
    axes = tuple(range(len(x.shape)))
    low, high = (reduce(each, x, axes, False, x.dtype) for each in (table.MIN, table.MAX))
    return int(low.to_host()), int(high.to_host())
