"""Backends from other packages, and those whose extra is missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import arrayapi_gpu as xp

TESTS = Path(__file__).parent
ENTRY_POINTS = """\
[arrayapi_gpu.backends]
absent = no_such_module:devices
unplugged = outside_backend:unplugged
junk = outside_backend:junk
eager = outside_backend:eager
kernels = outside_backend:kernels
host = outside_backend:unplugged
"""


@pytest.fixture
def python(tmp_path):
    """Run Python with the outside package installed."""
    shutil.copy(TESTS / "outside_backend.py", tmp_path)
    (record := tmp_path / "outside_backend-1.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: outside-backend\nVersion: 1\n")
    (record / "entry_points.txt").write_text(ENTRY_POINTS)

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | {"PYTHONPATH": str(tmp_path)},
            cwd=TESTS.parent,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def passed(report):
    (total,) = [line.split() for line in report.splitlines() if line.startswith("total")]
    return int(total[1])


def test_an_outside_namespace_backend_conforms(python):
    assert passed(python("-m", "conformance", "--device=eager", "--examples=1")) > 600


def test_an_outside_kernel_backend_conforms(python, single_device):
    chapters = ["indexing", "sorting", "utility"]
    assert passed(python("-m", "conformance", "--device=kernels", "--examples=1", *chapters)) > 10


def test_failing_backends_hide_no_other(python):
    code = """
import arrayapi_gpu as xp
xp.info()
print(xp.sum(xp.ones(3, device="eager")).to_device("host"), xp.get_device().backend)
try:
    xp.Device("unplugged")
except xp.DeviceError as error:
    print(error)
"""
    *info, result, error = python("-c", code).splitlines()
    assert [line.strip().split(":")[:2] for line in info if "failed" in line] == [
        ["absent failed to load", " ModuleNotFoundError"],
        ["unplugged failed to load", " OSError"],
        ["junk failed to load", " AttributeError"],
    ]
    assert result == f"3.0 {xp.get_device().backend}"
    assert "the card is unplugged" in error


def test_a_missing_extra_is_named_only_to_those_who_ask(python):
    code = """
import sys, arrayapi_gpu as xp
sys.modules["dpctl"] = None
text = xp.get_info_string()
print("sycl" in text or "level_zero" in text)
for name in ("sycl:0", "level_zero:0"):
    try:
        xp.Device(name)
    except xp.DeviceError as error:
        print(error)
"""
    mentioned, *errors = python("-c", code).splitlines()
    assert mentioned == "False"
    assert ["install this package's `sycl` extra" in error for error in errors] == [True, True]


def test_register_refuses_bad_arguments():
    with pytest.raises(ValueError, match="already registered"):
        xp.backends.register("host", list)
    for name in ("two words", "a:0", 3):
        with pytest.raises(ValueError, match="identifier"):
            xp.backends.register(name, list)
    with pytest.raises(TypeError, match="function that lists drivers"):
        xp.backends.register("listed", [])
