"""A bounded pool of device memory. Fresh pages cost more than most kernels do."""

import gc
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeAlias

from arrayapi_gpu import _forks
from arrayapi_gpu._codegen import PADDING
from arrayapi_gpu._locks import guarded
from arrayapi_gpu._pointers import ZePtr
from arrayapi_gpu.backends import Driver
from arrayapi_gpu.backends.signals import resend_interrupt

Allocator: TypeAlias = Callable[[int], ZePtr[Any]]

_STEP_SIZE = 256
# A pool keeps at most this share of the device's memory, and this many blocks.
_IDLE_SHARE = 8
_MAX_IDLE_BLOCKS = 4096


class Buffer:
    """Device memory, which goes back to where it came from with its last reference.

    A `pool` of None marks another library's memory, which has no padding after it.
    """

    __slots__ = ("__weakref__", "capacity", "leases", "pointer", "pool")

    def __init__(self, pointer: ZePtr[Any], capacity: int, pool: "Pool | None") -> None:
        self.pointer = pointer
        self.capacity = capacity
        self.pool = pool
        self.leases: set[weakref.ref[Any]] | None = None

    @property
    def sharers(self) -> int:
        """How many others can reach the memory directly."""
        return len(self.leases or ()) + (self.pool is None)


class _Block:
    __slots__ = ("capacity", "pointer", "shelf", "watch")

    watch: weakref.ref[Buffer]

    def __init__(self, pointer: ZePtr[Any], capacity: int, shelf: Hashable) -> None:
        self.pointer, self.capacity = pointer, capacity
        # The key that blocks of its size and kind wait under, or None if it is not for reuse.
        self.shelf = shelf


class Usage(NamedTuple):
    bytes_allocated: int
    buffers_allocated: int
    bytes_in_use: int
    buffers_in_use: int


