"""Memory that others can reach. While they can, all work that reads or writes it is eager."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._graph import pending, writes
from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._graph.node import Node, stored
from arrayapi_gpu._graph.pending import Storage
from arrayapi_gpu._layout import Layout
from arrayapi_gpu._pointers import HostPtr
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime
from arrayapi_gpu._runtime.pool import Buffer


class Lease:
    """For as long as this lives, a storage's elements stay at `pointer` and are up to date."""

    _buffer: Buffer | None = None

    def __init__(self, storage: Storage) -> None:
        with lock:
            # The holder may write at any time, so pending readers get their values first.
            writes.make_exclusive(storage)
            storage.runtime.driver.synchronize()
            _mark_shared(storage.node)
            self._buffer = storage.node.value
            self.pointer = storage.node.value.pointer

    def __del__(self) -> None:
        if self._buffer is not None:
            self._buffer.sharers -= 1


def _mark_shared(node: Node) -> None:
    node.value.sharers += 1
    node.depth = pending.SHARED


def host_view(storage: Storage, layout: Layout) -> NDArray[Any]:
    """Return a NumPy array on the memory of a device that shares the host's."""
    lease, node = Lease(storage), storage.node
    address = storage.runtime.driver.host_pointer(lease.pointer).address
    memory, dtype = HostPtr(address, lease).as_bytes(node.nbytes), node.form.dtype
    strides = tuple(stride * dtype.itemsize for stride in layout.strides)
    return np.ndarray(layout.shape, dtype, memory, layout.offset * dtype.itemsize, strides)


def element_strides(array: NDArray[Any]) -> tuple[int, ...] | None:
    """Return the strides in elements, or None if they are not whole numbers of them."""
    pairs = zip(array.strides, array.shape, strict=True)
    strides = [stride if extent > 1 else 0 for stride, extent in pairs]
    if any(stride % array.itemsize for stride in strides):
        return None
    return tuple(stride // array.itemsize for stride in strides)


def adopt(runtime: KernelRuntime, array: NDArray[Any]) -> tuple[Node, Layout]:
    """Return a node on the memory of a non-empty array, and where in it the elements are."""
    first, width, strides = HostPtr.of(array), array.itemsize, element_strides(array)
    if strides is None or first.address % width:
        raise ValueError("a kernel device cannot use a misaligned array without a copy")
    low, high = Layout(array.shape, strides, 0).span()
    pointer = runtime.driver.adopt(first + low * width, (high - low + 1) * width)
    # Kernels take whole allocations, so the pointer's offset moves into the layout.
    offset = pointer.offset // width - low
    node = stored(Buffer(pointer + -pointer.offset, 0, None), (offset + high + 1,), array.dtype)
    _mark_shared(node)
    return node, Layout(array.shape, strides, offset)
