"""The benchmark's workloads give NumPy's results, and its runner works."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import arrayapi_gpu as xp
from benchmarks.measure import as_tuple, check
from benchmarks.workloads import WORKLOADS

PROGRAMS = [name for name, workload in WORKLOADS.items() if workload.group != "primitive"]


def run_and_check(name, size):
    workload = WORKLOADS[name]
    inputs = workload.make(np.random.default_rng(1), size)
    results = as_tuple(workload.run(xp, *(xp.asarray(each, copy=True) for each in inputs)))
    xp.synchronize(*results)
    check(workload, inputs, [xp.asnumpy(result) for result in results])


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(device, name):
    run_and_check(name, 700_001)


@pytest.mark.parametrize("name", [name for name in WORKLOADS if name not in PROGRAMS])
def test_primitive(each_schedule, name):
    run_and_check(name, 100_003)


def test_check_notices_one_wrong_element():
    x = np.ones(100, np.float32)
    wrong = x + x
    wrong[37] += 0.001
    with pytest.raises(AssertionError):
        check(WORKLOADS["add"], [x, x], [wrong])


def test_runner_prints_warm_and_first_call_ratios():
    command = [sys.executable, "-m", "benchmarks", "sobel", "--size", "5000", "--peers"]
    output = subprocess.check_output(command, cwd=Path(__file__).parent.parent, text=True)
    assert "warm call" in output
    assert "first call" in output
    assert "kernels on disk" in output and "of a copy" in output
    assert output.count("geometric mean") == 3
