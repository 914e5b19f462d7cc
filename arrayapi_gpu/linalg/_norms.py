"""Vector and matrix norms."""

import math
from typing import Literal

from arrayapi_gpu._arguments import as_flag, as_real, complaint
from arrayapi_gpu._array import GPUArray, shortcut, tensor_of, wrap
from arrayapi_gpu._dtypes import real_part
from arrayapi_gpu._layout import as_axes
from arrayapi_gpu._namespace import elementwise as each
from arrayapi_gpu._namespace import statistical as over
from arrayapi_gpu._namespace.manipulation import squeeze
from arrayapi_gpu._namespace.searching import where
from arrayapi_gpu.linalg import _equivalents as equivalents
from arrayapi_gpu.linalg._arguments import floating, matrices
from arrayapi_gpu.linalg._decompositions import svdvals


@shortcut(equivalents.matrix_norm)
def matrix_norm(
    x: GPUArray,
    /,
    *,
    keepdims: bool = False,
    ord: int | float | Literal["fro", "nuc"] | None = "fro",
) -> GPUArray:
    """Return each matrix's norm. Orders 2, -2 and ``"nuc"`` come from its singular values."""
    a = wrap(floating(matrices("matrix_norm", x)))
    if not isinstance(ord, str | None):
        ord = as_real(ord, "ord")
    if ord in ("fro", None):
        return vector_norm(a, axis=(-2, -1), keepdims=keepdims)
    if ord in (2, -2, "nuc"):
        values = svdvals(a)
    elif ord in (1, -1, math.inf, -math.inf):
        values = vector_norm(a, axis=-2 if ord in (1, -1) else -1, ord=1)
    else:
        raise ValueError(f"ord must be 'fro', 'nuc', or plus or minus 1, 2 or inf, got {ord!r}")
    norm = vector_norm(values, axis=-1, ord=1 if ord == "nuc" else float(ord) * math.inf)
    return norm[..., None, None] if as_flag(keepdims, "keepdims") else norm


@shortcut(equivalents.vector_norm)
def vector_norm(
    x: GPUArray,
    /,
    *,
    axis: int | tuple[int, ...] | None = None,
    keepdims: bool = False,
    ord: int | float = 2,
) -> GPUArray:
    """Return ``sum(abs(x) ** ord) ** (1 / ord)``, or its limit. Order 0 counts nonzeros."""
    if ord is None or isinstance(ord, str):
        raise ValueError(complaint(ord, "ord", "a real number for a vector norm"))
    a = wrap(floating(tensor_of(x)))
    axes = as_axes(axis, a.ndim)
    norm = _norm(a, axes, as_real(ord, "ord"))
    return norm if as_flag(keepdims, "keepdims") else squeeze(norm, axes)


def _norm(a: GPUArray, axes: tuple[int, ...], order: float) -> GPUArray:
    def total(terms: GPUArray) -> GPUArray:
        return over.sum(terms, axis=axes, keepdims=True, dtype=real_part(a.dtype))

    if order == 0:
        return total(a != 0)
    if order == 2:
        is_complex = a.dtype.kind == "c"
        return each.sqrt(total(each.real(a) ** 2 + each.imag(a) ** 2 if is_complex else a**2))
    sizes, is_empty = each.abs(a), any(a.shape[axis] == 0 for axis in axes)
    if order == 1 or (is_empty and order > 0):
        return total(sizes)
    if abs(order) <= 1 or (is_empty and math.isfinite(order)):
        return total(sizes**order) ** (1 / order)
    extreme = (over.max if order > 0 else over.min)(sizes, axis=axes, keepdims=True)
    if math.isinf(order):
        return extreme
    # High powers overflow early, so the term that matters most is scaled to 1.
    scale = where((extreme > 0) & (extreme < math.inf), extreme, 1)
    return total((sizes / scale) ** order) ** (1 / order) * scale
