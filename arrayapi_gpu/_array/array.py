"""`GPUArray`: the public face of a tensor."""

import importlib
import math
from collections.abc import Iterable, Iterator, Sequence
from types import EllipsisType, ModuleType
from typing import TYPE_CHECKING, Any, Generic, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import dlpack, numpy_protocols, printing, subscript
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu._routines import arithmetic, transfer
from arrayapi_gpu._runtime.device import Device, DeviceLike, get_device
from arrayapi_gpu._version import API_VERSIONS

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    ScalarT = TypeVar("ScalarT", bound=np.generic, covariant=True, default=Any)
else:
    from typing import TypeVar

    ScalarT = TypeVar("ScalarT", bound=np.generic, covariant=True)

Operand: TypeAlias = "GPUArray | complex | np.generic | NDArray[Any]"
_KeyItem: TypeAlias = (
    "SupportsIndex | slice | EllipsisType | GPUArray | NDArray[Any] | Sequence[Any] | None"
)
Key: TypeAlias = "_KeyItem | tuple[_KeyItem, ...]"


class GPUArray(Generic[ScalarT]):
    """An N-dimensional array on a device. Make one with `asarray`, `zeros` and the like."""

    __slots__ = ("__weakref__", "_tensor")

    _tensor: Tensor

    def __init__(self, *args: object, **options: object) -> None:
        raise TypeError("GPUArray is not called directly; use asarray(...)")

    @property
    def dtype(self) -> np.dtype[ScalarT]:
        return self._tensor.dtype

    @property
    def device(self) -> Device:
        return self._tensor.device

    @property
    def shape(self) -> tuple[int, ...]:
        return self._tensor.shape

    @property
    def ndim(self) -> int:
        return len(self._tensor.shape)

    @property
    def size(self) -> int:
        return math.prod(self._tensor.shape)

    @property
    def T(self) -> "GPUArray[ScalarT]":
        """A view with the axes reversed."""
        return wrap(self._tensor.permute(tuple(reversed(range(self.ndim)))))

    @property
    def mT(self) -> "GPUArray[ScalarT]":
        """A view with the last two axes swapped."""
        if self.ndim < 2:
            raise ValueError(f"mT needs at least 2 dimensions, got shape {self.shape}")
        return wrap(self._tensor.permute((*range(self.ndim - 2), self.ndim - 1, self.ndim - 2)))

    def to_device(self, device: DeviceLike, /, *, stream: Any = None) -> "GPUArray[ScalarT]":
        """Return this array if it is on `device`, and otherwise a copy there."""
        if stream is not None:
            raise ValueError("stream must be None: a device runs all its work in order")
        target = Device(device)
        return self if target is self.device else wrap(transfer.move(self._tensor, target))

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"api_version {api_version!r} is not one of {API_VERSIONS}")
        return importlib.import_module("arrayapi_gpu")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Return a host copy. It is read-only unless asked for, so that no write is lost."""
        if copy is False:
            raise ValueError("a GPUArray becomes a NumPy array by copying; or use np.from_dlpack")
        array = np.asarray(self._tensor.to_host(), dtype=dtype)
        array.flags.writeable = bool(copy)
        return array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return numpy_protocols.call_ufunc(self, ufunc, method, inputs, options)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return dlpack.export(self._tensor, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return dlpack.device_code(self.device)

    def __copy__(self) -> "GPUArray[ScalarT]":
        return wrap(self._tensor.astype(self.dtype))

    def __deepcopy__(self, memo: object) -> "GPUArray[ScalarT]":
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a GPUArray cannot be pickled; pickle asnumpy(x) instead")

    def __repr__(self) -> str:
        return printing.as_repr(self._tensor)

    def __str__(self) -> str:
        return printing.as_str(self._tensor)

    def __format__(self, spec: str, /) -> str:
        return format(self._item("formatted"), spec) if spec else str(self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a 0-d array")
        return self.shape[0]

    def __iter__(self) -> Iterator["GPUArray[ScalarT]"]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Operand, /) -> bool:
        return bool(self.__array_namespace__().any(self == value))

    def __getitem__(self, key: Key, /) -> "GPUArray[ScalarT]":
        return wrap(subscript.get(self._tensor, self._key(key)))

    def __setitem__(self, key: Key, value: Operand, /) -> None:
        if isinstance(value, np.number):
            value = value.item()
        if isinstance(value, GPUArray) or type(value) in dt.PY_SCALARS:
            source = _operand(value, self.device)
        else:
            source = transfer.upload(value, self.device, self.dtype)
        subscript.put(self._tensor, self._key(key), source)

    def _key(self, key: Any) -> tuple[Any, ...]:
        """Return the key as a tuple, with tensors for its arrays."""
        items = key if isinstance(key, tuple) else (key,)
        if subscript.PLAIN_TYPES.issuperset(map(type, items)):
            return items
        return tuple(item._tensor if isinstance(item, GPUArray) else item for item in items)

    def _item(self, verb: str) -> Any:
        if self.shape:
            raise TypeError(f"only a 0-d array can be {verb}, not one of shape {self.shape}")
        return self._tensor.to_host().item()

    def __bool__(self, /) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of an array of shape {self.shape} is ambiguous; use any or all"
            )
        return bool(self._tensor.to_host())

    def __int__(self, /) -> int:
        return int(self._item("converted to int"))

    def __float__(self, /) -> float:
        return float(self._item("converted to float"))

    def __complex__(self, /) -> complex:
        return complex(self._item("converted to complex"))

    def __index__(self, /) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array can be an index, not a {self.dtype} one")
        return int(self._item("an index"))

    def _binary(self, op: Op, other: object, reflected: bool = False) -> "GPUArray":
        left: Any = self._tensor
        right = other._tensor if type(other) is GPUArray else _operand(other, left.device)
        if right is NotImplemented:
            return NotImplemented  # type: ignore[no-any-return]
        if reflected:
            left, right = right, left
        return wrap(arithmetic.binary(op, left, right))

    def _in_place(self, op: Op, other: object) -> Self:
        right = _operand(other, self.device)
        if right is NotImplemented:
            return NotImplemented  # type: ignore[no-any-return]
        arithmetic.in_place(op, self._tensor, right)
        return self

    def __abs__(self, /) -> "GPUArray":
        return wrap(dispatch.apply(table.ABS, self._tensor))

    def __neg__(self, /) -> "GPUArray[ScalarT]":
        return wrap(dispatch.apply(table.NEGATIVE, self._tensor))

    def __pos__(self, /) -> "GPUArray[ScalarT]":
        return wrap(dispatch.apply(table.POSITIVE, self._tensor))

    def __invert__(self, /) -> "GPUArray[ScalarT]":
        return wrap(dispatch.apply(table.BITWISE_INVERT, self._tensor))

    def __eq__(self, other: Operand, /) -> "GPUArray[np.bool_]":  # type: ignore[override]
        return self._binary(table.EQUAL, other)

    def __ne__(self, other: Operand, /) -> "GPUArray[np.bool_]":  # type: ignore[override]
        return self._binary(table.NOT_EQUAL, other)

    def __lt__(self, other: Operand, /) -> "GPUArray[np.bool_]":
        return self._binary(table.LESS, other)

    def __le__(self, other: Operand, /) -> "GPUArray[np.bool_]":
        return self._binary(table.LESS_EQUAL, other)

    def __gt__(self, other: Operand, /) -> "GPUArray[np.bool_]":
        return self._binary(table.GREATER, other)

    def __ge__(self, other: Operand, /) -> "GPUArray[np.bool_]":
        return self._binary(table.GREATER_EQUAL, other)

    def __add__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.ADD, other)

    def __radd__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.ADD, other, True)

    def __iadd__(self, other: Operand, /) -> Self:
        return self._in_place(table.ADD, other)

    def __sub__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.SUBTRACT, other)

    def __rsub__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.SUBTRACT, other, True)

    def __isub__(self, other: Operand, /) -> Self:
        return self._in_place(table.SUBTRACT, other)

    def __mul__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.MULTIPLY, other)

    def __rmul__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.MULTIPLY, other, True)

    def __imul__(self, other: Operand, /) -> Self:
        return self._in_place(table.MULTIPLY, other)

    def __matmul__(self, other: Operand, /) -> "GPUArray":
        product: GPUArray = self.__array_namespace__().matmul(self, other)
        return product

    def __rmatmul__(self, other: Operand, /) -> "GPUArray":
        product: GPUArray = self.__array_namespace__().matmul(other, self)
        return product

    def __imatmul__(self, other: Operand, /) -> Self:
        product = self @ other
        if product.shape != self.shape:
            raise ValueError(f"matmul gives shape {product.shape}, which is not {self.shape}")
        dispatch.update(self._tensor, table.COPY, product._tensor)
        return self

    def __truediv__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.DIVIDE, other)

    def __rtruediv__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.DIVIDE, other, True)

    def __itruediv__(self, other: Operand, /) -> Self:
        return self._in_place(table.DIVIDE, other)

    def __floordiv__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.FLOOR_DIVIDE, other)

    def __rfloordiv__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.FLOOR_DIVIDE, other, True)

    def __ifloordiv__(self, other: Operand, /) -> Self:
        return self._in_place(table.FLOOR_DIVIDE, other)

    def __mod__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.REMAINDER, other)

    def __rmod__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.REMAINDER, other, True)

    def __imod__(self, other: Operand, /) -> Self:
        return self._in_place(table.REMAINDER, other)

    def __pow__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.POW, other)

    def __rpow__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.POW, other, True)

    def __ipow__(self, other: Operand, /) -> Self:
        return self._in_place(table.POW, other)

    def __and__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_AND, other)

    def __rand__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_AND, other, True)

    def __iand__(self, other: Operand, /) -> Self:
        return self._in_place(table.BITWISE_AND, other)

    def __or__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_OR, other)

    def __ror__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_OR, other, True)

    def __ior__(self, other: Operand, /) -> Self:
        return self._in_place(table.BITWISE_OR, other)

    def __xor__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_XOR, other)

    def __rxor__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_XOR, other, True)

    def __ixor__(self, other: Operand, /) -> Self:
        return self._in_place(table.BITWISE_XOR, other)

    def __lshift__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_LEFT_SHIFT, other)

    def __rlshift__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_LEFT_SHIFT, other, True)

    def __ilshift__(self, other: Operand, /) -> Self:
        return self._in_place(table.BITWISE_LEFT_SHIFT, other)

    def __rshift__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_RIGHT_SHIFT, other)

    def __rrshift__(self, other: Operand, /) -> "GPUArray":
        return self._binary(table.BITWISE_RIGHT_SHIFT, other, True)

    def __irshift__(self, other: Operand, /) -> Self:
        return self._in_place(table.BITWISE_RIGHT_SHIFT, other)


def wrap(tensor: Tensor) -> GPUArray:
    array: GPUArray = object.__new__(GPUArray)
    array._tensor = tensor
    return array


def _operand(value: object, device: Device) -> Any:
    """Return a tensor or a Python scalar, or NotImplemented for what is neither."""
    if type(value) in dt.PY_SCALARS:
        return value
    if isinstance(value, GPUArray):
        return value._tensor
    if isinstance(value, np.ndarray | np.generic | list | tuple):
        return transfer.upload(value, device)
    kind: Any = next((kind for kind in dt.PY_SCALARS if isinstance(value, kind)), None)
    return kind(value) if kind else NotImplemented


def device_of(values: Iterable[object]) -> Device:
    """Return the device of the first array among `values`, or else the current one."""
    for value in values:
        if type(value) is GPUArray:
            return value._tensor.device
    return get_device()


def operands(*values: object) -> list[Any]:
    """Convert a function's arguments to tensors and Python scalars, at least one a tensor."""
    device = device_of(values)
    converted = [_operand(value, device) for value in values]
    has_tensor = False
    for value, operand in zip(values, converted, strict=True):
        if operand is NotImplemented:
            raise TypeError(f"expected an array or a number, got {type(value).__name__}")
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
