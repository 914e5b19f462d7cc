"""Kernels in IPython, and beside numba."""

import subprocess
import sys
from pathlib import Path

from benchmarks import kernels
from benchmarks.kernels_cases import CASES

CELLS = """
from IPython.core.interactiveshell import InteractiveShell

shell = InteractiveShell.instance()
for cell in [
    "import arrayapi_gpu as xp\\ndef helper(v): return v + 1",
    "%pwd\\n@xp.kernel\\ndef k(x):\\n    x[0] = helper(x[0])",
    "x = xp.zeros(1); k(x, ndrange=1)",
    "def helper(v): return v * 10",
    "k(x, ndrange=1); print(float(x[0]))",
]:
    shell.run_cell(cell).raise_error()
"""


def test_kernels_defined_in_ipython(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    ran = subprocess.run([sys.executable, "-c", CELLS], capture_output=True, text=True, check=True)
    assert ran.stdout.split()[-1] == "10.0"


def test_the_benchmark_runs_numba():
    # In a process of its own, since numba's threads would outlive the test.
    code = f"from benchmarks.kernels import *; time_way(NUMBA, 'host', {list(CASES)}, 40, 0)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(kernels.__file__).parents[1], check=True)
