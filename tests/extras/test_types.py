"""What type checkers make of the package, as a user's program sees it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

# A line that ends in "# error" must be rejected, and no other.
PROGRAM = """
from typing import Any, assert_type

import numpy as np
from numpy.typing import DTypeLike

import arrayapi_gpu as xp
from arrayapi_gpu import GPUArray

Single = GPUArray[np.float32]
Mask = GPUArray[np.bool_]
Positions = GPUArray[np.int64]

assert_type(xp.float32, np.dtype[np.float32])
assert_type(xp.bool, np.dtype[np.bool_])

x = xp.zeros((2, 3), dtype=xp.float32)
assert_type(x, Single)
assert_type(x.dtype, np.dtype[np.float32])
assert_type(xp.ones(2, dtype=np.float32), Single)
assert_type(xp.ones(2, dtype=np.float64), GPUArray[np.float64])
assert_type(xp.empty(2, dtype=xp.bool), Mask)
assert_type(xp.full(2, 1.5, dtype=xp.float32), Single)
assert_type(xp.arange(3, dtype=xp.int64), Positions)
assert_type(xp.eye(3, dtype=xp.float32), Single)
assert_type(xp.linspace(0, 1, 5, dtype=xp.float32), Single)
assert_type(xp.asarray([1, 2], dtype=xp.float32), Single)
assert_type(xp.asarray(np.zeros(2, np.float32)), Single)
assert_type(xp.asarray(x, copy=True), Single)
assert_type(xp.asarray(x, dtype=xp.int64), Positions)
assert_type(xp.zeros_like(x), Single)
assert_type(xp.full_like(x, 2), Single)
assert_type(xp.ones_like(x, dtype=xp.bool), Mask)
assert_type(xp.empty_like(x, dtype=np.int64), Positions)

# These depend on the device, or on a value.
assert_type(xp.zeros(2), GPUArray[Any])
assert_type(xp.zeros(2, dtype=float), GPUArray[Any])
assert_type(xp.zeros_like(x, dtype="int8"), GPUArray[Any])
assert_type(xp.asarray([1.5]), GPUArray[Any])
assert_type(x / 2, GPUArray[Any])

assert_type(xp.astype(x, xp.int64), Positions)
assert_type(x.astype(np.int64), Positions)
assert_type(x > 0, Mask)
assert_type(x == x, Mask)
assert_type(0 <= x, Mask)
assert_type(~(x > 0), Mask)
assert_type(xp.isnan(x), Mask)
assert_type(x.any(), Mask)
assert_type(x[0], Single)
assert_type(x[1:, None, ...], Single)
assert_type(x[x > 0], Single)
assert_type(xp.take(x, xp.argsort(x[0]), axis=1), Single)
assert_type(next(iter(x)), Single)
assert_type(-x.T.reshape(3, 2).copy().to_device("host"), Single)
assert_type(xp.sort(xp.flip(xp.reshape(x, (6,)))), Single)
assert_type(xp.max(xp.clip(x, 0, 1)), Single)
assert_type(x.argmax(), Positions)
assert_type(xp.unstack(x), tuple[Single, ...])


def convert(dtype: DTypeLike | None) -> GPUArray:
    return xp.asarray(xp.zeros_like(x, dtype=dtype), dtype=dtype)


def first_row(matrix: xp.GPUMatrix[np.float32]) -> xp.GPUVector[np.float32]:
    return matrix[0]


def count(array: xp.AbstractGPUArray[np.floating[Any]]) -> int:
    return array.size


@xp.allowscalar(True)
def corner(array: xp.GPUVecOrMat) -> float:
    return float(array.item(0))


assert_type(first_row(x), Single)
assert_type(corner(x), float)
count(x)
first_row(x > 0)  # error
count(x > 0)  # error
count(np.zeros(2))  # error
wrong: Positions = x[0]  # error
"""
REJECTED = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# error")}


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "program.py"
    path.write_text(PROGRAM)
    return path


def check(*command):
    # Pyright finds packages through the `python` on the path.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"}
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert done.stdout, done.stderr
    return done.stdout


def test_mypy(program):
    cache = program.with_name("cache")
    report = check(
        "mypy", "--output=json", "--follow-imports=silent", f"--cache-dir={cache}", program
    )
    found = [json.loads(line) for line in report.splitlines()]
    assert {each["line"] for each in found if each["severity"] == "error"} == REJECTED, report


def test_pyright(program):
    report = check("pyright", "--outputjson", program)
    found = json.loads(report)["generalDiagnostics"]
    assert {each["range"]["start"]["line"] + 1 for each in found} == REJECTED, report


def test_every_public_name_has_a_known_type():
    report = check("pyright", "--outputjson", "--ignoreexternal", "--verifytypes", "arrayapi_gpu")
    completeness = json.loads(report)["typeCompleteness"]
    unknown = [
        each["name"]
        for each in completeness["symbols"]
        if each["isExported"] and not each["isTypeKnown"]
    ]
    assert (unknown, completeness["completenessScore"]) == ([], 1)
