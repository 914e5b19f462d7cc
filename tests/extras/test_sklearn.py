"""A quick part of scikit-learn's estimator checks, and the benchmark of library calls."""

import subprocess
import sys
from pathlib import Path

import arrayapi_gpu as xp
from conformance.libraries import run_suite


def test_estimator_checks_pass():
    match = "float32 and (StandardScaler or MinMaxScaler or PCA or LinearDiscriminantAnalysis)"
    outcomes = run_suite("sklearn.estimators", xp.get_device(), match)
    assert len(outcomes) >= 4
    assert [each for each in outcomes if each.status != "passed"] == []


def test_benchmark_gets_numpys_results_from_eight_calls():
    command = [sys.executable, "-m", "benchmarks.ecosystem", "--size", "64000"]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    tables = output.split("libraries, ")[1:]
    assert [table.count("x)") for table in tables] == [8, 8, 8]
