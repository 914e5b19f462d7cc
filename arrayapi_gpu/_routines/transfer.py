"""Getting data onto a device, and from one to another."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import complaint, host_array
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.dispatch import fit, full, require, tensor_type
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._runtime.device import Device

_INERT = frozenset((np.ndarray, *dt.PY_SCALARS, *(dtype.type for dtype in dt.ALL)))


def upload(
    data: Any, device: Device, dtype: DType | None = None, copy: bool | None = None
) -> Tensor:
    """Make a tensor of anything that NumPy makes an array of.

    With `copy=None` a kernel device copies, since work on memory that others can reach is eager.
    """
    if_needed = False if copy is False else None
    if type(data) in _INERT:
        array = dt.QUIET.copy().run(_fitted, device, data, dtype, if_needed)
    else:
        # Converting it may run code that needs the caller's device and scalar policy.
        with np.errstate(all="ignore"):
            array = _fitted(device, data, dtype, if_needed)
    eager = device._runtime is None
    if not (eager or array.ndim or copy is False):
        # A single number travels with the launches that use it.
        return full(device, (), array.item(), dt.canonical(array.dtype))
    return tensor_type(device).from_host(device, array, share=copy is False or (eager and not copy))


def _fitted(device: Device, data: Any, dtype: DType | None, copy: bool | None) -> NDArray[Any]:
    """Make a NumPy array in a dtype that `device` has."""
    array = host_array(data, dtype, copy)
    if array.dtype.kind not in "biufc":
        problem = complaint(data, "the data", "numbers")
        raise TypeError(f"{problem}; dtype {array.dtype} is not supported")
    wanted = dt.as_dtype(array.dtype)
    if dtype is None and isinstance(data, (float, complex, list, tuple, np.generic)):
        wanted = fit(wanted, device)
    return np.asarray(array, require(wanted, device), copy=copy)


def move(x: Tensor, device: Device) -> Tensor:
    """Copy `x` to another device."""
    require(x.dtype, device)
    fresh = x.device._runtime is not None
    host = x.to_host(share=not fresh)
    return tensor_type(device).from_host(device, host, share=fresh and device._runtime is None)
