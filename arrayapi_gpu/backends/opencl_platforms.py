"""Finding OpenCL runtimes, including those that the system's ICD loader does not list."""

import ctypes
from contextlib import suppress

import pyopencl as cl

from arrayapi_gpu.backends.common import intel_cpu_runtime

# Containers often have NVIDIA's driver without the file that announces it.
_NVIDIA_LIBRARIES = ("libnvidia-opencl.so.1", "/usr/local/nvidia/lib64/libnvidia-opencl.so.1")


def platforms() -> list[cl.Platform]:
    found: list[cl.Platform] = []
    # The loader reports an empty list as an error.
    with suppress(cl.LogicError):
        found += cl.get_platforms()
    for path in intel_cpu_runtime():
        found += _platforms_in(ctypes.CDLL(path))
    for path in _NVIDIA_LIBRARIES:
        with suppress(OSError):
            found += _platforms_in(ctypes.CDLL(path))
    return list({platform.int_ptr: platform for platform in found}.values())


def _platforms_in(library: ctypes.CDLL) -> list[cl.Platform]:
    """Ask a vendor's library for its platforms, as the ICD loader would."""
    lookup = library.clGetExtensionFunctionAddress
    lookup.restype = ctypes.c_void_p
    signature = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_uint, ctypes.c_void_p, ctypes.c_void_p)
    handles, count = (ctypes.c_void_p * 8)(), ctypes.c_uint()
    failed = signature(lookup(b"clIcdGetPlatformIDsKHR"))(8, handles, ctypes.byref(count))
    found = () if failed else handles[: count.value]
    return [cl.Platform.from_int_ptr(handle) for handle in found if handle]
