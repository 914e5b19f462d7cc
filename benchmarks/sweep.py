"""Time single calls beside NumPy, in each dtype kind and layout, and print the worst."""

import argparse
import csv
import itertools
import os
import statistics
import subprocess
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import arrayapi_gpu as xp
from benchmarks.processes import KEEP_FREED_MEMORY
from benchmarks.sweep_calls import CALLS
from benchmarks.sweep_timing import Operands, seconds, settle

DTYPES = ["bool", "uint8", "int64", "float32", "float64", "complex64"]
LAYOUTS = {"contiguous": 1, "strided": 2}
# The targets: a share of NumPy's speed on large arrays, and time added to a call.
_LEAST_RATIO, _MOST_ADDED = 0.7, 5e-6
# Up to this size the call costs more than its work.
_SMALL = 10_000
# Ten times the input may leave a cache, so each element may then cost this much more.
_CACHE_ALLOWANCE = 3


class Row(NamedTuple):
    call: str
    operands: str
    ours: float
    numpy: float

    @property
    def added(self) -> float:
        return self.ours - self.numpy

    @property
    def ratio(self) -> float:
        return self.numpy / self.ours


class Sweep:
    """Times calls on the current device, and notes those that NumPy accepts and we refuse."""

    def __init__(self, dtypes: list[str], layouts: list[str]) -> None:
        self.dtypes, self.layouts = dtypes, layouts
        self.refused: dict[str, dict[str, str]] = {}

    def run(self, calls: list[str], n: int) -> Iterator[Row]:
        for turn, (dtype, layout) in enumerate(itertools.product(self.dtypes, self.layouts)):
            operands = Operands(dtype, n, LAYOUTS[layout])
            for call in calls:
                label = f"{dtype} {layout}" if operands.vary(call) else ""
                if (label or not turn) and (times := self._compare(call, operands, n, dtype)):
                    yield Row(call, label, *times)

    def _compare(
        self, call: str, operands: Operands, n: int, dtype: str
    ) -> tuple[float, float] | None:
        budget = 0.002 if n <= _SMALL else 0.005
        try:
            numpy = seconds(call, operands.numpy, None, budget)
        except (TypeError, ValueError, AttributeError):
            # NumPy does not define the call for this dtype.
            return None
        is_eager = xp.get_device().backend == "host"
        wait = None if is_eager or call in CALLS["constant"] else xp.synchronize
        before = xp.stats()
        try:
            ours = seconds(call, operands.ours, wait, budget)
        except Exception as error:
            self.refused.setdefault(call, {})[dtype] = f"{type(error).__name__}: {error}"
            return None
        after = xp.stats()
        if (after.kernels_compiled, after.kernels_loaded) != (
            before.kernels_compiled,
            before.kernels_loaded,
        ):
            # Getting the kernels may have used up the time for warm runs.
            ours = min(ours, seconds(call, operands.ours, wait, budget))
        # A run may have been disturbed, so a close one gets more time.
        if n <= _SMALL or ours > numpy:
            if n > _SMALL:
                settle()
            ours = min(ours, seconds(call, operands.ours, wait, 2 * budget))
            numpy = min(numpy, seconds(call, operands.numpy, None, 2 * budget))
        return ours, numpy


def _table(rows: Iterable[Row], unit: str, scale: float) -> None:
    print(f"{f'ours, {unit}':>76}{'NumPy':>10}{'added':>10}{'speed':>9}")
    for row in rows:
        times = "".join(f"{scale * each:10.2f}" for each in (row.ours, row.numpy, row.added))
        print(f"{row.call:46}{row.operands:20}{times}{row.ratio:8.2f}x")


def _worst(rows: Iterable[Row], count: int) -> list[Row]:
    """Keep the first row of each call, so that one call does not fill the table."""
    firsts: dict[str, Row] = {}
    for row in rows:
        firsts.setdefault(row.call, row)
    return list(firsts.values())[:count]


def report_overhead(title: str, rows: list[Row], count: int) -> None:
    over = [row for row in rows if row.added > _MOST_ADDED]
    print(
        f"\n{title}: {len(rows)} cases add a median of "
        f"{1e6 * statistics.median(row.added for row in rows):.1f} µs a call; {len(over)} of them, "
        f"in {len({row.call for row in over})} calls, add over {1e6 * _MOST_ADDED:.0f} µs"
    )
    _table(_worst(sorted(rows, key=lambda row: -row.added), count), "µs", 1e6)


