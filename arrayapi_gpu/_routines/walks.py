"""The walks of `cl/gather.cl`, and the kernel and work-items that each one is given."""

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._layout import Layout, Shape, c_strides
from arrayapi_gpu._routines import partition
from arrayapi_gpu._routines.launching import program
from arrayapi_gpu._routines.partition import MOVED_AS, is_cpu
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Program

# Most walks have no more axes than this, and so share a kernel.
_USUAL_RANK = 3
# On a CPU, shorter rows cost more to start than to move.
_NARROW = 8
# Elements that lie further apart than this are fetched ahead.
_CACHED_BYTES = 1 << 24
# The strides along a line that get a kernel of their own: copying rows, filling them, reading
# points and filling those.
_USUAL_STRIDES = ((1, 0, 1), (1, 0, 0), (0, 1, 1), (0, 1, 0))
_FLAGS = ("CHECKS", "NARROW", "ONE_POSITION", "IS_MASK", "IS_NUMBER", "IS_FAR", "STEP", "BY")


class Selection(NamedTuple):
    """The elements of `window`, each moved by `step` times a position below `extent`."""

    window: Layout
    # The shape in which the positions, in C order, broadcast against the window.
    index_shape: Shape
    # A boolean index moves nothing, and says which of the window's rows to take.
    index_dtype: DType
    extent: int
    step: int


class Plan(NamedTuple):
    kernel: Program
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    # The `walk` that kernels take.
    walk: NDArray[np.int64]
    points_per_item: np.int64


class _Axis(NamedTuple):
    """An extent, with the strides of the three arrays that are walked."""

    extent: int
    in_indexed: int
    in_index: int
    in_other: int


@lru_cache(1024)
def to_gather(device: Device, selection: Selection, width: int, checks: bool) -> Plan:
    """Plan to read elements of `width` bytes. With `checks`, a CPU stops at a bad position."""
    other = Layout.dense(selection.window.shape)
    if not is_cpu(device):
        return _by_points(device, "gather_points", selection, other, width)
    axes = _axes(selection, other)
    chosen = _runs_kernel(device, "gather_runs", selection, axes, width, CHECKS=checks)
    return _by_runs(device, chosen, selection, other, axes, 1)


@lru_cache(1024)
def to_scatter(
    device: Device, selection: Selection, source: Layout | None, width: int, distinct: bool
) -> Plan:
    """Plan to write the elements of `source` or, on a CPU, for None a number.

    `distinct` promises that no two go to one place.
    """
    other = (source or Layout.dense(())).broadcast_to(selection.window.shape)
    if not is_cpu(device):
        return _by_points(device, "scatter_points", selection, other, width)
    axes = _axes(selection, other)
    chosen = _runs_kernel(device, "scatter_runs", selection, axes, width, IS_NUMBER=not source)
    # Runs of points may go to different cores if no two of them write one element.
    last_indexed = max((n for n, axis in enumerate(axes) if axis.in_index), default=-1)
    unit = 1 if distinct else math.prod(axis.extent for axis in axes[: last_indexed + 1])
    plan = _by_runs(device, chosen, selection, other, axes, unit)
    if distinct or plan.global_size[0] > 1 or axes[0].in_index or axes[0].extent < _NARROW:
        return plan
    items = partition.cpu_items(device, math.prod(other.shape))
    return plan._replace(global_size=(1, min(items, device._driver.info.compute_units)))


def kernel(
    device: Device, name: str, dtype: DType, width: int = 1, rank: int = _USUAL_RANK, **flags: str
) -> Program:
    """Build a kernel for an index of `dtype`."""
    names = dict.fromkeys(_FLAGS, "0") | flags
    return program(
        device, "gather", name, dtype, NAME=name, ELEMENT=MOVED_AS[width], RANK=str(rank), **names
    )


def _axes(selection: Selection, other: Layout) -> list[_Axis]:
    """List the axes innermost first, merged where they can be."""
    window = selection.window
    columns = (window.shape, window.strides, c_strides(selection.index_shape), other.strides)
    axes: list[_Axis] = []
    for axis in map(_Axis, *map(reversed, columns)):
        if axes and axis[1:] == tuple(axes[-1].extent * stride for stride in axes[-1][1:]):
            axes[-1] = axes[-1]._replace(extent=axes[-1].extent * axis.extent)
        elif axis.extent > 1:
            axes.append(axis)
    return axes + [_Axis(1, 0, 0, 0)] * (_USUAL_RANK - len(axes))


def _walk(selection: Selection, other: Layout, axes: list[_Axis]) -> NDArray[np.int64]:
    starts, size = (selection.window.offset, 0, other.offset), math.prod(other.shape)
    fields = [*itertools.chain(*axes), *starts, size, selection.extent, selection.step]
    return np.array(fields, np.int64)


def _by_points(device: Device, name: str, selection: Selection, other: Layout, width: int) -> Plan:
    axes = _axes(selection, other)
    chosen = kernel(device, name, selection.index_dtype, width, len(axes))
    grid = partition.spread(chosen, device, math.prod(other.shape))
    return Plan(chosen, *grid[:2], _walk(selection, other, axes), np.int64(1))


def _by_runs(
    device: Device,
    chosen: Program,
    selection: Selection,
    other: Layout,
    axes: list[_Axis],
    unit: int,
) -> Plan:
    """Give each of a CPU's work-items a multiple of `unit` points, and narrow rows whole."""
    unit = max(unit, axes[0].extent) if _is_narrow(axes) else unit
    (runs,), _, units = partition.spread(chosen, device, math.prod(other.shape) // unit, unit)
    return Plan(chosen, (runs, 1), (1, 1), _walk(selection, other, axes), np.int64(units * unit))


def _is_narrow(axes: list[_Axis]) -> bool:
    across, down = axes[:2]
    # If the index is the same along either axis, writes to one element keep their order.
    return across.extent < min(_NARROW, down.extent) and not (across.in_index and down.in_index)


def _runs_kernel(
    device: Device, name: str, selection: Selection, axes: list[_Axis], width: int, **flags: bool
) -> Program:
    narrow = _is_narrow(axes)
    line = axes[narrow]
    by_points, usual = line.in_index != 0, line[1:] in _USUAL_STRIDES
    far = selection.extent * abs(selection.step) * width > _CACHED_BYTES
    flags |= {
        "NARROW": narrow,
        "ONE_POSITION": not by_points,
        "IS_MASK": selection.index_dtype is dt.bool_,
        "IS_FAR": by_points and far,
    }
    names = {flag: str(+value) for flag, value in flags.items()}
    names["STEP"] = "1" if by_points and usual and selection.step == 1 else "w.step"
    names["BY"] = "{{{}, {}, {}}}".format(*line[1:]) if usual else "down" if narrow else "across"
    return kernel(device, name, selection.index_dtype, width, len(axes), **names)
