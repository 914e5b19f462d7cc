"""`RawKernel`: users' own OpenCL C."""

import operator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.executor import lock
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._kernels import geometry, launching, raw_signature
from arrayapi_gpu._kernels.arguments import device_of, referent
from arrayapi_gpu._kernels.geometry import Geometry, Request
from arrayapi_gpu._kernels.raw_signature import Parameter, Signature
from arrayapi_gpu._layout import ShapeLike
from arrayapi_gpu._pointers import HostRef, ZePtr, ZeRef
from arrayapi_gpu._routines import addressing, transfer
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import LocalMemory, Program

_MAX_PLANS = 256
_EXTRA = "launch_numbers"


class _Variant(NamedTuple):
    """What has to be added to the user's code, for some arguments."""

    # The parameters that get an array's storage, and find their place in it by an offset.
    shifted: tuple[int, ...] = ()
    # The parameters of types that only the compiler knows, with the bytes given for each.
    sized: tuple[tuple[int, int], ...] = ()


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
        parameters = self._signature(device).parameters
        places = [n for n, each in enumerate(passed) if type(each) is LazyTensor]
        tensors = [passed[n] for n in places]
        written = [k for k, n in enumerate(places) if _is_written(parameters[n])]
        # Whoever has a pointer may use the memory as soon as this returns.
        has_pointers = any(isinstance(each, ZePtr) for each in passed)
        numbers = [passed[n].layout.offset * passed[n].dtype.itemsize for n in variant.shifted]
        if numbers := numbers + list(shape.ndrange if padded != shape.ndrange else ()):
            passed.append(np.array(numbers, np.int64).tobytes())
        with lock:
            pointers, is_shared = launching.buffers(tensors, written)
            for place, pointer in zip(places, pointers, strict=True):
                passed[place] = pointer
            program.launch(padded, shape.group, passed)
            counters.kernels_launched += 1
            if is_shared or has_pointers:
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
        passed, shifted, sized, local_bytes = [], [], [], 0
        for position, (parameter, value) in enumerate(zip(parameters, args, strict=True)):
            try:
                converted = _convert(parameter, value, device)
            except (TypeError, ValueError, OverflowError) as error:
                where = f"argument {position + 1} of {self._name}, `{parameter.declaration}`"
                raise type(error)(f"{where}: {error}") from None
            if type(converted) is LazyTensor:
                if _is_written(parameter):
                    is_copy = isinstance(value, np.ndarray)
                    launching.check_writable(self._name, parameter.name, converted, is_copy)
                if converted.layout.offset or parameter.space is None:
                    shifted.append(position)
            elif type(converted) is LocalMemory:
                local_bytes += converted.nbytes
            elif parameter.space is None and parameter.dtype is None:
                sized.append((position, len(converted)))
            passed.append(converted)
        launching.check_local_memory(self._name, local_bytes, device)
        return device, passed, _Variant(tuple(shifted), tuple(sized))

    def _new_plan(
        self, device: Device, variant: _Variant, request: Request
    ) -> tuple[Program, Geometry, tuple[int, ...]]:
        signature, rank = self._signature(device), request.rank()
        if request.group is None and signature.required_group:
            request = request._replace(group=signature.required_group[:rank])
        # Work-groups are chosen for C order, in which the last axis is OpenCL's first.
        mirrored = Request(*(each and each[::-1] for each in request))
        limit = self._build(device, self._source).max_group_size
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


def _is_written(parameter: Parameter) -> bool:
    return parameter.space == "global" and not parameter.is_const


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


def _convert(parameter: Parameter, value: Any, device: Device) -> Any:
    """Return a tensor, or else what a driver takes."""
    if parameter.space == "local":
        if not isinstance(value, LocalMemory):
            raise TypeError(f"expected LocalMemory(nbytes), got {type(value).__name__}")
        if (nbytes := operator.index(value.nbytes)) < 1:
            raise ValueError(f"local memory must have at least 1 byte, got {nbytes}")
        return LocalMemory(nbytes)
    converted = (_pointer if parameter.space else _value)(parameter, value, device)
    if isinstance(converted, Tensor) and converted.device is not device:
        raise ValueError(f"it is on {converted.device}, and an earlier argument on {device}")
    return converted


def _pointer(parameter: Parameter, value: Any, device: Device) -> Any:
    if isinstance(value, ZePtr | ZeRef):
        pointer = ZePtr(value)
        _check_element(parameter, pointer.dtype)
        addressing.check_usable(pointer, device)
        _check_aligned(parameter, (pointer.base_address or 0) + pointer.offset)
        return pointer
    if not isinstance(value, GPUArray | np.ndarray):
        raise TypeError(f"expected an array or a ZePtr, got {type(value).__name__}")
    tensor = value._tensor if isinstance(value, GPUArray) else transfer.upload(value, device)
    _check_element(parameter, tensor.dtype)
    if isinstance(tensor, LazyTensor) and tensor.base is not None and 0 not in tensor.shape:
        if not tensor.layout.is_dense():
            raise ValueError("the array must be C-contiguous; copy it with asarray(x, copy=True)")
        _check_aligned(parameter, tensor.layout.offset * tensor.dtype.itemsize)
    return tensor


def _check_element(parameter: Parameter, found: DType | None) -> None:
    wanted = parameter.dtype
    if wanted is None or found is None or dt.real_part(found) is wanted:
        return
    if not (found.kind == "b" and wanted.itemsize == 1):
        raise TypeError(f"expected {wanted} elements, got {found}")


def _check_aligned(parameter: Parameter, offset: int) -> None:
    if offset % parameter.nbytes:
        raise ValueError(f"the memory must start at a multiple of {parameter.nbytes} bytes")


def _value(parameter: Parameter, value: Any, device: Device) -> Any:
    dtype, lanes = parameter.dtype, parameter.lanes
    if dtype is None:
        if not isinstance(value, bytes | np.generic | np.ndarray):
            raise TypeError(
                f"expected a NumPy scalar, a record or bytes, got {type(value).__name__}"
            )
        return value if isinstance(value, bytes) else value.tobytes()
    if lanes > 1:
        parts: Any = (
            (value.real, value.imag) if isinstance(value, complex | np.complexfloating) else value
        )
        if np.shape(parts) != (lanes,):
            raise TypeError(f"expected {lanes} numbers, got {value!r}")
        packed = b"".join(HostRef._convert(part, dtype).value.tobytes() for part in parts)
        return packed.ljust(parameter.nbytes, b"\0")
    if isinstance(value, GPUArray | np.ndarray) and value.ndim:
        raise TypeError(f"expected a number, got an array of shape {value.shape}")
    found = referent(value, dtype, device)
    return found if isinstance(found, Tensor) else found.tobytes()
