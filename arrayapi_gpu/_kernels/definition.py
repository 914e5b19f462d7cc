"""A function's syntax tree, and errors that point into its source."""

import ast
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

TOO_DEEP = "this is too long or too deeply nested for a kernel; split it into several statements"
_DESCRIPTIONS: dict[type[ast.AST], str] = {
    ast.Assert: "assert",
    ast.ClassDef: "a class",
    ast.Delete: "del",
    ast.Dict: "a dict",
    ast.DictComp: "a comprehension",
    ast.FunctionDef: "a nested function",
    ast.GeneratorExp: "a generator expression",
    ast.Global: "global",
    ast.Import: "import",
    ast.ImportFrom: "import",
    ast.Lambda: "lambda",
    ast.List: "a list",
    ast.ListComp: "a comprehension",
    ast.Match: "match",
    ast.NamedExpr: ":=",
    ast.Nonlocal: "nonlocal",
    ast.Raise: "raise",
    ast.Set: "a set",
    ast.SetComp: "a comprehension",
    ast.Slice: "a slice",
    ast.Starred: "unpacking with *",
    ast.Try: "try",
    ast.With: "with",
    ast.Yield: "yield",
    ast.YieldFrom: "yield",
}


class KernelError(TypeError):
    """A kernel does something that cannot be compiled. The message shows where."""


@dataclass(frozen=True, eq=False)
class Definition:
    filename: str
    lines: list[str]
    tree: ast.FunctionDef

    def place(self, node: Any) -> str:
        """Show a node as a traceback does."""
        text = self.lines[node.lineno - 1].rstrip()
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        # Columns count bytes.
        before, marked = text.encode()[: node.col_offset], text.encode()[node.col_offset : end]
        carets = " " * len(before.decode().lstrip()) + "^" * len(marked.decode())
        heading = f'  File "{self.filename}", line {node.lineno}, in {self.tree.name}'
        return f"{heading}\n    {text.lstrip()}\n    {carets}"

    def error(self, node: ast.AST, message: str) -> KernelError:
        return KernelError(f"{message}\n{self.place(node)}")

    @contextmanager
    def refusing_depth(self, node: ast.AST) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            raise self.error(node, TOO_DEEP) from None

    def unsupported(self, node: ast.AST) -> KernelError:
        what = _DESCRIPTIONS.get(type(node), type(node).__name__)
        return self.error(node, f"{what} is not supported in a kernel")


_known: WeakKeyDictionary[FunctionType, Definition] = WeakKeyDictionary()


def definition_of(function: FunctionType) -> Definition:
    if function not in _known:
        _known[function] = _read(function)
    return _known[function]


def _read(function: FunctionType) -> Definition:
    code = function.__code__
    try:
        lines = inspect.findsource(code)[0]
        nodes = list(ast.walk(ast.parse("".join(lines))))
    except (OSError, SyntaxError):
        lines, nodes = [], []
    found = [
        tree
        for tree in map(_as_function, nodes)
        if tree and tree.name == code.co_name
        if min([tree.lineno, *(each.lineno for each in tree.decorator_list)]) == code.co_firstlineno
    ]
    if len(found) != 1:
        raise KernelError(
            f"cannot find the source of {code.co_name} ({code.co_filename}, line "
            f"{code.co_firstlineno}); define it with a plain def in a file, a notebook or IPython"
        )
    return Definition(code.co_filename, lines, found[0])


def _as_function(node: ast.AST) -> ast.FunctionDef | None:
    if isinstance(node, ast.Lambda):
        body = ast.copy_location(ast.Return(node.body), node.body)
        function: Any = ast.FunctionDef
        node = ast.copy_location(function("<lambda>", node.args, [body], []), node)
    return node if isinstance(node, ast.FunctionDef) else None


def if_chain(node: ast.If) -> list[ast.If]:
    """List an `if` and its `elif`s, which the tree nests too deeply to be followed by recursion."""
    links = [node]
    while len(rest := links[-1].orelse) == 1 and isinstance(rest[0], ast.If):
        links.append(rest[0])
    return links


def assigned_names(node: ast.AST) -> set[str]:
    names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}
