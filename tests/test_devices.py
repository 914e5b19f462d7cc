"""The device API, and moving data between devices."""

import os
import pickle
import subprocess
import sys
from collections import OrderedDict, defaultdict, namedtuple
from dataclasses import dataclass, field

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu import __main__ as command
from arrayapi_gpu._runtime import device as device_module


@pytest.fixture
def restored_device(monkeypatch):
    monkeypatch.setattr(device_module, "_process_device", xp.get_device())


def test_a_device_describes_itself(every_device):
    device = every_device
    assert pickle.loads(pickle.dumps(device)) is device
    assert {device: 1}[xp.Device(device.backend, device.index)] == 1
    assert xp.get_backend(xp.ones(1)) == xp.get_backend(str(device)) == device.backend
    assert min(device.memory_bytes, device.compute_units, device.max_group_size) > 0
    for text in (device.name, device.platform, device.driver_version):
        assert text and text in xp.get_info_string()
    for ndim in (1, 2, 3):
        shape = device.heuristic_groupsize(ndim)
        assert len(shape) == ndim and 0 < np.prod(shape) <= device.max_group_size
    with pytest.raises(ValueError, match="1 to 3"):
        device.heuristic_groupsize(4)


def test_device_synchronize_computes_what_is_pending(each_schedule):
    x = xp.arange(5) * 3
    each_schedule.synchronize()
    assert xp.explain(x).startswith("0 kernels")


def test_choosing_the_device(restored_device):
    assert xp.get_device_count() == len(xp.devices())
    for position, device in enumerate(xp.devices()):
        xp.set_device(position)
        assert xp.get_device() is device
    for position in (-1, xp.get_device_count()):
        with pytest.raises(xp.DeviceError, match=f"position {position}; found"):
            xp.set_device(position)
    xp.Device("host").activate()
    assert xp.init() is xp.Device("host")


def test_work_survives_a_change_of_priority(each_schedule, restored_device):
    x = xp.zeros(100_000, dtype=xp.int32)
    for priority in ("high", "low", "normal"):
        x[1:] += 1
        each_schedule.activate(priority)
    assert int(x[-1]) == 3
    with pytest.raises(ValueError, match="priority"):
        each_schedule.activate("urgent")


def test_copies_between_any_two_places(device, kernel_device):
    values = np.arange(12, dtype=np.int32).reshape(3, 4)
    there = xp.asarray(values, device=device, copy=True)
    assert there.T.to_device(kernel_device).device is kernel_device
    np.testing.assert_array_equal(there.T.to_device(kernel_device).to_device(device), values.T)
    here = xp.zeros((2, 3, 4), dtype=xp.float32, device=kernel_device)
    xp.copyto(here, there)
    xp.copyto(here[0, 0], values[2])
    xp.copyto(here[0, 1], 7)
    expected = np.array([[values[2], [7] * 4, values[2]], values], np.float32)
    for out in (np.empty((2, 3, 4), "f4"), np.empty((2, 3, 4), "f8", "F"), xp.empty((2, 3, 4))):
        xp.copyto(out, here)
        np.testing.assert_array_equal(out, expected)
    xp.copyto(there, xp.astype(here[:1], xp.int8))
    np.testing.assert_array_equal(there, expected[0])


def test_copyto_refuses_what_numpy_does(device):
    target = xp.zeros(3, dtype=xp.int32)
    for source in (np.ones(3), xp.ones(3), 1.5, [0.5] * 3):
        with pytest.raises(TypeError):
            xp.copyto(target, source)
    with pytest.raises(ValueError, match="broadcast"):
        xp.copyto(target, np.ones(4, int))
    with pytest.raises(ValueError, match="read-only"):
        xp.copyto(np.asarray(target), target)
    with pytest.raises(TypeError, match="dst"):
        xp.copyto([0, 0, 0], target)
    assert not xp.any(target)


def test_copyto_between_overlapping_memory(shared_device):
    values = np.arange(10_000)
    xp.copyto(values[1:], xp.asarray(values, copy=False)[:-1])
    np.testing.assert_array_equal(values[1:], np.arange(9999))


@dataclass(frozen=True, slots=True)
class Model:
    weights: object
    name: str
    cache: list = field(default_factory=list, init=False)


def test_adapt_moves_every_array(each_schedule):
    x, labels = xp.arange(3, device="host"), np.array(["a"])
    model = Model(namedtuple("Pair", "a b")(x, np.ones(2)), "net")
    model.cache.append(model.cache)
    source = [model, OrderedDict(x=x), defaultdict(list, k=(x, labels, Model))]
    moved, ordered, default = xp.adapt(each_schedule, source)
    assert moved.weights.a.device is moved.weights.b.device is each_schedule
    assert moved.weights.a is ordered["x"] is default["k"][0]
    assert moved.name == "net" and moved.cache[0] is moved.cache is not model.cache
    assert default["k"][1] is labels and default["k"][2] is Model
    assert type(ordered) is OrderedDict and default["missing"] == []
    assert model.weights.a is x and x.device == xp.Device("host")
    np.testing.assert_array_equal(moved.weights.a, [0, 1, 2])


def run(*arguments, **env):
    return subprocess.run(
        [sys.executable, *arguments], env=os.environ | env, capture_output=True, text=True
    )


def test_the_command_checks_every_device():
    done = run("-m", "arrayapi_gpu", ARRAYAPI_GPU_DEVICE="host")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "* host" in done.stdout
    for device in xp.devices():
        assert device.backend not in ("opencl", "host") or f"checking {device}: ok" in done.stdout


def test_the_command_says_how_to_get_a_runtime():
    hide = "import sys, runpy; sys.modules.update(pyopencl=None, dpctl=None); "
    done = run("-c", hide + "runpy.run_module('arrayapi_gpu', run_name='__main__')")
    assert done.returncode == 0 and "pocl-opencl-icd" in done.stdout


def test_the_command_reports_a_broken_device(each_schedule, monkeypatch):
    def fail(*arguments):
        raise xp.DeviceError("unplugged")

    for method in ("copy", "synchronize"):
        monkeypatch.setattr(each_schedule._driver, method, fail)
    assert command.check(each_schedule) == "DeviceError: unplugged"
