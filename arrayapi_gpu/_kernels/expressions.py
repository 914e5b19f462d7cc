"""Translating Python's expressions."""

import ast
import builtins
import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._kernels import functions, merging
from arrayapi_gpu._kernels.arithmetic import Arithmetic, Function, is_number, plain_number
from arrayapi_gpu._kernels.builder import Value, describe, is_scalar
from arrayapi_gpu._kernels.definition import KernelError
from arrayapi_gpu._kernels.host_array import FromEnd, position
from arrayapi_gpu._kernels.memory import Array
from arrayapi_gpu._kernels.merging import Locals, Unusable
from arrayapi_gpu._kernels.statements import If, Statement
from arrayapi_gpu._kernels.translation import Notes, Translation
from arrayapi_gpu._ops import table

_MISSING = object()
# Constant integers are exact, as in Python, up to powers and shifts this large.
_MAX_EXPONENT = 1024
_EXACT: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
}
_ON_OBJECTS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
}
_PARTS = {"real": table.REAL, "imag": table.IMAG}


class Expressions(ABC):
    def __init__(self, translation: Translation, notes: Notes) -> None:
        self.translation, self.notes = translation, notes
        self.builder, self.memory = translation.builder, translation.memory
        self.definition = notes.definition
        self.locals: Locals = {}

    @abstractmethod
    def call(self, node: ast.Call) -> Any: ...

    @contextmanager
    def blaming(self, node: ast.AST) -> Iterator[None]:
        """Report a broken rule of types or values as a fault of the innermost node."""
        try:
            yield
        except KernelError:
            raise
        except (TypeError, ValueError, OverflowError, AttributeError) as error:
            raise self.definition.error(node, str(error)) from None

    def value(self, node: ast.expr) -> Any:
        """Evaluate an expression, in which a 0-d array stands for its element."""
        result = self.reference(node)
        if isinstance(result, Array) and not result.shape:
            self.notes.filters[node].append(element_of)
            return self.memory.load(result)
        return result

    def reference(self, node: ast.expr) -> Any:
        self.notes.filters[node] = []
        with self.blaming(node):
            match node:
                case ast.Constant(value):
                    return value
                case ast.Name():
                    return self._name(node)
                case ast.Tuple(items):
                    return tuple(map(self.value, items))
                case ast.Attribute():
                    return self.attribute(node, self.reference(node.value))
                case ast.Subscript():
                    return self._subscript(node)
                case ast.Call():
                    return self.call(node)
                case ast.BinOp(left, op, right):
                    return self.operate(node, op, self.value(left), self.value(right))
                case ast.UnaryOp(ast.Not(), operand):
                    truth = self.truth(operand)
                    opposite = self.builder.apply(table.LOGICAL_NOT, truth)
                    is_known = not isinstance(truth, Value)
                    return opposite if is_known else replace(opposite, implies=truth.implies[::-1])
                case ast.UnaryOp(op, operand):
                    return self.operate(node, op, self.value(operand))
                case ast.Compare():
                    return self._compare(node, self.value(node.left))
                case ast.BoolOp(op, operands):
                    return self._noted(node, self._short_circuit(op, operands, self.value))
                case ast.IfExp(test, a, b):
                    ways = partial(self.value, a), partial(self.value, b)
                    return self._noted(node, self._choose(self.truth(test), *ways))
                case ast.JoinedStr():
                    raise TypeError("an f-string can only be an argument of print")
        raise self.definition.unsupported(node)

    def truth(self, node: ast.expr) -> Any:
        """Evaluate a condition, to a `bool` or a run-time one."""
        with self.blaming(node):
            if isinstance(node, ast.BoolOp):
                return self._short_circuit(node.op, node.values, self.truth)
            return self._as_truth(self.value(node))

    def _as_truth(self, value: Any) -> Any:
        if value is None or isinstance(value, str | tuple) or type(value) is int:
            return bool(value)
        return self.builder.convert(value, bool)

    def _name(self, node: ast.Name) -> Any:
        function, name = self.notes.function, node.id
        code = function.__code__
        if name in code.co_varnames:
            value = self.locals.get(name, merging.UNASSIGNED)
            if isinstance(value, Unusable):
                raise TypeError(f"{name} {value.reason}")
            return value
        if name in code.co_freevars:
            cell = (function.__closure__ or ())[code.co_freevars.index(name)]
            return self._capture(node, cell, name, partial(getattr, cell, "cell_contents"))
        read = partial(function.__globals__.get, name, getattr(builtins, name, _MISSING))
        return self._capture(node, function.__globals__, name, read)

    def _capture(self, node: ast.expr, owner: Any, name: str, read: Callable[[], Any]) -> Any:
        """Compile in a value from outside the kernel."""
        value = read()
        if value is _MISSING:
            raise TypeError(f"name {name!r} is not defined")
        if isinstance(value, GPUArray | np.ndarray | list):
            raise TypeError(f"{name} can change, so pass it as an array argument or use a tuple")
        self.translation.captured[id(owner), name] = read, value
        if (plain := as_constant(self.builder, value)) is not value:
            self.notes.filters[node].append(as_constant)
        return plain

    def attribute(self, node: ast.Attribute, owner: Any) -> Any:
        b, name = self.builder, node.attr
        if isinstance(owner, Array):
            if name == "size":
                size: Any = 1
                for extent in owner.shape:
                    size = b.apply(table.MULTIPLY, size, extent)
                return size
            if name in ("shape", "dtype", "ndim"):
                return len(owner.shape) if name == "ndim" else getattr(owner, name)
            if owner.shape or name not in _PARTS:
                raise TypeError(f"an array in a kernel has shape, ndim, size and dtype, not {name}")
            self.notes.filters[node.value].append(element_of)
            owner = self.memory.load(owner)
        if not is_scalar(owner):
            return self._capture(node, owner, name, partial(getattr, owner, name))
        if name in _PARTS:
            return b.apply(_PARTS[name], owner)
        if name == "dtype" and not isinstance(b.type_of(owner), type):
            return b.type_of(owner)
        raise TypeError(f"{describe(owner)} has no attribute {name} in a kernel")

    def key(self, node: ast.expr) -> Any:
        """Evaluate an index, and note for the host which of its parts count from the end."""
        key = self.value(node)
        items = key if isinstance(key, tuple) else (key,)
        if any(from_end := [is_number(each) and each.real < 0 for each in items]):
            self.notes.filters[node].append(partial(_counting_back, from_end))
        return key

    def _subscript(self, node: ast.Subscript) -> Any:
        owner, key = self.reference(node.value), self.key(node.slice)
        place = self.definition.place(node)
        self.notes.calls.pop((node, 0), None)
        if isinstance(owner, Array):
            selected = self.memory.select(owner, key, place, whole=False)
            return selected if selected.shape else self.memory.load(selected)
        if not isinstance(owner, tuple):
            raise TypeError(f"only arrays and tuples can be indexed, not {describe(owner)}")
        if not isinstance(key, Value):
            if not -len(owner) <= operator.index(key) < len(owner):
                raise TypeError(f"index {key} is out of range for a tuple of {len(owner)}")
            return owner[key]
        picked = self.memory.pick(owner, self.memory.position(key, 0, len(owner), place))
        self.notes.calls[node, 0] = lambda _, items, index: items[position(index, 0, len(items))]
        return self._noted(node, picked)

    def operate(self, node: ast.AST, op: ast.AST, *operands: Any, link: int = 0) -> Any:
        if type(op) not in functions.OPERATORS and type(op) not in _ON_OBJECTS:
            raise TypeError("this operator is not supported in a kernel")
        known = _fold(type(op), operands)
        function: Function
        if known is not _MISSING:
            function = partial(_just, known)
        elif isinstance(op, ast.Pow) and type(operands[1]) in dt.PY_SCALARS:
            function = functions.constant_power
        elif type(op) in functions.OPERATORS:
            function = functions.operation(functions.OPERATORS[type(op)], len(operands))
        else:
            raise TypeError("in a kernel, `is` compares only with None; use == for numbers")
        self.notes.calls[node, link] = function
        return function(self.builder, *operands)

    def _compare(self, node: ast.Compare, left: Any, link: int = 0) -> Any:
        right = self.value(node.comparators[link])
        result = self.operate(node, node.ops[link], left, right, link=link)
        if link + 1 < len(node.ops):
            rest = partial(self._compare, node, right, link + 1)
            result = self._choose(self._as_truth(result), rest, lambda: result)
            return result if link else self._noted(node, result)
        return result

    def _short_circuit(
        self, op: ast.boolop, operands: list[ast.expr], evaluate: Callable[[ast.expr], Any]
    ) -> Any:
        first = evaluate(operands[0])
        if len(operands) == 1:
            return first
        ways: list[Callable[[], Any]]
        ways = [partial(self._short_circuit, op, operands[1:], evaluate), lambda: first]
        return self._choose(
            self._as_truth(first), *(ways if isinstance(op, ast.And) else ways[::-1])
        )

    def _choose(self, truth: Any, *ways: Callable[[], Any]) -> Any:
        """Evaluate the first way if `truth` holds, and otherwise the second."""
        b = self.builder
        if not isinstance(truth, Value):
            return ways[not truth]()
        choice = If(truth.code)
        branches: list[list[Statement]] = [choice.body, choice.otherwise]
        values, before = [], b.facts
        for branch, way, facts in zip(branches, ways, truth.implies[::-1], strict=True):
            b.facts = before + facts
            with b.into(branch):
                values.append(way())
        b.facts = before
        result = merging.united(b, values, merging.slots(b, "choice"))
        if isinstance(result, Unusable):
            raise TypeError(f"the value {result.reason}")
        for branch, value in zip(branches, values, strict=True):
            with b.into(branch):
                merging.move(b, result, value)
        b.emit(choice)
        if isinstance(result, Value) and all(isinstance(each, Value) for each in values):
            # `a and b` can be true only by way of `b`, and `a or b` false.
            if_false = truth.implies[0] + values[1].implies[0]
            if_true = truth.implies[1] + values[0].implies[1]
            is_or, is_and = (each.code == truth.code for each in values)
            return replace(result, implies=(if_false * is_or, if_true * is_and))
        return result

    def _noted(self, node: ast.expr, result: Any) -> Any:
        """Note that on the host, too, a value has this type whichever way it came."""
        self.notes.filters[node].append(partial(merging.like, result))
        return result


