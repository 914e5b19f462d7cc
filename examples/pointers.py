"""Call a C function, OpenCL's own memcpy, with host and device arguments.

It needs an OpenCL device with shared virtual memory, which the CPU runtimes have.
"""

import ctypes
import sys
from typing import Any

import numpy as np
import pyopencl

import arrayapi_gpu as xp
from arrayapi_gpu.opencl import get_queue
from arrayapi_gpu.pointers import PtrOrZePtr, RefOrZeRef, ZeRefArray, pointer, unsafe_wrap

# Through pyopencl's extension module, the OpenCL library that it links to is reached.
library = ctypes.CDLL("OpenCL.dll" if sys.platform == "win32" else pyopencl._cl.__file__)


def memcpy(target: object, source: object, nbytes: int, argtype: Any) -> None:
    """Call clEnqueueSVMMemcpy, declared to take `argtype` for both of its pointers, and wait."""
    handle, uint = ctypes.c_void_p, ctypes.c_uint
    function = library["clEnqueueSVMMemcpy"]
    function.argtypes = [handle, uint, argtype, argtype, ctypes.c_size_t, uint, handle, handle]
    if status := function(get_queue().int_ptr, True, target, source, nbytes, 0, None, None):
        raise RuntimeError(f"clEnqueueSVMMemcpy failed with status {status}")


def main() -> None:
    floats, one_float = PtrOrZePtr[np.float32], RefOrZeRef[np.float32]
    x = xp.zeros(6, dtype=xp.float32)

    memcpy(x, np.array([1, 2, 3], np.float32), 12, floats)
    memcpy(pointer(x, 3), x, 12, floats)
    print("host to device, then device to device:", x)

    memcpy(ZeRefArray(x, -1), 9.5, 4, one_float)
    result = RefOrZeRef(np.float32(0))
    memcpy(result, ZeRefArray(x, 5), 4, one_float)
    print("a number there and back:", result.value)

    unsafe_wrap(pointer(x) + 8, (2, 2))[...] *= 10
    print("written through a wrapped pointer:", x)

    try:
        memcpy(x, np.arange(3), 12, floats)
    except ctypes.ArgumentError as error:
        print("refused:", error)


if __name__ == "__main__":
    main()
