"""Shared memory in forked children, where a mistake would crash or hang."""

import os

import pytest
from test_processes import run_script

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
