"""DLPack, and the contract that memory which others can reach is eager."""

import ctypes
import enum
import struct
import subprocess
import sys
import weakref
from types import SimpleNamespace

import numpy as np
import pyopencl as cl
import pytest

import arrayapi_gpu as xp

CPU, OPENCL, CUDA = 1, 4, 2
READ_ONLY, IS_COPIED = 1, 2
VIEWS = {
    "whole": lambda x: x,
    "transposed": lambda x: x.T,
    "strided": lambda x: x[1:, ::3],
    "reversed": lambda x: x[::-1, 18:0:-1],
    "element": lambda x: x[2, 3, ...],
    "empty": lambda x: x[:0],
}
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


@pytest.fixture
def discrete(single_device):
    return single_device


def grid():
    return np.arange(60, dtype=np.float32).reshape(3, 20)


def same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), expected, strict=True)


def on_cpu(device):
    return xp.empty(1, device=device).__dlpack_device__() == (CPU, 0)


class Forwarder:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def read(capsule):
    """Unpack a versioned capsule by the layout in dlpack.h."""
    raw = ctypes.string_at(get_pointer(capsule, b"dltensor_versioned"), 80)
    names = "major minor context deleter flags data type id ndim code bits lanes shape strides skip"
    found = SimpleNamespace(
        **dict(zip(names.split(), struct.unpack("IIPPQPiiiBBHPPQ", raw), strict=True))
    )
    found.shape, found.strides = (
        tuple((ctypes.c_int64 * found.ndim).from_address(at)) for at in (found.shape, found.strides)
    )
    return found


def flags(x, **options):
    return read(x.__dlpack__(max_version=(1, 0), **options)).flags


def is_lazy(x):
    launched = xp.stats().kernels_launched
    x + 1
    return xp.stats().kernels_launched == launched


@each_view
def test_numpy_shares_an_export(shared_device, view):
    x, expected = xp.asarray(grid(), copy=True), grid()
    exported = np.from_dlpack(view(x), copy=False)
    same(exported, view(expected))
    exported[...] = view(expected)[...] = -1
    same(x, expected)
    x += 1
    same(exported, view(expected + 1))


@each_view
@pytest.mark.parametrize("share", [xp.from_dlpack, lambda a: xp.asarray(a, copy=False)])
def test_work_on_imported_memory_is_eager(shared_device, share, view):
    data, expected = grid(), grid()
    x = share(view(data))
    assert x.device == shared_device
    before = x + 1
    data *= 2
    same(before, view(expected + 1))
    x += 1
    expected *= 2
    view(expected)[...] += 1
    same(data, expected)


def test_overlapping_imports(shared_device):
    data = np.arange(100, dtype=np.float32)
    xp.from_dlpack(data[1:])[...] = xp.from_dlpack(data[:-1])
    assert data.tolist() == [0, *range(99)]


def test_exporting_counts_as_a_write(shared_device):
    x = xp.asarray(grid(), copy=True)
    earlier, twin = x + 1, xp.asarray(x, copy=True)
    exported = np.from_dlpack(x)
    later = x + 1
    exported[...] = 0
    same(earlier, grid() + 1)
    same(later, grid() + 1)
    same(twin, grid())


def test_every_dtype(device):
    for dtype in xp.__array_namespace_info__().dtypes().values():
        data = np.array([0, 1, 2]).astype(dtype)
        x = xp.from_dlpack(data, device=device)
        same(np.from_dlpack(x, device="cpu"), data)


@each_view
def test_round_trips_keep_the_device_and_the_memory(every_device, view):
    x, expected = xp.asarray(grid(), copy=True), grid()
    with xp.Device("host"):
        shared = [xp.from_dlpack(view(x)), xp.from_dlpack(Forwarder(view(x)), copy=False)]
        copies = [xp.from_dlpack(each, copy=True) for each in (view(x), Forwarder(view(x)))]
    assert {each.device for each in shared + copies} == {every_device}
    for number, each in enumerate(shared):
        each[...] = view(expected)[...] = number
        same(x, expected)
    for each in copies:
        same(each, view(grid()))