class Pool:
    """Reuse needs no wait: a device runs its work in order, so the last user comes first.

    Ctrl-C can strike between any two statements. So all that counts is `_blocks`, and which of
    them have a live buffer in `_lent`; after a change that was cut short, the rest is rebuilt.
    """

    def __init__(self, driver: Driver) -> None:
        self.step_size = _STEP_SIZE
        # The most for all blocks together, and for the idle ones.
        self.limit = driver.info.memory_bytes
        self.idle_limit = self.limit // _IDLE_SHARE
        self.was_used = False
        self._driver = driver
        self._largest = driver.info.max_allocation_bytes - PADDING
        self._blocks: set[_Block] = set()
        self._lent: dict[weakref.ref[Buffer], _Block] = {}
        self._returned: deque[weakref.ref[Buffer]] = deque()
        # Least recently returned first.
        self._idle: dict[Hashable, list[_Block]] = {}
        self._bytes = self._bytes_lent = 0
        self._freeing: _Block | None = None
        self._changing = False
        self._lock = guarded(threading.Lock())
        _forks.in_every_child(self._lock._at_fork_reinit)  # type: ignore[attr-defined]
        # The thread that took the lock last, and what it allocated while it was holding it.
        self._holder = threading.get_ident()
        self._unlisted: list[Buffer] = []

    @property
    def bytes_in_use(self) -> int:
        if self._returned or self._changing or self._unlisted:
            self._tidy()
        return self._bytes_lent

    @property
    def bytes_idle(self) -> int:
        in_use = self.bytes_in_use
        return self._bytes - in_use

    def usage(self) -> Usage:
        self._tidy()
        return Usage(self._bytes, len(self._blocks), self._bytes_lent, len(self._lent))

    def allocate(self, nbytes: int, allocator: Allocator | None = None) -> Buffer:
        """Return memory from the driver's `allocate`, or from another of its allocators."""
        # Eight capacities per power of two waste an eighth at most.
        grain, step = 1 << max(nbytes.bit_length() - 4, 0), self.step_size
        capacity = -(-nbytes // grain * grain // step) * step or step
        if capacity > self._largest:
            capacity = nbytes
        if (buffer := self._lend(capacity, allocator)) is None:
            # Arrays in reference cycles may hold what is missing.
            gc.collect()
            if (buffer := self._lend(capacity, allocator)) is None:
                raise MemoryError(self._shortage(nbytes))
        return buffer

    def retire(self, buffer: Buffer) -> None:
        """Have `buffer` go back to the driver, rather than be reused."""
        if block := self._lent.get(weakref.ref(buffer)):
            block.shelf = None

    def trim(self, idle_bytes: int) -> None:
        """Free idle blocks until this much is left at most."""
        if not self._is_reentered():
            with self._lock:
                self._begin()
                self._trim(idle_bytes)
                self._changing = False

    def _is_reentered(self) -> bool:
        """Whether this is a signal handler or a finalizer, run in the middle of a change."""
        return self._lock.locked() and self._holder == threading.get_ident()

    def _lend(self, capacity: int, allocator: Allocator | None) -> Buffer | None:
        if self._lock.locked() and self._is_reentered():
            fresh = (allocator or self._driver.allocate)(capacity + PADDING)
            self._unlisted.append(buffer := Buffer(fresh, capacity, self))
            return buffer
        shelf = capacity if allocator is None else (capacity, allocator)
        with self._lock:
            self._begin()
            if shelf in self._idle:
                block = self._take(shelf)
            elif (pointer := self._fresh(capacity, allocator or self._driver.allocate)) is not None:
                self._blocks.add(block := _Block(pointer, capacity, shelf))
                self._bytes += capacity
            else:
                self._changing = False
                return None
            buffer = Buffer(block.pointer, capacity, self)
            # Python code that runs as a buffer dies is slow, and Ctrl-C can cut it short. So none
            # takes the buffer back, and some follows only if there may be memory to free at once.
            if self._bytes > self.idle_limit:
                block.watch = weakref.ref(buffer, self._after_return)
            self._lent[weakref.ref(buffer, self._returned.append)] = block
            self._bytes_lent += capacity
            self._changing = False
        return buffer

    # Bound now, because this module's globals may be gone when the last buffers die.
    def _after_return(self, _: object, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        try:
            if not exiting():
                self._tidy()
        except KeyboardInterrupt:
            resend_interrupt()

    def _tidy(self) -> None:
        # The collector may get here in the middle of a change, so this must not wait for one.
        if not self._lock.locked():
            with self._lock:
                self._begin()
                self._changing = False

    def _begin(self) -> None:
        """Start a change, by bringing everything up to date."""
        self._holder = threading.get_ident()
        if self._changing or self._unlisted:
            self._changing = True
            self._rebuild()
        self._changing = True
        while self._returned:
            if block := self._lent.pop(self._returned.popleft(), None):
                self._bytes_lent -= block.capacity
                self._shelve(block)
        if self._bytes > self.idle_limit or len(self._blocks) > _MAX_IDLE_BLOCKS:
            self._trim(self.idle_limit)

    def _rebuild(self) -> None:
        if self._freeing is not None and self._freeing not in self._blocks:
            # The driver may not have waited for the work that uses it.
            self._driver.synchronize()
        self._freeing = None
        while self._unlisted:
            self._list(self._unlisted[0])
            del self._unlisted[0]
        self._lent = {loan: block for loan, block in self._lent.items() if loan() is not None}
        self._bytes = sum(block.capacity for block in self._blocks)
        self._bytes_lent = sum(block.capacity for block in self._lent.values())
        self._idle = {}
        for block in self._blocks.difference(self._lent.values()):
            self._shelve(block)

    def _list(self, buffer: Buffer) -> None:
        loan = weakref.ref(buffer, self._returned.append)
        self._blocks.add(self._lent.setdefault(loan, _Block(buffer.pointer, buffer.capacity, None)))

    def _shelve(self, block: _Block) -> None:
        if block.shelf is None:
            self._free(block)
        else:
            waiting = self._idle[block.shelf] = self._idle.pop(block.shelf, [])
            waiting.append(block)

    def _take(self, shelf: Hashable) -> _Block:
        block = self._idle[shelf].pop()
        if not self._idle[shelf]:
            del self._idle[shelf]
        return block

    def _trim(self, idle_bytes: int) -> None:
        while self._idle and (
            self._bytes - self._bytes_lent > idle_bytes
            or len(self._blocks) - len(self._lent) > _MAX_IDLE_BLOCKS
        ):
            self._free(self._take(next(iter(self._idle))))

    def _free(self, block: _Block) -> None:
        self._freeing = block
        self._blocks.remove(block)
        self._bytes -= block.capacity
        self._driver.free(block.pointer)
        self._freeing = None

    def _fresh(self, capacity: int, allocator: Allocator) -> ZePtr[Any] | None:
        # Runtimes over-commit silently, so the total is checked here.
        self.was_used = True
        room = self.limit - self._bytes_lent - capacity
        for idle_bytes in (room, 0) if room >= 0 and capacity <= self._largest else ():
            self._trim(idle_bytes)
            try:
                return allocator(capacity + PADDING)
            except MemoryError:
                continue
        return None

    def _shortage(self, nbytes: int) -> str:
        info = self._driver.info
        limited = f" (the pool's limit is {self.limit:,})" if self.limit < info.memory_bytes else ""
        return (
            f"{info.name} cannot allocate {nbytes:,} bytes: "
            f"{self.bytes_in_use:,} of its {info.memory_bytes:,} are in use{limited}"
        )
