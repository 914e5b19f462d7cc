"""Launching the kernels of `cl/matmul.cl`, on non-empty stacks of matrices of one dtype."""

import math
from collections.abc import Sequence

import numpy as np

from arrayapi_gpu._graph.dispatch import reduce
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu.backends import Program

_BATCH_AXES = 4
_STRIP_WIDTH, _STRIP_HEIGHT = 16, 128
# A part of the inner axis is worth a work-group's while, and short enough to add accurately.
_SHORTEST_SPAN, _LONGEST_SPAN = 512, 1 << 16


def product(a: Tensor, b: Tensor, batch: Shape) -> Tensor:
    """Multiply matrices whose batch axes broadcast to `batch`. On a CPU, integers only."""
    device, dtype, info = a.device, a.dtype, a.device._driver.info
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    a, b = (_addressable(x).broadcast_to((*batch, *x.shape[-2:])) for x in (a, b))
    if len(_batch_axes([a, b])) > _BATCH_AXES:
        a, b = a.astype(dtype), b.astype(dtype)
    shape = (*batch, rows, columns)
    if info.shares_host_memory:
        c = LazyTensor.empty(device, shape, dtype)
        kernel = _program(c, "strips")
        _run(kernel, _count_tiles(shape, _STRIP_HEIGHT, _STRIP_WIDTH), 1, c, a, b, depth)
        return c
    kernel, tile, group = _tiling(a, shape)
    tiles = _count_tiles(shape, tile, tile)
    # With few tiles and a long inner axis, only splitting that axis keeps the device busy.
    wanted = -(-4 * info.compute_units // tiles)
    span = min(max(-(-depth // wanted), _SHORTEST_SPAN), _LONGEST_SPAN)
    parts = -(-depth // span)
    partial = LazyTensor.empty(device, (parts, *shape), dtype)
    c = partial.select([0, *map(range, shape)])
    _run(kernel, parts * tiles, group, c, a, b, span)
    return c if parts == 1 else reduce(table.SUM, partial, (0,), False, dtype)


def subtract_product(c: Tensor, a: Tensor, b: Tensor) -> None:
    """Do ``c -= a @ b`` on blocks of dense stacks. `c` may share a storage but no elements."""
    if 0 not in c.shape:
        kernel, tile, group = _tiling(a, c.shape)
        tiles = _count_tiles(c.shape, tile, tile)
        _run(kernel, tiles, group, c, a, b, a.shape[-1], subtracts=True)


def _addressable(x: Tensor) -> Tensor:
    """Return `x`, or a copy if reading it in place would mean computing more than it shows."""
    assert isinstance(x, LazyTensor)
    in_place = x.storage.node.stored or math.prod(x.storage.shape) <= math.prod(x.shape)
    return x if in_place else x.astype(x.dtype)


def _count_tiles(shape: Shape, height: int, width: int) -> int:
    return math.prod(shape[:-2]) * -(-shape[-2] // height) * -(-shape[-1] // width)


def _program(like: Tensor, name: str, side: int = 1, block: int = 1) -> Program:
    sizes = {"SIDE": str(side), "BLOCK": str(block), "HEIGHT": str(_STRIP_HEIGHT)}
    return program(like.device, "matmul", name, like.dtype, **sizes)


def _tiling(like: Tensor, shape: Shape) -> tuple[Program, int, int]:
    """Return the kernel for a result of `shape`, its tile's side and its work-group's size."""
    narrowest, units = min(shape[-2:]), like.device._driver.info.compute_units
    if narrowest <= 32:
        side, block = 8, 2
    elif narrowest >= 256 and like.dtype.itemsize <= 4 and _count_tiles(shape, 128, 128) >= units:
        side, block = 16, 8
    else:
        side, block = 16, 4
    while (kernel := _program(like, "tiled", side, block)).max_group_size < side * side:
        side //= 2
    return kernel, side * block, side * side


def _batch_axes(stacks: Sequence[Tensor]) -> list[tuple[int, ...]]:
    """List each batch axis's extent and strides, innermost first, merged where all allow it."""
    strides = (each.layout.strides[:-2] for each in stacks if isinstance(each, LazyTensor))
    axes: list[tuple[int, ...]] = []
    for extent, *steps in reversed(list(zip(stacks[0].shape[:-2], *strides, strict=True))):
        if axes and steps == [axes[-1][0] * step for step in axes[-1][1:]]:
            axes[-1] = (axes[-1][0] * extent, *axes[-1][1:])
        elif extent > 1:
            axes.append((extent, *steps))
    return axes


def _run(
    kernel: Program,
    groups: int,
    group: int,
    c: Tensor,
    a: Tensor,
    b: Tensor,
    span: int,
    *,
    subtracts: bool = False,
) -> None:
    assert isinstance(c, LazyTensor) and isinstance(a, LazyTensor) and isinstance(b, LazyTensor)
    axes = _batch_axes([c, a, b])
    extents, *steps = zip(*axes, *[(1, 0, 0, 0)] * (_BATCH_AXES - len(axes)), strict=True)
    fields: list[int] = []
    for stack, batch_strides in zip((c, a, b), steps, strict=True):
        fields += (stack.layout.offset, *stack.layout.strides[-2:], *batch_strides)
    fields += (*extents, *c.shape[-2:], a.shape[-1], math.prod(c.shape), span, subtracts)
    launch(
        kernel,
        (groups * group,),
        (group,),
        outputs=[c],
        inputs=[a.storage, b.storage],
        values=[np.array(fields, np.int64)],
    )
