"""Printing arrays as NumPy does, fetching only the elements that are shown."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Layout, Shape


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
    if isinstance(tensor, LazyTensor) and _is_summarized(tensor):
        return np.array2string(_corners(tensor), threshold=0, **options)
    return np.array2string(tensor.to_host(share=not isinstance(tensor, LazyTensor)), **options)


def _corners(tensor: LazyTensor) -> NDArray[Any]:
    """Return a small array that prints the same: long axes keep their ends, around a filler."""
    # NumPy shows the last element even with none asked for.
    edge = max(np.get_printoptions()["edgeitems"], 1)
    corners = np.zeros([min(extent, 2 * edge + 1) for extent in tensor.shape], tensor.dtype)
    shape, steps = _ends(corners.shape, corners.strides, edge)
    shown = Layout(*_ends(tensor.shape, tensor.layout.strides, edge), tensor.layout.offset)
    as_strided(corners, shape, steps)[...] = tensor.view(shown).to_host()
    return corners


def _ends(shape: Shape, strides: Shape, edge: int) -> tuple[Shape, Shape]:
    """View just the ends of long axes. Each becomes two: which end, and the place in it."""
    axes = []
    for extent, stride in zip(shape, strides, strict=True):
        is_long = extent > 2 * edge
        axes += [(2, (extent - edge) * stride), (edge, stride)] if is_long else [(extent, stride)]
    kept = [axis for axis in axes if axis[0] != 1]
    return tuple(extent for extent, _ in kept), tuple(stride for _, stride in kept)
