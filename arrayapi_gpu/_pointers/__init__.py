"""Typed pointers and references. They know arrays only by a protocol."""

from arrayapi_gpu._pointers.addresses import HostPtr, PtrOrZePtr, ZePtr

__all__ = ["HostPtr", "PtrOrZePtr", "ZePtr"]
