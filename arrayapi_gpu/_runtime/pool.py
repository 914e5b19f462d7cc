"""A bounded pool of device memory. Fresh pages cost more than most kernels do."""

import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from arrayapi_gpu._codegen import PADDING
from arrayapi_gpu._pointers import ZePtr
from arrayapi_gpu.backends import Driver

_SMALLEST = 256
# A pool keeps at most this share of the device's memory, and this many blocks.
_IDLE_SHARE = 8
_MAX_IDLE_BLOCKS = 4096


class Buffer:
    """Device memory, which goes back to where it came from with its last reference.

    A `pool` of None marks another library's memory, which has no padding after it.
    """

    __slots__ = ("capacity", "pointer", "pool", "sharers")

    def __init__(self, pointer: ZePtr[Any], capacity: int, pool: "Pool | None") -> None:
        self.pointer = pointer
        self.capacity = capacity
        self.pool = pool
        # How many others can reach the memory directly.
        self.sharers = 0

    # Bound now, because this module's globals may be gone when the last buffers die.
    def __del__(self, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        if self.pool is not None and not exiting():
            self.pool.release(self.pointer, self.capacity)


class Pool:
    """Reuse needs no wait: a device runs its work in order, so the last user comes first."""

    def __init__(self, driver: Driver) -> None:
        self.limit = driver.info.memory_bytes // _IDLE_SHARE
        self.bytes_in_use = 0
        self.bytes_idle = 0
        self._driver = driver
        self._idle_blocks = 0
        # By capacity, least recently released first.
        self._idle: dict[int, list[ZePtr[Any]]] = {}
        self._released: deque[tuple[ZePtr[Any], int]] = deque()
        self._lock = threading.Lock()

    def allocate(self, nbytes: int) -> Buffer:
        # Eight capacities per power of two waste an eighth at most.
        grain = max(_SMALLEST, 1 << max(nbytes.bit_length() - 4, 0))
        capacity = -(-nbytes // grain) * grain or grain
        with self._lock:
            if self._released:
                self._shelve_released()
            pointer = self._take(capacity) if capacity in self._idle else self._fresh(capacity)
            self.bytes_in_use += capacity
        return Buffer(pointer, capacity, self)

    def release(self, pointer: ZePtr[Any], capacity: int) -> None:
        self._released.append((pointer, capacity))
        # The collector may call this in the middle of `allocate`, so it must not wait.
        if self._lock.acquire(blocking=False):
            try:
                self._shelve_released()
            finally:
                self._lock.release()

    def _shelve_released(self) -> None:
        while self._released:
            pointer, capacity = self._released.popleft()
            shelf = self._idle[capacity] = self._idle.pop(capacity, [])
            shelf.append(pointer)
            self.bytes_in_use -= capacity
            self.bytes_idle += capacity
            self._idle_blocks += 1
        self._trim(self.limit)

    def _take(self, capacity: int) -> ZePtr[Any]:
        pointer = self._idle[capacity].pop()
        if not self._idle[capacity]:
            del self._idle[capacity]
        self.bytes_idle -= capacity
        self._idle_blocks -= 1
        return pointer

    def _trim(self, limit: int) -> None:
        while self._idle and (self.bytes_idle > limit or self._idle_blocks > _MAX_IDLE_BLOCKS):
            self._driver.free(self._take(next(iter(self._idle))))

    def _fresh(self, capacity: int) -> ZePtr[Any]:
        # Runtimes over-commit silently, so the total is checked here.
        room = self._driver.info.memory_bytes - self.bytes_in_use - capacity
        for idle_limit in (room, 0) if room >= 0 else ():
            self._trim(idle_limit)
            try:
                return self._driver.allocate(capacity + PADDING)
            except MemoryError:
                continue
        raise MemoryError(
            f"{self._driver.info.name} cannot allocate {capacity:,} bytes: "
            f"{self.bytes_in_use:,} of its {self._driver.info.memory_bytes:,} are in use"
        )