@pytest.mark.parametrize("wrap", [Forwarder, lambda x: x])
def test_between_devices(device, each_schedule, wrap):
    x = xp.asarray(grid(), device=device, copy=True)
    moved = xp.from_dlpack(wrap(x), device=each_schedule)
    assert moved.device == each_schedule
    x += 1
    shares = device == each_schedule or (on_cpu(device) and on_cpu(each_schedule))
    same(moved, grid() + shares)
    if not shares:
        with pytest.raises(BufferError, match="copy=False"):
            xp.from_dlpack(wrap(x), device=each_schedule, copy=False)


def test_copies_and_flags(device):
    x = xp.asarray(grid(), copy=True)
    repeated = xp.broadcast_to(x, (2, 3, 20))
    assert [flags(x), flags(x, copy=False), flags(x, copy=True)] == [0, 0, IS_COPIED]
    assert [flags(repeated), flags(repeated, copy=True)] == [READ_ONLY, IS_COPIED]
    cpu = enum.Enum("DLDeviceType", "CPU").CPU
    assert flags(x, dl_device=(cpu, 0)) == (0 if on_cpu(device) else IS_COPIED)
    np.from_dlpack(x, device="cpu", copy=True)[...] = 0
    same(x, grid())
    with pytest.raises(ValueError, match="read-only"):
        xp.from_dlpack(Forwarder(repeated))[...] = 0


def test_versions(device):
    x = xp.asarray(grid())
    for version in (None, (0, 8)):
        assert '"dltensor"' in repr(x.__dlpack__(max_version=version))
    assert read(x.__dlpack__(max_version=(2, 0))).major == 1
    with pytest.raises(BufferError, match="read-only"):
        xp.broadcast_to(x, (2, 3, 20)).__dlpack__(copy=False)


def old_style(array):
    return SimpleNamespace(
        __dlpack__=lambda: array.__dlpack__(), __dlpack_device__=array.__dlpack_device__
    )


def test_producers_without_versions(device):
    same(xp.from_dlpack(old_style(grid()), device=device), grid())
    x = xp.asarray(grid(), copy=True)
    shared = xp.from_dlpack(old_style(x))
    copied = xp.from_dlpack(old_style(xp.broadcast_to(x, x.shape)))
    x += 1
    same(shared, grid() + 1)
    same(copied, grid())


def test_an_opencl_capsule_describes_the_real_buffer(discrete):
    x = xp.asarray(grid())
    earlier, view = x + 1, x[::-1, 2::3]
    capsule = view.__dlpack__(max_version=(1, 0))
    found = read(capsule)
    assert (found.type, found.id) == x.__dlpack_device__() == (OPENCL, discrete.index)
    assert (found.code, found.bits, found.lanes) == (2, 32, 1)
    assert (found.shape, found.strides, found.skip) == ((3, 6), (-20, 3), 42 * 4)

    # As another library would, on a queue of its own.
    buffer = cl.Buffer.from_int_ptr(found.data)
    queue, seen, later = cl.CommandQueue(buffer.context), np.empty_like(grid()), x + 1
    cl.enqueue_copy(queue, buffer, -grid())
    same(earlier, grid() + 1)
    same(later, grid() + 1)
    x += 1
    del x, view
    xp.asarray(grid())
    cl.enqueue_copy(queue, seen, buffer)
    same(seen, 1 - grid())


def test_a_discrete_device_reaches_the_cpu_only_by_copying(discrete):
    with pytest.raises(BufferError, match="cannot reach"):
        xp.ones(3).__dlpack__(dl_device=(CPU, 0), copy=False)
    for error in (BufferError, ValueError):
        with pytest.raises(error, match="copy=False"):
            xp.from_dlpack(grid(), device=discrete, copy=False)
    with pytest.raises(ValueError, match="without a copy"):
        xp.asarray(grid(), copy=False)
    assert xp.from_dlpack(grid()).device == xp.Device("host")


