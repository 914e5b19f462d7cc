"""Translating the statements of one call of a function. Helpers are inlined."""

import ast
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from types import FunctionType
from typing import Any, NamedTuple

from arrayapi_gpu._kernels import bounds, merging
from arrayapi_gpu._kernels.arithmetic import Function
from arrayapi_gpu._kernels.builder import Value, describe, is_scalar
from arrayapi_gpu._kernels.calls import Calls
from arrayapi_gpu._kernels.definition import KernelError, assigned_names, definition_of, if_chain
from arrayapi_gpu._kernels.expressions import element_of
from arrayapi_gpu._kernels.memory import Array
from arrayapi_gpu._kernels.merging import UNASSIGNED, Locals, Unusable
from arrayapi_gpu._kernels.reports import Check
from arrayapi_gpu._kernels.statements import (
    ALWAYS,
    RETURNED,
    Assign,
    Block,
    If,
    Jump,
    Loop,
    Statement,
)
from arrayapi_gpu._kernels.translation import Notes, Translation


class _Path(NamedTuple):
    """A way to a meeting point: the variables there, and the statements that end it."""

    locals: Locals
    statements: list[Statement]


@dataclass
class _Target:
    """Where `break`, `continue` or `return` goes."""

    label: str
    paths: list[_Path] = field(default_factory=list)


class _Range(NamedTuple):
    counter: Value
    test: str
    step: str


# The key under which a `return` keeps its value. No variable can have it.
_RESULT = "return"
_BAD_TARGET = "a kernel can assign only to variables and to elements of arrays"


