"""The cpu schedule's ways of writing a loop must all give NumPy's values, tails included."""

import math
from unittest import mock

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu._codegen import CpuSchedule
from arrayapi_gpu._runtime import disk_cache


@pytest.mark.parametrize(("dtype", "ways"), [("uint8", 3), ("float64", 2), ("bool", 4)])
def test_a_tiny_last_axis_is_stored_whole(shared_device, dtype, ways):
    rng = np.random.default_rng(0)
    for rows in range(320, 337):
        values = rng.integers(0, 3, (rows, ways)).astype(dtype)
        x = xp.asarray(values)
        np.testing.assert_array_equal(x * x[:, :1], values * values[:, :1], strict=True)


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_a_tail_leaves_what_follows_it(shared_device, dtype):
    for length in range(2, 34):
        x = xp.asarray(np.zeros(40, dtype))
        x[:length] = xp.asarray(np.arange(1, length + 1).astype(dtype))
        assert x.tolist() == [*range(1, length + 1)] + [0] * (40 - length)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_stages_give_the_bits_of_single_steps(shared_device, dtype):
    steps = (xp.exp, xp.log1p, xp.tanh, xp.sin)
    for length in (3, 127, 128, 129, 1000):
        fused = single = xp.asarray(np.linspace(-200, 3, length, dtype=dtype))
        for step in steps:
            fused, single = step(fused), xp.asarray(xp.asnumpy(step(single)))
        np.testing.assert_array_equal(fused, single, strict=True)


@pytest.mark.parametrize(
    ("dtype", "value", "count"),
    [("uint16", 65535, 32767), ("uint16", 65535, 32769), ("int8", -128, 70_000)],
)
def test_narrow_sums_are_exact_on_both_sides_of_32_bits(each_schedule, dtype, value, count):
    values = np.full(count, value, dtype)
    x = xp.asarray(values)
    np.testing.assert_array_equal(xp.sum(x), values.sum(), strict=True)
    np.testing.assert_array_equal(xp.sum(x, dtype=xp.uint64), values.sum(dtype="u8"), strict=True)
    assert float(xp.mean(x)) == value


def test_a_large_stencil_loads_each_neighbour_once(each_schedule):
    def twice(a):
        steps = a[1:] - a[:-1]
        return steps[1:, 1:] - steps[:-1, 1:]

    values = np.random.default_rng(0).integers(0, 99, (1100, 1001), "int32")
    result = twice(xp.asarray(values))
    if each_schedule._driver.info.shares_host_memory:
        assert xp.explain(result, source=True).count("= load_i32(") == 3
    np.testing.assert_array_equal(result, twice(values), strict=True)


@pytest.mark.parametrize(
    ("shape", "axis"), [((70_001,), 0), ((19, 1500), 1), ((100, 37), 0), ((40, 600), None)]
)
def test_folds_that_end_early_miss_nothing(shared_device, shape, axis):
    rng = np.random.default_rng(0)
    for share in (0, 1e-4, 0.01, 0.5):
        values = rng.random(shape) < share
        values.flat[-1] = share > 0
        x = xp.asarray(values)
        source = xp.explain(xp.any(x, axis=axis), source=True)
        assert ("_decided" in source) == (shared_device != xp.Device("host"))
        for name, sign in (("any", False), ("all", True), ("argmax", False), ("argmin", True)):
            result = getattr(xp, name)(x ^ sign, axis=axis)
            np.testing.assert_array_equal(result, getattr(np, name)(values ^ sign, axis=axis))


def test_a_decided_fold_does_not_cut_its_siblings_short(shared_device):
    values = np.arange(1, 5001, dtype="float32")
    x = xp.asarray(values)
    some, every, total = xp.any(x > 0), xp.all(x < 5000), xp.sum(x)
    xp.synchronize(some, every, total)
    assert (bool(some), bool(every), float(total)) == (True, False, values.sum())
    mask = x > 0
    some, every = xp.any(mask), xp.all(x < 5000)
    xp.synchronize(mask, some, every)
    assert (bool(some), bool(every), mask.tolist()) == (True, False, [True] * 5000)


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_rows_that_spill_into_the_next_end_up_right(shared_device, dtype):
    rng = np.random.default_rng(0)
    for shape in ((30_000, 7), (50, 300, 5), (9000, 17), (3, 40_001), (20, 21)):
        values = rng.integers(0, 100, shape).astype(dtype)
        x = xp.asarray(values)
        for step in (
            lambda lib, a: a + a[0],
            lambda lib, a: a - lib.max(a, axis=-1, keepdims=True),
            lambda lib, a: lib.roll(a, 3, axis=-1),
        ):
            np.testing.assert_array_equal(step(xp, x), step(np, values), strict=True)


