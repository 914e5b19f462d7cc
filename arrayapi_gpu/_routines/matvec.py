"""A CPU's product of a large stored matrix of real numbers and a vector.

A fused sum reads one row at a time and rounds every product, and takes up to twice as long.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.dispatch import reduce
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Layout, Shape
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import ceil_div, cpu_items, is_cpu, longs
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Program

# In a smaller matrix, or one with a shorter side, these kernels gain less than fusing may.
_MIN_ELEMENTS, _MIN_SIDE = 1 << 18, 64
_ROWS_AT_ONCE = 8
# A band of columns has sums that stay in the first-level cache, and rows that are long.
_WIDEST_BAND, _NARROWEST_BAND = 2048, 512
_ALIGNED_COLUMNS = 16
# No column adds more rows than this in turn, so that long ones stay accurate.
_LONGEST_SPAN = 2048


class _Plan(NamedTuple):
    kernel: Program
    items: tuple[int, int]
    # Of the result or, with two axes, of its parts.
    shape: Shape
    sizes: list[np.generic]


def suits(matrix: Tensor) -> bool:
    """Whether `product` can, and should, take this one."""
    return (
        isinstance(matrix, LazyTensor)
        and len(matrix.shape) == 2
        and math.prod(matrix.shape) >= _MIN_ELEMENTS
        and min(matrix.shape) >= _MIN_SIDE
        and matrix.dtype.kind == "f"
        and matrix.storage.node.stored
        and 1 in matrix.layout.strides
        and is_cpu(matrix.device)
    )


def product(matrix: Tensor, vector: Tensor) -> Tensor:
    """Return ``matrix @ vector`` with one axis. `vector` may have further axes of extent 1."""
    assert isinstance(matrix, LazyTensor)
    plan = _plan(matrix.device, matrix.dtype, matrix.layout)
    result = LazyTensor.empty(matrix.device, plan.shape, matrix.dtype)
    inputs = [matrix.storage, vector]
    launch(plan.kernel, plan.items, (1, 1), outputs=[result], inputs=inputs, values=plan.sizes)
    return reduce(table.SUM, result, (0,), False, matrix.dtype) if plan.shape[1:] else result


@lru_cache(1024)
def _plan(device: Device, dtype: DType, layout: Layout) -> _Plan:
    shape, strides, offset = layout
    items = cpu_items(device, math.prod(shape))
    if strides[1] == 1:
        span = _rounded_up(ceil_div(shape[0], items), _ROWS_AT_ONCE)
        sizes = longs(offset, strides[0], *shape, span, 0)
        kernel = program(device, "matvec", "along_rows", dtype, ROWS=str(_ROWS_AT_ONCE))
        return _Plan(kernel, (ceil_div(shape[0], span), 1), shape[:1], sizes)
    (columns, rows), cores = shape, min(items, device._driver.info.compute_units)
    wanted = _rounded_up(ceil_div(columns, _WIDEST_BAND), cores)
    bands = max(1, min(wanted, columns // _NARROWEST_BAND))
    band = _rounded_up(ceil_div(columns, bands), _ALIGNED_COLUMNS)
    # Parts of the rows have sums that are added afterwards, so there are as few as will do.
    span = _rounded_up(ceil_div(rows, cores // math.gcd(cores, bands)), _ROWS_AT_ONCE)
    parts = ceil_div(rows, span := min(span, _LONGEST_SPAN))
    return _Plan(
        program(device, "matvec", "down_columns", dtype, ROWS=str(_ROWS_AT_ONCE)),
        (ceil_div(columns, band), parts),
        (columns,) if parts == 1 else (parts, columns),
        longs(offset, strides[1], rows, columns, span, band),
    )


def _rounded_up(count: int, unit: int) -> int:
    return ceil_div(count, unit) * unit
