"""The operands of the sweep's calls, and how one call is timed."""

import ast
import importlib
import math
import operator
import pickle
import re
import time
from collections.abc import Callable
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

import arrayapi_gpu as xp

# The operands that are the same in every dtype and layout.
_UNTYPED = re.compile(r"xp|np|n|mask|at|labels|rows|listed|chosen|rng|special|operator|pickle")
_WRITTEN = re.compile(r"\b(out|grid|square)\b")
# Other threads' time is counted only at the scheduler's ticks, which may be this far apart.
_NAP, _MOST_NAPS = 0.011, 50


def _numpy() -> ModuleType:
    """Return NumPy, with what its users write for the functions that it lacks."""
    module = ModuleType("numpy")
    vars(module).update(vars(np), asnumpy=np.array, adapt=lambda device, arrays: list(arrays))
    return module


class Operands:
    """The names that `sweep_calls` describes, as NumPy's arrays and as ours."""

    def __init__(self, dtype: str, n: int, step: int) -> None:
        rng, side, order = np.random.default_rng(0), math.isqrt(n), round(n**0.4)

        def draw(*shape: int) -> Any:
            values: Any = rng.uniform(0.1, 1.9, (*shape[:-1], shape[-1] * step))
            match np.dtype(dtype).kind:
                case "b":
                    values = values < 1
                case "i" | "u":
                    values = 50 * values
                case "c":
                    values = values + 1j * rng.normal(size=values.shape)
            return values.astype(dtype)

        spaced = {name: draw(n) for name in ("x", "y", "out")}
        spaced |= {name: draw(side, side) for name in ("m", "w", "grid")}
        spaced |= {name: draw(order, order) for name in ("a", "square")}
        spaced |= {name: draw(n // 3, 3) for name in ("u", "v")}
        a, host = spaced["a"][:, ::step], spaced["x"][::step].copy()
        dense = {
            "spd": (a @ a.T.conj() + np.eye(order)).astype(dtype),
            "mask": rng.random(n) < 0.5,
            "at": rng.integers(0, n, n),
            "labels": rng.integers(0, side, n),
            "rows": rng.integers(0, side, side),
            "chosen": rng.random(side) < 0.5,
            "table": np.sort(draw(n // 8)[::step].real),
            "one": np.array(host[0]),
        }
        plain = {"np": np, "operator": operator, "pickle": pickle, "n": n}
        plain |= {"host": host, "values": host[: n // 100].tolist()}
        plain["listed"] = dense["rows"].tolist()

        def names(lib: Any, special: object) -> dict[str, Any]:
            return {
                **{name: lib.asarray(x, copy=True)[..., ::step] for name, x in spaced.items()},
                **{name: lib.asarray(x, copy=True) for name, x in dense.items()},
                "xp": lib,
                "special": special,
                "rng": lib.random.default_rng(0),
                **plain,
            }

        self.ours = names(xp, xp.special)
        special = importlib.import_module("scipy.special") if find_spec("scipy") else None
        self.numpy = names(_numpy(), special)

    def vary(self, call: str) -> bool:
        """Whether `call` has an operand that depends on the dtype and the layout."""
        used = set(re.findall(r"(?<![.\w'])\w+", call)).intersection(self.ours)
        return not all(map(_UNTYPED.fullmatch, used))


def statement(call: str) -> str:
    """Return `call` as a statement. An expression's value is kept, or it would not be computed."""
    is_expression = isinstance(ast.parse(call).body[0], ast.Expr)
    return f"result = {call}" if is_expression else call


def settle() -> None:
    """Wait until the process is idle.

    After a call, BLAS's threads spin for a tenth of a second, on the cores that are to be timed.
    """
    for _ in range(_MOST_NAPS):
        start = time.process_time()
        time.sleep(_NAP)
        if time.process_time() - start < _NAP / 4:
            return


def seconds(
    call: str, names: dict[str, Any], wait: Callable[[], object] | None, budget: float
) -> float:
    """Return the best time of as many runs as fit in `budget` seconds, and at least one."""
    scope: dict[str, Any] = dict(names, wait=wait, clock=time.perf_counter)
    # Repeated, `out *= y` would end in infinities, and `out.sort()` would have nothing to do.
    written = {name: names[name].copy() for name in _WRITTEN.findall(call)}
    source = (
        f"def run():\n global {', '.join(['result', *written])}\n result = None\n"
        f" start = clock()\n {statement(call)}\n {'wait()' if wait else ''}\n"
        " return clock() - start"
    )
    exec(source, scope)
    xp.synchronize()
    best, spent, start = math.inf, 0.0, time.perf_counter()
    while spent < budget:
        best = min(best, scope["run"]())
        spent = time.perf_counter() - start
        # A plain assignment does the same work again, so it is undone only at the end.
        if written and (spent >= budget or "] = " not in call):
            for name, original in written.items():
                names[name][...] = original
            xp.synchronize()
    # The function and its scope refer to each other, and would keep the result's memory.
    scope.clear()
    return best
