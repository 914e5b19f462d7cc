"""Exchanging arrays with pyopencl."""

import threading

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pyopencl.tools
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu.opencl import from_pyopencl, get_queue, to_pyopencl

GRID = np.arange(12, dtype=np.float32).reshape(3, 4)


def transfers():
    return xp.stats().bytes_to_device, xp.stats().bytes_to_host


def test_an_export_shares_both_ways(kernel_device):
    x = xp.asarray(GRID) + 1
    earlier, before = x + 1, transfers()
    theirs = to_pyopencl(x[1:])
    theirs[0].set(np.zeros(4, np.float32))
    x += 1
    assert transfers() == before
    assert_array_equal(theirs.get(), [[1, 1, 1, 1], [10, 11, 12, 13]])
    assert_array_equal(x[1:], theirs.get())
    assert_array_equal(earlier, GRID + 2)


@pytest.mark.parametrize("key", [np.s_[...], np.s_[::-1, 1::2], np.s_[1, 2, ...], np.s_[:0]])
@pytest.mark.parametrize("copy", [False, True])
def test_views_go_there_and_back(each_schedule, key, copy):
    x, expected = xp.asarray(GRID), GRID.copy()
    back = from_pyopencl(to_pyopencl(x[key]), copy=copy)
    assert back.device is each_schedule
    assert_array_equal(back, GRID[key])
    back[...] = -1
    expected[key] = GRID[key] if copy else -1
    assert_array_equal(x, expected)


@pytest.mark.parametrize("allocator", ["plain", "pool", "svm"])
def test_an_import_shares_and_keeps_its_memory(kernel_device, allocator):
    queue = get_queue()
    allocate = {
        "plain": None,
        "pool": cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue)),
        "svm": cl.tools.SVMAllocator(queue.context, queue=queue),
    }[allocator]
    theirs = cla.to_device(queue, GRID, allocator=allocate)
    x = from_pyopencl(theirs)
    x += 1
    assert_array_equal(theirs.get(), GRID + 1)
    theirs.set(GRID * 2)
    del theirs
    cla.to_device(queue, GRID * 0, allocator=allocate)
    assert_array_equal(x, GRID * 2)


def test_another_context(kernel_device):
    context = cl.Context([get_queue().device])
    theirs = cla.to_device(cl.CommandQueue(context), GRID)
    assert_array_equal(from_pyopencl(theirs.T, copy=True), GRID.T)
    if kernel_device.backend == "discrete":
        with pytest.raises(ValueError, match=r"another OpenCL context.*copy=True"):
            from_pyopencl(theirs)
    else:
        from_pyopencl(theirs)[...] += 1
        assert_array_equal(theirs.get(), GRID + 1)


@pytest.mark.parametrize("told", ["queue", "event"])
def test_memory_that_another_queue_uses_is_not_reused(kernel_device, told):
    context, seen = get_queue().context, np.zeros_like(GRID)
    queue, gate = cl.CommandQueue(context), cl.UserEvent(context)
    theirs = to_pyopencl(xp.asarray(GRID))
    read = cl.enqueue_copy(queue, seen, theirs.data, is_blocking=False, wait_for=[gate])
    if told == "queue":
        theirs = theirs.with_queue(queue)
    else:
        theirs.add_event(read)
    opener = threading.Timer(0.05, gate.set_status, [cl.command_execution_status.COMPLETE])
    opener.start()
    del theirs
    _ = xp.asarray(GRID * 0)
    opener.join()
    read.wait()
    assert_array_equal(seen, GRID)


@pytest.mark.parametrize("key", [slice(4, None), slice(None, None, 2)], ids=["offset", "strided"])
def test_a_routine_has_read_a_view_of_shared_memory_when_it_returns(best_device, key):
    data = np.arange(8, dtype=np.float32)
    x, edges, expected = xp.from_dlpack(data), xp.asarray(data), np.arange(8)[key]
    # Compiling would outlast the gate.
    assert_array_equal(xp.searchsorted(edges, x[key]), expected)
    gate = cl.UserEvent(get_queue().context)
    cl.enqueue_marker(get_queue(), [gate])
    threading.Timer(0.1, gate.set_status, [cl.command_execution_status.COMPLETE]).start()
    found = xp.searchsorted(edges, x[key])
    data[...] = 0
    assert_array_equal(found, expected)


def test_what_cannot_be_exchanged(each_schedule):
    with pytest.raises(ValueError, match="host is not an OpenCL device"):
        to_pyopencl(xp.ones(2, device="host"))
    with pytest.raises(ValueError, match="read-only"):
        to_pyopencl(xp.broadcast_to(xp.ones(2), (2, 2)))
    for function in (to_pyopencl, from_pyopencl):
        with pytest.raises(TypeError, match="got ndarray"):
            function(GRID)


@pytest.mark.parametrize("share", [to_pyopencl, xp.pointers.pointer, xp.GPUArray.__dlpack__])
def test_sharing_reports_the_failure_of_queued_work(each_schedule, share):
    @xp.kernel
    def put(x, position):
        x[position] = 1

    x = xp.asarray(GRID[0])
    put(x, 4, ndrange=1)
    with pytest.raises(IndexError):
        share(x)
