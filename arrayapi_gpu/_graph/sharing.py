"""Memory that others can reach. While they can, all work that reads or writes it is eager."""

import weakref
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph import pending, writes
from arrayapi_gpu._graph.executor import evaluate, lock
from arrayapi_gpu._graph.node import Node, stored
from arrayapi_gpu._graph.pending import Storage
from arrayapi_gpu._layout import Layout, Shape
from arrayapi_gpu._pointers import HostPtr, ZePtr
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime
from arrayapi_gpu._runtime.pool import Allocator, Buffer


class Lease:
    """For as long as this lives, a storage's elements stay at `pointer` and are up to date."""

    def __init__(self, storage: Storage) -> None:
        with lock:
            storage.runtime.run_deferred_checks()
            # The holder may write at any time, so pending readers get their values first.
            writes.make_exclusive(storage)
            self.buffer: Buffer = storage.node.value
            self.pointer: ZePtr[Any] = self.buffer.pointer
            storage.node.depth = pending.SHARED
            if self.buffer.leases is None:
                self.buffer.leases = set()
            # Unlike a count and a `__del__`, this holds whatever Ctrl-C or other threads do.
            self.buffer.leases.add(weakref.ref(self, self.buffer.leases.discard))
            # Recording takes no lock, so other threads may have added readers until just now.
            writes.make_exclusive(storage)
            storage.runtime.driver.synchronize()


def give_address(storage: Storage, allocator: Allocator) -> None:
    """Move a storage with no address to memory from `allocator`, unless others hold it in place."""
    runtime = storage.runtime
    with lock:
        evaluate(runtime, [storage.node])
        old = storage.node
        if old.value.pointer.base_address is None and not pending.is_shared(old):
            buffer = runtime.pool.allocate(old.nbytes, allocator)
            runtime.driver.copy(buffer.pointer, old.value.pointer, old.nbytes)
            storage.node = stored(buffer, old.shape, old.form.dtype)


def host_view(storage: Storage, layout: Layout) -> NDArray[Any]:
    """Return a NumPy array on a storage whose memory the host can reach."""
    lease, node, driver = Lease(storage), storage.node, storage.runtime.driver
    pointer = (
        driver.host_pointer(lease.pointer) if driver.info.shares_host_memory else lease.pointer
    )
    memory, dtype = HostPtr(pointer.address, lease).as_bytes(node.nbytes), node.form.dtype
    strides = tuple(stride * dtype.itemsize for stride in layout.strides)
    return np.ndarray(layout.shape, dtype, memory, layout.offset * dtype.itemsize, strides)


def element_strides(array: NDArray[Any]) -> tuple[int, ...] | None:
    """Return the strides in elements, or None if they are not whole numbers of them."""
    return strides_in_elements(array.shape, array.strides, array.itemsize)


def strides_in_elements(shape: Shape, strides: Shape, width: int) -> tuple[int, ...] | None:
    steps = [stride if extent > 1 else 0 for stride, extent in zip(strides, shape, strict=True)]
    return None if any(step % width for step in steps) else tuple(step // width for step in steps)


def adopt(runtime: KernelRuntime, array: NDArray[Any]) -> tuple[Node, Layout]:
    """Return a node on the memory of a non-empty array, and where in it the elements are."""
    first, width, strides = HostPtr.of(array), array.itemsize, element_strides(array)
    if strides is None or first.address % width:
        raise ValueError("a kernel device cannot use a misaligned array without a copy")
    layout = Layout(array.shape, strides, 0)
    low, high = layout.span()
    pointer = runtime.driver.adopt(first + low * width, (high - low + 1) * width)
    return borrow(pointer + -low * width, layout, array.dtype)


def borrow(first: ZePtr[Any], layout: Layout, dtype: DType) -> tuple[Node, Layout]:
    """Like `adopt`, for elements that lie around `first` as `layout`, of offset 0, says."""
    # Kernels take whole allocations, so the pointer's offset moves into the layout.
    layout = layout._replace(offset=first.offset // dtype.itemsize)
    node = stored(Buffer(first - first.offset, 0, None), (layout.span()[1] + 1,), dtype)
    node.depth = pending.SHARED
    return node, layout
