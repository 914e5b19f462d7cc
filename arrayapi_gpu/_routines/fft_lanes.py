"""Fourier transforms on a CPU, of several lines at once in the lanes of its vectors.

A line that is too long for a core's cache is taken as a matrix, and transformed in two passes.
"""

import math

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.dispatch import apply, in_dtype
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._indexing import along
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines import fft_plans
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import ceil_div, longs, spread
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Program

_VECTOR_BYTES = 64
# This many vectors fit a core's cache.
_MAX_SIZE = 1 << 13
# NumPy transforms fewer elements in far less time than a kernel takes to compile.
_MIN_ELEMENTS = 1 << 16
# Fewer columns than this leave too many lanes idle.
_MIN_COLUMNS = 4
_MAX_TILES = 8


def is_worthwhile(shape: Shape, length: int) -> bool:
    """Whether `transform` can, and should, give a result of that shape."""
    return (
        math.prod(shape) >= _MIN_ELEMENTS
        and length > 1
        and fft_plans.is_smooth(length)
        and len(fft_plans.pass_sizes(length, _MAX_SIZE)) <= 2
    )


def transform(
    x: Tensor, axis: int, length: int, inverse: bool, scale: float, *, real: bool
) -> Tensor:
    """Transform lines of up to `length`. With `real`, the spectrum has only its first half."""
    inner, half = math.prod(x.shape[axis + 1 :]), length // 2 + 1
    if inner > 1 and (inner < _MIN_COLUMNS or length > _MAX_SIZE):
        last = len(x.shape) - 1
        rows = x.permute((*range(axis), *range(axis + 1, last + 1), axis))
        result = transform(rows, last, length, inverse, scale, real=real)
        return result.permute((*range(axis), last, *range(axis, last))).astype(result.dtype)
    x = _padded(x, axis, half if real and inverse else length)
    dtype = dt.promote((x.dtype, complex))
    if real and inner == 1 and length % 2 == 0 and length // 2 <= _MAX_SIZE:
        result = _like(x, axis, *((length, dt.real_part(dtype)) if inverse else (half, dtype)))
        _along_rows(result, x, axis, length // 2, inverse, scale, real=True)
        return result

    x = _mirrored(x, axis, length) if real and inverse else in_dtype(x, dtype)
    result, outer = _like(x, axis, length, dtype), math.prod(x.shape[:axis])
    if inner > 1:
        _down_columns(result, x, (outer, length, inner), inverse, scale, begins=False)
    elif length <= _MAX_SIZE:
        _along_rows(result, x, axis, length, inverse, scale, real=False)
    else:
        first, second = fft_plans.pass_sizes(length, _MAX_SIZE)
        middle = _like(x, axis, length, dtype)
        _down_columns(middle, x, (outer, first, second), inverse, 1, begins=True)
        _down_columns(result, middle, (outer, second, first), inverse, scale, begins=False)
    if not real:
        return result
    return apply(table.REAL, result) if inverse else _part(result, axis, range(half)).astype(dtype)


def _part(x: Tensor, axis: int, positions: range) -> Tensor:
    return x.select(along(x.shape, axis, positions))


def _like(x: Tensor, axis: int, extent: int, dtype: DType) -> Tensor:
    return LazyTensor.empty(x.device, (*x.shape[:axis], extent, *x.shape[axis + 1 :]), dtype)


def _padded(x: Tensor, axis: int, extent: int) -> Tensor:
    if x.shape[axis] == extent:
        return x
    padded = _like(x, axis, extent, x.dtype)
    _part(padded, axis, range(x.shape[axis])).assign(x)
    _part(padded, axis, range(x.shape[axis], extent)).assign(0)
    return padded


def _mirrored(x: Tensor, axis: int, length: int) -> Tensor:
    """Complete the spectrum of real lines from its first half."""
    whole, half = _like(x, axis, length, x.dtype), x.shape[axis]
    _part(whole, axis, range(half)).assign(x)
    mirror = apply(table.CONJ, _part(x, axis, range(length - half, 0, -1)))
    _part(whole, axis, range(half, length)).assign(mirror)
    own_mirrors = range(0, half, length if length % 2 else half - 1)
    _part(whole, axis, own_mirrors).assign(apply(table.REAL, _part(x, axis, own_mirrors)))
    return whole


def _program(device: Device, name: str, size: int, dtype: DType) -> Program:
    # The butterflies of the larger primes are slow to compile, and rarely needed.
    prime = next(top for top, primes in ((2, 2), (5, 30), (13, 30030)) if primes**13 % size == 0)
    lanes = _VECTOR_BYTES // dtype.itemsize
    return program(device, "fft_lanes", name, dtype, LANES=str(lanes), MAX_PRIME=str(prime))


def _scratch(device: Device, vectors: int) -> Tensor:
    return LazyTensor.empty(device, (vectors * _VECTOR_BYTES,), dt.uint8)


def _along_rows(
    result: Tensor, x: Tensor, axis: int, size: int, inverse: bool, scale: float, *, real: bool
) -> None:
    device, dtype, rows = x.device, dt.promote((x.dtype, complex)), math.prod(x.shape[:axis])
    lanes, stages = _VECTOR_BYTES // dtype.itemsize, fft_plans.stages(device, size, dtype)
    kernel = _program(device, "along_rows", size, dtype)
    grid = spread(kernel, device, ceil_div(rows, lanes), lanes * size)
    factors = fft_plans.mirror_factors(device, size, dtype) if real else stages.roots
    launch(
        kernel,
        *grid[:2],
        outputs=[result, _scratch(device, grid.global_size[0] * (size + 1))],
        inputs=[x, stages.roots, stages.places, factors],
        values=[
            *longs(rows, grid.tasks_per_item * lanes, stages.radices),
            *map(np.int32, (size, inverse, real)),
            dt.real_part(dtype).type(scale),
        ],
    )


def _down_columns(
    result: Tensor, x: Tensor, shape: Shape, inverse: bool, scale: float, *, begins: bool
) -> None:
    (outer, size, inner), device, dtype = shape, x.device, x.dtype
    lanes, stages = _VECTOR_BYTES // dtype.itemsize, fft_plans.stages(device, size, dtype)
    kernel = _program(device, "down_columns", size, dtype)
    tiles = min(_MAX_SIZE // size, _MAX_TILES)
    grid = spread(kernel, device, outer * ceil_div(inner, tiles * lanes), tiles * lanes * size)
    roots = steps = stages.roots
    fine_bits = 0
    if begins:
        roots, fine_bits = fft_plans.root_table(device, size * inner, dtype)
        steps = fft_plans.lane_steps(device, size, lanes, size * inner, dtype)
    launch(
        kernel,
        *grid[:2],
        outputs=[result, _scratch(device, grid.global_size[0] * tiles * (size | 1))],
        inputs=[x, stages.roots, stages.places, roots, steps],
        values=[
            *longs(outer, inner, grid.tasks_per_item, stages.radices),
            *map(np.int32, (size, inverse, tiles, begins, fine_bits)),
            dt.real_part(dtype).type(scale),
        ],
    )
