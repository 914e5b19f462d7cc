"""Memory that queued work or a forked child still holds, where a mistake would crash or hang."""

import os
import threading

import numpy as np
import pyopencl as cl
import pytest
from test_processes import run_script

import arrayapi_gpu as xp
from arrayapi_gpu.opencl import get_queue

HOLDERS = """
import numpy as np, pyopencl as cl
from arrayapi_gpu import memory, opencl, pointers
x = xp.asarray(np.ones(4, np.float32))
held = [pointers.pointer(x), memory.lock(x + 1), opencl.to_pyopencl(x), x.__dlpack__()]
held += [memory.empty(4, kind=kind) for kind in ("unified", "pinned")]
held.append(pointers.unsafe_wrap(memory.allocate(4, np.int32), 4))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
def test_a_forked_child_drops_what_it_inherited_without_waiting(each_schedule, tmp_path):
    code = """
import signal, threading
from arrayapi_gpu.memory._allocation import pool_of
queue = opencl.get_queue()
gate, locked = cl.UserEvent(queue.context), threading.Event()
cl.enqueue_marker(queue, [gate])
def hold():
    with pool_of(x.device)._lock, pool_of(xp.Device("host"))._lock:
        locked.set()
        gate.wait()
threading.Thread(target=hold).start()
locked.wait()
if os.fork() == 0:
    signal.alarm(20)
    del held, x
    memory.free(memory.allocate(8, device="host"))
    try:
        memory.allocate(8)
    except xp.DeviceError as error:
        print("spawn" in str(error), flush=True)
    os._exit(0)
print(os.wait()[1])
gate.set_status(cl.command_execution_status.COMPLETE)
"""
    assert run_script(tmp_path, HOLDERS + code, each_schedule) == ["True", "0"]


@xp.kernel
def double(out, x):
    out[xp.intrinsics.global_id()] = 2 * x[xp.intrinsics.global_id()]


def upload(count):
    return xp.asarray(np.full(count, 7, np.float32))


def sort_into(count):
    return xp.sort(xp.full(count, 7, dtype=xp.float32))


def write_through_a_pointer(count):
    pointer = xp.memory.allocate(count, xp.float32)
    xp.pointers.unsafe_wrap(pointer, count)[...] = 7
    xp.memory.free(pointer)


@pytest.mark.parametrize("reuse", [upload, sort_into, write_through_a_pointer])
def test_a_block_is_not_overwritten_while_queued_work_reads_it(each_schedule, reuse):
    count, queue = 5000, get_queue()
    out, x = (xp.asarray(np.ones(count, np.float32)) for _ in range(2))
    # Compiled beforehand, so that the reuse comes while the queue is held up.
    double(out, out, ndrange=count)
    reuse(count)
    xp.memory.gc()
    gate = cl.UserEvent(queue.context)
    cl.enqueue_barrier(queue, [gate])
    opener = threading.Timer(0.2, gate.set_status, [cl.command_execution_status.COMPLETE])
    opener.start()
    double(out, x, ndrange=count)
    del x
    reuse(count)
    opener.join()
    assert set(out.tolist()) == {2}
