"""Checking the arguments of a kernel in OpenCL C against its parameters."""

import operator
from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._kernels.arguments import referent
from arrayapi_gpu._kernels.raw_signature import Parameter
from arrayapi_gpu._pointers import HostRef, ZePtr, ZeRef
from arrayapi_gpu._routines import addressing, transfer
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import LocalMemory


def convert(parameter: Parameter, value: Any, device: Device) -> Any:
    """Return a tensor, or else what a driver takes."""
    if parameter.space == "local":
        if not isinstance(value, LocalMemory):
            raise TypeError(f"expected LocalMemory(nbytes), got {type(value).__name__}")
        if (nbytes := operator.index(value.nbytes)) < 1:
            raise ValueError(f"local memory must have at least 1 byte, got {nbytes}")
        return LocalMemory(nbytes)
    converted = (_pointer if parameter.space else _value)(parameter, value, device)
    if type(converted) in (LazyTensor, EagerTensor) and converted.device is not device:
        raise ValueError(f"it is on {converted.device}, and an earlier argument on {device}")
    return converted


def _pointer(parameter: Parameter, value: Any, device: Device) -> Any:
    if type(value) is GPUArray:
        tensor = value._tensor
    elif isinstance(value, np.ndarray):
        tensor = transfer.upload(value, device)
    elif isinstance(value, ZePtr | ZeRef):
        pointer = ZePtr(value)
        _check_element(parameter, pointer.dtype)
        addressing.check_usable(pointer, device)
        _check_aligned(parameter, (pointer.base_address or 0) + pointer.offset)
        return pointer
    else:
        raise TypeError(f"expected an array or a ZePtr, got {type(value).__name__}")
    _check_element(parameter, tensor.dtype)
    if type(tensor) is LazyTensor and tensor.base is not None and 0 not in tensor.shape:
        if not tensor.layout.is_dense():
            raise ValueError("the array must be C-contiguous; copy it with asarray(x, copy=True)")
        _check_aligned(parameter, tensor.layout.offset * tensor.dtype.itemsize)
    return tensor


def _check_element(parameter: Parameter, found: DType | None) -> None:
    wanted = parameter.dtype
    if wanted is None or found is None or dt.real_part(found) is wanted:
        return
    if not (found.kind == "b" and wanted.itemsize == 1):
        raise TypeError(f"expected {wanted} elements, got {found}")


def _check_aligned(parameter: Parameter, offset: int) -> None:
    if offset % parameter.nbytes:
        raise ValueError(f"the memory must start at a multiple of {parameter.nbytes} bytes")


def _value(parameter: Parameter, value: Any, device: Device) -> Any:
    dtype, lanes = parameter.dtype, parameter.lanes
    if dtype is None:
        if not isinstance(value, bytes | np.generic | np.ndarray):
            raise TypeError(
                f"expected a NumPy scalar, a record or bytes, got {type(value).__name__}"
            )
        return value if isinstance(value, bytes) else value.tobytes()
    if lanes > 1:
        parts: Any = (
            (value.real, value.imag) if isinstance(value, complex | np.complexfloating) else value
        )
        if np.shape(parts) != (lanes,):
            raise TypeError(f"expected {lanes} numbers, got {value!r}")
        packed = b"".join(HostRef._convert(part, dtype).value.tobytes() for part in parts)
        return packed.ljust(parameter.nbytes, b"\0")
    # The usual numbers need none of the time that making a reference takes.
    if type(value) is int or (type(value) is float and dtype.kind == "f"):
        return dt.element_bytes(value, dtype)
    if type(value) is dtype.type:
        return value.tobytes()
    if isinstance(value, GPUArray | np.ndarray) and value.ndim:
        raise TypeError(f"expected a number, got an array of shape {value.shape}")
    found = referent(value, dtype, device)
    return found if isinstance(found, Tensor) else found.tobytes()
