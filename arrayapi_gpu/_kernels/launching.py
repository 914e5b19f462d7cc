"""Queueing a user's kernel in order with the pending expressions on its arrays."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from arrayapi_gpu._errors import DeviceError
from arrayapi_gpu._graph import pending, writes
from arrayapi_gpu._graph.executor import evaluate, lock
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.snapshot import has_no_readers
from arrayapi_gpu._graph.tensor import READ_ONLY, Tensor
from arrayapi_gpu._kernels.geometry import Geometry
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Argument, Program


@lru_cache(1024)
def build(device: Device, source: str, name: str) -> Program:
    if device._runtime is None:
        raise DeviceError(f"{device} cannot run OpenCL C; a function under @kernel runs anywhere")
    with lock:
        return device._runtime.build(source, name)


def check_writable(kernel: str, name: str, tensor: Tensor, is_copy: bool) -> None:
    if is_copy:
        raise TypeError(
            f"{kernel} writes to {name}, so that must be a GPUArray; "
            "writes to a copy of host data would be lost"
        )
    if not tensor.writable:
        raise ValueError(f"argument {name} of {kernel}: {READ_ONLY}")


def check_local_memory(kernel: str, nbytes: int, device: Device) -> None:
    if nbytes > (limit := device._driver.info.local_memory_bytes):
        raise ValueError(
            f"{kernel} needs {nbytes:,} bytes of local memory, and {device} has {limit:,}"
        )


def check_group(kernel: str, geometry: Geometry, limit: int, device: Device) -> None:
    if geometry.items > limit:
        raise ValueError(
            f"workgroupsize has {geometry.items} work-items; for {kernel} on {device} "
            f"the most is {limit}"
        )


def buffers(tensors: Sequence[LazyTensor], written: Iterable[int]) -> tuple[list[Argument], bool]:
    """Return pointers to the tensors' storages, and whether others can reach any. Hold `lock`."""
    storages = [tensor.base or tensor for tensor in tensors]
    for storage in storages:
        if not storage.node.stored:
            evaluate(storage.runtime, [each.node for each in storages])
    # This may move a storage, and another argument may be a view of the same one.
    for position in written:
        if not has_no_readers(storages[position], None):
            writes.make_exclusive(storages[position])
    pointers, is_shared = [], False
    for storage in storages:
        pointers.append(storage.node.value.pointer)
        is_shared = is_shared or pending.is_shared(storage.node)
    return pointers, is_shared
