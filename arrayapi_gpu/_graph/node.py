"""Expression nodes, and the forms that say what a node computes.

A node's value never changes, with one exception: `writes.py` may overwrite a stored node's
buffer after making sure that nothing still needs the old contents.

Forms compare by identity, which keeps plan lookups fast; make them with the cached functions.
"""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Protocol, Self, TypeAlias, TypeVar

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType, PyScalar
from arrayapi_gpu._layout import Layout, Shape
from arrayapi_gpu._ops import Reduction, TypedOp, table
from arrayapi_gpu._ops.op import resolve
from arrayapi_gpu._runtime.pool import Buffer


@dataclass(frozen=True, eq=False, slots=True)
class Data:
    """Elements in C order in the `Buffer` that is the node's value."""

    dtype: DType
    padded: bool


@dataclass(frozen=True, eq=False, slots=True)
class Constant:
    """One element, whose bytes are the node's value."""

    dtype: DType


@dataclass(frozen=True, eq=False, slots=True)
class Iota:
    """0, 1, 2, ..."""

    dtype: DType


@dataclass(frozen=True, eq=False, slots=True)
class View:
    """A strided view. Over stored data the offset is the node's value, so plans can ignore it."""

    dtype: DType
    strides: tuple[int, ...]
    offset: int | None


@dataclass(frozen=True, eq=False, slots=True)
class Roll:
    dtype: DType
    shifts: tuple[int, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Reduce:
    """A fold over `axes`. With `parts`, that many partial folds along a new first axis."""

    dtype: DType
    reduction: Reduction
    axes: tuple[int, ...]
    parts: int = 0


@dataclass(frozen=True, eq=False, slots=True)
class Write:
    """Put the first argument into a view of the second, at the offset that is the node's value."""

    dtype: DType
    strides: tuple[int, ...]


Form: TypeAlias = TypedOp | Data | Constant | Iota | View | Roll | Reduce | Write

data_form = cache(Data)
constant_form = cache(Constant)
iota_form = cache(Iota)
view_form = lru_cache(4096)(View)
roll_form = lru_cache(4096)(Roll)
reduce_form = lru_cache(4096)(Reduce)
write_form = lru_cache(4096)(Write)

_LARGE_GRID, _RIM = 1 << 20, 2
_serials = itertools.count(1)


class Node:
    __slots__ = ("args", "depth", "form", "passed_over", "serial", "shape", "stored", "value")

    def __init__(
        self, form: Form, shape: Shape, args: tuple["Node", ...] = (), value: Any = None
    ) -> None:
        self.form = form
        self.shape = shape
        self.args = args
        self.value = value
        self.stored = False
        # Pending nodes are numbered in the order the program made them.
        self.serial = next(_serials)
        # Whether a kernel has computed this on the way to something else, and not kept it.
        self.passed_over = False
        # At least the length of the longest pending chain that ends here.
        depth = 0
        for arg in args:
            if arg.depth >= depth:
                depth = arg.depth + 1
        self.depth: int = depth

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.form.dtype.itemsize

    def store(self, buffer: Buffer) -> None:
        """Become a leaf, letting go of the expression."""
        form = data_form(self.form.dtype, buffer.pool is not None)
        self.form, self.args, self.value, self.stored = form, (), buffer, True
        self.depth = self.serial = 0

    def layout(self) -> Layout:
        """Return which elements of its argument a view reads."""
        assert isinstance(self.form, View)
        offset = self.value if self.form.offset is None else self.form.offset
        return Layout(self.shape, self.form.strides, offset)


def stored(buffer: Buffer, shape: Shape, dtype: DType) -> Node:
    node = Node(data_form(dtype, True), shape)
    node.store(buffer)
    return node


def constant(value: PyScalar, dtype: DType) -> Node:
    return Node(constant_form(dtype), (), (), dt.element_bytes(value, dtype))


def converted(source: Node, shape: Shape, dtype: DType) -> Node:
    """Return a new node that is `source` broadcast to `shape` and cast to `dtype`."""
    return Node(resolve(table.COPY, (dtype,)), shape, (source,))


def viewed(base: Node, layout: Layout) -> Node:
    shape, strides, offset = layout
    late = base.stored and not (len(shape) > 1 and _is_stencil_arm(shape, base.shape))
    return Node(
        view_form(base.form.dtype, strides, None if late else offset), shape, (base,), offset
    )


def _is_stencil_arm(shape: Shape, whole: Shape) -> bool:
    """Whether a view trims a thin rim off a large grid, and so has one of only a few offsets.

    A plan that knows them loads an element once, however many arms it is in.
    """
    if len(shape) != len(whole) or math.prod(shape) < _LARGE_GRID:
        return False
    return all(0 <= full - n <= _RIM for n, full in zip(shape, whole, strict=True))


class _HasArgs(Protocol):
    @property
    def args(self) -> Sequence[Self]: ...


T = TypeVar("T", bound=_HasArgs)


def reachable(roots: Iterable[T]) -> list[T]:
    """List `roots` and all that they depend on, each after its arguments."""
    ordered: list[T] = []
    path: list[T] = []
    seen: set[T] = set()
    unvisited = [iter(roots)]
    while unvisited:
        for item in unvisited[-1]:
            if item not in seen:
                seen.add(item)
                path.append(item)
                unvisited.append(iter(item.args))
                break
        else:
            unvisited.pop()
            if path:
                ordered.append(path.pop())
    return ordered
