"""Moving data between ordinary host memory and a card, through a few pinned chunks.

A card can read and write only pinned memory by itself. With several chunks, the host fills or
empties one while the others travel, and an upload need not wait for the kernels queued before it.
"""

import ctypes
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from arrayapi_gpu import _forks

Bytes: TypeAlias = NDArray[np.uint8]

CHUNK_BYTES = 4 << 20
_MAX_CHUNKS = 4


class _Chunk(NamedTuple):
    memory: Bytes
    # The event of the last copy to or from it, if any.
    event: Any


class Staging:
    """A chunk belongs to whoever popped it, so threads and interrupts need no lock."""

    def __init__(self, pin: Callable[[int], Bytes], queue_copy: Callable[..., cl.Event]) -> None:
        self._pin, self._queue_copy = pin, queue_copy
        self._spare: deque[_Chunk] = deque(maxlen=_MAX_CHUNKS)
        _in_use.add(self)

    def upload(self, buffer: Any, offset: int, source: Bytes) -> None:
        """Queue a copy of `source`, which may change as soon as this returns."""
        for start in range(0, source.size, CHUNK_BYTES):
            piece, memory = source[start : start + CHUNK_BYTES], self._take()
            memory[: piece.size] = piece
            event = self._queue_copy(buffer, memory[: piece.size], dst_offset=offset + start)
            self._spare.append(_Chunk(memory, event))

    def download(self, target: Bytes, buffer: Any, offset: int) -> None:
        arriving: deque[tuple[Bytes, _Chunk]] = deque()
        for start in range(0, target.size, CHUNK_BYTES):
            piece, memory = target[start : start + CHUNK_BYTES], self._take()
            event = self._queue_copy(memory[: piece.size], buffer, src_offset=offset + start)
            arriving.append((piece, _Chunk(memory, event)))
            if len(arriving) > 1:
                self._receive(*arriving.popleft())
        while arriving:
            self._receive(*arriving.popleft())

    def _receive(self, piece: Bytes, chunk: _Chunk) -> None:
        chunk.event.wait()
        piece[...] = chunk.memory[: piece.size]
        self._spare.append(chunk)

    def _take(self) -> Bytes:
        try:
            memory, event = self._spare.popleft()
        except IndexError:
            # All at once, because pinning waits for the queue.
            memory, *others = np.split(self._pin(_MAX_CHUNKS * CHUNK_BYTES), _MAX_CHUNKS)
            self._spare.extend(_Chunk(each, None) for each in others)
            return memory
        if event is not None:
            event.wait()
        return memory


def _abandon() -> None:
    # Destroying an event waits for its copy, which in a forked child never ends.
    for staging in _in_use:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(staging))


_in_use: weakref.WeakSet[Staging] = weakref.WeakSet()
_forks.in_every_child(_abandon)
