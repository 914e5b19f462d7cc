"""How a kernel's parameters look from inside it, and how their numbers are packed for it."""

import struct
from collections.abc import Iterator, Sequence
from typing import Any

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._kernels import bounds
from arrayapi_gpu._kernels.arguments import ARRAY, CONSTANT, TUPLE, Arguments, Kind
from arrayapi_gpu._kernels.arithmetic import Type
from arrayapi_gpu._kernels.builder import Builder, Value
from arrayapi_gpu._kernels.expressions import as_constant
from arrayapi_gpu._kernels.host_array import ARITHMETIC, HostArray
from arrayapi_gpu._kernels.memory import Array

# What every device takes, with 8 bytes for each pointer.
_MAX_BYTES = 1024


class Parameters:
    """All numbers travel in one struct, `args`, since each argument of a launch costs time."""

    def __init__(
        self, builder: Builder, names: Sequence[str], kinds: Sequence[Kind], rank: int
    ) -> None:
        self._builder = builder
        # The declarations of the struct's fields.
        self.fields: list[str] = []
        self._format = "="
        # The positions of the numbers that `struct` cannot pack as they are.
        self._encoded: list[tuple[int, DType]] = []
        self.pointers: dict[str, DType] = {}
        # For each pointer, its parameter's name and whether its array is a copy of host data.
        self.arrays: dict[str, tuple[str, bool]] = {}
        self.values = {name: self._value(name, k) for name, k in zip(names, kinds, strict=True)}
        self.ndrange = tuple(self._field(f"ndrange{dimension}", int) for dimension in range(rank))
        self._struct = struct.Struct(self._format)
        if (nbytes := self._struct.size + 8 * (len(self.pointers) + 1)) > _MAX_BYTES:
            raise ValueError(f"the arguments take {nbytes} bytes, and the most is {_MAX_BYTES}")

    def _value(self, name: str, kind: Kind) -> Any:
        if isinstance(kind, type):
            of = kind if kind in dt.PY_SCALARS else dt.as_dtype(kind)
            return self._field(self._builder.name(name), of)
        if kind[0] == TUPLE:
            return tuple(self._value(name, each) for each in kind[1:])
        if kind[0] == CONSTANT:
            return as_constant(self._builder, kind[1])
        _, dtype, ndim, unit, is_copy = kind
        pointer = self._builder.name(name)
        self.pointers[pointer], self.arrays[pointer] = dtype, (name, is_copy)
        self._field(f"{pointer}_offset", int)
        shape = tuple(self._field(f"{pointer}_shape{axis}", int) for axis in range(ndim))
        strides = tuple(self._field(f"{pointer}_stride{axis}", int) for axis in range(ndim))
        return Array(
            pointer, "global", dtype, shape, (*strides[:-1], 1) if unit and ndim else strides
        )

    def _field(self, name: str, of: Type) -> Value:
        c, dtype = self._builder.c, self._builder.dtype(of)
        if of is int or (of is float and dtype is dt.float64):
            self._format += "q" if of is int else "d"
        else:
            self._format += f"{max(dtype.itemsize, 8)}s"
            self._encoded.append((len(self.fields), dtype))
        # Each field fills whole longs, so that no compiler's padding matters.
        count = max(dtype.itemsize, 8) // dt.real_part(dtype).itemsize
        self.fields.append(c.expand(f"$S {name}{f'[{count}]' * (count > 1)};", dtype))
        code = c.from_memory(dtype, lambda p: f"args.{name}{f'[{p}]' * (count > 1)}")
        return Value(code, of, bounds.number(len(self.fields) - 1) if of is int else bounds.UNKNOWN)

    def pack(self, numbers: list[Any]) -> bytes:
        for position, dtype in self._encoded:
            number = numbers[position]
            is_python = type(number) in dt.PY_SCALARS
            numbers[position] = dt.element_bytes(number, dtype) if is_python else number.tobytes()
        return self._struct.pack(*numbers)


def on_host(arguments: Arguments) -> list[Any]:
    """Return the arguments for a kernel that runs as Python."""
    tensors: Iterator[Any] = iter(arguments.tensors)
    numbers = iter(arguments.fields)

    def value(kind: Kind) -> Any:
        if isinstance(kind, type):
            return next(numbers)
        if kind[0] == ARRAY:
            return HostArray(next(tensors).to_host(share=True))
        return tuple(map(value, kind[1:])) if kind[0] == TUPLE else as_constant(ARITHMETIC, kind[1])

    return list(map(value, arguments.kinds))
