"""`kernel`, the decorator, and the object that it makes."""

import inspect
import re
from collections.abc import Callable
from functools import lru_cache, partial, update_wrapper
from types import FunctionType
from typing import Any, NamedTuple, get_args, overload

from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._kernels import geometry, intrinsics, launching
from arrayapi_gpu._kernels.arguments import Arguments, Kind
from arrayapi_gpu._kernels.definition import definition_of
from arrayapi_gpu._kernels.geometry import Geometry, Request
from arrayapi_gpu._kernels.merging import same
from arrayapi_gpu._kernels.specialization import Specialization, group_limit
from arrayapi_gpu._layout import Shape, ShapeLike
from arrayapi_gpu._runtime.device import Device

_LAUNCH_OPTIONS = ("ndrange", "workgroupsize", "numworkgroups")
_MAX_PLANS = 256


class _Plan(NamedTuple):
    specialization: Specialization
    geometry: Geometry
    sizes: tuple[Shape, Shape]


class Kernel:
    """A function that runs once for each work-item. Make one with `kernel`."""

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
        self._plan = lru_cache(_MAX_PLANS)(self._new_plan)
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
        request = Request.of(ndrange, workgroupsize, numworkgroups)
        specialization, shape, sizes = self._plan(arguments.device, arguments.kinds, request)
        specialization.launch(arguments, shape, sizes)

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
        device, kinds = arguments.device, arguments.kinds
        request = Request.of(ndrange, workgroupsize, numworkgroups)
        if request.ndrange is request.groups is None:
            group = request.group or device.heuristic_groupsize(self._rank(device, kinds))
            specialization = self._specialize(device, kinds, group, True)
        else:
            specialization = self._plan(device, kinds, request).specialization
        with lock:
            return specialization.source

    def max_work_group_size(self, /, *args: Any, **named: Any) -> int:
        """Return the most work-items that a group can have with these arguments."""
        arguments = self._arguments(args, named)
        device, kinds = arguments.device, arguments.kinds
        others, items = (1,) * (self._rank(device, kinds) - 1), group_limit(device)
        with lock:
            while (limit := self._specialize(device, kinds, (*others, items), True).limit) < items:
                if items == 1:
                    break
                items = limit or items // 2
        return min(items, limit)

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
            self._plan.cache_clear()
            self._captured = {}

    def _new_specialization(
        self, device: Device, kinds: tuple[Kind, ...], group: Shape, padded: bool
    ) -> Specialization:
        fixed = self._function, self._names, self._boundscheck
        with lock:
            made = Specialization(*fixed, device, kinds, group, padded)
            # A new dict, since other threads may be going through the old one.
            self._captured = {**self._captured, **made.translation.captured}
        return made

    def _rank(self, device: Device, kinds: tuple[Kind, ...]) -> int:
        group = (2, 2, 2)
        return self._specialize(device, kinds, group, True).translation.rank_used

    def _new_plan(self, device: Device, kinds: tuple[Kind, ...], request: Request) -> _Plan:
        limit = group_limit(device)
        while True:
            shape = geometry.choose(request, device, limit)
            launching.check_group(self._name, shape, group_limit(device), device)
            made = self._specialize(device, kinds, shape.group, shape.padded != shape.ndrange)
            if 0 in shape.ndrange:
                break
            is_free = request.group is None and shape.items > 1
            # On a CPU a group is one thread, whose atomics on local memory would only cost time.
            if is_free and request.groups and made.memory.has_local_atomics and _is_cpu(device):
                limit = 1
                continue
            with lock:
                limit = made.limit
            if shape.items <= limit:
                break
            if not is_free:
                launching.check_local_memory(self._name, made.scratch_bytes("local"), device)
                launching.check_group(self._name, shape, limit, device)
            limit = limit or shape.items // 2
        return _Plan(made, shape, (shape.padded[::-1], shape.group[::-1]))


def _is_cpu(device: Device) -> bool:
    return device._driver.info.shares_host_memory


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
