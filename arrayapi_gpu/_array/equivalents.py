"""The NumPy calls that `shortcut` runs, where NumPy has no function with the very same meaning.

Each takes the usual arguments of the function that it is named after.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._array.shortcuts import only_if
from arrayapi_gpu._layout import as_ints, as_shape

Array: TypeAlias = NDArray[Any]


def in_c_order(method: Callable[..., Any]) -> Callable[..., Any]:
    """Take no `order`, since NumPy's "A" and "K" depend on where the elements lie."""
    return lambda x: method(x)


def reshape(x: Array, shape: Any, *extents: int) -> Array:
    asked = (shape, *extents) if type(shape) is int else shape
    # To NumPy any negative extent is unknown.
    only_if(min(asked) >= -1)
    return x.reshape(shape, *extents)


def stack(arrays: list[Array], *, axis: int = 0) -> Array:
    key = (*[slice(None)] * range(arrays[0].ndim + 1)[axis], None)
    return np.concatenate([x[key] for x in arrays], axis)


def repeat(x: Array, repeats: Any, axis: int | None = None) -> Array:
    only_if(type(repeats) is int or (repeats.dtype.kind == "i" and repeats.ndim == 1))
    return x.repeat(repeats, axis)


def roll(x: Array, shift: Any, *, axis: Any = None) -> Array:
    shifts = as_ints(shift, "shift")
    only_if(max(map(abs, shifts)) < 2**63 and (axis is not None or len(shifts) == 1))
    return np.roll(x, shifts, axis)


def tile(x: Array, repetitions: Any) -> Array:
    return np.tile(x, as_shape(repetitions))


def triangle(function: Callable[..., Array]) -> Callable[..., Array]:
    def of_matrices(x: Array, *, k: int = 0) -> Array:
        only_if(x.ndim > 1 and abs(k) < 2**31)
        return function(x, k)

    return of_matrices


def pad(array: Array, pad_width: Any, mode: str = "constant") -> Array:
    only_if(mode in ("constant", "edge", "reflect", "symmetric", "wrap"))
    return np.pad(array, pad_width, mode)  # type: ignore[call-overload, no-any-return]


def diff(x: Array, *, axis: int = -1, n: int = 1) -> Array:
    only_if(0 < n < x.shape[axis])
    return np.diff(x, n, axis)


def gradient(f: Array, *spacings: float, axis: Any = None) -> Any:
    only_if({int, float}.issuperset(map(type, spacings)))
    return np.gradient(f, *spacings, axis=axis)


def clip(x: Array, min: Any = None, max: Any = None) -> Array:
    clipped: Array = x.clip(min, max)
    # NumPy promotes, where the standard keeps the dtype.
    only_if(clipped.dtype == x.dtype)
    return clipped


def round_(x: Array) -> Array:
    return np.rint(x)


def searchsorted(x: Array, v: Array, side: Any = "left") -> Any:
    only_if(x.dtype == v.dtype and side in ("left", "right"))
    return x.searchsorted(v, side)


def _count(x: Array, axis: Any) -> int:
    axes = range(x.ndim) if axis is None else [axis] if type(axis) is int else axis
    return math.prod([x.shape[each] for each in axes])


def spread(method: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt `var` or `std`, which warn when no freedom is left."""

    def of(x: Array, *, axis: Any = None, correction: float = 0, keepdims: bool = False) -> Any:
        only_if(correction == 0 or correction < _count(x, axis))
        return method(x, axis, None, None, correction, keepdims)

    return of


def count_nonzero(x: Array, *, axis: Any = None, keepdims: bool = False) -> Any:
    return np.asarray(np.count_nonzero(x, axis, keepdims=keepdims), np.int64)


def nan_extreme(pairwise: Any) -> Callable[..., Any]:
    """Adapt `fmax` or `fmin`. NumPy's `nanmax` warns where all elements are NaN."""
    return lambda a, axis=None, *, keepdims=False: pairwise.reduce(a, axis, None, None, keepdims)


def nan_position(pairwise: Any, locate: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's `nanargmax` can take a NaN for the first of several infinities."""

    def of(a: Array, axis: int | None = None, *, keepdims: bool = False) -> Any:
        if a.dtype.kind != "f":
            return locate(a, axis, keepdims=keepdims)
        best = pairwise.reduce(a, axis, None, None, True)
        only_if(not np.count_nonzero(np.isnan(best)))
        return (a == best).argmax(axis, keepdims=keepdims)

    return of


def _mean_where(x: Array, present: Array, axis: Any, keepdims: Any) -> Any:
    total = np.add.reduce(np.where(present, x, 0), axis, keepdims=keepdims)
    count = np.count_nonzero(present, axis, keepdims=keepdims)
    return total / np.asarray(count, total.real.dtype)


def nanmean(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    """NumPy's warns where all elements are NaN, as does its `nanvar`."""
    if a.dtype.kind not in "fc":
        return a.mean(axis, keepdims=keepdims)
    return _mean_where(a, a == a, axis, keepdims)


def nanvar(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    if a.dtype.kind not in "fc":
        return a.var(axis, keepdims=keepdims)
    present = a == a
    gap = a - _mean_where(a, present, axis, True)
    gap *= gap.conj()
    return _mean_where(gap.real, present, axis, keepdims)


def nanstd(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sqrt(nanvar(a, axis, keepdims=keepdims))


def closeness(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt `isclose` or `allclose`, which warn of a tolerance that is not finite."""

    def of(
        a: Any, b: Any, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
    ) -> Any:
        only_if(math.isfinite(rtol + atol))
        # To NumPy every float32 is close to a number beyond their range.
        only_if(type(b) is np.ndarray or (type(b) is float and abs(b) < 1e38))
        return function(a, b, rtol, atol, equal_nan)

    return of


def take(x: Array, indices: Array, axis: int | None = None) -> Any:
    # NumPy takes the highest unsigned indices for negative ones, and first copies a strided `x`.
    only_if(indices.dtype.kind == "i" and (axis is not None or x.ndim == 1))
    if x.flags.c_contiguous or indices.size >= x.shape[axis or 0]:
        return x.take(indices, axis)
    before: tuple[Any, ...] = (slice(None),) * range(x.ndim)[axis or 0]
    return x[*before, indices]


def take_along_axis(x: Array, indices: Array, *, axis: int = -1) -> Array:
    only_if(indices.dtype.kind == "i")
    return np.take_along_axis(x, indices, axis)


def unravel_index(indices: Array, shape: Any) -> tuple[Array, ...]:
    return np.unravel_index(indices, shape)


def bincount(x: Array, *, minlength: int = 0) -> Array:
    return np.bincount(x, None, minlength)


def convolve(a: Array, v: Array, mode: Any = "full") -> Array:
    only_if(mode in ("full", "same", "valid") and type(a) is type(v))
    return np.convolve(a, v, mode)
