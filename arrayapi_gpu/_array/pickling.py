"""The pickle format: a version, the name of a device, and the elements as a NumPy array."""

from typing import Any

from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._errors import DeviceError
from arrayapi_gpu._graph.dispatch import fit
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._routines import transfer
from arrayapi_gpu._runtime.device import Device, get_device

_VERSION = 1
# True in a process that has a device of its own among several, such as a Dask worker. Arrays that
# come to it, or from it, then go to the receiver's current device.
to_current_device = False


def dump(tensor: Tensor) -> tuple[int, str | None, NDArray[Any]]:
    return _VERSION, None if to_current_device else str(tensor.device), tensor.to_host()


def load(version: int, *fields: Any) -> Tensor:
    if version != _VERSION:
        raise ValueError(
            f"this GPUArray was pickled in format {version}, and only format {_VERSION} is known; "
            "upgrade arrayapi_gpu"
        )
    name, elements = fields
    return transfer.upload(elements, _home(name, dt.as_dtype(elements.dtype)), copy=True)


def _home(name: str | None, dtype: dt.DType) -> Device:
    """Choose the first that can hold `dtype` of the named device, the current one and the host."""
    try:
        if name and not to_current_device and fit(dtype, original := Device(name)) is dtype:
            return original
    except DeviceError:
        pass
    return current if fit(dtype, current := get_device()) is dtype else Device("host")
