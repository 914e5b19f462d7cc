"""Creating arrays whose elements depend on their positions."""

import math
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_choice, as_count, as_flag, as_int, as_number
from arrayapi_gpu._array import GPUArray, equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._array.creation_shortcuts import creation_shortcut
from arrayapi_gpu._dtypes import DTypeOf, OtherT, ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._layout import Shape, as_shape
from arrayapi_gpu._namespace.conversion import converted, placement
from arrayapi_gpu._namespace.creation.filled import empty, full
from arrayapi_gpu._namespace.manipulation import broadcast_arrays, reshape
from arrayapi_gpu._namespace.searching import where
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu._runtime.device import Device, DeviceLike


def _count(device: Device, extent: int) -> GPUArray:
    return wrap(dispatch.positions(device, as_shape(extent), 0))


@overload
def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeOf[OtherT],
    device: DeviceLike | None = None,
) -> GPUArray[OtherT]: ...
@overload
def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> GPUArray: ...
@creation_shortcut(equivalents.arange)
def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> GPUArray:
    """Return `start`, ``start + step``, ... up to but not including `stop`."""
    bounds = (0, start, step) if stop is None else (start, stop, step)
    first, end, gap = map(as_number, bounds, ("start", "stop", "step"))
    if complex in (types := (type(first), type(end), type(gap))):
        raise TypeError(f"start, stop and step must be real, got {first}, {end} and {gap}")
    whole = float not in types
    target, kind = placement(device, dtype, dt.int64 if whole else dt.float64)
    if gap == 0:
        raise ZeroDivisionError("the step of arange must not be 0")
    steps = -((first - end) // gap) if whole else (end - first) / gap
    if not steps < math.inf:
        raise ValueError(f"arange({first}, {end}, {gap}) has no finite length")
    # A quotient too small for a float still leaves room for the first element.
    count = math.ceil(max(steps, int(end > first if gap > 0 else end < first)))
    if as_shape(count)[0] < 2:
        return full(count, first if count else 0, dtype=kind, device=target)
    if kind.kind == "b":
        raise TypeError("arange needs a numeric dtype, got bool")
    if whole and kind.kind in "iu":
        # These raise unless both ends fit.
        kind.type(first), kind.type(first + (count - 1) * gap)
    origin, delta = dt.quietly(_first_step, first, gap, kind)
    if dtype is None and not whole and delta != gap:
        # In float32 that step is far from the one asked for, and nobody asked for float32.
        delta = gap
    elif target._runtime is None and kind.kind in "if" and abs(first) + abs(end) < 2**52:
        # Beyond that NumPy may miscount.
        return wrap(EagerTensor(target, dt.quietly(np.arange, first, end, gap, kind)))
    ramp = converted(_count(target, count), kind)
    return ramp if (origin, delta) == (0, 1) else ramp * delta + origin


def _first_step(first: float, gap: float, dtype: dt.DType) -> tuple[Any, Any]:
    """As in NumPy, the step is the gap between the first two elements, in their dtype."""
    origin = dtype.type(first)
    return origin.item(), (dtype.type(first + gap) - origin).item()


@overload
def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeOf[OtherT],
    device: DeviceLike | None = None,
) -> GPUArray[OtherT]: ...
@overload
def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> GPUArray: ...
def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> GPUArray:
    """Return a matrix with ones on diagonal `k`, counted upwards, and zeros elsewhere."""
    target, kind = placement(device, dtype)
    rows = as_count(n_rows, "n_rows")
    shape = as_shape((rows, rows if n_cols is None else as_count(n_cols, "n_cols")))
    if target._runtime is None:
        return wrap(EagerTensor(target, np.eye(rows, shape[1], _as_diagonal(k, shape), kind)))
    return converted(_beside_diagonal(table.EQUAL, target, shape, k), kind)


