"""Stable sorting where the elements are in host memory, built on NumPy's unstable sort.

That sort is vectorized, and many times faster than NumPy's stable sort and argsort.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType, Promotable
from arrayapi_gpu._graph.dispatch import apply, positions, update
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu._routines.extrema import integer_bounds
from arrayapi_gpu._routines.gather import gather_along
from arrayapi_gpu._routines.launching import on_host, read_in_place
from arrayapi_gpu._routines.threads import in_threads, thread_count

# Below this many elements one call to NumPy's stable functions is as fast as anything.
_SMALL = 4096
# From this length on, the radix sort that NumPy has for narrow integers is worth its counters.
_RADIX_LENGTH = 256


def sort_rows(x: Tensor) -> Tensor:
    """Sort each row of a matrix."""
    if _stable_is_fast(x, radix_bytes=1):
        return on_host(partial(np.sort, kind="stable"), x)[0]
    if x.dtype.kind == "c":
        return gather_along(x, argsort_rows(x), 1, x.shape)
    result, rows = _copy_for_numpy(x)
    _sort_in_place(rows, thread_count(x.device, rows.size))
    if x.dtype.kind == "f":
        _restore_ties(rows, x)
    return result


def partition_rows(x: Tensor, *places: int) -> Tensor:
    """Put the elements that belong at `places` of each row there, and the lower ones before."""
    result, rows = _copy_for_numpy(x)
    pieces = np.array_split(rows, min(thread_count(x.device, rows.size), len(rows)))
    in_threads(lambda some: some.partition(places), pieces)
    return result


def _copy_for_numpy(x: Tensor) -> tuple[Tensor, NDArray[Any]]:
    copy = type(x).empty(x.device, x.shape, x.dtype)
    if isinstance(x, LazyTensor) and x.storage.node.stored and x.layout.is_dense():
        # Beside the sort this takes no time, and it leaves no kernel to compile.
        rows = copy.to_host(share=True)
        read_in_place(partial(np.copyto, rows), x)
        return copy, rows
    copy.assign(x)
    return copy, copy.to_host(share=True)


def argsort_rows(x: Tensor) -> Tensor:
    """Return the positions that sort each row of a matrix.

    Each key is packed into a word above its position, so that no two words of a row tie.
    """
    if _stable_is_fast(x, radix_bytes=2):
        return on_host(partial(np.argsort, kind="stable"), x)[0]
    keys, is_complex = x, x.dtype.kind == "c"
    if is_complex:
        keys = apply(table.WHERE, apply(table.ISNAN, x), math.nan, apply(table.REAL, x))
    if keys.dtype.kind == "f":
        keys = apply(_INTEGER_KEY, keys)
    position_bits = (x.shape[1] - 1).bit_length()
    low, high = _key_bounds(keys)
    dropped_bits = max(0, (high - low).bit_length() + position_bits - 64)
    words = _pack(keys, low, dropped_bits, position_bits)
    rows = words.to_host(share=True)
    _sort_in_place(rows, thread_count(x.device, rows.size))
    if dropped_bits or is_complex:
        _settle_near_ties(rows, x.to_host(share=True), position_bits)
    # While NumPy can reach the words, nothing that reads them could fuse.
    del rows
    return apply(table.BITWISE_AND, words, (1 << position_bits) - 1).astype(dt.int64)


def _stable_is_fast(x: Tensor, radix_bytes: int) -> bool:
    by_radix = x.dtype.itemsize <= radix_bytes and x.shape[1] >= _RADIX_LENGTH
    return by_radix or math.prod(x.shape) < _SMALL


def _sort_in_place(rows: NDArray[Any], threads: int) -> None:
    pieces = np.array_split(rows, min(threads, len(rows)))
    # Too few rows are cut at their medians, after which the halves need no merging.
    while len(pieces) < threads:
        pieces = [half for halves in in_threads(_halve, pieces) for half in halves]
    in_threads(np.ndarray.sort, pieces)


def _halve(rows: NDArray[Any]) -> list[NDArray[Any]]:
    middle = rows.shape[1] // 2
    rows.partition(middle)
    return [rows[:, :middle], rows[:, middle:]]


def _restore_ties(rows: NDArray[Any], x: Tensor) -> None:
    """Put zeros and NaNs, the only ties that can be told apart, back as they were in `x`."""
    if _has_zero(rows):
        source = x.to_host(share=True)
        # As an integer, -0.0 is the lowest of all.
        bits = source.view(f"i{source.itemsize}")
        if bits.min() == np.iinfo(bits.dtype).min:
            rows[rows == 0] = source[source == 0]
    if np.isnan(rows[:, -1]).any():
        source = x.to_host(share=True)
        rows[np.isnan(rows)] = source[np.isnan(source)]


def _has_zero(rows: NDArray[Any]) -> bool:
    if len(rows) > 1:
        # `all` casts to bool, which warns of a signalling NaN.
        return bool((rows == 0).any())
    return bool(rows[0].take(rows[0].searchsorted(rows.dtype.type(0)), mode="clip") == 0)


def _key_rule(operands: tuple[Promotable, ...]) -> tuple[DType, ...]:
    dtype = dt.promote(operands)
    return dtype, dt.as_dtype(f"i{dtype.itemsize}")


def _eager_key(xp: Any, x: NDArray[Any]) -> NDArray[Any]:
    bits = x.view(f"i{x.itemsize}")
    highest = np.iinfo(bits.dtype).max
    keys: NDArray[Any] = bits & highest
    signs = bits >> (8 * x.itemsize - 1)
    keys ^= signs
    keys -= signs
    keys[np.isnan(x)] = highest
    return keys


# Integers in the order of the floats: the bits of the magnitude, with the sign. NaNs are highest.
_INTEGER_KEY = Op(
    "integer_key",
    _key_rule,
    {"f": "$a != $a ? as_$I(~($U)0 >> 1) : $a < ($T)0 ? -as_$I(fabs($a)) : as_$I(fabs($a))"},
    3,
    _eager_key,
)


def _key_bounds(keys: Tensor) -> tuple[int, int]:
    if keys.dtype.itemsize < 8:
        limits = np.iinfo(dt.int32 if keys.dtype.kind == "i" else dt.uint32)
        return limits.min, limits.max
    return integer_bounds(keys)


def _pack(keys: Tensor, low: int, dropped_bits: int, position_bits: int) -> Tensor:
    # In place, for the sake of devices that do not fuse.
    words = type(keys).empty(keys.device, keys.shape, dt.uint64)
    words.assign(keys)
    update(words, table.SUBTRACT, words, low % 2**64)
    if dropped_bits:
        update(words, table.BITWISE_RIGHT_SHIFT, words, dropped_bits)
    update(words, table.BITWISE_LEFT_SHIFT, words, position_bits)
    update(words, table.BITWISE_OR, words, positions(keys.device, keys.shape, 1).astype(dt.uint64))
    return words


def _settle_near_ties(words: NDArray[Any], x: NDArray[Any], position_bits: int) -> None:
    """Order the sorted words whose keys tie for lack of their last bits, or imaginary parts."""
    flat, length, limit = words.reshape(-1), words.shape[1], 1 << position_bits
    tied = np.zeros(flat.size + 1, bool)
    np.less(flat[1:] ^ flat[:-1], limit, out=tied[1:-1])
    places = np.flatnonzero(tied[1:] | tied[:-1])
    suspects, rows = flat[places], places // length
    keys = x[rows, (suspects & (limit - 1)).view(np.int64)]
    # They are nearly in order already, which is the stable sort's best case.
    flat[places] = suspects[np.lexsort((keys, rows))]
