"""Checking and timing workloads on one library."""

import importlib
import statistics
import time
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.libraries import LIBRARIES, OURS, Library
from benchmarks.workloads import Workload, vectors

_MIN_RUNS = 5
# The error allowed, relative to a result's largest element, by the width of its real parts.
_TOLERANCE = {4: 1e-4, 8: 1e-11}


class Timing(NamedTuple):
    """Seconds, each until the results are complete on the device."""

    first: float
    warm: float
    # The bytes of the inputs and results, which any implementation has to touch.
    traffic: int
    # The most bytes that a call holds besides its inputs, where the library tells.
    peak: int | None


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def check(workload: Workload, inputs: list[NDArray[Any]], results: list[NDArray[Any]]) -> None:
    """Raise `AssertionError` unless `results` are what NumPy computes."""
    references = map(np.asarray, as_tuple(workload.run(np, *inputs)))
    for result, reference in zip(results, references, strict=True):
        allowed = 0.0
        if reference.dtype.kind in "fc":
            allowed = _TOLERANCE[reference.real.itemsize] * np.max(np.abs(reference), initial=0)
        elif result.dtype == np.int32:
            # JAX counts in 32 bits.
            result = result.astype(reference.dtype)
        np.testing.assert_allclose(result, reference, rtol=0, atol=allowed, strict=True)


def time_workload(library: Library, workload: Workload, size: int, patience: float) -> Timing:
    inputs = workload.make(np.random.default_rng(0), size)
    arrays, run = tuple(map(library.upload, inputs)), library.prepare(workload.run)
    library.wait(arrays)

    def call() -> tuple[Any, ...]:
        results = as_tuple(run(*arrays))
        library.wait(results)
        return results

    seconds: list[float] = []
    while len(seconds) <= _MIN_RUNS or sum(seconds[1:]) < patience:
        results: tuple[Any, ...] = ()
        start = time.perf_counter()
        results = call()
        seconds.append(time.perf_counter() - start)
    outputs = [library.download(result) for result in results]
    check(workload, inputs, outputs)
    traffic = sum(each.nbytes for each in (*inputs, *outputs))
    return Timing(seconds[0], statistics.median(seconds[1:]), traffic, library.peak_bytes(call))


def workloads_of(suite: str) -> dict[str, Workload]:
    """Return a module's workloads. They go to other processes by name, as they do not pickle."""
    return dict(importlib.import_module(suite).WORKLOADS)


def time_library(
    name: str, device: str | None, suite: str, workloads: list[str], size: int, patience: float
) -> tuple[str, dict[str, Timing | Exception]]:
    """Return the library's description, and a timing or an error for each workload it can run.

    Warm calls are repeated for at least `patience` seconds.
    """
    library, known = LIBRARIES[name](device), workloads_of(suite)
    outcomes: dict[str, Timing | Exception] = {}
    for workload in workloads:
        if library.can_run(known[workload]):
            try:
                outcomes[workload] = time_workload(library, known[workload], size, patience)
            except Exception as error:
                # As text, since a library's own exceptions may not unpickle.
                outcomes[workload] = RuntimeError(f"{type(error).__name__}: {error}")
    return library.description, outcomes


def _device(name: str | None) -> Any:
    xp = importlib.import_module(OURS)
    return xp.Device(name) if name else xp.get_device()


def default_size(device: str | None) -> int:
    """Return a size at which a card's arrays outgrow its cache and outlast a launch."""
    info = _device(device)._driver.info
    fitting = int(info.memory_bytes) // 256 if info.kind == "gpu" else 0
    return 8_000_000 * min(max(fitting // 8_000_000, 1), 8)


def _driver_bandwidth(driver: Any) -> float:
    """Time the driver's own copies, back to back, of buffers far larger than any cache."""
    nbytes = min(1 << 30, driver.info.memory_bytes // 8, driver.info.max_allocation_bytes)
    there, back = driver.allocate(nbytes), driver.allocate(nbytes)
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        for _ in range(_MIN_RUNS):
            driver.copy(there, back, nbytes)
            driver.copy(back, there, nbytes)
        driver.synchronize()
        seconds.append(time.perf_counter() - start)
    return float(4 * _MIN_RUNS * nbytes / min(seconds))


def copy_bandwidth(device: str | None, size: int) -> float:
    """Return the bytes a second that the device reads and writes in its fastest copy."""
    copy = Workload("", vectors(1), lambda xp, x: xp.asarray(x, copy=True), True)
    timing = time_workload(LIBRARIES[OURS](device), copy, 2 * size, 0.2)
    driver = _device(device)._driver
    own = _driver_bandwidth(driver) if driver.info.kind == "gpu" else 0
    return max(timing.traffic / timing.warm, own)
