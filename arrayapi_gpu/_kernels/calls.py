"""Translating calls: of intrinsics, of functions of numbers, and of the user's helpers."""

import ast
import inspect
import math
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any, Literal

import numpy as np

from arrayapi_gpu._kernels import bounds, functions, intrinsics
from arrayapi_gpu._kernels.arithmetic import Arithmetic, Function
from arrayapi_gpu._kernels.builder import Value, describe
from arrayapi_gpu._kernels.expressions import Expressions, as_constant
from arrayapi_gpu._kernels.memory import Array
from arrayapi_gpu._kernels.reports import Formatted, numbers_in
from arrayapi_gpu._kernels.statements import Barrier
from arrayapi_gpu._layout import as_shape
from arrayapi_gpu._namespace import data_types
from arrayapi_gpu._ops import Op, table

_IDS = (intrinsics.global_id, intrinsics.local_id, intrinsics.group_id)
_SIZES = (intrinsics.global_size, intrinsics.local_size, intrinsics.num_groups)
_ATOMICS: dict[Callable[..., Any], Op | None] = {
    intrinsics.atomic_add: table.ADD,
    intrinsics.atomic_min: table.MINIMUM,
    intrinsics.atomic_max: table.MAXIMUM,
    intrinsics.atomic_cas: None,
}
_SCRATCH: dict[Callable[..., Any], Literal["local", "private"]] = {
    intrinsics.local_array: "local",
    intrinsics.private_array: "private",
}
# These are called when compiling.
_ON_DTYPES = (np.finfo, np.iinfo, data_types.finfo, data_types.iinfo, data_types.isdtype)
_CONJUGATE = functions.operation(table.CONJ, 1)


