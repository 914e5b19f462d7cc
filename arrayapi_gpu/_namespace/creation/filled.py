"""Creating arrays of one value."""

from typing import overload

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_number, host_array, refuse_masks
from arrayapi_gpu._array import GPUArray, tensor_of, wrap
from arrayapi_gpu._dtypes import DType, DTypeOf, OtherT, ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Shape, ShapeLike, as_shape
from arrayapi_gpu._namespace.conversion import asarray, placement
from arrayapi_gpu._runtime.device import Device, DeviceLike


def _like(
    x: GPUArray, dtype: DTypeLike | None, device: DeviceLike | None
) -> tuple[Device, Shape, DType]:
    refuse_masks(x)
    like = x if isinstance(x, np.ndarray) else tensor_of(x)
    if dtype is None and device is None and isinstance(like, Tensor):
        return like.device, like.shape, like.dtype
    if device is None:
        device = like.device if isinstance(like, Tensor) else None
    target, kind = placement(device, like.dtype if dtype is None else dtype)
    return target, like.shape, kind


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
    target, shape, kind = _like(x, dtype, device)
    return wrap(dispatch.tensor_type(target).empty(target, shape, kind))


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
    target, shape, kind = _like(x, dtype, device)
    return full(shape, fill_value, dtype=kind, device=target)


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
    target, kind = placement(device, dtype)
    return wrap(dispatch.full(target, as_shape(shape), 1, kind))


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
    target, shape, kind = _like(x, dtype, device)
    return wrap(dispatch.full(target, shape, 1, kind))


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
    target, kind = placement(device, dtype)
    return wrap(dispatch.full(target, as_shape(shape), 0, kind))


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
    target, shape, kind = _like(x, dtype, device)
    return wrap(dispatch.full(target, shape, 0, kind))
