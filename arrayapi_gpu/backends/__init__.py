"""Backends: the protocol they speak, and how they are found."""

from arrayapi_gpu.backends.protocol import (
    Backend,
    DeviceInfo,
    Driver,
    KernelDriver,
    NamespaceDriver,
    Program,
)
from arrayapi_gpu.backends.registry import register

__all__ = [
    "Backend",
    "DeviceInfo",
    "Driver",
    "KernelDriver",
    "NamespaceDriver",
    "Program",
    "register",
]
