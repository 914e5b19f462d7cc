"""OpenCL C to SPIR-V, through the offline compiler that comes with Intel's GPU driver."""

import ctypes
import sys
from collections.abc import Sequence
from functools import cache

from arrayapi_gpu import _forks
from arrayapi_gpu._errors import CompileError, DeviceError

_LIBRARY = "ocloc64.dll" if sys.platform == "win32" else "libocloc.so"
_SOURCE, _LOG = b"kernel.cl", b"stdout.log"
# The library keeps its state in globals.
_lock = _forks.global_lock()


@cache
def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL(_LIBRARY)
    except OSError as error:
        raise DeviceError(
            f"compiling kernels to SPIR-V needs {_LIBRARY}, a part of Intel's GPU driver: install "
            f"intel-opencl-icd (Debian 12, Ubuntu) or intel-ocloc (Intel's packages). {error}"
        ) from error


def to_spirv(source: str, options: str, extensions: Sequence[str]) -> bytes:
    """Compile for any device that has these OpenCL extensions, or raise `CompileError`."""
    enabled = ",".join(f"+{name}" for name in extensions)
    command = [b"ocloc", b"compile", b"-q", b"-spv_only", b"-file", _SOURCE]
    # The translator to SPIR-V ends the process if it meets a prefetch.
    command += [b"-options", f"-cl-std=CL1.2 -D__builtin_prefetch=(void) {options}".encode()]
    command += [b"-internal_options", f"-cl-ext={enabled}".encode()]
    status, files = _invoke(command, source.encode() + b"\0")
    modules = [content for name, content in files.items() if name.endswith(b".spv")]
    if status or not modules:
        log = files.get(_LOG, b"").decode(errors="replace").strip("\0\n")
        raise CompileError(f"ocloc could not build a kernel (status {status}):\n{log}")
    return modules[0]


def _invoke(command: list[bytes], source: bytes) -> tuple[int, dict[bytes, bytes]]:
    """Run a command line on a source in memory. Return its status and the files it made."""
    library, count = _library(), ctypes.c_uint32()
    contents = ctypes.POINTER(ctypes.c_void_p)()
    lengths = ctypes.POINTER(ctypes.c_uint64)()
    names = ctypes.POINTER(ctypes.c_char_p)()
    outputs = [ctypes.byref(each) for each in (count, contents, lengths, names)]
    one = (ctypes.c_char_p(source), ctypes.c_uint64(len(source)), ctypes.c_char_p(_SOURCE))
    sources, headers = (1, *map(ctypes.byref, one)), (0, None, None, None)
    words = (ctypes.c_char_p * len(command))(*command)
    with _lock:
        status = library.oclocInvoke(len(command), words, *sources, *headers, *outputs)
        files = {names[n]: ctypes.string_at(contents[n], lengths[n]) for n in range(count.value)}
        library.oclocFreeOutput(*outputs)
    return status, files
