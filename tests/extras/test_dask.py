"""Dask arrays with `GPUArray` chunks, in this process and on two workers on loopback."""

import os
import signal
import subprocess
import sys
import time

import dask.array as da
import numpy as np
import psutil
import pytest
from dask.sizeof import sizeof
from distributed import Client, wait

import arrayapi_gpu as xp
from arrayapi_gpu.dask import DevicePlugin
from examples import dask_cluster

VALUES = np.random.default_rng(0).normal(size=(12, 8))
LIMIT = 8 << 20
# Two that differ, even on a machine with one OpenCL runtime.
DEVICES = [str(each) for each in xp.devices() if each.backend in ("opencl", "host")][:2]

CALLS = {
    "elementwise": lambda x: da.exp(-x * x) + x[0] / 2,
    "where": lambda x: da.where(x > 0, x, 0),
    "sum": lambda x: x.sum(),
    "mean": lambda x: x.mean(axis=0),
    "std": lambda x: x.std(axis=1),
    "nanmean": lambda x: da.nanmean(da.where(x > 1, np.nan, x), axis=0),
    "max": lambda x: x.max(axis=0),
    "windows": lambda x: da.lib.stride_tricks.sliding_window_view(x, 3, 0).mean(axis=-1),
    "cumsum": lambda x: x.cumsum(axis=0),
    "matmul": lambda x: x @ x.T,
    "tensordot": lambda x: da.tensordot(x, x, axes=(0, 0)),
    "einsum": lambda x: da.einsum("ij,kj->ik", x, x),
    "rechunk": lambda x: x.rechunk((3, 8)).reshape(-1),
    "take": lambda x: x[[7, 0, 3], ::-2],
    "mask": lambda x: x[x > 0],
    "stack": lambda x: da.stack([x, da.concatenate([x[6:], x[:6]])]).astype(np.float32),
    "reflected overlap": lambda x: x.map_overlap(lambda u: u - np.roll(u, 1, 0), 1, "reflect"),
    "padded overlap": lambda x: x.map_overlap(lambda u: u - np.roll(u, 1, 1), 1, 0),
    "fft": lambda x: da.fft.rfft(x.rechunk({1: -1})),
}


def assert_close(result, expected):
    assert isinstance(result, xp.GPUArray)
    np.testing.assert_allclose(xp.asnumpy(result), expected, rtol=1e-11, atol=1e-11, strict=True)


@pytest.mark.parametrize("name", CALLS)
def test_chunks_stay_on_their_device(each_schedule, name):
    chunked = da.from_array(xp.asarray(VALUES), chunks=4)
    lazy, before = CALLS[name](chunked), xp.stats()
    result, after = lazy.compute(), xp.stats()
    assert after.host_routines == before.host_routines
    if name not in ("mask", "take"):  # These read a count, and the bounds of indices.
        assert after.bytes_to_host == before.bytes_to_host
    assert result.device is each_schedule
    assert_close(result, CALLS[name](da.from_array(VALUES, chunks=4)).compute())


def test_what_dask_finishes_on_the_host_is_right():
    chunked = da.from_array(xp.asarray(VALUES), chunks=4)
    assert np.array_equal(chunked.argmin(axis=0).compute(), VALUES.argmin(axis=0))
    assert np.array_equal(da.unique(chunked // 1).compute(), np.unique(VALUES // 1))


def test_a_gpuarray_operand_defers_to_dask():
    x = xp.asarray(VALUES)
    for lazy in (da.from_array(x, 4) - x[0], -(x[0] - da.from_array(x, 4))):
        assert isinstance(lazy, da.Array)
        assert_close(lazy.compute(), VALUES - VALUES[0])


def test_back_to_numpy_chunks():
    result = da.from_array(xp.asarray(VALUES), 4).to_backend("numpy").compute()
    assert type(result) is np.ndarray
    assert np.array_equal(result, VALUES)


def test_a_finished_chunk_is_stored(each_schedule):
    chunk = xp.asarray(VALUES) + 1
    assert sizeof(chunk) == VALUES.nbytes
    assert xp.explain(chunk).startswith("0 kernels")


def test_the_package_does_not_import_dask():
    code = "import sys, arrayapi_gpu; sys.exit('dask' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture(scope="module")
def client():
    with dask_cluster.local_cluster() as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def worker_devices(client):
    return client.run(lambda: str(xp.get_device()))


def test_cluster_listens_on_loopback_alone(client):
    processes = [psutil.Process(pid) for pid in (os.getpid(), *client.run(os.getpid).values())]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_missing_device_is_an_error(client):
    with pytest.raises(xp.DeviceError, match="opencl:99"):
        client.register_plugin(DevicePlugin(["opencl:99"]))


def test_arrays_arrive_on_the_receivers_device(client):
    client.register_plugin(DevicePlugin(DEVICES))
    owners = worker_devices(client)
    assert sorted(owners.values()) == sorted(DEVICES)
    made = client.submit(lambda: {"nested": xp.arange(3.0)}, workers=min(owners))
    sent = xp.ones(3)
    for worker in owners:
        total = client.submit(lambda a, b: a["nested"] + b, made, sent, workers=worker, pure=False)
        place = client.submit(lambda x: str(x.device), total, workers=worker)
        assert place.result() == owners[worker]
        assert total.result().device is xp.get_device()
        assert total.result().tolist() == [1, 2, 3]


def test_thin_slices_do_not_pin_their_chunks(client):
    client.register_plugin(DevicePlugin(DEVICES[:1], LIMIT))
    edges = client.map(lambda n: xp.full(LIMIT // 32, float(n))[:2], range(20))
    assert [edge.tolist() for edge in client.gather(edges)] == [[n, n] for n in range(20)]


def test_more_data_than_the_pools_hold_and_a_killed_worker(client):
    client.register_plugin(DevicePlugin(DEVICES[:1], LIMIT))
    on_host = dask_cluster.random_field(2048, 256)
    assert on_host.nbytes >= 4 * LIMIT
    field = client.persist(on_host.map_blocks(xp.asarray))
    with client.as_current():
        wait(field)
    assert all(client.run(lambda dask_worker: len(dask_worker.data.slow)).values())

    def executed():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    victim, start = min(client.run(os.getpid).values()), executed()
    results = client.compute(list(dask_cluster.summaries(field).values()))
    while executed() < start + 50:
        time.sleep(0.01)
    os.kill(victim, signal.SIGKILL)
    assert not all(result.done() for result in results)

    for result, expected in zip(results, dask_cluster.summaries(on_host).values(), strict=True):
        assert_close(result.result(timeout=120), expected.compute(scheduler="sync"))
    client.wait_for_workers(2, timeout=60)
    assert victim not in client.run(os.getpid).values()
    assert set(client.run(lambda: xp.memory.get_limit()).values()) == {LIMIT}


def test_a_restarted_worker_gets_the_device_that_was_freed(client):
    client.register_plugin(DevicePlugin(DEVICES))
    for device in DEVICES:
        client.restart_workers([w for w, d in worker_devices(client).items() if d == device])
        assert sorted(worker_devices(client).values()) == sorted(DEVICES)


def test_example():
    output = subprocess.check_output([sys.executable, dask_cluster.__file__], text=True)
    assert output.count("a GPUArray") == 3
