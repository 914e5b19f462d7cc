"""The devices that tests run on, and the Hypothesis settings that they share."""

import os
import platform
from functools import partial

import pytest
from hypothesis import HealthCheck, settings

import arrayapi_gpu as xp
from arrayapi_gpu.backends import opencl

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Intel builds dpctl and dpnp for x86-64 only.
collect_ignore_glob = [] if platform.machine() in ("x86_64", "AMD64") else ["*/test_*sycl*.py"]

REAL = [device for device in xp.devices() if device.backend in ("opencl", "host")]
REAL = [device for device in REAL if device._driver.info.kind != "simulator"]
OPENCL = [device for device in REAL if device.backend == "opencl"]
if os.environ.get("CI") and not OPENCL:
    raise pytest.UsageError("CI needs an OpenCL device:\n" + xp.get_info_string())

# What ARRAYAPI_GPU_SCHEDULE=gpu and ARRAYAPI_GPU_FLOAT64=0 do, as devices of their own.
xp.backends.register("discrete", partial(opencl.devices, discrete=True))
xp.backends.register("single", partial(opencl.devices, discrete=True, float64=False))

HOST = xp.Device("host")
DISCRETE = [xp.Device("discrete", device.index) for device in OPENCL]
SINGLE = [xp.Device("single", device.index) for device in OPENCL[:1]]
FIXTURES = {
    # Each runtime under its own schedule, and the best one under the gpu schedule.
    "device": [HOST, *OPENCL, *DISCRETE[:1]],
    "kernel_device": [*OPENCL, *DISCRETE[:1]],
    "every_device": [HOST, *OPENCL, *DISCRETE, *SINGLE],
    # For what depends on the schedule but not on the runtime.
    "each_schedule": [*OPENCL[:1], *DISCRETE[:1]],
    # For what depends on neither.
    "best_device": OPENCL[:1],
    "single_device": SINGLE,
    "shared_device": [device for device in REAL if device._driver.info.shares_host_memory],
}


def _device_fixture(name, devices):
    @pytest.fixture(name=name, params=devices, ids=str)
    def current(request):
        with request.param as device:
            yield device

    return current


globals().update({name: _device_fixture(name, devices) for name, devices in FIXTURES.items()})
