"""Kernels of the gpu schedule are free of races and of accesses out of bounds."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RUNTIME = next(Path("/usr/lib").glob("**/oclgrind/liboclgrind-rt-icd.so"), None)
DRIVER = """
import runpy, sys
import arrayapi_gpu as xp
xp.set_device(next(d for d in xp.devices() if "Oclgrind" in d.name))
for name, case in runpy.run_path(sys.argv[1]).items():
    if name.startswith("case_"):
        case()
assert xp.stats().kernels_launched
"""

pytestmark = pytest.mark.skipif(
    RUNTIME is None and not os.environ.get("CI"), reason="Oclgrind is not installed"
)


def simulate(cases, log):
    options = {
        "OCL_ICD_FILENAMES": str(RUNTIME),
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_LOG": str(log),
        "PYTHONPATH": str(HERE.parent),
    }
    subprocess.run([sys.executable, "-c", DRIVER, cases], env=os.environ | options, check=True)
    return log.read_text()


@pytest.mark.parametrize("cases", sorted(HERE.glob("oclgrind/cases_*.py")), ids=lambda p: p.stem)
def test_kernels_are_clean(cases, tmp_path):
    assert simulate(cases, tmp_path / "log") == ""


def test_a_race_would_be_noticed(tmp_path):
    cases = tmp_path / "racy.py"
    cases.write_text("""
import arrayapi_gpu as xp
from arrayapi_gpu._routines.launching import launch
def case_race():
    source = "kernel void racy(global long *out) { *out = get_global_id(0); }"
    kernel = xp.get_device()._runtime.build(source, "racy")
    launch(kernel, (8,), (4,), outputs=[xp.empty(1)._tensor])
""")
    assert "data race" in simulate(cases, tmp_path / "log")
