"""Allocating each kind of memory, locking arrays, and steering the pool."""

import dataclasses
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu import memory
from arrayapi_gpu.pointers import ZE_NULL, HostPtr, ZePtr, pointer, unsafe_wrap

KINDS = ["device", "unified", "pinned", "host"]
f32 = np.float32


@pytest.fixture
def growth(device):
    """Give the counts since the test began, and put the pool's settings back afterwards."""

    def counts():
        return np.array(dataclasses.astuple(memory.info())[1:])

    settings = memory.get_step_size(), memory.get_limit(), memory.get_idle_limit()
    memory.gc()
    start = counts()
    yield lambda: (counts() - start).tolist()
    memory.set_step_size(settings[0])
    memory.set_limit(settings[1])
    memory.set_idle_limit(settings[2])


@pytest.mark.parametrize("kind", KINDS)
def test_raw_memory(device, kind):
    p = memory.allocate(4, f32, kind=kind)
    assert isinstance(p, ZePtr[f32] if kind in KINDS[:2] else HostPtr[f32])
    x = unsafe_wrap(p, 4)
    x[...] = 7
    memory.free(p)
    other = memory.allocate(4, f32, kind=kind)
    unsafe_wrap(other, 4)[...] = 1
    memory.free(type(other)(int(other)))
    assert_array_equal(x, [7] * 4)
    for misuse in (memory.free, type(p).from_param, lambda p: unsafe_wrap(p + 4, 1)):
        with pytest.raises(ValueError, match="has been freed"):
            misuse(p)


def test_only_what_was_allocated_can_be_freed(device):
    stale = memory.allocate(64)
    memory.free(stale)
    p = memory.allocate(64)
    assert p == stale
    with pytest.raises(ValueError, match="has been freed"):
        memory.free(stale)
    for foreign in (p + 8, ZePtr(4096), HostPtr(int(p)), pointer(xp.ones(2))):
        with pytest.raises(ValueError, match="not what allocate returned"):
            memory.free(foreign)
    memory.free(p)
    memory.free(ZE_NULL)


