"""Getting data onto a device, and from one to another."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import complaint, host_array, is_few_numbers
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.dispatch import assign, fit, full, require, tensor_type
from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.snapshot import has_no_readers
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._pointers import HostPtr
from arrayapi_gpu._routines.partition import is_cpu
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu._runtime.device import Device

_INERT = frozenset((np.ndarray, *dt.PY_SCALARS, *(dtype.type for dtype in dt.ALL)))
# Borrowed memory is read before a call returns, and waiting takes as long as copying this much.
_WORTH_BORROWING_BYTES = 1 << 20
# From this size on, reading a CPU's memory in place is quicker than a copy.
_WORTH_LENDING_BYTES = 1 << 16
# Kernels gather narrower elements, and shorter rows, so much faster than NumPy that a copy pays.
_WIDE_BYTES, _LONG_ROW = 4, 64


def upload(
    data: Any, device: Device, dtype: DType | None = None, copy: bool | None = None
) -> Tensor:
    """Make a tensor of anything that NumPy makes an array of.

    With `copy=None` a kernel device copies, since work on memory that others can reach is eager.
    """
    if_needed = False if copy is False else None
    if type(data) in _INERT or is_few_numbers(data):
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


def borrow(array: NDArray[Any], device: Device, dtype: DType) -> Tensor:
    """Upload an array that is to be read once. A CPU reads a large one where it is."""
    if array.nbytes >= _WORTH_BORROWING_BYTES:
        with suppress(ValueError):
            return upload(array, device, dtype, copy=False)
    return upload(array, device, dtype)


def overwrite(target: Tensor, array: NDArray[Any]) -> None:
    """Assign a NumPy array, broadcast and cast. A CPU copies a like one straight into place."""
    is_alike = (array.shape, array.dtype) == (target.shape, target.dtype) and array.flags.carray
    if isinstance(target, LazyTensor) and is_alike and is_worth_lending(target):
        target.check_writable()
        storage, runtime = target.storage, target.runtime
        with lock:
            is_own = storage.node.stored and has_no_readers(storage, None) and not target.is_shared
            if is_own and target.layout.is_dense():
                start = storage.node.value.pointer + target.layout.offset * array.itemsize
                runtime.driver.copy(start, HostPtr.of(array), array.nbytes)
                counters.bytes_to_device += array.nbytes
                return
    assign(target, borrow(array, target.device, target.dtype))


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


def is_worth_lending(x: Tensor) -> bool:
    """Whether the host had better read `x` where it is than download it."""
    return math.prod(x.shape) * x.dtype.itemsize >= _WORTH_LENDING_BYTES and is_cpu(x.device)


def quick_to_walk(x: Tensor) -> Tensor:
    """Return `x`, or a copy if NumPy would be slow to read it in C order."""
    if not isinstance(x, LazyTensor) or x.base is None:
        return x
    steps = [abs(stride) for stride in x.layout.strides if stride]
    in_rows = steps == sorted(steps, reverse=True) and x.shape[-1] >= _LONG_ROW
    is_quick = x.layout.is_dense() or (in_rows and (x.dtype.itemsize >= _WIDE_BYTES or 1 in steps))
    # Reading a view in place would compute all of its base.
    return x if is_quick and x.base.node.stored else x.astype(x.dtype)


def move(x: Tensor, device: Device) -> Tensor:
    """Copy `x` to another device."""
    require(x.dtype, device)
    fresh = x.device._runtime is not None
    host = x.to_host(share=not fresh)
    return tensor_type(device).from_host(device, host, share=fresh and device._runtime is None)
