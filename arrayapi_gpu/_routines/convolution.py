"""Direct convolution of vectors."""

from typing import Literal

import numpy as np

from arrayapi_gpu._codegen import library
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import table
from arrayapi_gpu._ops.op import resolve
from arrayapi_gpu._routines.launching import launch, on_host, program
from arrayapi_gpu._routines.partition import ceil_div, is_cpu, longs, spread

# Four vectors of sums, which hide each other's latency.
_CPU_TILE = 64


def convolve(signal: Tensor, taps: Tensor, mode: Literal["full", "same", "valid"]) -> Tensor:
    """Convolve vectors of one dtype and device, of which `taps` is not the longer."""
    if not isinstance(signal, LazyTensor):
        return on_host(lambda a, v: np.convolve(a, v, mode), signal, taps)[0]
    device, dtype, (length,), (width,) = signal.device, signal.dtype, signal.shape, taps.shape
    dropped = {"full": 0, "same": width - 1, "valid": 2 * (width - 1)}[mode]
    count = length + width - 1 - dropped
    tile = _CPU_TILE if is_cpu(device) and dtype.kind != "c" else 1
    add, multiply = (
        library.expand(resolve(op, (dtype, dtype)).code, dtype, 1, a="a", b="b")
        for op in (table.ADD, table.MULTIPLY)
    )
    names = {"ADD": add, "MULTIPLY": multiply, "TILE": str(tile), "KIND": dtype.kind}
    kernel = program(device, "convolve", "convolve", dtype, **names)
    result = LazyTensor.empty(device, (count,), dtype)
    grid = spread(kernel, device, ceil_div(count, tile), tile * width)
    sizes = longs(length, width, dropped // 2, count, grid.tasks_per_item * tile)
    launch(kernel, *grid[:2], outputs=[result], inputs=[signal, taps], values=sizes)
    return result
