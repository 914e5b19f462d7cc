"""Sharing memory with dpnp, by DLPack and by `__sycl_usm_array_interface__`."""

import gc
import sys
import weakref
from types import SimpleNamespace

import dpctl
import dpnp
import numpy as np
import pytest

import arrayapi_gpu as xp
from tests.extras.sycl_devices import GPU, SINGLE, SOURCE, SPIRV
from tests.test_dlpack import IS_COPIED, VIEWS, Forwarder, each_view, flags, grid, is_lazy, same


def as_dpnp_view(x, **options):
    return dpnp.asarray(dpnp.tensor.asarray(x, **options))


ONEAPI = 14
CPU = SOURCE._driver.device
each_import = pytest.mark.parametrize("take", [xp.from_dlpack, xp.asarray])
each_export = pytest.mark.parametrize("give", [dpnp.from_dlpack, as_dpnp_view])


@pytest.fixture(autouse=True, params=[SPIRV, GPU], ids=str)
def way(request):
    with request.param as device:
        yield device


def theirs(data, **options):
    return dpnp.asarray(data, **(options or {"device": CPU}))


@each_view
@each_import
def test_import(way, take, view):
    data, expected = theirs(grid()), grid()
    x = take(view(data), copy=False)
    assert x.device == way
    before, copied = x + 1, take(view(data), copy=True)
    data *= 2
    x += 1
    expected *= 2
    view(expected)[...] += 1
    same(data.asnumpy(), expected)
    same(before, view(grid() + 1))
    same(copied, view(grid()))


@each_view
@each_export
def test_export(give, view):
    x, expected = xp.asarray(grid()) + 0, grid()
    earlier, moved = x + 1, xp.stats().bytes_to_host
    exported = give(view(x), copy=False)
    assert xp.stats().bytes_to_host == moved
    exported[...] = view(expected)[...] = -1
    same(x, expected)
    x += 1
    # dpnp adds only arrays that are on one queue.
    same((exported + theirs(np.float32(0))).asnumpy(), view(expected + 1))
    same(earlier, grid() + 1)


@each_view
def test_each_protocol_alone(view):
    def by_interface(array):
        fields = array.__sycl_usm_array_interface__
        return SimpleNamespace(__sycl_usm_array_interface__=fields, owner=array)

    x, data, expected = xp.asarray(grid()), theirs(grid()), view(grid())
    same(xp.from_dlpack(Forwarder(view(data)), copy=False), expected)
    exported = by_interface(view(x))
    x += 1
    same(xp.asarray(exported, copy=False), expected + 1)
    if expected.size:
        raw = dpctl.memory.as_usm_memory(exported).copy_to_host().view(np.float32)
        same(raw, np.arange(expected.min(), expected.max() + 1, dtype=np.float32) + 1)


def test_dpnp_asarray_copies_on_the_device():
    x, moved = xp.asarray(grid()), xp.stats().bytes_to_host
    same(dpnp.asarray(x[::-1]).asnumpy(), grid()[::-1])
    assert xp.stats().bytes_to_host == moved


def test_the_interface_gives_dpnp_a_view():
    x = xp.asarray(grid())
    only = SimpleNamespace(__sycl_usm_array_interface__=x[1:, ::3].__sycl_usm_array_interface__)
    dpnp.tensor.asarray(only, copy=False)[...] = 0
    expected = grid()
    expected[1:, ::3] = 0
    same(x, expected)


@each_import
@each_export
def test_every_dtype(take, give):
    for dtype in xp.__array_namespace_info__().dtypes().values():
        data = np.array([0, 1, 2]).astype(dtype)
        same(give(take(theirs(data))).asnumpy(), data)


@each_import
@pytest.mark.parametrize("usm_type", ["device", "shared", "host"])
def test_reads_wait_for_the_other_librarys_queue(take, usm_type):
    data = dpnp.zeros(1 << 22, dtype="f4", usm_type=usm_type, sycl_queue=dpctl.SyclQueue(CPU))
    x = take(data)
    for turn in range(1, 4):
        for _ in range(5):
            data += 1
        assert float(x[-1]) == 5 * turn


@each_import
def test_import_to_other_devices(take, device):
    x = take(theirs(grid()), device=device)
    assert x.device == device
    same(x, grid())
    with device:
        assert take(theirs(grid())).device.backend == "sycl"
    with pytest.raises(TypeError, match="float64"):
        take(theirs(np.ones(3)), device=SINGLE)


@each_import
def test_an_import_keeps_its_producer_and_then_lets_go(take):
    data = theirs(grid())
    references, x = sys.getrefcount(data), take(data)
    assert sys.getrefcount(data) > references
    same(x + 1, grid() + 1)
    del x
    assert sys.getrefcount(data) == references


def test_an_export_outlives_its_array_and_then_lets_go():
    x = xp.asarray(grid())
    exported = dpnp.from_dlpack(x)
    assert not is_lazy(x)
    del exported
    assert is_lazy(x)
    exported, storage = dpnp.from_dlpack(x[1:]), weakref.ref(x._tensor)
    del x
    xp.synchronize(xp.asarray(-grid()))
    same(exported.asnumpy(), grid()[1:])
    del exported
    gc.collect()
    assert storage() is None


@each_export
def test_read_only_stays_so(give):
    exported = give(xp.broadcast_to(xp.asarray(grid()), (2, 3, 20)))
    assert not exported.flags.writable
    for take in (xp.from_dlpack, xp.asarray):
        with pytest.raises(ValueError, match="read-only"):
            take(exported)[...] = 0


def test_round_trip_and_streams(way):
    x = xp.asarray(grid())
    assert x.__dlpack_device__() == (ONEAPI, CPU.get_device_id())
    xp.from_dlpack(Forwarder(VIEWS["strided"](x)))[...] = 0
    assert float(x[1, 3]) == 0
    assert flags(x, stream=dpctl.SyclQueue(CPU)) == 0
    with pytest.raises(TypeError, match="SyclQueue"):
        x.__dlpack__(stream=1)


def test_numpy_shares_the_memory_of_a_cpu(way):
    x = xp.asarray(grid())
    np.from_dlpack(x, device="cpu")[...] = 0
    same(x, grid() * (way is GPU))


def test_memory_that_is_not_usm():
    data = grid()
    x = xp.from_dlpack(data[1:], device=SPIRV, copy=False)
    x += 1
    same(data[1:], grid()[1:] + 1)
    assert flags(x) == IS_COPIED
    for give in (dpnp.from_dlpack, theirs):
        same(give(x).asnumpy(), data[1:])
    with pytest.raises(BufferError, match="not in USM"):
        x.__dlpack__(copy=False)
    for each in (x, x.to_device("host"), x.to_device("opencl")):
        assert not hasattr(each, "__sycl_usm_array_interface__")


def test_memory_that_no_device_can_use():
    private = dpctl.SyclQueue(dpctl.SyclContext([CPU]), CPU)
    with pytest.raises(BufferError, match="default context"):
        xp.asarray(theirs(grid(), sycl_queue=private))
    fields = theirs(grid()).__sycl_usm_array_interface__ | {"data": (grid().ctypes.data, False)}
    with pytest.raises(ValueError, match="not bound"):
        xp.asarray(SimpleNamespace(__sycl_usm_array_interface__=fields))
