"""The standard's data type functions."""

from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_flag
from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._dtypes import DType, DTypeOf, OtherT
from arrayapi_gpu._graph.dispatch import fit
from arrayapi_gpu._namespace.conversion import asarray
from arrayapi_gpu._runtime.device import DeviceLike


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(item: Any) -> DType:
    return dt.as_dtype(item.dtype if isinstance(item, GPUArray | np.ndarray | np.generic) else item)


@overload
def astype(
    x: GPUArray, dtype: DTypeOf[OtherT], /, *, copy: bool = True, device: DeviceLike | None = None
) -> GPUArray[OtherT]: ...
@overload
def astype(
    x: GPUArray, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> GPUArray: ...
def astype(
    x: GPUArray, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> GPUArray:
    """Convert to `dtype`. With ``copy=False``, `x` itself is returned if nothing changes."""
    if dtype is None:
        raise TypeError("astype needs a dtype, got None")
    return asarray(x, dtype=dtype, device=device, copy=as_flag(copy, "copy") or None)


def can_cast(from_: DTypeLike | GPUArray, to: DTypeLike, /) -> bool:
    """Return whether promotion can turn `from_` into `to`."""
    target = dt.as_dtype(to)
    return result_type(from_, target) is target


def finfo(type: DTypeLike | GPUArray, /) -> FloatInfo:
    """Return the limits of a floating dtype, or of a complex one's parts."""
    info = np.finfo(_dtype_of(type))
    eps, largest, tiny = float(info.eps), float(info.max), float(info.smallest_normal)
    return FloatInfo(info.bits, eps, largest, -largest, tiny, dt.as_dtype(info.dtype))


def iinfo(type: DTypeLike | GPUArray, /) -> IntegerInfo:
    """Return the limits of an integer dtype."""
    dtype = _dtype_of(type)
    info = np.iinfo(dtype)
    return IntegerInfo(info.bits, info.max, info.min, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Return whether `dtype` is `kind`: a dtype, a name like "real floating", or one of several."""
    return np.isdtype(dtype, kind)


def result_type(*arrays_and_dtypes: GPUArray | DTypeLike | complex) -> DType:
    """Return the dtype that these promote to, on the arrays' device."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array or dtype")
    result = dt.promote(
        type(item) if type(item) in dt.PY_SCALARS else _dtype_of(item) for item in arrays_and_dtypes
    )
    for item in arrays_and_dtypes:
        if isinstance(item, GPUArray):
            result = fit(result, item.device)
    return result
