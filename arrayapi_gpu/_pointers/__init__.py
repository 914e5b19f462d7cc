"""Typed pointers and references. They know arrays only by a protocol."""

from arrayapi_gpu._pointers.claims import Claim
from arrayapi_gpu._pointers.kinds import (
    ZE_NULL,
    HostPtr,
    HostRef,
    PtrOrZePtr,
    RefOrZeRef,
    ZePtr,
    ZeRef,
    ZeRefArray,
    ZeRefs,
)

__all__ = [
    "ZE_NULL",
    "Claim",
    "HostPtr",
    "HostRef",
    "PtrOrZePtr",
    "RefOrZeRef",
    "ZePtr",
    "ZeRef",
    "ZeRefArray",
    "ZeRefs",
]
