"""Rules for products, factorizations and Fourier transforms."""

import math
from typing import Any

import numpy as np

import arrayapi_gpu as xp
from arrayapi_gpu import testing
from conformance.programs.arrays import (
    MAX_SIZE,
    SMALL,
    Arrays,
    Formula,
    Pair,
    both,
    cast,
    flat,
    floating,
    numeric,
    quietly,
    real,
    small,
)
from conformance.programs.steps import rule

# Each is within a few roundings per row of its largest element, for a well-conditioned matrix.
_FACTORIZATIONS: dict[str, Formula] = {
    "inv": lambda m, a: m.linalg.inv(a),
    "slogdet": lambda m, a: m.linalg.slogdet(a)[1],
    "cholesky": lambda m, a: m.linalg.cholesky(a + m.conj(a).mT),
    "eigvalsh": lambda m, a: m.linalg.eigvalsh(a + m.conj(a).mT),
    "svdvals": lambda m, a: m.linalg.svdvals(a),
    "qr": lambda m, a: m.matmul(*m.linalg.qr(a)),
    "norm": lambda m, a: m.linalg.matrix_norm(a),
}


def _doubled(formula: Formula, pair: Pair, through: Any) -> Pair:
    """Like `both`, with the model in double precision."""
    ours = formula(through, pair.ours)
    testing.assert_dtype(ours, quietly(formula, np, pair.model).dtype)
    return Pair(ours, quietly(formula, np, pair.model.astype(np.result_type(pair.model, "f8"))))


class Algebra(Arrays):
    @rule(3)
    def multiply(self) -> None:
        x = small(numeric(self.nonempty()))
        rows, depth = x.model.size // x.model.shape[-1], x.model.shape[-1]
        how = self.choose("matmul", "matmul", "gram", "tensordot", "vecdot", "einsum", "convolve")
        if how == "gram" and x.model.ndim > 1 and rows * x.model.shape[-2] <= MAX_SIZE:
            self.apply(lambda m, x: m.matmul(x, x.mT), x)
        elif how == "vecdot":
            self.apply(lambda m, x: m.vecdot(x, m.flip(x)), x)
        elif how == "einsum":
            self.apply(lambda m, x: m.einsum("i...,...i->...", x, m.moveaxis(x, 0, -1)), x)
        elif how == "convolve":
            mode, taps = self.choose("same", "valid", "full"), self.choose(1, 5, 17)
            self.apply(lambda m, x: m.convolve(x, x[::-1][:taps], mode), flat(x))
        else:
            columns = min(self.choose(1, 3, 16, 17, 65), max(1, MAX_SIZE // max(rows, depth)))
            y = small(self.fresh((depth,) if columns == 1 else (depth, columns), x.model.dtype))
            if how == "tensordot":
                self.apply(lambda m, x, y: m.tensordot(x, y, axes=1), x, y)
            else:
                self.apply(lambda m, x, y: m.matmul(x, y), x, y)

    def _dominant_matrices(self) -> Pair:
        """Make matrices of the program's elements, with a condition number below 3."""
        line = flat(small(floating(self.nonempty())))
        order = self.choose(1, 2, 3, 4, 5, 13, 17, 33, 65)
        shape = (*self.choose((), (3,), (300 if order <= 5 else 2,)), order, order)
        size = math.prod(shape)
        copies = -(-size // line.model.size)
        matrices = both(lambda m, x: m.reshape(m.tile(x, (copies,))[:size], shape), line)
        diagonal = np.eye(order, dtype=line.model.dtype) * (3 * SMALL * order)
        return both(
            lambda m, a, d: a + d,
            matrices,
            Pair(xp.asarray(diagonal, device=self.device), diagonal),
        )

    @rule()
    def solve(self) -> None:
        a = self._dominant_matrices()
        x = small(self.fresh((a.model.shape[-1], self.choose(1, 3, 17)), a.model.dtype))
        if self.maybe("pivoting"):
            a = both(lambda m, a: m.flip(a, axis=-2), a)
        # The solution is whole, so rounding makes it exact.
        self.apply(lambda m, a, x: m.round(m.linalg.solve(a, a @ x)), a, x)

    @rule()
    def factorize(self) -> None:
        a = self._dominant_matrices()
        result = _doubled(self.choose_from(_FACTORIZATIONS), a, self.namespace())
        roundings = 8 * (a.model.shape[-1] + 2) * np.finfo(a.model.dtype).eps
        self.expect(result, atol=float(roundings * abs(result.model).max()))

    @rule(2)
    def fourier(self) -> None:
        pair, name = small(floating(self.nonempty())), self.choose("fft", "fftn", "rfft")
        axis = self.axis(pair)
        options: dict[str, Any] = {"axis": axis, "n": pair.model.shape[axis]}
        if name == "fftn":
            options = {"axes": tuple(range(pair.model.ndim))[-2:]}
        if name == "rfft":
            pair = small(real(pair))
        else:
            pair = cast(pair, np.result_type(pair.model, xp.complex64))

        def forward(m: Any, x: Any) -> Any:
            return getattr(m.fft, name)(x, **options)

        if self.maybe("and back"):
            inverse = f"i{name}"
            self.apply(
                lambda m, x: m.round(getattr(m.fft, inverse)(forward(m, x), **options)), pair
            )
        else:
            result = _doubled(forward, pair, self.namespace())
            roundings = 4 * math.log2(4 * pair.model.size) * np.finfo(pair.model.dtype).eps
            self.expect(result, atol=float(roundings * np.linalg.vector_norm(result.model)))
