"""Running a routine's own OpenCL C, or a host library, on tensors."""

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.resources import files
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._codegen import library
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph import pending, writes
from arrayapi_gpu._graph.dispatch import tensor_type
from arrayapi_gpu._graph.executor import evaluate, lock
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.node import Node
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._routines.partition import strided
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Program

ResultT = TypeVar("ResultT")


def program(device: Device, file: str, name: str, dtype: DType, **names: str) -> Program:
    """Build the kernel `name` of `cl/<file>.cl`.

    The file may use the scalar placeholders and helpers of `_codegen/library.py` for `dtype`,
    and `names` as further placeholders. It may include others of its folder. Only code under
    `#if` for the macro `KERNEL_<name>`, or under no condition, is compiled.
    """
    return programs(device, file, (name,), dtype, **names)[0]


@lru_cache(1024)
def programs(
    device: Device, file: str, kernels: tuple[str, ...], dtype: DType, **names: str
) -> list[Program]:
    """Like `program`, for kernels that are used together. The compiler then starts only once."""
    assert device._runtime is not None
    chosen = "".join(f"#define KERNEL_{name} 1\n" for name in kernels)
    code = chosen + library.expand(_source(file), dtype, 1, **names)
    with lock:
        return device._runtime.build_all(library.with_helpers(code, 1), kernels)


def _source(file: str) -> str:
    text = (files(__package__) / "cl" / f"{file}.cl").read_text("utf-8")
    return re.sub(r'#include "(\w+)\.cl"\n', lambda found: _source(found[1]), text)


def launch(
    kernel: Program,
    global_size: tuple[int, ...],
    local_size: tuple[int, ...],
    *,
    outputs: Sequence[Tensor],
    inputs: Sequence[Tensor] = (),
    values: Sequence[np.generic | NDArray[Any]] = (),
) -> None:
    """Queue `kernel` with the arguments `outputs`, `inputs`, `values`, in that order.

    An input arrives as a pointer to its elements in C order, with booleans as bytes of 0 or 1.
    An output arrives as a pointer to the start of its *storage*, and may be read as well. The
    kernel must not count on an input that shares an output's storage keeping its old contents.
    A NumPy array among the values arrives as a struct of its elements.
    """
    written, read = [_lazy(each).storage for each in outputs], list(map(_lazy, inputs))
    runtime = written[0].runtime
    with lock:
        sources = [_whole(each) for each in read]
        evaluate(runtime, sources)
        for storage in written:
            writes.make_exclusive(storage)
        nodes = [*(storage.node for storage in written), *sources]
        pointers = [node.value.pointer for node in nodes]
        kernel.launch(global_size, local_size, pointers + [value.tobytes() for value in values])
        counters.kernels_launched += 1
        # Not `nodes`: among those, a view of shared memory is a copy that is still queued.
        if any(each.is_shared for each in (*written, *read)):
            runtime.driver.synchronize()


def _lazy(tensor: Tensor) -> LazyTensor:
    assert isinstance(tensor, LazyTensor)
    return tensor


def _whole(tensor: LazyTensor) -> Node:
    """Return a node that, once stored, holds the elements in C order from its start."""
    layout, base = tensor.layout, tensor.storage.node
    # Of a pending base, only the part that is looked at need be computed.
    is_at_hand = base.stored or math.prod(layout.shape) == math.prod(base.shape)
    return base if is_at_hand and layout.is_dense() and not layout.offset else tensor.read()


def read_in_place(function: Callable[[NDArray[Any]], ResultT], x: Tensor) -> ResultT:
    """Call `function` on the elements of a CPU's tensor. It must neither change nor keep them.

    Unlike an export this leaves pending readers alone, but other threads' work waits for it.
    """
    if not isinstance(x, LazyTensor) or 0 in x.shape:
        return function(x.to_host(share=True))
    runtime, width = x.runtime, x.dtype.itemsize
    with lock:
        storage, layout = strided(x)
        if not storage.node.stored:
            pending.compute(runtime, [storage.node])
        runtime.check_process()
        runtime.wait()
        start = runtime.driver.host_pointer(storage.node.value.pointer)
        memory, steps = start.as_bytes(storage.node.nbytes), [width * n for n in layout.strides]
        return function(np.ndarray(x.shape, x.dtype, memory, layout.offset * width, steps))


def on_host(function: Callable[..., Any], *inputs: Tensor) -> list[Tensor]:
    """Call `function` on NumPy arrays, and put the new arrays it returns on the inputs' device.

    Where device memory is host memory the arguments are that very memory, and must be neither
    changed nor kept. Elsewhere they are copies, and the call counts as a host routine.
    """
    device = inputs[0].device
    in_place = device._driver.info.shares_host_memory
    counters.host_routines += not in_place
    with np.errstate(all="ignore"):
        results = function(*(each.to_host(share=in_place) for each in inputs))
    arrays: Sequence[NDArray[Any]] = results if isinstance(results, tuple) else (results,)
    make, eager = tensor_type(device).from_host, device._runtime is None
    return [make(device, np.asarray(array), share=eager) for array in arrays]


def into_host_memory(
    function: Callable[..., Any], *inputs: Tensor, shape: Shape, dtype: DType
) -> Tensor:
    """Like `on_host` for a function of one result, which it can write in place as `out=`."""
    device = inputs[0].device
    if device._runtime is None or not device._driver.info.shares_host_memory:
        return on_host(function, *inputs)[0]
    result = LazyTensor.empty(device, shape, dtype)
    with np.errstate(all="ignore"):
        function(*(each.to_host(share=True) for each in inputs), out=result.to_host(share=True))
    return result
