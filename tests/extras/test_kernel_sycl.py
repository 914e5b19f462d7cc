"""Kernels on `sycl`."""

import sys
from pathlib import Path

import pytest

import arrayapi_gpu as xp
from tests.extras.sycl_devices import GPU, SOURCE

sys.path.insert(0, str(Path(__file__).parents[1]))

import test_kernel_groups as groups
import test_kernel_properties as properties
import test_raw_kernel as raw
from kernel_examples import CHECKS
from kernel_programs import arithmetic_program, barrier_program, define


@pytest.fixture(params=[SOURCE, GPU], ids=str)
def sycl(request):
    with request.param as device:
        yield device


@pytest.mark.parametrize("check", CHECKS)
def test_examples_on_sycl(sycl, check):
    check()


@pytest.mark.parametrize("program", [arithmetic_program, barrier_program])
def test_generated_kernels_on_sycl(sycl, program):
    properties.check_program(0, program, [sycl])


def test_groups_on_sycl(sycl):
    # LLVM sums this loop in a 65-bit integer, which SPIR-V must not be asked for.
    triangle = xp.kernel(define("def k(x, n):\n    for i in range(n): x[0] += i + n"))
    triangle(total := xp.zeros(1, dtype=xp.int64), 4, ndrange=1)
    assert total[0] == 22
    groups.test_ids_and_sizes(sycl, (3, 4, 5), (2, 1, 4))
    groups.test_atomics(sycl, "float64")
    groups.test_a_bad_index_raises_and_touches_nothing(sycl, 3)


def test_raw_kernels_on_sycl(sycl):
    raw.test_arrays_views_and_scalars(sycl)
    raw.test_pointers(sycl)
    raw.test_local_memory_and_barriers(sycl)
    raw.test_vectors_structs_and_two_dimensions(sycl)
    raw.test_a_build_failure_shows_the_log(sycl)
