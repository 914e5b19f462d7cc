"""Printing outcomes, and getting them from other projects' pytest suites."""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

from conformance.checks import Outcome

STATUSES = ("passed", "failed", "skipped")


def counts(outcomes: Iterable[Outcome]) -> dict[str, int]:
    found: Counter[str] = Counter(each.status for each in outcomes)
    return {status: found[status] for status in STATUSES}


def print_row(title: str, cells: Iterable[object]) -> None:
    print(f"{title:36}" + "".join(f"{cell:>9}" for cell in cells), flush=True)


def run_pytest(
    chapter: str, arguments: Iterable[str], folder: Path, env: Mapping[str, str]
) -> list[Outcome]:
    """Run pytest in a process of its own, so that a crash costs only this chapter."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        command = [sys.executable, "-m", "pytest", *arguments]
        command += ["-p", "no:cacheprovider", "--tb=short", f"--junitxml={report}"]
        # Examples that an earlier run saved would make a seed count for nothing.
        env = {**env, "HYPOTHESIS_STORAGE_DIRECTORY": scratch}
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        # pytest exits with 1 if tests failed, and with 5 if none matched.
        if done.returncode not in (0, 1, 5) or not report.exists():
            output = (done.stdout + done.stderr).strip()[-2000:]
            detail = f"pytest ended with {done.returncode}\n{output}"
            return [Outcome(chapter, chapter, "failed", detail)]
        return [_outcome(chapter, case) for case in ElementTree.parse(report).iter("testcase")]


def _outcome(chapter: str, case: ElementTree.Element) -> Outcome:
    # The last part is the test's class, or else its module.
    name = f"{case.get('classname', '').rpartition('.')[2]}.{case.get('name')}"
    for child in case:
        if child.tag in ("failure", "error"):
            return Outcome(chapter, name, "failed", child.get("message", ""))
        if child.tag == "skipped":
            return Outcome(chapter, name, "skipped", child.get("message", ""))
    return Outcome(chapter, name, "passed")
