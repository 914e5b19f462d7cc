"""The linear algebra extension.

Matrices are made from their singular values, so that their condition is known. Factorizations,
which are not unique, are judged by their defining properties.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import testing
from conformance.chapters import linear_algebra
from conformance.chapters.statistical import total_dtypes
from conformance.checks import Chapter
from conformance.trial import (
    FINITE,
    FLOATING,
    NUMERIC,
    OMIT,
    DType,
    Operand,
    Result,
    Trial,
    epsilon,
)

CHAPTER = Chapter("linalg", prefix="linalg.")
check = CHAPTER.check

for _name in ("matmul", "matrix_transpose", "tensordot", "vecdot"):
    check(_name)(getattr(linear_algebra, _name))


def _adjoint(a: NDArray[Any]) -> NDArray[Any]:
    return a.mT.conj()


def _double(a: NDArray[Any]) -> NDArray[Any]:
    return a.astype(np.result_type(a, np.float64))


def _real(dtype: DType) -> DType:
    return np.finfo(dtype).dtype


def _matrices(t: Trial, form: str, *, min_side: int = 0, deficient: bool = False) -> Operand:
    """Draw a stack of "any", "square", "hermitian" or "definite" matrices."""
    dtype, rng, rows = t.dtype(FLOATING), t.rng(), t.extent(min_side, 129)
    columns = t.extent(min_side, 129) if form == "any" else rows
    batch = t.shape(max_dims=2, max_size=max(1, min(257, 20_000 // max(rows, columns, 1) ** 2)))
    rank = min(rows, columns)

    def orthonormal(side: int) -> Any:
        real, imaginary = rng.standard_normal((2, *batch, side, rank))
        return np.linalg.qr(real + 1j * imaginary if dtype.kind == "c" else real).Q

    left, sizes = orthonormal(rows), rng.uniform(0.7, 1.4, (*batch, 1, rank))
    if deficient:
        sizes *= rng.random(sizes.shape) < 0.7
    if form in ("any", "square"):
        return t.holding((left * sizes) @ _adjoint(orthonormal(columns)), dtype)
    if form == "hermitian":
        sizes *= rng.choice([-1, 1], sizes.shape)
    values = (left * sizes) @ _adjoint(left)
    return t.holding((values + _adjoint(values)) / 2, dtype)


def _slack(x: Operand) -> float:
    """Bound the error of a backward stable method on a matrix of norm and condition near 1."""
    return 16 * epsilon(x.dtype) * (2 + max(x.shape[-2:]))


def _matches(result: Result, x: Operand, dtype: DType, growth: float = 1) -> None:
    function = getattr(np.linalg, result.trial.short_name)
    expected = result.reference(lambda a, *rest, **how: function(_double(a), *rest, **how))
    atol = growth * _slack(x) * np.max(np.abs(expected), initial=0)
    result.trial.expect(result.value, expected, dtype, atol=atol)


def _identity(x: Operand, left: NDArray[Any], right: NDArray[Any]) -> None:
    left, right = np.broadcast_arrays(left.astype(complex), right.astype(complex))
    testing.assert_close(left, right, atol=_slack(x))


def _orthonormal(x: Operand, columns: NDArray[Any]) -> None:
    _identity(x, _adjoint(columns) @ _double(columns), np.eye(columns.shape[-1]))


def _forms(t: Trial, result: Result, *forms: tuple[tuple[int, ...], DType]) -> None:
    batch = result.args[0].shape[:-2]
    for array, (shape, dtype) in zip(result.value, forms, strict=True):
        t.expect_form(array, (*batch, *shape), dtype)


@check("cholesky")
def cholesky(t: Trial) -> None:
    x = _matrices(t, "definite")
    _matches(t.call(x, upper=t.flag()), x, x.dtype)


@check("det", "inv")
def square(t: Trial) -> None:
    x = _matrices(t, "square")
    _matches(t.call(x), x, x.dtype)


@check("slogdet")
def slogdet(t: Trial) -> None:
    x = _matrices(t, "square")
    if x.shape[-1] and t.pick(False, False, True):
        x = t.holding(x.model * (np.arange(x.shape[-1]) != t.integer(0, x.shape[-1] - 1)))
    result = t.call(x)
    result.fields("sign", "logabsdet")
    pairs = zip(result.value, np.linalg.slogdet(_double(x.model)), strict=True)
    for (got, expected), dtype in zip(pairs, (x.dtype, _real(x.dtype)), strict=True):
        t.expect(got, expected, dtype, atol=_slack(x))


@check("solve")
def solve(t: Trial) -> None:
    x = _matrices(t, "square")
    stack = (*t.broadcastable(x.shape[:-2]), x.shape[-1], t.extent(max_side=65))
    b = t.array(t.dtype(FLOATING, partner=x.dtype), t.pick(stack, x.shape[-1:]), fills=FINITE)
    _matches(t.call(x, b), x, np.result_type(x.dtype, b.dtype))


@check("matrix_power")
def matrix_power(t: Trial) -> None:
    x, n = _matrices(t, "square"), t.pick(2, 0, 1, 3, 7, -1, -4)
    _matches(t.call(x, n), x, x.dtype, growth=abs(n))


@check("matrix_rank", "pinv")
def truncated(t: Trial) -> None:
    # The default tolerance is too close to the rounding of a deficient matrix.
    explicit = t.pick(False, True)
    x, rtol = _matrices(t, "any", min_side=1, deficient=explicit), OMIT
    if explicit:
        rtol = t.pick(0.01, t.holding(np.full(x.shape[:-2], 0.01), _real(x.dtype)))
    result = t.call(x, rtol=rtol)
    if t.short_name == "pinv":
        _matches(result, x, x.dtype)
    else:
        ranks = np.sum(np.linalg.svdvals(x.model) > 0.1, axis=-1)
        t.expect(result.value, ranks, t.target.default_for("i"))


@check("qr")
def qr(t: Trial) -> None:
    x, mode = _matrices(t, "any"), t.pick(OMIT, "complete", "reduced")
    result, (rows, columns) = t.call(x, mode=mode), x.shape[-2:]
    q, r = result.fields("Q", "R")
    inner = rows if mode == "complete" else min(rows, columns)
    _forms(t, result, ((rows, inner), x.dtype), ((inner, columns), x.dtype))
    testing.assert_equal(r, np.triu(r))
    _orthonormal(x, q)
    _identity(x, _double(q) @ r, x.model)


@check("svd")
def svd(t: Trial) -> None:
    x, full = _matrices(t, "any", deficient=t.pick(False, True)), t.flag()
    result, (rows, columns) = t.call(x, full_matrices=full), x.shape[-2:]
    u, s, vh = result.fields("U", "S", "Vh")
    rank = min(rows, columns)
    left, right = (rank, rank) if full is False else (rows, columns)
    _forms(
        t, result, ((rows, left), x.dtype), ((rank,), _real(x.dtype)), ((right, columns), x.dtype)
    )
    _identity(x, s, np.linalg.svdvals(_double(x.model)))
    _orthonormal(x, u)
    _orthonormal(x, _adjoint(vh))
    _identity(x, (_double(u[..., :rank]) * s[..., None, :]) @ vh[..., :rank, :], x.model)


@check("svdvals")
def svdvals(t: Trial) -> None:
    x = _matrices(t, "any")
    _matches(t.call(x), x, _real(x.dtype))


@check("eigh", "eigvalsh", "eig", "eigvals")
def eigen(t: Trial) -> None:
    hermitian = t.name.endswith("h")
    x = _matrices(t, "hermitian" if hermitian else "square")
    result, side = t.call(x), x.shape[-1]
    dtype = _real(x.dtype) if hermitian else np.result_type(x.dtype, 1j)
    if "vals" in t.name:
        t.expect_form(result.value, x.shape[:-1], dtype)
        values = testing.to_numpy(result.value)
    else:
        values, vectors = result.fields("eigenvalues", "eigenvectors")
        _forms(t, result, ((side,), dtype), ((side, side), x.dtype if hermitian else dtype))
        _identity(x, _double(x.model) @ vectors, vectors * values[..., None, :])
        if hermitian:
            _orthonormal(x, vectors)
        else:
            _identity(x, np.linalg.vector_norm(vectors, axis=-2), np.ones(()))
    # The order is left open: each value must be near one of the others, both ways.
    expected = np.linalg.eigvals(_double(x.model))
    distances = np.abs(values[..., None] - expected[..., None, :])
    for axis in (-1, -2):
        _identity(x, np.min(distances, axis, initial=math.inf), np.zeros(()))


@check("cross")
def cross(t: Trial) -> None:
    shape = t.shape(max_dims=3, max_size=10_007)
    cut = t.integer(0, len(shape))
    first, second = (
        (*lead, 3, *shape[cut:]) for lead in (shape[:cut], t.broadcastable(shape[:cut]))
    )
    x1, x2 = linear_algebra.pair(t, first, second)
    axis, dtype = cut - len(shape) - 1, np.result_type(x1.dtype, x2.dtype)
    size = math.prod(float(np.max(np.abs(x.model), initial=0)) for x in (x1, x2))
    result = t.call(x1, x2, axis=OMIT if axis == -1 else axis)
    result.matches(dtype=dtype, wide=True, atol=8 * epsilon(dtype) * size)


@check("outer")
def outer(t: Trial) -> None:
    rows, columns = t.shape(min_dims=2, max_dims=2)
    linear_algebra.expect_product(t.call(*linear_algebra.pair(t, (rows,), (columns,))), np.outer)


@check("diagonal")
def diagonal(t: Trial) -> None:
    t.call(t.array(min_dims=2), offset=t.pick(OMIT, t.integer(-20, 20))).matches()


@check("trace")
def trace(t: Trial) -> None:
    x = t.array(NUMERIC, fills=["small"], min_dims=2)
    asked, dtype = total_dtypes(t, x.dtype)
    t.call(x, offset=t.pick(OMIT, t.integer(-20, 20)), dtype=asked).matches(dtype=dtype)


@check("matrix_norm")
def matrix_norm(t: Trial) -> None:
    x = _matrices(t, "any", min_side=1)
    order = t.pick(OMIT, "fro", "nuc", 1, 2, math.inf, -1, -2, -math.inf)
    _matches(t.call(x, ord=order, keepdims=t.flag()), x, _real(x.dtype))


@check("vector_norm")
def vector_norm(t: Trial) -> None:
    x = t.array(FLOATING, fills=FINITE, min_side=1, max_size=4099)
    order = t.pick(OMIT, 1, 2, math.inf, 0, 3, 2.5, -1, -2, -math.inf)
    result = t.call(x, axis=t.any_axes(x.ndim), ord=order, keepdims=t.flag())
    terms = x.model.size // math.prod(result.value.shape)
    result.matches(dtype=_real(x.dtype), wide=True, ulps=16 + terms)
