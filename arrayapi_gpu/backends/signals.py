"""Making sure that signals reach the program."""

import _thread
import ctypes
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Room for any system's `struct sigaction`, which starts with the handler.
_Action = ctypes.c_size_t * 32
_SIGNALS = range(1, 32) if os.name == "posix" else ()
_libc = ctypes.CDLL(None) if _SIGNALS else None


def _exchange(number: int, action: object = None) -> ctypes.Array[ctypes.c_size_t]:
    # The `signal` module works only in the main thread, and cannot see handlers written in C.
    assert _libc is not None
    _libc.sigaction(number, action, previous := _Action())
    return previous


@contextmanager
def keeping_signal_handlers() -> Iterator[None]:
    """Put back the handlers that C code replaces in this block, as runtimes built on LLVM do."""
    saved = [(number, _exchange(number), signal.getsignal(number)) for number in _SIGNALS]
    try:
        yield
    finally:
        for number, action, in_python in saved:
            # PoCL's handler saves the process from a kernel's integer division by zero.
            useful = number == signal.SIGFPE and not action[0]
            # The main thread may have set a new handler meanwhile.
            untouched = signal.getsignal(number) is in_python
            if untouched and not useful and _exchange(number)[0] != action[0]:
                _exchange(number, action)


def resend_interrupt() -> None:
    """Press Ctrl-C again in a moment. For finalizers, whose exceptions Python ignores."""
    threading.Timer(0.01, _thread.interrupt_main).start()
