"""The memory pool, when all goes well and when it does not."""

import dataclasses
import itertools
import linecache
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu._runtime.pool import Pool
from arrayapi_gpu.backends.host import HostDriver


class SmallDriver(HostDriver):
    info = dataclasses.replace(HostDriver.info, memory_bytes=1 << 20)

    def __init__(self):
        self.freed = []

    def free(self, pointer):
        self.freed.append(pointer)


def test_memory_is_reused_within_a_bound():
    pool = Pool(driver := SmallDriver())
    pointer = pool.allocate(10_000).pointer
    assert pool.allocate(9_900).pointer is pointer
    buffers = [pool.allocate(10_000) for _ in range(50)]
    del buffers
    assert (50 - len(driver.freed)) * 10_240 <= 2 * pool.idle_limit
    assert pool.bytes_in_use == 0
    assert 0 < pool.bytes_idle <= pool.idle_limit
    assert len(driver.freed) == 50 - pool.bytes_idle // 10_240


def test_the_pool_empties_itself_before_it_gives_up():
    pool = Pool(SmallDriver())
    pool.allocate(100_000)
    cycle = [pool.allocate(500_000)]
    cycle.append(cycle)
    del cycle
    everything = pool.allocate(1 << 20)
    assert (pool.bytes_idle, pool.bytes_in_use) == (0, everything.capacity)
    with pytest.raises(MemoryError, match="1,001 bytes: 1,048,576 of its"):
        pool.allocate(1001)


def test_the_pool_frees_and_retries_when_the_driver_refuses():
    class Tight(SmallDriver):
        def allocate(self, nbytes):
            if nbytes > 5000 and not self.freed:
                raise MemoryError
            return super().allocate(nbytes)

    pool = Pool(Tight())
    pool.allocate(1024)
    assert (buffer := pool.allocate(8192)).capacity == 8192
    assert pool.usage() == (buffer.capacity, 1, buffer.capacity, 1)


def interrupted(work, step, files):
    """Raise Ctrl-C before the line numbered `step` that runs in `files`, if there is one."""
    lines, struck = itertools.count(), []

    def trace(frame, event, argument):
        path = frame.f_code.co_filename
        if not path.endswith(files):
            return None
        # Python looks for signals nowhere between a `with` block's end and its exit.
        safe = linecache.getline(path, frame.f_lineno).lstrip().startswith("with ")
        if event == "line" and not safe and next(lines) == step:
            struck.append(step)
            raise KeyboardInterrupt
        return trace

    before, hook = sys.gettrace(), sys.unraisablehook
    sys.unraisablehook = lambda failure: None
    sys.settrace(trace)
    try:
        work()
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(before)
        sys.unraisablehook = hook
    return bool(struck)


def test_ctrl_c_on_any_line_leaks_nothing_and_corrupts_no_count(monkeypatch):
    monkeypatch.setattr("arrayapi_gpu._runtime.pool.resend_interrupt", lambda: None)

    def work():
        for nbytes in (1024, 1024, 65536, 131072, 1024, 917504):
            pool.allocate(nbytes)
        pool.trim(0)

    for step in itertools.count():
        pool = Pool(driver := SmallDriver())
        held = [pool.allocate(1024)]
        if not interrupted(work, step, ("_runtime/pool.py",)):
            break
        assert pool.bytes_in_use == 1024
        held += [pool.allocate(1024) for _ in range(3)]
        pool.trim(0)
        assert pool.usage() == (4096, 4, 4096, 4)
        places = [id(each) for each in (*driver.freed, *(buffer.pointer for buffer in held))]
        assert len(set(places)) == len(places)
    assert step > 200


def test_ctrl_c_while_memory_is_being_freed_is_not_lost(request):
    # A process that a shell started in the background ignores Ctrl-C.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))

    class Interrupted(SmallDriver):
        def free(self, pointer):
            raise KeyboardInterrupt

    pool = Pool(Interrupted())
    with pytest.raises(KeyboardInterrupt):
        pool.allocate(500_000)
        for _ in range(1000):
            time.sleep(0.01)
    assert pool.usage() == (0, 0, 0, 0)


def test_ctrl_c_while_sharing_leaves_the_array_whole_and_lazy(each_schedule):
    def work():
        wrapped = xp.pointers.unsafe_wrap(xp.pointers.pointer(x), 4)
        xp.asnumpy(wrapped)

    in_use = xp.memory.info().bytes_in_use
    for step in itertools.count():
        x = xp.asarray(np.arange(4, dtype=np.float32))
        if not interrupted(work, step, ("_runtime/pool.py", "sharing.py", "addressing.py")):
            break
        assert not x._tensor.is_shared
        assert_array_equal(x, np.arange(4))
    x = None
    assert step > 50
    assert xp.memory.info().bytes_in_use <= in_use


def test_threads_never_get_the_same_block():
    pool, start = Pool(SmallDriver()), threading.Barrier(8)

    def work(mark):
        start.wait()
        for turn in range(300):
            buffer = pool.allocate(8192 << turn % 3)
            (memory := buffer.pointer.allocation.as_bytes(8192))[...] = mark
            assert (memory == mark).all()

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, range(8)))
    pool.trim(0)
    assert pool.usage() == (0, 0, 0, 0)


def test_a_finalizer_may_use_the_pool_in_the_middle_of_a_change():
    class Finalizing(SmallDriver):
        def free(self, pointer):
            super().free(pointer)
            if len(self.freed) == 1:
                inner.append(pool.allocate(2048))
                pool.trim(0)

    def work():
        pool.allocate(1024)
        pool.trim(0)

    pool, inner = Pool(Finalizing()), []
    # It would be left waiting for itself.
    (thread := threading.Thread(target=work, daemon=True)).start()
    thread.join(20)
    assert pool.usage() == (2048, 1, 2048, 1)
    inner.clear()
    assert pool.usage() == (0, 0, 0, 0)


def test_a_launch_from_a_signal_handler_leaves_the_arguments_of_another(best_device):
    source = "kernel void put(global int *out, int value) { *out = value; }"
    program = best_device._driver.compile(source, "put")
    outer, inner = (xp.asarray(np.zeros(2, np.int32)) for _ in range(2))

    class Interrupted(list):
        def __iter__(self):
            yield self[0]
            if not inner[0]:
                program.launch((1,), (1,), [xp.pointers.pointer(inner), np.int32(2).tobytes()])
            yield self[1]

    program.launch((1,), (1,), Interrupted([xp.pointers.pointer(outer), np.int32(1).tobytes()]))
    assert (int(outer[0]), int(inner[0])) == (1, 2)
