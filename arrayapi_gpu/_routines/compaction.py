"""Results whose size depends on the data. Each reads one count back from the device."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph.dispatch import apply, reduce, reshape
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Shape, as_shape
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines import partition, scan
from arrayapi_gpu._routines.gather import gather
from arrayapi_gpu._routines.launching import launch, programs, read_in_place
from arrayapi_gpu._routines.partition import MAX_GROUP, MOVED_AS, longs
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Program

_LONG_SLICE = 64


def nonzero(mask: Tensor) -> list[Tensor]:
    """Return the coordinates of the true elements, in C order."""
    if isinstance(mask, EagerTensor):
        return [EagerTensor(mask.device, each) for each in mask.xp.nonzero(mask.array)]
    return unravel(flat_nonzero(mask), mask.shape)


def flat_nonzero(mask: Tensor) -> Tensor:
    """Return the positions of the true elements in the flattened mask."""
    if isinstance(mask, EagerTensor):
        return nonzero(reshape(mask, (math.prod(mask.shape),)))[0]
    return _compact(mask, None)


def slices_chosen(x: Tensor, mask: Tensor) -> Tensor:
    """Return `flat_nonzero` of a mask that picks slices of `x`."""
    if _has_few_long_slices(x, math.prod(mask.shape)):
        return LazyTensor.from_host(x.device, read_in_place(np.flatnonzero, mask))
    return flat_nonzero(mask)


def _has_few_long_slices(x: Tensor, count: int) -> bool:
    """Whether listing slices is so little work beside moving them that a CPU's host had best."""
    few = count <= min(partition.CPU_GRAIN, math.prod(x.shape) // _LONG_SLICE)
    return few and isinstance(x, LazyTensor) and partition.is_cpu(x.device)


def unravel(positions: Tensor, shape: Shape) -> list[Tensor]:
    """Turn positions in a flattened array into coordinates."""
    coordinates = []
    for extent in reversed(shape[1:]):
        rows = apply(table.FLOOR_DIVIDE, positions, extent)
        coordinates.append(apply(table.SUBTRACT, positions, apply(table.MULTIPLY, rows, extent)))
        positions = rows
    return [positions, *reversed(coordinates)]


def compress(x: Tensor, mask: Tensor) -> Tensor:
    """Return the elements of `x` where a mask of the same shape is true."""
    if isinstance(x, EagerTensor) and isinstance(mask, EagerTensor):
        return EagerTensor(x.device, x.array[np.asarray(mask.array, bool)])
    if isinstance(x, LazyTensor) and x.layout.is_dense():
        return _compact(mask, x)
    flat = x.reshape((math.prod(x.shape),))
    return gather(x, 0, nonzero(mask)) if flat is None else gather(flat, 0, [flat_nonzero(mask)])


def _count(mask: Tensor, cut: scan.Cut, kernel: Program) -> tuple[Tensor, int]:
    """Return the `counts` of `cl/compact.cl`, and how many elements are selected in all."""
    if partition.is_cpu(mask.device):
        counts = type(mask).empty(mask.device, (cut.parts,), dt.int64)
        sizes = longs(cut.length, cut.span)
        launch(kernel, (cut.parts,), (1,), outputs=[counts], inputs=[mask], values=sizes)
        return counts, sum(counts.to_host().tolist())
    counts = scan.totals(table.SUM, mask, cut, dt.int64)
    if cut.parts > 1:
        counts = scan.scan(table.SUM, counts, 0, dt.int64)
    return counts, counts.select([cut.parts - 1]).to_host().item()


def _compact(mask: Tensor, x: Tensor | None) -> Tensor:
    device, length = mask.device, math.prod(mask.shape)
    dtype = dt.int64 if x is None else x.dtype
    if length == 0:
        return type(mask).empty(device, (0,), dtype)
    mask, cut = partition.dense(mask), scan.cut_lines(device, 1, length, 1, dt.int64)
    steps = (
        ("count_by_item", "compact_by_item") if partition.is_cpu(device) else ("compact_by_group",)
    )
    kernels = _kernels(device, steps, dtype.itemsize, positions=x is None)
    counts, count = _count(mask, cut, kernels[0])
    result = type(mask).empty(device, (count,), dtype)
    if count:
        kernel = kernels[-1]
        group = 1 if partition.is_cpu(device) else min(MAX_GROUP, kernel.max_group_size)
        source, layout = partition.strided(counts if x is None else x)
        launch(
            kernel,
            (cut.parts * group,),
            (group,),
            outputs=[result],
            inputs=[mask, counts, source],
            values=longs(layout.offset, length, cut.span),
        )
    return result


def repeat(x: Tensor, counts: Tensor, axis: int) -> Tensor:
    """Repeat each slice along `axis` as often as its element of the 1-D `counts` says."""
    device, runs = x.device, x.shape[axis]
    if runs == 0:
        return x.astype(x.dtype)
    if _has_few_long_slices(x, runs) and (listed := read_in_place(_few_owners, counts)) is not None:
        return gather(x, axis, [LazyTensor.from_host(device, listed)])
    ends = scan.scan(table.SUM, counts, 0, dt.int64)
    # A sum that overflows is negative where it first does.
    lowest = reduce(
        table.MIN, apply(table.MINIMUM, counts.astype(dt.int64), ends), (0,), False, dt.int64
    )
    verdict = apply(table.WHERE, apply(table.LESS, lowest, 0), lowest, ends.select([runs - 1]))
    if (total := verdict.to_host().item()) < 0:
        raise ValueError("repeats must not be negative, and their sum must be below 2**63")
    shape = as_shape((*x.shape[:axis], total, *x.shape[axis + 1 :]))
    if 0 in shape:
        return type(x).empty(device, shape, x.dtype)
    if isinstance(x, EagerTensor) and isinstance(counts, EagerTensor):
        array = x.xp.repeat(x.array, counts.astype(dt.int64).array, axis=axis)
        return EagerTensor(device, array)
    owners = type(x).empty(device, (total,), dt.int64)
    (kernel,) = _kernels(device, ("owners",), 8, positions=True)
    grid = partition.spread(kernel, device, total)
    sizes = longs(runs, total, grid.tasks_per_item)
    launch(kernel, *grid[:2], outputs=[owners], inputs=[ends], values=sizes)
    return gather(x, axis, [owners])


def _few_owners(counts: NDArray[Any]) -> NDArray[np.int64] | None:
    """Repeat each position as often as `counts` says, if those are valid and small."""
    counts = counts.astype(np.int64)
    # With no sign, a negative count is a huge one.
    if counts.view(np.uint64).max() > partition.CPU_GRAIN or counts.sum() > partition.CPU_GRAIN:
        return None
    return np.arange(len(counts)).repeat(counts)


def _kernels(
    device: Device, names: tuple[str, ...], width: int, *, positions: bool
) -> list[Program]:
    return programs(
        device,
        "compact",
        names,
        dt.int64,
        ELEMENT=MOVED_AS[width],
        POSITIONS=str(int(positions)),
        RUN=str(scan.RUN),
        MAX_GROUP=str(MAX_GROUP),
    )
