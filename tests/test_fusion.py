"""What fuses, what compiles, and the bounds on laziness."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu import _settings
from arrayapi_gpu._graph import pending
from arrayapi_gpu._graph.node import reachable
from benchmarks.measure import as_tuple
from benchmarks.workloads import WORKLOADS

pytestmark = pytest.mark.usefixtures("each_schedule")


def random(*shape, dtype=np.float32):
    return np.random.default_rng(shape).uniform(0.5, 2, shape).astype(dtype)


def launches(run):
    before = xp.stats().kernels_launched
    xp.synchronize(*as_tuple(run()))
    return xp.stats().kernels_launched - before


def built():
    """Count kernels that were new to this process, whether or not the disk had them."""
    return xp.stats().kernels_compiled + xp.stats().kernels_loaded


@pytest.mark.parametrize(
    "name",
    ["black_scholes", "adam_step", "softmax", "layernorm_gelu", "sobel", "bouncing_particles"],
)
def test_workload_is_one_kernel(name):
    inputs = map(xp.asarray, WORKLOADS[name].make(np.random.default_rng(0), 200_000))
    assert launches(lambda: WORKLOADS[name].run(xp, *inputs)) == 1


@pytest.mark.parametrize(
    "formula",
    [
        lambda lib, x: (x + 1)[::-2, 3:].T * lib.arange(20),
        lambda lib, x: lib.roll(lib.flip(x * 2), (3, -1), axis=(0, 1)) + lib.eye(40),
        lambda lib, x: lib.sum(lib.reshape(x * x, (40, 5, 8)), axis=2) + lib.full(5, 2.0),
        lambda lib, x: (lib.min(x, axis=1), lib.max(x, axis=1), lib.argmax(x, axis=1)),
    ],
)
def test_views_creation_and_siblings_fuse(formula):
    data = random(40, 40)
    results = as_tuple(formula(xp, xp.asarray(data)))
    assert launches(lambda: results) == 1
    for result, expected in zip(results, as_tuple(formula(np, data)), strict=True):
        assert_allclose(result, expected, rtol=1e-6)


def test_a_named_cheap_value_takes_no_memory_and_a_dear_one_is_not_recomputed():
    x = xp.asarray(random(1000))
    cheap, dear = x + 1, xp.exp(xp.sin(x)) / x
    assert launches(lambda: xp.sum(cheap * dear)) == 1
    assert launches(lambda: dear) == 0
    assert launches(lambda: cheap) == 1


def test_a_reduction_is_never_done_twice():
    x = xp.asarray(random(64, 100))
    later = (total := xp.sum(x, axis=1)) * 2
    first = x / total[:, None]
    del total
    xp.synchronize(first)
    assert "sum" not in xp.explain(later)


def test_fusion_can_be_turned_off_and_changes_no_bit(monkeypatch):
    inputs = list(map(xp.asarray, WORKLOADS["black_scholes"].make(np.random.default_rng(0), 999)))
    fused = xp.asnumpy(WORKLOADS["black_scholes"].run(xp, *inputs)[1])
    monkeypatch.setattr(_settings, "fusion", False)
    assert launches(lambda: inputs[0] * 2 + 1) == 2
    assert_array_equal(WORKLOADS["black_scholes"].run(xp, *inputs)[1], fused)


@pytest.mark.parametrize("read_every", [1, 7, 1001])
def test_a_loop_compiles_once_and_holds_flat_memory(read_every):
    model = random(10_000)
    x, kernels, memory = xp.asarray(model), [], []
    for step in range(1, 1002):
        x, model = x * 0.99 + step / 1000, model * 0.99 + step / 1000
        if step % read_every == 0:
            xp.synchronize(x)
        kernels.append(built())
        memory.append(xp.stats().bytes_in_use)
    assert kernels[-1] == kernels[min(read_every, 50)]
    assert max(memory[100:]) <= max(memory[:100])
    assert_array_equal(x, model)


def test_sizes_and_offsets_are_arguments():
    data = random(60, 200)
    x, kernels = xp.asarray(data), []
    for i in range(5, 30):
        result = xp.roll(x[i : 2 * i, 7 : 100 + i], i, axis=1) * i + x[i, 1]
        expected = np.roll(data[i : 2 * i, 7 : 100 + i], i, axis=1) * i + data[i, 1]
        assert_array_equal(result, expected)
        kernels.append(built())
    assert kernels[-1] == kernels[0]


def test_a_value_carried_round_a_loop_is_not_recomputed_from_the_start():
    x = xp.asarray(random(1000))
    for _ in range(50):
        x = x * 0.5 + 1
        float(xp.max(x))
        assert len(reachable([x._tensor.node])) < 12


@pytest.mark.parametrize("turns", [7, 30])
def test_loops_with_several_variables_roll_up(turns):
    def fibonacci(a, b, weight):
        history = []
        for turn in range(turns):
            a, b = b, a * weight + b - turn
            history.append(b)
        return a, b, history[2]

    data = [np.arange(50, dtype=np.int32) + k for k in range(3)]
    results = fibonacci(*map(xp.asarray, data))
    assert ("turn++" in xp.explain(*results[:2], source=True)) == (turns == 30)
    xp.synchronize(*results)
    for result, expected in zip(results, fibonacci(*data), strict=True):
        assert_array_equal(result, expected)


def test_many_inputs_fit_the_argument_limit():
    parts = [xp.asarray(np.full(20, k)) for k in range(256)]
    while len(parts) > 1:
        parts = [a + b for a, b in zip(parts[::2], parts[1::2], strict=True)]
    assert "too large" in xp.explain(parts[0])
    assert_array_equal(parts[0], np.full(20, sum(range(256))))


def test_pending_nodes_are_bounded():
    x = xp.asarray(np.arange(8))
    kept = [x + k for k in range(3 * pending.MAX_NODES)]
    assert len(reachable(each.node for each in pending.live())) < 2 * pending.MAX_NODES
    assert_array_equal(kept[5], np.arange(8) + 5)


def test_unread_reductions_do_not_pin_their_inputs():
    gc.collect()
    start, totals = xp.stats().bytes_in_use, []
    block = np.ones(16 << 20, np.uint8)
    for _ in range(30):
        totals.append(xp.sum(xp.asarray(block)))
        assert xp.stats().bytes_in_use - start < 2 * pending.MAX_PINNED_BYTES
    assert [int(total) for total in totals] == [block.size] * 30


def test_an_intermediate_may_be_too_big_to_store():
    side = xp.arange(10**6)
    table = side[:, None] * side
    assert int(table[1234, 5678]) == 1234 * 5678
    assert "999998000001" in repr(table)
    xp.synchronize()
    with pytest.raises(MemoryError, match=r"shape \(1000000, 1000000\)"):
        xp.synchronize(table)
    assert int(xp.sum(table[3])) == 3 * sum(range(10**6))


def test_a_write_does_not_store_a_huge_reader():
    x = xp.asarray(np.arange(10**6))
    table = x[:, None] - x
    x[5] = 0
    assert int(table[5, 1]) == 4


def test_a_write_computes_its_source_in_place():
    data = random(30, 30)
    x = xp.asarray(data)

    def update():
        x[1:, 2:] = xp.sqrt(x[1:, 2:]) * 2
        return x

    assert launches(update) == 1
    data[1:, 2:] = np.sqrt(data[1:, 2:]) * 2
    assert_allclose(x, data, rtol=1e-6)


def test_equal_expressions_do_not_share_storage():
    x = xp.asarray(random(6, 10))
    a, b, c, d = xp.sum(x, axis=0), xp.sum(x, axis=0), +x, +x
    xp.synchronize(a, b, c, d)
    a[0] = c[0] = 0
    assert float(b[0]) > 0
    assert float(xp.min(d)) > 0


def test_a_failed_launch_loses_nothing(each_schedule, monkeypatch):
    data = random(100)
    y = xp.asarray(data) + 1

    def refuse(nbytes):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(each_schedule._runtime.pool, "allocate", refuse)
        with pytest.raises(MemoryError):
            xp.synchronize(y)
    assert_array_equal(y, data + 1)


def test_explain_tells_the_kernels_and_runs_none():
    x = xp.asarray(random(2_000_000))
    y = x - xp.mean(x)
    before = xp.stats()
    text = xp.explain(y)
    assert xp.stats() == before
    assert "a long reduction is split into parts" in text
    assert text.startswith(f"{launches(lambda: y)} kernels")
    assert xp.explain(y).startswith("0 kernels")


def test_value_names_do_not_hide_builtins():
    # The third value is a log, and a later one calls log2.
    data = random(20)
    assert_allclose(xp.log2(xp.log(xp.exp(xp.asarray(data)))), np.log2(data), atol=1e-6)


def test_joining_pending_pieces_computes_each_once():
    data = random(50, 30)
    rows = [xp.sqrt(row) * 2 for row in xp.asarray(data)]
    assert launches(lambda: xp.stack(rows, axis=1)) == len(rows)
    assert_allclose(xp.stack(rows), np.sqrt(data) * 2, rtol=1e-6)


def test_a_written_reduction_keeps_its_value():
    x, out = xp.asarray(random(3, 500)), xp.asarray(random(4))
    totals = xp.sum(x, axis=1) * 2
    out[1:] = totals
    assert "sum" not in xp.explain(totals)
    assert_array_equal(totals, out[1:])


def test_a_rolled_loop_tells_scalar_dtypes_apart():
    total = xp.zeros(())
    for i in range(12):
        total = total + xp.asarray(i, dtype=(xp.int32, xp.float32)[i % 2])
    assert float(total) == 66


def test_repeated_halving_is_planned_in_pieces():
    x = xp.asarray(np.arange(2**16))
    while x.shape[0] > 1:
        x = x[::2] + x[1::2]
    assert launches(lambda: x) <= 4
    assert int(x[0]) == sum(range(2**16))


def test_a_long_loop_of_several_variables_stays_fused():
    def lorenz(x, y, z):
        for _ in range(300):
            x, y, z = x + 0.1 * (y - x), y + 0.01 * (x * (28 - z) - y), z + 0.01 * (x * y - 2 * z)
        return x, y, z

    data, results = [random(20, dtype=np.float64)] * 3, []
    assert launches(lambda: results.extend(lorenz(*map(xp.asarray, data))) or tuple(results)) < 40
    assert_array_equal(results, lorenz(*data))


def test_results_of_routines_are_not_pinned_either():
    gc.collect()
    x = xp.asarray(np.ones(2 << 20))
    start, totals = xp.stats().bytes_in_use, []
    for _ in range(30):
        totals.append(xp.max(xp.cumulative_sum(x)))
        assert xp.stats().bytes_in_use - start < 2 * pending.MAX_PINNED_BYTES
    assert float(totals[0]) == x.size


def test_unrelated_pending_arrays_are_not_searched_at_each_write(monkeypatch):
    x = xp.asarray(np.zeros(10))
    monkeypatch.setattr(pending, "live", None)
    monkeypatch.setattr(pending, "_sweep_at", 10**9)
    monkeypatch.setattr(pending, "MAX_PINNED_BYTES", 10**15)
    for i in range(1, 10):
        x[i] = x[i - 1] + 1
    assert_array_equal(x, np.arange(10))


@pytest.mark.parametrize("width", [1000, 8192, 8193])
def test_a_dear_row_is_computed_once_and_keeps_its_bits(shared_device, width):
    x = xp.asarray(np.random.default_rng(0).normal(size=(600, width)).astype("float32"))

    def normalized(x):
        e = xp.exp(xp.roll(x, 3, axis=1))
        centred = e - xp.min(e, axis=1, keepdims=True)
        return centred / xp.max(centred, axis=1, keepdims=True)

    fused = normalized(x)
    if width in (1000, 8192) and shared_device.backend != "host":
        assert xp.explain(fused, source=True).count("= exp_f32(") == 1
    e = xp.asnumpy(xp.exp(xp.roll(x, 3, axis=1)))
    centred = e - e.min(axis=1, keepdims=True)
    assert_array_equal(fused, centred / centred.max(axis=1, keepdims=True))


@pytest.mark.parametrize("pending", [False, True])
def test_an_operand_that_is_read_again_and_again_is_put_in_order_first(pending):
    rng = np.random.default_rng(0)
    points, centres = rng.integers(-9, 9, (9000, 24)), rng.integers(-9, 9, (70, 24))
    x, c = xp.asarray(points), xp.asarray(centres)
    if pending:
        c, centres = xp.cumulative_sum(c, axis=0)[3:] // 2, np.cumsum(centres, axis=0)[3:] // 2
    nearest = xp.min(xp.sum((x[:, None] - c) ** 2, axis=2), axis=1)
    assert pending or "axes in another order" in xp.explain(nearest)
    assert_array_equal(nearest, ((points[:, None] - centres) ** 2).sum(2).min(1))


def test_a_tiny_last_axis_does_not_force_a_store():
    points = np.random.default_rng(0).integers(-9, 9, (300, 3))
    x = xp.asarray(points)

    def pulls(lib, x):
        d = x[None] - x[:, None]
        return lib.sum(d * (lib.sum(d * d, axis=-1) // 7)[..., None], axis=1)

    result = pulls(xp, x)
    assert "[300, 300" not in xp.explain(result)
    assert_array_equal(result, pulls(np, points))


def test_writing_one_element_keeps_readers_and_queued_work_in_order():
    x = xp.zeros(1_000_000, dtype=xp.int32)
    x[1:] += 1
    before = x * 2
    x[-1] = 7
    x[1:] += 1
    x[-2] = xp.asarray(5, dtype=xp.int32)
    x[-3] = xp.astype(xp.astype(xp.asarray(259, dtype=xp.int32), xp.int8), xp.int32)
    assert_array_equal(x[-4:], [2, 3, 5, 8])
    assert_array_equal(before[-3:], [2, 2, 2])
