"""Running a kernel as Python: a group at a time, each item as far as its next barrier."""

from collections.abc import Iterator, Sequence
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np

from arrayapi_gpu._kernels.geometry import Geometry
from arrayapi_gpu._kernels.host_array import OutOfBounds
from arrayapi_gpu._kernels.intrinsics import WorkItem, current
from arrayapi_gpu._kernels.reports import Check
from arrayapi_gpu._kernels.rewriting import HostFunction
from arrayapi_gpu._layout import Shape


def run(kernel: HostFunction, name: str, geometry: Geometry, arguments: Sequence[Any]) -> None:
    token = current.set(WorkItem(geometry, (), (), {}))
    try:
        with np.errstate(all="ignore"):
            for group in product(*map(range, geometry.groups)):
                _run_group(kernel, name, _items(geometry, group), arguments)
    except OutOfBounds as error:
        index, axis, extent = error.args
        located = Check(name, _place(kernel, error), axis).error(index, extent)
        raise located.with_traceback(error.__traceback__) from None
    finally:
        current.reset(token)


def _items(geometry: Geometry, group: Shape) -> Iterator[WorkItem]:
    """List a group's work-items, without its padding."""
    axes = zip(geometry.ndrange, geometry.group, group, strict=True)
    shared: dict[object, Any] = {}
    for local in product(*(range(min(size, n - at * size)) for n, size, at in axes)):
        yield WorkItem(geometry, group, local, shared)


def _run_group(
    kernel: HostFunction, name: str, items: Iterator[WorkItem], arguments: Sequence[Any]
) -> None:
    running = []
    for item in items:
        current.set(item)
        steps = kernel.function(*arguments)
        if kernel.yields:
            running.append((item, steps))
    while running:
        reached, waiting = set(), []
        for item, steps in running:
            current.set(item)
            if (line := next(steps, None)) is not None:
                reached.add(line)
                waiting.append((item, steps))
        if len(reached) > 1:
            raise RuntimeError(
                f"work-items of one group of kernel {name} wait at different barriers, "
                f"on lines {sorted(reached)}"
            )
        running = waiting


def _place(kernel: HostFunction, error: Exception) -> str:
    """Show the innermost expression of the user's that was running."""
    place, trace = "", error.__traceback__
    while trace is not None:
        code = trace.tb_frame.f_code
        if id(code) in kernel.definitions:
            fields = ("lineno", "end_lineno", "col_offset", "end_col_offset")
            span = list(code.co_positions())[trace.tb_lasti // 2]
            node = SimpleNamespace(**dict(zip(fields, span, strict=True)))
            place = kernel.definitions[id(code)].place(node)
        trace = trace.tb_next
    return place
