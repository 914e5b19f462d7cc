"""Time the workloads beside NumPy and the installed peers, checking every result."""

import argparse
import sys
from pathlib import Path

from benchmarks.comparison import compare
from benchmarks.libraries import LIBRARIES, default_peers
from benchmarks.workloads import WORKLOADS

GROUPS = list(dict.fromkeys(workload.group for workload in WORKLOADS.values()))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"workloads, or groups: {', '.join(GROUPS)}")
    parser.add_argument("--size", type=int, help="elements (default 8M; up to 64M on a GPU)")
    parser.add_argument("--device", help="such as opencl:1 or host (default: the default device)")
    parser.add_argument("--peers", nargs="*", choices=list(LIBRARIES)[2:], default=default_peers())
    parser.add_argument("--chart", type=Path, help="an .svg or .png file for the warm calls")
    parser.add_argument(
        "--rounds", type=int, default=1, help="turns for each library; the best counts"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - {*GROUPS, *WORKLOADS}:
        parser.error(f"unknown {sorted(unknown)}; choose from {', '.join([*GROUPS, *WORKLOADS])}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    wanted = set(arguments.only or GROUPS)
    workloads = [name for name, each in WORKLOADS.items() if wanted & {name, each.group}]
    return compare(
        "benchmarks.workloads",
        workloads,
        arguments.peers,
        arguments.device,
        arguments.size,
        arguments.chart,
        arguments.rounds,
    )


if __name__ == "__main__":
    sys.exit(main())
