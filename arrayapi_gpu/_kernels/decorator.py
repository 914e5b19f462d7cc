"""`kernel`, the decorator, and the object that it makes."""

import inspect
import re
from collections.abc import Callable
from functools import lru_cache, partial, update_wrapper
from types import FunctionType
from typing import Any, get_args, overload

from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._kernels import intrinsics
from arrayapi_gpu._kernels.arguments import Arguments, Kind
from arrayapi_gpu._kernels.definition import definition_of
from arrayapi_gpu._kernels.geometry import Request
from arrayapi_gpu._kernels.merging import same
from arrayapi_gpu._kernels.plans import Plan, plan
from arrayapi_gpu._kernels.specialization import Specialization, group_limit
from arrayapi_gpu._layout import Shape, ShapeLike
from arrayapi_gpu._runtime.device import Device

_LAUNCH_OPTIONS = ("ndrange", "workgroupsize", "numworkgroups")
_MAX_PLANS = 128


class Kernel:
    """A function that runs once for each work-item. Make one with `kernel`."""

    __wrapped__: Callable[..., None]

    def __init__(self, function: Callable[..., None], *, boundscheck: bool = True) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"kernel takes a Python function, got {type(function).__name__}")
        # Read the source now, before anyone edits the file.
        definition = definition_of(function)
        self._function, self._name, self._boundscheck = function, function.__name__, boundscheck
        self._signature = inspect.signature(function, follow_wrapped=False)
        listed = self._signature.parameters.values()
        for each in listed:
            if each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
                message = "a kernel cannot have *args, **kwargs or keyword-only parameters"
                raise definition.error(definition.tree, message)
            if each.name in _LAUNCH_OPTIONS:
                raise definition.error(definition.tree, f"{each.name} is an option of the launch")
        self._names = [each.name for each in listed]
        self._constant = [_is_constant(each.annotation) for each in listed]
        self._captured: dict[tuple[int, str], tuple[Callable[[], Any], Any]] = {}
        self._specialize = lru_cache(_MAX_PLANS)(self._new_specialization)
        # For each kind of launch: which of its numbers matter, and the plans by those numbers.
        self._plans: dict[object, tuple[list[int], dict[tuple[int, ...], Plan]]] = {}
        update_wrapper(self, function, updated=())

    def __call__(
        self,
        /,
        *args: Any,
        ndrange: ShapeLike | None = None,
        workgroupsize: ShapeLike | None = None,
        numworkgroups: ShapeLike | None = None,
        **named: Any,
    ) -> None:
        """Queue a run over `ndrange` work-items, or over `numworkgroups` whole groups."""
        arguments = self._arguments(args, named)
        self._plan(arguments, Request.of(ndrange, workgroupsize, numworkgroups)).launch(arguments)

    def source(
        self,
        /,
        *args: Any,
        ndrange: ShapeLike | None = None,
        workgroupsize: ShapeLike | None = None,
        numworkgroups: ShapeLike | None = None,
        **named: Any,
    ) -> str:
        """Return the OpenCL C for these arguments and, if given, these options of a launch."""
        arguments = self._arguments(args, named)
        request = Request.of(ndrange, workgroupsize, numworkgroups)
        with lock:
            if request.ndrange is not None or request.groups is not None:
                return self._plan(arguments, request).source()
            group = request.group or arguments.device.heuristic_groupsize(self._rank(arguments))
            made = self._specialize(arguments.device, arguments.kinds, group)
            return made.source(made.all_checks, (True,) * len(group))

    def max_work_group_size(self, /, *args: Any, **named: Any) -> int:
        """Return the most work-items that a group can have with these arguments."""
        arguments = self._arguments(args, named)
        with lock:
            others, items = (1,) * (self._rank(arguments) - 1), group_limit(arguments.device)
            while items:
                made = self._specialize(arguments.device, arguments.kinds, (*others, items))
                if (limit := made.limit(made.all_checks, (True,) * (len(others) + 1))) >= items:
                    break
                items = limit or items // 2
        return items

    def __repr__(self) -> str:
        return f"<kernel {self._name}>"

    def __reduce__(self) -> str:
        return self._function.__qualname__

    def _arguments(self, args: tuple[Any, ...], named: dict[str, Any]) -> Arguments:
        if named or len(args) != len(self._names):
            try:
                bound = self._signature.bind(*args, **named)
            except TypeError as error:
                raise TypeError(f"{self._name}({', '.join(self._names)}): {error}") from None
            bound.apply_defaults()
            args = bound.args
        for read, value in self._captured.values():
            if read() is not value and not same(read(), value):
                self._forget()
                break
        return Arguments(self._name, self._names, self._constant, args)

    def _forget(self) -> None:
        """Start again, since a constant or a helper is no longer what was compiled in."""
        with lock:
            self._specialize.cache_clear()
            self._plans, self._captured = {}, {}

    def _new_specialization(
        self, device: Device, kinds: tuple[Kind, ...], group: Shape
    ) -> Specialization:
        made = Specialization(self._function, self._names, self._boundscheck, device, kinds, group)
        # A new dict, since other threads may be going through the old one.
        self._captured = self._captured | made.translation.captured
        return made

    def _rank(self, arguments: Arguments) -> int:
        """Return how many dimensions the kernel asks about."""
        return self._specialize(arguments.device, arguments.kinds, (2, 2, 2)).translation.rank_used

    def _plan(self, arguments: Arguments, request: Request) -> Plan:
        key, number = (arguments.device, arguments.kinds, request), arguments.fields.__getitem__
        reads, by_numbers = self._plans.get(key) or ([], {})
        if found := by_numbers.get(tuple(map(number, reads)) if reads else ()):
            return found
        with lock:
            found = plan(self._name, partial(self._specialize, *key[:2]), arguments, request)
            if len(by_numbers) >= _MAX_PLANS or not found.reads.issubset(reads):
                reads, by_numbers = sorted(found.reads), {}
            if len(self._plans) >= _MAX_PLANS:
                self._plans = {}
            by_numbers[tuple(map(number, reads))] = found
            self._plans[key] = reads, by_numbers
        return found


def _is_constant(annotation: Any) -> bool:
    if isinstance(annotation, str):
        return bool(re.match(r"['\"]?(\w+\.)*Constant\b", annotation))
    return get_args(annotation)[1:] == get_args(intrinsics.Constant)[1:]


@overload
def kernel(function: Callable[..., None], /, *, boundscheck: bool = True) -> Kernel: ...
@overload
def kernel(*, boundscheck: bool = True) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(function: Callable[..., None] | None = None, /, *, boundscheck: bool = True) -> Any:
    """Make a kernel of a function in a subset of Python, for every device.

    Launch it with ``k(*args, ndrange=...)``. Its body can use the functions of `intrinsics`.
    With ``boundscheck=False`` it runs faster, and a bad index may crash or corrupt memory.
    """
    make = partial(Kernel, boundscheck=boundscheck)
    return make if function is None else make(function)
