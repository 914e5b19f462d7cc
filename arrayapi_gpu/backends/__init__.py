"""Backends: the protocol they speak, and how they are found."""

from arrayapi_gpu.backends.protocol import (
    Argument,
    Backend,
    DeviceInfo,
    Driver,
    KernelDriver,
    LocalMemory,
    NamespaceDriver,
    PinnedMemory,
    Prioritized,
    Priority,
    Program,
    UnifiedMemory,
)
from arrayapi_gpu.backends.registry import register

__all__ = [
    "Argument",
    "Backend",
    "DeviceInfo",
    "Driver",
    "KernelDriver",
    "LocalMemory",
    "NamespaceDriver",
    "PinnedMemory",
    "Prioritized",
    "Priority",
    "Program",
    "UnifiedMemory",
    "register",
]
