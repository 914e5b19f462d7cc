"""NumPy's functions for grids, which xarray and SciPy look up."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu._arguments import as_int, complaint, host_array
from arrayapi_gpu._array import GPUArray, equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._array.creation_shortcuts import creation_shortcut
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._layout import AxisLike, ShapeLike, as_axes, as_axis, as_ints, as_shape
from arrayapi_gpu._namespace.conversion import asarray
from arrayapi_gpu._namespace.creation import linspace
from arrayapi_gpu._namespace.elementwise import pow
from arrayapi_gpu._namespace.manipulation import concat, moveaxis, permute_dims
from arrayapi_gpu._runtime.device import DeviceLike


@creation_shortcut(equivalents.logspace)
def logspace(
    start: float,
    stop: float,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> GPUArray:
    """Return `base` to the power of `num` evenly spaced numbers from `start` to `stop`."""
    return asarray(
        pow(base, linspace(start, stop, num, device=device, endpoint=endpoint)), dtype=dtype
    )


def transpose(a: GPUArray, axes: ShapeLike | None = None) -> GPUArray:
    """Return a view with the axes in this order, or by default reversed."""
    ndim = len(tensor_of(a).shape)
    return permute_dims(a, tuple(range(ndim))[::-1] if axes is None else as_ints(axes, "axes"))


def sliding_window_view(x: GPUArray, window_shape: ShapeLike, axis: AxisLike = None) -> GPUArray:
    """Return a read-only view of every window of this shape, whose axes come last."""
    tensor, sizes = tensor_of(x), as_ints(window_shape, "window_shape")
    ndim = len(tensor.shape)
    axes = [as_axis(each, ndim) for each in as_ints(range(ndim) if axis is None else axis, "axis")]
    if len(sizes) != len(axes):
        raise ValueError(f"window_shape {sizes} needs a size for each of the axes {tuple(axes)}")
    for along, size in zip(axes, sizes, strict=True):
        if not 1 <= size <= tensor.shape[along]:
            raise ValueError(f"a window of {size} does not fit axis {along} of shape {x.shape}")
        count = tensor.shape[along] - size + 1
        as_shape((*tensor.shape[:along], count, *tensor.shape[along + 1 :], size))
        tensor = tensor.windows(along, size)
    return wrap(tensor)


@shortcut(equivalents.gradient, "iufc")
def gradient(
    f: GPUArray, *spacings: Any, axis: AxisLike = None, edge_order: int = 1
) -> GPUArray | tuple[GPUArray, ...]:
    """Return the derivative along each axis, by central differences and one-sided ones at the ends.

    A spacing is the distance between neighbours, or the coordinate of every element.
    """
    tensor = tensor_of(f)
    axes = as_axes(axis, len(tensor.shape))
    if (edge_order := as_int(edge_order, "edge_order")) not in (1, 2):
        raise ValueError(f"edge_order must be 1 or 2, got {edge_order!r}")
    for each in spacings:
        if (each if isinstance(each, GPUArray) else host_array(each)).dtype.kind not in "biuf":
            raise TypeError(complaint(each, "a spacing", "real numbers"))
    if len(spacings) < 2 and not any(map(np.ndim, spacings)):
        spacings = (spacings or (1,)) * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient got {len(spacings)} spacings for {len(axes)} axes")
    tensor = dispatch.in_dtype(tensor, dispatch.floating_dtype(tensor))
    results = tuple(
        moveaxis(_derivative(moveaxis(wrap(tensor), along, -1), spacing, edge_order), -1, along)
        for along, spacing in zip(axes, spacings, strict=True)
    )
    return results[0] if len(results) == 1 else results


def _derivative(f: GPUArray, spacing: Any, edge_order: int) -> GPUArray:
    length = f.shape[-1]
    if length <= edge_order:
        raise ValueError(f"gradient needs {edge_order + 1} elements along an axis, got {length}")
    if np.shape(spacing) not in ((), (length,)):
        raise ValueError(f"coordinates of shape {np.shape(spacing)} do not fit {length} elements")
    steps = asarray(_steps(spacing), dtype=np.finfo(f.dtype).dtype, device=f.device)
    slopes = (f[..., 1:] - f[..., :-1]) / steps
    if steps.ndim:
        before, after = steps[:-1], steps[1:]
        inner = (after * slopes[..., :-1] + before * slopes[..., 1:]) / (before + after)
    else:
        inner = (f[..., 2:] - f[..., :-2]) / (2 * steps)
    first, last = slopes[..., :1], slopes[..., -1:]
    if edge_order == 2:
        # A parabola's slopes at two points average to that of the chord between them.
        first, last = 2 * first - inner[..., :1], 2 * last - inner[..., -1:]
    return concat([first, inner, last], axis=-1)


def _steps(spacing: Any) -> Any:
    """Return the distances between coordinates, or just one if all are the same.

    Even spacing leaves an element out of its own derivative, which matters where it is NaN.
    """
    if not np.ndim(spacing):
        return spacing
    steps = np.diff(np.asarray(spacing, np.float64))
    return steps[0] if (steps == steps[0]).all() else steps
