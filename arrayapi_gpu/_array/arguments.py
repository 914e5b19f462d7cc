"""How the arguments of a function become tensors, and on which device."""

from collections.abc import Iterable
from typing import Any

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import SCALAR_TYPES, complaint
from arrayapi_gpu._array.array import GPUArray, as_operand
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._routines import transfer
from arrayapi_gpu._runtime.device import Device, get_device


def device_of(values: Iterable[object]) -> Device:
    """Return the device of the first array among `values`, or else the current one."""
    for value in values:
        if type(value) is GPUArray:
            return value._tensor.device
    return get_device()


def operands(*values: object) -> list[Any]:
    """Convert a function's arguments to tensors and Python scalars, at least one a tensor."""
    # Arrays and Python numbers, the usual case, need no device.
    plain: list[Any] = []
    has_tensor = False
    for value in values:
        if type(value) is GPUArray:
            has_tensor = True
            plain.append(value._tensor)
        elif type(value) in SCALAR_TYPES:
            plain.append(value)
        else:
            return _converted(values)
    return plain if has_tensor else _converted(values)


def _converted(values: tuple[object, ...]) -> list[Any]:
    device = device_of(values)
    converted = [as_operand(value, device) for value in values]
    has_tensor = False
    for value, operand in zip(values, converted, strict=True):
        if operand is NotImplemented:
            raise TypeError(complaint(value, "an operand", "an array or a number"))
        has_tensor = has_tensor or type(operand) not in dt.PY_SCALARS
    if not has_tensor:
        converted[0] = transfer.upload(converted[0], device)
    return converted


def tensor_of(x: object, *others: object) -> Tensor:
    """Return an array's tensor. Host data goes to the device of the call's `others`."""
    if type(x) is GPUArray:
        return x._tensor
    with device_of(others):
        tensor: Tensor = operands(x)[0]
    return tensor


def tensor_argument(x: object) -> Tensor:
    """Like `tensor_of`, where the memory itself matters and an upload would not do."""
    if not isinstance(x, GPUArray):
        raise TypeError(f"x must be a GPUArray, got {type(x).__name__}")
    return x._tensor
