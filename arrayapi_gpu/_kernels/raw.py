"""`RawKernel`: users' own OpenCL C."""

import re
import struct
from functools import lru_cache
from typing import Any, NamedTuple

from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._kernels import geometry, launching, raw_signature
from arrayapi_gpu._kernels.arguments import device_of
from arrayapi_gpu._kernels.geometry import Geometry, Request
from arrayapi_gpu._kernels.raw_arguments import convert
from arrayapi_gpu._kernels.raw_signature import Signature
from arrayapi_gpu._layout import ShapeLike
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import LocalMemory, Program

_MAX_PLANS = 256
_EXTRA = "launch_numbers"


class _Variant(NamedTuple):
    """What the arguments of a launch are, as far as that changes the code or how it is queued."""

    # The positions of the arrays, and which of those are written.
    arrays: tuple[int, ...]
    written: tuple[int, ...]
    # The parameters that get an array's storage, and find their place in it by an offset.
    shifted: tuple[int, ...]
    # The parameters of types that only the compiler knows, with the bytes given for each.
    sized: tuple[tuple[int, int], ...]
    has_pointers: bool


class RawKernel:
    """The kernel called `name` in OpenCL C `source`, launched like one made by `kernel`.

    Dimension `d` of the launch is OpenCL's: ``get_global_id(d)``.
    """

    def __init__(self, source: str, name: str) -> None:
        if not (isinstance(source, str) and isinstance(name, str)):
            raise TypeError("RawKernel takes two strings: the source, and the kernel's name")
        self._source, self._name = source, name
        self._signature = lru_cache(None)(self._read_signature)
        self._plan = lru_cache(_MAX_PLANS)(self._new_plan)

    def __call__(
        self,
        *args: Any,
        ndrange: ShapeLike | None = None,
        workgroupsize: ShapeLike | None = None,
        numworkgroups: ShapeLike | None = None,
    ) -> None:
        """Queue a run over `ndrange` work-items, or over `numworkgroups` whole groups."""
        device, passed, variant = self._arguments(args)
        request = Request.of(ndrange, workgroupsize, numworkgroups)
        program, shape, padded = self._plan(device, variant, request)
        if 0 in shape.ndrange:
            return
        numbers = [passed[n].layout.offset * passed[n].dtype.itemsize for n in variant.shifted]
        if padded != shape.ndrange:
            numbers += shape.ndrange
        if numbers:
            passed.append(struct.pack(f"={len(numbers)}q", *numbers))
        with lock:
            tensors = [passed[place] for place in variant.arrays]
            pointers, is_shared = launching.buffers(tensors, variant.written)
            for place, pointer in zip(variant.arrays, pointers, strict=True):
                passed[place] = pointer
            program.launch(padded, shape.group, passed)
            counters.kernels_launched += 1
            # Whoever has a pointer may use the memory as soon as this returns.
            if is_shared or variant.has_pointers:
                device._driver.synchronize()

    def source(self, *args: Any) -> str:
        """Return the OpenCL C, with what these arguments add to it."""
        if not args:
            return self._source
        device, _, variant = self._arguments(args)
        return _adapted(self._signature(device), variant, 0)

    def max_work_group_size(self, *args: Any) -> int:
        """Return the most work-items that a group can have, on the device of these arguments."""
        return self._build(device_of(args), self._source).max_group_size

    def __repr__(self) -> str:
        return f"<raw kernel {self._name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return RawKernel, (self._source, self._name)

    def _build(self, device: Device, source: str) -> Program:
        return launching.build(device, source, self._name)

    def _read_signature(self, device: Device) -> Signature:
        try:
            signature = raw_signature.read(self._source, self._name)
        except ValueError:
            # If the source is at fault, the compiler says so best.
            if self._name.isidentifier() and self._name in self._source:
                self._build(device, self._source)
            raise
        self._build(device, self._source)
        return signature

    def _arguments(self, args: tuple[Any, ...]) -> tuple[Device, list[Any], _Variant]:
        device = device_of(args)
        parameters = self._signature(device).parameters
        if len(args) != len(parameters):
            listed = ", ".join(each.declaration for each in parameters)
            raise TypeError(
                f"{self._name}({listed}) takes {len(parameters)} arguments, got {len(args)}"
            )
        passed: list[Any] = []
        arrays: list[int] = []
        written, shifted, sized, local_bytes, has_pointers = [], [], [], 0, False
        for position, parameter in enumerate(parameters):
            try:
                passed.append(converted := convert(parameter, args[position], device))
            except (TypeError, ValueError, OverflowError) as error:
                where = f"argument {position + 1} of {self._name}, `{parameter.declaration}`"
                raise type(error)(f"{where}: {error}") from None
            if type(converted) is LazyTensor:
                if parameter.space == "global" and not parameter.is_const:
                    is_copy = type(args[position]) is not GPUArray
                    launching.check_writable(self._name, parameter.name, converted, is_copy)
                    written.append(len(arrays))
                if parameter.space is None or (converted.base and converted.layout.offset):
                    shifted.append(position)
                arrays.append(position)
            elif type(converted) is LocalMemory:
                local_bytes += converted.nbytes
                launching.check_local_memory(self._name, local_bytes, device)
            elif type(converted) is not bytes:
                has_pointers = True
            elif parameter.dtype is None:
                sized.append((position, len(converted)))
        variant = _Variant(
            tuple(arrays), tuple(written), tuple(shifted), tuple(sized), has_pointers
        )
        return device, passed, variant

    def _new_plan(
        self, device: Device, variant: _Variant, request: Request
    ) -> tuple[Program, Geometry, tuple[int, ...]]:
        signature, rank = self._signature(device), request.rank()
        if request.group is None and signature.required_group:
            request = request._replace(group=signature.required_group[:rank])
        # Work-groups are chosen for C order, in which the last axis is OpenCL's first.
        mirrored = Request(*(each and each[::-1] for each in request))
        limit = self._build(device, self._source).max_group_size
        if request.group is None and re.search(r"\b(__)?local\b", self._source):
            limit = min(limit, geometry.USUAL_ITEMS)
        while True:
            chosen = geometry.choose(mirrored, device, limit, exact=not signature.can_be_padded)
            shape = Geometry(chosen.ndrange[::-1], chosen.group[::-1])
            launching.check_group(self._name, shape, limit, device)
            padded = shape.padded != shape.ndrange
            if padded and not signature.can_be_padded and 0 not in shape.ndrange:
                raise ValueError(
                    f"{self._name} uses barriers or get_global_size, so ndrange {shape.ndrange} "
                    f"must be a multiple of workgroupsize {shape.group}; or pass numworkgroups"
                )
            program = self._build(device, _adapted(signature, variant, rank if padded else 0))
            if shape.items <= (limit := program.max_group_size):
                return program, shape, shape.padded


