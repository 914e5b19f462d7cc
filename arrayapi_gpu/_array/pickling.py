"""The pickle format: a version, the name of a device, and the elements as a NumPy array."""

from typing import Any, NoReturn

from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._errors import DeviceError
from arrayapi_gpu._graph.dispatch import fit
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._routines import transfer
from arrayapi_gpu._runtime.device import Device, get_device

_VERSION = 1
# True in a process that has a device of its own among several, such as a Dask worker. Arrays that
# come to it, or from it, then go to the receiver's current device.
to_current_device = False


class _Refused(LazyTensor):
    """An array that came to a forked child, and raises when it is used.

    If unpickling raised, a pool's worker would die with the task, and the pool wait for ever.
    """

    def __init__(self, device: Device, elements: NDArray[Any], reason: str) -> None:
        self.device, self.shape, self.dtype = device, elements.shape, dt.as_dtype(elements.dtype)
        self._reason = reason

    def __getattr__(self, name: str) -> NoReturn:
        raise DeviceError(self._reason)


def dump(tensor: Tensor) -> tuple[int, str | None, NDArray[Any]]:
    return _VERSION, None if to_current_device else str(tensor.device), tensor.to_host()


def load(version: int, *fields: Any) -> Tensor:
    if version != _VERSION:
        raise ValueError(
            f"this GPUArray was pickled in format {version}, and only format {_VERSION} is known; "
            "upgrade arrayapi_gpu"
        )
    name, elements = fields
    device = _home(name, dt.as_dtype(elements.dtype))
    try:
        if device._runtime is not None:
            device._runtime.check_process()
    except DeviceError as error:
        return _Refused(device, elements, str(error))
    return transfer.upload(elements, device, copy=True)


def _home(name: str | None, dtype: dt.DType) -> Device:
    """Choose the first that can hold `dtype` of the named device, the current one and the host."""
    try:
        if name and not to_current_device and fit(dtype, original := Device(name)) is dtype:
            return original
    except DeviceError:
        pass
    return current if fit(dtype, current := get_device()) is dtype else Device("host")
