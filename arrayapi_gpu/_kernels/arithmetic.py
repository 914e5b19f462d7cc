"""The types of numbers in a kernel, and the table's operations on single numbers.

A number's type is a dtype, or one of Python's four, which promote as Python scalars do.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType, Promotable
from arrayapi_gpu._ops import Op, TypedOp, table
from arrayapi_gpu._ops.op import resolve

# A dtype equals the Python type that it is the default for, so compare these with `is`.
Type: TypeAlias = Promotable
# Takes an `Arithmetic`, `m`, and then its operands, so that one definition serves host and device.
Function: TypeAlias = Callable[..., Any]

_PYTHON_TYPES: dict[str, type] = {"b": bool, "i": int, "u": int, "f": float, "c": complex}
# Other operations count Python's booleans as integers, as Python does.
_ON_BOOLEANS = (
    table.WHERE,
    table.LOGICAL_NOT,
    table.BITWISE_AND,
    table.BITWISE_OR,
    table.BITWISE_XOR,
)


def is_number(value: object) -> bool:
    return type(value) in dt.PY_SCALARS or isinstance(value, np.number | np.bool_)


def plain_number(value: Any) -> Any:
    """Return a number of a subclass, such as an `IntEnum`, in Python's own type."""
    kind: Any = next(kind for kind in dt.PY_SCALARS if isinstance(value, kind))
    return kind(value)


class Arithmetic:
    """Computes on Python and NumPy scalars. Callers silence NumPy's floating-point warnings."""

    def __init__(self, *, float64: bool = True) -> None:
        self.float64 = float64

    def type_of(self, value: Any) -> Type:
        return type(value) if type(value) in dt.PY_SCALARS else dt.canonical(value.dtype)

    def dtype(self, of: Type) -> DType:
        """Return the dtype that holds numbers of a type."""
        return _dtype(of, self.float64)

    def kind(self, value: Any) -> str:
        return self.dtype(self.type_of(value)).kind

    def common_type(self, types: Sequence[Type]) -> Type:
        dtype = dt.promote(types)
        weak = all(isinstance(each, type) for each in types)
        return _PYTHON_TYPES[dtype.kind] if weak else self.dtype(dtype)

    def convert(self, value: Any, target: Type) -> Any:
        if self.type_of(value) is target:
            return value
        dtype = self.dtype(target)
        if dtype.kind in "iuf":
            value = value.real
        if type(value) is int and not -(2**63) <= value < 2**63:
            element: Any = dt.element(value, dtype)
        else:
            element = np.asarray(value).astype(dtype)[()]
        return element if target is dtype else element.item()

    def apply(self, op: Op, *operands: Any) -> Any:
        typed, result = _settle(op, tuple(map(self.type_of, operands)), self.float64)
        converted = list(map(self.convert, operands, typed.inputs))
        return self.convert(self.compute(typed, converted), result)

    def compute(self, op: TypedOp, operands: list[Any]) -> Any:
        if op.eager:
            return op.dtype.type(op.eager(np, *operands))
        return op.dtype.type(getattr(np, op.op.name)(*operands))


@cache
def _dtype(of: Type, float64: bool) -> DType:
    dtype = dt.promote([of])
    return dtype if float64 else dt.single(dtype)


@cache
def _settle(op: Op, types: tuple[Type, ...], float64: bool) -> tuple[TypedOp, Type]:
    if not all(isinstance(each, type) for each in types):
        typed = resolve(op, types, float64)
        return typed, typed.dtype
    if op not in _ON_BOOLEANS:
        types = tuple(int if each is bool else each for each in types)
    typed = resolve(op, types, float64)
    return typed, _PYTHON_TYPES[typed.dtype.kind]
