"""What the drivers that run OpenCL C have in common, whichever library they go through."""

import atexit
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from importlib import metadata

from arrayapi_gpu import _forks
from arrayapi_gpu._errors import CompileError
from arrayapi_gpu.backends.protocol import DeviceInfo

# That of the widest vector. CPU runtimes use host memory in place only if it is aligned so.
ALIGNMENT = 128
# The share of the last-level cache that a core can count on where others use it too.
CACHE_PER_CORE = 16 << 20
# A program that never reads a result would otherwise grow the queue without limit.
_MAX_QUEUED = 1024
# What `double` and a floating literal with no `f` look like outside comments.
_DOUBLE = re.compile(r"\bdouble\d*\b|(?<![\w.])(\d+\.\d*|\.\d+|\d+(?=e))(e[-+]?\d+)?(?![\w.])")
# Comments, and what is written for devices that have doubles.
_NOT_COMPILED = re.compile(r"//.*|#ifdef HAS_DOUBLES\n[^#]*")
_INTEL_LIBRARIES = ("libintelocl.so", "intelocl64.dll")


class QueueGuard:
    """Keeps a device's queue short, out of forked children, and empty at exit."""

    def __init__(self) -> None:
        self._process = os.getpid()
        self.check_process: Callable[[], None] = partial(_forks.check_process, self._process)
        self._queued = 0
        self._finish: Callable[[], object] | None = None

    def watch(self, finish: Callable[[], object]) -> None:
        """Take note of a new queue, by the function that waits for it."""
        if self._finish is None:
            # Runtimes crash if the process exits with kernels in flight.
            atexit.register(self.drain)
        self._finish = finish

    def count_launch(self) -> None:
        self._queued += 1
        if self._queued >= _MAX_QUEUED:
            self.drain()

    def wait(self) -> None:
        self.check_process()
        if self._finish is not None:
            self._finish()
            self._queued = 0

    def drain(self) -> None:
        """Like `wait`, but do nothing in a forked child."""
        if os.getpid() == self._process:
            self.wait()


def check_doubles(source: str, info: DeviceInfo) -> None:
    # Where the device has doubles after all, its compiler would let them through.
    if not info.supports_float64 and (found := _DOUBLE.search(_NOT_COMPILED.sub("", source))):
        raise CompileError(f"{found[0]!r} needs float64, which {info.name} lacks")


def intel_cpu_runtime() -> Iterator[str]:
    """Locate the `cpu` extra's library. Its own ICD file holds a placeholder for a path."""
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("intel-opencl-rt") or ():
            if file.name in _INTEL_LIBRARIES:
                yield str(file.locate())
