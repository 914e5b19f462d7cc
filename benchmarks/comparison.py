"""Timing workloads on several libraries, and printing the tables."""

import multiprocessing
import os
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor

from benchmarks.libraries import OURS
from benchmarks.measure import Timing, time_library, workloads_of

Timings = dict[str, dict[str, Timing]]

# Without these, glibc returns freed arrays to the system and peers pay for fresh pages each call.
_KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 34),
    "MALLOC_ARENA_MAX": "1",
}
_CACHES = ("ARRAYAPI_GPU_CACHE", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "TORCHINDUCTOR_CACHE_DIR")


def print_table(title: str, field: str, timings: Timings, workloads: list[str]) -> None:
    """Print milliseconds, and how many times as long as ours each other library takes."""
    others = [name for name in timings if name != OURS and timings[name].keys() & set(workloads)]
    columns = [*others, "best of those"] if len(others) > 1 else others
    ratios: dict[str, list[float]] = {name: [] for name in columns}
    print(f"\n{title:26}{'ours, ms':>10}" + "".join(f"{name:>20}" for name in columns))
    for workload in workloads:
        ours = getattr(timings[OURS][workload], field)
        times = {n: getattr(timings[n][workload], field) for n in others if workload in timings[n]}
        if times and len(others) > 1:
            times["best of those"] = min(times.values())
        cells = {name: f"{1e3 * time:.3f} ({time / ours:5.2f}x)" for name, time in times.items()}
        print(
            f"{workload:26}{1e3 * ours:10.3f}"
            + "".join(f"{cells.get(n, '-'):>20}" for n in columns)
        )
        for name, time in times.items():
            ratios[name].append(time / ours)
    for label, summary in (("geometric mean", statistics.geometric_mean), ("worst", min)):
        print(f"{label:36}" + "".join(f"{summary(each):18.2f}x " for each in ratios.values()))


def compare(
    suite: str, workloads: list[str], peers: list[str], device: str | None, size: int
) -> int:
    """Time these workloads of the module `suite`, and return 1 if any failed on ours."""
    os.environ.update(_KEEP_FREED_MEMORY)
    timings: Timings = {}
    for name in (OURS, "numpy", *peers):
        # A process for each, so that no library's threads or memory disturb another's.
        with tempfile.TemporaryDirectory() as empty_cache:
            os.environ.update(dict.fromkeys(_CACHES, empty_cache))
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                job = pool.submit(time_library, name, device, suite, workloads, size)
                description, outcomes = job.result()
        print(f"{name}: {description}", flush=True)
        timings[name] = {}
        for workload, outcome in outcomes.items():
            if isinstance(outcome, Timing):
                timings[name][workload] = outcome
            else:
                print(f"  {workload} FAILED: {outcome}")
    groups: dict[str, list[str]] = {}
    for workload in timings[OURS]:
        groups.setdefault(workloads_of(suite)[workload].group, []).append(workload)
    for field in ("warm", "first"):
        for group, members in groups.items():
            print_table(f"{group}, {field} call", field, timings, members)
    return int(len(timings[OURS]) < len(workloads))
