"""What only a kernel can call. The bodies are what runs on the host."""

from contextvars import ContextVar
from typing import Annotated, Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu._kernels.geometry import Geometry
from arrayapi_gpu._kernels.host_array import ARITHMETIC, HostArray
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import Op, table

T = TypeVar("T")
Index: TypeAlias = int | tuple[int, ...]

# `n: Constant[int]` makes a parameter a compile-time constant, with a kernel for each value.
Constant: TypeAlias = Annotated[T, "compile-time constant"]


class Array(Protocol):
    """An array inside a kernel, for annotations. Its elements are scalars."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def ndim(self) -> int: ...

    @property
    def size(self) -> int: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __len__(self) -> int: ...

    def __getitem__(self, index: Index, /) -> Any: ...

    def __setitem__(self, index: Index, value: Any, /) -> None: ...


class WorkItem(NamedTuple):
    geometry: Geometry
    group: Shape
    local: Shape
    # The group's local arrays, by the call that makes them.
    shared: dict[object, Array]


current: ContextVar[WorkItem] = ContextVar("work_item")


def _item() -> WorkItem:
    if (item := current.get(None)) is None:
        raise RuntimeError("this function works only inside a kernel that has been launched")
    return item


def _along(values: Shape, dimension: int, beyond: int) -> int:
    return values[dimension] if dimension < len(values) else beyond


def global_id(dimension: int = 0) -> int:
    """Return this work-item's position in the ndrange."""
    return group_id(dimension) * local_size(dimension) + local_id(dimension)


def local_id(dimension: int = 0) -> int:
    """Return this work-item's position in its work-group."""
    return _along(_item().local, dimension, 0)


def group_id(dimension: int = 0) -> int:
    """Return the position of this work-item's group among the groups."""
    return _along(_item().group, dimension, 0)


def global_size(dimension: int = 0) -> int:
    """Return the extent of the ndrange, without padding."""
    return _along(_item().geometry.ndrange, dimension, 1)


def local_size(dimension: int = 0) -> int:
    """Return the extent of a work-group, which is a compile-time constant."""
    return _along(_item().geometry.group, dimension, 1)


def num_groups(dimension: int = 0) -> int:
    """Return the number of work-groups."""
    return _along(_item().geometry.groups, dimension, 1)


def barrier() -> None:
    """Wait for the group's other work-items, and see what they wrote to local and global memory."""
    # On the host, the call is replaced by a `yield` to the group's other items.
    _item()


def private_array(shape: Index, dtype: DTypeLike) -> Array:
    """Return zeros of a constant shape, for this work-item alone."""
    _item()
    return HostArray(np.zeros(shape, dtype))


def local_array(shape: Index, dtype: DTypeLike) -> Array:
    """Return an array of a constant shape that the work-group shares. It starts as zeros."""
    # On the host, the call is replaced by one that the group's first item makes for all.
    return private_array(shape, dtype)


def _update(op: Op, array: Array, index: Index, value: Any) -> Any:
    old = array[index]
    array[index] = ARITHMETIC.apply(op, old, ARITHMETIC.convert(value, array.dtype))
    return old


def atomic_add(array: Array, index: Index, value: Any) -> Any:
    """Add `value` to ``array[index]`` in one step, and return what was there."""
    return _update(table.ADD, array, index, value)


def atomic_min(array: Array, index: Index, value: Any) -> Any:
    """Lower ``array[index]`` to `value` in one step, and return what was there. NaN wins."""
    return _update(table.MINIMUM, array, index, value)


def atomic_max(array: Array, index: Index, value: Any) -> Any:
    """Raise ``array[index]`` to `value` in one step, and return what was there. NaN wins."""
    return _update(table.MAXIMUM, array, index, value)


def atomic_cas(array: Array, index: Index, expected: Any, value: Any) -> Any:
    """Write `value` if ``array[index]`` has the bits of `expected`, and return what was there."""
    old = array[index]
    if old.tobytes() == ARITHMETIC.convert(expected, array.dtype).tobytes():
        array[index] = value
    return old
