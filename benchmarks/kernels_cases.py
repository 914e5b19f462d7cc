"""What the kernel benchmark runs: each example's kernel, its arguments and its right result."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import arrayapi_gpu as xp
from examples import diffusion, histogram, mandelbrot, tiled_matmul

_BINS = 256


class Case(NamedTuple):
    """The first argument is the output. The C kernel takes its arguments in the same order."""

    kernel: xp.Kernel
    arguments: tuple[Any, ...]
    launch: dict[str, Any]
    # What the C kernel takes after the arrays.
    numbers: tuple[Any, ...]
    expected: Callable[[], NDArray[Any]]
    tolerance: float = 0


def _mandelbrot(side: int) -> Case:
    shape, limit = (3 * side // 4, side), 256
    corner, step = np.complex64(mandelbrot.CORNER), np.float32(mandelbrot.SPAN / side)

    def expected() -> NDArray[Any]:
        rows, columns = np.indices(shape, np.float32).reshape(2, -1) * step
        x, y = cx, cy = corner.real + columns, corner.imag + rows
        counts, live = np.zeros(rows.size, np.int32), np.arange(rows.size)
        for _ in range(limit):
            inside = x * x + y * y <= 4
            x, y, cx, cy, live = (each[inside] for each in (x, y, cx, cy, live))
            x, y = x * x - y * y + cx, 2 * (x * y) + cy
            counts[live] += 1
        return counts.reshape(shape)

    arguments = np.zeros(shape, np.int32), corner, step, limit
    numbers = corner, step, limit, side
    return Case(mandelbrot.escape_times, arguments, {"ndrange": shape}, numbers, expected)


def _matmul(side: int) -> Case:
    n, tile = side // 2, tiled_matmul.TILE
    a, b = np.random.default_rng(0).random((2, n, n), np.float32)
    launch = {"numworkgroups": (-(-n // tile),) * 2, "workgroupsize": (tile, tile)}
    arguments = np.zeros_like(a), a, b
    return Case(tiled_matmul.multiply_tiles, arguments, launch, (n, n, n), lambda: a @ b, 1e-4)


def _histogram(side: int) -> Case:
    values = np.random.default_rng(0).standard_normal(4 * side * side, np.float32)
    low, scale = np.float32(-4), np.float32(_BINS / 8)

    def expected() -> NDArray[Any]:
        positions = (values - low) * scale
        kept = positions[(positions >= 0) & (positions < _BINS)].astype(np.int64)
        return np.bincount(kept, minlength=_BINS).astype(np.int32)

    arguments = np.zeros(_BINS, np.int32), values, low, scale, _BINS
    launch = {"numworkgroups": (-(-values.size // histogram.VALUES_PER_GROUP),)}
    return Case(histogram.count_values, arguments, launch, (low, scale, values.size), expected)


def _diffusion(side: int) -> Case:
    old = np.random.default_rng(0).random((side + 2, side + 2), np.float32)
    rate = np.float32(diffusion.RATE)

    def expected() -> NDArray[Any]:
        around = old[:-2, 1:-1] + old[2:, 1:-1] + old[1:-1, :-2] + old[1:-1, 2:]
        return np.pad(old[1:-1, 1:-1] + rate * (around - 4 * old[1:-1, 1:-1]), 1)

    arguments = np.zeros_like(old), old, rate
    return Case(diffusion.diffuse, arguments, {"ndrange": (side, side)}, (rate, side + 2), expected)


CASES: dict[str, Callable[[int], Case]] = {
    "mandelbrot": _mandelbrot,
    "tiled_matmul": _matmul,
    "histogram": _histogram,
    "diffusion": _diffusion,
}
