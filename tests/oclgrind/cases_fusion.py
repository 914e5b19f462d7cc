"""Generated kernels: the benchmark's programs, split reductions, and random programs."""

import numpy as np

import arrayapi_gpu as xp
from benchmarks.measure import as_tuple, check
from benchmarks.workloads import WORKLOADS
from conformance import programs


def case_programs():
    for workload in WORKLOADS.values():
        if workload.group != "primitive":
            inputs = workload.make(np.random.default_rng(0), 2500)
            results = as_tuple(workload.run(xp, *map(xp.asarray, inputs)))
            check(workload, inputs, [xp.asnumpy(result) for result in results])


def case_long_reductions():
    data = np.arange(70_003 * 2).reshape(-1, 2) % 1001
    for axis in (None, 0):
        np.testing.assert_array_equal(xp.sum(xp.asarray(data), axis=axis), data.sum(axis))


def case_update_in_place_by_a_reduction():
    data = np.arange(5 * 300).reshape(5, 300)
    x = xp.zeros(6, dtype=xp.int64)
    x[1:] += xp.sum(xp.asarray(data), axis=1)
    np.testing.assert_array_equal(x[1:], data.sum(1))


def case_random_programs():
    for seed in range(10):
        failure = programs.run(xp.get_device(), seed, steps=20).failure
        assert not failure, f"seed {seed}\n{failure}"
