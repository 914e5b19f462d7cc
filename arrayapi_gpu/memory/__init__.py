"""Allocating device, unified, pinned and host memory, and controlling each device's pool."""

from arrayapi_gpu.memory._allocation import allocate, empty, free, host_view
from arrayapi_gpu.memory._locks import is_locked, lock, unlock
from arrayapi_gpu.memory._pools import (
    MemoryInfo,
    gc,
    get_idle_limit,
    get_limit,
    get_step_size,
    info,
    print_info,
    set_idle_limit,
    set_limit,
    set_step_size,
)

__all__ = [
    "MemoryInfo",
    "allocate",
    "empty",
    "free",
    "gc",
    "get_idle_limit",
    "get_limit",
    "get_step_size",
    "host_view",
    "info",
    "is_locked",
    "lock",
    "print_info",
    "set_idle_limit",
    "set_limit",
    "set_step_size",
    "unlock",
]
