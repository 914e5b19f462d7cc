"""The standard's `fft` extension.

Results keep the precision of floating input. Integers and booleans are transformed in the
device's default floating dtype. `norm` names the direction that is divided by the length;
with "ortho" both are divided by its square root.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_choice, as_int, as_real
from arrayapi_gpu._array import GPUArray, fft_equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._array.creation_shortcuts import creation_shortcut
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import as_axis, as_ints
from arrayapi_gpu._namespace.conversion import asarray
from arrayapi_gpu._namespace.creation import arange
from arrayapi_gpu._namespace.elementwise import conj
from arrayapi_gpu._namespace.manipulation import roll
from arrayapi_gpu._namespace.searching import where
from arrayapi_gpu._routines import fourier
from arrayapi_gpu._routines.fourier import Kind, Norm
from arrayapi_gpu._runtime.device import DeviceLike

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

_OPPOSITE: dict[Norm, Norm] = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


@shortcut(fft_equivalents.along_one(np.fft.fft))
def fft(
    x: GPUArray, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward"
) -> GPUArray:
    """Return the discrete Fourier transform along `axis`, cut or padded with zeros to `n`."""
    return _along("fft", x, n, axis, norm)


@shortcut(fft_equivalents.along_one(np.fft.ifft))
def ifft(
    x: GPUArray, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward"
) -> GPUArray:
    """Return the inverse of `fft`."""
    return _along("ifft", x, n, axis, norm)


@shortcut(fft_equivalents.along_one(np.fft.rfft))
def rfft(
    x: GPUArray, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward"
) -> GPUArray:
    """Return the first ``n // 2 + 1`` terms of the `fft` of real `x`; the rest mirror them."""
    return _along("rfft", x, n, axis, norm)


@shortcut(fft_equivalents.along_one(np.fft.irfft))
def irfft(
    x: GPUArray, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward"
) -> GPUArray:
    """Return the `n` real numbers whose `rfft` is `x`. By default `n` is even."""
    return _along("irfft", x, n, axis, norm)


@shortcut(fft_equivalents.along_one(np.fft.hfft))
def hfft(
    x: GPUArray, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward"
) -> GPUArray:
    """Return the real transform, of length `n`, of a Hermitian signal given by its first half."""
    return irfft(
        conj(x) if tensor_of(x).dtype.kind == "c" else x,
        n=n,
        axis=axis,
        norm=_OPPOSITE[_as_norm(norm)],
    )


@shortcut(fft_equivalents.along_one(np.fft.ihfft))
def ihfft(
    x: GPUArray, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward"
) -> GPUArray:
    """Return the inverse of `hfft`."""
    return conj(rfft(x, n=n, axis=axis, norm=_OPPOSITE[_as_norm(norm)]))


