"""Work-items and their groups: ids, padding, local memory, barriers, atomics and failed checks."""

import io
import pdb

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu.intrinsics import (
    Constant,
    atomic_add,
    atomic_cas,
    atomic_max,
    atomic_min,
    barrier,
    global_id,
    global_size,
    group_id,
    local_array,
    local_id,
    local_size,
    num_groups,
    private_array,
)


def describe(row, d: Constant[int]):
    row[0], row[1], row[2] = global_id(d), local_id(d), group_id(d)
    row[3], row[4], row[5] = global_size(d), local_size(d), num_groups(d)


@xp.kernel
def positions(out):
    mine = out[global_id(0), global_id(1), global_id(2)]
    describe(mine[0], 0)
    describe(mine[1], 1)
    describe(mine[2], 2)


@pytest.mark.parametrize(("ndrange", "group"), [((3, 4, 5), (2, 1, 4)), ((6,), (3,))])
def test_ids_and_sizes(device, ndrange, group):
    extents, sizes = (np.array([*each, 1, 1][:3]) for each in (ndrange, group))
    out = xp.full((*extents + 3, 3, 6), -1)
    positions(out, ndrange=ndrange, workgroupsize=group)
    at = np.moveaxis(np.indices(extents), 0, -1)
    columns = np.broadcast_arrays(at, at % sizes, at // sizes, extents, sizes, -(-extents // sizes))
    padding = [(0, 3)] * 3 + [(0, 0)] * 2
    expected = np.pad(np.stack(columns, -1), padding, constant_values=-1)
    np.testing.assert_array_equal(xp.asnumpy(out), expected)


def group_sum(value):
    tile, me = local_array(local_size(), xp.int64), local_id()
    tile[me] = value
    gap = local_size() // 2
    while gap > 0:
        barrier()
        if me < gap:
            tile[me] += tile[me + gap]
        gap //= 2
    barrier()
    return tile[0]


@xp.kernel
def shares(out, x):
    i = global_id()
    if x[i] < 0:
        return
    out[i] = x[i] * 1000 + group_sum(x[i]) + group_sum(1)


def test_barriers_with_padding_and_early_returns(device):
    x = np.arange(1, 22)
    x[[7, 14]] = -1
    out = xp.zeros(21, dtype=xp.int64)
    shares(out, x, ndrange=21, workgroupsize=8)
    kept = np.pad(np.where(x > 0, x + 1, 0), (0, 3)).reshape(3, 8)
    expected = np.where(x > 0, 1000 * x + np.repeat(kept.sum(1), 8)[:21], 0)
    np.testing.assert_array_equal(xp.asnumpy(out), expected)


def test_a_barrier_fences_global_memory_in_a_loop_that_data_ends(device):
    @xp.kernel
    def spread(x):
        i, changed = global_id(), local_array(1, xp.int32)
        while True:
            before, new = changed[0], max(x[i], x[max(i - 1, i - local_id())])
            barrier()
            if new != x[i]:
                x[i] = new
                atomic_add(changed, 0, 1)
            barrier()
            if changed[0] == before:
                break

    data = np.random.default_rng(0).integers(0, 100, 27)
    spread(x := xp.asarray(data, copy=True), ndrange=27, workgroupsize=16)
    expected = [np.maximum.accumulate(part) for part in (data[:16], data[16:])]
    np.testing.assert_array_equal(xp.asnumpy(x), np.concatenate(expected))


@xp.kernel
def contend(out, tickets, x):
    i, mine = global_id(), private_array(1, x.dtype)
    shared = local_array(2, x.dtype)
    atomic_add(mine, 0, x[i])
    atomic_add(shared, 0, mine[0])
    atomic_max(shared, -1, x[i])
    atomic_min(out, 2, x[i])
    tickets[i] = atomic_add(out, 3, 1)
    seen = 0
    while True:
        found = atomic_cas(out, 4, seen, seen + 2)
        if found == seen:
            break
        seen = found
    barrier()
    if local_id() == 0:
        atomic_add(out, 0, shared[0])
        atomic_max(out, 1, shared[1])


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float32", "float64"])
def test_atomics(device, dtype):
    count = 100 if device.backend == "host" else 20_001
    x = np.random.default_rng(0).integers(3, 200, count).astype(dtype)
    out, tickets = xp.asarray([0, 0, 1000, 0, 0], dtype=dtype), xp.empty(count, dtype=dtype)
    contend(out, tickets, x, ndrange=count, workgroupsize=32)
    assert xp.asnumpy(out).tolist() == [x.sum(), x.max(), x.min(), count, 2 * count]
    np.testing.assert_array_equal(np.sort(xp.asnumpy(tickets)), np.arange(count))


def test_float_atomics_treat_nan_as_arrays_do(device):
    @xp.kernel
    def extremes(out, x):
        atomic_min(out, 0, x[global_id()])
        atomic_max(out, 1, x[global_id()])
        atomic_cas(out, 2, 0.0, 5)

    extremes(out := xp.asarray([0, 0, -0.0]), [1, np.nan, -1], ndrange=3)
    np.testing.assert_array_equal(xp.asnumpy(out), [np.nan, np.nan, 0])


@xp.kernel
def scatter(out, at):
    out[at[global_id()], 1] = 1


@pytest.mark.parametrize("index", [3, -1, 2**62])
def test_a_bad_index_raises_and_touches_nothing(device, index):
    whole = xp.zeros((9, 2))
    line = scatter.__wrapped__.__code__.co_firstlineno + 2
    message = rf"index {index} is out of bounds for axis 0 with size 3.* in kernel scatter\n"
    with pytest.raises(IndexError, match=rf"{message}.*{__name__}.py\", line {line}, in scatter"):
        scatter(whole[3:6], xp.asarray([index]), ndrange=1)
        xp.synchronize()
    assert not xp.asnumpy(whole).any()
    scatter(whole[3:6], xp.asarray([2]), ndrange=1)
    assert xp.asnumpy(whole).nonzero() == ([5], [1])


def test_a_check_is_left_out_only_where_it_cannot_fail(device):
    @xp.kernel
    def shift(out, by, step):
        for k in range(0, 2, step):
            out[global_id() * by + k] = 1

    out = xp.zeros(8)
    assert ("report_failure" in shift.source(out, 2, 1, ndrange=4)) == (device.backend == "host")
    for by, count in ((2, 5), (3, 4), (-1, 2), (2**62, 5)):
        shift(out, 2, 1, ndrange=4)
        with pytest.raises(IndexError):
            shift(out, by, 1, ndrange=count)
            float(out[0])
    with pytest.raises(IndexError):
        shift(out[:7], 2, 1, ndrange=4)
        device.synchronize()
    with pytest.raises(ValueError, match="must not be zero"):
        shift(out, 2, 0, ndrange=4)
        xp.asnumpy(out)


def test_a_failed_check_ends_its_loop_and_holds_up_no_barrier(device):
    @xp.kernel
    def search(out, x):
        i = global_id()
        while x[i] != 7:
            i += 1
            barrier()
        out[global_id()] = group_sum(i)

    with pytest.raises(IndexError, match="index 8 is out of bounds"):
        search(xp.zeros(8), xp.zeros(8), ndrange=7, workgroupsize=8)
        xp.synchronize()


def test_the_host_notices_barriers_that_do_not_match():
    @xp.kernel
    def split():
        if local_id():
            barrier()
        else:
            barrier()

    with xp.Device("host"), pytest.raises(RuntimeError, match="different barriers"):
        split(ndrange=2, workgroupsize=2)


def test_pdb_works_on_the_host(monkeypatch):
    @xp.kernel
    def swap(x):
        me, tile = local_id(), local_array(2, x.dtype)
        tile[me] = x[me]
        barrier()
        if me == 1:
            breakpoint()
        other = tile[1 - me]
        x[me] = other

    last = swap.__wrapped__.__code__.co_firstlineno + 8
    commands = io.StringIO(f"until {last}\np me, float(other), global_id()\nwhere\ncontinue\n")
    debugger = pdb.Pdb(stdin=commands, stdout=(shown := io.StringIO()), nosigint=True, readrc=False)
    monkeypatch.setattr("sys.breakpointhook", debugger.set_trace)
    x = xp.asarray([5.0, 6.0], device="host")
    swap(x, ndrange=2, workgroupsize=2)
    assert "(1, 5.0, 1)" in shown.getvalue()
    assert "swap()\n-> x[me] = other" in shown.getvalue()
    assert xp.asnumpy(x).tolist() == [6, 5]