BYTE_STEPS = (
    lambda lib, a, b: lib.maximum(a, b) - lib.minimum(a, b) // 2 + a * 3,
    lambda lib, a, b: lib.where((a > b) ^ (a == 7), ~a, b % 5),
    lambda lib, a, b: lib.astype(lib.astype(a, lib.int16) * 5 >> 2, a.dtype) + (a != 0),
    lambda lib, a, b: lib.max(a - b, axis=-1),
    lambda lib, a, b: lib.all((a + 1 != b) | lib.astype(a, lib.bool), axis=-1),
)


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_bytes_in_wide_vectors(shared_device, dtype):
    rng = np.random.default_rng(0)
    for width in (600, 607, 608, 609, 625):
        a, b = rng.integers(0, 256, (2, 5, width + 1)).astype(dtype)
        x, y = xp.asarray(a), xp.asarray(b)
        for step in BYTE_STEPS:
            expected = step(np, a[:, 1:], b[:, :-1])
            np.testing.assert_array_equal(step(xp, x[:, 1:], y[:, :-1]), expected, strict=True)


def test_rolled_bytes_in_wide_vectors(shared_device):
    values = np.random.default_rng(0).integers(0, 256, (3, 203)).astype("uint8")
    x = xp.asarray(values)
    for shift in (1, 32, 33, 100, 202):
        for step in (
            lambda lib, a, n=shift: lib.roll(a, n, axis=1) ^ lib.roll(a, -7, axis=1),
            lambda lib, a, n=shift: lib.roll(lib.roll(a, n, axis=1)[:, 5:], 40, axis=1) + 1,
            lambda lib, a, n=shift: lib.roll(a[:, ::-1], n, axis=1)[:, ::-1] + a,
        ):
            np.testing.assert_array_equal(step(xp, x), step(np, values), strict=True)


@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_long_folds_take_each_term_once(shared_device, dtype):
    rng = np.random.default_rng(0)
    for shape, axis in (((100_001,), 0), ((131_072,), 0), ((3, 70_063), 1), ((5003, 50), 0)):
        values = rng.integers(-1000, 1000, shape).astype(dtype)
        x = xp.asarray(values)
        np.testing.assert_array_equal(
            xp.sum(x, axis=axis, dtype=dtype), values.sum(axis, dtype), strict=True
        )
        np.testing.assert_array_equal(xp.max(x * x, axis=axis), (values * values).max(axis))


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_results_written_around_the_cache(shared_device, dtype):
    with mock.patch.object(CpuSchedule, "streams", return_value=True):
        # A tiny last axis of complex numbers is stored lane by lane.
        for shape in ((100_003,), (3001, 96), *[(1001, 3)] * (dtype != "complex128")):
            values = np.arange(math.prod(shape)).reshape(shape).astype(dtype)
            x = xp.asarray(values)
            result = x + x[-1]
            source = xp.explain(result, source=True)
            assert ("nontemporal" in source) == (shared_device != xp.Device("host"))
            np.testing.assert_array_equal(result, values + values[-1], strict=True)


def test_a_result_is_mapped_during_a_compile_in_the_buffer_it_gets(best_device):
    values = np.arange(700_001, dtype="float32")
    x, driver = xp.asarray(values), best_device._driver
    xp.memory.gc()
    before = xp.memory.info().bytes_allocated
    with (
        mock.patch.object(disk_cache, "read", return_value=None),
        mock.patch.object(driver, "clear", wraps=driver.clear) as clear,
    ):
        result = xp.floor(x) - xp.ceil(-x) - xp.trunc(x)
        xp.synchronize(result)
    assert clear.call_count == driver.info.shares_host_memory
    assert xp.memory.info().bytes_allocated - before < 1.2 * values.nbytes
    np.testing.assert_array_equal(result, values, strict=True)
