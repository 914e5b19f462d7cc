"""Running a checkout of the official suite, github.com/data-apis/array-api-tests."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from conformance.checks import Effort, Outcome
from conformance.target import Target

_PACKAGE = "array_api_tests"


def chapter_names(checkout: Path) -> list[str]:
    """List the suite's test modules, without their ``test_``."""
    names = sorted(
        path.stem.removeprefix("test_") for path in checkout.glob(f"{_PACKAGE}/test_*.py")
    )
    if not names:
        raise ValueError(
            f"{checkout} is not a checkout of array-api-tests: no {_PACKAGE}/test_*.py"
        )
    return names


def _environment(target: Target, scratch: str) -> dict[str, str]:
    env = {
        **os.environ,
        "ARRAY_API_TESTS_MODULE": target.xp.__name__,
        # Examples that an earlier run saved would make the seed count for nothing.
        "HYPOTHESIS_STORAGE_DIRECTORY": scratch,
    }
    env.pop("ARRAY_API_TESTS_SKIP_DTYPES", None)
    if np.dtype("float64") not in target.dtypes:
        env["ARRAY_API_TESTS_SKIP_DTYPES"] = "float64,complex128"
    if target.is_ours:
        env["ARRAYAPI_GPU_DEVICE"] = str(target.device)
    return env


def run_chapter(
    checkout: Path, name: str, target: Target, effort: Effort, match: str = ""
) -> list[Outcome]:
    """Run one test module in a process of its own, so that a crash costs only that chapter."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        command = [
            *(sys.executable, "-m", "pytest", f"{_PACKAGE}/test_{name}.py", "-k", match),
            *("-p", "no:cacheprovider", "--tb=short", f"--junitxml={report}"),
            *(f"--max-examples={effort.examples}", f"--hypothesis-seed={effort.seed}"),
            # Empty lists, in place of any that the checkout holds.
            *("--disable-deadline", f"--skips-file={os.devnull}", f"--xfails-file={os.devnull}"),
        ]
        env = _environment(target, scratch)
        done = subprocess.run(command, cwd=checkout, env=env, capture_output=True, text=True)
        # pytest exits with 1 if tests failed, and with 5 if none matched.
        if done.returncode not in (0, 1, 5) or not report.exists():
            output = (done.stdout + done.stderr).strip()[-2000:]
            return [Outcome(name, name, "failed", f"pytest ended with {done.returncode}\n{output}")]
        return [_outcome(name, case) for case in ElementTree.parse(report).iter("testcase")]


def _outcome(chapter: str, case: ElementTree.Element) -> Outcome:
    name = case.get("name", "")
    for child in case:
        if child.tag in ("failure", "error"):
            return Outcome(chapter, name, "failed", child.get("message", ""))
        if child.tag == "skipped":
            return Outcome(chapter, name, "skipped", child.get("message", ""))
    return Outcome(chapter, name, "passed")
