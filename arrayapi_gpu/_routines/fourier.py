"""The one-dimensional Fourier transforms, on which all the others are written."""

import math
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph.dispatch import fit, full
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._indexing import along
from arrayapi_gpu._layout import as_shape
from arrayapi_gpu._routines import fft_kernels, fft_lanes
from arrayapi_gpu._routines.launching import on_host
from arrayapi_gpu._routines.partition import is_cpu
from arrayapi_gpu._routines.threads import in_threads, thread_count
from arrayapi_gpu._runtime.device import Device

Kind: TypeAlias = Literal["fft", "ifft", "rfft", "irfft"]
Norm: TypeAlias = Literal["backward", "ortho", "forward"]


def complex_dtype(x: Tensor) -> dt.DType:
    return fit(dt.promote((x.dtype, complex)), x.device)


def transform(kind: Kind, x: Tensor, length: int, axis: int, norm: Norm) -> Tensor:
    """Do what NumPy's function called `kind` does, with a positive `length` for its `n`."""
    device, spectral, half = x.device, complex_dtype(x), length // 2 + 1
    real = dt.real_part(spectral)
    dtype = real if kind == "irfft" else spectral
    shape = as_shape((*x.shape[:axis], half if kind == "rfft" else length, *x.shape[axis + 1 :]))
    if 0 in x.shape:
        return full(device, shape, 0, dtype)
    if x.shape[axis] > (used := half if kind == "irfft" else length):
        x = x.select(along(x.shape, axis, range(used)))
    if x.dtype is not (wanted := spectral if kind == "irfft" or x.dtype.kind == "c" else real):
        x = x.astype(wanted)

    inverse = kind in ("ifft", "irfft")
    divisors = {"ortho": math.sqrt(length), "backward" if inverse else "forward": length}
    scale, has_kernels = 1 / divisors.get(norm, 1), isinstance(x, LazyTensor)
    if has_kernels and is_cpu(device) and fft_lanes.is_worthwhile(shape, length):
        return fft_lanes.transform(x, axis, length, inverse, scale, real=kind in ("rfft", "irfft"))
    result = type(x).empty(device, shape, dtype)

    def fill_result(array: NDArray[Any]) -> tuple[()]:
        # Straight into the result, which on a kernel device saves fresh pages and a copy.
        out = result.to_host(share=True).view(_KeepsPrecision)
        function = partial(getattr(np.fft, kind), n=length, axis=axis, norm=norm)
        in_threads(lambda pair: function(pair[0], out=pair[1]), _shares(device, array, out, axis))
        return ()

    if has_kernels and not is_cpu(device):
        fft_kernels.transform(x, result, axis, length, inverse, scale)
    else:
        on_host(fill_result, x)
    return result


def _shares(
    device: Device, source: NDArray[Any], out: NDArray[Any], axis: int
) -> list[tuple[NDArray[Any], NDArray[Any]]]:
    """Divide the lines along `axis` among threads."""
    extents = [1 if each == axis else extent for each, extent in enumerate(out.shape)]
    count, widest = min(thread_count(device, out.size), max(extents)), extents.index(max(extents))
    if count == 1:
        return [(source, out)]
    sources, outs = (np.array_split(each, count, widest) for each in (source, out))
    return list(zip(sources, outs, strict=True))


class _KeepsPrecision(np.ndarray[Any, Any]):
    """An `out` that has NumPy transform in its precision.

    NumPy passes an unscaled transform's factor as the integer 1, which selects the
    double-precision loop, and with it temporaries of four times the size of the data.
    """

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        real = dt.real_part(self.dtype).type
        typed = (real(each) if type(each) is int else each for each in inputs)
        return getattr(ufunc, method)(*typed, **options | {"out": np.asarray(self)})
