"""NumPy's `quantile` and `nanquantile`."""

import math
from typing import Any, Literal, TypeAlias

import numpy as np

from arrayapi_gpu._arguments import as_choice, complaint, host_array
from arrayapi_gpu._array import GPUArray, routine_equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._layout import AxisLike, as_axes, reduced_shape
from arrayapi_gpu._namespace.conversion import asarray
from arrayapi_gpu._namespace.creation import full
from arrayapi_gpu._namespace.data_types import astype
from arrayapi_gpu._namespace.elementwise import ceil, clip, floor, round
from arrayapi_gpu._namespace.indexing import take_along_axis
from arrayapi_gpu._namespace.manipulation import moveaxis, reshape
from arrayapi_gpu._namespace.searching import count_nonzero, where
from arrayapi_gpu._namespace.sorting import sort

Method: TypeAlias = Literal["linear", "lower", "higher", "nearest", "midpoint"]

# The positions below and above the exact one that each method takes.
_NEIGHBOURS = {
    "linear": (floor, ceil),
    "lower": (floor, floor),
    "higher": (ceil, ceil),
    "nearest": (round, round),
    "midpoint": (floor, ceil),
}


@shortcut(routine_equivalents.quantile, "iuf")
def quantile(
    a: GPUArray, q: Any, axis: AxisLike = None, *, method: Method = "linear", keepdims: bool = False
) -> GPUArray:
    """Return the values below which the shares `q` of the elements lie. Their axes come first."""
    return _quantile(a, q, axis, method, keepdims, skip_nan=False)


@shortcut(routine_equivalents.quantile, "iuf")
def nanquantile(
    a: GPUArray, q: Any, axis: AxisLike = None, *, method: Method = "linear", keepdims: bool = False
) -> GPUArray:
    """Return the quantiles of the elements that are not NaN, or NaN if all are."""
    return _quantile(a, q, axis, method, keepdims, skip_nan=True)


def _quantile(
    a: GPUArray, q: Any, axis: AxisLike, method: Method, keepdims: bool, *, skip_nan: bool
) -> GPUArray:
    x, shares = wrap(tensor_of(a)), host_array(q)
    if shares.dtype.kind not in "biuf":
        raise TypeError(complaint(q, "q", "real numbers"))
    shares = shares.astype(np.float64)
    as_choice(method, _NEIGHBOURS, "method")
    if x.dtype.kind not in "iuf":
        raise TypeError(f"quantiles need real numbers, got {x.dtype}")
    if not np.all((shares >= 0) & (shares <= 1)):
        raise ValueError(f"quantiles must be from 0 to 1, got {q!r}")
    axes, widest = as_axes(axis, x.ndim), dispatch.fit(shares.dtype, x.device)
    kept = reduced_shape(x.shape, tuple(sorted(axes)), keepdims)
    floating = x.dtype if x.dtype.kind == "f" else widest
    if not x.size:
        return full((*shares.shape, *kept), math.nan, dtype=floating, device=x.device)

    rows = reshape(moveaxis(x, axes, tuple(range(-len(axes), 0))), (math.prod(kept), -1))
    # NaNs go last.
    ordered = sort(rows, axis=1)
    count = count_nonzero(ordered == ordered, axis=1, keepdims=True)
    last = clip(count - 1, 0)
    exact = astype(last, widest) * asarray(shares.ravel(), dtype=widest, device=x.device)
    low, high = (
        take_along_axis(ordered, clip(astype(pick(exact), last.dtype), max=last), axis=1)
        for pick in _NEIGHBOURS[method]
    )
    result = low
    if method in ("linear", "midpoint"):
        low, high = astype(low, floating), astype(high, floating)
        weight = astype(exact - floor(exact), floating) if method == "linear" else 0.5
        result = where(low == high, low, low + (high - low) * weight)
    if x.dtype.kind == "f" and not skip_nan:
        result = where(count < rows.shape[1], math.nan, result)
    return reshape(result.mT, (*shares.shape, *kept))
