"""Launching: options, arguments, limits, and order with pending expressions."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu.intrinsics import (
    Constant,
    barrier,
    global_id,
    local_array,
    local_id,
    local_size,
    private_array,
)
from arrayapi_gpu.pointers import HostRef, ZeRef, ZeRefArray
from conftest import HOST


@xp.kernel
def axpy(y, a, x):
    y[global_id()] += a * x[global_id()]


def values(x):
    return xp.asnumpy(x).tolist()


def test_launches_are_ordered_with_pending_expressions(device):
    y = xp.arange(4.0)
    before, x = y + 100, y * 2
    axpy(y, 10, x, ndrange=4)
    between = y * 1
    x += 1
    axpy(y, 1, y, ndrange=4)
    assert values(before) == [100, 101, 102, 103]
    assert values(between) == [0, 21, 42, 63]
    assert values(y) == [0, 42, 84, 126]


def test_views_of_one_array_still_alias_when_it_is_moved_for_its_readers(device):
    @xp.kernel
    def relay(first, second):
        first[1] = 7
        second[1] = second[0]

    x = xp.asarray([0.0, 0.0, 0.0])
    readers = [x + n for n in range(3)]
    relay(x, x[1:], ndrange=1)
    assert values(x) == [0, 7, 7]
    assert values(readers[2]) == [2, 2, 2]


def test_shared_memory_is_written_when_the_call_returns(shared_device):
    data = np.zeros(4)
    axpy(xp.asarray(data, copy=False), 1, xp.ones(4), ndrange=4)
    assert data.tolist() == [1, 1, 1, 1]


def test_a_scalar_is_a_host_value_or_an_element_on_the_device(device):
    y, x, source = xp.zeros(4), xp.ones(4), xp.asarray([1.0, 2.0, 3.0])
    cell = HostRef(10.0)
    axpy(y, cell, x, ndrange=4)
    cell.value = 0
    before = xp.stats().bytes_to_host
    for scalar in (source[2], xp.sum(source), ZeRefArray(source, 1), ZeRef(source), np.float64(4)):
        axpy(y, scalar, x, ndrange=4)
    assert xp.stats().bytes_to_host == before
    axpy(y, xp.pointers.pointer(source) + 8, x, ndrange=4)
    assert values(y) == [10 + 3 + 6 + 2 + 1 + 4 + 2] * 4


def test_scalars_of_every_dtype_arrive_exactly(device):
    @xp.kernel
    def copy(whole, other, a, b, c, d, e, f, g, h):
        whole[0], whole[1], whole[2], whole[3] = a, b, c, d
        other[0], other[1], other[2], other[3] = e, f, g, h

    integers = True, np.int8(3), 2**64 - 1, np.uint16(65535)
    others = np.float32(0.1), np.complex64(1 - 2j), -0.3, 4 + 1e300j
    whole, other = xp.zeros(4, dtype=xp.uint64), xp.zeros(4, dtype=xp.complex128)
    copy(whole, other, *integers, *others, ndrange=1)
    assert values(whole) + values(other) == [*integers, *others]


def test_a_loop_of_launches_compiles_once(kernel_device):
    y, x = xp.zeros(5000), xp.ones(5000)
    for turn in range(1, 20):
        axpy(y[turn:], turn, x, ndrange=4097 + 2 * turn, workgroupsize=64)
        if turn == 1:
            before = xp.stats()
    after = xp.stats()
    assert after.kernels_launched - before.kernels_launched == 18
    assert (after.kernels_compiled, after.kernels_loaded) == (
        before.kernels_compiled,
        before.kernels_loaded,
    )
    assert y[2000] == sum(range(20))


def test_threads_share_a_kernel(each_schedule):
    def work(scale):
        y, x = xp.zeros(4, device=each_schedule), xp.ones(4, device=each_schedule)
        for _ in range(50):
            axpy(y, scale, x, ndrange=4)
        return values(y)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [[50 * n] * 4 for n in range(8)]


def test_empty_launches_do_nothing(device):
    y = xp.zeros(0)
    before = xp.stats().kernels_launched
    for launch in ({"ndrange": 0}, {"ndrange": (3, 0)}, {"numworkgroups": 0, "workgroupsize": 4}):
        axpy(y, 1, y, **launch)
    assert xp.stats().kernels_launched == before


def test_the_largest_group_runs_and_a_larger_one_is_refused(device):
    @xp.kernel
    def reverse(x):
        tile = local_array((local_size(), 128), x.dtype)
        tile[local_id(), -1] = x[local_id()]
        barrier()
        x[local_id()] = tile[local_size() - 1 - local_id(), -1]

    limit = reverse.max_work_group_size(xp.arange(1))
    reverse(x := xp.arange(limit), numworkgroups=1, workgroupsize=limit)
    assert values(x) == list(range(limit))[::-1]
    with pytest.raises(ValueError, match=r"local memory|the most is"):
        reverse(x, numworkgroups=1, workgroupsize=2 * limit)


def test_groups_shrink_to_fit_large_private_arrays(device):
    @xp.kernel
    def deep(out, n: Constant[int]):
        stack = private_array(n, xp.int64)
        stack[out[global_id()]] = 5
        barrier()
        out[global_id()] += stack[global_id()]

    deep(out := xp.arange(1024), 8192, ndrange=1024)
    assert values(out) == list(range(5, 1029))
    with pytest.raises(ValueError, match="private arrays"):
        deep(out, 8193, ndrange=1)


@pytest.mark.parametrize(
    ("launch", "error", "message"),
    [
        ({}, TypeError, "either ndrange= or numworkgroups="),
        ({"ndrange": 4, "numworkgroups": 1}, TypeError, "either"),
        ({"ndrange": 4.0}, TypeError, "ndrange must be an integer"),
        ({"ndrange": -1}, ValueError, "none negative"),
        ({"ndrange": (1, 1, 1, 1)}, ValueError, "1 to 3"),
        ({"ndrange": 2**70}, ValueError, "at most"),
        ({"ndrange": 4, "workgroupsize": 0}, ValueError, "positive"),
        ({"ndrange": 4, "workgroupsize": (2, 2)}, ValueError, "for each"),
        ({"ndrange": 4, "workgroupsize": 2**20}, ValueError, "the most is"),
        ({"ndrange": 4, "grid": 4}, TypeError, "grid"),
    ],
)
def test_bad_options(launch, error, message):
    with pytest.raises(error, match=message):
        axpy(xp.zeros(4), 1, xp.zeros(4), **launch)


def test_bad_arguments(device):
    y = xp.zeros(4)
    for arguments, error, message in [
        ((y, 1), TypeError, "missing a required argument: 'x'"),
        ((y, {}, y), TypeError, "argument a of axpy: got a dict"),
        ((y, 2**64, y), OverflowError, "argument a of axpy"),
        ((y, "1", y), xp.KernelError, "expected a number"),
        ((np.zeros(4), 1, y), TypeError, "writes to y, so that must be a GPUArray"),
        ((xp.broadcast_to(y[0], (4,)), 1, y), ValueError, "read-only"),
        *[((y, 1, y.to_device(HOST)), ValueError, "it is on host")] * (device is not HOST),
    ]:
        with pytest.raises(error, match=message):
            axpy(*arguments, ndrange=4)


def test_source_shows_the_c():
    x = xp.zeros(4, dtype=xp.float32)
    assert "global float *y_1,\n        global const float *x_1" in axpy.source(x, 2, x)
    assert "report_failure" in axpy.source(x, 2, x)
    assert "report" not in xp.kernel(boundscheck=False)(axpy.__wrapped__).source(x, 2, x)


def test_a_kernel_is_a_helper_too_and_pickles_by_name(device):
    @xp.kernel
    def twice(y, x):
        axpy(y, 1, x)
        axpy(y, 0.5, x)

    twice(y := xp.zeros(2), [2, 4], ndrange=2)
    assert values(y) == [3, 6]
    assert pickle.loads(pickle.dumps(axpy)) is axpy
