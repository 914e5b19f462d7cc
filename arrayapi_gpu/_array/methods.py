"""The everyday methods and attributes of NumPy's arrays. None of them falls back on the host."""

from types import ModuleType
from typing import TYPE_CHECKING, Any, Generic, Literal, SupportsIndex, TypeAlias, overload

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu._arguments import as_int, host_array
from arrayapi_gpu._array import equivalents, routine_equivalents
from arrayapi_gpu._array.numpy_api import algebra, elements, on_device, reductions, shapes
from arrayapi_gpu._array.numpy_api.functions import Function
from arrayapi_gpu._array.shortcuts import shortcut
from arrayapi_gpu._dtypes import DTypeOf, OtherT, ScalarT
from arrayapi_gpu._layout import AxisLike, ShapeLike

if TYPE_CHECKING:
    from arrayapi_gpu._array.array import GPUArray, Operand

_Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]


def _named(name: str) -> Function:
    """Return an adapter for a function of the namespace that needs no adapting."""
    return lambda xp, *args, **options: getattr(xp, name)(*args, **options)


class Methods(Generic[ScalarT]):
    """The `options` of a method are NumPy's further keywords, such as `out` and `where`."""

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def dtype(self) -> np.dtype[ScalarT]: ...

        @property
        def size(self) -> int: ...

        def __array_namespace__(self, /) -> ModuleType: ...

        def __copy__(self) -> "GPUArray[ScalarT]": ...

        def __setitem__(self, key: Any, value: Any, /) -> None: ...

    def _call(self, adapter: Function, /, *args: Any, **options: Any) -> "GPUArray":
        result: GPUArray = on_device(self, adapter, self, *args, **options)
        return result

    def _view(self, adapter: Function, /, *args: Any, **options: Any) -> "GPUArray":
        """`_call` for an adapter that takes no host data, and so needs no current device."""
        result: GPUArray = adapter(self.__array_namespace__(), self, *args, **options)
        return result

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def real(self) -> "GPUArray":
        """The array itself, or a read-only copy of a complex one's real part."""
        return self._call(shapes.real)

    @property
    def imag(self) -> "GPUArray":
        """A read-only copy of the imaginary part."""
        return self._call(shapes.imag)

    @overload
    def astype(
        self,
        dtype: DTypeOf[OtherT],
        order: str = "K",
        casting: _Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> "GPUArray[OtherT]": ...
    @overload
    def astype(
        self,
        dtype: DTypeLike,
        order: str = "K",
        casting: _Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> "GPUArray": ...
    def astype(
        self,
        dtype: DTypeLike,
        order: str = "K",
        casting: _Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> "GPUArray":
        """Convert to `dtype`, if the rule `casting` allows it."""
        if casting != "unsafe" and not np.can_cast(self.dtype, dtype, casting):
            raise TypeError(
                f"cannot cast {self.dtype} to {np.dtype(dtype)} by the rule {casting!r}"
            )
        converted: GPUArray = self.__array_namespace__().astype(self, dtype, copy=copy)
        return converted

    @shortcut(equivalents.in_c_order(np.ndarray.copy))
    def copy(self, order: str = "C") -> "GPUArray[ScalarT]":
        """Return a writable copy."""
        return self.__copy__()

    def fill(self, value: "Operand") -> None:
        """Set every element to one value."""
        if (value if hasattr(value, "ndim") else host_array(value)).ndim:
            raise ValueError(f"fill takes one value, not an array of shape {np.shape(value)}")
        self[...] = value

    @shortcut(equivalents.reshape)
    def reshape(
        self,
        shape: ShapeLike,
        /,
        *extents: SupportsIndex,
        order: str = "C",
        copy: bool | None = None,
    ) -> "GPUArray[ScalarT]":
        """Give the elements a new shape: a tuple, or its extents one by one."""
        return self._view(shapes.reshape, (shape, *extents) if extents else shape, order, copy=copy)

    @shortcut(equivalents.in_c_order(np.ndarray.ravel))
    def ravel(self, order: str = "C") -> "GPUArray[ScalarT]":
        """Return the elements along one axis: a view if they are contiguous, or else a copy."""
        return self._view(shapes.ravel, order)

    @shortcut(equivalents.in_c_order(np.ndarray.flatten))
    def flatten(self, order: str = "C") -> "GPUArray[ScalarT]":
        """Return a copy with one axis."""
        return self._view(shapes.ravel, order, copy=True)

    def transpose(
        self, axes: ShapeLike | None = None, /, *others: SupportsIndex
    ) -> "GPUArray[ScalarT]":
        """Return a view with the axes in this order, or by default reversed."""
        return self._view(shapes.transpose, (axes, *others) if others else axes)

    def swapaxes(self, axis1: int, axis2: int, /) -> "GPUArray[ScalarT]":
        """Return a view with two axes exchanged."""
        return self._view(_named("swapaxes"), axis1, axis2)

    @shortcut(np.ndarray.squeeze)
    def squeeze(self, axis: AxisLike = None) -> "GPUArray[ScalarT]":
        """Return a view without these axes, or by default without any of extent 1."""
        return self._view(shapes.squeeze, axis)

    @shortcut(np.ndarray.diagonal)
    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> "GPUArray[ScalarT]":
        """Return a read-only view of a diagonal, as the last axis."""
        return self._view(shapes.diagonal, offset, axis1, axis2)

    @shortcut(equivalents.repeat)
    def repeat(
        self, repeats: "Operand | ShapeLike", axis: int | None = None
    ) -> "GPUArray[ScalarT]":
        """Repeat each element."""
        return self._call(shapes.repeat, repeats, axis)

    @shortcut(equivalents.take)
    def take(
        self, indices: "Operand | ShapeLike", axis: int | None = None, **options: Any
    ) -> "GPUArray[ScalarT]":
        """Return the slices at these positions along `axis`, or of the flattened array."""
        return self._call(elements.take, indices, axis, **options)

    def nonzero(self) -> "tuple[GPUArray[np.int64], ...]":
        """Return the coordinates of the elements that are not 0."""
        return tuple(self.__array_namespace__().nonzero(self))

    @shortcut(routine_equivalents.sort_in_place)
    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
        """Sort in place."""
        self[...] = self._call(elements.sort, as_int(axis, "axis"), kind)

    @shortcut(routine_equivalents.argsort)
    def argsort(
        self, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> "GPUArray[np.int64]":
        """Return the positions that would sort the array."""
        return self._call(elements.argsort, axis, kind)

    @shortcut(equivalents.searchsorted, "biuf")
    def searchsorted(
        self,
        v: "Operand",
        side: Literal["left", "right"] = "left",
        sorter: "GPUArray | None" = None,
    ) -> "GPUArray[np.int64]":
        """Return where each of `v` goes in this sorted array."""
        return self._call(elements.searchsorted, v, side, sorter)

    @shortcut(equivalents.clip, "iuf")
    def clip(
        self, min: "Operand | None" = None, max: "Operand | None" = None, **options: Any
    ) -> "GPUArray":
        """Limit the elements to a range, in the dtype that they and the bounds promote to."""
        return self._call(elements.clip, min, max, **options)

    @shortcut(equivalents.round_)
    def round(self, decimals: int = 0, **options: Any) -> "GPUArray[ScalarT]":
        """Round to this many decimals, with ties going to the even."""
        return self._call(elements.round_, decimals, **options)

    @overload
    def __round__(self, ndigits: None = None, /) -> Any: ...
    @overload
    def __round__(self, ndigits: int, /) -> "GPUArray[ScalarT]": ...
    def __round__(self, ndigits: int | None = None, /) -> Any:
        """Like `round`, but a 0-d array with no `ndigits` gives an `int`, as numbers do."""
        rounded = self.__array_namespace__().round(self) if ndigits is None else self.round(ndigits)
        return int(rounded) if ndigits is None and not rounded.shape else rounded

    def conj(self) -> "GPUArray[ScalarT]":
        """Return the complex conjugate, or the array itself if it is real."""
        xp = self.__array_namespace__()
        conjugate: GPUArray[ScalarT] = (xp.conj if self.dtype.kind == "c" else xp.asarray)(self)
        return conjugate

    def conjugate(self) -> "GPUArray[ScalarT]":
        """The same as `conj`."""
        return self.conj()

    @shortcut(np.ndarray.dot)
    def dot(self, other: "Operand", /, **options: Any) -> "GPUArray":
        """Sum products over this array's last axis and the second to last of `other`."""
        return self._call(algebra.dot, other, **options)

    @shortcut(np.ndarray.trace)
    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1, **options: Any) -> "GPUArray":
        """Sum a diagonal."""
        return self._call(algebra.trace, offset, axis1, axis2, **options)

    @shortcut(np.ndarray.sum)
    def sum(
        self, axis: AxisLike = None, dtype: DTypeLike | None = None, **options: Any
    ) -> "GPUArray":
        """Return the sum."""
        return self._call(reductions.sum_, axis, dtype, **options)

    @shortcut(np.ndarray.prod)
    def prod(
        self, axis: AxisLike = None, dtype: DTypeLike | None = None, **options: Any
    ) -> "GPUArray":
        """Return the product."""
        return self._call(reductions.prod, axis, dtype, **options)

    @shortcut(np.ndarray.mean)
    def mean(
        self, axis: AxisLike = None, dtype: DTypeLike | None = None, **options: Any
    ) -> "GPUArray":
        """Return the arithmetic mean."""
        return self._call(reductions.mean_, axis, dtype, **options)

    @shortcut(np.ndarray.var)
    def var(
        self, axis: AxisLike = None, dtype: DTypeLike | None = None, **options: Any
    ) -> "GPUArray":
        """Return the variance, which divides by ``N - ddof``."""
        return self._call(reductions.var, axis, dtype, **options)

    @shortcut(np.ndarray.std)
    def std(
        self, axis: AxisLike = None, dtype: DTypeLike | None = None, **options: Any
    ) -> "GPUArray":
        """Return the square root of `var`."""
        return self._call(reductions.std, axis, dtype, **options)

    @shortcut(np.ndarray.max, "biuf")
    def max(self, axis: AxisLike = None, **options: Any) -> "GPUArray[ScalarT]":
        """Return the greatest element."""
        return self._call(reductions.max_, axis, **options)

    @shortcut(np.ndarray.min, "biuf")
    def min(self, axis: AxisLike = None, **options: Any) -> "GPUArray[ScalarT]":
        """Return the least element."""
        return self._call(reductions.min_, axis, **options)

    @shortcut(np.ndarray.all)
    def all(self, axis: AxisLike = None, **options: Any) -> "GPUArray[np.bool_]":
        """Return whether every element is true."""
        return self._call(reductions.all_, axis, **options)

    @shortcut(np.ndarray.any)
    def any(self, axis: AxisLike = None, **options: Any) -> "GPUArray[np.bool_]":
        """Return whether some element is true."""
        return self._call(reductions.any_, axis, **options)

    @shortcut(np.ndarray.argmax, "biuf")
    def argmax(self, axis: int | None = None, **options: Any) -> "GPUArray[np.int64]":
        """Return the position of the first maximum."""
        return self._call(_named("argmax"), axis=axis, **options)

    @shortcut(np.ndarray.argmin, "biuf")
    def argmin(self, axis: int | None = None, **options: Any) -> "GPUArray[np.int64]":
        """Return the position of the first minimum."""
        return self._call(_named("argmin"), axis=axis, **options)

    @shortcut(np.ndarray.cumsum)
    def cumsum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, **options: Any
    ) -> "GPUArray":
        """Return the running sum along `axis`, or of the flattened array."""
        return self._call(reductions.cumsum, axis, dtype, **options)

    @shortcut(np.ndarray.cumprod)
    def cumprod(
        self, axis: int | None = None, dtype: DTypeLike | None = None, **options: Any
    ) -> "GPUArray":
        """Return the running product along `axis`, or of the flattened array."""
        return self._call(reductions.cumprod, axis, dtype, **options)
