"""A quick part of SciPy's own array API tests, and the command that runs them."""

import json

import numpy as np
import pytest
import scipy.special

import arrayapi_gpu as xp
from conformance import libraries
from conformance.checks import Outcome
from conformance.library_failures import cause_of
from conformance.reporting import counts

# What to run of each suite, and how many tests that is at least.
QUICK = {
    "scipy.special": ("TestSoftmax or TestLogSoftmax", 10),
    "scipy.stats": ("TestZmapZscore or TestSkew or TestTTestInd", 25),
    "scipy.signal": ("TestHilbert or TestLinearFilterFloat64", 20),
    "scipy.fft": ("TestFFTShift or TestFFTFreq", 5),
}


@pytest.mark.parametrize("suite", QUICK)
def test_own_tests_pass(suite):
    match, least = QUICK[suite]
    outcomes = libraries.run_suite(suite, xp.get_device(), match)
    assert [each for each in outcomes if each.status == "failed"] == []
    assert counts(outcomes)["passed"] >= least


@pytest.mark.parametrize("name", ["erf", "erfc", "gamma", "ndtr"])
def test_special_functions_of_complex_numbers(device, name):
    z = np.array([[0.5 + 1j, -2 - 0.25j]], np.complex64)
    result = getattr(xp.special, name)(xp.asarray(z))
    assert result.device is device
    np.testing.assert_array_equal(xp.asnumpy(result), getattr(scipy.special, name)(z), strict=True)


def test_command_explains_known_failures(tmp_path, capsys):
    report = tmp_path / "report.json"
    arguments = ["scipy.signal", "--device=host", "--match=TestDetrend", f"--json={report}"]
    assert libraries.main(arguments) == 0
    assert "1 failed: " in capsys.readouterr().out
    tests = json.loads(report.read_text())["tests"]
    failed = [each["name"] for each in tests if each["status"] == "failed"]
    assert failed == ["TestDetrend.test_copy[arrayapi_gpu]"]


def test_a_wrong_value_is_no_known_failure(monkeypatch, capsys):
    wrong = Outcome("scipy.signal", "TestDetrend.test_copy", "failed", "AssertionError: Not equal")
    assert cause_of(wrong) is None
    monkeypatch.setattr(libraries, "run_suite", lambda *arguments: [wrong])
    assert libraries.main(["scipy.signal"]) == 1
    assert "UNEXPLAINED" in capsys.readouterr().out


@pytest.mark.parametrize("argument", ["scipy.nothing", "--device=opencl:99", "--json=no/such/file"])
def test_command_refuses_bad_arguments(argument):
    with pytest.raises(SystemExit, match="2"):
        libraries.main([argument])
