"""Time the example kernels beside OpenCL C and numba, checking every result."""

import argparse
import importlib
import importlib.util
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl

import arrayapi_gpu as xp
from arrayapi_gpu.intrinsics import Array, global_id
from arrayapi_gpu.opencl import get_queue
from benchmarks.kernels_cases import CASES, Case
from benchmarks.processes import in_new_process

UNCHECKED, CHECKED, BY_HAND, NUMBA = "checks off", "checks on", "OpenCL C", "numba"
_SOURCE = Path(__file__).with_name("kernels_by_hand.cl").read_text("utf-8")
_MIN_RUNS = 5
# Few enough launches that none has to wait for room in the queue.
_LAUNCHES = 500


def median_seconds(run: Callable[[], object], wait: Callable[[], object], budget: float) -> float:
    seconds: list[float] = []
    while len(seconds) < _MIN_RUNS or sum(seconds) < budget:
        start = time.perf_counter()
        run()
        wait()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def _runs(way: str, case: Case, arguments: list[Any]) -> list[Callable[[], object]]:
    """Return the launches to try. The fastest counts."""
    function = case.kernel.__wrapped__
    if way == NUMBA:
        compiled = importlib.import_module("benchmarks.kernels_numba").KERNELS[function.__name__]
        return [partial(compiled, *arguments)]
    if way != BY_HAND:
        kernel = xp.kernel(function, boundscheck=way == CHECKED)
        return [partial(kernel, *arguments, **case.launch)]
    arrays = [each for each in arguments if isinstance(each, xp.GPUArray)]
    launch = {name: extents[::-1] for name, extents in case.launch.items()}
    run = partial(xp.RawKernel(_SOURCE, function.__name__), *arrays, *case.numbers, **launch)
    # Where the size of a group is left open, ours may choose a single work-item.
    return [run, partial(run, workgroupsize=1)] if list(launch) == ["numworkgroups"] else [run]


def time_case(way: str, case: Case, budget: float) -> float:
    upload: Any = np.array if way == NUMBA else xp.asarray
    arguments = [upload(a) if isinstance(a, np.ndarray) else a for a in case.arguments]
    wait = (lambda: None) if way == NUMBA else xp.get_device().synchronize
    expected, seconds = case.expected(), []
    for run in _runs(way, case, arguments):
        arguments[0][...] = 0
        run()
        np.testing.assert_allclose(xp.asnumpy(arguments[0]), expected, case.tolerance, strict=True)
        seconds.append(median_seconds(run, wait, budget))
    return min(seconds)


def fill(x: Array, value: float) -> None:
    x[global_id()] = value


def time_launches(budget: float) -> dict[str, float]:
    """Return the seconds that it takes to queue a tiny kernel, and on average to run it."""
    device, x = xp.get_device(), xp.zeros(32, dtype=xp.float32)
    kernels: dict[str, Any] = {
        UNCHECKED: xp.kernel(fill, boundscheck=False),
        CHECKED: xp.kernel(fill),
        "RawKernel": xp.RawKernel(_SOURCE, "fill"),
    }
    launches = {name: partial(kernel, x, 1.0, ndrange=32) for name, kernel in kernels.items()}
    if device.backend == "opencl":
        queue = get_queue(device)
        with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
            program = cl.Program(queue.context, _SOURCE).build()
        raw = cl.Kernel(program, "fill")
        buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4 * 32)
        raw.set_args(buffer, np.float32(1))
        launches["pyopencl enqueue"] = partial(cl.enqueue_nd_range_kernel, queue, raw, (32,), (32,))

    def repeat(launch: Callable[[], object]) -> None:
        for _ in range(_LAUNCHES):
            launch()

    return {
        name: median_seconds(partial(repeat, launch), device.synchronize, budget) / _LAUNCHES
        for name, launch in launches.items()
    }


def time_way(way: str, device: str, names: list[str], side: int, budget: float) -> list[float]:
    with xp.Device(device):
        return [time_case(way, CASES[name](side), budget) for name in names]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kernels", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"some of: {', '.join(CASES)}")
    parser.add_argument("--side", type=int, default=2000, help="of the grids (default 2000)")
    parser.add_argument("--seconds", type=float, default=1, help="for each timing (default 1)")
    parser.add_argument("--device", type=xp.Device, help="such as opencl:1 or sycl:0")
    options = parser.parse_args()
    device, names = options.device or xp.get_device(), options.only or list(CASES)
    if device.backend == "host" or not set(names) <= CASES.keys():
        parser.error(f"choose a device that runs OpenCL C, and kernels among {', '.join(CASES)}")
    timings = {}
    for way in [UNCHECKED, CHECKED, BY_HAND, *[NUMBA] * bool(importlib.util.find_spec(NUMBA))]:
        timings[way] = in_new_process(
            time_way, way, str(device), names, options.side, options.seconds
        )
    print(f"{device}: {device.name}\n\n{'ms, and against C':20}", *(f"{w:>18}" for w in timings))
    for row, name in enumerate(names):
        by_hand = timings[BY_HAND][row]
        cells = (
            f"{1e3 * each[row]:.2f} ({each[row] / by_hand:5.2f}x)" for each in timings.values()
        )
        print(f"{name:20}", *(f"{cell:>18}" for cell in cells))
    with device:
        launches = time_launches(options.seconds)
    print("\nµs for a warm launch")
    for name, seconds in launches.items():
        raw = launches.get("pyopencl enqueue")
        print(f"{name:20} {1e6 * seconds:9.1f}" + (f" ({seconds / raw:5.2f}x)" if raw else ""))


if __name__ == "__main__":
    main()
