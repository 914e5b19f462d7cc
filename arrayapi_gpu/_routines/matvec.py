"""A CPU's product of a large stored matrix of real numbers and a vector.

A fused sum reads one row at a time and rounds every product, and takes up to twice as long.
"""

import math

from arrayapi_gpu._graph.dispatch import reduce
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import ceil_div, cpu_items, is_cpu, longs

# In a smaller matrix, or one with a shorter side, these kernels gain less than fusing may.
_MIN_ELEMENTS, _MIN_SIDE = 1 << 18, 64
_ROWS_AT_ONCE = 8
# The sums of this many columns stay in the first-level cache.
_BAND = 2048
# No column adds more rows than this in turn, so that long ones stay accurate.
_LONGEST_SPAN = 2048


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
    device, (shape, strides, offset) = matrix.device, matrix.layout
    along_rows = strides[1] == 1
    (rows, columns), pitch = shape[:: 1 if along_rows else -1], strides[not along_rows]
    items = cpu_items(device, rows * columns)
    if along_rows:
        name, bands, span = "along_rows", 1, ceil_div(rows, items)
    else:
        # Each part's sums are read again, so there are no more of them than the cores need.
        name, bands = "down_columns", ceil_div(columns, _BAND)
        cores = min(items, device._driver.info.compute_units)
        span = min(ceil_div(rows, cores // math.gcd(cores, bands)), _LONGEST_SPAN)
    span = ceil_div(span, _ROWS_AT_ONCE) * _ROWS_AT_ONCE
    parts = ceil_div(rows, span)
    is_whole = along_rows or parts == 1
    result = LazyTensor.empty(device, shape[:1] if is_whole else (parts, columns), matrix.dtype)
    launch(
        program(device, "matvec", name, matrix.dtype, ROWS=str(_ROWS_AT_ONCE), BAND=str(_BAND)),
        (parts, 1) if along_rows else (bands, parts),
        (1, 1),
        outputs=[result],
        inputs=[matrix.storage, vector],
        values=longs(offset, pitch, rows, columns, span),
    )
    return result if is_whole else reduce(table.SUM, result, (0,), False, matrix.dtype)
