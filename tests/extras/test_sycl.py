"""The `sycl` backend on the CPU, through the very path that a Level Zero GPU takes."""

import os
import subprocess
import sys

import dpctl
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu.backends import LocalMemory, sycl
from arrayapi_gpu.pointers import HostPtr, ZePtr
from conformance import programs
from conformance.chapters import CHAPTERS
from conformance.checks import Effort
from conformance.suite import run_chapter
from conformance.target import Target
from tests.extras.sycl_devices import GPU, SINGLE, SOURCE, SPIRV
from tests.test_conformance import STRIDES, assert_passed
from tests.test_workloads import PROGRAMS, run_and_check

each_way = pytest.mark.parametrize("way", [SOURCE, SPIRV, GPU, SINGLE], ids=str)
each_schedule = pytest.mark.parametrize("way", [SPIRV, GPU], ids=str)
SPIRV_MAGIC = (0x07230203).to_bytes(4, "little")
TRANSPOSE = """
typedef struct { char small; long large; } Pair;
kernel void k(global long *out, Pair pair, local long *tile) {
    const size_t x = get_local_id(0), y = get_local_id(1);
    tile[2 * x + y] = pair.large * x + pair.small * y;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[3 * y + x] = tile[3 * y + x];
}
"""


def python(code, **environment):
    clean = {name: value for name, value in os.environ.items() if name != "OCL_ICD_FILENAMES"}
    done = subprocess.run(
        [sys.executable, "-c", "import os, sys, arrayapi_gpu as xp\n" + code],
        env=clean | {f"ARRAYAPI_GPU_{name}": value for name, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


@each_schedule
@pytest.mark.parametrize("chapter", STRIDES)
def test_conformance(way, chapter):
    checks = CHAPTERS[chapter].checks[way is GPU :: STRIDES[chapter]]
    assert_passed([each.run(Target(xp, way), Effort(examples=2)) for each in checks])


@each_schedule
def test_accuracy(way):
    for match in ("sqrt", "divide", "pow"):
        assert_passed(list(run_chapter("accuracy", Target(xp, way), Effort(examples=8), match)))


@each_way
def test_random_programs(way):
    for seed in range(2):
        failure = programs.run(way, seed).failure
        assert not failure, f"seed {seed}\n{failure}"


@each_schedule
@pytest.mark.parametrize("name", PROGRAMS)
def test_workload(way, name):
    with way:
        run_and_check(name, 200_003)


@each_way
def test_products_are_rounded_before_they_are_added(way):
    a, b = np.random.default_rng(0).random((2, 1000), np.float32)
    x, y, z = (xp.asarray(each, device=way) for each in (a, b, a * b))
    assert not xp.any(x * y - z)


@each_way
def test_launches_take_offsets_addresses_structs_and_local_memory(way):
    driver, result = way._driver, np.zeros(6, np.int64)
    program, memory = driver.compile(TRANSPOSE, "k"), driver.allocate(256)
    assert program.binary()[:4] == (b"" if way is SOURCE else SPIRV_MAGIC)
    for large, place in [(10, memory + 8), (1 << 40, ZePtr(int(memory) + 64))]:
        program.launch((3, 2), (3, 2), [place, np.array([1, large]).tobytes(), LocalMemory(48)])
        driver.copy(memory + 128, place, 48)
        driver.copy(HostPtr(result), memory + 128, 48)
        assert result.tolist() == [large * x + y for x in range(3) for y in range(2)]
    with pytest.raises(xp.DeviceError, match="refused a launch"):
        program.launch((1 << 20, 1), (1 << 20, 1), [memory, bytes(16), LocalMemory(48)])


@each_schedule
def test_kinds_of_memory(way):
    driver = way._driver
    unified, pinned = driver.allocate_unified(8), driver.allocate_pinned(8)
    kinds = [each.get_usm_type() for each in (driver.allocate(8).allocation, unified.allocation)]
    assert kinds == ["device" if way is GPU else "shared", "shared"]
    assert pinned.owner.get_usm_type() == "host"
    pinned.as_bytes(8)[...] = range(8)
    driver.copy(unified, pinned, 8)
    assert_array_equal(HostPtr(int(unified)).as_bytes(8), range(8))
    with pytest.raises(MemoryError, match="cannot allocate"):
        driver.allocate(1 << 60)


@each_way
def test_compile_errors(way):
    with pytest.raises(xp.CompileError, match="undeclared identifier 'oops'"):
        way._driver.compile("kernel void k() { oops; }", "k")
    with pytest.raises(xp.CompileError, match="no kernel named 'other'"):
        way._driver.compile(TRANSPOSE, "other")


def test_doubles_are_refused_where_there_are_none():
    with pytest.raises(xp.CompileError, match="needs float64"):
        SINGLE._driver.compile("kernel void k(global float *x) { *x *= 0.1; }", "k")


def test_a_level_zero_gpu_is_listed_first_and_driven_as_one(monkeypatch):
    cpu = SOURCE._driver.device

    class Card:
        backend, is_cpu = dpctl.backend_type.level_zero, False

        def __getattr__(self, name):
            return getattr(cpu, name)

    card = Card()
    monkeypatch.setattr(sycl, "_usable_devices", lambda: [cpu, card])
    assert [driver.device for driver in sycl.devices()] == [card, cpu]
    (driver,) = sycl.level_zero_devices()
    assert (driver.spirv, driver.info.kind, driver.info.shares_host_memory) == (True, "gpu", False)


def test_discovery_needs_no_variable_and_leaves_none():
    code = """
print("dpctl" in sys.modules)
on_cpu = {each.backend: each for each in xp.devices()[::-1] if each._driver.info.kind == "cpu"}
print(on_cpu["sycl"]._runtime.schedule.name, on_cpu["sycl"].platform == on_cpu["opencl"].platform)
print(xp.get_device().backend, "OCL_ICD_FILENAMES" in os.environ)
"""
    assert python(code).split() == ["False", "cpu", "True", "opencl", "False"]


def test_spirv_is_cached_and_ocloc_is_asked_for_by_name(tmp_path):
    code = """
try:
    print(int(xp.sum(xp.arange(10) * 3)), xp.stats().kernels_compiled, xp.stats().kernels_loaded)
except xp.DeviceError as error:
    print(error)
"""
    without = "from arrayapi_gpu.backends import ocloc; ocloc._LIBRARY = 'libnothing.so'" + code
    options = {"DEVICE": "sycl", "SPIRV": "1", "CACHE": str(tmp_path)}
    assert "install intel-opencl-icd" in python(without, **options)
    assert python(code, **options) == "135 1 0"
    assert python(without, **options) == "135 0 1"


@pytest.mark.parametrize("spirv", "01")
def test_signal_handlers_survive(spirv, tmp_path):
    code = """
import signal
signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
float(xp.sum(xp.ones(9)))
signal.raise_signal(signal.SIGUSR1)
"""
    assert python(code, DEVICE="sycl", SPIRV=spirv, CACHE=str(tmp_path)) == "handled"


def test_fork_and_exit_with_work_in_flight():
    code = """
x = xp.empty(1 << 20)
x[1:] = 1
if os.fork() == 0:
    try:
        float(xp.sum(x))
    except xp.DeviceError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
for _ in range(1500):
    x[1:] += 1
"""
    assert "'spawn'" in python(code, DEVICE="sycl")
