"""`GPUArray`: the public face of a tensor."""

import math
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from types import EllipsisType, ModuleType
from typing import Any, ClassVar, Literal, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import complaint
from arrayapi_gpu._array import dlpack, numpy_api, pickling, printing, scalar_guard, subscript, usm
from arrayapi_gpu._array.methods import Methods
from arrayapi_gpu._array.operators import Operators
from arrayapi_gpu._array.scalar_guard import Origin
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import as_ints
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu._pointers import ZePtr
from arrayapi_gpu._routines import addressing, arithmetic, transfer
from arrayapi_gpu._runtime.device import Device, DeviceLike, get_device
from arrayapi_gpu._version import API_VERSIONS

# Importing this module begins with importing the package, so it is there already.
_NAMESPACE = sys.modules["arrayapi_gpu"]

Operand: TypeAlias = "GPUArray | complex | np.generic | NDArray[Any]"
_KeyItem: TypeAlias = (
    "SupportsIndex | slice | EllipsisType | GPUArray | NDArray[Any] | Sequence[Any] | None"
)
Key: TypeAlias = "_KeyItem | tuple[_KeyItem, ...]"


class GPUArray(Operators[ScalarT], Methods[ScalarT]):
    """An N-dimensional array on a device. Make one with `asarray`, `zeros` and the like."""

    __slots__ = ("__weakref__", "_origin", "_tensor")
    # Dask picks the chunk with the highest to work on two. An ndarray's is 0.
    __array_priority__: ClassVar[float] = 1.0

    _tensor: Tensor
    # For the scalar guard: the array that this 0-d one is an element of, or is computed from.
    _origin: Origin | None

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
        if target is self.device:
            return self
        scalar_guard.access(self._origin, "moving an element")
        return wrap(transfer.move(self._tensor, target))

    def __gpu_device__(self, /) -> Device:
        return self._tensor.device

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"api_version {api_version!r} is not one of {API_VERSIONS}")
        return _NAMESPACE

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Return a host copy. It is read-only unless asked for, so that no write is lost."""
        if copy is False:
            raise ValueError("a GPUArray becomes a NumPy array by copying; or use np.from_dlpack")
        array = np.asarray(self._fetch(), dtype=dtype)
        array.flags.writeable = bool(copy)
        return array

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return numpy_api.call_ufunc(self, ufunc, method, inputs, options)

    def __array_function__(
        self,
        function: Callable[..., Any],
        types: Collection[type],
        args: Sequence[Any],
        options: Mapping[str, Any],
    ) -> Any:
        return numpy_api.call_function(self, function, types, args, options)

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

    def __ze_pointer__(self, index: tuple[int, ...] | None, /) -> ZePtr[ScalarT]:
        return addressing.pointer(self._tensor, index)

    @property
    def __sycl_usm_array_interface__(self) -> dict[str, Any]:
        return usm.interface(self._tensor)

    @property
    def __usm_ndarray__(self) -> Any:
        return usm.as_dpnp(self)

    def __copy__(self) -> "GPUArray[ScalarT]":
        return derived(self._tensor.astype(self.dtype), (self,))

    def __deepcopy__(self, memo: object) -> "GPUArray[ScalarT]":
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickle, pickling.dump(self._tensor)

    def __repr__(self) -> str:
        return printing.as_repr(self._tensor)

    def __str__(self) -> str:
        return printing.as_str(self._tensor)

    def __format__(self, spec: str, /) -> str:
        # Printing is exempt from the scalar guard.
        return format(wrap(self._tensor)._item("formatted"), spec) if spec else str(self)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of a 0-d array")
        return self.shape[0]

    def __iter__(self) -> Iterator["GPUArray[ScalarT]"]:
        return map(self._element if self.ndim == 1 else self.__getitem__, range(len(self)))

    def _element(self, position: int) -> "GPUArray[ScalarT]":
        # The turn of the loop is the access, so reading the element is not another.
        scalar_guard.access(scalar_guard.origin_in(self._tensor), "looping over elements")
        return wrap(subscript.get(self._tensor, (position,)))

    def __contains__(self, value: Operand, /) -> bool:
        return bool(self.__array_namespace__().any(self == value))

    def __getitem__(self, key: Key, /) -> "GPUArray[ScalarT]":
        result = wrap(subscript.get(self._tensor, self._key(key)))
        if not result._tensor.shape:
            result._origin = scalar_guard.origin_in(self._tensor) or self._origin
        return result

    def __setitem__(self, key: Key, value: Operand, /) -> None:
        if isinstance(value, np.number):
            value = value.item()
        if isinstance(value, GPUArray) or type(value) in dt.PY_SCALARS:
            source = _operand(value, self.device)
        else:
            source = transfer.upload(value, self.device, self.dtype)
        items = self._key(key)
        if not isinstance(value, GPUArray) and subscript.selects_one(self._tensor, items):
            scalar_guard.access(scalar_guard.origin_in(self._tensor), "writing an element")
        subscript.put(self._tensor, items, source)

    def _key(self, key: Any) -> tuple[Any, ...]:
        """Return the key as a tuple, with tensors for its arrays."""
        items = key if isinstance(key, tuple) else (key,)
        if subscript.PLAIN_TYPES.issuperset(map(type, items)):
            return items
        for item in items:
            if isinstance(item, GPUArray):
                scalar_guard.access(item._origin, "indexing by an element")
        return tuple(item._tensor if isinstance(item, GPUArray) else item for item in items)

    def _fetch(self) -> NDArray[Any]:
        """Return a writable host copy, if the scalar guard lets it cross."""
        if self._origin is not None:
            scalar_guard.access(self._origin, "reading an element")
        return self._tensor.to_host()

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers, in one transfer."""
        return self._fetch().tolist()

    def tobytes(self, order: Literal["C", "F"] = "C") -> bytes:
        """Return the elements' bytes."""
        return self._fetch().tobytes(order)

    def item(self, *position: SupportsIndex | tuple[SupportsIndex, ...]) -> Any:
        """Return the only element as a Python number, or the one at a flat or a full position."""
        index: Any = position[0] if position and isinstance(position[0], tuple) else position
        if not index and self.size != 1:
            raise ValueError(f"item needs a position for an array of shape {self.shape}")
        if len(index) <= 1:
            flat = range(self.size)[as_ints(index or 0, "position")[0]]
            index = np.unravel_index(flat, self.shape)
        if len(index) != self.ndim:
            raise ValueError(f"item needs 1 or {self.ndim} indices, got {len(index)}")
        return self[as_ints(index, "position")]._fetch().item()

    def _item(self, verb: str) -> Any:
        if self.shape:
            raise TypeError(f"only a 0-d array can be {verb}, not one of shape {self.shape}")
        return self._fetch().item()

    def __bool__(self, /) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of an array of shape {self.shape} is ambiguous; use any or all"
            )
        return bool(self._fetch())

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

    def _unary(self, op: Op) -> "GPUArray":
        return derived(dispatch.apply(op, self._tensor), (self,))

    def _binary(self, op: Op, other: object, reflected: bool = False) -> "GPUArray":
        left: Any = self._tensor
        right = other._tensor if type(other) is GPUArray else _operand(other, left.device)
        if right is NotImplemented:
            return NotImplemented  # type: ignore[no-any-return]
        if reflected:
            left, right = right, left
        return derived(arithmetic.binary(op, left, right), (self, other))

    def _in_place(self, op: Op, other: object) -> Self:
        right = _operand(other, self.device)
        if right is NotImplemented:
            return NotImplemented  # type: ignore[no-any-return]
        arithmetic.in_place(op, self._tensor, right)
        if not self._tensor.shape:
            self._origin = _origin_of((self, other))
        return self

    def __matmul__(self, other: Operand, /) -> "GPUArray":
        return _matmul(self, other) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    def __rmatmul__(self, other: Operand, /) -> "GPUArray":
        return _matmul(other, self) if isinstance(other, _OPERAND_TYPES) else NotImplemented

    def __imatmul__(self, other: "Operand", /) -> Self:
        product = self @ other
        if product.shape != self.shape:
            raise ValueError(f"matmul gives shape {product.shape}, which is not {self.shape}")
        dispatch.update(self._tensor, table.COPY, product._tensor)
        return self


