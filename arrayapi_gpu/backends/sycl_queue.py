"""An in-order SYCL queue that takes plain addresses.

dpctl's Python methods take only whole USM allocations that it has checked, so launches and
copies go through its C interface, on the objects that Python made.
"""

import ctypes
import struct
import sys
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import dpctl

from arrayapi_gpu._errors import DeviceError
from arrayapi_gpu._pointers import ZePtr
from arrayapi_gpu.backends.protocol import Argument

_FILE = "DPCTLSyclInterface.dll" if sys.platform == "win32" else "libDPCTLSyclInterface.so"
_library = ctypes.CDLL(str(Path(dpctl.__file__).with_name(_FILE)))
# From `DPCTLKernelArgType` in dpctl_sycl_enum_types.h.
_POINTER, _WORK_GROUP_MEMORY, _RAW = 10, 12, 13
_NOT_USM = 0


def _function(name: str, result: Any, arity: int) -> Any:
    # Every parameter is a pointer or a size.
    return ctypes.CFUNCTYPE(result, *[ctypes.c_void_p] * arity)((name, _library))


_submit = _function("DPCTLQueue_SubmitNDRange", ctypes.c_void_p, 10)
_memcpy = _function("DPCTLQueue_Memcpy", ctypes.c_void_p, 4)
_delete_event = _function("DPCTLEvent_Delete", None, 1)
_pointer_type = _function("DPCTLUSM_GetPointerType", ctypes.c_int, 2)


class Queue:
    def __init__(self, device: dpctl.SyclDevice) -> None:
        # This takes the platform's default context, which DLPack and dpnp use as well.
        self.native: Any = dpctl.SyclQueue(device, property="in_order")
        self._handle: int = self.native.addressof_ref()
        self._peers: dict[object, dpctl.SyclQueue] = {}

    def follow(self, peer: dpctl.SyclQueue, shared: object) -> None:
        """For as long as `shared` lives, run work only after what `peer` was given earlier."""
        key = object()
        self._peers[key] = peer
        weakref.finalize(shared, self._peers.pop, key)

    def _wait_for_peers(self) -> None:
        for peer in set(self._peers.copy().values()):
            peer.wait()

    def wait(self) -> None:
        if self._peers:
            self._wait_for_peers()
        self.native.wait()

    def is_usm(self, address: int) -> bool:
        return bool(_pointer_type(address, self.native.sycl_context.addressof_ref()) != _NOT_USM)

    def copy(self, target: int, source: int, nbytes: int) -> None:
        if self._peers:
            self._wait_for_peers()
        self._release(_memcpy(self._handle, target, source, nbytes), "a copy")

    def submit(
        self,
        kernel: int,
        global_size: Sequence[int],
        local_size: Sequence[int],
        arguments: Sequence[Argument],
    ) -> None:
        if self._peers:
            self._wait_for_peers()
        values, kinds, kept = [], [], []
        for argument in arguments:
            if isinstance(argument, ZePtr):
                values.append(argument.address)
                kinds.append(_POINTER)
                continue
            if isinstance(argument, bytes):
                kept.append(dpctl.RawKernelArg(argument))
                kinds.append(_RAW)
            else:
                kept.append(dpctl.WorkGroupMemory(argument.nbytes))
                kinds.append(_WORK_GROUP_MEMORY)
            values.append(kept[-1]._ref)
        count, ndim = len(values), len(global_size)
        event = _submit(
            kernel,
            self._handle,
            struct.pack(f"{count}P", *values),
            struct.pack(f"{count}i", *kinds),
            count,
            # SYCL numbers the dimensions the other way round.
            struct.pack(f"{ndim}N", *global_size[::-1]),
            struct.pack(f"{ndim}N", *local_size[::-1]),
            ndim,
            None,
            0,
        )
        self._release(event, "a launch")

    def _release(self, event: int | None, what: str) -> None:
        if event is None:
            raise DeviceError(
                f"{self.native.sycl_device.name} refused {what}; "
                "with DPCTL_VERBOSITY=error, dpctl prints why"
            )
        _delete_event(event)
