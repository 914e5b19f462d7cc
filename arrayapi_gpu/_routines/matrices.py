"""Views of stacks of matrices, whose last two axes are the rows and the columns."""

from arrayapi_gpu._graph.eager import EagerTensor
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import Layout


def transposed(x: Tensor) -> Tensor:
    ndim = len(x.shape)
    return x.permute((*range(ndim - 2), ndim - 1, ndim - 2))


def block(x: Tensor, rows: range, columns: range) -> Tensor:
    return x.select([*map(range, x.shape[:-2]), rows, columns])


def diagonal(x: Tensor, offset: int) -> Tensor:
    """Return a read-only view of each matrix's diagonal `offset`, counted upwards."""
    *batch, rows, columns = x.shape
    corner = block(x, range(rows)[max(-offset, 0) :], range(columns)[max(offset, 0) :])
    if isinstance(corner, EagerTensor):
        return EagerTensor(x.device, corner.xp.linalg.diagonal(corner.array))
    assert isinstance(corner, LazyTensor)
    length, (*strides, down, across) = min(corner.shape[-2:]), corner.layout.strides
    step = down + across if length > 1 else 0
    layout = Layout((*batch, length), (*strides, step), corner.layout.offset)
    return corner.view(layout, writable=False)
