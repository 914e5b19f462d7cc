"""C for all that touches memory: loads, stores, atomics, scratch arrays and reports."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._kernels import functions, reports
from arrayapi_gpu._kernels.bounds import Claim
from arrayapi_gpu._kernels.builder import Builder, Value, describe, is_scalar
from arrayapi_gpu._kernels.statements import FAILED, Assign, Effect, If, Jump
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu._ops.op import resolve

_NATIVE_ATOMICS = {table.ADD: "add", table.MINIMUM: "min", table.MAXIMUM: "max"}


@dataclass(frozen=True, eq=False)
class Array:
    """Extents, strides and the terms of the offset are integers or run-time values."""

    pointer: str
    space: Literal["global", "local", "private"]
    dtype: DType
    shape: tuple[Any, ...]
    strides: tuple[Any, ...]
    offset: tuple[str, ...] = ()

    @property
    def nbytes(self) -> int:
        """The size of a scratch array."""
        return int(math.prod(self.shape)) * self.dtype.itemsize


def _c(number: Any) -> str:
    return number.code if isinstance(number, Value) else str(number)


class Memory:
    def __init__(self, builder: Builder, kernel: str, *, boundscheck: bool) -> None:
        self.builder, self.kernel, self.boundscheck = builder, kernel, boundscheck
        self.checks: list[reports.Check] = []
        # For each check, what would make it needless.
        self.claims: list[Claim] = []
        self.prints: list[reports.Print] = []
        self.scratch: list[Array] = []
        self.written: set[str] = set()
        # Whether the items of a group contend for local memory, which a lone item does not.
        self.has_local_atomics = False

    def checkpoint(self) -> tuple[int, ...]:
        return len(self.checks), len(self.prints), len(self.scratch)

    def roll_back(self, checkpoint: tuple[int, ...]) -> None:
        """Forget what came of statements that are about to be translated again."""
        del self.checks[checkpoint[0] :], self.prints[checkpoint[1] :]
        del self.claims[checkpoint[0] :], self.scratch[checkpoint[2] :]

    def fail_if(self, test: str, check: reports.Check, claim: Claim, details: str = "0, 0") -> None:
        """Stop the work-item, and have the host raise. `details` are an index and an extent."""
        self.checks.append(check)
        self.claims.append(claim)
        report = Effect(f"report_failure(report, {len(self.checks)}, {details});")
        self.builder.emit(If(test, [report, Jump(FAILED)], check=len(self.checks)))

    def position(self, index: Any, axis: int, extent: Any, place: str) -> str:
        """Return the code of a checked index."""
        b = self.builder
        if not is_scalar(index) or b.kind(index) not in "iu":
            raise TypeError(f"an index must be an integer, got {describe(index)}")
        check = reports.Check(self.kernel, place, axis, b.kind(index) == "u")
        if isinstance(index, Value):
            given = position = b.named(b.convert(index, int))
        elif isinstance(extent, int) and -extent <= int(index) < extent:
            return str(int(index) % extent)
        else:
            given = int(index)
            position = b.apply(table.ADD, extent, given) if given < 0 else given
        code = b.code(position, int)
        # A constant that is out of bounds is a plain mistake, and free to report.
        if self.boundscheck or not (isinstance(position, Value) or isinstance(extent, Value)):
            claim = Claim(b.bounds(position), b.bounds(extent))
            details = f"{b.code(given, int)}, {_c(extent)}"
            self.fail_if(f"(ulong){code} >= (ulong){_c(extent)}", check, claim, details)
        return code

    def select(self, array: Array, key: Any, place: str, *, whole: bool = True) -> Array:
        """Index the leading axes or, if `whole`, all of them."""
        items, ndim = key if isinstance(key, tuple) else (key,), len(array.shape)
        if len(items) > ndim or (whole and len(items) < ndim):
            raise TypeError(f"the array has {ndim} dimensions, but the index has {len(items)}")
        terms = [
            self.position(index, axis, array.shape[axis], place)
            + ("" if array.strides[axis] == 1 else f" * {_c(array.strides[axis])}")
            for axis, index in enumerate(items)
        ]
        offset, rest = (*array.offset, *terms), slice(len(items), None)
        if len(items) < ndim and terms:
            # A row may outlive the values of the variables that index it.
            start = self.builder.variable("row", int)
            self.builder.assign(start, Value(" + ".join(offset), int))
            offset = (start.code,)
        return replace(array, shape=array.shape[rest], strides=array.strides[rest], offset=offset)

    def _element(self, array: Array, part: int = 0) -> str:
        offset = " + ".join(array.offset) or "0"
        if array.dtype.kind == "c":
            offset = f"2 * ({offset})" + " + 1" * part
        return f"{array.pointer}[{offset}]"

    def load(self, element: Array) -> Value:
        code = self.builder.c.from_memory(element.dtype, lambda part: self._element(element, part))
        return self.builder.define(code, element.dtype, pure=False)

    def store(self, element: Array, value: Any) -> None:
        b, dtype = self.builder, element.dtype
        value = functions.cast(b, value, dtype)
        code = b.code(b.named(value) if dtype.kind == "c" else value, dtype)
        self.written.add(element.pointer)
        for part, each in enumerate(b.c.parts(b.c.to_memory(code, dtype), dtype)):
            b.emit(Effect(f"{self._element(element, part)} = {each};"))

    def allocate(self, space: Literal["local", "private"], shape: Shape, dtype: DType) -> Array:
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        array = Array(self.builder.name(space), space, dtype, shape, strides)
        self.scratch.append(array)
        if space == "private":
            self.builder.emit(Effect(zero_fill(array, "0", 1)))
        return array

    def pick(self, choices: tuple[Any, ...], position: str) -> Any:
        """Return the element of a tuple at a position that is known only when running."""
        b = self.builder
        if choices and all(isinstance(c, tuple) and len(c) == len(choices[0]) for c in choices):
            return tuple(self.pick(column, position) for column in zip(*choices, strict=True))
        if not choices:
            raise TypeError("an empty tuple has no elements")
        common = b.common_type([b.type_of(each) for each in choices])
        listed = ", ".join(b.code(each, common) for each in choices)
        array = f"(({b.c.type(b.dtype(common))}[]){{{listed}}})"
        return b.define(f"{array}[{position}]", common, pure=False)

    def atomic(self, element: Array, op: Op | None, *operands: Any, alone: bool) -> Value:
        """Apply `op` to an element, or for None compare and swap. `alone` means a group of one."""
        b, dtype = self.builder, element.dtype
        if dtype.itemsize < 4 or dtype.kind == "c":
            raise TypeError(f"atomics take integers and floats of 32 or 64 bits, not {dtype}")
        codes = [b.code(b.named(functions.cast(b, each, dtype)), dtype) for each in operands]
        self.written.add(element.pointer)
        self.has_local_atomics |= element.space == "local"

        def c(template: str) -> str:
            prefix = "atomic" if dtype.itemsize == 4 else "atom"
            at = f"&{self._element(element)}"
            return b.c.expand(template, dtype, atomic=prefix, space=element.space, at=at)

        def updated(old: str) -> str:
            if op is None:
                return c(f"as_$U({old}) == as_$U({codes[0]}) ? {codes[1]} : {old}")
            return b.c.apply(resolve(op, (dtype, dtype)), old, codes[0])

        if element.space == "private" or (alone and element.space == "local"):
            old = self.load(element)
            self.store(element, Value(f"({updated(old.code)})", dtype))
            return old
        swap = "${atomic}_cmpxchg((volatile $space $U *)$at, "
        if op is None:
            code = c(f"as_$T({swap}as_$U({codes[0]}), as_$U({codes[1]})))")
        elif dtype.kind != "f" and (dtype.itemsize == 4 or op is table.ADD):
            code = c(f"${{atomic}}_{_NATIVE_ATOMICS[op]}((volatile $space $T *)$at, {codes[0]})")
        else:
            # The first guess is that the element is 0. A plain read would race with other items.
            old = b.variable("old", dtype)
            b.emit(Assign(old.code, "0", pure=False))
            found = f"{swap}guess = as_$U({old.code}), as_$U(($T)({updated(old.code)})))"
            b.emit(Effect(c(f"for ($U guess; as_$U({old.code} = as_$T({found})) != guess;);")))
            return old
        return b.define(code, dtype, "old", pure=False)

    def print(self, items: tuple[Any, ...], options: dict[str, Any]) -> None:
        b = self.builder
        slots: dict[Value, tuple[int, DType]] = {}
        stores, slot = [f"record[0] = {len(self.prints)};"], 1
        for number in reports.numbers_in(items):
            dtype = b.dtype(number.type)
            slots[number] = slot, dtype
            for part, code in enumerate(b.c.parts(b.c.to_memory(number.code, dtype), dtype)):
                stores.append(
                    b.c.expand(f"((global $S *)&record[{slot}])[{part}] = {code};", dtype)
                )
            slot += reports.slots_for(dtype)
        self.prints.append(reports.Print(items, options, slots))
        turn = b.define(reports.COUNT_PRINT, dt.uint32, "turn", pure=False).code
        record = f"global long *record = report + {reports.HEADER} + {turn} * RECORD_LENGTH;"
        b.emit(If(f"{turn} < {reports.MAX_PRINTS}", [Effect(each) for each in (record, *stores)]))


def stored_length(array: Array) -> int:
    """Return how many C elements a scratch array has."""
    return max(1, array.nbytes // dt.real_part(array.dtype).itemsize)


def zero_fill(array: Array, first: str, step: int) -> str:
    return f"for (int k = {first}; k < {stored_length(array)}; k += {step}) {array.pointer}[k] = 0;"
