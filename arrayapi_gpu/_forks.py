"""What a forked child may do: anything but use a device that its parent had found."""

import os
import threading
from collections.abc import Callable

from arrayapi_gpu._errors import DeviceError
from arrayapi_gpu._locks import guarded


def in_every_child(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=action)


def global_lock() -> "threading.RLock":
    """Return a lock that a child finds free, even if another thread held it at the fork."""
    lock = guarded(threading.RLock())
    in_every_child(lambda: lock._at_fork_reinit())  # type: ignore[attr-defined]
    return lock


def check_process(owner: int) -> None:
    # A runtime's threads do not survive a fork, so the child would wait for ever.
    if os.getpid() != owner:
        raise DeviceError(
            "a device cannot be used after fork; start processes with the 'spawn' method"
        )