@shortcut(fft_equivalents.along_all(np.fft.fft, np.fft.fft))
def fftn(
    x: GPUArray,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> GPUArray:
    """Return `fft` along each of `axes`, at the lengths `s`, where -1 means the whole axis."""
    return _over_axes("fft", x, s, axes, norm)


@shortcut(fft_equivalents.along_all(np.fft.ifft, np.fft.ifft))
def ifftn(
    x: GPUArray,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> GPUArray:
    """Return the inverse of `fftn`."""
    return _over_axes("ifft", x, s, axes, norm)


@shortcut(fft_equivalents.along_all(np.fft.rfft, np.fft.fft))
def rfftn(
    x: GPUArray,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> GPUArray:
    """Return `rfft` along the last of `axes`, and then `fft` along the others."""
    return _over_axes("rfft", x, s, axes, norm)


@shortcut(fft_equivalents.irfftn)
def irfftn(
    x: GPUArray,
    /,
    *,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
) -> GPUArray:
    """Return the inverse of `rfftn`. `s` gives the result's extents along `axes`."""
    return _over_axes("irfft", x, s, axes, norm)


@creation_shortcut(fft_equivalents.fftfreq)
def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray:
    """Return the frequency of each term of the `fft` of `n` samples that are `d` apart."""
    n = _as_length(n)
    cycles = arange(n, device=device)
    return _frequencies(where(cycles < (n + 1) // 2, cycles, cycles - n), n, d, dtype)


@creation_shortcut(fft_equivalents.rfftfreq)
def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> GPUArray:
    """Return the frequency of each term of the `rfft` of `n` samples that are `d` apart."""
    n = _as_length(n)
    return _frequencies(arange(n // 2 + 1, device=device), n, d, dtype)


@shortcut(fft_equivalents.centred(1))
def fftshift(x: GPUArray, /, *, axes: int | Sequence[int] | None = None) -> GPUArray:
    """Roll the term of frequency zero to the middle of each of `axes`."""
    return _shift(x, axes, 1)


@shortcut(fft_equivalents.centred(-1))
def ifftshift(x: GPUArray, /, *, axes: int | Sequence[int] | None = None) -> GPUArray:
    """Undo `fftshift`."""
    return _shift(x, axes, -1)


def _as_norm(norm: Norm | None) -> Norm:
    # None is NumPy's way to ask for the default.
    return "backward" if norm is None else as_choice(norm, _OPPOSITE, "norm")


def _as_length(n: int) -> int:
    if (length := as_int(n, "n")) < 1:
        raise ValueError(f"a Fourier transform needs at least 1 point, got {length}")
    return length


def _as_axes(axes: int | Sequence[int] | None, ndim: int) -> tuple[int, ...]:
    """As in NumPy, an axis may be named twice."""
    named = range(ndim) if axes is None else as_ints(axes, "axes")
    return tuple(as_axis(axis, ndim, "axes") for axis in named)


def _length(kind: Kind, x: Tensor, n: int | None, axis: int) -> int:
    whole = 2 * (x.shape[axis] - 1) if kind == "irfft" else x.shape[axis]
    return _as_length(whole if n is None else n)


def _along(kind: Kind, x: GPUArray, n: int | None, axis: int, norm: Norm) -> GPUArray:
    tensor = tensor_of(x)
    if kind == "rfft" and tensor.dtype.kind == "c":
        raise TypeError(f"this transform needs real input, got {tensor.dtype}; use fft or real(x)")
    axis = as_axis(axis, len(tensor.shape))
    length = _length(kind, tensor, n, axis)
    return wrap(fourier.transform(kind, tensor, length, axis, _as_norm(norm)))


def _over_axes(
    kind: Kind, x: GPUArray, s: Sequence[int] | None, axes: Sequence[int] | None, norm: Norm
) -> GPUArray:
    """Transform the last of `axes` by `kind`, and the others in the same direction."""
    tensor, norm = tensor_of(x), _as_norm(norm)
    sizes = None if s is None else as_ints(s, "s")
    if axes is None and sizes is not None:
        axes = range(-len(sizes), 0)
    axes = _as_axes(axes, len(tensor.shape))
    if sizes is not None and len(sizes) != len(axes):
        raise ValueError(f"s {sizes} and axes {axes} must have the same length")
    if not axes:
        if kind in ("rfft", "irfft"):
            raise ValueError(f"{kind}n needs at least one axis to transform")
        return wrap(tensor.astype(fourier.complex_dtype(tensor)))
    others: Kind = "ifft" if kind in ("ifft", "irfft") else "fft"
    kinds = [others] * (len(axes) - 1) + [kind]
    steps = [
        (each, _length(each, tensor, None if n == -1 else n, axis), axis)
        for each, n, axis in zip(kinds, sizes or (-1,) * len(axes), axes, strict=True)
    ]
    # The step that takes real numbers must come first, and the one that gives them last.
    result = wrap(tensor)
    for each, length, axis in steps if kind == "irfft" else reversed(steps):
        result = _along(each, result, length, axis, norm)
    return result


def _frequencies(cycles: GPUArray, n: int, d: float, dtype: DTypeLike | None) -> GPUArray:
    if dtype is not None and dt.as_dtype(dtype).kind != "f":
        raise ValueError(f"frequencies need a real floating dtype, got {dt.as_dtype(dtype)}")
    return asarray(cycles * (1 / (n * as_real(d, "d"))), dtype=dtype)


def _shift(x: GPUArray, axes: int | Sequence[int] | None, direction: int) -> GPUArray:
    shape = tensor_of(x).shape
    chosen = _as_axes(axes, len(shape))
    return roll(x, tuple(direction * (shape[axis] // 2) for axis in chosen), axis=chosen)
