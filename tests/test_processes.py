"""Threads, tasks, forks, pools and exits."""

import asyncio
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import arrayapi_gpu as xp


def run_script(folder, code, device):
    script = folder / "script.py"
    script.write_text("import os, sys, arrayapi_gpu as xp\n" + code)
    environment = os.environ | {"ARRAYAPI_GPU_DEVICE": f"opencl:{device.index}"}
    if device.backend == "discrete":
        environment["ARRAYAPI_GPU_SCHEDULE"] = "gpu"
    command = [sys.executable, "-W", "ignore::DeprecationWarning", script]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split("\n")[:-1]


@pytest.fixture
def hasty_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_eight_threads_share_arrays_kernels_and_the_pool(device, hasty_threads):
    values = np.arange(5000) % 97
    pending, rows, barrier = (
        xp.asarray(values) * 2,
        xp.zeros((8, 5000), dtype=xp.int64),
        threading.Barrier(8),
    )

    def step(lib, shared, row, k):
        mine = shared + k
        mine[1:] += mine[:-1]
        row += lib.cumulative_sum(mine[lib.argsort(shared, stable=True)]) - lib.max(mine)
        return int(lib.sum(row))

    def work(k):
        barrier.wait()
        return [step(xp, pending, rows[k], k) for _ in range(10)]

    with ThreadPoolExecutor(8) as pool:
        totals = list(pool.map(work, range(8)))
    expected = np.zeros((8, 5000), np.int64)
    assert totals == [[step(np, values * 2, expected[k], k) for _ in range(10)] for k in range(8)]
    np.testing.assert_array_equal(rows, expected)


def test_each_task_has_its_own_device(kernel_device):
    async def work(device):
        with device:
            total = xp.zeros(())
            for _ in range(3):
                await asyncio.sleep(0)
                total += xp.ones(())
            return total.device, float(total)

    async def both():
        return await asyncio.gather(work(xp.Device("host")), work(kernel_device))

    assert asyncio.run(both()) == [(xp.Device("host"), 3), (kernel_device, 3)]
    assert xp.get_device() is kernel_device


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
def test_a_forked_child_is_refused_at_once_or_left_alone(kernel_device, tmp_path):
    code = """
import threading
from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._runtime import device
x = xp.asarray([1.0, 2.0])
y = x + 1
def hold():
    with lock, device._lock, x.device._runtime.pool._lock:
        held.set()
        done.wait()
held, done = threading.Event(), threading.Event()
threading.Thread(target=hold).start()
held.wait()
for use in ("x + 1", "xp.ones(2)", "xp.asarray([1, 2])", "xp.asnumpy(x)", "float(y[0])",
            "xp.synchronize()", "xp.sort(x)", "int(xp.sum(xp.arange(3, device='host')))"):
    if os.fork() == 0:
        try:
            print(eval(use))
        except xp.DeviceError as error:
            print("spawn" in str(error))
        del x, y
        sys.exit()
    assert os.wait()[1] == 0
done.set()
print(float(xp.sum(y)))
"""
    assert run_script(tmp_path, code, kernel_device) == ["True"] * 7 + ["3", "5.0"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
def test_a_forked_pool_reports_the_refusal_and_lives_on(each_schedule, tmp_path):
    code = """
import multiprocessing, operator
x = xp.asarray([1.0, 2.0])
with multiprocessing.get_context("fork").Pool(1) as pool:
    for use in (xp.square, xp.sum, xp.sort, xp.asnumpy, operator.itemgetter(0), repr):
        try:
            pool.apply_async(use, (x,)).get(60)
        except xp.DeviceError as error:
            print("spawn" in str(error))
    print(pool.apply_async(len, (x,)).get(60))
"""
    assert run_script(tmp_path, code, each_schedule) == ["True"] * 6 + ["2"]


def test_pools_of_fresh_processes_take_and_return_arrays(best_device, tmp_path):
    code = """
import multiprocessing
if __name__ == "__main__":
    x = xp.asarray([1.0, 2.0]) + 1
    xp.synchronize()
    for method in sorted({"spawn", "forkserver"} & set(multiprocessing.get_all_start_methods())):
        with multiprocessing.get_context(method).Pool(1) as pool:
            squares = pool.apply(xp.square, (x,))
        print(squares.device is x.device, xp.asnumpy(squares))
"""
    assert set(run_script(tmp_path, code, best_device)) == {"True [4. 9.]"}


@pytest.mark.parametrize("ending", ["", "sys.exit()"], ids=["end", "exit"])
def test_exit_with_work_in_flight(kernel_device, tmp_path, ending):
    code = f"""
x = xp.zeros(4_000_000)
for _ in range(30):
    x[1:] += 1
{ending}
"""
    assert run_script(tmp_path, code, kernel_device) == []


def test_a_thread_that_outlives_the_main_one_can_sort_and_transform(best_device, tmp_path):
    code = """
import threading
def work():
    threading.main_thread().join()
    x = xp.arange(600.0 * 601, 0, -1, device="host").reshape(600, 601)
    print(float(xp.sort(x)[-1, 0]), float(xp.median(x, axis=1)[-1]))
    print(round(float(xp.fft.fft(x)[-1, 0].real)))
threading.Thread(target=work).start()
"""
    assert run_script(tmp_path, code, best_device) == ["1.0 301.0", str(601 * 301)]