def _as_diagonal(k: int, shape: Shape) -> int:
    """Read the number of a diagonal. All those beyond a corner are alike."""
    return max(-shape[0], min(as_int(k, "k"), shape[1]))


def _beside_diagonal(comparison: Op, device: Device, shape: Shape, k: int) -> GPUArray:
    """Compare the diagonal that each element of a matrix is on with `k`."""
    k, reach = _as_diagonal(k, shape), sum(shape)
    # The narrower the positions, the more of them a vector holds.
    counter = dt.int16 if reach < 2**15 else dt.int32 if reach < 2**31 else dt.int64
    if 0 in shape:
        return empty(shape, dtype=dt.bool_, device=device)
    rows, columns = (dispatch.positions(device, shape, axis, counter) for axis in (0, 1))
    return wrap(dispatch.apply(comparison, columns, dispatch.apply(table.ADD, rows, k)))


@overload
def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeOf[OtherT],
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> GPUArray[OtherT]: ...
@overload
def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> GPUArray: ...
def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> GPUArray:
    """Return `num` evenly spaced numbers from `start` to `stop`."""
    first, last = as_number(start, "start") + 0.0, as_number(stop, "stop") + 0.0
    num, endpoint = as_count(num, "num"), as_flag(endpoint, "endpoint")
    target, kind = placement(device, dtype, dt.promote((type(first), type(last))))
    if kind.kind in "iu" and not target.supports_float64 and (base := math.floor(first)):
        # Float32 holds the distances from the start far better than the values.
        ends = (first - base, last - base)
        return converted(
            linspace(*ends, num, dtype=dt.int64, device=target, endpoint=endpoint) + base, kind
        )
    # Halving is exact, and keeps the span between two huge ends finite.
    scale = 1 if abs((last - first).real) + abs((last - first).imag) < 1e38 else 2
    if target._runtime is None and scale == 1 and kind.kind == "f" and type(last - first) is float:
        spaced = dt.quietly(np.linspace, first, last, *as_shape(num), endpoint, False, kind)
        return wrap(EagerTensor(target, spaced))
    count, gaps = _count(target, num), max(num - 1 if endpoint else num, 1)
    values = count * ((last / scale - first / scale) / gaps) + first / scale
    values = where(count == 0, first, values if scale == 1 else values * scale)
    if endpoint:
        values = where(count == gaps, last, values)
    return converted(values // 1 if kind.kind in "iu" else values, kind)


@shortcut(equivalents.meshgrid)
def meshgrid(*arrays: GPUArray, indexing: Literal["xy", "ij"] = "xy") -> tuple[GPUArray, ...]:
    """Return each vector repeated along the others' axes; "xy" swaps the first two."""
    as_choice(indexing, ("xy", "ij"), "indexing")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[:2][::-1]
    lines = [
        reshape(
            wrap(tensor_of(x, *arrays)),
            tuple(-1 if each == axis else 1 for each in range(len(arrays))),
        )
        for x, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(grid.__copy__() for grid in broadcast_arrays(*lines))


@shortcut(equivalents.triangle(np.tril))
def tril(x: GPUArray[ScalarT], /, *, k: int = 0) -> GPUArray[ScalarT]:
    """Return each matrix with zeros above diagonal `k`."""
    return _triangle(table.LESS_EQUAL, x, k)


@shortcut(equivalents.triangle(np.triu))
def triu(x: GPUArray[ScalarT], /, *, k: int = 0) -> GPUArray[ScalarT]:
    """Return each matrix with zeros below diagonal `k`."""
    return _triangle(table.GREATER_EQUAL, x, k)


def _triangle(comparison: Op, x: GPUArray, k: int) -> GPUArray:
    tensor = tensor_of(x)
    if len(tensor.shape) < 2:
        raise ValueError(f"x must have at least 2 dimensions, got shape {tensor.shape}")
    return where(_beside_diagonal(comparison, tensor.device, tensor.shape[-2:], k), x, False)
