"""Counts and sums by label. They use no atomics, so that sums come out the same every time."""

from functools import partial

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._codegen import library
from arrayapi_gpu._graph.dispatch import apply, full, in_dtype, positions, reduce
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines.gather import gather
from arrayapi_gpu._routines.launching import launch, on_host, program
from arrayapi_gpu._routines.partition import ceil_div, cpu_items, is_cpu, longs, spread
from arrayapi_gpu._routines.search import searchsorted
from arrayapi_gpu._routines.sort import sort_with_order

# On a GPU each work-item takes at least this many labels, and at least as many as there are bins.
_GPU_SHARE = 256
# With more bins than this, that leaves too little parallel work, and the labels are sorted.
_GPU_MAX_BINS = 4096


def bincount(labels: Tensor, weights: Tensor | None, bins: int) -> Tensor:
    """Sum `weights`, or ones, by `labels`: one or more integers from 0 to below `bins`."""
    if not isinstance(labels, LazyTensor):
        inputs = [in_dtype(labels, dt.int64), *([weights] if weights else [])]
        return on_host(partial(np.bincount, minlength=bins), *inputs)[0]
    if is_cpu(labels.device) or bins <= _GPU_MAX_BINS:
        return _by_private_rows(labels, weights, bins)
    return _by_sorting(labels, weights, bins)


def _by_private_rows(labels: Tensor, weights: Tensor | None, bins: int) -> Tensor:
    device, (count,), dtype = labels.device, labels.shape, weights.dtype if weights else dt.int64
    if is_cpu(device):
        rows = min(cpu_items(device, count), ceil_div(count, 4 * bins))
    else:
        rows = ceil_div(count, max(bins, _GPU_SHARE))
    kernel = program(
        device,
        "histogram",
        "tally",
        dtype,
        LABEL=library.expand("$S", labels.dtype, 1),
        WEIGHT="weights[at]" if weights else "1",
    )
    tallies, share = full(device, (rows, bins), 0, dtype), ceil_div(count, rows)
    # A CPU's work-item reads a run of labels, and a GPU's neighbours read neighbouring ones.
    steps = (share, 1) if is_cpu(device) else (1, rows)
    grid = ((rows,), (1,)) if is_cpu(device) else spread(kernel, device, rows)[:2]
    sizes = longs(count, rows, bins, share, *steps)
    launch(kernel, *grid, outputs=[tallies], inputs=[labels, weights or labels], values=sizes)
    return reduce(table.SUM, tallies, (0,), False, dtype)


def _by_sorting(labels: Tensor, weights: Tensor | None, bins: int) -> Tensor:
    device = labels.device
    ordered, order = sort_with_order(in_dtype(labels, dt.int64))
    edges = searchsorted(ordered, positions(device, (bins + 1,), 0), "left", None)
    if weights is None:
        return apply(
            table.SUBTRACT, edges.select([range(1, bins + 1)]), edges.select([range(bins)])
        )
    kernel = program(device, "histogram", "sum_runs", weights.dtype, LABEL="", WEIGHT="")
    sums = LazyTensor.empty(device, (bins,), weights.dtype)
    inputs = [gather(weights, 0, [order]), edges]
    launch(
        kernel, *spread(kernel, device, bins)[:2], outputs=[sums], inputs=inputs, values=longs(bins)
    )
    return sums
