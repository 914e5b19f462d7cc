"""What translating one kernel, for one kind of launch, starts from and collects."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from arrayapi_gpu._kernels.arithmetic import Function
from arrayapi_gpu._kernels.builder import Builder, Value
from arrayapi_gpu._kernels.definition import Definition
from arrayapi_gpu._kernels.memory import Memory
from arrayapi_gpu._layout import Shape


@dataclass(eq=False)
class Notes:
    """What one call of a function must do on the host, to compute what a device computes."""

    function: FunctionType
    definition: Definition
    # What replaces an operator or a call, by its node and its position in a chain of comparisons.
    calls: dict[tuple[ast.AST, int], "Function | Notes"] = field(default_factory=dict)
    # What an expression's value, or a subscript's index, passes through.
    filters: dict[ast.AST, list[Function]] = field(default_factory=dict)
    # What variables pass through: at the head of a function or a loop, and after a statement.
    at_head: dict[ast.AST, dict[str, Function]] = field(default_factory=dict)
    after: dict[ast.AST, dict[str, Function]] = field(default_factory=dict)
    barriers: set[ast.AST] = field(default_factory=set)


@dataclass(eq=False)
class Translation:
    builder: Builder
    memory: Memory
    group: Shape
    ndrange: tuple[Value, ...]
    # How many dimensions the kernel asks about.
    rank_used: int = 1
    # How to read again each outside name that was compiled in, and the value that it had.
    captured: dict[tuple[int, str], tuple[Callable[[], Any], Any]] = field(default_factory=dict)
    # The functions being translated, outermost first.
    stack: list[FunctionType] = field(default_factory=list)
