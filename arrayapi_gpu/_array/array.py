"""`GPUArray`: the public face of a tensor."""

import math
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from types import EllipsisType, ModuleType
from typing import Any, ClassVar, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import SCALAR_TYPES
from arrayapi_gpu._array import (
    dlpack,
    equivalents,
    numpy_api,
    pickling,
    printing,
    scalar_guard,
    subscript,
    usm,
)
from arrayapi_gpu._array.direct import PLAIN_TYPES
from arrayapi_gpu._array.methods import Methods
from arrayapi_gpu._array.operators import Operators
from arrayapi_gpu._array.scalar_guard import Origin
from arrayapi_gpu._array.shortcuts import shortcut
from arrayapi_gpu._array.values import Values
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu._pointers import ZePtr
from arrayapi_gpu._routines import addressing, arithmetic, transfer
from arrayapi_gpu._runtime.device import Device, DeviceLike
from arrayapi_gpu._version import API_VERSIONS

# Importing this module begins with importing the package, so it is there already.
_NAMESPACE = sys.modules["arrayapi_gpu"]

Operand: TypeAlias = "GPUArray | complex | np.generic | NDArray[Any]"
_KeyItem: TypeAlias = (
    "SupportsIndex | slice | EllipsisType | GPUArray | NDArray[Any] | Sequence[Any] | None"
)
Key: TypeAlias = "_KeyItem | tuple[_KeyItem, ...]"


class GPUArray(Operators[ScalarT], Methods[ScalarT], Values):
    """An N-dimensional array on a device. Make one with `asarray`, `zeros` and the like."""

    __slots__ = ("__weakref__",)
    # Dask picks the chunk with the highest to work on two. An ndarray's is 0.
    __array_priority__: ClassVar[float] = 1.0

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
        return wrap(self._tensor.permute(tuple(range(len(self._tensor.shape) - 1, -1, -1))))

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

    @shortcut(equivalents.contains)
    def __contains__(self, value: Operand, /) -> bool:
        return bool(self.__array_namespace__().any(self == value))

    def __getitem__(self, key: Key, /) -> "GPUArray[ScalarT]":
        result: GPUArray = _new(GPUArray)
        result._tensor = tensor = subscript.get(self._tensor, _items(key))
        result._origin = (
            None if tensor.shape else scalar_guard.origin_in(self._tensor) or self._origin
        )
        return result

    def __setitem__(self, key: Key, value: Operand, /) -> None:
        tensor, items = self._tensor, _items(key)
        if isinstance(value, GPUArray):
            return subscript.put(tensor, items, value._tensor)
        source: Any = value.item() if isinstance(value, np.number) else value
        if type(source) not in SCALAR_TYPES:
            source = transfer.upload(source, tensor.device, tensor.dtype)
        if (origin := scalar_guard.origin_in(tensor)) and subscript.selects_one(tensor, items):
            scalar_guard.access(origin, "writing an element")
        return subscript.put(tensor, items, source)

    def _unary(self, op: Op) -> "GPUArray":
        return derived(dispatch.apply(op, self._tensor), (self,))

    def _binary(self, op: Op, other: object, reflected: bool = False) -> "GPUArray":
        left: Any = self._tensor
        right = other._tensor if type(other) is GPUArray else as_operand(other, left.device)
        if right is NotImplemented:
            return NotImplemented  # type: ignore[no-any-return]
        if reflected:
            left, right = right, left
        return derived(arithmetic.binary(op, left, right), (self, other))

    def _in_place(self, op: Op, other: object) -> Self:
        right = as_operand(other, self._tensor.device)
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


_HOST_DATA = (np.ndarray, np.generic, list, tuple, range)
_OPERAND_TYPES = (GPUArray, *_HOST_DATA, *dt.PY_SCALARS)
_new = object.__new__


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


def _items(key: Any) -> tuple[Any, ...]:
    """Return the key as a tuple, with tensors for its arrays."""
    if type(key) in PLAIN_TYPES:
        return (key,)
    items = []
    for item in key if isinstance(key, tuple) else (key,):
        if isinstance(item, GPUArray):
            scalar_guard.access(item._origin, "indexing by an element")
            item = item._tensor
        items.append(item)
    return tuple(items)


def _matmul(left: Operand, right: Operand) -> GPUArray:
    product: GPUArray = _NAMESPACE.matmul(left, right)
    return product


def as_operand(value: object, device: Device) -> Any:
    """Return a tensor or a Python scalar, or NotImplemented for what is neither."""
    if type(value) in SCALAR_TYPES:
        return value
    if isinstance(value, GPUArray):
        return value._tensor
    if isinstance(value, _HOST_DATA):
        return transfer.upload(value, device)
    kind: Any = next((kind for kind in dt.PY_SCALARS if isinstance(value, kind)), None)
    return kind(value) if kind else NotImplemented
