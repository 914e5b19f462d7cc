"""Timing workloads on several libraries, and printing the tables."""

import importlib
import os
import statistics
import tempfile
from pathlib import Path

from benchmarks.libraries import OURS
from benchmarks.measure import Timing, copy_bandwidth, default_size, time_library, workloads_of
from benchmarks.processes import KEEP_FREED_MEMORY, in_new_process

Timings = dict[str, dict[str, Timing]]

# The least seconds to spend on warm calls of each workload.
_PATIENCE = 0.5
# It takes seconds where the others take milliseconds, so they are also compared without it.
_SLOW_COMPILER = "torch.compile"
_CACHES = (
    "ARRAYAPI_GPU_CACHE",
    "POCL_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "CUPY_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
)


def print_table(title: str, field: str, timings: Timings, workloads: list[str]) -> None:
    """Print milliseconds, and how many times as long as ours each other library takes."""
    others = [name for name in timings if name != OURS and timings[name].keys() & set(workloads)]
    bests = {"best of those": others} if len(others) > 1 else {}
    if _SLOW_COMPILER in others and len(others) > 2:
        bests["best of the rest"] = [name for name in others if name != _SLOW_COMPILER]
    columns = [*others, *bests]
    ratios: dict[str, list[float]] = {name: [] for name in columns}
    print(f"\n{title:26}{'ours, ms':>10}" + "".join(f"{name:>20}" for name in columns))
    for workload in workloads:
        ours = getattr(timings[OURS][workload], field)
        times = {n: getattr(timings[n][workload], field) for n in others if workload in timings[n]}
        for best, names in bests.items():
            if found := [times[name] for name in names if name in times]:
                times[best] = min(found)
        cells = {name: f"{1e3 * time:.3f} ({time / ours:5.2f}x)" for name, time in times.items()}
        print(
            f"{workload:26}{1e3 * ours:10.3f}"
            + "".join(f"{cells.get(n, '-'):>20}" for n in columns)
        )
        for name, time in times.items():
            ratios[name].append(time / ours)
    for label, summary in (("geometric mean", statistics.geometric_mean), ("worst", min)):
        print(f"{label:36}" + "".join(f"{summary(each):18.2f}x " for each in ratios.values()))


def print_memory(timings: Timings, workloads: list[str], bandwidth: float) -> None:
    print(f"\nmemory; a copy runs at {bandwidth / 1e9:.1f} GB/s")
    print(f"{'':26}{'GB/s':>10}{'of a copy':>12}{'peak, MB':>12}{'NumPy':>12}")
    for workload in workloads:
        ours, theirs = timings[OURS][workload], timings["numpy"].get(workload)
        speed = ours.traffic / ours.warm
        peaks = "".join(f"{(each.peak or 0) / 1e6:12.1f}" for each in (ours, theirs) if each)
        print(f"{workload:26}{speed / 1e9:10.1f}{speed / bandwidth:12.0%}{peaks}")


def compare(
    suite: str,
    workloads: list[str],
    peers: list[str],
    device: str | None,
    size: int | None,
    chart: Path | None = None,
    rounds: int = 1,
) -> int:
    """Time these workloads of the module `suite`, and return 1 if any failed on ours.

    The libraries take `rounds` turns each, and a warm time is the best of its rounds.
    """
    size = size or in_new_process(default_size, device)
    print(f"{size:,} elements")

    def measure(name: str, patience: float) -> dict[str, Timing]:
        os.environ.update(dict.fromkeys(_CACHES, str(Path(empty_cache, name))))
        try:
            description, outcomes = in_new_process(
                time_library, name, device, suite, workloads, size, patience
            )
        except Exception as error:
            if name not in peers:
                raise
            description, outcomes = f"left out, because it failed: {error!r}", {}
        if patience:
            print(f"{name}: {description}", flush=True)
        for workload, outcome in outcomes.items():
            if not isinstance(outcome, Timing):
                print(f"  {workload} FAILED: {outcome}")
        return {name: each for name, each in outcomes.items() if isinstance(each, Timing)}

    os.environ.update(KEEP_FREED_MEMORY)
    timings: Timings = {}
    with tempfile.TemporaryDirectory() as empty_cache:
        for name in (OURS, "numpy", *peers):
            timings[name] = measure(name, _PATIENCE)
            if name == OURS:
                cached, bandwidth = measure(name, 0), in_new_process(copy_bandwidth, device, size)
        for name in [*timings] * (rounds - 1):
            for workload, again in measure(name, _PATIENCE).items():
                if best := timings[name].get(workload):
                    timings[name][workload] = best._replace(warm=min(best.warm, again.warm))
    passed = [name for name in timings[OURS] if name in cached]
    groups: dict[str, list[str]] = {}
    for workload in passed:
        groups.setdefault(workloads_of(suite)[workload].group, []).append(workload)
    for title, field, times in (
        ("warm call", "warm", timings),
        ("first call", "first", timings),
        ("kernels on disk", "first", timings | {OURS: cached}),
    ):
        for group, members in groups.items():
            print_table(f"{group}, {title}", field, times, members)
    print_memory(timings, passed, bandwidth)
    if chart:
        ratios = {
            peer: {
                name: times[name].warm / timings[OURS][name].warm
                for name in passed
                if name in times
            }
            for peer, times in timings.items()
            if peer != OURS and times
        }
        # By name, because only a chart needs matplotlib.
        importlib.import_module("benchmarks.chart").draw(ratios, passed, chart)
    return int(len(passed) < len(workloads))
