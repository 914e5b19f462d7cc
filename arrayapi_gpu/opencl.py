"""Exchanging arrays with pyopencl, with no copy. Import this module by name: it loads pyopencl."""

import os
import weakref
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import GPUArray, wrap
from arrayapi_gpu._array.arguments import tensor_argument
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.sharing import Lease
from arrayapi_gpu._pointers import Claim, HostPtr, PtrOrZePtr, ZePtr
from arrayapi_gpu._routines import addressing, transfer
from arrayapi_gpu._runtime.device import Device, DeviceLike, device_or_current, devices, get_device
from arrayapi_gpu.backends.opencl import OpenCLDriver, as_svm
from arrayapi_gpu.backends.signals import resend_interrupt

__all__ = ["from_pyopencl", "get_queue", "to_pyopencl"]


def get_queue(device: DeviceLike | None = None) -> cl.CommandQueue:
    """Return the in-order queue that `device`, by default the current one, runs its work on."""
    target = device_or_current(device)
    if not isinstance(target._driver, OpenCLDriver):
        raise ValueError(f"{target} is not an OpenCL device; use one such as 'opencl:0'")
    return target._driver.queue


class _Loan:
    """Goes with the last view of an export, and ends its lease once their work is done."""

    def __init__(self, lease: Lease) -> None:
        self.queues: set[cl.CommandQueue] = set()
        self.events: list[cl.Event] = []
        weakref.finalize(
            self, self._end, self.queues, self.events, lease, os.getpid()
        ).atexit = False

    @staticmethod
    def _end(
        queues: set[cl.CommandQueue], events: list[cl.Event], lease: Lease, process: int
    ) -> None:
        # A forked child would wait for ever.
        if os.getpid() != process:
            return
        try:
            if events:
                cl.wait_for_events(events)
            for queue in queues:
                queue.finish()
        except KeyboardInterrupt:
            _Loan._end(queues, events, lease, process)
            resend_interrupt()


class _Exported(pyopencl.array.Array):
    """Notes each queue that it or a view is put on. `events` alone would miss what only reads."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.queue is not None and (loan := getattr(self.base_data, "loan", None)):
            loan.queues.add(self.queue)


def to_pyopencl(x: GPUArray, /) -> pyopencl.array.Array:
    """Return a pyopencl array on the memory of `x`, and on its device's queue.

    It keeps that memory alive. Until it and its views go, all work on `x` is eager.
    """
    tensor, queue, width = tensor_argument(x), get_queue(x.device), x.dtype.itemsize
    assert isinstance(tensor, LazyTensor)
    if not x.size:
        return pyopencl.array.Array(queue, x.shape, x.dtype)
    if not tensor.writable:
        raise ValueError("x is read-only, which pyopencl cannot be told; pass a copy")
    lease, layout = Lease(tensor.storage), tensor.layout
    if lease.pointer.allocation is None:
        data = as_svm(lease.pointer, tensor.storage.node.nbytes)
    else:
        data = cl.Buffer.from_int_ptr(lease.pointer.allocation.int_ptr)
    if lease.pointer.base_address is None and lease.buffer.pool is not None:
        # The runtime frees a plain buffer only when every queue is done with it.
        lease.buffer.pool.retire(lease.buffer)
    data.loan = _Loan(lease)
    strides = None if layout.is_dense() else tuple(stride * width for stride in layout.strides)
    return _Exported(
        queue,
        x.shape,
        x.dtype,
        data=data,
        offset=layout.offset * width,
        strides=strides,
        events=data.loan.events,
    )


def from_pyopencl(
    array: pyopencl.array.Array, /, *, device: DeviceLike | None = None, copy: bool = False
) -> GPUArray:
    """Return a `GPUArray` on the memory of a pyopencl array, once that array's work is done.

    A GPU shares memory only within the context of `get_queue`; for any other, pass `copy=True`.
    """
    if not isinstance(array, pyopencl.array.Array):
        raise TypeError(f"array must be a pyopencl array, got {type(array).__name__}")
    data: Any = array.base_data
    dtype, context = dt.as_dtype(array.dtype), array.context
    if dtype != array.dtype or context is None:
        raise ValueError("array must be in native byte order, and have a context")
    target = _device_of(context) if device is None else Device(device)
    if data is None or not array.size:
        return wrap(transfer.upload(np.empty(array.shape, dtype), target))
    queue = array.queue or cl.CommandQueue(context)
    array.finish()
    queue.finish()
    first: PtrOrZePtr[Any]
    if copy:
        whole = np.empty(data.size, np.uint8)
        cl.enqueue_copy(queue, whole, data)
        elements = np.ndarray(array.shape, dtype, whole, array.offset, array.strides)
        return wrap(transfer.upload(elements, target))
    if queue.device.type == cl.device_type.CPU and target._driver.info.shares_host_memory:
        first = HostPtr(_host_address(data, queue))
    elif context == get_queue(target).context:
        first = ZePtr(data.svm_ptr) if isinstance(data, cl.SVMPointer) else ZePtr.into(data)
    else:
        raise ValueError(
            f"{target} cannot use the memory of another OpenCL context; make the array on "
            "arrayapi_gpu.opencl.get_queue(), or pass copy=True"
        )
    first = first.owned_by(Claim((data, context), data.size), target) + array.offset
    return wrap(addressing.wrap(first, array.shape, array.strides, dtype, target, None))


def _host_address(data: Any, queue: cl.CommandQueue) -> int:
    if isinstance(data, cl.SVMPointer):
        return data.svm_ptr
    # A CPU runtime maps a buffer to the bytes that its kernels use.
    address = OpenCLDriver.map(data, queue).address
    queue.finish()
    return address


def _device_of(context: cl.Context) -> Device:
    """Choose the device that has this context or, failing that, this hardware."""
    candidates = [
        (device, driver)
        for device in (get_device(), *devices())
        if isinstance(driver := device._driver, OpenCLDriver) and driver.device in context.devices
    ]
    owning = (device for device, driver in candidates if driver.queue.context == context)
    return next(owning, candidates[0][0] if candidates else get_device())
