"""Indented OpenCL C, and how operations, casts and constants are spelled in it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._codegen import library
from arrayapi_gpu._dtypes import DType, PyScalar
from arrayapi_gpu._ops import TypedOp


class Writer:
    """Operands are names or constants: an expression may repeat them, and adds no brackets."""

    # The width of the C types that hold values.
    width: ClassVar[int] = 1

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.depth = 0

    def line(self, text: str) -> None:
        self.lines.append("    " * self.depth + text)

    @contextmanager
    def block(self, header: str, footer: str = "}") -> Iterator[None]:
        self.line(f"{header} {{".lstrip(" "))
        self.depth += 1
        yield
        self.depth -= 1
        self.line(footer)

    def define(self, name: str, dtype: DType, value: str) -> None:
        self.line(f"const {self.type(dtype)} {name} = {value};")

    def expand(self, template: str, dtype: DType, **names: str) -> str:
        return library.expand(template, dtype, self.width, **names)

    def type(self, dtype: DType) -> str:
        return self.expand("$T", dtype)

    def apply(self, op: TypedOp, *operands: str) -> str:
        return self.expand(op.code, op.inputs[-1], **dict(zip("abc", operands, strict=False)))

    def by_parts(self, dtype: DType, part: Callable[[int], str]) -> str:
        if dtype.kind == "c":
            return f"{self.expand('make_$N', dtype)}({part(0)}, {part(1)})"
        return part(0)

    def parts(self, name: str, dtype: DType) -> tuple[str, ...]:
        return (f"{name}.re", f"{name}.im") if dtype.kind == "c" else (name,)

    def from_memory(self, dtype: DType, part: Callable[[int], str]) -> str:
        if dtype.kind == "b":
            return f"TRUTH({part(0)} != ({self.type(dtype)})0)"
        return self.by_parts(dtype, part)

    def to_memory(self, value: str, dtype: DType) -> str:
        return self.expand(f"({value} & ($T)1)", dtype) if dtype.kind == "b" else value

    def constant(self, value: PyScalar, dtype: DType) -> str:
        """Write exactly the element that `value` converts to."""
        element = dt.element(value, dtype).item()
        parts, cast = (element.real, element.imag), "($R)($S)" if self.width > 1 else "($S)"
        return self.by_parts(dtype, lambda p: self.expand(cast + _literal(parts[p], dtype), dtype))

    def cast(self, value: str, source: DType, target: DType) -> str:
        parts = self.parts(value, source)
        if target.kind == "b":
            tests = " || ".join(self.expand(f"{part} != ($R)0", source) for part in parts)
            return f"TRUTH({tests})"
        if source.kind == "b":
            parts = (self.expand(f"{value} & ($T)1", source),)
        elif source.kind in "fc" and target.kind in "iu":
            via = dt.int64 if target.itemsize == 8 or target is dt.uint32 else dt.int32
            guard = "to_ulong" if target is dt.uint64 else self.expand("to_$S", via)
            parts = (self.expand(f"TO({self.type(via)}, {guard}_$RN({parts[0]}))", source),)
        converted = [f"TO($R, {part})" for part in parts] + ["($R)0"]
        return self.by_parts(target, lambda p: self.expand(converted[p], target))


def _literal(value: float, dtype: DType) -> str:
    if dtype.kind == "b":
        return str(-value)
    if dtype.kind in "iu":
        return str(value) if abs(value) < 2**31 else f"{int(value) % 2**64:#x}UL"
    sign = "-" if math.copysign(1, value) < 0 else ""
    if not math.isfinite(value):
        return sign + ("NAN" if math.isnan(value) else "INFINITY")
    # The shortest digits that read back as the same value of this precision.
    return f"{sign}{dt.real_part(dtype).type(abs(value))!s}$F"
