"""Time single calls beside NumPy, in each dtype kind and layout, and print the worst ratios."""

import argparse
import importlib
import math
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

import arrayapi_gpu as xp
from benchmarks.sweep_calls import CALLS

_DTYPES = ["bool", "uint8", "int64", "float32", "float64", "complex64"]
_LAYOUTS = {"contiguous": 1, "strided": 2}
_MIN_RUNS, _MIN_SECONDS = 3, 0.01


class Row(NamedTuple):
    case: str
    ours: float
    numpy: float


def operands(lib: Any, dtype: str, n: int, step: int) -> dict[str, Any]:
    rng, side, order = np.random.default_rng(0), math.isqrt(n), round(n**0.4)

    def draw(*shape: int) -> Any:
        shape = (*shape[:-1], shape[-1] * step)
        values: Any = rng.uniform(0.1, 1.9, shape)
        match np.dtype(dtype).kind:
            case "b":
                values = values < 1
            case "i" | "u":
                values = 50 * values
            case "c":
                values = values + 1j * rng.normal(size=shape)
        return lib.asarray(values.astype(dtype))[..., ::step]

    names = {name: draw(n) for name in ("x", "y", "out")}
    names |= {name: draw(side, side) for name in ("m", "w", "grid")}
    a, host = draw(order, order), np.array(names["x"])
    return names | {
        "xp": lib,
        "np": np,
        "n": n,
        "a": a,
        "spd": lib.asarray((np.array(a) @ np.array(a).T.conj() + np.eye(order)).astype(dtype)),
        "mask": lib.asarray(rng.random(n) < 0.5),
        "at": lib.asarray(rng.integers(0, n, n)),
        "labels": lib.asarray(rng.integers(0, side, n)),
        "table": lib.sort(lib.real(draw(n // 8))),
        "host": host,
        "values": host[: n // 100].tolist(),
    }


def seconds(call: str, names: dict[str, Any], wait: Callable[[], object]) -> float:
    assigns = " = " in call or "= y" in call
    code = compile(call if assigns else f"result = {call}", call, "exec")
    runs: list[float] = []
    out = names["out"][...].copy()
    while len(runs) <= _MIN_RUNS or sum(runs[1:]) < _MIN_SECONDS:
        names["result"] = None
        if assigns:
            # Repeated, `out *= y` and its like would end in infinities or subnormals.
            names["out"][...] = out
        wait()
        start = time.perf_counter()
        exec(code, names)
        wait()
        runs.append(time.perf_counter() - start)
    return min(runs[1:])


def sweep(calls: list[str], dtypes: list[str], layouts: list[str], n: int) -> Iterator[Row]:
    special = importlib.import_module("scipy.special") if find_spec("scipy") else None
    for dtype in dtypes:
        for layout in layouts:
            ours = operands(xp, dtype, n, _LAYOUTS[layout]) | {"special": xp.special}
            theirs = operands(np, dtype, n, _LAYOUTS[layout]) | {"special": special}
            for call in calls:
                try:
                    reference = seconds(call, theirs, lambda: None)
                    measured = seconds(call, ours, xp.synchronize)
                except (TypeError, ValueError, AttributeError):
                    # One of the two does not define the call for this dtype.
                    continue
                yield Row(f"{call}  {dtype} {layout}", measured, reference)


def import_seconds(module: str) -> float:
    code = f"import time; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweep", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"text in a call, or a group: {', '.join(CALLS)}")
    parser.add_argument("--sizes", nargs="+", type=int, default=[1000, 4_000_000])
    parser.add_argument("--dtypes", nargs="+", default=_DTYPES)
    parser.add_argument("--layouts", nargs="+", choices=list(_LAYOUTS), default=list(_LAYOUTS))
    parser.add_argument("--device", help="such as opencl:1 or host (default: the default device)")
    parser.add_argument("--worst", type=int, default=30, help="rows to print for each size")
    arguments = parser.parse_args()
    xp.set_device(arguments.device or xp.get_device())
    xp.allowscalar(True)
    warnings.simplefilter("ignore")
    print(f"import: {import_seconds('arrayapi_gpu'):.3f} s, NumPy {import_seconds('numpy'):.3f} s")
    for n in arguments.sizes:
        calls = [
            call
            for group, members in CALLS.items()
            if group != "views" or n == min(arguments.sizes)
            for call in members
            if any(text == group or text in call for text in arguments.only or [""])
        ]
        rows = list(sweep(calls, arguments.dtypes, arguments.layouts, n))
        ratios = [row.numpy / row.ours for row in rows]
        print(
            f"\nn = {n:,} on {xp.get_device()}: {len(rows)} cases, a geometric mean of "
            f"{statistics.geometric_mean(ratios):.2f}x NumPy, "
            f"{sum(ratio < 0.7 for ratio in ratios)} under 0.7x\n{'ours, ms':>74}{'NumPy':>10}"
        )
        for ratio, row in sorted(zip(ratios, rows, strict=True))[: arguments.worst]:
            print(f"{row.case:64}{1e3 * row.ours:10.4f}{1e3 * row.numpy:10.4f}{ratio:8.2f}x")


if __name__ == "__main__":
    main()
