"""Run SciPy's and scikit-learn's own array API tests, unedited, on arrayapi_gpu."""

import argparse
import json
import os
import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path

import arrayapi_gpu as xp
from conformance.checks import Outcome
from conformance.library_failures import cause_of
from conformance.reporting import STATUSES, counts, print_row, run_pytest

_DISTRIBUTIONS = {"scipy": "scipy", "sklearn": "scikit-learn"}
_SCIPY = "special stats signal fft cluster integrate optimize differentiate"
_ESTIMATOR_CHECKS = "sklearn/tests/test_common.py"
# The path that each suite runs, and any that it leaves to another.
SUITES = {
    **{f"scipy.{name}": (f"scipy/{name}",) for name in _SCIPY.split()},
    "sklearn.estimators": (_ESTIMATOR_CHECKS,),
    "sklearn.others": ("sklearn", _ESTIMATOR_CHECKS),
}


def run_suite(name: str, device: xp.Device, match: str = "") -> list[Outcome]:
    """Run the tests of an installed library that take a namespace, with ours as that namespace."""
    library = name.partition(".")[0]
    installed = Path(str(distribution(_DISTRIBUTIONS[library]).locate_file("")))
    path, *ignored = (installed / each for each in SUITES[name])
    arguments = [
        *(str(path), *(f"--ignore={each}" for each in ignored), f"--rootdir={installed}"),
        *("-c", os.devnull, "-p", f"conformance.{library}_plugin"),
        *("-k", f"{xp.__name__} and ({match})" if match else xp.__name__),
    ]
    env = {
        **os.environ,
        "ARRAYAPI_GPU_DEVICE": str(device),
        "SCIPY_ARRAY_API": "1",
        "SKLEARN_SKIP_NETWORK_TESTS": "1",
    }
    return run_pytest(name, arguments, Path(__file__).parent.parent, env)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m conformance.libraries", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", help=f"scipy, sklearn, or some of {', '.join(SUITES)} (default: all)")
    add("--device", help="such as opencl:1 or host (default: the default device)")
    add("--match", default="", metavar="EXPRESSION", help="run only these tests, as pytest's -k")
    add("--json", type=Path, metavar="FILE", help="also write every outcome to FILE")
    return parser


def _choose(wanted: list[str]) -> list[str]:
    if unknown := [name for name in wanted if name not in (*SUITES, *_DISTRIBUTIONS)]:
        raise ValueError(f"there is no suite {unknown[0]!r}; use {', '.join(SUITES)}")
    return [name for name in SUITES if {name, name.partition(".")[0]} & set(wanted or SUITES)]


def _print_failures(outcomes: list[Outcome]) -> bool:
    """Print a count for each known cause, then the other failures. Return whether there are any."""
    failures = [(each, cause_of(each)) for each in outcomes if each.status == "failed"]
    for cause, count in Counter(cause for _, cause in failures if cause).most_common():
        print(f"\n{count} failed: {cause}")
    unexplained = [each for each, cause in failures if not cause]
    for each in unexplained:
        print(f"\nUNEXPLAINED {each.chapter}: {each.name}\n{textwrap.indent(each.detail, '    ')}")
    return bool(unexplained)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        names = _choose(options.suites)
        device = xp.Device(options.device or xp.get_device())
        versions = {name: version(name) for name in _DISTRIBUTIONS.values()}
    except PackageNotFoundError as error:
        parser.error(f"{error.name} is not installed; install this package's `libraries` extra")
    except (ValueError, xp.DeviceError) as error:
        parser.error(str(error))
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: there is no folder {options.json.parent}")

    print(", ".join(f"{name} {number}" for name, number in versions.items()), "on", device)
    print_row("suite", STATUSES)
    outcomes: list[Outcome] = []
    for name in names:
        if found := run_suite(name, device, options.match):
            outcomes += found
            print_row(name, counts(found).values())
    if not outcomes:
        parser.error(f"no test matches {options.match!r}")
    print_row("total", counts(outcomes).values())
    if options.json:
        report = {**versions, "device": str(device), "tests": [each._asdict() for each in outcomes]}
        options.json.write_text(json.dumps(report, indent=2) + "\n")
    return int(_print_failures(outcomes))


if __name__ == "__main__":
    sys.exit(main())