def report_speed(title: str, rows: list[Row], count: int) -> None:
    under = [row for row in rows if row.ratio < _LEAST_RATIO]
    print(
        f"\n{title}: {len(rows)} cases have a geometric mean of "
        f"{statistics.geometric_mean(row.ratio for row in rows):.2f}x NumPy; {len(under)} of them, "
        f"in {len({row.call for row in under})} calls, are under {_LEAST_RATIO}x"
    )
    _table(_worst(sorted(rows, key=lambda row: row.ratio), count), "ms", 1e3)


def grows_too_fast(tenth: Row, whole: Row) -> bool:
    """Whether ten times the input costs more than the call's order and the caches explain.

    A cubic routine's matrices grow as ``n**0.4``. That, and ``n * log(n)``, is at most ``n**1.2``.
    """
    order = 0 if whole.call in CALLS["constant"] else 1.2 if whole.call in CALLS["linalg"] else 1.1
    # Where NumPy's time grows faster still, the larger size has left a cache.
    expected = max(10**order, whole.numpy / tenth.numpy / 2)
    return bool(whole.ours / tenth.ours > _CACHE_ALLOWANCE * expected)


def report_scaling(tenth: list[Row], whole: list[Row]) -> None:
    before = {(row.call, row.operands): row for row in tenth}
    pairs = [(before[key], row) for row in whole if (key := (row.call, row.operands)) in before]
    steep = [pair for pair in pairs if grows_too_fast(*pair)]
    print(f"\nTen times the input: {len(steep)} of {len(pairs)} cases cost more than their order")
    for old, new in steep:
        growth = f"{new.ours / old.ours:6.0f} times, NumPy {new.numpy / old.numpy:.0f}"
        print(f"{new.call:46}{new.operands:20}{growth}")


def write_csv(path: Path, timed: dict[int, list[Row]]) -> None:
    """Write a line for each case at each size."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["n", "group", "call", "operands", "seconds", "numpy_seconds", "speed"])
        groups = {call: group for group, members in CALLS.items() for call in members}
        for n, rows in timed.items():
            writer.writerows([n, groups[row.call], *row, f"{row.ratio:.3f}"] for row in rows)


def import_seconds(module: str) -> float:
    code = f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"text in a call, or a group: {', '.join(CALLS)}")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 4_000_000])
    parser.add_argument("--dtypes", nargs="+", default=DTYPES)
    parser.add_argument("--layouts", nargs="+", choices=list(LAYOUTS), default=list(LAYOUTS))
    parser.add_argument("--device", help="such as opencl:1 or host (default: the default device)")
    parser.add_argument("--worst", type=int, default=30, help="calls to print in each table")
    parser.add_argument("--no-scaling", action="store_true", help="skip a tenth of a large size")
    parser.add_argument("--csv", type=Path, metavar="PATH", help="write every case's times here")
    arguments = parser.parse_args()
    if not KEEP_FREED_MEMORY.items() <= os.environ.items():
        # glibc reads these only when a process starts.
        sys.exit(
            subprocess.call(
                sys.orig_argv, executable=sys.executable, env=os.environ | KEEP_FREED_MEMORY
            )
        )
    xp.set_device(arguments.device or xp.get_device())
    xp.allowscalar(True)
    warnings.simplefilter("ignore")
    if not arguments.only:
        ours, numpy = map(import_seconds, ("arrayapi_gpu", "numpy"))
        print(f"import: {ours:.3f} s, of which NumPy takes {numpy:.3f} s")
    calls = [
        call
        for group, members in CALLS.items()
        for call in members
        if any(text == group or text in call for text in arguments.only or [""])
    ]
    sweep = Sweep(arguments.dtypes, arguments.layouts)
    timed: dict[int, list[Row]] = {}
    for n in arguments.sizes:
        title, rows = f"n = {n:,} on {xp.get_device()}", list(sweep.run(calls, n))
        timed[n] = rows
        if working := [row for row in rows if row.call not in CALLS["constant"]]:
            (report_overhead if n <= _SMALL else report_speed)(title, working, arguments.worst)
        if constant := [row for row in rows if row.call in CALLS["constant"]]:
            report_overhead(f"{title}, calls of constant cost", constant, arguments.worst)
        if n > _SMALL and not arguments.no_scaling:
            tenth = list(Sweep(arguments.dtypes, arguments.layouts[:1]).run(calls, n // 10))
            timed.setdefault(n // 10, tenth)
            report_scaling(tenth, rows)
        if arguments.csv:
            write_csv(arguments.csv, timed)
    print(f"\nCalls that NumPy accepts and we refuse: {len(sweep.refused)}")
    for call, errors in sweep.refused.items():
        print(f"{call:46}{' '.join(errors)}: {next(iter(errors.values()))}")


if __name__ == "__main__":
    main()
