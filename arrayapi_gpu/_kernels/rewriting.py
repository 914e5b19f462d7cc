"""Turning a kernel's function into the one that runs on the host.

It keeps its file, lines, names and control flow, so that a debugger shows the user's code.
Operators become calls that follow the library's rules, and a barrier becomes a `yield`.
"""

import ast
import copy
from collections.abc import Callable
from functools import partial
from types import CellType, CodeType, FunctionType
from typing import Any

from arrayapi_gpu._kernels.arithmetic import Function
from arrayapi_gpu._kernels.definition import Definition, if_chain
from arrayapi_gpu._kernels.expressions import as_constant
from arrayapi_gpu._kernels.host_array import ARITHMETIC
from arrayapi_gpu._kernels.translation import Notes

_CALLS = "_kernel_calls"


class HostFunction:
    def __init__(self, notes: Notes) -> None:
        self._notes = notes
        self._calls: list[Callable[..., Any]] = []
        # Whether it is a generator, which yields at each barrier.
        self.yields = False
        # The source of its code and of its helpers', by the identity of the code.
        self.definitions: dict[int, Definition] = {}
        with notes.definition.refusing_depth(notes.definition.tree):
            self.function = self._compile()
        self.definitions[id(self.function.__code__)] = notes.definition

    def _compile(self) -> FunctionType:
        original, tree = self._notes.function, self._notes.definition.tree
        code = original.__code__
        # Annotations, defaults and decorators have had their effect already.
        outer: Any = ast.parse(f"def outer({', '.join((_CALLS, *code.co_freevars))}): pass")
        inner = copy.copy(tree)
        inner.decorator_list, inner.returns, inner.args = [], None, _bare(tree.args)
        inner.body = [*self._conversions(self._notes.at_head, tree), *self._all(tree.body)]
        # Its name must not hide a global one.
        inner.name = "_kernel"
        outer.body[0].body = [inner]
        module = compile(
            ast.fix_missing_locations(outer), code.co_filename, "exec", dont_inherit=True
        )
        new = _inner_code(_inner_code(module)).replace(
            co_name=code.co_name, co_qualname=code.co_qualname
        )
        cells = dict(zip(code.co_freevars, original.__closure__ or (), strict=True))
        cells[_CALLS] = CellType(self._calls)
        closure = tuple(cells[name] for name in new.co_freevars)
        defaults = as_constant(ARITHMETIC, original.__defaults__)
        function = FunctionType(new, original.__globals__, None, defaults, closure)
        named = (original.__kwdefaults__ or {}).items()
        function.__kwdefaults__ = {name: as_constant(ARITHMETIC, each) for name, each in named}
        return function

    def _call(self, function: Callable[..., Any], at: Any, *args: ast.expr) -> ast.Call:
        self._calls.append(function)
        callee = ast.Subscript(_name(_CALLS), ast.Constant(len(self._calls) - 1), ast.Load())
        return ast.copy_location(ast.Call(callee, list(args), []), at)

    def _apply(self, function: Any, at: ast.AST, *args: ast.expr) -> ast.Call:
        return self._call(partial(function, ARITHMETIC), at, *args)

    def _conversions(
        self, table: dict[ast.AST, dict[str, Function]], node: Any, but: str = ""
    ) -> list[ast.stmt]:
        return [
            ast.copy_location(
                ast.Assign([ast.Name(name, ast.Store())], self._apply(convert, node, _name(name))),
                node,
            )
            for name, convert in table.get(node, {}).items()
            if name != but
        ]

    def _all(self, nodes: list[Any]) -> list[Any]:
        result = []
        for node in nodes:
            result += [self._visit(node), *self._conversions(self._notes.after, node)]
        return result

    def _visit(self, node: Any) -> Any:
        """Return a rewritten copy. What was never translated is never run, and stays as it is."""
        if not isinstance(node, ast.AST):
            return node
        if isinstance(node, ast.If) and len(links := if_chain(node)) > 1:
            return self._flat(links)
        new = copy.copy(node)
        for name, child in ast.iter_fields(node):
            setattr(new, name, self._all(child) if isinstance(child, list) else self._visit(child))
        new = self._replace(node, new)
        if not isinstance(getattr(node, "ctx", None), ast.Store):
            for function in self._notes.filters.get(node, ()):
                new = self._apply(function, node, new)
        return new

    def _flat(self, links: list[ast.If]) -> ast.stmt:
        """Write a chain of `elif`s as the guards of a `match`, which do not nest."""
        ways: list[tuple[ast.AST, ast.expr | None, list[ast.stmt]]]
        ways = [(each.test, each.test, each.body) for each in links]
        if last := links[-1].orelse:
            ways.append((last[0], None, last))
        cases = [
            ast.match_case(ast.copy_location(ast.MatchAs(), at), self._visit(test), self._all(body))
            for at, test, body in ways
        ]
        return ast.copy_location(ast.Match(ast.Constant(None), cases), links[0])

    def _replace(self, node: ast.AST, new: Any) -> Any:
        notes = self._notes
        if node in notes.barriers:
            self.yields = True
            return ast.copy_location(ast.Yield(ast.Constant(new.lineno)), node)
        if notes.at_head.get(node):
            return self._loop(node, new)
        if (function := notes.calls.get((node, 0))) is None:
            return new
        match new:
            case ast.BinOp(left, _, right) | ast.Subscript(left, right):
                return self._apply(function, node, left, right)
            case ast.UnaryOp(_, operand):
                return self._apply(function, node, operand)
            case ast.Compare():
                return self._chain(node, new)
            case ast.AugAssign(ast.Name(name) as target, _, value):
                result = self._apply(function, node, _name(name), value)
                return ast.copy_location(ast.Assign([target], result), node)
            case ast.AugAssign(ast.Subscript(array, key) as target, _, value):
                place = ast.Starred(self._call(_place, target, array, key), ast.Load())
                update = self._call(partial(_update, function), node, place, value)
                return ast.copy_location(ast.Expr(update), node)
        if not isinstance(function, Notes):
            new.func = self._apply(function, node).func
            return new
        helper = HostFunction(function)
        self.definitions |= helper.definitions
        self.yields |= helper.yields
        new.func = self._call(helper.function, node).func
        return ast.copy_location(ast.YieldFrom(new), node) if helper.yields else new

    def _chain(self, node: ast.AST, new: ast.Compare) -> ast.expr:
        links: list[ast.expr] = []
        left = new.left
        for link, right in enumerate(new.comparators):
            if (function := self._notes.calls.get((node, link))) is None:
                break
            name = f"_operand{len(self._calls)}"
            if link + 1 < len(new.comparators):
                right = ast.NamedExpr(ast.Name(name, ast.Store()), right)
            links.append(self._apply(function, node, left, right))
            left = _name(name)
        return ast.copy_location(ast.BoolOp(ast.And(), links), node) if links[1:] else links[0]

    def _loop(self, node: ast.AST, new: ast.For | ast.While) -> ast.stmt:
        at_head = partial(self._conversions, self._notes.at_head, node)
        if isinstance(new, ast.For):
            assigned = new.target.id if isinstance(new.target, ast.Name) else ""
            new.body, new.orelse = [*at_head(assigned), *new.body], at_head()
        else:
            end = ast.copy_location(ast.If(new.test, [ast.Pass()], [ast.Break()]), new)
            new.test, new.body = ast.Constant(True), [*at_head(), end, *new.body]
        return new


def _name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _bare(args: ast.arguments) -> ast.arguments:
    groups = args.posonlyargs, args.args, args.kwonlyargs
    first, second, third = ([ast.arg(each.arg) for each in group] for group in groups)
    return ast.arguments(first, second, None, third, [None] * len(third), None, [])


def _inner_code(code: CodeType) -> CodeType:
    return next(each for each in code.co_consts if isinstance(each, CodeType))


def _place(array: Any, key: Any) -> tuple[Any, Any, Any]:
    return array, key, array[key]


def _update(function: Any, array: Any, key: Any, old: Any, value: Any) -> None:
    array[key] = function(ARITHMETIC, old, value)