def element_of(_: Arithmetic, array: Any) -> Any:
    return array[()]


def as_constant(m: Arithmetic, value: Any) -> Any:
    """Return an outside value with its numbers in types that the device has."""
    if isinstance(value, tuple):
        items = tuple(as_constant(m, each) for each in value)
        if all(map(operator.is_, items, value)):
            return value
        return getattr(value, "_make", tuple)(items)
    if isinstance(value, np.number):
        dtype = m.dtype(dt.as_dtype(value.dtype))
        return value if type(value) is dtype.type else dtype.type(value)
    return plain_number(value) if isinstance(value, dt.PY_SCALARS) else value


def _just(value: Any, *_: Any) -> Any:
    return value


def _counting_back(from_end: list[bool], _: Arithmetic, key: Any) -> Any:
    if not isinstance(key, tuple):
        return FromEnd(key)
    return tuple(FromEnd(each) if flag else each for each, flag in zip(key, from_end, strict=True))


def _fold(op: type[ast.AST], operands: tuple[Any, ...]) -> Any:
    """Work out what Python's own rules decide when compiling, or return `_MISSING`."""
    if op in _ON_OBJECTS:
        at_run_time = any(is_scalar(each) or isinstance(each, Array | tuple) for each in operands)
        if not at_run_time or any(each is None for each in operands):
            return bool(_ON_OBJECTS[op](*operands))
    elif op in _EXACT and all(type(each) is int for each in operands):
        growth = math.prod(map(abs, (operands[0].bit_length(), *operands[1:])))
        if op not in (ast.Pow, ast.LShift) or growth <= 64 * _MAX_EXPONENT:
            with suppress(ZeroDivisionError, ValueError):
                return _EXACT[op](*operands)
    return _MISSING
