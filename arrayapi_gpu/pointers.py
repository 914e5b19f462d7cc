"""Typed pointers. Host and device addresses are different types, so they cannot be mixed up."""

from arrayapi_gpu._pointers import HostPtr, PtrOrZePtr, ZePtr

__all__ = ["HostPtr", "PtrOrZePtr", "ZePtr"]
