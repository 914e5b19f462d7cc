"""Running a checkout of the official suite, github.com/data-apis/array-api-tests."""

import os
from pathlib import Path

import numpy as np

from conformance.checks import Effort, Outcome
from conformance.reporting import run_pytest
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


def _environment(target: Target) -> dict[str, str]:
    env = {**os.environ, "ARRAY_API_TESTS_MODULE": target.xp.__name__}
    env.pop("ARRAY_API_TESTS_SKIP_DTYPES", None)
    if np.dtype("float64") not in target.dtypes:
        env["ARRAY_API_TESTS_SKIP_DTYPES"] = "float64,complex128"
    if target.is_ours:
        env["ARRAYAPI_GPU_DEVICE"] = str(target.device)
    return env


def run_chapter(
    checkout: Path, name: str, target: Target, effort: Effort, match: str = ""
) -> list[Outcome]:
    """Run one test module."""
    arguments = [
        *(f"{_PACKAGE}/test_{name}.py", "-k", match),
        *(f"--max-examples={effort.examples}", f"--hypothesis-seed={effort.seed}"),
        # Empty lists, in place of any that the checkout holds.
        *("--disable-deadline", f"--skips-file={os.devnull}", f"--xfails-file={os.devnull}"),
    ]
    return run_pytest(name, arguments, checkout, _environment(target))
