"""The one place where a storage's contents change."""

import ctypes
import math

from arrayapi_gpu._graph import interrupts, pending
from arrayapi_gpu._graph.executor import evaluate, lock
from arrayapi_gpu._graph.node import Node, View, converted, reachable, stored, viewed, write_form
from arrayapi_gpu._graph.pending import Storage
from arrayapi_gpu._graph.snapshot import has_no_readers
from arrayapi_gpu._layout import Layout
from arrayapi_gpu._ops import TypedOp
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime

# Copying this much takes as long as a few launches.
_WORTH_MOVING_BYTES = 1 << 20


def write(storage: Storage, layout: Layout, value: Node, *, owned: bool) -> None:
    """Put `value`, which has the shape of `layout` and the storage's dtype, into that view.

    `owned` says that another storage holds `value` too.
    """
    if 0 in layout.shape:
        return
    runtime = storage.runtime
    with lock:
        shared = pending.is_shared(storage.node)
        if not shared and layout == Layout.dense(storage.node.shape):
            # Pending readers keep the old node, so replacing it disturbs nobody.
            new = converted(value, value.shape, value.form.dtype) if owned else value
            pending.track(storage, new)
            return
        must_wait = shared or pending.reads_shared(value)
        evaluate(runtime, [storage.node])
        # Only an expression can be staged. Other libraries' memory may overlap in ways that no
        # layout shows.
        if value is storage.node or (shared and pending.is_shared(value)):
            value = converted(value, value.shape, value.form.dtype)
        overlaps = shared or _clobbers_own_input(value, storage.node, layout)
        if shared or not (overlaps and _write_to_new_buffer(storage, layout, value)):
            make_exclusive(storage, exempt=value)
            if overlaps:
                evaluate(runtime, [value])
            if owned and not value.stored and storage.node in reachable([value]):
                _put_over_own_input(runtime, storage.node, layout, value)
            else:
                _put(runtime, storage.node, layout, value)
        if must_wait:
            runtime.driver.synchronize()
        pending.limit_pinned_memory(runtime)


def write_element(storage: Storage, offset: int, element: bytes) -> None:
    """Write one element of host memory directly, several times sooner than a launch would."""
    driver = storage.runtime.driver
    with lock:
        make_exclusive(storage)
        driver.synchronize()
        first = driver.host_pointer(storage.node.value.pointer).address
        ctypes.memmove(first + offset * len(element), element, len(element))


def _put(runtime: KernelRuntime, target: Node, layout: Layout, value: Node) -> None:
    form = write_form(value.form.dtype, layout.strides)
    evaluate(runtime, [Node(form, layout.shape, (value, target), layout.offset)])


def _put_over_own_input(runtime: KernelRuntime, target: Node, layout: Layout, value: Node) -> None:
    """Write a value that is still wanted. It cannot be computed again, but it can be read back."""
    result = viewed(target, layout)
    with interrupts.postponed():
        _put(runtime, target, layout, value)
        if not value.stored:
            value.form, value.args, value.value = result.form, result.args, result.value


def _write_to_new_buffer(storage: Storage, layout: Layout, value: Node) -> bool:
    """If `layout` leaves out only a thin border, copy that, rather than staging `value`."""
    old, runtime = storage.node, storage.runtime
    if old.nbytes < _WORTH_MOVING_BYTES or 2 * math.prod(layout.shape) < math.prod(old.shape):
        return False
    if (border := layout.border(old.shape)) is None:
        return False
    new = stored(runtime.allocate(old.shape, old.form.dtype), old.shape, old.form.dtype)
    for slab in border:
        _put(runtime, new, slab, viewed(old, slab))
    _put(runtime, new, layout, value)
    storage.node = new
    return True


def make_exclusive(storage: Storage, exempt: Node | None = None) -> None:
    """Store the value in a buffer that no pending expression, other than `exempt`, reads."""
    runtime = storage.runtime
    evaluate(runtime, [storage.node])
    if has_no_readers(storage, exempt):
        return
    old = storage.node
    readers = _readers(old, [each.node for each in pending.live(runtime)], exempt)
    # Either the readers get their values now or the writer gets a copy, whichever is less.
    if sum(reader.nbytes for reader in readers) > old.nbytes and not pending.is_shared(old):
        copy = converted(old, old.shape, old.form.dtype)
        evaluate(runtime, [copy])
        storage.node = copy
    else:
        for reader in readers:
            evaluate(runtime, [reader])


def _readers(target: Node, candidates: list[Node], exempt: Node | None) -> list[Node]:
    others = [node for node in candidates if node is not exempt]
    reading = {target}
    for node in reachable(others):
        if not reading.isdisjoint(node.args):
            reading.add(node)
    return [node for node in others if node in reading]


def _clobbers_own_input(value: Node, target: Node, layout: Layout) -> bool:
    """Whether `value` reads an element under `layout` other than the one it is to replace."""
    # With each node, whether it is read only at the position being written.
    visits = [(value, True)]
    seen = set(visits)
    for node, aligned in visits:
        if node is target or (isinstance(node.form, View) and node.args[0] is target):
            read = Layout.dense(node.shape) if node is target else node.layout()
            if not (aligned and read == layout) and read.may_overlap(layout):
                return True
            continue
        for arg in node.args:
            visit = (arg, aligned and isinstance(node.form, TypedOp))
            if visit not in seen:
                seen.add(visit)
                visits.append(visit)
    return False
