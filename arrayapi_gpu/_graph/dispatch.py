"""The way into the primitives: promotion, broadcasting and device checks, made at the call."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import SCALAR_TYPES
from arrayapi_gpu._dtypes import DType, PyScalar
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Shape, broadcast_shapes, check_broadcast, reduced_shape
from arrayapi_gpu._ops import Op, Reduction, TypedOp
from arrayapi_gpu._ops.op import resolve
from arrayapi_gpu._runtime.device import Device

Operand: TypeAlias = Tensor | PyScalar


def tensor_type(device: Device) -> type[Tensor]:
    return EagerTensor if device._runtime is None else LazyTensor


def fit(dtype: DType, device: Device) -> DType:
    """Return the dtype that a default or a promotion gives on `device`."""
    return dtype if device.supports_float64 else dt.single(dtype)


def require(dtype: DType, device: Device) -> DType:
    """Check that `device` has a dtype that was asked for by name."""
    if fit(dtype, device) is not dtype:
        raise TypeError(
            f"{device} ({device.name}) has no {dtype}; pass dtype={dt.single(dtype)}, "
            "or use a device that has it, such as 'host'"
        )
    return dtype


def floating_dtype(x: Tensor) -> DType:
    """Return the dtype of `x` or, for integers and booleans, the default floating one."""
    return x.dtype if x.dtype.kind in "fc" else fit(dt.float64, x.device)


def in_dtype(x: Tensor, dtype: DType) -> Tensor:
    """Convert `x`, unless it has that dtype already."""
    return x if x.dtype is dtype else x.astype(dtype)


def check_same_device(name: str, first: Tensor, second: Tensor) -> None:
    if first.device is not second.device:
        raise ValueError(
            f"{name}: one operand is on {first.device} and another on {second.device}; "
            "move one with x.to_device(...)"
        )


def _settle(op: Op, operands: Sequence[Any]) -> tuple[Tensor, TypedOp, Shape]:
    first: Any = None
    shape: Shape = ()
    types: list[Any] = []
    for operand in operands:
        if type(operand) in SCALAR_TYPES:
            types.append(type(operand))
            continue
        types.append(operand.dtype)
        if first is None:
            first, shape = operand, operand.shape
            continue
        if operand.device is not first.device:
            check_same_device(op.name, first, operand)
        if operand.shape != shape:
            shape = broadcast_shapes(shape, operand.shape)
    return first, resolve(op, tuple(types), first.device.supports_float64), shape


def apply(op: Op, *operands: Operand) -> Tensor:
    """Apply `op` to tensors and Python scalars, of which at least one is a tensor."""
    first, typed, shape = _settle(op, operands)
    return first.apply(typed, operands, shape)


def update(target: Tensor, op: Op, *operands: Operand) -> None:
    """Write `op` of the operands, which are on its device, into `target`."""
    _, typed, shape = _settle(op, operands)
    check_broadcast(shape, target.shape)
    if typed.dtype is not target.dtype and not dt.can_cast_same_kind(typed.dtype, target.dtype):
        raise TypeError(f"{op.name} gives {typed.dtype}, which cannot be put in {target.dtype}")
    target.update(typed, operands)


def assign(target: Tensor, value: Operand) -> None:
    if isinstance(value, Tensor):
        check_same_device("assignment", target, value)
        extra = len(value.shape) - len(target.shape)
        if extra > 0 and set(value.shape[:extra]) == {1}:
            value = reshape(value, value.shape[extra:])
        check_broadcast(value.shape, target.shape)
    target.assign(value)


def reduce(
    reduction: Reduction, x: Tensor, axes: tuple[int, ...], keepdims: bool, dtype: DType
) -> Tensor:
    resolve(reduction.op, (dtype, dtype))
    if 0 in x.shape and not reduction.allows_empty and any(x.shape[axis] == 0 for axis in axes):
        raise ValueError(f"{reduction.name} of no elements has no value; the shape is {x.shape}")
    return x.reduce(reduction, tuple(sorted(axes)), reduced_shape(x.shape, axes, keepdims), dtype)


def reshape(x: Tensor, shape: Shape) -> Tensor:
    """Return a view of that shape if there is one, and otherwise a copy."""
    return x.reshape(shape) or reshape(copy_in_c_order(x), shape)


def copy_in_c_order(x: Tensor) -> Tensor:
    if type(x) is EagerTensor:
        return EagerTensor(x.device, x.array.copy())
    # A kernel device stores every new value in C order.
    return x.astype(x.dtype)


def full(device: Device, shape: Shape, value: PyScalar, dtype: DType) -> Tensor:
    return tensor_type(device).full(device, shape, value, dtype)


def positions(device: Device, shape: Shape, axis: int, dtype: DType = dt.int64) -> Tensor:
    """Return each element's position along `axis`, in a shape that broadcasts to `shape`."""
    counted = tensor_type(device).iota(device, shape[axis], dtype)
    after = len(shape) - 1 - axis % len(shape)
    return reshape(counted, (shape[axis],) + (1,) * after) if after else counted
