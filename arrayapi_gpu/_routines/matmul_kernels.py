"""Launching the kernels of `cl/matmul.cl`, on non-empty stacks of matrices of one dtype."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._codegen import library
from arrayapi_gpu._graph.dispatch import reduce
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import table
from arrayapi_gpu._ops.op import resolve
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import ceil_div
from arrayapi_gpu.backends import Program

_BATCH_AXES = 4
_NARROW = 32
_ITEMS_PER_UNIT = 1024
# A part of the inner axis is worth a work-group's while, and short enough to add accurately.
_SHORTEST_SPAN, _LONGEST_SPAN = 256, 1 << 16


class Tiling(NamedTuple):
    """A work-group's items, and the entries of the result that each of them computes."""

    down: int
    across: int
    rows: int
    columns: int

    @property
    def items(self) -> int:
        return self.down * self.across

    def tiles(self, shape: Shape) -> int:
        height, width = self.down * self.rows, self.across * self.columns
        return math.prod(shape[:-2]) * ceil_div(shape[-2], height) * ceil_div(shape[-1], width)


_STRIP, _BOOLEAN_STRIP = Tiling(1, 1, 128, 16), Tiling(1, 1, 128, 128)


def product(a: Tensor, b: Tensor, batch: Shape) -> Tensor:
    """Multiply matrices whose batch axes broadcast to `batch`. On a CPU, no floats."""
    device, dtype, info = a.device, a.dtype, a.device._driver.info
    (rows, depth), columns = a.shape[-2:], b.shape[-1]
    a, b = (_addressable(x).broadcast_to((*batch, *x.shape[-2:])) for x in (a, b))
    if len(_batch_axes([a, b])) > _BATCH_AXES:
        a, b = a.astype(dtype), b.astype(dtype)
    shape = (*batch, rows, columns)
    if info.shares_host_memory:
        c = LazyTensor.empty(device, shape, dtype)
        name, strip = ("unions", _BOOLEAN_STRIP) if dtype.kind == "b" else ("strips", _STRIP)
        _run(_program(c, name, strip), strip.tiles(shape), 1, c, a, b, depth)
        return c
    kernel, tiling = _tiled(a, b, shape)
    tiles, group = tiling.tiles(shape), tiling.items
    # With few tiles and a long inner axis, only splitting that axis keeps the device busy.
    wanted = ceil_div(_ITEMS_PER_UNIT * info.compute_units, tiles * group)
    span = min(max(ceil_div(depth, wanted), _SHORTEST_SPAN), _LONGEST_SPAN)
    parts = ceil_div(depth, span)
    partial = LazyTensor.empty(device, (parts, *shape), dtype)
    c = partial.select([0, *map(range, shape)])
    _run(kernel, parts * tiles, group, c, a, b, span)
    return c if parts == 1 else reduce(table.SUM, partial, (0,), False, dtype)


def subtract_product(c: Tensor, a: Tensor, b: Tensor) -> None:
    """Do ``c -= a @ b`` on blocks of dense stacks. `c` may share a storage but no elements."""
    if 0 not in c.shape:
        subtract = resolve(table.SUBTRACT, (c.dtype, c.dtype)).code
        kernel, tiling = _tiled(
            a, b, c.shape, library.expand(subtract, c.dtype, 1, a="*to", b="sum")
        )
        _run(kernel, tiling.tiles(c.shape), tiling.items, c, a, b, a.shape[-1])


def _addressable(x: Tensor) -> Tensor:
    """Return `x`, or a copy if reading it in place would mean computing more than it shows."""
    assert isinstance(x, LazyTensor)
    in_place = x.storage.node.stored or math.prod(x.storage.shape) <= math.prod(x.shape)
    return x if in_place else x.astype(x.dtype)


def _program(
    like: Tensor, name: str, tiling: Tiling, orders: tuple[int, int] = (0, 0), result: str = "sum"
) -> Program:
    names = {field.upper(): str(size) for field, size in tiling._asdict().items()}
    names["A_DEEP_FIRST"], names["B_DEEP_FIRST"] = map(str, orders)
    dtype = dt.uint8 if like.dtype is dt.bool_ else like.dtype
    return program(like.device, "matmul", name, dtype, RESULT=result, **names)


def choose_tiling(shape: Shape, itemsize: int, compute_units: int) -> Tiling:
    """Return the largest blocks that fit a GPU's registers and waste little of a result."""
    rows, columns = shape[-2:]
    block = 8 if itemsize <= 4 else 4
    if min(rows, columns) <= _NARROW:
        (down, height), (across, width) = ((16, block) if n > 64 else (8, 2) for n in shape[-2:])
        return Tiling(down, across, height, width)
    large = Tiling(16, 16, block, block)
    fills = min(rows, columns) >= 256 and large.tiles(shape) >= compute_units
    return large if fills else Tiling(16, 16, 4, 4)


def _tiled(a: Tensor, b: Tensor, shape: Shape, result: str = "sum") -> tuple[Program, Tiling]:
    """Return the kernel that stores `result`, an expression of the product's `sum` and of `*to`."""
    assert isinstance(a, LazyTensor) and isinstance(b, LazyTensor)
    (a_row, a_column), (b_row, b_column) = (map(abs, x.layout.strides[-2:]) for x in (a, b))
    orders = (int(a_column < a_row), int(b_row < b_column))
    tiling = choose_tiling(shape, a.dtype.itemsize, a.device._driver.info.compute_units)
    while (kernel := _program(a, "tiled", tiling, orders, result)).max_group_size < tiling.items:
        tiling = tiling._replace(down=ceil_div(tiling.down, 2), across=ceil_div(tiling.across, 2))
    return kernel, tiling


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
    kernel: Program, groups: int, group: int, c: Tensor, a: Tensor, b: Tensor, span: int
) -> None:
    assert isinstance(c, LazyTensor) and isinstance(a, LazyTensor) and isinstance(b, LazyTensor)
    axes = _batch_axes([c, a, b])
    extents, *steps = zip(*axes, *[(1, 0, 0, 0)] * (_BATCH_AXES - len(axes)), strict=True)
    fields: list[int] = []
    for stack, batch_strides in zip((c, a, b), steps, strict=True):
        fields += (stack.layout.offset, *stack.layout.strides[-2:], *batch_strides)
    fields += (*extents, *c.shape[-2:], a.shape[-1], math.prod(c.shape), span)
    launch(
        kernel,
        (groups * group,),
        (group,),
        outputs=[c],
        inputs=[a.storage, b.storage],
        values=[np.array(fields, np.int64)],
    )
