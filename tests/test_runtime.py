"""Devices and backends."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu.backends import opencl
from arrayapi_gpu.pointers import HostPtr, ZePtr
from conftest import OPENCL

needs_opencl = pytest.mark.skipif(xp.get_device().backend == "host", reason="no OpenCL device")


def python(code, **environment):
    command = [sys.executable, "-c", "import os, sys, arrayapi_gpu as xp\n" + code]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    return done.stdout.strip() if done.returncode == 0 else f"failed: {done.stderr}"


def test_copy_takes_its_direction_from_the_pointers(device):
    driver, data, back = device._driver, np.arange(64, dtype=np.uint8), np.zeros(8, np.uint8)
    first, second = driver.allocate(64), driver.allocate(64)
    assert isinstance(first, ZePtr)
    driver.copy(first, HostPtr.of(data), 64)
    driver.copy(second + 4, first + 16, 32)
    driver.copy(HostPtr.of(back), second + 6, 8)
    assert_array_equal(back, data[18:26])
    driver.free(first)
    driver.free(second)


def test_device_names():
    assert xp.Device("host") is xp.Device("host", 0) is xp.Device("host:0")
    with pytest.raises(xp.DeviceError, match=r"no device 'opencl:99'; found .*host.*install"):
        xp.Device("opencl:99")
    with pytest.raises(ValueError, match="not a device's name"):
        xp.zeros(1, device="opencl:-1")
    with pytest.raises(TypeError, match="device must be"):
        xp.set_device(1.5)


def test_with_is_local_to_a_thread_and_set_device_is_not(kernel_device):
    def in_thread():
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(xp.get_device).result()

    original = in_thread()
    try:
        xp.set_device("host")
        assert (xp.get_device(), in_thread()) == (kernel_device, xp.Device("host"))
    finally:
        xp.set_device(original)


def test_import_starts_no_runtime():
    assert python("xp.ones(2, device='host'); print('pyopencl' in sys.modules)") == "False"


def test_a_missing_device_is_not_replaced():
    assert "no device 'cuda:0'" in python("xp.ones(1)", ARRAYAPI_GPU_DEVICE="cuda:0")
    assert "ARRAYAPI_GPU_SCHEDULE='fast' is not valid" in python("", ARRAYAPI_GPU_SCHEDULE="fast")


@pytest.mark.parametrize("variable", ["FLOAT64", "FUSION", "SPIRV", "ALLOWSCALAR"])
def test_a_switch_takes_only_0_or_1(variable):
    name = f"ARRAYAPI_GPU_{variable}"
    assert f"ValueError: {name}='no' is not valid" in python("", **{name: "no"})


def test_a_broken_backend_hides_no_other():
    broken = "sys.modules['pyopencl'] = sys.modules['dpctl'] = None"
    output = python(f"{broken}; print(xp.ones(2).device, xp.get_info_string())")
    assert output.startswith("host")
    assert "opencl failed to load" in output


@needs_opencl
def test_environment_switches():
    code = """
x = xp.ones(3) * 2 + 1
print(xp.stats().kernels_launched, x.dtype, x.device._runtime.schedule.name)
try:
    x.device._runtime.build("kernel void k(global float *x) { *x *= 0.1; }", "k")
except xp.CompileError as error:
    print(error)
"""
    switches = {"SCHEDULE": "gpu", "FLOAT64": "0", "FUSION": "0"}
    output = python(code, **{f"ARRAYAPI_GPU_{name}": value for name, value in switches.items()})
    assert output.startswith("3 float32 gpu\n'0.1' needs float64")


@pytest.mark.skipif(os.name != "posix", reason="no such signals on this system")
@pytest.mark.parametrize("runtime", OPENCL, ids=str)
def test_the_program_keeps_its_signal_handlers(runtime, tmp_path):
    code = """
import faulthandler, signal, threading
seen = []
for number in (signal.SIGUSR1, signal.SIGTERM):
    signal.signal(number, lambda number, frame: seen.append(number.real))
faulthandler.register(signal.SIGUSR2, sys.stdout)
worker = threading.Thread(target=lambda: float(xp.sum(xp.arange(9.0))))
worker.start()
worker.join()
for number in 2 * (signal.SIGUSR1, signal.SIGTERM, signal.SIGUSR2):
    signal.raise_signal(number)
print(seen == 2 * [signal.SIGUSR1, signal.SIGTERM], xp.stats().kernels_compiled)
"""
    output = python(code, ARRAYAPI_GPU_DEVICE=str(runtime), ARRAYAPI_GPU_CACHE=str(tmp_path))
    assert output.endswith("True 1")
    assert output.count("most recent call first") == 2


def test_priority_reaches_a_driver_that_takes_one(best_device, monkeypatch):
    driver = opencl.devices()[best_device.index]
    first, real, asked = driver.queue, cl.CommandQueue, []
    if "cl_khr_priority_hints" not in driver.device.extensions:
        driver.set_priority("high")
        assert driver.queue is first
    driver.device = SimpleNamespace(extensions="cl_khr_priority_hints")
    with monkeypatch.context() as patch:
        patch.setattr(cl, "CommandQueue", lambda c, properties: asked.append(properties) or real(c))
        for priority in ("normal", "high", "high", "low"):
            driver.set_priority(priority)
    assert asked == [[0x1096, 1], [0x1096, 4]]
    assert driver.queue != first
    assert driver.queue.context == first.context
