"""Fourier transforms under the `gpu` schedule: Stockham's algorithm, inside Bluestein's if need be.

Padding, real and Hermitian data, weights and scaling are all handled as the first pass loads
and the last one stores, so a short transform reads and writes device memory once.
"""

import math
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._routines import fft_plans
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import ceil_div
from arrayapi_gpu._runtime.device import Device
from arrayapi_gpu.backends import Program

# Half of the local memory that every device has.
_TILE_BYTES = 16 << 10
# Strided lines are taken side by side, enough of them to fill a memory transaction.
_TRANSACTION_BYTES = 32
_ELEMENTS_PER_ITEM = 8
_CHIRP_GROUP = 64
# Longer chirps are made anew for each call, rather than pin that much memory.
_MAX_KEPT_CHIRP = 1 << 19


class _Form(IntEnum):
    COMPLEX = 0
    REAL = 1
    HERMITIAN = 2


class _End(NamedTuple):
    """What a pass reads or writes: the stored part of sequences of `period` elements."""

    tensor: Tensor
    period: int
    form: _Form = _Form.COMPLEX
    weights: Tensor | None = None


def transform(
    source: Tensor, target: Tensor, axis: int, length: int, inverse: bool, scale: float
) -> None:
    """Fill a new `target` with the first terms of the transform. A real one implies symmetry."""
    start, end = _End(source, length), _End(target, length)
    if target.dtype.kind == "f":
        start, end = start._replace(form=_Form.HERMITIAN), end._replace(form=_Form.REAL)
    elif source.dtype.kind == "f":
        start = start._replace(form=_Form.REAL)
    if fft_plans.is_smooth(length):
        _stockham(start, end, axis, length, inverse, scale)
        return
    # The transform is a convolution with a chirp, which can be done at any greater length.
    make = _kept_chirp if length <= _MAX_KEPT_CHIRP else _chirp
    weights, spectrum = make(source.device, length, dt.promote((source.dtype, complex)), inverse)
    padded = spectrum.shape[0]
    product = _scratch(source, axis, padded)
    weighted = product._replace(weights=spectrum)
    _stockham(start._replace(weights=weights), weighted, axis, padded, False, 1)
    _stockham(product, end._replace(weights=weights), axis, padded, True, scale)


def _scratch(like: Tensor, axis: int, length: int) -> _End:
    shape = (*like.shape[:axis], length, *like.shape[axis + 1 :])
    return _End(LazyTensor.empty(like.device, shape, dt.promote((like.dtype, complex))), length)


def _program(device: Device, name: str, dtype: DType) -> Program:
    # Each line may be padded by an element.
    tile = _TILE_BYTES // dtype.itemsize
    return program(device, "fft", name, dtype, TILE=str(tile + tile // _ELEMENTS_PER_ITEM))


def _chirp(device: Device, length: int, dtype: DType, inverse: bool) -> tuple[Tensor, Tensor]:
    """Return Bluestein's weights, and the spectrum of his filter."""
    padded = fft_plans.smooth_above(2 * length - 1)
    weights, taps, spectrum = (
        LazyTensor.empty(device, (extent,), dtype) for extent in (length, padded, padded)
    )
    table, fine_bits = fft_plans.root_table(device, 2 * length, dtype)
    kernel = _program(device, "chirp", dtype)
    group = min(_CHIRP_GROUP, kernel.max_group_size)
    launch(
        kernel,
        (ceil_div(padded, group) * group,),
        (group,),
        outputs=[weights, taps],
        inputs=[table],
        values=[np.int64(length), np.int64(padded), np.int32(fine_bits), np.int32(inverse)],
    )
    transform(taps, spectrum, 0, padded, False, 1 / padded)
    return weights, spectrum


_kept_chirp = lru_cache(8)(_chirp)


def _stockham(start: _End, end: _End, axis: int, length: int, inverse: bool, scale: float) -> None:
    like = start.tensor
    tile = _TILE_BYTES // dt.promote((like.dtype, complex)).itemsize
    whole_rows = length <= tile and math.prod(like.shape[axis + 1 :]) == 1
    *leading, last = fft_plans.pass_sizes(
        length, tile if whole_rows else _TILE_BYTES // _TRANSACTION_BYTES
    )
    done = 1
    for size in leading:
        middle = _scratch(like, axis, length)
        _pass(start, middle, axis, length, done, size, inverse, 1)
        start, done = middle, done * size
    _pass(start, end, axis, length, done, last, inverse, scale)


def _pass(
    start: _End,
    end: _End,
    axis: int,
    length: int,
    done: int,
    size: int,
    inverse: bool,
    scale: float,
) -> None:
    source, target = start.tensor, end.tensor
    device, dtype = source.device, dt.promote((source.dtype, complex))
    outer, inner = math.prod(source.shape[:axis]), math.prod(source.shape[axis + 1 :])
    kernel, stages = _program(device, "stockham", dtype), fft_plans.stages(device, size, dtype)
    table, fine_bits = fft_plans.root_table(device, length, dtype)

    widest = min(kernel.max_group_size, _TILE_BYTES // dtype.itemsize // _ELEMENTS_PER_ITEM)
    lanes = min(1 << ((size - 1) // _ELEMENTS_PER_ITEM).bit_length(), widest)
    # Some runtimes compile again for each size of group, so it does not follow the data.
    slots = widest // lanes
    groups = ceil_div(outer * inner * (length // size), slots)

    longs = (outer, length, inner, done, stages.radices)
    extents = (source.shape[axis], start.period, target.shape[axis])
    flags = (start.form, end.form, start.weights is not None, end.weights is not None)
    # Without weights, any pointer will do.
    weights = [start.weights or table, end.weights or table]
    launch(
        kernel,
        (groups * slots * lanes,),
        (slots * lanes,),
        outputs=[target],
        inputs=[source, *weights, stages.roots, stages.places, table],
        values=[
            *map(np.int64, (*longs, *extents)),
            *map(np.int32, (*flags, size, lanes, fine_bits, inverse)),
            dt.real_part(dtype).type(scale),
        ],
    )
