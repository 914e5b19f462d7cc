"""The sweep of single calls reaches all that is public, and hides no failure."""

import csv
import inspect
import re
import subprocess
import sys

import public_calls
import pytest

import arrayapi_gpu as xp
from benchmarks import sweep
from benchmarks.sweep_calls import CALLS
from benchmarks.sweep_timing import Operands, statement

EVERY_CALL = [call for group in CALLS.values() for call in group]
# These are about devices and memory, and NumPy has nothing to time beside them.
NOT_IN_NUMPY = re.compile(
    r"(Device|Info|memory|pointers)\b.*|get_\w+|devices|init|stats|explain|__array_namespace_info__"
    r"|GPUArray.__gpu_device__|Generator.__\w+"
)


@pytest.fixture(autouse=True)
def on_host():
    with xp.Device("host"):
        yield


def test_every_public_function_is_called():
    called = set()

    def note(frame, event, _):
        # A shortcut's code is shared, so it goes by the function that it stands in for.
        if event == "call" and frame.f_back.f_code.co_filename == "<string>":
            function = frame.f_locals.get("function")
            called.add(function.__code__ if inspect.isfunction(function) else frame.f_code)

    for dtype in ("float64", "int64"):
        names = Operands(dtype, 100, 1).ours
        for call in EVERY_CALL:
            code = compile(statement(call), "<string>", "exec")
            sys.setprofile(note)
            try:
                exec(code, dict(names))
            except (TypeError, ValueError):
                # Whether it should have worked is for the next test.
                pass
            finally:
                sys.setprofile(None)
    missed = [
        name
        for name, function in public_calls.FUNCTIONS.items()
        if not NOT_IN_NUMPY.fullmatch(name) and inspect.unwrap(function).__code__ not in called
    ]
    assert missed == []


def test_a_call_that_only_we_refuse_is_listed():
    timer = sweep.Sweep(["float32", "complex64"], ["contiguous"])
    rows = list(timer.run(["xp.max(x)", "x << 3", "xp.arange(n)"], 100))
    assert [row[:2] for row in rows] == [("xp.max(x)", "float32 contiguous"), ("xp.arange(n)", "")]
    assert {call: list(errors) for call, errors in timer.refused.items()} == {
        "xp.max(x)": ["complex64"]
    }


def test_work_that_grows_too_fast_is_listed(capsys):
    def rows(*times):
        calls = ("x + 3", "xp.sort(x)", "x[1:]")
        return [sweep.Row(call, "", time, 1) for call, time in zip(calls, times, strict=True)]

    sweep.report_scaling(rows(1, 1, 1), rows(100, 12, 10))
    printed = capsys.readouterr().out
    assert "2 of 3" in printed and "x + 3" in printed and "x[1:]" in printed


def test_every_case_is_written_to_the_csv_file(tmp_path):
    rows = [sweep.Row("xp.stack([m, w])", "uint8 strided", 0.5, 0.25)]
    sweep.write_csv(tmp_path / "times.csv", {100: rows, 10: rows})
    header, *lines = csv.reader((tmp_path / "times.csv").read_text().splitlines())
    assert header == ["n", "group", "call", "operands", "seconds", "numpy_seconds", "speed"]
    case = ["manipulation", "xp.stack([m, w])", "uint8 strided", "0.5", "0.25", "0.500"]
    assert lines == [["100", *case], ["10", *case]]


def test_importing_starts_no_runtime_and_loads_nothing_heavy():
    code = "import sys, arrayapi_gpu; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "arrayapi_gpu" in loaded
    assert not loaded & {"pyopencl", "dpctl", "array_api_compat", "numpy.ma", "numpy.testing"}
