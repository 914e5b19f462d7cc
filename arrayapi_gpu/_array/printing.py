"""Printing arrays as NumPy does, fetching only the elements that are shown."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._graph.tensor import Tensor


def as_str(tensor: Tensor) -> str:
    return _elements(tensor) if tensor.shape else str(tensor.to_host())


def as_repr(tensor: Tensor) -> str:
    prefix = "GPUArray("
    text = prefix + _elements(tensor, separator=", ", prefix=prefix, suffix=",") + ","
    hidden = _is_summarized(tensor) or (0 in tensor.shape and len(tensor.shape) > 1)
    extras = f"shape={tensor.shape}, " * hidden + f"dtype={tensor.dtype}, device='{tensor.device}')"
    fits = len(text.rsplit("\n")[-1]) + 1 + len(extras) <= np.get_printoptions()["linewidth"]
    return text + (" " if fits else "\n" + " " * len(prefix)) + extras


def _is_summarized(tensor: Tensor) -> bool:
    return bool(tensor.shape) and math.prod(tensor.shape) > np.get_printoptions()["threshold"]


def _elements(tensor: Tensor, **options: Any) -> str:
    if _is_summarized(tensor):
        return np.array2string(_corners(tensor), threshold=0, **options)
    return np.array2string(tensor.to_host(), **options)


def _corners(tensor: Tensor) -> NDArray[Any]:
    """Return a small array that prints the same: long axes keep their ends, around a filler."""
    edge = np.get_printoptions()["edgeitems"]
    # For each axis, the pieces as (where in the tensor, where in the small array).
    pieces = [
        [(range(edge), slice(edge)), (range(extent - edge, extent), slice(edge + 1, None))]
        if extent > 2 * edge
        else [(range(extent), slice(None))]
        for extent in tensor.shape
    ]
    corners = np.zeros([min(extent, 2 * edge + 1) for extent in tensor.shape], tensor.dtype)
    for corner in itertools.product(*pieces):
        source, target = zip(*corner, strict=True)
        corners[target] = tensor.select(list(source)).to_host()
    return corners