class Frame(Calls):
    def __init__(self, translation: Translation, function: FunctionType) -> None:
        super().__init__(translation, Notes(function, definition_of(function)))
        self._is_kernel = not translation.stack
        self._end = _Target(RETURNED if self._is_kernel else self.builder.name("return"))
        self._loops: list[tuple[_Target, _Target]] = []
        self._slots: dict[str, merging.Slots] = {}
        self._reachable = True

    def run(self, arguments: dict[str, Any]) -> Any:
        """Emit the function's body, and return its result."""
        tree, block = self.definition.tree, Block(self._end.label)
        for node in ast.walk(tree):
            # Even where it is never reached, it makes the function a generator.
            if isinstance(node, ast.Yield | ast.YieldFrom):
                raise self.definition.unsupported(node)
        self.builder.emit(block)
        self.translation.stack.append(self.notes.function)
        known = self.builder.facts
        with self.builder.into(block.body):
            self._take(arguments)
            self._statements(tree.body)
            if self._reachable:
                self._leave(self._end, {_RESULT: None})
        self.translation.stack.pop()
        self.builder.facts = known
        if not self._end.paths:
            raise self.definition.error(tree, f"{tree.name} never returns")
        with self.blaming(tree):
            merged, self.notes.after[tree] = self._merge(self._end.paths)
            if isinstance(result := merged[_RESULT], Unusable):
                raise TypeError(f"what {tree.name} returns {result.reason}")
        return result

    def _take(self, arguments: dict[str, Any]) -> None:
        tree = self.definition.tree
        assigned, self.notes.at_head[tree] = assigned_names(tree), {}
        for name, value in arguments.items():
            if name in assigned and isinstance(value, Array) and not value.shape:
                self.notes.at_head[tree][name] = element_of
                value = self.memory.load(value)
            self._bind(name, value)

    def inline(self, node: ast.Call, function: FunctionType, arguments: dict[str, Any]) -> Any:
        if function in self.translation.stack:
            raise TypeError(f"{function.__name__} calls itself, which a kernel cannot")
        try:
            frame = Frame(self.translation, function)
            result = frame.run(arguments)
        except KernelError as error:
            raise KernelError(f"{error}\ncalled from\n{self.definition.place(node)}") from None
        self.notes.calls[node, 0] = frame.notes
        if (convert := frame.notes.after[frame.definition.tree].get(_RESULT)) is not None:
            self.notes.filters[node].append(convert)
        return result

    def _statements(self, nodes: list[ast.stmt]) -> None:
        for node in nodes:
            if self._reachable:
                with self.definition.refusing_depth(node), self.blaming(node):
                    self._statement(node)

    def _statement(self, node: ast.stmt) -> None:
        match node:
            case ast.Pass() | ast.AnnAssign(value=None):
                pass
            case ast.Expr(expression):
                self.value(expression)
            case ast.Assign(targets, expression):
                self._assign_all(targets, self.value(expression))
            case ast.AnnAssign(target, _, ast.expr() as expression):
                self._assign_all([target], self.value(expression))
            case ast.AugAssign(ast.Subscript() as target, op, expression):
                element = self._element(target)
                old = self.memory.load(element)
                self.memory.store(element, self.operate(node, op, old, self.value(expression)))
            case ast.AugAssign(ast.Name(name) as target, op, expression):
                self._bind(name, self.operate(node, op, self.value(target), self.value(expression)))
            case ast.If():
                self._if(node)
            case ast.For(orelse=[]) | ast.While(orelse=[]):
                self._loop(node)
            case ast.For() | ast.While():
                raise TypeError("else after a loop is not supported in a kernel")
            case ast.Break() | ast.Continue():
                self._leave(self._loops[-1][isinstance(node, ast.Continue)], self.locals)
            case ast.Return(expression):
                result = None if expression is None else self.value(expression)
                if self._is_kernel and result is not None:
                    raise TypeError("a kernel returns nothing; write its results to an array")
                self._leave(self._end, {_RESULT: result})
            case ast.AugAssign():
                raise TypeError(_BAD_TARGET)
            case _:
                raise self.definition.unsupported(node)

    def _assign_all(self, targets: list[ast.expr], value: Any) -> None:
        if len(targets) > 1 or isinstance(value, tuple):
            # One assignment may change a variable that the next reads: `a, b = b, a`.
            value = self.builder.frozen(value)
        for target in targets:
            with self.blaming(target):
                self._assign(target, value)

    def _assign(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self._bind(name, value)
            case ast.Subscript():
                self.memory.store(self._element(target), value)
            case ast.Tuple(targets) | ast.List(targets):
                if not isinstance(value, tuple) or len(value) != len(targets):
                    found = len(value) if isinstance(value, tuple) else describe(value)
                    raise TypeError(f"expected {len(targets)} values to unpack, got {found}")
                for pair in zip(targets, value, strict=True):
                    self._assign(*pair)
            case ast.Starred():
                raise self.definition.unsupported(target)
            case _:
                raise TypeError(_BAD_TARGET)

    def _element(self, node: ast.Subscript) -> Array:
        array = self.reference(node.value)
        if not isinstance(array, Array):
            raise TypeError(f"only an array's elements can be assigned, not {describe(array)}'s")
        return self.memory.select(array, self.key(node.slice), self.definition.place(node))

    def _slot(self, name: str) -> merging.Slots:
        if name not in self._slots:
            self._slots[name] = merging.slots(self.builder, name.replace(_RESULT, "result"))
        return self._slots[name]

    def _bind(self, name: str, value: Any) -> None:
        self.locals[name] = held = merging.united(self.builder, [value], self._slot(name))
        merging.move(self.builder, held, value)

    def _here(self, variables: Locals) -> _Path:
        self.builder.emit(ending := Block())
        return _Path(dict(variables), ending.body)

    def _leave(self, target: _Target, variables: Locals) -> None:
        target.paths.append(self._here(variables))
        self.builder.emit(Jump(target.label))
        self._reachable = False

    def _united(self, all_locals: list[Locals]) -> Locals:
        columns: dict[str, list[Any]] = defaultdict(list)
        for name in dict.fromkeys(name for each in all_locals for name in each):
            columns[name] = [each.get(name, UNASSIGNED) for each in all_locals]
        return {n: merging.united(self.builder, c, self._slot(n)) for n, c in columns.items()}

    def _merge(
        self, paths: list[_Path], merged: Locals | None = None
    ) -> tuple[Locals, dict[str, Function]]:
        """Bring the paths' variables into line. Return those, and the host's conversions."""
        merged = self._united([path.locals for path in paths]) if merged is None else merged
        conversions: dict[str, Function] = {}
        for path in paths:
            with self.builder.into(path.statements):
                for name, target in merged.items():
                    merging.move(self.builder, target, path.locals.get(name))
                    if merging.changes_type(self.builder, target, path.locals.get(name)):
                        conversions[name] = partial(merging.like, target)
        return merged, conversions

    def _meet(self, node: ast.stmt, paths: list[_Path]) -> None:
        self.locals, self.notes.after[node] = self._merge(paths)
        self._reachable = bool(paths)

    def _if(self, node: ast.If) -> None:
        """Put the tests of a chain one after another, each branch jumping past the rest."""
        b, before, facts = self.builder, self.locals, self.builder.facts
        known, links, rest, end = facts, if_chain(node), b.statements, b.name("endif")
        if len(links) > 1:
            b.emit(Block(end, rest := []))
        paths, surviving, last = [], [], links[-1].orelse

        def follow(nodes: list[ast.stmt], branch: list[Statement], given: bounds.Facts) -> None:
            self.locals, self._reachable, b.facts = dict(before), True, given
            with b.into(branch):
                self._statements(nodes)
                if self._reachable:
                    paths.append(self._here(self.locals))
                    surviving.append(b.facts)

        for link in links:
            self.locals, b.facts = before, facts
            with b.into(rest):
                truth = self.truth(link.test)
            if isinstance(truth, Value):
                rest.append(choice := If(truth.code))
                follow(link.body, choice.body, facts + truth.implies[1])
                facts += truth.implies[0]
                if link is links[-1]:
                    rest = choice.otherwise
                elif self._reachable:
                    choice.body.append(Jump(end))
            elif truth:
                last = link.body
                break
        follow(last, rest, facts)
        b.facts = surviving[0] if len(surviving) == 1 else known
        self._meet(node, paths)

    def _loop(self, node: ast.For | ast.While) -> None:
        """Translate the body again and again, until its variables' types settle."""
        b = self.builder
        counting = self._range(node) if isinstance(node, ast.For) else None
        entry = self._here(self.locals)
        changing = assigned_names(node) & self.locals.keys()
        head = self._united(
            [self.locals | {n: merging.unsettled(b, self.locals[n]) for n in changing}]
        )
        checkpoint, returns, known = self.memory.checkpoint(), len(self._end.paths), b.facts
        while True:
            done, again = _Target(b.name("break")), _Target(b.name("continue"))
            self._loops.append((done, again))
            self.locals, self._reachable = dict(head), True
            loop = self._turn(node, counting, done, again)
            self._loops.pop()
            b.facts = known
            widened = self._united([head, *(path.locals for path in again.paths)])
            if all(merging.same(widened[name], value) for name, value in head.items()):
                break
            head = {name: widened[name] for name in head}
            self.memory.roll_back(checkpoint)
            del self._end.paths[returns:]
        self.notes.at_head[node] = self._merge([entry, *again.paths], head)[1]
        b.emit(Block(done.label, [loop]))
        self._meet(node, done.paths)

    def _turn(
        self, node: ast.For | ast.While, counting: _Range | None, done: _Target, again: _Target
    ) -> Loop:
        b, body = self.builder, Block(again.label)
        loop = Loop(body=[body], counted=counting is not None)
        if counting is not None:
            loop.test = counting.test
            loop.body.append(Assign(counting.counter.code, counting.step))
        else:
            assert isinstance(node, ast.While)
            with b.into(loop.head):
                truth = self.truth(node.test)
            loop.test = truth.code if isinstance(truth, Value) else str(int(truth))
            self._reachable = truth is not False
            b.facts += truth.implies[1] if isinstance(truth, Value) else ()
        if loop.test != ALWAYS:
            done.paths.append(_Path(dict(self.locals), loop.otherwise))
        with b.into(body.body):
            if counting is not None and isinstance(node, ast.For):
                self._assign(node.target, counting.counter)
            self._statements(node.body)
            if self._reachable:
                self._leave(again, self.locals)
        return loop

    def _range(self, node: ast.For) -> _Range:
        b, call = self.builder, node.iter
        with self.blaming(call):
            if not (isinstance(call, ast.Call) and self.reference(call.func) is range):
                raise TypeError("a for loop in a kernel must be over a range")
            given = list(map(self.value, call.args))
            integers = all(is_scalar(each) and b.kind(each) in "iu" for each in given)
            if call.keywords or not (integers and 1 <= len(given) <= 3):
                raise TypeError("range takes one to three integers")
            given = [b.convert(each, int) for each in given]
            start, stop, step = (*([0, *given] if len(given) == 1 else given), 1)[:3]
            if step == 0:
                raise ValueError("range() arg 3 must not be zero")
        counter, stop, step = b.variable("counter", int), b.frozen(stop, "stop"), b.frozen(step)
        start = b.frozen(start, "start")
        b.assign(counter, start)
        i, first, end, by = (b.code(each, int) for each in (counter, start, stop, step))
        if step in (1, -1):
            test = f"{i} {'<' if step > 0 else '>'} {end}"
        else:
            # A last step may overflow, so what is compared is the distance from the start.
            up = f"{first} < {end} && (ulong){i} - {first} < (ulong){end} - {first}"
            down = f"{first} > {end} && (ulong){first} - {i} < (ulong){first} - {end}"
            if isinstance(step, Value):
                test = f"{by} > 0 ? {up} : {by} < 0 && {down}"
            else:
                test = up if step > 0 else down
        if isinstance(step, Value) and self.memory.boundscheck:
            check = Check(self.memory.kernel, self.definition.place(call), None)
            # A step is surely not 0 if an index of 0 is below it.
            claim = bounds.Claim(bounds.fixed(0, 0), step.bounds)
            self.memory.fail_if(f"{by} == 0", check, claim)
        known = bounds.derived(bounds.counter, *map(b.bounds, (start, stop, step)))
        return _Range(replace(counter, bounds=known), test, f"(ulong){i} + {by}")
