"""Binary search in a sorted vector."""

import math

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_choice
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import in_dtype
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines.gather import gather
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import is_cpu, longs, spread

_CPU_BATCH = 32


def searchsorted(x1: Tensor, x2: Tensor, side: str, sorter: Tensor | None) -> Tensor:
    """Find where each element of `x2` belongs in `x1`, which is sorted or which `sorter` sorts."""
    as_choice(side, ("left", "right"), "side")
    if len(x1.shape) != 1:
        raise ValueError(f"searchsorted: x1 must have one dimension, but its shape is {x1.shape}")
    dispatch.check_same_device("searchsorted", x1, x2)
    if sorter is not None:
        _check_sorter(x1, sorter)
        x1 = gather(x1, 0, [sorter])
    if 0 in x1.shape or 0 in x2.shape:
        return dispatch.full(x1.device, x2.shape, 0, dt.int64)
    dtype = dispatch.fit(dt.promote((x1.dtype, x2.dtype)), x1.device)
    x1, x2 = (in_dtype(each, dtype) for each in (x1, x2))
    if isinstance(x1, EagerTensor) and isinstance(x2, EagerTensor):
        return EagerTensor(x1.device, x1.xp.searchsorted(x1.array, x2.array, side=side))
    return _search(x1, x2, right=side == "right")


def _check_sorter(x1: Tensor, sorter: Tensor) -> None:
    dispatch.check_same_device("searchsorted", x1, sorter)
    if sorter.dtype.kind not in "iu":
        raise TypeError(f"sorter must have an integer dtype, got {sorter.dtype}")
    if sorter.shape != x1.shape:
        raise ValueError(f"sorter must have the shape of x1, {x1.shape}, got {sorter.shape}")
    # As unsigned numbers the negative ones are too large as well.
    outside = dispatch.apply(table.GREATER_EQUAL, sorter.astype(dt.uint64), x1.shape[0])
    if dispatch.reduce(table.ANY, outside, (0,), False, dt.bool_).to_host():
        raise ValueError(f"sorter has an index out of range for x1, of length {x1.shape[0]}")


def _search(entries: Tensor, queries: Tensor, *, right: bool) -> Tensor:
    device, length, count = entries.device, entries.shape[0], math.prod(queries.shape)
    kernel = program(
        device,
        "search",
        "search",
        entries.dtype,
        BATCH=str(_CPU_BATCH if is_cpu(device) else 1),
        RIGHT=str(int(right)),
        INDEX="int" if length < 2**31 else "long",
    )
    places = type(entries).empty(device, queries.shape, dt.int64)
    # A query costs about as much as moving an element does for each of its steps.
    grid = spread(kernel, device, count, length.bit_length())
    sizes = longs(length, count, grid.tasks_per_item)
    launch(kernel, *grid[:2], outputs=[places], inputs=[entries, queries], values=sizes)
    return places
