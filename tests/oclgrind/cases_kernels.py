"""The example kernels, and kernels with padding, votes, atomics, prints and failed checks."""

import sys
from pathlib import Path

import numpy as np
import pytest

import arrayapi_gpu as xp

sys.path.insert(0, str(Path(__file__).parents[1]))

import test_kernel_groups as groups
import test_kernel_properties as properties
from kernel_examples import CHECKS
from kernel_programs import barrier_program, define


def case_examples():
    for check in CHECKS:
        check()


def case_barriers():
    groups.test_barriers_with_padding_and_early_returns(xp.get_device())
    groups.test_a_barrier_fences_global_memory_in_a_loop_that_data_ends(xp.get_device())
    for seed in range(6):
        properties.check_program(seed, barrier_program, [xp.get_device()])


def case_failed_checks():
    groups.test_a_bad_index_raises_and_touches_nothing(xp.get_device(), 2**62)
    groups.test_a_failed_check_ends_its_loop_and_holds_up_no_barrier(xp.get_device())
    with pytest.raises(IndexError):
        xp.kernel(define("def k(x): print(x[global_id() * 999] * 1j)"))(xp.zeros(3), ndrange=40)


def case_atomics():
    for dtype in ("int32", "float32", "int64"):
        out, tickets = xp.zeros(5, dtype=dtype), xp.empty(21, dtype=dtype)
        groups.contend(out, tickets, np.ones(21, dtype), ndrange=21, workgroupsize=8)
        assert xp.asnumpy(out).tolist() == [21, 1, 0, 21, 42]