def test_unified_arrays_are_shared_with_the_host(device):
    x = memory.empty((2, 3), f32, kind="unified")
    before = xp.stats()
    memory.host_view(x)[...] = 2
    x += 1
    assert_array_equal(memory.host_view(x[1]), [3, 3, 3])
    assert memory.host_view(x).ctypes.data == int(pointer(x))
    after = xp.stats()
    assert (after.bytes_to_device, after.bytes_to_host) == (
        before.bytes_to_device,
        before.bytes_to_host,
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shape", [(), (0, 2), (2, 3)])
def test_arrays_of_each_kind(device, kind, shape):
    x = memory.empty(shape, kind=kind)
    assert type(x) is (xp.GPUArray if kind in KINDS[:2] else np.ndarray)
    data = np.random.default_rng(0).random(shape)
    xp.copyto(x, xp.asarray(data))
    assert_array_equal(np.asarray(xp.asarray(x)), data, strict=True)


def test_what_a_device_lacks_is_a_clear_error(single_device, monkeypatch):
    with pytest.raises(BufferError, match="cannot reach"):
        memory.host_view(xp.ones(2))
    assert memory.empty(2, kind="unified").dtype == xp.float32
    driver = single_device._driver
    monkeypatch.setattr(driver, "info", dataclasses.replace(driver.info, supports_unified=False))
    with pytest.raises(xp.DeviceError, match="has no unified memory"):
        memory.allocate(8, kind="unified")


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: memory.allocate(-1), ValueError, "count must not be negative"),
        (lambda: memory.allocate(1.5), TypeError, "count must be an integer"),
        (lambda: memory.allocate(1, kind="managed"), ValueError, "kind must be one of"),
        (lambda: memory.allocate(1 << 70), MemoryError, "cannot allocate"),
        (lambda: memory.allocate(1 << 70, kind="pinned"), MemoryError, "cannot pin"),
        (lambda: memory.free(4096), TypeError, "ptr must be"),
        (lambda: memory.lock(np.ones(2)), TypeError, "GPUArray"),
        (lambda: memory.set_step_size(0), ValueError, "from 1 to"),
        (lambda: memory.set_limit(1 << 70), ValueError, "from 0 to"),
    ],
)
def test_bad_arguments(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_info_and_gc(growth, device, capsys):
    p = memory.allocate(1000)
    assert growth() == [1024, 1, 1024, 1, 1000, 1]
    memory.print_info()
    row = next(
        line for line in capsys.readouterr().out.splitlines() if line.startswith(str(device))
    )
    assert row.split()[1:] == [f"{n:,}" for n in dataclasses.astuple(memory.info())[1:]]
    memory.free(p)
    assert growth() == [1024, 1, 0, 0, 0, 0]
    assert memory.gc() == 1024
    assert growth() == [0] * 6


def test_step_size_and_limits(growth):
    memory.set_step_size(3000)
    memory.free(memory.allocate(10))
    p = memory.allocate(2500)
    assert (memory.get_step_size(), growth()[:4]) == (3000, [3000, 1, 3000, 1])
    memory.set_limit(limit := memory.info().bytes_in_use + 5000)
    with pytest.raises(MemoryError, match=f"4,000 bytes: .* in use .*limit is {limit:,}"):
        memory.allocate(4000)
    memory.free(p)
    memory.set_idle_limit(0)
    assert growth() == [0] * 6


def test_a_lock_outlasts_its_array(device):
    x = xp.asarray(np.arange(4, dtype=f32)) + 1
    before = memory.info()
    assert not memory.is_locked(x)
    address = int(memory.lock(x[1:]))
    assert memory.is_locked(x)
    assert memory.info().bytes_locked == before.bytes_locked + 16
    x += 1
    assert int(pointer(x, 1)) == address
    memory.unlock(x)
    assert not memory.is_locked(x)
    with pytest.raises(ValueError, match="not locked"):
        memory.unlock(x)
    address = int(memory.lock(x))
    del x
    others = [pointer(xp.asarray(np.zeros(4, f32))) for _ in range(3)]
    assert address not in map(int, others)
    assert_array_equal(unsafe_wrap(ZePtr[f32](address), 4), [2, 3, 4, 5])
    memory.unlock(ZePtr(address))
    assert memory.info().buffers_locked == before.buffers_locked


def test_neighbouring_imports_have_locks_of_their_own(shared_device):
    data = bytearray(256)
    start = -int(HostPtr(data)) % 128
    sources = [np.frombuffer(data, f32, 2, start + offset) for offset in (0, 8)]
    first, second = (xp.from_dlpack(each) for each in sources)
    addresses = [int(memory.lock(first))]
    assert not memory.is_locked(second)
    addresses.append(int(memory.lock(second)))
    memory.unlock(ZePtr(addresses[1]))
    assert (memory.is_locked(first), memory.is_locked(second)) == (True, False)
    memory.unlock(first)


def test_any_address_within_an_array_unlocks_it(device):
    x = xp.asarray(np.zeros(4, f32))
    address = int(memory.lock(x[2:]))
    assert not memory.is_locked(ZePtr(address + 8))
    memory.unlock(ZePtr(address))
    assert not memory.is_locked(x)


def test_a_freed_pointer_does_not_keep_its_memory_from_the_driver(device):
    p = memory.allocate(1 << 16, f32)
    listed, allocation = {p}, p.allocation
    memory.free(p)
    memory.gc()
    unshared = object()
    assert sys.getrefcount(allocation) == sys.getrefcount(unshared)
    assert p in listed


def test_the_host_keeps_only_a_share_of_its_real_memory(capsys):
    assert memory.get_idle_limit("host") < xp.Device("host").memory_bytes < 1 << 50
    memory.print_info("host")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["device", "host"]
