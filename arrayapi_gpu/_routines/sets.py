"""Distinct elements and membership, by value: NaN equals nothing, and -0.0 equals 0.0."""

import math

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import apply, full, in_dtype, reduce, reshape
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines.compaction import compress, flat_nonzero
from arrayapi_gpu._routines.extrema import integer_bounds
from arrayapi_gpu._routines.gather import gather, scatter
from arrayapi_gpu._routines.scan import scan
from arrayapi_gpu._routines.search import searchsorted
from arrayapi_gpu._routines.sort import sort, sort_with_order

# Comparing with this many candidates, which fuses, is faster than any search.
_FEW = 16
# Clearing this much of a lookup table takes far less time than one search.
_TABLE_BYTES_PER_ELEMENT = 8


class Groups:
    """The equal elements of an array, in ascending order. `with_order` allows for positions."""

    def __init__(self, x: Tensor, *, with_order: bool) -> None:
        self._shape, self._size, self._device = x.shape, math.prod(x.shape), x.device
        flat = _flatten(x)
        if with_order:
            self._sorted, self._order = sort_with_order(flat)
        else:
            self._sorted = sort(flat, 0)
        # Whether each sorted element opens a group.
        self._opens = apply(table.NOT_EQUAL, self._sorted, _roll(self._sorted, 1))
        self._opens.select([range(self._size)[:1]]).assign(True)

    def values(self) -> Tensor:
        return compress(self._sorted, self._opens)

    def counts(self) -> Tensor:
        starts = flat_nonzero(self._opens)
        gaps = apply(table.SUBTRACT, _roll(starts, -1), starts)
        # The last gap runs back to 0.
        wrapped = apply(table.LESS_EQUAL, gaps, 0)
        return apply(table.WHERE, wrapped, apply(table.ADD, gaps, self._size), gaps)

    def first_positions(self) -> Tensor:
        return compress(self._order, self._opens).astype(dt.int64)

    def inverse(self) -> Tensor:
        """Return the number of each element's group, in the array's shape."""
        numbers = apply(table.SUBTRACT, scan(table.SUM, self._opens, 0, dt.int64), 1)
        result = type(numbers).empty(self._device, (self._size,), dt.int64)
        scatter(result, 0, [self._order], numbers, distinct=True)
        return reshape(result, self._shape)


def isin(x: Tensor, candidates: Tensor) -> Tensor:
    """Return whether each element of `x` equals one of `candidates`."""
    dispatch.check_same_device("isin", x, candidates)
    if 0 in x.shape or 0 in candidates.shape:
        return full(x.device, x.shape, False, dt.bool_)
    dtype = dispatch.fit(dt.promote((x.dtype, candidates.dtype)), x.device)
    if dtype.kind == "f" and x.dtype.kind in "iu" and candidates.dtype.kind in "iu":
        # No dtype holds both uint64 and signed values, but those in common have the same bits.
        signed = x.astype(dt.int64)
        found = isin(signed, candidates.astype(dt.int64))
        return apply(table.LOGICAL_AND, found, apply(table.GREATER_EQUAL, signed, 0))
    queries, candidates = (_flatten(in_dtype(each, dtype)) for each in (x, candidates))
    return reshape(_find(queries, candidates), x.shape)


def _find(queries: Tensor, candidates: Tensor) -> Tensor:
    (count,), (length,) = queries.shape, candidates.shape
    if length <= _FEW:
        equal = apply(table.EQUAL, reshape(candidates, (length, 1)), queries)
        return reduce(table.ANY, equal, (0,), False, dt.bool_)
    if count <= _FEW:
        equal = apply(table.EQUAL, reshape(queries, (count, 1)), candidates)
        return reduce(table.ANY, equal, (1,), False, dt.bool_)
    if queries.dtype.kind in "biu":
        low, high = integer_bounds(candidates)
        if high - low < _TABLE_BYTES_PER_ELEMENT * (count + length):
            return _look_up(queries, candidates, low, high - low + 1)
    ordered = sort(candidates, 0)
    places = searchsorted(ordered.select([range(length - 1)]), queries, "left", None)
    return apply(table.EQUAL, gather(ordered, 0, [places]), queries)


def _look_up(queries: Tensor, candidates: Tensor, low: int, span: int) -> Tensor:
    def slots(x: Tensor) -> Tensor:
        # Values below `low` wrap round, and share the last slot with those above the span.
        offsets = apply(table.SUBTRACT, x.astype(dt.uint64), low % 2**64)
        return apply(table.MINIMUM, offsets, span).astype(dt.int32 if span < 2**31 else dt.int64)

    present = full(queries.device, (span + 1,), False, dt.bool_)
    scatter(present, 0, [slots(candidates)], full(queries.device, (), True, dt.bool_))
    return gather(present, 0, [slots(queries)])


def _flatten(x: Tensor) -> Tensor:
    return reshape(x, (math.prod(x.shape),))


def _roll(x: Tensor, shift: int) -> Tensor:
    return x.roll((shift % x.shape[0],)) if x.shape[0] > 1 else x
