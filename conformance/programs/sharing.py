"""Rules that let others reach an array's memory, use it behind the array's back, and let go."""

import ctypes
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule
from numpy.typing import NDArray

import arrayapi_gpu as xp
from arrayapi_gpu.pointers import HostPtr, ZePtr, ZeRefArray, pointer, unsafe_wrap
from conformance.programs.arrays import Arrays, Pair, number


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
    def __init__(self) -> None:
        super().__init__()
        self.handles: list[Handle] = []
        self.is_cpu = self.device._driver.info.shares_host_memory

    def teardown(self) -> None:
        try:
            super().teardown()
            for handle in self.handles:
                self.check_handle(handle)
        finally:
            for handle in self.handles:
                handle.release()

    def check_handle(self, handle: Handle) -> None:
        np.testing.assert_array_equal(handle.read(), handle.model, strict=True)

    def nonempty(self, data: st.DataObject) -> Pair:
        pair = self.pick(data, consume=len(self.pairs) > 1)
        if not pair.model.size:
            self.keep(*(pair := self.fresh(data, (3,), pair.model.dtype)))
        return pair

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

    @rule(data=st.data(), at_once=st.booleans())
    def refer(self, data: st.DataObject, at_once: bool) -> None:
        ours, model = self.nonempty(data)
        position = data.draw(st.integers(0, model.size - 1))
        element = _element(model, position)
        if at_once:
            taken = pointer(ours, position)
            self.handles.append(self.through(lambda: taken, element))
        else:
            reference = ZeRefArray(ours, position)
            self.handles.append(self.through(lambda: reference.pointer, element))

    @rule(data=st.data())
    def lock(self, data: st.DataObject) -> None:
        ours, model = self.nonempty(data)
        if not xp.memory.is_locked(ours):
            first = xp.memory.lock(ours)
            if first.base_address is not None:
                # Only the lock keeps the memory now.
                first = ZePtr(int(first))
            handle = self.through(lambda: first, _element(model, 0))
            self.handles.append(handle._replace(release=partial(xp.memory.unlock, first)))

    @rule(data=st.data())
    def wrap(self, data: st.DataObject) -> None:
        ours, model = self.nonempty(data)
        first = pointer(ours)
        neighbours = np.minimum(np.eye(model.ndim, dtype=int), np.array(model.shape, int) - 1)
        strides = [pointer(ours, tuple(index)) - first for index in neighbours]
        self.keep(unsafe_wrap(first, model.shape, strides=strides), model)

    @rule(data=st.data(), how=st.sampled_from(("export", "export", "import", "round trip")))
    def exchange(self, data: st.DataObject, how: str) -> None:
        ours, model = self.pick(data, consume=len(self.pairs) > 1)
        if how == "export" and ours.__dlpack_device__() == (1, 0):
            self.handles.append(_on_host(np.from_dlpack(ours), model))
        elif how == "import" and self.is_cpu:
            theirs, model = model.copy(), model.copy()
            self.keep(xp.from_dlpack(theirs, device=self.device, copy=False), model)
            self.handles.append(_on_host(theirs, model))
        else:
            self.keep(xp.from_dlpack(ours), model)

    @precondition(lambda self: self.handles)
    @rule(data=st.data(), write=st.sampled_from((True, True, False)), release=st.booleans())
    def use_handle(self, data: st.DataObject, write: bool, release: bool) -> None:
        position = data.draw(st.integers(0, len(self.handles) - 1))
        self.check_handle(handle := self.handles[position])
        if write and handle.model.flags.writeable:
            handle.write(value := number(data.draw, handle.model.dtype))
            handle.model[...] = value
        if release:
            self.handles.pop(position).release()
