"""Checks and conversions of the arrays that `linalg` takes."""

from numpy.linalg import LinAlgError

from arrayapi_gpu._array import GPUArray, tensor_of
from arrayapi_gpu._graph.dispatch import floating_dtype, in_dtype
from arrayapi_gpu._graph.tensor import Tensor


def floating(x: Tensor) -> Tensor:
    """Convert integers and booleans to the default floating dtype."""
    return in_dtype(x, floating_dtype(x))


def matrices(name: str, x: GPUArray) -> Tensor:
    tensor = tensor_of(x)
    if len(tensor.shape) < 2:
        raise LinAlgError(f"{name} needs at least 2 dimensions, got shape {tensor.shape}")
    return tensor


def squares(name: str, x: GPUArray) -> Tensor:
    tensor = matrices(name, x)
    if tensor.shape[-2] != tensor.shape[-1]:
        raise LinAlgError(f"{name} needs square matrices, got shape {tensor.shape}")
    return tensor
