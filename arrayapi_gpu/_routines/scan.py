"""Running sums and products.

A CPU folds floats strictly in order, and so gives NumPy's very bits. A GPU has to regroup long
lines, and makes up for it with wider partial results; `cl/scan.cl` has the details.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._codegen import library
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.dispatch import full
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import Reduction, table
from arrayapi_gpu._ops.op import resolve
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import (
    MAX_GROUP,
    ceil_div,
    cpu_items,
    dense,
    is_cpu,
    longs,
    spread,
)
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Program

# Elements of a tile for each work-item. An odd number avoids bank conflicts.
RUN = 5
# On a GPU a line this short is left to one work-item.
_SHORT = 64
# With this many lines side by side, a work-item for each has coalesced loads.
_WIDE = 16
_SMALL_GROUP = 64
_GROUPS_PER_UNIT = 8
# Each part adds up the totals before it, which must stay cheap.
_MAX_PARTS = 1024
# The narrowest band of columns that a CPU's work-item takes.
_BAND = 256
# No partial result is larger than this many values.
_PARTIAL_VALUES = 4


class Cut(NamedTuple):
    """Lines along the middle of three axes, in `parts` of `span` elements."""

    outer: int
    length: int
    inner: int
    parts: int
    span: int
    # The size of the work-group that takes a part, or 0 if a single work-item does.
    group: int

    @property
    def tasks(self) -> int:
        return self.outer * self.parts * self.inner


def scan(
    reduction: Reduction, x: Tensor, axis: int, dtype: DType, include_initial: bool = False
) -> Tensor:
    """Return the running `SUM` or `PROD` along `axis`, computed in `dtype`."""
    device, lead = x.device, int(include_initial)
    before, length, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
    shape = (*before, length + lead, *after)
    if 0 in x.shape:
        return full(device, shape, reduction.identity(dtype), dtype)
    # Integers are converted as they are loaded, which saves a pass.
    if x.dtype is not dtype and not (x.dtype.kind in "biu" and dtype.kind in "iu"):
        x = x.astype(dtype)
    if isinstance(x, EagerTensor):
        function = getattr(x.xp, "cumulative_" + reduction.name)
        with np.errstate(all="ignore"):
            array = function(x.array, axis=axis, dtype=dtype, include_initial=include_initial)
        return EagerTensor(device, array)

    result = type(x).empty(device, shape, dtype)
    outer, inner = math.prod(before), math.prod(after)
    if is_cpu(device) and inner > 1:
        _scan_across(reduction, result, x, outer, length, inner, lead)
        return result
    cut = cut_lines(device, outer, length, inner, dtype)
    x = dense(x)
    carried = totals(reduction, x, cut, dtype) if cut.parts > 1 else result
    _run("scan", reduction, cut, result, [x, carried], lead)
    return result


def cut_lines(device: Device, outer: int, length: int, inner: int, dtype: DType) -> Cut:
    """Cut lines into enough parts to keep the device busy."""
    lines, units = outer * inner, device._driver.info.compute_units
    groups, group, unit = min(_GROUPS_PER_UNIT * units, _MAX_PARTS), 0, 1
    if is_cpu(device):
        parts = 1 if dtype.kind in "fc" or lines >= units else cpu_items(device, length)
    elif length <= _SHORT:
        parts = 1
    elif inner >= _WIDE:
        parts = min(ceil_div(groups * MAX_GROUP, lines), math.isqrt(length))
    else:
        group = _SMALL_GROUP if length <= 2 * RUN * _SMALL_GROUP else MAX_GROUP
        parts, unit = ceil_div(groups, lines), group * RUN
    span = ceil_div(length, parts * unit) * unit
    return Cut(outer, length, inner, ceil_div(length, span), span, group)


def totals(reduction: Reduction, x: Tensor, cut: Cut, dtype: DType) -> Tensor:
    """Fold each part. For floats the results are in a form that only `cl/scan.cl` reads."""
    room = _PARTIAL_VALUES if dtype.kind in "fc" else 1
    result = type(x).empty(x.device, (cut.tasks * room,), dtype)
    _run("totals", reduction, cut, result, [x], 0)
    return result


def _run(
    step: str, reduction: Reduction, cut: Cut, result: Tensor, inputs: list[Tensor], lead: int
) -> None:
    device, name = result.device, f"{step}_by_{'group' if cut.group else 'item'}"
    regroups = cut.parts > 1 or cut.group > 0
    kernel = _kernel(device, name, reduction, inputs[0].dtype, result.dtype, regroups)
    grid = spread(kernel, device, cut.tasks, cut.span)
    if cut.group:
        group = min(cut.group, kernel.max_group_size)
        grid = grid._replace(global_size=(cut.tasks * group,), local_size=(group,))
    sizes = longs(cut.outer, cut.length, cut.inner, cut.parts, cut.span, lead, grid.tasks_per_item)
    launch(kernel, *grid[:2], outputs=[result], inputs=inputs, values=sizes)


def _scan_across(
    reduction: Reduction, result: Tensor, x: Tensor, outer: int, length: int, inner: int, lead: int
) -> None:
    device = x.device
    kernel = _kernel(device, "scan_across", reduction, x.dtype, result.dtype, False)
    # Wide bands stream best, so there are no more of them than there are cores.
    wanted = min(cpu_items(device, outer * length * inner), device._driver.info.compute_units)
    width = ceil_div(inner, ceil_div(wanted, outer) * _BAND) * _BAND
    bands = ceil_div(inner, width)
    grid = spread(kernel, device, outer * bands, length * min(width, inner))
    sizes = longs(outer, length, inner, bands, width, lead, grid.tasks_per_item)
    launch(kernel, *grid[:2], outputs=[result], inputs=[x], values=sizes)


@lru_cache(1024)
def _kernel(
    device: Device, name: str, reduction: Reduction, source: DType, dtype: DType, regroups: bool
) -> Program:
    partial = "plain"
    if regroups and dtype.kind in "fc":
        partial = "compensated" if reduction is table.SUM else "scaled"
    real = dt.real_part(dtype)
    return program(
        device,
        "scan",
        name,
        dtype,
        KIND=dtype.kind,
        FOLD=reduction.name,
        PARTIAL=partial,
        APPLY=library.expand(resolve(reduction.op, (real, real)).code, real, 1, a="a", b="b"),
        SOURCE="value" if source is dtype else library.placeholders(source, 1)["S"],
        FROM_BOOL=str(int(source is dt.bool_)),
        CPU=str(int(is_cpu(device))),
        RUN=str(RUN),
        MAX_GROUP=str(MAX_GROUP),
    )
