"""Taking a launch's arguments apart: what the kernel is specialized on, and what it is passed."""

import ctypes
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._graph.dispatch import fit
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._kernels.arithmetic import is_number, plain_number
from arrayapi_gpu._layout import Shape, c_strides
from arrayapi_gpu._pointers import HostPtr, HostRef, RefOrZeRef, ZeRef, ZeRefArray, ZeRefs
from arrayapi_gpu._routines import addressing, transfer
from arrayapi_gpu._runtime.device import Device, get_device

# One of: a scalar's class; (ARRAY, dtype, ndim, whether the last stride is 1, whether it is a
# copy of host data); (TUPLE, *the kinds of its items); (CONSTANT, the value, what tells it apart).
Kind: TypeAlias = Any
ARRAY, TUPLE, CONSTANT = "array", "tuple", "constant"


def device_of(values: Sequence[Any]) -> Device:
    """Return the device of the first argument that has one, or else the current one."""
    if values and type(values[0]) is GPUArray:
        return values[0]._tensor.device
    return next(_devices(values), None) or get_device()


def _devices(values: Sequence[Any]) -> Iterator[Device]:
    for value in values:
        if isinstance(value, tuple):
            yield from _devices(value)
        elif isinstance(value, GPUArray | ZeRefs) and (device := value.device) is not None:  # type: ignore[union-attr]
            yield device


def referent(value: Any, dtype: dt.DType | None, device: Device) -> Any:
    """Return a host number, which is read now, or a 0-d view of an element on a device."""
    reference = RefOrZeRef._convert(value, dtype)
    if isinstance(reference, HostRef):
        return reference.value
    if isinstance(reference, ZeRefArray):
        return reference.array[(*reference.index, ...)]._tensor
    pointer: Any = reference.pointer if isinstance(reference, ZeRef) else reference
    if pointer.dtype is None:
        raise TypeError("a void pointer refers to no number; cast() it first")
    if isinstance(pointer, HostPtr):
        return addressing.wrap(pointer, (), None, pointer.dtype, Device("host"), None).to_host()[()]
    return addressing.wrap(pointer, (), None, pointer.dtype, pointer.device or device, None)


class Arguments:
    __slots__ = ("device", "fields", "is_plain", "kinds", "tensors")

    def __init__(
        self, kernel: str, names: Sequence[str], constant: Sequence[bool], values: Sequence[Any]
    ) -> None:
        self.device = device = device_of(values)
        self.tensors: list[Any] = []
        # The numbers that the kernel gets: scalars, and each array's offset, shape and strides.
        self.fields: list[Any] = []
        # Whether all arrays are whole ones on a kernel device, and so surely writable.
        self.is_plain = True
        kinds: list[Kind] = []
        try:
            for value in values:
                kind: Kind = type(value)
                # The first two cases are `_add`'s, in less time.
                if kind is float and not constant[len(kinds)]:
                    self.fields.append(value)
                elif (
                    kind is GPUArray
                    and type(tensor := value._tensor) is LazyTensor
                    and tensor.base is None
                    and tensor.device is device
                    and not constant[len(kinds)]
                ):
                    self.tensors.append(tensor)
                    self.fields += _dense_fields(tensor.shape)
                    kind = ARRAY, tensor.dtype, len(tensor.shape), True, False
                else:
                    kind = _constant(value) if constant[len(kinds)] else self._add(value)
                kinds.append(kind)
        except (TypeError, ValueError, OverflowError) as error:
            raise type(error)(f"argument {names[len(kinds)]} of {kernel}: {error}") from None
        self.kinds = tuple(kinds)

    def _add(self, value: Any) -> Kind:
        kind = type(value)
        if kind is GPUArray:
            return self._add_array(value._tensor, False)
        if kind is int and not -(2**63) <= value < 2**63:
            if not 0 < value < 2**64:
                raise OverflowError("the integer does not fit in 64 bits")
            return self._add(np.uint64(value))
        if kind in dt.PY_SCALARS:
            self.fields.append(value)
            return kind
        if isinstance(value, np.number | np.bool_):
            dtype = fit(dt.as_dtype(value.dtype), self.device)
            self.fields.append(value if kind is dtype.type else dt.element(value.item(), dtype))
            return dtype.type
        if isinstance(value, tuple):
            return (TUPLE, *map(self._add, value))
        if isinstance(value, np.ndarray | list):
            return self._add_array(transfer.upload(value, self.device), True)
        if isinstance(value, RefOrZeRef | ctypes._SimpleCData):
            found = referent(value, None, self.device)
            return self._add_array(found, False) if isinstance(found, Tensor) else self._add(found)
        if isinstance(value, dt.PY_SCALARS):
            return self._add(plain_number(value))
        return _constant(value)

    def _add_array(self, tensor: Tensor, is_copy: bool) -> Kind:
        if tensor.device is not self.device:
            raise ValueError(
                f"it is on {tensor.device}, and an earlier argument on {self.device}; "
                "move one with x.to_device(...)"
            )
        self.tensors.append(tensor)
        self.is_plain = False
        if type(tensor) is not LazyTensor:
            return ARRAY, tensor.dtype, len(tensor.shape), False, is_copy
        shape, strides, offset = tensor.layout
        self.fields += (offset, *shape, *strides)
        unit = not shape or strides[-1] == 1 or shape[-1] <= 1
        return ARRAY, tensor.dtype, len(shape), unit, is_copy


@lru_cache(4096)
def _dense_fields(shape: Shape) -> tuple[int, ...]:
    return 0, *shape, *c_strides(shape)


def _constant(value: Any) -> Kind:
    if isinstance(value, tuple):
        return (TUPLE, *map(_constant, value))
    if isinstance(value, int | float | complex) or is_number(value):
        # 1, 1.0 and True are equal, and so are 0.0 and -0.0.
        return CONSTANT, value, repr(value)
    if value is None or isinstance(value, str | np.dtype):
        return CONSTANT, value, type(value)
    if callable(value) and isinstance(value, Hashable):
        return CONSTANT, value, None
    raise TypeError(
        f"got a {type(value).__name__}; a kernel takes arrays and numbers, and as constants "
        "numbers, dtypes, functions, strings and None"
    )
