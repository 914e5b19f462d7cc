"""Transfers to a card go through pinned memory, and the host waits only when it needs a value."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu.backends.opencl_staging import CHUNK_BYTES
from benchmarks.measure import as_tuple
from benchmarks.workloads import WORKLOADS
from conftest import DISCRETE

# They test for convergence, count their result, or check their indices.
NEED_A_VALUE = {"newton_until_converged", "boolean_mask", "take"}


@pytest.fixture(autouse=True, params=DISCRETE[:1], ids=str)
def card(request):
    with request.param as device:
        yield device


def noise(nbytes):
    return np.frombuffer(np.random.default_rng(nbytes).bytes(nbytes), np.uint8).copy()


@pytest.mark.parametrize("card", DISCRETE, ids=str, indirect=True)
def test_large_transfers_go_through_pinned_chunks():
    data = noise(5 * CHUNK_BYTES + 77)
    with patch.object(cl, "enqueue_copy", wraps=cl.enqueue_copy) as copy:
        assert_array_equal(xp.asnumpy(xp.asarray(data)[3:]), data[3:])
    assert copy.call_count == 12
    pinned = list(xp.get_device()._driver._pinned.values())
    for call in copy.call_args_list:
        (host,) = (each for each in call.args if isinstance(each, np.ndarray))
        assert any(np.may_share_memory(host, each) for each in pinned)


def test_pinned_memory_is_not_staged():
    pinned = xp.memory.empty(3 * CHUNK_BYTES, dtype=xp.uint8, kind="pinned")
    pinned[...] = data = noise(pinned.size)
    with patch.object(cl, "enqueue_copy", wraps=cl.enqueue_copy) as copy:
        xp.copyto(pinned[1:], xp.asarray(pinned[:-1]))
    assert copy.call_count == 2
    assert_array_equal(pinned[1:], data[:-1])


def test_an_upload_does_not_wait_for_queued_work(card):
    xp.synchronize(xp.asarray(noise(10)))
    queue, data = card._driver.queue, noise(1000)
    gate = cl.UserEvent(queue.context)
    cl.enqueue_barrier(queue, [gate])
    with ThreadPoolExecutor(1) as pool:
        try:
            x = pool.submit(xp.asarray, data, device=card).result(timeout=30)
            data[:] = 0
        finally:
            gate.set_status(cl.command_execution_status.COMPLETE)
    assert_array_equal(x, noise(1000))


def test_threads_do_not_share_chunks(card):
    def survives(nbytes):
        data = noise(nbytes)
        return np.array_equal(xp.asnumpy(xp.asarray(data, device=card)), data)

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(survives, range(1, 3 * CHUNK_BYTES, CHUNK_BYTES // 4)))


FORK = """
import os, signal, sys, numpy as np, pyopencl as cl, arrayapi_gpu as xp
xp.set_device(sys.argv[1])
xp.asarray(np.ones(9))
queue = xp.get_device()._driver.queue
cl.enqueue_barrier(queue, [gate := cl.UserEvent(queue.context)])
x = xp.asarray(np.ones(9))
if not os.fork():
    signal.alarm(30)
    sys.exit()
gate.set_status(cl.command_execution_status.COMPLETE)
assert os.wait()[1] == 0
"""


def test_a_child_forked_during_an_upload_can_exit():
    command = [sys.executable, "-c", FORK, f"opencl:{DISCRETE[-1].index}"]
    subprocess.run(command, env=os.environ | {"ARRAYAPI_GPU_SCHEDULE": "gpu"}, check=True)


@pytest.mark.parametrize("name", sorted(WORKLOADS.keys() - NEED_A_VALUE))
def test_a_workload_neither_waits_nor_transfers(card, name):
    inputs = list(map(xp.asarray, WORKLOADS[name].make(np.random.default_rng(0), 2500)))
    xp.synchronize(*as_tuple(WORKLOADS[name].run(xp, *inputs)))
    driver = card._driver
    with (
        patch.object(driver.guard, "_finish", wraps=driver.guard._finish) as finish,
        patch.object(driver, "copy", wraps=driver.copy) as copy,
    ):
        xp.synchronize(*as_tuple(WORKLOADS[name].run(xp, *inputs)))
    assert (finish.call_count, copy.call_count) == (1, 0)
