"""Arithmetic that writes C, or computes at once where all operands are constants."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._codegen.writer import Writer
from arrayapi_gpu._kernels import bounds
from arrayapi_gpu._kernels.arithmetic import Arithmetic, Type, is_number
from arrayapi_gpu._kernels.bounds import UNKNOWN, Bounds, Fact, Facts
from arrayapi_gpu._kernels.definition import TOO_DEEP
from arrayapi_gpu._kernels.statements import Assign, Statement
from arrayapi_gpu._ops import TypedOp

# Longer expressions get a name, which keeps lines readable and nesting shallow.
_LONGEST_EXPRESSION = 80
# Compilers refuse over 256 nested braces. Each `and` and `or` of a condition opens one.
_DEEPEST_NESTING = 128


@dataclass(frozen=True, eq=False)
class Value:
    """A number known only when the kernel runs. The code has no effects, and needs no brackets."""

    code: str
    type: Type
    # These mean something only for int64, and for Python's int.
    bounds: Bounds = UNKNOWN
    # How it was computed: values of one origin are equal, whichever variables hold them.
    origin: Hashable = None
    # For a boolean, what follows if it is false, and if it is true.
    implies: tuple[Facts, Facts] = ((), ())


def is_scalar(value: object) -> bool:
    return isinstance(value, Value) or is_number(value)


def describe(value: object) -> str:
    """Name a value's kind for an error message."""
    if isinstance(value, Value):
        return f"a run-time {value.type.__name__ if isinstance(value.type, type) else value.type}"
    name = type(value).__name__.lower()
    return "None" if value is None else f"{'an' if name[0] in 'aeio' else 'a'} {name}"


class Builder(Arithmetic):
    def __init__(self, *, float64: bool) -> None:
        super().__init__(float64=float64)
        self.c = Writer()
        self.statements: list[Statement] = []
        self._outer: list[list[Statement]] = []
        # The C type of every variable.
        self.variables: dict[str, str] = {}
        self._uses: Counter[str] = Counter()
        # What the tests on the way to here have shown.
        self.facts: Facts = ()
        self._origins: dict[Hashable, object] = {}

    def name(self, hint: str) -> str:
        """Make a new identifier. Its number sets it apart from every word of OpenCL C."""
        stem = re.sub(r"^[^a-z]+|[^a-z0-9_]", "", hint.lower())[:32].replace("double", "dbl") or "v"
        self._uses[stem] += 1
        return f"{stem}_{self._uses[stem]}"

    def emit(self, statement: Statement) -> None:
        self.statements.append(statement)

    @contextmanager
    def into(self, statements: list[Statement]) -> Iterator[None]:
        if len(self._outer) >= _DEEPEST_NESTING:
            raise ValueError(TOO_DEEP)
        self._outer.append(self.statements)
        self.statements = statements
        yield
        self.statements = self._outer.pop()

    def variable(self, hint: str, of: Type) -> Value:
        variable = Value(self.name(hint), of)
        self.variables[variable.code] = self.c.type(self.dtype(of))
        return variable

    def assign(self, variable: Value, value: Any) -> None:
        code = self.code(value, variable.type)
        if code != variable.code:
            self.emit(Assign(variable.code, code))

    def define(self, code: str, of: Type, hint: str = "t", *, pure: bool = True) -> Value:
        """Evaluate `code` here, once."""
        value = self.variable(hint, of)
        self.emit(Assign(value.code, code, pure, declares=True))
        return value

    def frozen(self, value: Any, hint: str = "t") -> Any:
        """Return the same value, safe from later assignments to the variables that it reads."""
        if type(value) is tuple:
            return tuple(self.frozen(each, hint) for each in value)
        if not isinstance(value, Value):
            return value
        return replace(value, code=self.define(value.code, value.type, hint).code)

    def named(self, value: Any) -> Any:
        """Return the same value, in a form that is cheap to write twice."""
        is_compound = isinstance(value, Value) and not re.fullmatch(r"[\w.]+", value.code)
        return self.frozen(value) if is_compound else value

    def code(self, value: Any, of: Type) -> str:
        value, dtype = self.convert(value, of), self.dtype(of)
        if isinstance(value, Value):
            return value.code
        return self.c.constant(value if isinstance(of, type) else value.item(), dtype)

    def type_of(self, value: Any) -> Type:
        if isinstance(value, Value):
            return value.type
        if not is_number(value):
            raise TypeError(f"expected a number, got {describe(value)}")
        return super().type_of(value)

    def convert(self, value: Any, target: Type) -> Any:
        source, dtype = self.dtype(self.type_of(value)), self.dtype(target)
        if not isinstance(value, Value):
            if type(value) is int and dtype.kind in "iu":
                # As for arrays, a constant that does not fit is an error.
                dt.element(value, dtype)
            return super().convert(value, target)
        if source is dtype:
            return replace(value, type=target)
        operand = self.named(value) if source.kind == "c" else value
        result = self._expression(self.c.cast(operand.code, source, dtype), target)
        return replace(result, bounds=self.bounds(value)) if dtype is dt.int64 else result

    def compute(self, op: TypedOp, operands: list[Any]) -> Any:
        if not any(isinstance(each, Value) for each in operands):
            return super().compute(op, operands)
        codes = [
            self.code(self.named(each) if op.code.count(f"${name}") > 1 else each, dtype)
            for each, dtype, name in zip(operands, op.inputs, "abc", strict=False)
        ]
        result = self._expression(self.c.apply(op, *codes), op.dtype)
        if op.inputs[-1] is not dt.int64:
            return result
        known = [Fact(_origin(each), self.bounds(each)) for each in operands]
        if op.op in bounds.ORDERINGS:
            is_reversed, gap = bounds.ORDERINGS[op.op]
            lesser, greater = known[::-1] if is_reversed else known
            if_false = bounds.ordered(greater, lesser, 1 - gap)
            return replace(result, implies=(if_false, bounds.ordered(lesser, greater, gap)))
        if op.op not in bounds.RULES:
            return result
        origins, limits = zip(*known, strict=True)
        origin = None if None in origins else self._origins.setdefault((op.op, *origins), object())
        return replace(result, bounds=bounds.derived(bounds.RULES[op.op], *limits), origin=origin)

    def bounds(self, value: Any) -> Bounds:
        """Return the bounds that a number has once it is converted to int64."""
        dtype = self.dtype(self.type_of(value))
        if dtype.kind not in "iu":
            return UNKNOWN
        if not isinstance(value, Value):
            return bounds.fixed(int(value), int(value))
        if dtype.itemsize < 8:
            return bounds.fixed(np.iinfo(dtype).min, np.iinfo(dtype).max)
        if dtype is not dt.int64:
            return UNKNOWN
        limits = [fact.limit for fact in self.facts if fact.origin == value.origin]
        return bounds.derived(bounds.within, value.bounds, *limits) if limits else value.bounds

    def _expression(self, code: str, of: Type) -> Value:
        if len(code) > _LONGEST_EXPRESSION:
            return self.define(code, of)
        if _is_one_call(code):
            return Value(code, of)
        # C widens narrow integers in every operation.
        narrow = self.dtype(of).itemsize < 4
        return Value(f"TO({self.c.type(self.dtype(of))}, {code})" if narrow else f"({code})", of)


def _origin(value: Any) -> Hashable:
    return value.origin if isinstance(value, Value) else int(value)


def _is_one_call(code: str) -> bool:
    count = 1
    while count:
        code, count = re.subn(r"\([^()]*\)", "@", code)
    return bool(re.fullmatch(r"\w+@?", code))
