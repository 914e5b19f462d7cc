"""Backends: the protocol they speak, and how they are found."""

from arrayapi_gpu.backends.protocol import (
    AddressableMemory,
    Argument,
    Backend,
    Clearing,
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
    "AddressableMemory",
    "Argument",
    "Backend",
    "Clearing",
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
