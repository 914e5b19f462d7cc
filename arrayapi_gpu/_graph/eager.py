"""Tensors on namespace devices, where every primitive is a call to an eager namespace."""

import contextvars
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType, PyScalar
from arrayapi_gpu._graph.tensor import READ_ONLY, Tensor
from arrayapi_gpu._indexing import BasicIndex, as_key
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import Reduction, TypedOp, table
from arrayapi_gpu._runtime.device import Device

# NumPy keeps its error state in a context variable. Entering a copy of this context is ten
# times faster than `np.errstate`.
_QUIET = contextvars.Context()
_QUIET.run(np.seterr, all="ignore")


def _quietly(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    return _QUIET.copy().run(function, *args, **options)


def _namespace(device: Device) -> Any:
    return device._driver.namespace  # type: ignore[union-attr]


def _is_approximate(op: TypedOp) -> bool:
    """Whether NumPy's SIMD and scalar loops may differ. It takes the latter on negative strides."""
    return (
        op.op.cost >= 20 or op.op in (table.CUBE, table.FOURTH_POWER) or op.inputs[-1].kind == "c"
    )


def _runs_backwards(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.ndim > 0 and min(array.strides) < 0


class EagerTensor(Tensor):
    __slots__ = ("array", "xp")

    def __init__(self, device: Device, array: Any) -> None:
        self.device, self.xp = device, _namespace(device)
        self._hold(array)

    def _hold(self, array: Any) -> None:
        # NumPy gives scalars for 0-d results.
        self.array = np.asarray(array) if isinstance(array, np.generic) else array
        self.shape, self.dtype = array.shape, dt.canonical(array.dtype)

    def _new(self, array: Any) -> Self:
        new = object.__new__(type(self))
        new.device, new.xp = self.device, self.xp
        new._hold(array)
        return new

    @classmethod
    def from_host(cls, device: Device, array: NDArray[Any], *, share: bool = False) -> Self:
        # A view, so that changing the original's shape does not change ours.
        return cls(device, _namespace(device).asarray(array.view(), copy=not share))

    @classmethod
    def empty(cls, device: Device, shape: Shape, dtype: DType) -> Self:
        return cls(device, _namespace(device).empty(shape, dtype=dtype))

    @classmethod
    def full(cls, device: Device, shape: Shape, value: PyScalar, dtype: DType) -> Self:
        return cls(device, _namespace(device).full(shape, dt.element(value, dtype), dtype=dtype))

    @classmethod
    def iota(cls, device: Device, count: int, dtype: DType) -> Self:
        return cls(device, _namespace(device).arange(count, dtype=dtype))

    def to_host(self, *, share: bool = False) -> NDArray[Any]:
        return np.asarray(self.array, copy=not share, order="K" if share else "C").view()

    def _converted(self, dtype: DType) -> Any:
        if dtype is self.dtype:
            return self.array
        real_only = self.dtype.kind == "c" and dtype.kind in "iuf"
        return _quietly(
            self.xp.astype, self.xp.real(self.array) if real_only else self.array, dtype
        )

    def _arguments(self, op: TypedOp, operands: Sequence[Any]) -> list[Any]:
        arguments: list[Any] = []
        for each in operands:
            dtype = op.inputs[len(arguments)]
            if type(each) is not EagerTensor:
                arguments.append(_QUIET.copy().run(dtype.type, each))
            else:
                arguments.append(each.array if each.dtype is dtype else each._converted(dtype))
        if _is_approximate(op):
            return [each.copy("K") if _runs_backwards(each) else each for each in arguments]
        return arguments

    def apply(self, op: TypedOp, operands: Sequence[Any], shape: Shape) -> Self:
        arguments = self._arguments(op, operands)
        if op.eager:
            return self._new(_QUIET.copy().run(op.eager, self.xp, *arguments))
        return self._new(_QUIET.copy().run(getattr(self.xp, op.op.name), *arguments))

    def update(self, op: TypedOp, operands: Sequence[Any]) -> None:
        function = op.eager or getattr(self.xp, op.op.name)
        if isinstance(function, np.ufunc) and not (
            _is_approximate(op) and _runs_backwards(self.array)
        ):
            self._check_writable()
            _quietly(function, *self._arguments(op, operands), out=self.array)
        else:
            self.assign(self.apply(op, operands, self.shape))

    def assign(self, value: Self | PyScalar) -> None:
        self._check_writable()
        if not isinstance(value, EagerTensor):
            self.array[...] = dt.element(value, self.dtype)
        else:
            self.array[...] = value._converted(self.dtype)

    def _check_writable(self) -> None:
        if isinstance(self.array, np.ndarray) and not self.array.flags.writeable:
            raise ValueError(READ_ONLY)

    def astype(self, dtype: DType) -> Self:
        same = dtype is self.dtype
        return self._new(self.xp.asarray(self.array, copy=True) if same else self._converted(dtype))

    def reduce(
        self, reduction: Reduction, axes: tuple[int, ...], shape: Shape, dtype: DType
    ) -> Self:
        function, keepdims = getattr(self.xp, reduction.name), len(shape) == len(self.shape)
        if reduction.name in ("sum", "prod"):
            # Converting on the way saves a whole temporary, but warns of complex numbers.
            array = self._converted(dtype) if self.dtype.kind == "c" else self.array
            return self._new(_quietly(function, array, axis=axes, dtype=dtype, keepdims=keepdims))
        return self._new(_quietly(function, self._converted(dtype), axis=axes, keepdims=keepdims))

    def roll(self, shifts: tuple[int, ...]) -> Self:
        axes = tuple(axis for axis, shift in enumerate(shifts) if shift)
        return self._new(self.xp.roll(self.array, tuple(filter(None, shifts)), axis=axes))

    def select(self, index: BasicIndex) -> Self:
        return self._new(self.array[as_key(index)])

    def permute(self, axes: tuple[int, ...]) -> Self:
        return self._new(self.xp.permute_dims(self.array, axes))

    def broadcast_to(self, shape: Shape) -> Self:
        return self._new(self.xp.broadcast_to(self.array, shape))

    def windows(self, axis: int, size: int) -> Self:
        if isinstance(self.array, np.ndarray):
            return self._new(np.lib.stride_tricks.sliding_window_view(self.array, size, axis))
        # The standard has no overlapping views.
        count, before = self.shape[axis] - size + 1, (slice(None),) * axis
        shifted = [self.array[*before, start : start + count, ...] for start in range(size)]
        return self._new(self.xp.stack(shifted, axis=-1))

    def reshape(self, shape: Shape) -> Self | None:
        try:
            return self._new(self.xp.reshape(self.array, shape, copy=False))
        except (ValueError, AttributeError):
            # array-api-compat raises the second for NumPy.
            return None
