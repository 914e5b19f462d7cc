"""The NumPy calls that `shortcut` runs, where NumPy has no function with the very same meaning.

Each takes the usual arguments of the function that it is named after. Some spell out what NumPy's
function does, with the same arithmetic, because that spends longer on its arguments than on a small
array.
"""

import cmath
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._array.shortcuts import only_if
from arrayapi_gpu._graph.eager import rolled
from arrayapi_gpu._layout import as_ints, as_shape
from arrayapi_gpu._ops.eager import power

Array: TypeAlias = NDArray[Any]

# Beyond this many elements the routines' own methods are as fast as NumPy's, or faster.
SMALL = 1 << 14


def every(mask: Array) -> bool:
    """Return ``mask.all()``, in a tenth of the time if it is small."""
    return 0 not in mask.tobytes("A")


def if_finite(result: Any) -> Any:
    """Decline what NumPy may have got by arithmetic on infinities, or by overflow."""
    only_if(every(np.isfinite(result)) if result.ndim else cmath.isfinite(result))
    return result


def floating(x: Array) -> Array:
    return x if x.dtype.kind in "fc" else x.astype(np.float64)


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
    if type(shift) is int and type(axis) is int:
        return rolled(x, shift, axis)
    if type(shift) is int and axis is None:
        return rolled(x.reshape(-1), shift, 0).reshape(x.shape)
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
    if (
        type(pad_width) is not int
        or pad_width < 0
        or (max(array.shape) + pad_width) ** array.ndim > SMALL
    ):
        return np.pad(array, pad_width, mode)  # type: ignore[call-overload, no-any-return]
    if mode == "constant":
        padded = np.zeros([extent + 2 * pad_width for extent in array.shape], array.dtype)
        padded[(slice(pad_width, -pad_width or None),) * array.ndim] = array
        return padded
    for axis, extent in enumerate(array.shape):
        array = array.take(_padded_positions(extent, pad_width, mode), axis)
    return array


@lru_cache(maxsize=16)
def _padded_positions(extent: int, width: int, mode: Any) -> Any:
    return np.pad(np.arange(extent), width, mode)


def meshgrid(*vectors: Array, indexing: str = "xy") -> tuple[Array, ...]:
    only_if(indexing in ("xy", "ij"))
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    shape, grids = [vectors[axis].size for axis in axes], []
    for vector, axis in zip(vectors, axes, strict=True):
        grids.append(np.empty(shape, vector.dtype))
        grids[-1].swapaxes(axis, -1)[...] = vector.reshape(-1)
    return tuple(grids)


def diff(x: Array, *, axis: int = -1, n: int = 1) -> Array:
    only_if(0 < n < x.shape[axis])
    return np.diff(x, n, axis)


def gradient(f: Array, *spacings: float, axis: Any = None) -> Any:
    only_if({int, float}.issuperset(map(type, spacings)))
    if len(spacings) > 1 or type(axis) is tuple or f.size > SMALL:
        return np.gradient(f, *spacings, axis=axis)
    f, (step,), slopes = floating(f), spacings or (1.0,), []
    for along in range(f.ndim) if axis is None else [axis]:
        slopes.append(np.empty_like(f))
        source, target = f.swapaxes(0, along), slopes[-1].swapaxes(0, along)
        target[1:-1] = (source[2:] - source[:-2]) / (2.0 * step)
        target[0], target[-1] = (source[1] - source[0]) / step, (source[-1] - source[-2]) / step
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def clip(x: Array, min: Any = None, max: Any = None) -> Array:
    clipped: Array = x.clip(min, max)
    # NumPy promotes, where the standard keeps the dtype.
    only_if(clipped.dtype == x.dtype)
    return clipped


def round_(x: Array) -> Array:
    return np.rint(x) if x.dtype.kind in "fc" else x.copy("K")


def divmod_(x1: Any, x2: Any) -> tuple[Array, Array]:
    quotient, remainder = np.divmod(x1, x2)
    # Where an infinity makes NumPy's quotient differ from ours, the remainder is not finite.
    return quotient, if_finite(remainder) if remainder.dtype.kind == "f" else remainder


def contains(x: Array, value: Any) -> bool:
    only_if(type(value) in (int, float))
    return bool(np.count_nonzero(x == value))


def searchsorted(x: Array, v: Array, side: Any = "left") -> Any:
    only_if(x.dtype == v.dtype and side in ("left", "right"))
    return x.searchsorted(v, side)


def cumulative(ufunc: np.ufunc) -> Callable[..., Any]:
    def of(x: Array, *, axis: int | None = None) -> Any:
        only_if(type(axis) is int or (axis is None and x.ndim == 1))
        return ufunc.accumulate(x, axis or 0)

    return of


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
        # Both passes are several times faster over contiguous elements.
        a = a if a.flags.forc else a.copy()
        best = pairwise.reduce(a, axis, None, None, True)
        only_if(not np.count_nonzero(np.isnan(best)))
        return (a == best).argmax(axis, keepdims=keepdims)

    return of


def _mean_where(x: Array, present: Array, axis: Any, keepdims: Any) -> Any:
    terms = x if every(present) else np.where(present, x, 0)
    total = np.add.reduce(terms if terms.flags.forc else terms.copy("K"), axis, keepdims=keepdims)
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


def closeness(function: Callable[[Any], Any]) -> Callable[..., Any]:
    """Apply `function` to the result of `isclose`."""

    def of(
        a: Any, b: Any, rtol: float = 1e-05, atol: float = 1e-08, equal_nan: bool = False
    ) -> Any:
        only_if(math.isfinite(rtol + atol))
        # To NumPy every float32 is close to a number beyond their range.
        only_if(type(b) is np.ndarray or (type(b) is float and abs(b) < 1e38))
        b = b if type(b) is float else floating(b)
        close = (np.abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)
        return function(close | (np.isnan(a) & np.isnan(b)) if equal_nan else close)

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


def arange(start: float, /, stop: float | None = None, step: float = 1) -> Array:
    first, end = (0, start) if stop is None else (start, stop)
    # Beyond that NumPy may miscount, as it may if there is room for only one element.
    only_if(abs(first) + abs(end) < 2**52 and (end - first) / step > 1)
    # A step that a float cannot hold beside `start` is kept, where NumPy's is rounded.
    only_if(first + step - first == step)
    return np.arange(first, end, step)


def logspace(start: float, stop: float, num: int = 50, *, base: float = 10.0) -> Array:
    only_if(abs(stop - start) < 1e38 and type(num) is int)
    exponents = np.linspace(float(start), float(stop), num)
    return power(np, np.array(base, np.float64), exponents)  # type: ignore[no-any-return]
