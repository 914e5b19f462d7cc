"""Dask arrays whose chunks are `GPUArray`s. It needs the `dask` extra.

Importing this module teaches Dask the type. On a cluster, also register `DevicePlugin`.
"""

import tempfile
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import locket
from dask.array import backends, dispatch, register_chunk_type
from dask.sizeof import sizeof
from dask.utils import parse_bytes
from distributed import WorkerPlugin
from distributed.spill import SpillBuffer

from arrayapi_gpu import memory
from arrayapi_gpu._array import GPUArray, pickling
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._namespace.control import synchronize
from arrayapi_gpu._namespace.transfers import asnumpy
from arrayapi_gpu._runtime.device import Device, DeviceLike, devices, get_device, set_device

__all__ = ["DevicePlugin"]

# The shares of a worker's pool for finished chunks, and for those on their way from other workers.
# Tasks need the rest.
_STORED_SHARE, _ARRIVING_SHARE = 0.5, 0.1


def _stored_size(chunk: GPUArray) -> int:
    # Dask asks this as a task ends, in the task's thread. A chunk that stayed pending would keep
    # its inputs alive unknown to Dask, and be computed by whichever thread first needed it.
    synchronize(chunk)
    return chunk.nbytes


register_chunk_type(GPUArray)
sizeof.register(GPUArray, _stored_size)
dispatch.percentile_lookup.register(GPUArray, backends.percentile)
dispatch.to_numpy_dispatch.register(GPUArray, asnumpy)


class DevicePlugin(WorkerPlugin):  # type: ignore[misc]
    """Give each worker its own device, on which it keeps every array that it makes or receives.

    The workers of a machine take `devices` in turn, and share them only if there are too few. The
    default is every device of the same kind and runtime as that machine's default device.
    `memory_limit`, in bytes or as text like ``"4 GiB"``, bounds each worker's memory pool.
    Chunks beyond half of the pool's limit are spilled to disk.
    """

    name = "arrayapi_gpu"

    def __init__(
        self, devices: Sequence[DeviceLike] | None = None, memory_limit: int | str | None = None
    ) -> None:
        if isinstance(devices, str | Device):
            devices = [devices]
        # As names, since the workers' machines may have devices that this one lacks.
        self._names = None if devices is None else [str(each) for each in devices]
        if self._names == []:
            raise ValueError("devices must name at least one device")
        self._limit = None if memory_limit is None else parse_bytes(memory_limit)
        self._token = uuid.uuid4().hex

    def setup(self, worker: Any) -> None:
        self._data = worker.data
        with ExitStack() as undo:
            choices = [Device(name) for name in self._names] if self._names else _alike()
            device = choices[self._take_turn(undo) % len(choices)]
            undo.callback(set_device, get_device())
            set_device(device)
            undo.callback(setattr, pickling, "to_current_device", pickling.to_current_device)
            pickling.to_current_device = True
            self._bound_memory(worker, device, undo)
            self._undo = undo.pop_all()

    def teardown(self, worker: Any) -> None:
        self._undo.close()

    def transition(self, key: Any, start: str, finish: str, **details: Any) -> None:
        # A thin slice, such as a stencil's border, would keep its whole chunk from being freed.
        if finish == "memory" and _pins_more_than_itself(chunk := self._data.get(key)):
            self._data[key] = chunk.copy()

    def _take_turn(self, undo: ExitStack) -> int:
        """Hold the lowest number that is free on this machine. A worker's death frees its own."""
        turn = 0
        while True:
            path = Path(tempfile.gettempdir(), f"arrayapi_gpu-{self._token}-{turn}.lock")
            with suppress(locket.LockError):
                undo.enter_context(locket.lock_file(path, timeout=0))
                undo.callback(path.unlink, missing_ok=True)
                return turn
            turn += 1

    def _bound_memory(self, worker: Any, device: Device, undo: ExitStack) -> None:
        if device._runtime is None:
            # Such arrays are not in a pool, and Dask's own limit sees them.
            return
        if self._limit is not None:
            undo.callback(memory.set_limit, memory.get_limit(device), device)
            memory.set_limit(self._limit, device)
        limit = memory.get_limit(device)
        if isinstance(worker.data, SpillBuffer):
            _lower(worker.data, "n", _STORED_SHARE * limit, undo)
        _lower(worker.state, "transfer_incoming_bytes_limit", _ARRIVING_SHARE * limit, undo)


def _lower(owner: Any, name: str, bound: float, undo: ExitStack) -> None:
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, min(bound, getattr(owner, name)))


def _alike() -> list[Device]:
    """List the devices like the current one. Other runtimes may offer the same hardware again."""

    def kind(device: Device) -> tuple[str, ...]:
        return device.backend, device.platform, device._driver.info.kind

    return [device for device in devices() if kind(device) == kind(get_device())]


def _pins_more_than_itself(chunk: Any) -> bool:
    tensor = chunk._tensor if isinstance(chunk, GPUArray) else None
    return isinstance(tensor, LazyTensor) and tensor.storage.node.nbytes >= 2 * chunk.nbytes > 0
