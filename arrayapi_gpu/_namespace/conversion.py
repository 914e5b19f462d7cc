"""The standard's creation functions that start from existing data."""

from collections.abc import Iterator
from typing import Any, overload

from numpy.typing import DTypeLike, NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import MAX_NDIM, as_copy, complaint, refuse_masks
from arrayapi_gpu._array import GPUArray, derived, device_of, dlpack, usm, wrap
from arrayapi_gpu._dtypes import DType, DTypeOf, OtherT, ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._routines import transfer
from arrayapi_gpu._runtime.device import Device, DeviceLike, get_device


def placement(
    device: DeviceLike | None, dtype: DTypeLike | None, default: DType = dt.float64
) -> tuple[Device, DType]:
    """Return the device and the dtype that these arguments ask for."""
    target = get_device() if device is None else Device(device)
    if dtype is None:
        return target, dispatch.fit(default, target)
    if dtype is float or dtype is complex:
        return target, dispatch.fit(dt.as_dtype(dtype), target)
    return target, dispatch.require(dt.as_dtype(dtype), target)


def converted(x: GPUArray, dtype: DType) -> GPUArray:
    return x if x.dtype is dtype else derived(x._tensor.astype(dtype), (x,))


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
    copy = as_copy(copy)
    if not isinstance(obj, GPUArray) and hasattr(obj, "__sycl_usm_array_interface__"):
        obj = wrap(usm.from_interface(obj, None if device is None else Device(device)))
    if not isinstance(obj, GPUArray):
        target, kind = placement(
            device_of(_first_elements(obj)) if device is None else device, dtype
        )
        return wrap(transfer.upload(obj, target, None if dtype is None else kind, copy))
    if dtype is None and device is None and not copy:
        return obj
    target, kind = placement(
        obj.device if device is None else device, obj.dtype if dtype is None else dtype
    )
    if target is obj.device and kind is obj.dtype:
        return obj.__copy__() if copy else obj
    if copy is False:
        raise ValueError(f"copy=False, but {obj.dtype} on {obj.device} is not {kind} on {target}")
    if dispatch.fit(kind, obj.device) is kind:
        return converted(obj, kind).to_device(target)
    return converted(obj.to_device(target), kind)


def _first_elements(nested: Any) -> Iterator[Any]:
    for _ in range(MAX_NDIM):
        if isinstance(nested, (list, tuple)) and nested:
            nested = nested[0]
            yield nested
        else:
            return


def from_dlpack(
    x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None
) -> GPUArray:
    """Make an array of another library's. It shares the memory where the device can.

    By default a CPU array goes to the current device if that is a CPU, and otherwise to `host`.
    """
    refuse_masks(x)
    if not hasattr(x, "__dlpack_device__"):
        # The standard names this exception.
        raise AttributeError(complaint(x, "x", "an array with __dlpack__ and __dlpack_device__"))
    source = x._tensor if isinstance(x, GPUArray) else x
    return wrap(dlpack.consume(source, None if device is None else Device(device), as_copy(copy)))
