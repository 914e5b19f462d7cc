"""The standard's inspection API."""

from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import MAX_NDIM
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.dispatch import fit
from arrayapi_gpu._runtime.device import Device, DeviceLike, device_or_current, devices, get_device


class Info:
    """What the namespace and its devices support."""

    def capabilities(self) -> dict[str, Any]:
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MAX_NDIM,
        }

    def default_device(self) -> Device:
        return get_device()

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        target = device_or_current(device)
        return {
            "real floating": fit(dt.float64, target),
            "complex floating": fit(dt.complex128, target),
            "integral": dt.int64,
            "indexing": dt.int64,
        }

    def devices(self) -> tuple[Device, ...]:
        return devices()

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        target = device_or_current(device)
        return {
            dtype.name: dtype
            for dtype in dt.ALL
            if fit(dtype, target) is dtype and (kind is None or np.isdtype(dtype, kind))
        }


def __array_namespace_info__() -> Info:
    """Return an object that tells what the namespace and its devices support."""
    return Info()
