"""Tensors on namespace devices, where every primitive is a call to an eager namespace.

The namespace's arrays are NumPy's, so views and copies are made by their own methods.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import QUIET, DType, PyScalar
from arrayapi_gpu._graph.tensor import READ_ONLY, Tensor
from arrayapi_gpu._indexing import BasicIndex, as_key
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import Reduction, TypedOp, table
from arrayapi_gpu._ops.op import logical
from arrayapi_gpu._runtime.device import Device

# What NumPy's reductions call, after spending longer on their arguments than a small one takes.
_UNWRAPPED: dict[object, Callable[..., Any]] = {
    np.sum: np.add.reduce,
    np.prod: np.multiply.reduce,
    np.max: np.maximum.reduce,
    np.min: np.minimum.reduce,
    np.all: np.logical_and.reduce,
    np.any: np.logical_or.reduce,
}
_new = object.__new__


@dataclass(frozen=True, slots=True)
class _Call:
    """How a namespace runs an operation."""

    function: Callable[..., Any]
    # If that is a ufunc: the same, converting arrays of other dtypes a block at a time.
    converting: Callable[..., Any] | None
    # Whether NumPy's SIMD and scalar loops may differ. It takes the latter on negative strides.
    is_approximate: bool


@cache
def _call_for(xp: Any, op: TypedOp) -> _Call:
    function = partial(op.eager, xp) if op.eager else getattr(xp, op.op.name)
    converting: Callable[..., Any] | None = None
    if isinstance(function, np.ufunc):
        typed = partial(function, signature=(*op.inputs, op.dtype), casting="unsafe")
        # The logical functions have loops of their own for every dtype.
        converting = function if op.op.rule is logical else typed
    is_dear = op.op.cost >= 20 or op.op in (table.CUBE, table.FOURTH_POWER)
    return _Call(function, converting, is_dear or op.inputs[-1].kind == "c")


def _namespace(device: Device) -> Any:
    return device._driver.namespace  # type: ignore[union-attr]


def _runs_backwards(array: NDArray[Any]) -> bool:
    return not array.flags.forc and min(array.strides) < 0


def safe_to_copy(source: NDArray[Any], target: NDArray[Any]) -> NDArray[Any]:
    """Return `source`, or a copy if NumPy could overwrite some of it before reading it."""
    # Along one axis NumPy only chooses a direction, which is enough if the steps are equal.
    at_risk = target.ndim == 1 and source.strides != target.strides
    return source.copy() if at_risk and np.may_share_memory(source, target) else source


def rolled(array: NDArray[Any], shift: int, axis: int) -> NDArray[Any]:
    """Roll along one axis, in a third of the time that `numpy.roll` takes on a small array."""
    before, cut = (slice(None),) * range(array.ndim)[axis], -shift % array.shape[axis]
    return np.concatenate((array[*before, cut:], array[*before, :cut]), axis)


class EagerTensor(Tensor):
    __slots__ = ("array", "xp")

    array: Any
    xp: Any

    def __init__(self, device: Device, array: Any) -> None:
        self.device, self.xp = device, _namespace(device)
        # NumPy gives scalars for 0-d results.
        self.array = np.asarray(array)
        self.shape, self.dtype = array.shape, dt.canonical(array.dtype)

    @property
    def writable(self) -> bool:
        return bool(self.array.flags.writeable)

    def beside(self, array: Any, dtype: DType | None = None) -> Self:
        """Return a tensor of `array` on the same device. Saying its `dtype` saves time."""
        new = _new(type(self))
        new.device, new.xp = self.device, self.xp
        new.shape = shape = array.shape
        new.array = array if shape else np.asarray(array)
        new.dtype = dt.canonical(array.dtype) if dtype is None else dtype
        return new

    @classmethod
    def from_host(cls, device: Device, array: NDArray[Any], *, share: bool = False) -> Self:
        # A view, so that changing the original's shape does not change ours.
        return cls(device, array.view() if share else array.copy("K"))

    @classmethod
    def empty(cls, device: Device, shape: Shape, dtype: DType) -> Self:
        return cls(device, _namespace(device).empty(shape, dtype=dtype))

    @classmethod
    def full(cls, device: Device, shape: Shape, value: PyScalar, dtype: DType) -> Self:
        xp, element = _namespace(device), dt.element_bytes(value, dtype)
        if not any(element):
            # Fresh pages are zero already.
            return cls(device, xp.zeros(shape, dtype=dtype))
        array = xp.empty(shape, dtype=dtype)
        array[...] = dt.element(value, dtype)
        return cls(device, array)

    @classmethod
    def iota(cls, device: Device, count: int, dtype: DType) -> Self:
        return cls(device, _namespace(device).arange(count, dtype=dtype))

    def to_host(self, *, share: bool = False) -> NDArray[Any]:
        array: NDArray[Any] = self.array.view() if share else self.array.copy()
        return array

    def _converted(self, dtype: DType) -> Any:
        if dtype is self.dtype:
            return self.array
        real_only = self.dtype.kind == "c" and dtype.kind in "iuf"
        return QUIET.copy().run((self.array.real if real_only else self.array).astype, dtype)

    def _compute(self, op: TypedOp, operands: Sequence[Any], out: Any = None) -> Any:
        """Run `op`. If it can, it puts the result in `out` and returns that."""
        call = _call_for(self.xp, op)
        function = call.function
        arguments: list[Any] = []
        for each in operands:
            dtype = op.inputs[len(arguments)]
            if type(each) is not EagerTensor:
                # NumPy takes a 0-d array sooner than a scalar.
                arguments.append(np.array(each, dtype))
                continue
            array = each.array
            if each.dtype is not dtype:
                if call.converting and (each.dtype.kind != "c" or dtype.kind in "bc"):
                    function = call.converting
                else:
                    array = each._converted(dtype)
            if call.is_approximate and _runs_backwards(array):
                array = array.copy("K")
            arguments.append(array)
        if out is None or not call.converting or (call.is_approximate and _runs_backwards(out)):
            return function(*arguments)
        return function(*arguments, out=out)

    def apply(self, op: TypedOp, operands: Sequence[Any], shape: Shape) -> Self:
        return self.beside(QUIET.copy().run(self._compute, op, operands), op.dtype)

    def update(self, op: TypedOp, operands: Sequence[Any]) -> None:
        if op.op is table.COPY:
            return self.assign(*operands)
        self.check_writable()
        result = QUIET.copy().run(self._compute, op, operands, self.array)
        if result is not self.array:
            fits = op.dtype is self.dtype
            self.array[...] = result if fits else self.beside(result)._converted(self.dtype)
        return None

    def assign(self, value: Self | PyScalar) -> None:
        self.check_writable()
        if not isinstance(value, EagerTensor):
            self.array[...] = dt.element(value, self.dtype)
        else:
            self.array[...] = safe_to_copy(value._converted(self.dtype), self.array)

    def check_writable(self) -> None:
        if not self.array.flags.writeable:
            raise ValueError(READ_ONLY)

    def astype(self, dtype: DType) -> Self:
        same = dtype is self.dtype
        return self.beside(self.array.copy("K") if same else self._converted(dtype), dtype)

    def reduce(
        self, reduction: Reduction, axes: tuple[int, ...], shape: Shape, dtype: DType
    ) -> Self:
        function, keepdims = getattr(self.xp, reduction.name), len(shape) == len(self.shape)
        run, fold = QUIET.copy().run, _UNWRAPPED.get(function)
        if fold is None:
            typed = {"dtype": dtype} if reduction in (table.SUM, table.PROD) else {}
            result = run(function, self._converted(dtype), axis=axes, keepdims=keepdims, **typed)
        else:
            # Converting on the way saves a whole temporary, but warns of complex numbers.
            warns = self.dtype.kind == "c" and dtype.kind != "b"
            result = run(
                fold, self._converted(dtype) if warns else self.array, axes, dtype, None, keepdims
            )
        return self.beside(result, dtype)

    def roll(self, shifts: tuple[int, ...]) -> Self:
        moves = [(axis, shift) for axis, shift in enumerate(shifts) if shift]
        if len(moves) != 1:
            return self.beside(self.xp.roll(self.array, shifts, axis=tuple(range(len(shifts)))))
        ((axis, shift),) = moves
        return self.beside(rolled(self.array, shift, axis), self.dtype)

    def select(self, index: BasicIndex) -> Self:
        return self.beside(self.array[as_key(index)], self.dtype)

    def permute(self, axes: tuple[int, ...]) -> Self:
        return self.beside(self.array.transpose(axes), self.dtype)

    def broadcast_to(self, shape: Shape) -> Self:
        return self.beside(np.broadcast_to(self.array, shape), self.dtype)

    def windows(self, axis: int, size: int) -> Self:
        shape, strides = [*self.shape, size], self.array.strides
        shape[axis] -= size - 1
        as_strided = np.lib.stride_tricks.as_strided
        return self.beside(
            as_strided(self.array, shape, (*strides, strides[axis]), writeable=False)
        )

    def reshape(self, shape: Shape) -> Self | None:
        try:
            return self.beside(self.array.reshape(shape, copy=False), self.dtype)
        except ValueError:
            return None
