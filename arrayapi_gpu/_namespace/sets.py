"""The standard's set functions.

Elements are compared by value, so every NaN is distinct and -0.0 is 0.0. Unique values come in
the order of `sort`, each as it first occurs.
"""

from typing import Any, NamedTuple

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_flag
from arrayapi_gpu._array import (
    GPUArray,
    Operand,
    operands,
    routine_equivalents,
    shortcut,
    tensor_of,
    wrap,
)
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines import sets
from arrayapi_gpu._routines.sets import Groups


class UniqueAllResult(NamedTuple):
    values: GPUArray
    indices: GPUArray[np.int64]
    inverse_indices: GPUArray[np.int64]
    counts: GPUArray[np.int64]


class UniqueCountsResult(NamedTuple):
    values: GPUArray
    counts: GPUArray[np.int64]


class UniqueInverseResult(NamedTuple):
    values: GPUArray
    inverse_indices: GPUArray[np.int64]


@shortcut(routine_equivalents.isin, "biuf")
def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> GPUArray[np.bool_]:
    """Return whether each element of `x1` equals some element of `x2`, or with `invert` none."""
    first, second = operands(x1, x2)
    if isinstance(first, Tensor) and isinstance(second, Tensor):
        found = sets.isin(first, second)
    elif isinstance(first, Tensor):
        found = _equals_scalar(first, second)
    else:
        axes = tuple(range(len(second.shape)))
        found = dispatch.reduce(table.ANY, _equals_scalar(second, first), axes, False, dt.bool_)
    return wrap(dispatch.apply(table.LOGICAL_NOT, found) if as_flag(invert, "invert") else found)


def _equals_scalar(x: Tensor, value: Any) -> Tensor:
    if type(value) is int and x.dtype.kind in "biu":
        limits = np.iinfo(dt.promote((x.dtype, int)))
        if not limits.min <= value <= limits.max:
            return dispatch.full(x.device, x.shape, False, dt.bool_)
    return dispatch.apply(table.EQUAL, x, value)


@shortcut(routine_equivalents.unique(True, True, True), into=UniqueAllResult)
def unique_all(x: GPUArray, /) -> UniqueAllResult:
    """Return the unique values, where each first occurs, which one each element is, and counts."""
    groups = Groups(tensor_of(x), with_order=True)
    parts = groups.values(), groups.first_positions(), groups.inverse(), groups.counts()
    return UniqueAllResult(*map(wrap, parts))


@shortcut(routine_equivalents.unique(False, False, True), into=UniqueCountsResult)
def unique_counts(x: GPUArray, /) -> UniqueCountsResult:
    """Return the unique values, and how often each occurs."""
    groups = Groups(tensor_of(x), with_order=False)
    return UniqueCountsResult(wrap(groups.values()), wrap(groups.counts()))


@shortcut(routine_equivalents.unique(False, True), into=UniqueInverseResult)
def unique_inverse(x: GPUArray, /) -> UniqueInverseResult:
    """Return the unique values, and the positions among them of the elements of `x`."""
    groups = Groups(tensor_of(x), with_order=True)
    return UniqueInverseResult(wrap(groups.values()), wrap(groups.inverse()))


@shortcut(routine_equivalents.unique_values)
def unique_values(x: GPUArray[ScalarT], /) -> GPUArray[ScalarT]:
    """Return the unique values of the flattened array, in ascending order."""
    return wrap(Groups(tensor_of(x), with_order=False).values())
