"""The standard's creation functions. All but `asarray` and `empty` fuse into their readers."""

import math
import operator
from collections.abc import Iterator
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import GPUArray, derived, device_of, dlpack, tensor_of, usm, wrap
from arrayapi_gpu._dtypes import DType, DTypeOf, OtherT, ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._layout import MAX_NDIM, ShapeLike, as_shape
from arrayapi_gpu._namespace.manipulation import broadcast_arrays, reshape
from arrayapi_gpu._namespace.searching import where
from arrayapi_gpu._routines import transfer
from arrayapi_gpu._runtime.device import Device, DeviceLike, get_device


def _place(
    device: DeviceLike | None, dtype: DTypeLike | None, default: DType = dt.float64
) -> tuple[Device, DType]:
    target = get_device() if device is None else Device(device)
    if dtype is None:
        return target, dispatch.fit(default, target)
    if dtype is float or dtype is complex:
        return target, dispatch.fit(dt.as_dtype(dtype), target)
    return target, dispatch.require(dt.as_dtype(dtype), target)


def _like(x: GPUArray, dtype: DTypeLike | None, device: DeviceLike | None) -> dict[str, Any]:
    like = x if isinstance(x, GPUArray | np.ndarray) else wrap(tensor_of(x))
    return {
        "shape": like.shape,
        "dtype": like.dtype if dtype is None else dtype,
        "device": device or device_of([like]),
    }


def _number(value: Any, name: str) -> Any:
    """Return a Python scalar for that, a NumPy scalar or a 0-d array."""
    number = value if type(value) in dt.PY_SCALARS else np.asarray(value)[()]
    if isinstance(number, np.number | np.bool_):
        return number.item()
    if type(number) not in dt.PY_SCALARS:
        raise TypeError(f"{name} must be a number, got {value!r}")
    return number


def _count(device: Device, extent: int) -> GPUArray:
    return wrap(dispatch.positions(device, as_shape(extent), 0))


def _cast(x: GPUArray, dtype: DType) -> GPUArray:
    return x if x.dtype is dtype else derived(x._tensor.astype(dtype), (x,))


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
    first, end, gap = (_number(each, "each argument of arange") for each in bounds)
    whole = all(isinstance(each, int) for each in (first, end, gap))
    target, kind = _place(device, dtype, dt.int64 if whole else dt.float64)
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
    ramp = _cast(_count(target, count), kind)
    return ramp if (origin, delta) == (0, 1) else ramp * delta + origin


@overload
def asarray(
    obj: GPUArray[ScalarT] | NDArray[ScalarT],
    /,
    *,
    dtype: None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> GPUArray[ScalarT]: ...
@overload
def asarray(
    obj: Any,
    /,
    *,
    dtype: DTypeOf[OtherT],
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> GPUArray[OtherT]: ...
@overload
def asarray(
    obj: Any,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> GPUArray: ...
def asarray(
    obj: Any,
    /,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> GPUArray:
    """Make an array of an array, a number, nested sequences or a buffer.

    Host data is copied to a kernel device before this returns. With ``copy=False`` a CPU device
    uses it in place instead, and then does all work on it eagerly.
    """
    if not isinstance(obj, GPUArray) and hasattr(obj, "__sycl_usm_array_interface__"):
        obj = wrap(usm.from_interface(obj, None if device is None else Device(device)))
    if not isinstance(obj, GPUArray):
        target, kind = _place(device or device_of(_first_elements(obj)), dtype)
        return wrap(transfer.upload(obj, target, None if dtype is None else kind, copy))
    if dtype is None and device is None and not copy:
        return obj
    target, kind = _place(device or obj.device, obj.dtype if dtype is None else dtype)
    if target is obj.device and kind is obj.dtype:
        return obj.__copy__() if copy else obj
    if copy is False:
        raise ValueError(f"copy=False, but {obj.dtype} on {obj.device} is not {kind} on {target}")
    if dispatch.fit(kind, obj.device) is kind:
        return _cast(obj, kind).to_device(target)
    return _cast(obj.to_device(target), kind)


def _first_elements(nested: Any) -> Iterator[Any]:
    for _ in range(MAX_NDIM):
        if isinstance(nested, list | tuple) and nested:
            nested = nested[0]
            yield nested
        else:
            return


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
    target, kind = _place(device, dtype)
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
    target, kind = _place(device, dtype)
    rows, columns = as_shape((n_rows, n_rows if n_cols is None else n_cols))
    return _cast(_diagonals(target, rows, columns) == operator.index(k), kind)


def _diagonals(device: Device, rows: int, columns: int) -> GPUArray:
    if 0 in (rows, columns):
        return empty((rows, columns), dtype=dt.int64, device=device)
    return _count(device, columns) - _count(device, rows)[:, None]


def from_dlpack(
    x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> GPUArray:
    """Make an array of another library's. It shares the memory where the device can.

    By default a CPU array goes to the current device if that is a CPU, and otherwise to `host`.
    """
    source = x._tensor if isinstance(x, GPUArray) else x
    return wrap(dlpack.consume(source, None if device is None else Device(device), copy))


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
    if isinstance(fill_value, GPUArray) or np.ndim(fill_value):
        source = asarray(fill_value, dtype=dtype, device=device)._tensor
        result = dispatch.full(source.device, as_shape(shape), 0, source.dtype)
        dispatch.assign(result, source)
        return wrap(result)
    value = _number(fill_value, "fill_value")
    default = dt.as_dtype(np.asarray(fill_value).dtype) if dtype is None else dt.float64
    target, kind = _place(device, dtype, default)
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
    first, last = _number(start, "start") + 0.0, _number(stop, "stop") + 0.0
    target, kind = _place(device, dtype, dt.promote((type(first), type(last))))
    if kind.kind in "iu" and not target.supports_float64 and (base := math.floor(first)):
        # Float32 holds the distances from the start far better than the values.
        ends = (first - base, last - base)
        return _cast(
            linspace(*ends, num, dtype=dt.int64, device=target, endpoint=endpoint) + base, kind
        )
    count, gaps = _count(target, num), max(num - 1 if endpoint else num, 1)
    # Halving is exact, and keeps the span between two huge ends finite.
    scale = 1 if abs((last - first).real) + abs((last - first).imag) < 1e38 else 2
    values = count * ((last / scale - first / scale) / gaps) + first / scale
    values = where(count == 0, first, values if scale == 1 else values * scale)
    if endpoint:
        values = where(count == gaps, last, values)
    return _cast(values // 1 if kind.kind in "iu" else values, kind)


def meshgrid(*arrays: GPUArray, indexing: Literal["xy", "ij"] = "xy") -> tuple[GPUArray, ...]:
    """Return each vector repeated along the others' axes; "xy" swaps the first two."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', got {indexing!r}")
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
    return where(_diagonals_of(x) <= operator.index(k), x, False)


def triu(x: GPUArray[ScalarT], /, *, k: int = 0) -> GPUArray[ScalarT]:
    """Return each matrix with zeros below diagonal `k`."""
    return where(_diagonals_of(x) >= operator.index(k), x, False)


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
