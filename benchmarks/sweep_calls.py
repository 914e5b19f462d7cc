"""The calls that the sweep times, as Python source that runs on any namespace `xp`.

| name | what it is |
|---|---|
| `x`, `y` | vectors of `n` elements |
| `m`, `w` | square matrices of about as many |
| `a`, `spd` | square matrices for routines of cubic cost; the second is positive definite |
| `mask`, `at`, `labels` | a mask of `x`; positions in it; small non-negative integers |
| `table` | a sorted vector, an eighth as long |
| `out`, `grid` | like `x` and `m`, to write to |
| `host`, `values` | `x` as a NumPy array; a list of a hundredth of its elements |
"""

import inspect

from arrayapi_gpu import special
from arrayapi_gpu._namespace import elementwise


def _each(template: str, names: str) -> list[str]:
    return [template.replace("$", name) for name in names.split()]


def _elementwise(module: object, prefix: str) -> list[str]:
    calls = []
    for name, function in inspect.getmembers(module, inspect.isfunction):
        if inspect.getmodule(function) is module and not name.startswith("_"):
            parameters = inspect.signature(function).parameters.values()
            count = sum(each.default is each.empty for each in parameters)
            calls.append(f"{prefix}.{name}({', '.join('xy'[:count])})")
    return calls


_OPERATORS = "+ - * / // % ** & | ^ << >>"
_FOLDS = "sum prod max min mean var std all any argmax argmin count_nonzero median"
_NAN_FOLDS = "nansum nanprod nanmax nanmin nanmean nanvar nanstd nanargmax nanargmin nanmedian"
_SCANS = "cumulative_sum cumulative_prod nancumsum nancumprod diff sort argsort"

CALLS = {
    "elementwise": [
        *_elementwise(elementwise, "xp"),
        *_elementwise(special, "special"),
        "xp.clip(x, 1, 2)",
        "xp.where(mask, x, y)",
        "xp.isclose(x, y)",
        "xp.allclose(x, x)",
        "xp.astype(x, xp.float32)",
        "xp.astype(x, xp.int32)",
    ],
    "operators": [
        *_each("x $ 3", _OPERATORS + " < =="),
        *_each("out $= y", _OPERATORS),
        *("m + w.T", "m + w[0]", "m + w[:, :1]"),
    ],
    "reductions": [
        *_each("xp.$(x)", f"{_FOLDS} {_NAN_FOLDS}"),
        *_each("xp.$(m, axis=0)", _FOLDS),
        *_each("xp.$(m, axis=1)", _FOLDS),
        *("xp.quantile(x, 0.3)", "xp.nanquantile(x, 0.3)", "xp.bincount(labels)"),
    ],
    "ordering": [
        *_each("xp.$(x)", _SCANS + " unique_values unique_counts unique_inverse unique_all"),
        *_each("xp.$(m, axis=0)", _SCANS),
        *_each("xp.$(m, axis=1)", _SCANS),
        *("xp.searchsorted(table, x)", "xp.isin(x, table)", "xp.nonzero(mask)", "xp.nonzero(m)"),
    ],
    "indexing": [
        *("x[mask]", "x[at]", "m[labels[:len(m)]]", "m[:, labels[:len(m)]]", "m[labels, labels]"),
        *("xp.take(x, at)", "xp.take_along_axis(x, at, axis=0)", "xp.unravel_index(at, (n, 2))"),
        *("out[...] = x", "out[1:] = out[:-1]", "out[::2] = 1", "grid[:, 1:] = m[:, :-1]"),
        *("out[mask] = 1", "out[mask] = x[mask]", "out[at] = 1", "out[at] = y"),
        "xp.put_along_axis(out, at, y, 0)",
    ],
    "manipulation": [
        *("xp.concat([x, y])", "xp.concat([m, w], axis=1)", "xp.stack([x, y], axis=1)"),
        *("xp.roll(x, 7)", "xp.roll(m, 7, axis=1)", "xp.repeat(x, 2)", "xp.tile(x, (2,))"),
        *("xp.reshape(m.T, (-1,))", "xp.asarray(xp.flip(x), copy=True)", "xp.pad(m, 3)"),
        *("xp.tril(m)", "xp.triu(m)", "xp.meshgrid(m[0], w[0])", "xp.gradient(x)"),
        "xp.convolve(x, y[:9])",
    ],
    "creation": [
        *("xp.ones_like(x)", "xp.full(n, 3, dtype=x.dtype)", "xp.arange(n)"),
        *("xp.linspace(0, 1, n)", "xp.eye(len(m), dtype=x.dtype)", "xp.asarray(x, copy=True)"),
        *_each("xp.random.default_rng(0).$(size=n)", "random uniform normal standard_normal"),
        *(
            "xp.random.default_rng(0).integers(9, size=n)",
            "xp.random.default_rng(0).permutation(n)",
        ),
    ],
    "transfers": [
        *("xp.asarray(host, copy=True)", "np.array(x)", "xp.asarray(values)", "repr(m)"),
    ],
    "linalg": [
        *("a @ a", "m @ w[0]", "x @ y", "xp.vecdot(m, w)", "xp.tensordot(m, w)"),
        *("xp.einsum('ij,ij->i', m, w)", "xp.linalg.outer(m[0], w[0])", "xp.linalg.trace(m)"),
        *("xp.linalg.cross(m[:, :3], w[:, :3])", "xp.linalg.solve(spd, a)"),
        *("xp.linalg.vector_norm(x)", "xp.linalg.matrix_norm(m)", "xp.linalg.matrix_power(a, 3)"),
        *_each("xp.linalg.$(spd)", "cholesky det slogdet inv qr eigh eigvalsh svd svdvals pinv"),
        *("xp.linalg.matrix_rank(a)", "xp.linalg.eigvals(a)", "xp.linalg.lstsq(spd, a[0])"),
    ],
    "fft": _each("xp.fft.$(m)", "fft ifft fftn ifftn rfft irfft rfftn irfftn hfft ihfft fftshift"),
    # These do no work at any size, so only the cost of the call counts.
    "views": [
        *("x[1:]", "m[3]", "m[1:, ::2]", "float(xp.real(x[3]))", "m.T", "xp.flip(x)"),
        *("xp.reshape(m, (1, -1))", "xp.expand_dims(x, axis=0)", "xp.broadcast_to(x, (2, n))"),
        *("xp.permute_dims(m, (1, 0))", "xp.moveaxis(m, 0, 1)", "xp.squeeze(m[:1], axis=0)"),
        *("xp.empty(n)", "xp.unstack(m[:2])", "xp.linalg.diagonal(m)", "xp.swapaxes(m, 0, 1)"),
    ],
}
