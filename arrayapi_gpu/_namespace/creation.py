"""The standard's creation functions that need no data. All but `empty` fuse into their readers."""

import math
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import (
    as_choice,
    as_count,
    as_flag,
    as_int,
    as_number,
    host_array,
    refuse_masks,
)
from arrayapi_gpu._array import GPUArray, device_of, tensor_of, wrap
from arrayapi_gpu._dtypes import DTypeOf, OtherT, ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._layout import ShapeLike, as_shape
from arrayapi_gpu._namespace.conversion import asarray, converted, placement
from arrayapi_gpu._namespace.manipulation import broadcast_arrays, reshape
from arrayapi_gpu._namespace.searching import where
from arrayapi_gpu._runtime.device import Device, DeviceLike


def _like(x: GPUArray, dtype: DTypeLike | None, device: DeviceLike | None) -> dict[str, Any]:
    refuse_masks(x)
    like = x if isinstance(x, GPUArray | np.ndarray) else wrap(tensor_of(x))
    return {
        "shape": like.shape,
        "dtype": like.dtype if dtype is None else dtype,
        "device": device_of([like]) if device is None else device,
    }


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
    if complex in map(type, (first, end, gap)):
        raise TypeError(f"start, stop and step must be real, got {first}, {end} and {gap}")
    whole = all(isinstance(each, int) for each in (first, end, gap))
    target, kind = placement(device, dtype, dt.int64 if whole else dt.float64)
    if gap == 0:
        raise ZeroDivisionError("the step of arange must not be 0")
    steps = -((first - end) // gap) if whole else (end - first) / gap
    if not steps < math.inf:
        raise ValueError(f"arange({first}, {end}, {gap}) has no finite length")
    # A quotient too small for a float still leaves room for the first element.
    count = math.ceil(max(steps, int(end > first if gap > 0 else end < first)))
    if count < 2:
        return full(count, first if count else 0, dtype=kind, device=target)
    if kind.kind == "b":
        raise TypeError("arange needs a numeric dtype, got bool")
    # As in NumPy, the step is the gap between the first two elements, in their dtype.
    with np.errstate(all="ignore"):
        head = np.array([first, first + gap], kind)
        origin, delta = head[0].item(), np.diff(head).item()
    if dtype is None and not whole:
        # In float32 that gap is far from the step, and nobody asked for float32.
        delta = gap
    elif whole and kind.kind in "iu":
        dt.element(first + (count - 1) * gap, kind)
    ramp = converted(_count(target, count), kind)
    return ramp if (origin, delta) == (0, 1) else ramp * delta + origin


@overload
def empty(
    shape: ShapeLike, *, dtype: DTypeOf[OtherT], device: DeviceLike | None = None
) -> GPUArray[OtherT]: ...
@overload
def empty(
    shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray: ...
def empty(
    shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray:
    """Return an array whose elements are yet to be written."""
    target, kind = placement(device, dtype)
    return wrap(dispatch.tensor_type(target).empty(target, as_shape(shape), kind))


@overload
def empty_like(
    x: GPUArray[ScalarT], /, *, dtype: None = None, device: DeviceLike | None = None
) -> GPUArray[ScalarT]: ...
@overload
def empty_like(
    x: GPUArray, /, *, dtype: DTypeOf[OtherT], device: DeviceLike | None = None
) -> GPUArray[OtherT]: ...
@overload
def empty_like(
    x: GPUArray, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray: ...
def empty_like(
    x: GPUArray, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray:
    """Return `empty` with the shape, dtype and device of `x`."""
    return empty(**_like(x, dtype, device))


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
    rows, columns = as_shape(
        [as_count(n, "n_rows") for n in (n_rows, n_rows if n_cols is None else n_cols)]
    )
    return converted(_diagonals(target, rows, columns) == as_int(k, "k"), kind)


def _diagonals(device: Device, rows: int, columns: int) -> GPUArray:
    if 0 in (rows, columns):
        return empty((rows, columns), dtype=dt.int64, device=device)
    return _count(device, columns) - _count(device, rows)[:, None]


@overload
def full(
    shape: ShapeLike,
    fill_value: complex,
    *,
    dtype: DTypeOf[OtherT],
    device: DeviceLike | None = None,
) -> GPUArray[OtherT]: ...
@overload
def full(
    shape: ShapeLike,
    fill_value: complex,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> GPUArray: ...
def full(
    shape: ShapeLike,
    fill_value: complex,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> GPUArray:
    """Return an array filled with `fill_value`."""
    is_number = type(fill_value) in dt.PY_SCALARS
    if not is_number and (isinstance(fill_value, GPUArray) or host_array(fill_value).ndim):
        source = asarray(fill_value, dtype=dtype, device=device)._tensor
        result = dispatch.full(source.device, as_shape(shape), 0, source.dtype)
        dispatch.assign(result, source)
        return wrap(result)
    value = as_number(fill_value, "fill_value")
    default = dt.as_dtype(np.asarray(fill_value).dtype) if dtype is None else dt.float64
    target, kind = placement(device, dtype, default)
    return wrap(dispatch.full(target, as_shape(shape), value, kind))


@overload
def full_like(
    x: GPUArray[ScalarT],
    /,
    fill_value: complex,
    *,
    dtype: None = None,
    device: DeviceLike | None = None,
) -> GPUArray[ScalarT]: ...
@overload
def full_like(
    x: GPUArray, /, fill_value: complex, *, dtype: DTypeOf[OtherT], device: DeviceLike | None = None
) -> GPUArray[OtherT]: ...
@overload
def full_like(
    x: GPUArray,
    /,
    fill_value: complex,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> GPUArray: ...
def full_like(
    x: GPUArray,
    /,
    fill_value: complex,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> GPUArray:
    """Return `full` with the shape, dtype and device of `x`."""
    return full(fill_value=fill_value, **_like(x, dtype, device))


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
    count, gaps = _count(target, num), max(num - 1 if endpoint else num, 1)
    # Halving is exact, and keeps the span between two huge ends finite.
    scale = 1 if abs((last - first).real) + abs((last - first).imag) < 1e38 else 2
    values = count * ((last / scale - first / scale) / gaps) + first / scale
    values = where(count == 0, first, values if scale == 1 else values * scale)
    if endpoint:
        values = where(count == gaps, last, values)
    return converted(values // 1 if kind.kind in "iu" else values, kind)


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


@overload
def ones(
    shape: ShapeLike, *, dtype: DTypeOf[OtherT], device: DeviceLike | None = None
) -> GPUArray[OtherT]: ...
@overload
def ones(
    shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray: ...
def ones(
    shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray:
    """Return an array of ones."""
    return full(shape, 1.0, dtype=dtype, device=device)


@overload
def ones_like(
    x: GPUArray[ScalarT], /, *, dtype: None = None, device: DeviceLike | None = None
) -> GPUArray[ScalarT]: ...
@overload
def ones_like(
    x: GPUArray, /, *, dtype: DTypeOf[OtherT], device: DeviceLike | None = None
) -> GPUArray[OtherT]: ...
@overload
def ones_like(
    x: GPUArray, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray: ...
def ones_like(
    x: GPUArray, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray:
    """Return `ones` with the shape, dtype and device of `x`."""
    return ones(**_like(x, dtype, device))


def tril(x: GPUArray[ScalarT], /, *, k: int = 0) -> GPUArray[ScalarT]:
    """Return each matrix with zeros above diagonal `k`."""
    return where(_diagonals_of(x) <= as_int(k, "k"), x, False)


def triu(x: GPUArray[ScalarT], /, *, k: int = 0) -> GPUArray[ScalarT]:
    """Return each matrix with zeros below diagonal `k`."""
    return where(_diagonals_of(x) >= as_int(k, "k"), x, False)


def _diagonals_of(x: GPUArray) -> GPUArray:
    tensor = tensor_of(x)
    if len(tensor.shape) < 2:
        raise ValueError(f"x must have at least 2 dimensions, got shape {tensor.shape}")
    return _diagonals(tensor.device, *tensor.shape[-2:])


@overload
def zeros(
    shape: ShapeLike, *, dtype: DTypeOf[OtherT], device: DeviceLike | None = None
) -> GPUArray[OtherT]: ...
@overload
def zeros(
    shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray: ...
def zeros(
    shape: ShapeLike, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray:
    """Return an array of zeros."""
    return full(shape, 0.0, dtype=dtype, device=device)


@overload
def zeros_like(
    x: GPUArray[ScalarT], /, *, dtype: None = None, device: DeviceLike | None = None
) -> GPUArray[ScalarT]: ...
@overload
def zeros_like(
    x: GPUArray, /, *, dtype: DTypeOf[OtherT], device: DeviceLike | None = None
) -> GPUArray[OtherT]: ...
@overload
def zeros_like(
    x: GPUArray, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray: ...
def zeros_like(
    x: GPUArray, /, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray:
    """Return `zeros` with the shape, dtype and device of `x`."""
    return zeros(**_like(x, dtype, device))
