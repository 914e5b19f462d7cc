"""Checks and conversions of the arrays that `linalg` takes."""

from numpy.linalg import LinAlgError

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array import GPUArray, tensor_of
from arrayapi_gpu._graph.dispatch import fit
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._routines.matrices import in_dtype


def floating(x: Tensor) -> Tensor:
    """Convert integers and booleans to the default floating dtype."""
    return x if x.dtype.kind in "fc" else in_dtype(x, fit(dt.float64, x.device))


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
