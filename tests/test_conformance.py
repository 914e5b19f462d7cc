"""The conformance suite's quick profile, and proof that the suite can fail."""

import json
import sys
import types

import numpy as np
import pytest

import arrayapi_gpu as xp
from conformance.__main__ import main
from conformance.chapters import CHAPTERS
from conformance.chapters.signatures import SIGNATURES
from conformance.checks import Effort
from conformance.suite import run_chapter
from conformance.target import Target

# On a kernel device nearly every example compiles a kernel, so only every n-th check runs there.
STRIDES = {
    "creation": 5,
    "array_object": 14,
    "indexing": 2,
    "elementwise": 17,
    "special_cases": 22,
    "manipulation": 5,
    "searching": 2,
    "sets": 3,
    "sorting": 2,
    "statistical": 4,
    "utility": 3,
    "linear_algebra": 3,
    "linalg": 7,
    "fft": 5,
}


def assert_passed(outcomes):
    assert outcomes
    failures = [f"{each.name}: {each.detail}" for each in outcomes if each.status != "passed"]
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_host(chapter):
    assert_passed(list(run_chapter(chapter, Target(xp, "host"), Effort(examples=7))))


@pytest.mark.parametrize("chapter", STRIDES)
def test_kernels(each_schedule, chapter):
    # The two schedules take different checks.
    checks = CHAPTERS[chapter].checks[each_schedule.backend == "opencl" :: STRIDES[chapter]]
    assert_passed([each.run(Target(xp, each_schedule), Effort(examples=3)) for each in checks])


def test_every_name_has_a_check_of_its_behaviour():
    chapters = [chapter for name, chapter in CHAPTERS.items() if name != "signatures"]
    checked = {check.name.split()[0] for chapter in chapters for check in chapter.checks}
    assert SIGNATURES.keys() - checked == set()


def faulty(**replacements):
    """Wrap our namespace, with some functions replaced."""
    module = types.ModuleType("faulty")
    vars(module).update({**vars(xp), "__name__": "faulty", **replacements})
    return module


def drops_the_tail(x, /, **options):
    if x.ndim == 1 and x.size > 16:
        x = xp.where(xp.arange(x.size, device=x.device) < x.size // 16 * 16, x, 0)
    return xp.sum(x, **options)


def overwrites_its_input(x, /, **options):
    result = xp.sort(x, **options)
    if np.from_dlpack(x).flags.writeable:
        x[...] = result
    return result


def reads_memory_in_order(x, /):
    host = np.from_dlpack(x)
    backwards = [axis for axis, stride in enumerate(host.strides) if stride < 0]
    return xp.negative(xp.flip(x, axis=tuple(backwards)))


FAULTS = [
    ("elementwise", "negative", reads_memory_in_order, "elements differ"),
    ("elementwise", "exp", lambda x: xp.exp(x) * (1 + 1e-5), "elements differ"),
    ("statistical", "sum", drops_the_tail, "elements differ"),
    ("sorting", "sort", overwrites_its_input, "an input changed"),
    ("searching", "argmax", lambda x, **k: xp.astype(xp.argmax(x, **k), xp.int32), "dtype is"),
    ("utility", "all", lambda x, keepdims=False, **k: xp.all(x, **k), "the shape is"),
    ("special_cases", "negative", lambda x: 0 - x, "expected -0.0"),
    ("special_cases", "sqrt", lambda x: xp.sqrt(x + 0), "expected"),
    ("signatures", "flip", lambda x, axes=None: x, "unexpected keyword argument 'axis'"),
    ("signatures", "tril", lambda x, k=1: x, "k has another default"),
]


@pytest.mark.parametrize("chapter, name, function, complaint", FAULTS)
def test_a_fault_is_found(chapter, name, function, complaint):
    check = next(each for each in CHAPTERS[chapter].checks if each.name == name)
    outcome = check.run(Target(faulty(**{name: function}), "host"), Effort(examples=500))
    assert outcome.status == "failed" and complaint in outcome.detail


def test_a_result_on_the_wrong_device_is_found(each_schedule):
    namespace = faulty(positive=lambda x: x.to_device("host"))
    (outcome,) = run_chapter("elementwise", Target(namespace, each_schedule), Effort(), "positive")
    assert f"the device is host, expected {each_schedule}" in outcome.detail


def run(tmp_path, *arguments):
    status = main([*arguments, "--json", str(tmp_path / "report.json")])
    return status, json.loads((tmp_path / "report.json").read_text())


def test_command_reports_a_failure(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "faulty", faulty(any=xp.all))
    status, report = run(tmp_path, "utility", "--namespace=faulty", "--device=host", "--match=a")
    assert status == 1
    assert report["chapters"] == {"utility": {"passed": 1, "failed": 1, "skipped": 0}}
    printed = capsys.readouterr().out
    assert ["utility", "1", "1", "0"] in [line.split() for line in printed.splitlines()]
    assert "FAILED utility: any" in printed and "Sample(dtype=" in printed


def test_command_runs_accuracy_and_programs(tmp_path):
    status, report = run(tmp_path, "accuracy", "programs", "--device=host", "--examples=1")
    assert status == 0
    assert {"exp in float32", "programs"} <= {each["name"] for each in report["checks"]}


def test_command_checks_another_namespace(tmp_path):
    status, report = run(tmp_path, "sets", "--namespace=numpy", "--device=cpu", "--examples=5")
    assert (status, report["device"], report["chapters"]["sets"]["passed"]) == (0, "cpu", 5)


@pytest.mark.parametrize(
    "argument, message",
    [
        ("algebra", "there is no chapter 'algebra'"),
        ("--device=abacus", "there is no device 'abacus'"),
        ("--namespace=json", "json is not a namespace"),
        ("--examples=0", "at least 1"),
        ("--match=nothing", "no check has 'nothing'"),
        ("--official=.", "not a checkout"),
    ],
)
def test_command_refuses_bad_arguments(argument, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([argument])
    assert message in capsys.readouterr().err


STAND_IN_OPTIONS = """
def pytest_addoption(parser):
    parser.addoption("--disable-deadline", action="store_true")
    for name in ("--max-examples", "--skips-file", "--xfails-file"):
        parser.addoption(name)
"""
STAND_IN_TESTS = """
import os, pytest

def test_settings(pytestconfig):
    assert pytestconfig.getoption("--max-examples") == "7"
    assert pytestconfig.getoption("--skips-file") == os.devnull
    assert os.environ["ARRAY_API_TESTS_MODULE"] == "arrayapi_gpu"
    assert os.environ["ARRAYAPI_GPU_DEVICE"] == "host"
    assert "ARRAY_API_TESTS_SKIP_DTYPES" not in os.environ

def test_fails():
    assert 1 == 2

def test_skips():
    pytest.skip()
"""


def test_official_runs_a_checkout(tmp_path, monkeypatch):
    (tmp_path / "array_api_tests").mkdir()
    (tmp_path / "conftest.py").write_text(STAND_IN_OPTIONS)
    (tmp_path / "array_api_tests/test_some.py").write_text(STAND_IN_TESTS)
    (tmp_path / "array_api_tests/test_broken.py").write_text("import os; os._exit(0)")
    monkeypatch.setenv("ARRAY_API_TESTS_SKIP_DTYPES", "int8")
    status, report = run(tmp_path, f"--official={tmp_path}", "--device=host", "--examples=7")
    assert status == 1
    assert report["chapters"] == {
        "broken": {"passed": 0, "failed": 1, "skipped": 0},
        "some": {"passed": 1, "failed": 1, "skipped": 1},
    }
