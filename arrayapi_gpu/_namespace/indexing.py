"""The standard's indexing functions."""

from arrayapi_gpu._array import GPUArray, equivalents, shortcut, subscript, tensor_of, wrap
from arrayapi_gpu._dtypes import ScalarT
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Shape, as_axis
from arrayapi_gpu._routines import gather


def as_sole_axis(axis: int | None, shape: Shape, name: str) -> int:
    """Read an axis that may be left out only if there is no other."""
    if axis is None and len(shape) > 1:
        raise ValueError(f"{name} needs an axis for an array of shape {shape}")
    return as_axis(0 if axis is None else axis, len(shape))


def _positions(name: str, x: Tensor, indices: GPUArray) -> Tensor:
    index = subscript.index_array(x, tensor_of(indices) if type(indices) is GPUArray else indices)
    if index.dtype.kind == "b":
        raise IndexError(f"{name} needs integer indices; to select by a mask, use x[mask]")
    return index


@shortcut(equivalents.take)
def take(
    x: GPUArray[ScalarT], indices: GPUArray, /, *, axis: int | None = None
) -> GPUArray[ScalarT]:
    """Return the slices at these positions along `axis`. Negative ones count from the end."""
    tensor = tensor_of(x, indices)
    axis = as_sole_axis(axis, tensor.shape, "take")
    index = _positions("take", tensor, indices)
    return wrap(gather.gather(tensor, axis, [index], [(index, axis, tensor.shape[axis])]))


@shortcut(equivalents.take_along_axis)
def take_along_axis(
    x: GPUArray[ScalarT], indices: GPUArray, /, *, axis: int = -1
) -> GPUArray[ScalarT]:
    """Index each line along `axis` by the matching line of `indices`. Other axes broadcast."""
    tensor = tensor_of(x, indices)
    axis = as_axis(axis, len(tensor.shape))
    index = _positions("take_along_axis", tensor, indices)
    if len(index.shape) != len(tensor.shape):
        raise ValueError(
            f"indices of shape {index.shape} need as many axes as x, of shape {tensor.shape}"
        )
    shape = subscript.common_shape(
        (*tensor.shape[:axis], 1, *tensor.shape[axis + 1 :]), index.shape
    )
    unchecked = [(index, axis, tensor.shape[axis])]
    return wrap(gather.gather_along(tensor, index, axis, shape, unchecked))
