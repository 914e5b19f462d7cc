"""Blocked LU and Cholesky factorizations as kernels, on non-empty stacks of square matrices.

A panel of columns is factored by one team of work-items per matrix, and the rest of the matrix
is updated by a matrix product. A matrix no wider than a panel takes a single launch.
"""

import math
from collections.abc import Sequence

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph.dispatch import apply, full, positions
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._ops import table
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.matmul_kernels import subtract_product
from arrayapi_gpu._routines.matrices import block
from arrayapi_gpu._routines.partition import MAX_GROUP, ceil_div

_PANEL = 32
_ROWS_PER_ITEM = 8
_ITEMS_PER_CORE = 8
_FORWARD, _BACKWARD = 1, 2


def solve(a: Tensor, b: Tensor) -> Tensor:
    """Solve ``a @ x = b``. `a` has all the batch axes of the result."""
    x = b.broadcast_to((*a.shape[:-1], b.shape[-1])).astype(b.dtype)
    lu, pivots, failed = _eliminate(a, x)
    _check(failed, "Singular matrix")
    *upper, last = _panels(a)
    # Elimination has already solved for the last panel's rows.
    for panel, solved in zip(upper[::-1], [last, *upper[::-1]], strict=False):
        above, columns = range(solved.start), range(x.shape[-1])
        subtract_product(
            block(x, above, columns), block(lu, above, solved), block(x, solved, columns)
        )
        _substitute(x, lu, pivots, panel, 0, _BACKWARD)
    return x


def determinant(a: Tensor, *, logarithm: bool) -> list[Tensor]:
    """Return the determinants, or their signs and the logarithms of their absolute values."""
    lu, pivots, _ = _eliminate(a, None)
    batch = a.shape[:-2]
    values = LazyTensor.empty(a.device, batch, a.dtype)
    logarithms = LazyTensor.empty(a.device, batch if logarithm else (), dt.real_part(a.dtype))
    _run("determinant", lu, [values, logarithms], [lu, pivots], range(0), options=logarithm)
    return [values, logarithms] if logarithm else [values]


def cholesky(a: Tensor) -> Tensor:
    """Return the upper triangular `u` with ``u* @ u == a``, reading only `a`'s upper triangle."""
    u, failed = a.astype(a.dtype), full(a.device, (), 0, dt.int32)
    for panel in _panels(a):
        _run("cholesky_block", u, [u, failed], [], panel, team=_team(len(panel), len(panel)))
        if rest := range(panel.stop, a.shape[-1]):
            _run("cholesky_rows", u, [u], [], panel, columns=rest)
            subtract_product(block(u, rest, rest), block(u, rest, panel), block(u, panel, rest))
    _check(failed, "Matrix is not positive definite")
    rows, columns = (positions(a.device, a.shape[-2:], axis, dt.int32) for axis in (0, 1))
    return apply(table.WHERE, apply(table.LESS_EQUAL, rows, columns), u, 0)


def _eliminate(a: Tensor, b: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    """Return a copy of `a` with U in its upper triangle, the pivots, and whether one was zero.

    The same row operations are applied to `b`, in place, so no panel of L is needed again.
    """
    order = a.shape[-1]
    lu, failed = a.astype(a.dtype), full(a.device, (), 0, dt.int32)
    pivots = LazyTensor.empty(a.device, a.shape[:-1], dt.int32)
    for panel in _panels(a):
        team = _team(order - panel.start, len(panel))
        _run("eliminate", lu, [lu, pivots, failed], [], panel, team=team)
        below = range(panel.stop, order)
        for target, left in ((lu, panel.stop), (b, 0)):
            if target is not None and (columns := range(left, target.shape[-1])):
                directions = _FORWARD if below else _FORWARD | _BACKWARD
                _substitute(target, lu, pivots, panel, left, directions)
                known = block(target, panel, columns)
                subtract_product(block(target, below, columns), block(lu, below, panel), known)
    return lu, pivots, failed


def _substitute(
    b: Tensor, lu: Tensor, pivots: Tensor, panel: range, left: int, directions: int
) -> None:
    columns = range(left, b.shape[-1])
    _run("substitute", lu, [b], [lu, pivots], panel, columns=columns, options=directions)


def _check(failed: Tensor, message: str) -> None:
    if failed.to_host():
        raise np.linalg.LinAlgError(message)


def _panels(a: Tensor) -> list[range]:
    indices = range(a.shape[-1])
    return [indices[first : first + _PANEL] for first in indices[::_PANEL]]


def _team(height: int, width: int) -> int:
    """Return how many work-items a panel of that size has work for: a power of two."""
    return 1 << ((width - 1).bit_length() + ((height - 1) // _ROWS_PER_ITEM).bit_length())


def _run(
    name: str,
    a: Tensor,
    outputs: Sequence[Tensor],
    inputs: Sequence[Tensor],
    panel: range,
    *,
    team: int = 1,
    columns: range = range(1),
    options: int = 0,
) -> None:
    """Launch a kernel of `cl/factorize.cl` with a task for each of `columns` in each matrix."""
    info, tasks = a.device._driver.info, math.prod(a.shape[:-2]) * len(columns)
    kernel = program(a.device, "factorize", name, a.dtype, ON_CPU=str(+info.shares_host_memory))
    if info.shares_host_memory:
        share = ceil_div(tasks, _ITEMS_PER_CORE * info.compute_units)
        group, groups = 1, ceil_div(tasks, share)
    else:
        group = 1 << (min(kernel.max_group_size, MAX_GROUP).bit_length() - 1)
        share, team = 1, min(team, group)
        groups = ceil_div(tasks * team, group)
    where = (a.shape[-1], panel.start, panel.stop, columns.start, columns.stop)
    step = np.array((tasks, team, share, *where, options), np.int64)
    launch(kernel, (groups * group,), (group,), outputs=outputs, inputs=inputs, values=[step])
