"""Time SciPy and scikit-learn calls on GPUArrays beside NumPy arrays, checking every result."""

import argparse
import os
import sys

from benchmarks.comparison import compare
from benchmarks.measure import workloads_of

_SUITE = "benchmarks.library_calls"


def main() -> int:
    # SciPy reads this when it is imported.
    os.environ["SCIPY_ARRAY_API"] = "1"
    known = list(workloads_of(_SUITE))
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ecosystem", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"calls: {', '.join(known)}")
    parser.add_argument("--size", type=int, default=8_000_000, help="elements (default 8,000,000)")
    parser.add_argument("--device", help="such as opencl:1 or host (default: the default device)")
    parser.add_argument("--peers", nargs="*", choices=["torch", "jax", "cupy"], default=[])
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - set(known):
        parser.error(f"unknown {sorted(unknown)}; choose from {', '.join(known)}")
    calls = [name for name in known if name in (arguments.only or known)]
    return compare(_SUITE, calls, arguments.peers, arguments.device, arguments.size)


if __name__ == "__main__":
    sys.exit(main())
