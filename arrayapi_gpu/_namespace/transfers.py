"""Functions beyond the standard, to move data between devices and the host."""

import copy
import dataclasses
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import host_array
from arrayapi_gpu._array import GPUArray, Operand, wrap
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.eager import safe_to_copy
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines import transfer
from arrayapi_gpu._runtime.device import Device, DeviceLike

T = TypeVar("T")


def asnumpy(x: Any, /) -> NDArray[Any]:
    """Return a new, writable NumPy array with the elements of `x`."""
    return x._fetch() if isinstance(x, GPUArray) else host_array(x, copy=True)


def copyto(dst: GPUArray | NDArray[Any], src: Operand, /) -> None:
    """Copy `src` into `dst`, wherever each is, broadcasting and casting as `numpy.copyto` does."""
    if not (isinstance(src, GPUArray) or type(src) in dt.PY_SCALARS):
        src = host_array(src)
    if isinstance(dst, np.ndarray):
        return _copy_to_host(dst, src)
    if not isinstance(dst, GPUArray):
        raise TypeError(f"dst must be a GPUArray or a NumPy array, got {type(dst).__name__}")
    if dst.device.backend == "host":
        return _copy_to_host(dst._tensor.to_host(share=True), src)
    if isinstance(src, GPUArray | np.ndarray) and not dt.can_cast_same_kind(src.dtype, dst.dtype):
        raise TypeError(f"copyto cannot cast {src.dtype} to {dst.dtype}; use astype first")
    if isinstance(src, GPUArray) and src.device is not dst.device:
        src = asnumpy(src)
    if isinstance(src, np.ndarray):
        return transfer.overwrite(dst._tensor, src)
    if isinstance(src, GPUArray):
        return dispatch.assign(dst._tensor, src._tensor)
    assert isinstance(src, int | float | complex)
    # As an operand, a Python number is refused if it is of a higher kind or out of range.
    return dispatch.update(dst._tensor, table.WHERE, True, src, dst._tensor)


def _copy_to_host(dst: NDArray[Any], src: Any) -> None:
    if not isinstance(src, GPUArray):
        np.copyto(dst, safe_to_copy(src, dst) if isinstance(src, np.ndarray) else src)
    elif not isinstance(tensor := src._tensor, LazyTensor):
        np.copyto(dst, safe_to_copy(tensor.to_host(share=True), dst))
    else:
        alike = (dst.shape, dst.dtype) == (src.shape, src.dtype) and type(dst) is np.ndarray
        # Memory that the host can reach may be the very memory of `dst`.
        if alike and dst.flags.carray and not tensor.is_shared:
            tensor.download(dst)
        else:
            np.copyto(dst, tensor.to_host())


def adapt(device: DeviceLike, obj: T, /) -> T:
    """Return `obj` with its arrays on `device`, looking in tuples, lists, dicts and dataclasses.

    Containers are copied, numeric NumPy arrays are uploaded, and all else is kept as it is. An
    array that appears twice is moved once.
    """
    target = Device(device)
    moved: dict[int, Any] = {}

    def visit(item: Any) -> Any:
        if id(item) not in moved:
            moved[id(item)] = convert(item)
        return moved[id(item)]

    def convert(item: Any) -> Any:
        if isinstance(item, GPUArray):
            return item.to_device(target)
        if isinstance(item, np.ndarray) and item.dtype.kind in "biufc":
            return wrap(transfer.upload(item, target))
        if isinstance(item, tuple):
            return getattr(item, "_make", type(item))(map(visit, item))
        is_record = dataclasses.is_dataclass(item) and not isinstance(item, type)
        if not (is_record or isinstance(item, list | dict)):
            return item
        # Noted before it is filled, in case it contains itself.
        new = moved[id(item)] = copy.copy(item)
        if is_record:
            for field in dataclasses.fields(item):
                if hasattr(item, field.name):
                    object.__setattr__(new, field.name, visit(getattr(item, field.name)))
        else:
            for key, value in item.items() if isinstance(item, dict) else enumerate(item):
                new[key] = visit(value)
        return new

    result: T = visit(obj)
    return result
