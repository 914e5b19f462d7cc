"""Making and reading DLPack capsules.

A capsule's destructor may run while an exception is pending or the interpreter is exiting, where
a ctypes callback is not safe. So NumPy makes each capsule, for a one-element array that keeps
our objects alive, and its fields are then overwritten. The destructor and deleter stay NumPy's.
"""

import ctypes
import weakref
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._graph.tensor import Tensor

VERSION = (1, 0)
CPU = (1, 0)
_READ_ONLY, _IS_COPIED = 1, 2


class _DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint32),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _DLTensor),
    )


def _capsule_function(name: str, result: Any) -> Any:
    # A prototype of our own, since the attributes of `pythonapi` are shared with other libraries.
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((name, ctypes.pythonapi))


_is_named = _capsule_function("PyCapsule_IsValid", ctypes.c_int)
_address = _capsule_function("PyCapsule_GetPointer", ctypes.c_void_p)


class Memory(NamedTuple):
    """Where a tensor's elements are, for as long as `owner` lives."""

    device: tuple[int, int]
    data: int
    byte_offset: int
    strides: tuple[int, ...]
    owner: object


class _Export:
    """All that a capsule keeps alive. To NumPy it is a 0-d array."""

    def __init__(self, tensor: Tensor, memory: Memory) -> None:
        self.tensor, self.memory = tensor, memory
        self.shape, self.strides = (
            (ctypes.c_int64 * (len(each) + 1))(*each) for each in (tensor.shape, memory.strides)
        )
        self.element = np.zeros((), tensor.dtype)
        self.__array_interface__ = self.element.__array_interface__


# By the address of the shape, which no other capsule can have while the export lives.
_exports: weakref.WeakValueDictionary[int, _Export] = weakref.WeakValueDictionary()


def _open(capsule: object) -> tuple[_DLTensor, _Versioned | None]:
    """Return the structures in a capsule, which are valid only while it lives."""
    if _is_named(capsule, b"dltensor"):
        return _DLTensor.from_address(_address(capsule, b"dltensor")), None
    if not _is_named(capsule, b"dltensor_versioned"):
        raise BufferError(f"__dlpack__ must return an unused DLPack capsule, got {capsule!r}")
    header = _Versioned.from_address(_address(capsule, b"dltensor_versioned"))
    if header.major != VERSION[0]:
        raise BufferError(f"DLPack {header.major} is not supported; version {VERSION[0]} is")
    return header.tensor, header


def make(tensor: Tensor, memory: Memory, *, versioned: bool, writable: bool, copied: bool) -> Any:
    export = _Export(tensor, memory)
    capsule = np.asarray(export).__dlpack__(max_version=VERSION if versioned else None)
    fields, header = _open(capsule)
    fields.data, fields.byte_offset = memory.data, memory.byte_offset
    fields.device_type, fields.device_id = memory.device
    fields.ndim = len(tensor.shape)
    fields.shape, fields.strides = map(ctypes.addressof, (export.shape, export.strides))
    if header is not None:
        header.flags = _READ_ONLY * (not writable) | _IS_COPIED * copied
    _exports[fields.shape] = export
    return capsule


def own_tensor(capsule: object) -> Tensor | None:
    """Return the tensor that a capsule was made of, if it is one of ours."""
    export = _exports.get(_open(capsule)[0].shape)
    return None if export is None else export.tensor


def device_type(capsule: object) -> int:
    return int(_open(capsule)[0].device_type)


class _Holder(NamedTuple):
    capsule: object

    def __dlpack__(self, **options: object) -> Any:
        return self.capsule


def as_numpy(capsule: object) -> NDArray[Any]:
    """Use up a capsule of host memory. Its producer is released with the array."""
    return np.from_dlpack(_Holder(capsule))


def as_outline(capsule: object) -> NDArray[Any]:
    """Like `as_numpy` for device memory. The array describes it, and must never be read."""
    fields = _open(capsule)[0]
    fields.device_type, fields.device_id = CPU
    return as_numpy(capsule)
