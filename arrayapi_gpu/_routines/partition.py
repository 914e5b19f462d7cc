"""Dividing a routine's work among work-items, and finding its operands' elements."""

import math
from typing import NamedTuple

import numpy as np

from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Layout
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Program

# The size of the kernels' arrays in local memory.
MAX_GROUP = 256
# Fewer elements than this are not worth waking another core for.
CPU_GRAIN = 1 << 15
_ITEMS_PER_CORE = 4
# Kernels that only move elements need a variant for each width, not for each dtype.
MOVED_AS = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "ulong2"}


class Grid(NamedTuple):
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    tasks_per_item: int


def ceil_div(count: int, divisor: int) -> int:
    return -(-count // divisor)


def is_cpu(device: Device) -> bool:
    return device._driver.info.shares_host_memory


def cpu_items(device: Device, elements: int) -> int:
    """Choose how many work-items share this many elements on a CPU."""
    return max(1, min(elements // CPU_GRAIN, _ITEMS_PER_CORE * device._driver.info.compute_units))


def spread(kernel: Program, device: Device, tasks: int, elements_each: int = 1) -> Grid:
    """Give each of a CPU's few work-items a run of tasks, and each of a GPU's just one."""
    if is_cpu(device):
        run = ceil_div(tasks, cpu_items(device, tasks * elements_each))
        return Grid((ceil_div(tasks, run),), (1,), run)
    group = min(kernel.max_group_size, MAX_GROUP)
    return Grid((ceil_div(tasks, group) * group,), (group,), 1)


def longs(*values: int) -> list[np.generic]:
    return list(map(np.int64, values))


def strided(x: Tensor) -> tuple[LazyTensor, Layout]:
    """Return a storage to pass to a kernel, and where in it the elements of `x` are."""
    assert isinstance(x, LazyTensor)
    storage = x.storage
    if not storage.node.stored and math.prod(x.shape) < math.prod(storage.shape):
        # Only the part that is looked at need be computed.
        x = storage = x.astype(x.dtype)
    return storage, x.layout


def dense(x: Tensor) -> Tensor:
    """Return `x`, or a copy if every launch that read it would have to make one."""
    assert isinstance(x, LazyTensor)
    return x if x.layout == Layout.dense(x.shape) else x.astype(x.dtype)
