"""NumPy's `bincount` and `convolve`, which take vectors."""

from typing import Literal

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_choice, as_count
from arrayapi_gpu._array import GPUArray, equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import in_dtype
from arrayapi_gpu._layout import as_shape
from arrayapi_gpu._namespace.linear_algebra import promoted_pair
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines import convolution, histogram


@shortcut(equivalents.bincount, "i")
def bincount(x: GPUArray, /, weights: GPUArray | None = None, minlength: int = 0) -> GPUArray:
    """Count how often each of 0, 1, 2, ... occurs in `x`, or sum the `weights` where it does."""
    labels, amounts = tensor_of(x, weights), None
    if len(labels.shape) != 1:
        raise ValueError(f"bincount needs one dimension, got shape {labels.shape}")
    if labels.dtype.kind not in "biu" and labels.shape != (0,):
        raise TypeError(f"bincount needs integers, got {labels.dtype}")
    minlength = as_count(minlength, "minlength")
    if weights is not None:
        amounts = tensor_of(weights, wrap(labels))
        dispatch.check_same_device("bincount", labels, amounts)
        if amounts.shape != labels.shape:
            raise ValueError(f"weights has shape {amounts.shape}, but x has shape {labels.shape}")
        if amounts.dtype.kind == "c":
            raise TypeError(f"bincount needs real weights, got {amounts.dtype}")
        amounts = in_dtype(amounts, dispatch.fit(dt.float64, labels.device))
    if labels.shape == (0,):
        dtype = amounts.dtype if amounts else dt.int64
        return wrap(dispatch.full(labels.device, as_shape(minlength), 0, dtype))
    # As unsigned numbers the negative ones are the highest, so one pass finds both.
    high = int(dispatch.reduce(table.MAX, labels, (0,), False, dt.uint64).to_host())
    if high >= 2**63 and labels.dtype.kind == "i":
        raise ValueError(f"bincount needs elements that are not negative, got {high - 2**64}")
    (bins,) = as_shape(max(high + 1, minlength))
    return wrap(histogram.bincount(labels, amounts, bins))


@shortcut(equivalents.convolve)
def convolve(a: GPUArray, v: GPUArray, mode: Literal["full", "same", "valid"] = "full") -> GPUArray:
    """Return the discrete convolution of two vectors, by direct sums.

    `mode` keeps every overlap, as many as the longer vector has elements, or the complete ones.
    """
    pair = promoted_pair("convolve", wrap(tensor_of(a, v)), wrap(tensor_of(v, a)))
    if any(len(x.shape) > 1 or 0 in x.shape for x in pair):
        shapes = " and ".join(str(x.shape) for x in pair)
        raise ValueError(f"convolve needs two vectors that are not empty, got shapes {shapes}")
    vectors = (x if x.shape else dispatch.reshape(x, (1,)) for x in pair)
    signal, taps = sorted(vectors, key=lambda x: x.shape, reverse=True)
    as_choice(mode, ("full", "same", "valid"), "mode")
    return wrap(convolution.convolve(signal, taps, mode))
