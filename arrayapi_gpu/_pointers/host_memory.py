"""Finding the memory of the host's own objects."""

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._pointers.claims import Claim

_BYREF: Any = type(ctypes.byref(ctypes.c_int()))
C_POINTERS = (ctypes.c_void_p, ctypes.c_char_p, ctypes._Pointer, _BYREF)


def address_of(array: NDArray[Any]) -> int:
    address: int = array.__array_interface__["data"][0]
    return address


def bytes_at(address: int, nbytes: int, owner: object) -> NDArray[np.uint8]:
    interface = {"data": (address, False), "shape": (nbytes,), "typestr": "|u1"}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))


def as_array(source: Any) -> NDArray[Any] | None:
    """View a NumPy array or a buffer, or return None for anything else."""
    if isinstance(source, (np.generic, *C_POINTERS)):
        return None
    try:
        array = source if isinstance(source, np.ndarray) else np.asarray(memoryview(source))
    except TypeError:
        return None
    except ValueError:
        # NumPy has no dtype for the format of C's pointers.
        array = np.frombuffer(source, "V1")
    if array.dtype.hasobject:
        raise TypeError("C code cannot be given an array of Python objects")
    if np.ma.isMaskedArray(array) or not array.dtype.isnative:
        raise TypeError("C code cannot read a masked or a byte-swapped array; convert it first")
    return array


def locate(source: Any) -> tuple[int, DType | None, object] | None:
    """Return the address, element type and owner of an array, a buffer or a ctypes pointer."""
    if isinstance(source, C_POINTERS):
        return _address_in(source), _pointee(source), source
    if (array := as_array(source)) is None:
        return None
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise ValueError("a pointer needs a contiguous array; use np.ascontiguousarray first")
    claim = Claim(array, array.nbytes, writable=array.flags.writeable)
    return address_of(array), _element(array.dtype), claim


def _address_in(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def _pointee(pointer: Any) -> DType | None:
    if isinstance(pointer, ctypes.c_void_p | ctypes.c_char_p):
        return None
    kind: Any = type(pointer._obj) if isinstance(pointer, _BYREF) else pointer._type_
    while issubclass(kind, ctypes.Array):
        kind = kind._type_
    is_number = issubclass(kind, ctypes._SimpleCData) and not issubclass(kind, C_POINTERS)
    return _element(np.dtype(kind)) if is_number else None


def _element(dtype: DType) -> DType | None:
    # Characters and structures are untyped bytes to a device.
    return None if dtype.kind in "SV" else dt.as_dtype(dtype)


def cell(source: Any, dtype: DType | None) -> NDArray[Any]:
    """Return a 0-d array: a view of an array's first element, or a copy of a number."""
    if isinstance(source, int | float | complex | np.number | np.bool_):
        number = source.item() if isinstance(source, np.generic) else source
        if dtype is None:
            dtype = dt.as_dtype(np.result_type(source))
        elif dt.promote((dtype, _python_type(number))) is not dtype:
            raise TypeError(f"a reference to {dtype} cannot hold {source!r}")
        return np.array(dt.element(number, dtype))
    if (array := as_array(source)) is None:
        raise TypeError(
            f"expected a number, an array, a pointer or a reference, got {type(source).__name__}"
        )
    if not array.size:
        raise IndexError(f"an array of shape {array.shape} has no element to refer to")
    first: Any = (*(0,) * array.ndim, ...)
    return np.asarray(array[first])


def _python_type(number: complex) -> type:
    return next(kind for kind in dt.PY_SCALARS if isinstance(number, kind))
