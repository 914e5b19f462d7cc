"""Writing a loop on bytes with two vectors as one, since 16 bytes fill only half a register."""

import re
from collections.abc import Callable, Sequence

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen.emitter import Emitter
from arrayapi_gpu._codegen.writer import Writer
from arrayapi_gpu._dtypes import DType

WIDE_LANES = 32
# Helpers and builtins exist only for 16 lanes.
_CALL = re.compile(r"\b(?!TO\b|TRUTH\b)\w+\(")


def suits(body: Sequence[ir.Statement]) -> bool:
    """Whether `body` is integer work on whole vectors in memory, some of it on bytes."""
    dtypes = [each.op.dtype for each in body if isinstance(each, ir.Apply)]
    dtypes += [each.dtype for each in body if isinstance(each, ir.Store)]
    return any(each.itemsize == 1 for each in dtypes) and all(map(_has_wide_form, body))


def _has_wide_form(statement: ir.Statement) -> bool:
    match statement:
        case ir.Load() | ir.Store():
            return statement.index.lane_step == 1 and statement.dtype.itemsize <= 2
        case ir.Cast(dtype=dtype, source_dtype=source):
            return dtype.itemsize <= 2 and source.itemsize <= 2
        case ir.Apply(op=op):
            return all(each.itemsize <= 2 for each in (*op.inputs, op.dtype))
    return isinstance(statement, ir.Accumulate)


class WideWriter(Writer):
    """Adds to the lines of `narrow`, to which it leaves what has no wide form."""

    width = WIDE_LANES

    def __init__(self, narrow: Emitter) -> None:
        self.narrow, self.lines, self.depth = narrow, narrow.lines, narrow.depth
        self.defined: set[str] = set()

    def line(self, text: str) -> None:
        super().line(text.replace("TRUTH(", "TO(char32, "))

    def define(self, name: str, dtype: DType, value: str) -> None:
        super().define(name, dtype, value)
        self.defined.add(name)

    def wide(self, name: str, dtype: DType) -> str:
        # A value from outside the loop is the same in all lanes.
        return name if name in self.defined else f"(({self.type(dtype)}){name}.s0)"

    def half(self, name: str, side: str) -> str:
        return f"{name}.{side}" if name in self.defined else name

    def join(self, name: str, dtype: DType, half: Callable[[str], str]) -> None:
        for side in ("lo", "hi"):
            self.narrow.define(f"{name}_{side}", dtype, half(side))
        self.define(name, dtype, f"JOINED({name}_lo, {name}_hi)")

    def emit_all(self, statements: Sequence[ir.Statement]) -> None:
        for statement in statements:
            self.emit(statement)

    def emit(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Load(name, dtype):
                place = f"*(global const wide_$N *)({self.narrow.address(statement)})"
                value = self.from_memory(dtype, lambda _: self.expand(place, dtype))
                self.define(name, dtype, value)
            case ir.Cast(name, dtype, source, source_dtype):
                value = self.cast(self.wide(source, source_dtype), source_dtype, dtype)
                self.define(name, dtype, value)
            case ir.Apply(name, op, operands) if _CALL.search(op.code):
                self.join(
                    name,
                    op.dtype,
                    lambda side: self.narrow.apply(op, *(self.half(x, side) for x in operands)),
                )
            case ir.Apply(name, op, operands):
                self.define(name, op.dtype, self.apply(op, *map(self.wide, operands, op.inputs)))
            case ir.Store(source, dtype):
                place = self.expand(f"*(global wide_$N *)({self.narrow.address(statement)})", dtype)
                self.line(f"{place} = {self.to_memory(self.wide(source, dtype), dtype)};")
            case ir.Accumulate(accumulator, source):
                for side in ("lo", "hi"):
                    with self.narrow.block(""):
                        self.narrow.emit_accumulate(accumulator, self.half(source, side))
