"""Stable sorting along an axis. NaN counts as the highest value."""

import math
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.dispatch import apply, full, positions, reduce, reshape
from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._indexing import along
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines import host_sort
from arrayapi_gpu._routines.counting_sort import countable_values, counting_sort
from arrayapi_gpu._routines.gather import gather
from arrayapi_gpu._routines.launching import read_in_place
from arrayapi_gpu._routines.merge_sort import merge_sort
from arrayapi_gpu._routines.partition import is_cpu

# Sorting this many elements takes many times as long as reading back whether it is needed.
_WORTH_CHECKING = 1 << 18
_GLANCE = 64


def sort(x: Tensor, axis: int, *, descending: bool = False) -> Tensor:
    if 0 in x.shape or x.shape[axis] == 1:
        return x.astype(x.dtype)
    return _along(_sort_rows, x, axis, descending, x.dtype)


def argsort(x: Tensor, axis: int, *, descending: bool = False) -> Tensor:
    if 0 in x.shape or x.shape[axis] == 1:
        return full(x.device, x.shape, 0, dt.int64)
    order = _along(_argsort_rows, x, axis, descending, dt.int64)
    return apply(table.SUBTRACT, x.shape[axis] - 1, order) if descending else order


def sort_with_order(x: Tensor) -> tuple[Tensor, Tensor]:
    """Return both `sort` and `argsort` of a vector, for the price of one."""
    if is_cpu(x.device) or 0 in x.shape:
        order = argsort(x, 0)
        return gather(x, 0, [order]), order
    ordered, order = merge_sort(reshape(x, (1, *x.shape)), with_order=True)
    return reshape(ordered, x.shape), reshape(order, x.shape)


def _sort_rows(x: Tensor) -> Tensor:
    if not is_cpu(x.device):
        return merge_sort(x, with_order=False)[0]
    if values := countable_values(x):
        return counting_sort(x, values, positions=False)
    return x.astype(x.dtype) if _ascends(x) else host_sort.sort_rows(x)


def _argsort_rows(x: Tensor) -> Tensor:
    if not is_cpu(x.device):
        return merge_sort(x, with_order=True)[1]
    if values := countable_values(x):
        return counting_sort(x, values, positions=True)
    if _ascends(x):
        return positions(x.device, x.shape, 1).broadcast_to(x.shape).astype(dt.int64)
    return host_sort.argsort_rows(x)


def _ascends(x: Tensor) -> bool:
    """Whether the rows of a large matrix are sorted already, as they often are."""
    if x.dtype.kind == "c" or math.prod(x.shape) < _WORTH_CHECKING:
        return False
    rows, columns = map(range, x.shape)
    # A glance at the start rules out most arrays, with no kernel.
    is_stored = not isinstance(x, LazyTensor) or x.storage.node.stored
    if is_stored and read_in_place(_falls, x.select([0, columns[:_GLANCE]])):
        return False
    rises = apply(table.LESS_EQUAL, x.select([rows, columns[:-1]]), x.select([rows, columns[1:]]))
    return bool(reduce(table.ALL, rises, (0, 1), False, dt.bool_).to_host())


def _falls(row: NDArray[Any]) -> bool:
    return bool((row[1:] < row[:-1]).any())


def _along(
    on_rows: Callable[[Tensor], Tensor], x: Tensor, axis: int, descending: bool, dtype: DType
) -> Tensor:
    """Apply a function of a matrix's rows along `axis`, from the far end if `descending`."""
    last, length = len(x.shape) - 1, x.shape[axis]
    # Reversing before and after an ascending sort keeps ties in their order.
    direction = range(length)[:: -1 if descending else 1]
    x = x.select(along(x.shape, axis, direction))
    x = x.permute((*range(axis), *range(axis + 1, last + 1), axis))
    result = reshape(on_rows(reshape(x, (math.prod(x.shape[:-1]), length))), x.shape)
    result = result.permute((*range(axis), last, *range(axis, last)))
    result = result.select(along(result.shape, axis, direction))
    # Other libraries refuse negative strides, and kernels are fastest on C order.
    keep = not descending and (axis == last or isinstance(result, EagerTensor))
    return result if keep and result.dtype is dtype else result.astype(dtype)
