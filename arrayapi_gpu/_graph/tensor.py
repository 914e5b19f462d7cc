"""The primitives that everything else is written on, whatever the device.

Arguments arrive checked: dtypes are resolved, shapes broadcast, and axes are in range.
"""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

from numpy.typing import NDArray

from arrayapi_gpu._dtypes import DType, PyScalar
from arrayapi_gpu._indexing import BasicIndex
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import Reduction, TypedOp
from arrayapi_gpu._runtime.device import Device


# Not an `ABC`, whose `isinstance` takes five times as long.
class Tensor:
    """An array's elements. Methods that return a view say so; the others return new storage."""

    __slots__ = ("device", "dtype", "shape")

    device: Device
    dtype: DType
    shape: Shape

    @property
    @abstractmethod
    def writable(self) -> bool: ...

    @classmethod
    @abstractmethod
    def from_host(cls, device: Device, array: NDArray[Any], *, share: bool = False) -> Self:
        """Copy a NumPy array or, with `share`, use its memory."""

    @classmethod
    @abstractmethod
    def empty(cls, device: Device, shape: Shape, dtype: DType) -> Self: ...

    @classmethod
    @abstractmethod
    def full(cls, device: Device, shape: Shape, value: PyScalar, dtype: DType) -> Self: ...

    @classmethod
    @abstractmethod
    def iota(cls, device: Device, count: int, dtype: DType) -> Self:
        """Count from 0, in a signed integer dtype."""

    @abstractmethod
    def to_host(self, *, share: bool = False) -> NDArray[Any]:
        """Return a writable NumPy copy or, with `share`, a view of the same memory."""

    @abstractmethod
    def apply(self, op: TypedOp, operands: Sequence[Any], shape: Shape) -> Self:
        """Apply `op` to tensors of this one's device and Python scalars."""

    @abstractmethod
    def update(self, op: TypedOp, operands: Sequence[Any]) -> None:
        """Like `apply`, with the result cast to this tensor's dtype and written into it."""

    @abstractmethod
    def assign(self, value: Self | PyScalar) -> None:
        """Overwrite the elements with `value`, broadcast and cast."""

    @abstractmethod
    def astype(self, dtype: DType) -> Self: ...

    @abstractmethod
    def reduce(
        self, reduction: Reduction, axes: tuple[int, ...], shape: Shape, dtype: DType
    ) -> Self:
        """Fold sorted `axes` in `dtype`. `shape` is the result's, with or without those axes."""

    @abstractmethod
    def roll(self, shifts: tuple[int, ...]) -> Self:
        """Roll every axis by a shift that is non-negative and below its extent."""

    @abstractmethod
    def select(self, index: BasicIndex) -> Self:
        """Return a view."""

    @abstractmethod
    def permute(self, axes: tuple[int, ...]) -> Self:
        """Return a view."""

    @abstractmethod
    def broadcast_to(self, shape: Shape) -> Self:
        """Return a read-only view."""

    @abstractmethod
    def windows(self, axis: int, size: int) -> Self:
        """Return a read-only view whose new last axis runs over `size` neighbours along `axis`."""

    @abstractmethod
    def reshape(self, shape: Shape) -> Self | None:
        """Return a view, or None if there is none of that shape."""


READ_ONLY = "assignment destination is read-only; make a copy with asarray(x, copy=True)"
