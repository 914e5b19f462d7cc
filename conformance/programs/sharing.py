"""Rules that let others reach an array's memory, use it behind the array's back, and let go."""

import ctypes
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import arrayapi_gpu as xp
from arrayapi_gpu import testing
from arrayapi_gpu.backends.opencl import OpenCLDriver
from arrayapi_gpu.opencl import from_pyopencl, to_pyopencl
from arrayapi_gpu.pointers import HostPtr, ZePtr, ZeRefArray, pointer, unsafe_wrap
from conformance.programs.arrays import Arrays
from conformance.programs.steps import rule


class Handle(NamedTuple):
    """Another's hold on memory. It alone keeps that alive once the array is forgotten."""

    model: NDArray[Any]
    read: Callable[[], Any]
    write: Callable[[Any], object]
    release: Callable[[], object] = lambda: None


def _on_host(seen: NDArray[Any], model: NDArray[Any]) -> Handle:
    return Handle(model, seen.copy, seen.fill)


def _element(model: NDArray[Any], position: int) -> NDArray[Any]:
    key: Any = (*np.unravel_index(position, model.shape), ...)
    return np.asarray(model[key])


class Sharing(Arrays):
    def __init__(self, device: xp.Device, rng: Random) -> None:
        super().__init__(device, rng)
        self.handles: list[Handle] = []
        self.is_cpu = device._driver.info.shares_host_memory

    def check_all(self) -> None:
        super().check_all()
        for handle in self.handles:
            testing.assert_equal(handle.read(), handle.model)

    def close(self) -> None:
        while self.handles:
            self.handles.pop().release()

    def memcpy(self, target: Any, source: Any, nbytes: int) -> None:
        """Copy as C code would. On a CPU, that does not wait for the device's queue."""
        if self.is_cpu:
            ctypes.memmove(int(target), int(source), nbytes)
        else:
            self.device._driver.copy(target, source, nbytes)

    def through(self, locate: Callable[[], ZePtr[Any]], element: NDArray[Any]) -> Handle:
        def read() -> NDArray[Any]:
            self.memcpy(HostPtr(seen := np.empty_like(element)), locate(), element.nbytes)
            return seen

        def write(value: Any) -> None:
            self.memcpy(locate(), HostPtr(source := np.full_like(element, value)), source.nbytes)

        return Handle(element, read, write)

    @rule()
    def refer(self) -> None:
        ours, model = self.nonempty()
        position = self.between(0, model.size - 1)
        element = _element(model, position)
        if self.maybe("at once"):
            taken = pointer(ours, position)
            self.handles.append(self.through(lambda: taken, element))
        else:
            reference = ZeRefArray(ours, position)
            self.handles.append(self.through(lambda: reference.pointer, element))

    @rule()
    def lock(self) -> None:
        ours, model = self.nonempty()
        if not xp.memory.is_locked(ours):
            first = xp.memory.lock(ours)
            if first.base_address is not None:
                # Only the lock keeps the memory now.
                first = ZePtr(int(first))
            handle = self.through(lambda: first, _element(model, 0))
            self.handles.append(handle._replace(release=partial(xp.memory.unlock, first)))

    @rule()
    def wrap(self) -> None:
        ours, model = self.nonempty()
        first = pointer(ours)
        neighbours = np.minimum(np.eye(model.ndim, dtype=int), np.array(model.shape, int) - 1)
        strides = [pointer(ours, tuple(index)) - first for index in neighbours]
        self.keep(unsafe_wrap(first, model.shape, strides=strides), model)

    @rule(2)
    def exchange(self) -> None:
        ours, model = self.pick()
        how = self.choose("export", "export", "import", "round trip")
        if how == "export" and ours.__dlpack_device__() == (1, 0):
            self.handles.append(_on_host(np.from_dlpack(ours), model))
        elif how == "import" and self.is_cpu:
            theirs, model = model.copy(), model.copy()
            self.keep(xp.from_dlpack(theirs, device=self.device, copy=False), model)
            self.handles.append(_on_host(theirs, model))
        else:
            self.keep(xp.from_dlpack(ours), model)

    @rule()
    def lend(self) -> None:
        if isinstance(self.device._driver, OpenCLDriver):
            ours, model = self.writable(self.nonempty())
            self.keep(from_pyopencl(to_pyopencl(ours), device=self.device), model)

    @rule()
    def unify(self) -> None:
        if self.device.supports_unified:
            ours, model = self.pick()
            shared = xp.memory.empty(model.shape, model.dtype, kind="unified", device=self.device)
            shared[...] = ours
            pair = self.keep(shared, model.copy())
            self.handles.append(_on_host(xp.memory.host_view(shared), pair.model))

    @rule(4)
    def use_handle(self) -> None:
        if not self.handles:
            return
        handle = self.handles[position := self.between(0, len(self.handles) - 1)]
        testing.assert_equal(handle.read(), handle.model)
        if handle.model.flags.writeable and not self.maybe("only read", 3):
            handle.write(value := self.number(handle.model.dtype))
            handle.model[...] = value
        if self.maybe("release"):
            self.handles.pop(position).release()