class Calls(Expressions):
    @abstractmethod
    def inline(self, node: ast.Call, function: FunctionType, arguments: dict[str, Any]) -> Any: ...

    def call(self, node: ast.Call) -> Any:
        if any(keyword.arg is None for keyword in node.keywords):
            raise TypeError("unpacking with ** is not supported in a kernel")
        match node:
            case ast.Call(ast.Attribute(owner, "conjugate"), [], []):
                return _CONJUGATE(self.builder, self.value(owner))
        callee = self.reference(node.func)
        # A kernel that another calls is a helper like any other.
        callee = (
            callee.__wrapped__ if functions.is_ours(type(callee)) and callable(callee) else callee
        )
        if not callable(callee):
            raise TypeError(f"{describe(callee)} cannot be called; to cast, use astype(x, dtype)")
        if callee is print:
            return self._print(node)
        if callee is breakpoint:
            return None
        if callee is len and len(node.args) == 1:
            return self._len(self.reference(node.args[0]))
        if callee in _ATOMICS:
            return self._atomic(node, callee)
        if callee in _IDS or callee in _SIZES:
            return self._position(callee, self._arguments(node, callee).get("dimension", 0))
        if callee in _SCRATCH:
            return self._scratch(node, _SCRATCH[callee], **self._arguments(node, callee))
        if callee is intrinsics.barrier:
            _bound(node, callee)
            self.notes.barriers.add(node)
            return self.builder.emit(Barrier())
        function = partial(_plain, callee) if callee in _ON_DTYPES else functions.find(callee)
        if function is not None:
            return self._apply(node, function)
        if _is_helper(callee):
            return self._helper(node, callee)
        hint = " outside a for loop" if callee is range else ""
        raise TypeError(f"{ast.unparse(node.func)} cannot be called in a kernel{hint}")

    def _arguments(self, node: ast.Call, function: Callable[..., Any]) -> dict[str, Any]:
        return {name: self.value(each) for name, each in _bound(node, function).items()}

    def _apply(self, node: ast.Call, function: Function) -> Any:
        values = list(map(self.value, node.args))
        options = {str(each.arg): self.value(each.value) for each in node.keywords}
        self.notes.calls[node, 0] = function
        try:
            return function(self.builder, *values, **options)
        except TypeError as error:
            # If the call itself failed, the message would name a function of ours.
            if "()" in str(error):
                raise TypeError(f"{ast.unparse(node.func)} takes other arguments") from None
            raise

    def _helper(self, node: ast.Call, function: FunctionType) -> Any:
        arguments = {name: self.reference(each) for name, each in _bound(node, function).items()}
        for name, parameter in _signature(function).parameters.items():
            arguments.setdefault(name, as_constant(self.builder, parameter.default))
        return self.inline(node, function, arguments)

    def _len(self, owner: Any) -> Any:
        if isinstance(owner, Array) and owner.shape:
            return owner.shape[0]
        if not isinstance(owner, tuple):
            raise TypeError("len takes a tuple, or an array that has a dimension")
        return len(owner)

    def _position(self, intrinsic: Callable[..., int], dimension: Any) -> Any:
        if type(dimension) is not int or not 0 <= dimension < 3:
            raise TypeError("the dimension must be a constant: 0, 1 or 2")
        group = self.translation.group
        self.translation.rank_used = max(self.translation.rank_used, dimension + 1)
        if dimension >= len(group):
            return int(intrinsic in _SIZES)
        # Neighbours along OpenCL's first axis run together, so that is the last of C order.
        code = f"(long)get_{intrinsic.__name__}({len(group) - 1 - dimension})"
        items, size = self.translation.ndrange[dimension], group[dimension]
        groups = bounds.derived(lambda n: (-(-n[0] // size),) * 2, items.bounds)
        return {
            intrinsics.global_id: Value(code, int, bounds.below(items.bounds), code),
            intrinsics.local_id: Value(code, int, bounds.fixed(0, size - 1), code),
            intrinsics.group_id: Value(code, int, bounds.below(groups), code),
            intrinsics.global_size: items,
            intrinsics.local_size: size,
            intrinsics.num_groups: Value(code, int, groups),
        }[intrinsic]

    def _scratch(
        self, node: ast.Call, space: Literal["local", "private"], shape: Any, dtype: Any
    ) -> Array:
        if any(numbers_in(shape)):
            raise TypeError(
                f"a {space} array's shape must be known when compiling; "
                "use a global, local_size(), or a parameter annotated as Constant[int]"
            )
        dtype = functions.available(self.builder, dtype)
        array = self.memory.allocate(space, as_shape(shape), dtype)
        if space == "local":
            self.notes.calls[node, 0] = partial(_shared_by_group, array)
        return array

    def _atomic(self, node: ast.Call, intrinsic: Callable[..., Any]) -> Value:
        special = {"array": self.reference, "index": self.key}
        given = {n: special.get(n, self.value)(each) for n, each in _bound(node, intrinsic).items()}
        array, key, *operands = (given[name] for name in _signature(intrinsic).parameters)
        if not isinstance(array, Array):
            raise TypeError(f"an atomic takes an array and an index, not {describe(array)}")
        element = self.memory.select(array, key, self.definition.place(node))
        alone = math.prod(self.translation.group) == 1
        return self.memory.atomic(element, _ATOMICS[intrinsic], *operands, alone=alone)

    def _print(self, node: ast.Call) -> None:
        items = tuple(map(self._printable, node.args))
        options = {str(each.arg): self.value(each.value) for each in node.keywords}
        for name, value in options.items():
            if not isinstance(value, {"sep": str, "end": str, "flush": bool}.get(name, ())):
                raise TypeError("print takes only constants for sep, end and flush in a kernel")
        self.memory.print(items, options)

    def _printable(self, node: ast.expr | None) -> Any:
        match node:
            case None:
                return ""
            case ast.JoinedStr(pieces):
                return Formatted(tuple(map(self._piece, pieces)))
        value = self.value(node)
        if _holds_array(value):
            raise self.definition.error(node, "print takes an array's elements, not the array")
        return value

    def _piece(self, node: ast.expr) -> tuple[Any, int, Any]:
        if not isinstance(node, ast.FormattedValue):
            return self._printable(node), -1, ""
        return self._printable(node.value), node.conversion, self._printable(node.format_spec)


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    return inspect.signature(function, follow_wrapped=False)


def _bound(node: ast.Call, function: Callable[..., Any]) -> dict[str, ast.expr]:
    """Return a call's arguments by the names of their parameters, in the order of evaluation."""
    signature = _signature(function)
    if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values()):
        raise TypeError(f"{function.__name__} takes *args or **kwargs, which a helper cannot")
    named = {str(each.arg): each.value for each in node.keywords}
    signature.bind(*node.args, **named)
    return dict(zip(signature.parameters, node.args, strict=False)) | named


def _is_helper(callee: object) -> bool:
    if not isinstance(callee, FunctionType) or functions.is_ours(callee):
        return False
    return not str(callee.__module__).startswith("numpy")


def _holds_array(value: Any) -> bool:
    return any(map(_holds_array, value)) if isinstance(value, tuple) else isinstance(value, Array)


def _plain(function: Callable[..., Any], _: Arithmetic, /, *args: Any, **options: Any) -> Any:
    return function(*args, **options)


def _shared_by_group(array: Array, /, *_: Any, **__: Any) -> intrinsics.Array:
    shared = intrinsics.current.get().shared
    if array not in shared:
        shared[array] = intrinsics.local_array(array.shape, array.dtype)
    return shared[array]