@pytest.mark.parametrize("kind", [OPENCL, CUDA])
def test_foreign_device_memory(device, kind):
    def export(dl_device=None, **options):
        capsule = grid().__dlpack__(**options)
        if dl_device is None:
            ctypes.c_int32.from_address(
                get_pointer(capsule, b"dltensor_versioned") + 40
            ).value = kind
        return capsule

    foreign = SimpleNamespace(__dlpack__=export, __dlpack_device__=lambda: (kind, 0))
    with pytest.raises(BufferError, match=r"another library's .* cannot be shared"):
        xp.from_dlpack(foreign)
    same(xp.from_dlpack(foreign, device=device), grid())


def test_misaligned_memory_is_copied_if_allowed(kernel_device):
    data = np.zeros(41, np.uint8)[1:].view(np.float32)
    data[...] = range(10)
    same(xp.from_dlpack(data, device=kernel_device), data)
    with pytest.raises(BufferError, match="copy=False"):
        xp.from_dlpack(data, device=kernel_device, copy=False)


def test_fractional_strides_are_copied_if_allowed():
    x = xp.asarray(np.ones(3, "f4,u1")["f0"], device="host", copy=False)
    assert flags(x) == IS_COPIED
    with pytest.raises(BufferError, match="strides"):
        x.__dlpack__(copy=False)


def test_read_only_imports(shared_device):
    data = grid()
    data.flags.writeable = False
    x = xp.from_dlpack(data)
    assert flags(x) == READ_ONLY
    with pytest.raises(ValueError, match="read-only"):
        x += 1
    xp.from_dlpack(data, copy=True)[...] = 0
    same(x, grid())


def test_bad_arguments(device):
    x = xp.ones(3)
    with pytest.raises(ValueError, match="stream"):
        x.__dlpack__(stream=1)
    for code in [(CUDA, 0), (OPENCL, 99)]:
        with pytest.raises(BufferError, match="not to"):
            x.__dlpack__(dl_device=code)
    with pytest.raises(AttributeError, match="__dlpack"):
        xp.from_dlpack([1, 2])
    broken = SimpleNamespace(__dlpack__=lambda **_: None, __dlpack_device__=lambda: (CPU, 0))
    with pytest.raises(BufferError, match="capsule"):
        xp.from_dlpack(broken)


def test_an_export_outlives_its_array(shared_device):
    exported = np.from_dlpack(xp.asarray(grid()) + 1)
    xp.synchronize(xp.asarray(grid()), xp.asarray(-grid()))
    same(exported, grid() + 1)


def test_an_import_releases_its_producer(shared_device):
    data = grid().copy()
    alive, x = weakref.ref(data), xp.from_dlpack(data)[1:]
    result = x + 1
    del data
    assert alive() is not None
    del x
    assert alive() is None
    same(result, grid()[1:] + 1)


@pytest.mark.parametrize("version", [None, (1, 0)])
def test_an_unused_capsule_lets_go(each_schedule, version):
    x = xp.asarray(grid())
    capsule = x.__dlpack__(max_version=version)
    assert not is_lazy(x)
    del capsule
    assert is_lazy(x)
    assert is_lazy(xp.from_dlpack(Forwarder(x)))
    in_use = each_schedule._runtime.pool.bytes_in_use
    del x
    assert each_schedule._runtime.pool.bytes_in_use < in_use


def test_capsules_die_quietly_in_exceptions_and_at_exit(each_schedule):
    script = f"""
import functools, numpy as np, arrayapi_gpu as xp
from arrayapi_gpu.backends import opencl
xp.backends.register("discrete", functools.partial(opencl.devices, discrete=True))
make = lambda: xp.asarray(np.ones(3), device="{each_schedule}")
try:
    [make().__dlpack__(), make().__dlpack__(max_version=(1, 0)), 1 / 0]
except ZeroDivisionError:
    print("caught")
xp.kept = [make().__dlpack__(), np.from_dlpack(make(), device="cpu"), xp.from_dlpack(np.ones(3))]
xp.kept.append(xp.kept)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout, run.stderr) == (0, "caught\n", "")


def test_a_write_between_two_imports_of_one_memory_is_staged(shared_device):
    x = xp.asarray(np.arange(1000.0))
    xp.from_dlpack(np.from_dlpack(x)[::-1])[...] = x
    np.testing.assert_array_equal(x, np.arange(1000.0)[::-1])
