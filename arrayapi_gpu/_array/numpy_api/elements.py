"""NumPy's functions that change, pick, sort and search elements, and are not ufuncs."""

import math
from typing import Any

import numpy as np

from arrayapi_gpu._arguments import as_int
from arrayapi_gpu._array.numpy_api.functions import forward, implements, require

forward("isclose nonzero put_along_axis unravel_index")
forward("lib.stride_tricks.sliding_window_view")
forward("unique_all unique_counts unique_inverse unique_values")


@implements(np.where)
def where(xp: Any, condition: Any, /, *choices: Any) -> Any:
    require(len(choices) in (0, 2), "one choice")
    return xp.where(condition, *choices) if choices else xp.nonzero(condition)


@implements(np.clip)
def clip(
    xp: Any, a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None
) -> Any:
    require((a_min is None and a_max is None) or (min is None and max is None), "both spellings")
    bounds = (a_min, a_max) if min is None and max is None else (min, max)
    # The standard's `clip` keeps the dtype, and NumPy's promotes.
    given = [each if np.isscalar(each) else xp.asarray(each) for each in bounds if each is not None]
    require(not any(isinstance(each, str | bytes) for each in given), "text")
    x = xp.asarray(a)
    x = xp.asarray(x, dtype=xp.result_type(x, *given))
    if x.dtype.kind in "iu" and any(type(each) is int for each in bounds):
        limits, (low, high) = np.iinfo(x.dtype), bounds
        require(not (type(low) is int and low > limits.max), "a lower bound beyond the dtype")
        require(not (type(high) is int and high < limits.min), "an upper bound beyond the dtype")
    return xp.clip(x, *bounds)


@implements(np.round, np.around)
def round_(xp: Any, a: Any, decimals: int = 0) -> Any:
    x, decimals = xp.asarray(a), as_int(decimals, "decimals")
    if decimals == 0 or (decimals > 0 and x.dtype.kind in "iu"):
        return xp.round(x)
    require(x.dtype.kind in "iuf" and abs(decimals) <= 22, "this rounding")
    require(x.dtype.kind == "f" or x.device.supports_float64, "rounding integers without float64")
    scale = 10.0 ** abs(decimals)
    rounded = xp.round(x * scale) / scale if decimals > 0 else xp.round(x / scale) * scale
    return xp.asarray(rounded, dtype=x.dtype)


@implements(np.nan_to_num)
def nan_to_num(
    xp: Any, x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    result = x
    if x.dtype.kind == "c":
        # NumPy treats each part on its own. Finite parts can be joined again exactly.
        require(all(each is None or np.isfinite(each) for each in (nan, posinf, neginf)), "this")
        real, imag = (
            nan_to_num(xp, part(x), True, nan, posinf, neginf) for part in (xp.real, xp.imag)
        )
        result = real + imag * 1j
    elif x.dtype.kind == "f":
        largest = xp.finfo(x).max
        for mask, value in (
            (xp.isnan(x), nan),
            (x == math.inf, largest if posinf is None else posinf),
            (x == -math.inf, -largest if neginf is None else neginf),
        ):
            result = xp.where(mask, xp.asarray(value, dtype=x.dtype), result)
    if copy:
        return xp.asarray(result, copy=result is x)
    x[...] = result
    return x


@implements(np.angle)
def angle(xp: Any, z: Any, deg: bool = False) -> Any:
    radians = xp.atan2(xp.imag(z), xp.real(z))
    return radians * (180 / math.pi) if deg else radians


def _along(xp: Any, a: Any, axis: int | None) -> tuple[Any, int]:
    """Read an axis of None, which means the flattened array."""
    x = xp.asarray(a)
    return (
        (xp.reshape(x, -1), 0 if axis is None else axis)
        if axis is None or not x.ndim
        else (x, axis)
    )


@implements(np.take)
def take(xp: Any, a: Any, indices: Any, axis: int | None = None, *, mode: str = "raise") -> Any:
    x, axis = _along(xp, a, axis)
    index = xp.asarray(indices, dtype=None if hasattr(indices, "dtype") else np.int64)
    require(index.dtype.kind in "biu" and mode in ("raise", "wrap", "clip"), "this index")
    if mode != "raise" or index.dtype.kind == "b":
        index = xp.asarray(index, dtype=np.int64)
    if mode != "raise":
        last = np.size(x, axis) - 1
        index = index % (last + 1) if mode == "wrap" else xp.clip(index, 0, last)
    return xp.take(x, index, axis=axis)


@implements(np.take_along_axis)
def take_along_axis(xp: Any, arr: Any, indices: Any, axis: int | None = -1) -> Any:
    x, axis = _along(xp, arr, axis)
    return xp.take_along_axis(x, indices, axis=axis)


@implements(np.flatnonzero)
def flatnonzero(xp: Any, a: Any) -> Any:
    return xp.nonzero(xp.reshape(a, -1))[0]


@implements(np.argwhere)
def argwhere(xp: Any, a: Any) -> Any:
    require(a.ndim, "a 0-d array")
    return xp.stack(xp.nonzero(a), axis=1)


def _check_kind(kind: str | None) -> None:
    # Every sort here is stable, which satisfies them all.
    require(kind in (None, "quicksort", "mergesort", "heapsort", "stable"), f"kind={kind!r}")


@implements(np.sort)
def sort(
    xp: Any, a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
) -> Any:
    _check_kind(kind)
    return xp.sort(xp.reshape(a, -1)) if axis is None else xp.sort(a, axis=axis)


@implements(np.argsort)
def argsort(
    xp: Any, a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
) -> Any:
    _check_kind(kind)
    x, axis = _along(xp, a, axis)
    return xp.argsort(x, axis=axis)


@implements(np.searchsorted)
def searchsorted(xp: Any, a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    # NumPy does not narrow a Python number to the array's dtype here.
    return xp.searchsorted(a, xp.asarray(v), side=side, sorter=sorter)


@implements(np.isin)
def isin(
    xp: Any,
    element: Any,
    test_elements: Any,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Any:
    return xp.isin(xp.asarray(element), xp.asarray(test_elements), invert=invert)


@implements(np.unique)
def unique(
    xp: Any,
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    require(not (equal_nan and ar.dtype.kind == "c"), "merging complex NaNs")
    if return_index or return_inverse:
        values, index, inverse, counts = xp.unique_all(ar)
    elif return_counts:
        values, counts = xp.unique_counts(ar)
    else:
        values = xp.unique_values(ar)
    # The standard keeps NaNs apart, at the end, and NumPy merges them.
    nans = int(xp.count_nonzero(xp.isnan(values))) if equal_nan and ar.dtype.kind == "f" else 0
    kept = len(values) - max(nans - 1, 0)
    parts = [values[:kept]]
    if return_index:
        parts.append(index[:kept])
    if return_inverse:
        parts.append(xp.minimum(inverse, kept - 1))
    if return_counts:
        parts.append(xp.where(xp.isnan(parts[0]), nans, counts[:kept]) if nans else counts)
    return tuple(parts) if len(parts) > 1 else parts[0]
