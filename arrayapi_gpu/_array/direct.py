"""Indexing on a namespace device by NumPy itself, for the keys that mean the same to it.

Each function declines what it cannot do, errors included. `subscript` then parses the key.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph.eager import EagerTensor, safe_to_copy

PLAIN_TYPES = frozenset((int, slice, type(None), type(...)))
_REFUSALS = (IndexError, OverflowError, TypeError, ValueError)


def get(x: EagerTensor, key: tuple[Any, ...]) -> EagerTensor | None:
    """Return ``x[key]``, or None."""
    items = key if PLAIN_TYPES.issuperset(map(type, key)) else _with_arrays(x, key)
    if items is None:
        return None
    try:
        result = x.array[items]
    except _REFUSALS:
        return None
    # NumPy may not check indices that select nothing.
    return x.beside(result, x.dtype) if result.size else None


def put(x: EagerTensor, key: tuple[Any, ...], value: Any) -> bool:
    """Do ``x[key] = value``, or return False having written nothing."""
    is_tensor = type(value) is EagerTensor
    if is_tensor and (value.device is not x.device or value.dtype is not x.dtype):
        return False
    if not is_tensor and type(value) not in dt.PY_SCALARS:
        return False
    try:
        source: Any = value.array if is_tensor else dt.element(value, x.dtype)
        if PLAIN_TYPES.issuperset(map(type, key)):
            target = x.array[key if ... in key else (*key, ...)]
            target[...] = safe_to_copy(source, target) if is_tensor else source
            return True
        if (items := _with_arrays(x, key)) is None or not source.size:
            return False
        for each in (*items, source):
            if type(each) is np.ndarray and not _is_safe_to_scatter(each, x.array):
                return False
        x.array[items] = source
    except _REFUSALS:
        return False
    return True


def _with_arrays(x: EagerTensor, key: tuple[Any, ...]) -> tuple[Any, ...] | None:
    items = []
    for item in key:
        if type(item) is EagerTensor:
            # NumPy takes the highest unsigned integers for negative ones.
            if item.device is not x.device or item.dtype is dt.uint64:
                return None
            item = item.array
        elif type(item) not in PLAIN_TYPES and not _is_list_of_positions(item):
            return None
        items.append(item)
    return tuple(items)


def _is_list_of_positions(item: Any) -> bool:
    return type(item) is list and set(map(type, item)) == {int} and max(item) < 2**63


def _is_safe_to_scatter(operand: NDArray[Any], target: NDArray[Any]) -> bool:
    """NumPy writes in the order of its operands' memory, and may read one that it has changed."""
    strides = operand.strides
    in_order = operand.flags.c_contiguous or (
        strides[-1] > 0 and strides == tuple(sorted(strides, reverse=True))
    )
    return in_order and not np.may_share_memory(operand, target)