def _adapted(signature: Signature, variant: _Variant, guarded_rank: int) -> str:
    """Add the code that applies views' offsets, and that sends padding away."""
    parameters = signature.parameters
    declarations, prologue = [each.declaration for each in parameters], ""
    for dimension in range(guarded_rank):
        extent = f"{_EXTRA}.at[{len(variant.shifted) + dimension}]"
        prologue += f" if (get_global_id({dimension}) >= {extent}) return;"
    for number, position in enumerate(variant.shifted):
        each = parameters[position]
        space = each.space or "global"
        declarations[position] = f"{space} char *{each.name}_storage"
        place = f"({each.name}_storage + {_EXTRA}.at[{number}])"
        if each.space is None and each.dtype is not None:
            element = f"*(global {raw_signature.C_NAMES[each.dtype]} *){place}"
            prologue += f" {each.declaration} = {element};"
        else:
            prologue += f" {each.declaration} = ({space} void *){place};"
    for position, nbytes in variant.sized:
        name = parameters[position].name
        prologue += f" typedef char wrong_size_for_{name}[sizeof({name}) == {nbytes} ? 1 : -1];"
    if not prologue:
        return signature.source
    if not (count := len(variant.shifted) + guarded_rank):
        return signature.rewritten(declarations, prologue)
    source = signature.rewritten([*declarations, f"struct {_EXTRA} {_EXTRA}"], prologue)
    return f"struct {_EXTRA} {{ long at[{count}]; }};\n#line 1\n{source}"
