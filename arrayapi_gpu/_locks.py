"""Locks that Ctrl-C cannot leave held."""

import sys
from typing import Any, TypeVar, cast

L = TypeVar("L")


class _Guarded:
    # Slots keep these the lock's own C methods, which no signal interrupts.
    __slots__ = ("__exit__", "_at_fork_reinit", "_lock", "locked")

    def __init__(self, lock: Any) -> None:
        self._lock, self.__exit__ = lock, lock.__exit__
        self._at_fork_reinit, self.locked = getattr(lock, "_at_fork_reinit", None), lock.locked

    def __enter__(self) -> None:
        taken: list[bool] = []
        try:
            # One call into C both takes the lock and notes that it has.
            taken.extend(map(self._lock.acquire, (True,)))
        except BaseException:
            if taken:
                self._lock.release()
            raise


def guarded(lock: L) -> L:
    """Return `lock`, for use in `with` statements."""
    # That version runs signal handlers between a C `__enter__` and its block, which never exits.
    return cast(L, _Guarded(lock)) if sys.version_info[:2] == (3, 14) else lock
