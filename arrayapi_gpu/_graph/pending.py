"""Keeping track of the values not yet computed, and keeping them within bounds."""

import weakref
from collections.abc import Iterable
from typing import Protocol

from arrayapi_gpu import _forks, _settings
from arrayapi_gpu._graph.executor import evaluate, lock
from arrayapi_gpu._graph.node import Node, reachable
from arrayapi_gpu._graph.planning.retention import is_affordable
from arrayapi_gpu._graph.snapshot import survey
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime

MAX_DEPTH = 96
MAX_NODES = 4096
MAX_PINNED_BYTES = 128 << 20
# The depth given to memory that others can reach, so that one test in `track` catches its readers.
SHARED = 1 << 20

_SWEEP_EVERY = 1024


class Storage(Protocol):
    """The owner of a value, which arrays and their views share."""

    node: Node
    runtime: KernelRuntime


_tracked: list[weakref.ref[Storage]] = []
_sweep_at = _SWEEP_EVERY
# The least memory each device has had in use since it was last checked for pinned buffers.
_low_water: dict[KernelRuntime, int] = {}


def track(storage: Storage, node: Node) -> None:
    """Give `storage` a new pending node, and compute whatever that takes too far."""
    reference = weakref.ref(storage)
    # With no call between these two, no interrupt can leave a pending value unlisted.
    storage.node = node
    _tracked.append(reference)
    if node.depth > MAX_DEPTH or len(_tracked) > _sweep_at or not _settings.fusion:
        with lock:
            _enforce_bounds(storage)


def live(runtime: KernelRuntime | None = None) -> list[Storage]:
    """List the storages whose values are pending, oldest first."""
    found, listed = [], {}
    with lock:
        references = _tracked.copy()
        for reference in references:
            if (each := reference()) is not None and not each.node.stored and each not in listed:
                listed[each] = reference
                if runtime is None or runtime is each.runtime:
                    found.append(each)
        _tracked[: len(references)] = listed.values()
    return found


def compute(runtime: KernelRuntime, nodes: Iterable[Node]) -> None:
    evaluate(runtime, nodes)
    limit_pinned_memory(runtime)


def storable(runtime: KernelRuntime) -> list[Storage]:
    """List what is pending, but for intermediates too big to store, which may stay so for ever."""
    return [each for each in live(runtime) if each.node.nbytes <= runtime.max_array_bytes]


def _queue_all(runtime: KernelRuntime) -> None:
    compute(runtime, [storage.node for storage in storable(runtime)])


KernelRuntime.queue_pending = _queue_all


def is_shared(node: Node) -> bool:
    return node.stored and node.value.sharers > 0


def reads_shared(node: Node) -> bool:
    # The depth outlasts the sharing, until it is measured again.
    return node.depth >= SHARED and _remeasure(node)


def _enforce_bounds(storage: Storage) -> None:
    global _sweep_at
    storage.runtime.check_process()
    if reads_shared(storage.node):
        compute(storage.runtime, [storage.node])
        storage.runtime.driver.synchronize()
    elif not _settings.fusion:
        if storage.node.nbytes <= storage.runtime.max_array_bytes:
            compute(storage.runtime, [storage.node])
    elif storage.node.depth > MAX_DEPTH:
        compute(storage.runtime, _loop_carried(storage))
    if len(_tracked) > _sweep_at:
        if len(reachable(each.node for each in live())) > MAX_NODES:
            for each in live():
                if _is_affordable(each):
                    compute(each.runtime, [each.node])
        _sweep_at = len(live()) + _SWEEP_EVERY


def _check_at_once() -> None:
    global _sweep_at
    _sweep_at = -1


_forks.in_every_child(_check_at_once)


def _remeasure(root: Node) -> bool:
    """Make the depths under `root` exact again, and return whether it reads shared memory."""
    for node in reachable([root]):
        node.depth = SHARED if is_shared(node) else max((a.depth + 1 for a in node.args), default=0)
    return root.depth >= SHARED


def _loop_carried(storage: Storage) -> list[Node]:
    """Choose where to cut a chain that is too long, if it really is.

    The oldest deep value that still has a name is what a loop hands from one turn to the next.
    Cutting there makes every piece a whole number of turns, and so the same kernel.
    """
    _remeasure(storage.node)
    if storage.node.depth <= MAX_DEPTH:
        return []
    chain, limit = set(reachable([storage.node])), storage.runtime.max_array_bytes
    candidates = [
        each.node
        for each in live(storage.runtime)
        if each.node in chain and 2 * each.node.depth > MAX_DEPTH and each.node.nbytes <= limit
    ]
    return sorted(candidates, key=lambda node: node.depth)[:1]


def _is_affordable(storage: Storage) -> bool:
    sources = [node.nbytes for node in reachable([storage.node]) if node.stored]
    nbytes = storage.node.nbytes
    fits = nbytes <= storage.runtime.max_array_bytes
    return fits and is_affordable(nbytes, max(sources, default=0))


def limit_pinned_memory(runtime: KernelRuntime) -> None:
    """Compute the values that alone keep more memory alive than they would take themselves."""
    in_use = runtime.pool.bytes_in_use
    low = _low_water.get(runtime, 0)
    if in_use < low:
        _low_water[runtime] = in_use
    elif in_use > low + MAX_PINNED_BYTES:
        with lock:
            for storage in _pinning(live(runtime)):
                evaluate(runtime, [storage.node])
            _low_water[runtime] = runtime.pool.bytes_in_use


def _pinning(storages: list[Storage]) -> list[Storage]:
    nodes, _, outside = survey([storage.node for storage in storages])
    orphans = {n for n, others in zip(nodes, outside, strict=True) if n.stored and others == 0}
    return [
        storage
        for storage in (storages if orphans else ())
        if sum(node.nbytes for node in orphans.intersection(reachable([storage.node])))
        > storage.node.nbytes
    ]
