"""Python's elementwise operators, each as a row of the operation table."""

from typing import TYPE_CHECKING, Generic, Self

import numpy as np

from arrayapi_gpu._array import equivalents
from arrayapi_gpu._array.shortcuts import shortcut
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._ops import Op, table

if TYPE_CHECKING:
    from arrayapi_gpu._array.array import GPUArray, Operand


class Operators(Generic[ScalarT]):
    __slots__ = ()

    if TYPE_CHECKING:

        def _unary(self, op: Op) -> "GPUArray": ...

        def _binary(self, op: Op, other: object, reflected: bool = False) -> "GPUArray": ...

        def _in_place(self, op: Op, other: object) -> Self: ...

    def __abs__(self, /) -> "GPUArray":
        return self._unary(table.ABS)

    def __neg__(self, /) -> "GPUArray[ScalarT]":
        return self._unary(table.NEGATIVE)

    def __pos__(self, /) -> "GPUArray[ScalarT]":
        return self._unary(table.POSITIVE)

    def __invert__(self, /) -> "GPUArray[ScalarT]":
        return self._unary(table.BITWISE_INVERT)

    def __eq__(self, other: "Operand", /) -> "GPUArray[np.bool_]":  # type: ignore[override]
        return self._binary(table.EQUAL, other)

    def __ne__(self, other: "Operand", /) -> "GPUArray[np.bool_]":  # type: ignore[override]
        return self._binary(table.NOT_EQUAL, other)

    def __lt__(self, other: "Operand", /) -> "GPUArray[np.bool_]":
        return self._binary(table.LESS, other)

    def __le__(self, other: "Operand", /) -> "GPUArray[np.bool_]":
        return self._binary(table.LESS_EQUAL, other)

    def __gt__(self, other: "Operand", /) -> "GPUArray[np.bool_]":
        return self._binary(table.GREATER, other)

    def __ge__(self, other: "Operand", /) -> "GPUArray[np.bool_]":
        return self._binary(table.GREATER_EQUAL, other)

    def __add__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.ADD, other)

    def __radd__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.ADD, other, True)

    def __iadd__(self, other: "Operand", /) -> Self:
        return self._in_place(table.ADD, other)

    def __sub__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.SUBTRACT, other)

    def __rsub__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.SUBTRACT, other, True)

    def __isub__(self, other: "Operand", /) -> Self:
        return self._in_place(table.SUBTRACT, other)

    def __mul__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.MULTIPLY, other)

    def __rmul__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.MULTIPLY, other, True)

    def __imul__(self, other: "Operand", /) -> Self:
        return self._in_place(table.MULTIPLY, other)

    def __truediv__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.DIVIDE, other)

    def __rtruediv__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.DIVIDE, other, True)

    def __itruediv__(self, other: "Operand", /) -> Self:
        return self._in_place(table.DIVIDE, other)

    def __floordiv__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.FLOOR_DIVIDE, other)

    def __rfloordiv__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.FLOOR_DIVIDE, other, True)

    def __ifloordiv__(self, other: "Operand", /) -> Self:
        return self._in_place(table.FLOOR_DIVIDE, other)

    def __mod__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.REMAINDER, other)

    def __rmod__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.REMAINDER, other, True)

    def __imod__(self, other: "Operand", /) -> Self:
        return self._in_place(table.REMAINDER, other)

    @shortcut(equivalents.divmod_, "biuf")
    def __divmod__(self, other: "Operand", /) -> "tuple[GPUArray, GPUArray]":
        quotient = self.__floordiv__(other)
        return NotImplemented if quotient is NotImplemented else (quotient, self.__mod__(other))

    @shortcut(lambda x, other: equivalents.divmod_(other, x), "biuf")
    def __rdivmod__(self, other: "Operand", /) -> "tuple[GPUArray, GPUArray]":
        quotient = self.__rfloordiv__(other)
        return NotImplemented if quotient is NotImplemented else (quotient, self.__rmod__(other))

    def __pow__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.POW, other)

    def __rpow__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.POW, other, True)

    def __ipow__(self, other: "Operand", /) -> Self:
        return self._in_place(table.POW, other)

    def __and__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_AND, other)

    def __rand__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_AND, other, True)

    def __iand__(self, other: "Operand", /) -> Self:
        return self._in_place(table.BITWISE_AND, other)

    def __or__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_OR, other)

    def __ror__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_OR, other, True)

    def __ior__(self, other: "Operand", /) -> Self:
        return self._in_place(table.BITWISE_OR, other)

    def __xor__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_XOR, other)

    def __rxor__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_XOR, other, True)

    def __ixor__(self, other: "Operand", /) -> Self:
        return self._in_place(table.BITWISE_XOR, other)

    def __lshift__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_LEFT_SHIFT, other)

    def __rlshift__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_LEFT_SHIFT, other, True)

    def __ilshift__(self, other: "Operand", /) -> Self:
        return self._in_place(table.BITWISE_LEFT_SHIFT, other)

    def __rshift__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_RIGHT_SHIFT, other)

    def __rrshift__(self, other: "Operand", /) -> "GPUArray":
        return self._binary(table.BITWISE_RIGHT_SHIFT, other, True)

    def __irshift__(self, other: "Operand", /) -> Self:
        return self._in_place(table.BITWISE_RIGHT_SHIFT, other)
