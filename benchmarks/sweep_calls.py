"""The calls that the sweep times, as Python source that runs on any namespace `xp`.

| name | what it is |
|---|---|
| `x`, `y` | vectors of `n` elements |
| `m`, `w` | square matrices of about as many |
| `u`, `v` | matrices of three columns and about as many elements |
| `a`, `spd` | square matrices for routines of cubic cost; the second is positive definite |
| `mask`, `at`, `labels` | a mask of `x`; positions in it; small non-negative integers |
| `rows`, `listed`, `chosen` | positions along an axis of `m`; a list of them; a mask of one |
| `table` | a sorted vector, an eighth as long as `x` |
| `out`, `grid`, `square` | like `x`, `m` and `a`, to write to |
| `one` | an array with no axes |
| `host`, `values` | `x` as a NumPy array; a list of a hundredth of its elements |
| `rng` | a random generator |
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
            # NumPy's parts are views, which do their work only when they are read.
            read = " * 2" if name in ("real", "imag") else ""
            calls.append(f"{prefix}.{name}({', '.join('xy'[:count])}){read}")
    return calls


_OPERATORS = "+ - * / // % ** & | ^ << >>"
_FOLDS = "sum prod max min mean var std all any argmax argmin"
_NAN_FOLDS = "nansum nanprod nanmax nanmin nanmean nanvar nanstd nanargmax nanargmin nanmedian"
_SCANS = "cumulative_sum cumulative_prod nancumsum nancumprod diff sort argsort"

CALLS = {
    "elementwise": [
        *_elementwise(elementwise, "xp"),
        *_elementwise(special, "special"),
        *("xp.clip(x, 1, 2)", "xp.where(mask, x, y)", "xp.isclose(x, y)", "xp.allclose(x, x)"),
        *("xp.astype(x, xp.float32)", "xp.astype(x, xp.int32)"),
    ],
    "operators": [
        *_each("x $ 3", _OPERATORS + " < <= > >= == !="),
        *_each("3 $ x", _OPERATORS),
        *_each("out $= y", _OPERATORS),
        *("-x", "+x", "~x", "abs(x)", "divmod(x, y)", "divmod(3, x)", "3 in x"),
        *("m + w.T", "m + w[0]", "m + w[:, :1]", "x + host"),
    ],
    "reductions": [
        *_each("xp.$(x)", f"{_FOLDS} count_nonzero median {_NAN_FOLDS}"),
        *_each("xp.$(m, axis=0)", f"{_FOLDS} count_nonzero median nansum nanmax"),
        *_each("xp.$(m, axis=1)", f"{_FOLDS} count_nonzero median nanmean nanargmax"),
        *("xp.quantile(x, 0.3)", "xp.nanquantile(x, 0.3)", "xp.bincount(labels)"),
    ],
    "ordering": [
        *_each("xp.$(x)", _SCANS + " unique_values unique_counts unique_inverse unique_all"),
        *_each("xp.$(m, axis=0)", _SCANS),
        *_each("xp.$(m, axis=1)", _SCANS),
        *("xp.searchsorted(table, x)", "xp.isin(x, table)", "xp.nonzero(mask)", "xp.nonzero(m)"),
    ],
    "indexing": [
        *("x[mask]", "x[at]", "m[rows]", "m[:, rows]", "m[labels, labels]", "m[chosen]"),
        *("m[:, chosen]", "m[rows[:, None], rows]", "m[rows, 1:]", "m[listed]"),
        *("xp.take(x, at)", "xp.take_along_axis(x, at, axis=0)", "xp.unravel_index(at, (n, 2))"),
        *("out[...] = x", "out[1:] = out[:-1]", "out[::2] = 1", "grid[:, 1:] = m[:, :-1]"),
        *("out[mask] = 1", "out[mask] = x[mask]", "out[at] = 1", "out[at] = y"),
        *("grid[rows] = m", "grid[:, rows] = m", "grid[chosen] = 1"),
        "xp.put_along_axis(out, at, y, 0)",
    ],
    "manipulation": [
        *("xp.concat([x, y])", "xp.concat([m, w], axis=1)", "xp.stack([x, y], axis=1)"),
        *("xp.roll(x, 7)", "xp.roll(m, 7, axis=1)", "xp.repeat(x, 2)", "xp.tile(x, (2,))"),
        *("xp.repeat(m, rows % 3, axis=0)", "xp.stack([m, w])", "xp.roll(m, 7, axis=0)"),
        *("xp.reshape(m.T, (-1,))", "xp.asarray(xp.flip(x), copy=True)"),
        *("xp.pad(m, 3)", "xp.pad(m, 3, 'edge')", "xp.pad(x, 3, 'reflect')"),
        *("xp.tril(m)", "xp.triu(m)", "xp.meshgrid(m[0], w[0])"),
        *("xp.gradient(x)", "xp.gradient(m)", "xp.convolve(x, y[:9])"),
    ],
    "creation": [
        *("xp.ones_like(x)", "xp.zeros_like(x)", "xp.full_like(x, 3)", "xp.ones(n)", "xp.zeros(n)"),
        *("xp.full(n, 3, dtype=x.dtype)", "xp.arange(n)", "xp.arange(0.5, n)"),
        *("xp.linspace(0, 1, n)", "xp.logspace(0, 1, n)", "xp.eye(len(m), dtype=x.dtype)"),
        *("xp.asarray(x, copy=True)", "x.__copy__()"),
    ],
    "random": [
        *_each("rng.$(size=n)", "random uniform normal standard_normal"),
        *("rng.integers(9, size=n)", "rng.permutation(n)"),
    ],
    "transfers": [
        *("xp.asarray(host, copy=True)", "np.array(x)", "xp.asnumpy(x)", "xp.asarray(values)"),
        *("xp.copyto(out, host)", "x[: n // 100].tolist()", "x.tobytes()", "pickle.dumps(x)"),
    ],
    "methods": [
        *_each("x.$()", f"{_FOLDS} cumsum cumprod argsort nonzero round copy"),
        *("x.conj() * 2", "x.conjugate() * 2", "x.astype(xp.float32)", "x.clip(1, 2)"),
        *("x.dot(y)", "m.flatten()", "x.repeat(2)", "x.take(at)", "table.searchsorted(x)"),
        *("out.fill(1)", "out.sort()", "np.add(x, y)", "np.sum(x)"),
    ],
    "linalg": [
        *(
            "a @ a",
            "m @ w[0]",
            "x @ y",
            "host @ y",
            "listed @ m",
            "square @= a",
            "xp.matmul(m[0], w)",
        ),
        *("xp.vecdot(m, w)", "xp.tensordot(m, w)", "xp.einsum('ij,ij->i', m, w)"),
        "xp.linalg.outer(m[0], w[0])",
        *("xp.linalg.cross(u, v)", "xp.linalg.solve(spd, a)"),
        *("xp.linalg.vector_norm(x)", "xp.linalg.matrix_norm(m)", "xp.linalg.matrix_power(a, 3)"),
        *_each("xp.linalg.$(spd)", "cholesky det slogdet inv qr eigh eigvalsh svd svdvals pinv"),
        *_each("xp.linalg.$(a)", "matrix_rank eig eigvals"),
        "xp.linalg.lstsq(spd, a[0])",
    ],
    "fft": [
        *_each("xp.fft.$(m)", "fft ifft fftn ifftn rfft irfft rfftn irfftn hfft ihfft"),
        *("xp.fft.fftshift(m)", "xp.fft.ifftshift(m)", "xp.fft.fftfreq(n)", "xp.fft.rfftfreq(n)"),
    ],
    # NumPy does no more work for these on a large array, so only the cost of the call counts.
    "constant": [
        *("x[1:]", "m[3]", "m[1:, ::2]", "m[..., None]", "x[3]", "m[2, 3]", "m.T", "m.mT"),
        *("out[3] = 1", "grid[2, 3] = one", "x.item(3)", "next(iter(x))", "len(x)", "x[at[0]]"),
        *_each("$(one)", "bool int float complex operator.index"),
        *("format(one, '9')", "round(one[()])", "repr(m)", "str(x)"),
        *("xp.real(x)", "xp.imag(x)", "xp.flip(x)", "xp.reshape(m, (1, -1))", "xp.transpose(m)"),
        *("xp.expand_dims(x, axis=0)", "xp.broadcast_to(x, (2, n))", "xp.matrix_transpose(m)"),
        *("xp.permute_dims(m, (1, 0))", "xp.moveaxis(m, 0, 1)", "xp.squeeze(m[:1], axis=0)"),
        *("xp.unstack(m[:2])", "xp.linalg.diagonal(m)", "xp.swapaxes(m, 0, 1)"),
        *("xp.broadcast_arrays(m, w[0])", "xp.broadcast_shapes((n, 1), (3,))"),
        *("xp.lib.stride_tricks.sliding_window_view(x, 3)", "xp.empty(n)", "xp.empty_like(x)"),
        *("m.reshape(1, -1)", "labels.ravel()", "m.transpose()", "m.swapaxes(0, 1)"),
        *("m.squeeze()", "m.diagonal()", "x.to_device(x.device)", "x.__array_namespace__()"),
        *("xp.asarray(x)", "xp.adapt(x.device, [x])", "xp.from_dlpack(host)", "x.__dlpack__()"),
        *("x.__dlpack_device__()", "xp.result_type(x, xp.int8)", "xp.can_cast(x.dtype, xp.int8)"),
        *("xp.finfo(x.dtype)", "xp.iinfo(x.dtype)", "xp.isdtype(x.dtype, 'numeric')"),
        *("m[:9].trace()", "xp.linalg.trace(m[:9])", "xp.random.default_rng(0)", "rng.spawn(2)"),
    ],
}
