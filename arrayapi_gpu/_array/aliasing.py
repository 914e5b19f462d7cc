"""Questions about where a tensor's elements lie, answered without reading any."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from arrayapi_gpu._graph import pending
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor

_ANCHOR = np.empty(1, np.complex128)


def is_contiguous(tensor: Tensor) -> bool:
    if isinstance(tensor, LazyTensor):
        return tensor.layout.is_dense()
    return tensor.to_host(share=True).flags.c_contiguous


def overlap(
    test: Callable[..., bool], first: Tensor | NDArray[Any], second: Tensor | NDArray[Any]
) -> bool:
    """Apply `test`, one of NumPy's two that look for shared memory."""
    (space, left), (other_space, right) = _footprint(first), _footprint(second)
    return space is other_space and test(left, right)


def _footprint(x: Tensor | NDArray[Any]) -> tuple[object, NDArray[Any]]:
    """Return an address space (None is the host's), and an array with the addresses of `x` in it.

    Outside the host's, that array's elements do not exist and must not be read.
    """
    if not isinstance(x, LazyTensor):
        return None, x.to_host(share=True) if isinstance(x, Tensor) else x
    space, start, width = x.storage, 0, x.dtype.itemsize
    if pending.is_shared(space.node):
        if x.runtime.driver.info.shares_host_memory:
            return None, x.to_host(share=True)
        pointer = space.node.value.pointer
        space, start = pointer.allocation, pointer.offset
    shape, strides, offset = x.layout
    steps = (start + offset * width, *(stride * width for stride in strides))
    return space, as_strided(_ANCHOR.view(x.dtype), (2, *shape), steps)[1, ...]
