"""The SYCL CPU device, in each of the ways that it can be driven."""

from functools import partial

import arrayapi_gpu as xp
from arrayapi_gpu.backends import sycl

_WAYS = {
    "sycl_source": {"spirv": False},
    # What ARRAYAPI_GPU_SPIRV=1 does.
    "sycl_spirv": {"spirv": True},
    # As a Level Zero GPU is driven: SPIR-V, USM device memory and the gpu schedule.
    "sycl_gpu": {"spirv": True, "discrete": True},
    "sycl_single": {"spirv": True, "discrete": True, "float64": False},
}


def _on_cpu(**options):
    return [driver for driver in sycl.devices(**options) if driver.info.kind == "cpu"]


for _name, _options in _WAYS.items():
    xp.backends.register(_name, partial(_on_cpu, **_options))

SOURCE, SPIRV, GPU, SINGLE = map(xp.Device, _WAYS)