_OPERAND_TYPES = (GPUArray, np.ndarray, np.generic, list, tuple, range, *dt.PY_SCALARS)
_new = object.__new__


_PLAIN_OPERANDS = frozenset((GPUArray, *dt.PY_SCALARS))


def wrap(tensor: Tensor) -> GPUArray:
    array: GPUArray = _new(GPUArray)
    array._tensor, array._origin = tensor, None
    return array


def derived(tensor: Tensor, sources: tuple[object, ...]) -> GPUArray:
    """`wrap` for an elementwise result, which if 0-d has the origin of its `sources`."""
    array: GPUArray = _new(GPUArray)
    array._tensor, array._origin = tensor, None if tensor.shape else _origin_of(sources)
    return array


def _origin_of(sources: tuple[object, ...]) -> Origin | None:
    for source in sources:
        if type(source) is GPUArray and source._origin is not None:
            return source._origin
    return None


def unpickle(*fields: Any) -> GPUArray:
    """Rebuild a pickled array. Pickles name this function, so it must keep its name and module."""
    return wrap(pickling.load(*fields))


def _matmul(left: Operand, right: Operand) -> GPUArray:
    product: GPUArray = _NAMESPACE.matmul(left, right)
    return product


def _operand(value: object, device: Device) -> Any:
    """Return a tensor or a Python scalar, or NotImplemented for what is neither."""
    if type(value) in dt.PY_SCALARS:
        return value
    if isinstance(value, GPUArray):
        return value._tensor
    if isinstance(value, np.ndarray | np.generic | list | tuple | range):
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
    # Arrays and Python numbers, the usual case, need no device.
    plain = [each._tensor if type(each) is GPUArray else each for each in values]
    kinds = set(map(type, values))
    if GPUArray in kinds and kinds <= _PLAIN_OPERANDS:
        return plain
    device = device_of(values)
    converted = [_operand(value, device) for value in values]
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
