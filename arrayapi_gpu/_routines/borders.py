"""Filling all the borders of a padded array in one launch, on a CPU."""

import math
from collections.abc import Sequence

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import PyScalar
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import MOVED_AS, is_cpu, spread

MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
# A line's ends are filled a position at a time, so wider ones are better left to fused kernels.
_WIDEST = 32
# Most arrays have no more outer axes than this, and so share a kernel.
_USUAL_RANK = 2


def are_thin(x: Tensor, widths: Sequence[Sequence[int]]) -> bool:
    """Whether `fill` is the way to put borders of these widths around `x`."""
    last = next((sum(pair) for pair in reversed(widths) if any(pair)), 0)
    return (
        isinstance(x, LazyTensor) and is_cpu(x.device) and 0 not in x.shape and 0 < last <= _WIDEST
    )


def fill(padded: Tensor, widths: Sequence[Sequence[int]], mode: str, value: PyScalar) -> None:
    """Fill the borders of a new array whose inside is written, in one of `MODES`."""
    device, dtype = padded.device, padded.dtype
    axes = [(a, n - a - b, n) for (a, b), n in zip(widths, padded.shape, strict=True)]
    block = 1
    while axes[-1][1] == axes[-1][2]:
        block *= axes.pop()[1]
    lines = math.prod(padded.shape[: len(axes) - 1])
    axes = axes[::-1] + [(0, 1, 1)] * (1 + _USUAL_RANK - len(axes))
    names = {"ELEMENT": MOVED_AS[dtype.itemsize], "RANK": str(len(axes) - 1), "MODE": mode}
    kernel = program(device, "borders", "fill_borders", dt.int64, **names)
    grid = spread(kernel, device, lines, math.prod(padded.shape) // lines)
    sizes = np.array([*sum(axes, ()), block, lines, grid.tasks_per_item], np.int64)
    launch(kernel, *grid[:2], outputs=[padded], values=[sizes, dt.element(value, dtype)])
