"""How a Fourier transform's length is factored, and the tables of constants that it needs."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._runtime.device import Device

# The butterflies that `cl/butterflies.cl` has, in the order in which they are tried.
_RADICES = (8, 4, 2, 3, 5, 7, 11, 13)
_PRIMES = (13, 11, 7, 5, 3, 2)


def _factors(length: int, candidates: tuple[int, ...]) -> list[int]:
    found = []
    for factor in candidates:
        while length % factor == 0:
            found.append(factor)
            length //= factor
    return found


def is_smooth(length: int) -> bool:
    """Whether there are butterflies for all the factors of `length`."""
    return math.prod(_factors(length, _PRIMES)) == length


def smooth_above(least: int) -> int:
    """Return a length of cheap factors that is `least` or up to a fifth more."""
    return min(odd << (-(-least // odd) - 1).bit_length() for odd in (1, 3, 5, 7))


@lru_cache(1024)
def pass_sizes(length: int, limit: int) -> tuple[int, ...]:
    """Split a smooth length into few factors of about one size, with none above `limit`."""
    sizes = [length]
    while max(sizes) > limit:
        sizes = [1] * (len(sizes) + 1)
        for prime in _factors(length, _PRIMES):
            sizes[sizes.index(min(sizes))] *= prime
    return tuple(sizes)


def _roots(powers: NDArray[Any], order: int) -> NDArray[Any]:
    """Return ``exp(-2j * pi * powers / order)``, exactly where that lies on an axis."""
    quarters = (8 * powers + order) // (2 * order)
    angles = (4 * powers - quarters * order) * (2 * np.arctan(np.longdouble(1))) / order
    roots: NDArray[Any] = np.exp(-1j * angles) * np.array([1, -1j, -1, 1j])[quarters % 4]
    return roots


class Stages(NamedTuple):
    """A transform that fits in local memory, or in a core's cache."""

    # A byte for each stage's radix, the first lowest. There are at most eight.
    radices: int
    roots: Tensor
    # Where in its line each result is left.
    places: Tensor


@lru_cache(256)
def stages(device: Device, size: int, dtype: DType) -> Stages:
    radices = _factors(size, _RADICES)
    places = np.arange(size, dtype=np.int16).reshape(radices).T.ravel()
    return Stages(
        sum(radix << 8 * stage for stage, radix in enumerate(radices)),
        LazyTensor.from_host(device, _roots(np.arange(size), size).astype(dtype)),
        LazyTensor.from_host(device, places),
    )


@lru_cache(64)
def root_table(device: Device, order: int, dtype: DType) -> tuple[Tensor, int]:
    """Return the `table` and `fine_bits` from which `cl/butterflies.cl` makes any root."""
    bits = order.bit_length() // 2
    fine = _roots(np.arange(1 << bits), order) - 1
    coarse = _roots(np.arange(0, order, 1 << bits), order)
    return LazyTensor.from_host(device, np.concatenate([fine, coarse]).astype(dtype)), bits


@lru_cache(64)
def mirror_factors(device: Device, size: int, dtype: DType) -> Tensor:
    """Return the factors that relate ``2 * size`` reals' transform to that of `size` pairs."""
    turned = _roots(2 * np.arange(size // 2 + 1) + size, 4 * size)
    return LazyTensor.from_host(device, turned.astype(dtype))


@lru_cache(16)
def lane_steps(device: Device, size: int, lanes: int, order: int, dtype: DType) -> Tensor:
    """Return the roots of that `order` whose powers are a term times a lane, less one."""
    steps = _roots(np.outer(np.arange(size), np.arange(lanes)), order) - 1
    return LazyTensor.from_host(device, steps.astype(dtype))
