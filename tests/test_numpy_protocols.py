"""NumPy's functions, ufuncs and methods on our arrays, each against the same code on NumPy's."""

import re
import warnings
from collections import deque

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import arrayapi_gpu as xp

HOST = xp.Device("host")
DISCRETE = [each for each in xp.devices() if each.backend == "discrete"]

rng = np.random.default_rng(0)
DATA = {
    "x": rng.normal(size=(3, 4)),
    "y": rng.normal(size=(3, 4)),
    "t": rng.normal(size=(2, 4, 3)),
    "s": rng.normal(size=(3, 3)) + 4 * np.eye(3),
    "v": np.array([0.1, -2.5, 3.25, 0.1]),
    "f": np.array([0.1, 0.7, 2.5], np.float32),
    "n": np.array([1.0, np.nan, -np.inf, np.nan, np.inf]),
    "z": np.array([1 + 2j, 3 - 1j, 3 + 1j]),
    "k": np.array([[3, 0, 125], [-15, 3, 2]], np.int8),
    "i": np.array([2, 0, 2]),
    "m": rng.random((3, 4)) < 0.6,
    "e": np.array(2.5),
}

# Statements are separated by "; ". The last gives the result, and writes are compared too.
ON_DEVICE = """
np.arctan2(x, y), np.absolute(x), np.power(x, 2), np.invert(k), np.left_shift(k, 1), np.conj(z)
np.add(x, y, out=x)
np.add(x, 1, y)
np.multiply(v, 2, out=x, where=m)
np.divide(1, v, out=np.zeros_like(v), where=v > 1)
np.add(f, 0.1, dtype=np.float64), np.add(k, k, dtype=np.int64), np.less(v, 0.1, dtype=bool)
np.add(k, k, out=np.empty_like(k, dtype=float))
np.add(v, 0.7, out=np.empty_like(v, dtype=int), casting="unsafe")
np.divmod(x, 0.3), divmod(k, 2), divmod(7.5, v)
np.fmax(n, 0), np.fmin(0, n), np.fabs(i), np.rint(i), np.exp2(v), np.float_power(k, 2)
np.deg2rad(v), np.degrees(i), np.reciprocal(v)
np.matmul(x, y.T, out=s), np.vecdot(x, y)
np.add.reduce(x), np.multiply.reduce(x, 1), np.maximum.reduce(x, axis=None, keepdims=True)
np.logical_or.reduce(m), np.add.reduce(x, out=v), np.minimum.reduce(x, initial=0, where=m)
np.add.accumulate(k), np.multiply.accumulate(x, axis=1)
np.subtract.outer(v, x), np.add.outer(f, 1.0)
np.sum(x, 0), np.sum(a=x, axis=(0, 1), keepdims=True), np.sum(k, None, np.int8), np.sum(e, 0)
np.sum(x, 0, None, v, False, 2.0, m)
np.prod(x, 1, initial=2, where=m), np.amax(x, 1), np.amin(x), np.ptp(x, 0)
np.max(x[:0], 0, initial=-1), np.max(k, initial=126.5)
np.all(m, 0), np.any(x > 1, where=m), np.count_nonzero(k, 0), np.argmax(x, 1), np.argmin(x)
np.mean(k), np.mean(x, 1, where=m), np.mean(f, dtype=np.float64)
np.std(x, 0, None, None, 1), np.var(z, ddof=1), np.var(x, correction=1), np.var(v, ddof=4)
np.var(x, 1, where=m), np.std(x, mean=np.mean(x, keepdims=True))
np.average(x, 1, v), np.average(k), np.average(x, weights=abs(y))
np.cumsum(x), np.cumprod(x, 1), np.cumulative_sum(v, include_initial=True)
np.diff(x, 2), np.diff(x, 1, 0, 0.0)
np.nansum(n[:2]), np.nanmean(n[:2], 0), np.nanmax(n), np.nanstd(x, 0, ddof=1), np.median(x, 1)
np.percentile(x, 30, 0), np.quantile(x, [0.1, 0.5], method="lower"), np.nanpercentile(v, [20, 50])
np.gradient(x, 0.5), np.lib.stride_tricks.sliding_window_view(v, 2), np.quantile(k, 1)
np.quantile(k.astype("f4"), [0.3]), np.percentile(f, 30)
np.quantile(k, 0.4, method="midpoint")
np.array_equal(n, n), np.array_equal(n, n, equal_nan=True), np.array_equal(x, v)
np.allclose(x, x + 1e-9), np.isclose(x, y, 1.0)
np.reshape(x, (2, -1)), np.reshape(t, (6, 4), order="F"), np.ravel(x, "F"), np.transpose(t)
np.transpose(t, (1, 0, 2)), np.moveaxis(t, 0, -1), np.swapaxes(t, 0, 1), np.squeeze(x[None, :1])
np.expand_dims(x, 1), np.broadcast_to(v, (2, 4)), np.broadcast_arrays(x, v), np.flip(x, 1)
np.flipud(x), np.fliplr(x), np.roll(x, 1, 0), np.repeat(x, i, 0), np.tile(v, 2), np.triu(x, 1)
np.diagonal(t, 1), np.diag(x, 1), np.diag(v, 1), np.diag(v, -2), np.trace(t, 0, 1, 2)
np.tril(v), np.atleast_1d(e), np.atleast_2d(e, v), np.atleast_3d(e, v, x), np.pad(v, 2, "edge")
np.concatenate([x, y], 1), np.concatenate((x, [[1, 2, 3, 4]]), None), np.append(v, 1)
np.concatenate([k, k], dtype=float), np.stack([x, y], -1), np.concatenate(deque([v, v]))
np.vstack([x, v]), np.hstack([v, e]), np.hstack([x, y]), np.dstack([v, v]), np.column_stack([x, f])
np.split(x, 2, 1), np.array_split(v, 3), np.split(v, [1, 9]), np.meshgrid(v, i), np.unstack(x)
np.real(z), np.imag(z), np.imag(v), np.angle(z, True)
np.zeros_like(k, shape=(2, 2)), np.ones_like(x, int), np.full_like(k, 2.7), np.copy(x)
np.ones((2,), like=x), np.arange(1, 7, 2, like=x), np.eye(2, 3, 1, like=x), np.full(2, 7, like=x)
np.asarray([1, 2], like=x), np.array(3, ndmin=2, like=x), np.astype(k, float)
np.copyto(x, v, where=m), np.copyto(k, 7), np.copyto(y, [1, 2, 3, 4])
np.where(m, x, 0), np.where(m), np.nonzero(k), np.flatnonzero(k), np.argwhere(k)
np.clip(k, 0.5, 2.5), np.clip(k, -1000, 4), np.clip(x, None, v), np.clip(f, min=0.5)
np.clip(x, -0.5, 0.5, x)
np.round(x, 2), np.around(k, -1), np.round(f, 1), np.round(v), np.round(k, 3)
np.nan_to_num(n), np.nan_to_num(n, False, 7, posinf=1), np.nan_to_num(k)
np.take(x, i), np.take(x, [5, -7], 1, mode="wrap"), np.take(v, [-1, 9], mode="clip"), np.take(v, 1)
np.take_along_axis(x, i[:, None], 1), np.take_along_axis(x, i, None)
np.put_along_axis(x, i[:, None], 9, 1), np.unravel_index(i, (2, 2)), np.bincount(i, f)
np.sort(x, 0), np.sort(x, None), np.argsort(v, kind="stable"), np.searchsorted(f, 0.7)
np.isin(k, [3, 2], invert=True), np.unique(v), np.unique(k, True, True, True)
np.unique(n), np.unique(n, True, True, True), np.unique(n, return_counts=True, equal_nan=False)
np.dot(x, v), np.dot(x, t), np.dot(f, 2.0), np.vdot(z, z), np.inner(x, y), np.outer(x, v)
np.tensordot(x, t, (1, 1)), np.cross(s, f), np.einsum("ij,kj", x, y), np.convolve(v, f, "same")
np.linalg.norm(t), np.linalg.norm(x, 1), np.linalg.norm(t, np.inf, (2, 0), True)
np.linalg.solve(s, f), np.linalg.inv(s), np.linalg.slogdet(s), np.linalg.matrix_power(s, 2)
np.fft.fft(v, 8), np.fft.irfft(z, norm="ortho"), np.fft.rfft2(x[:2]), np.fft.fftshift(x, 1)
x.sum(0), x.mean(axis=1, keepdims=True), x.std(ddof=1), x.var(), x.prod(), x.max(1), x.min()
m.all(), m.any(0), x.argmax(1), x.argmin(), x.cumsum(), x.cumprod(1), x.sum(0, out=v)
x.reshape(2, 6), x.reshape((6, 2)), x.reshape(-1), t.transpose(1, 0, 2), t.transpose((2, 0, 1))
x.transpose(), x.T.ravel(), x.flatten("F"), x[None].squeeze(), t.swapaxes(0, 2), x.diagonal()
x.astype("f4"), k.astype(float, casting="safe"), x.copy(), v.repeat(2), x.take(i, 1), k.nonzero()
x.sort(0), y.fill(2), v.argsort(), f.searchsorted([0.5]), v.clip(0), v.round(1), v.dot(v)
z.real, z.imag, z.conj(), m.conjugate(), s.trace(), x.nbytes, k.itemsize
x.tolist(), e.item(), x.item(5), x.item(-1), x.item(1, 2), x.item((2, 0)), k.tobytes()
round(x.max()), round(x.max(), 2), round(k.sum())
x.reshape(-1)[0] = x.ravel()[1] = x.transpose()[0, 2] = x.real[1, 1] = np.squeeze(y)[0] = 7; 0
x.flatten()[0] = v[::2].ravel()[0] = x.astype(float)[0] = np.split(y, 3)[1][0] = 7; 0
"""
# These have NumPy's results on the device, by way of a library on the host.
LAPACK = """
np.linalg.svd(x, compute_uv=False), np.linalg.qr(x, "r"), np.linalg.pinv(x), np.linalg.eigvalsh(s)
np.linalg.matrix_rank(x), np.linalg.lstsq(x.T, v)[0], np.linalg.solve(k[:, :2], f[:2])
"""
ON_HOST = """
np.percentile(x, 30, axis=0, method="hazen")
np.histogram(x, bins=3)
np.block([[x], [y]])
np.unique(k, axis=1)
np.reciprocal(k[:, :1])
np.cbrt(x)
np.max(z)
np.sum(x, dtype=np.float16)
np.zeros_like(x, dtype=object)
np.where(m, "yes", "no")
np.add(x, np.ma.array(DATA["y"], mask=DATA["m"]))
np.add(x, y, out=np.empty((3, 4)))
np.subtract.reduce(x)
np.add.reduceat(v, [0, 2])
np.linalg.eigvalsh(s, "U")
np.pad(v, 1, lambda line, width, axis, options: None)
np.sum(f, out=e) is e
np.modf(x, out=(x, y))[1] is y
np.choose(i, [f, f, -f], f) is f
np.add.at(v, i, 1)
np.put(x, [0, 5], [7, 8])
np.putmask(x, m, y)
np.place(arr=x, mask=m, vals=[1, 2])
np.fill_diagonal(s, 0)
"""
QUESTIONS = """
np.shape(x), np.ndim(a=x), np.size(x, 1), np.result_type(k, f, 1.0), np.can_cast(k, np.float32)
np.iscomplexobj(z), np.isrealobj(z), np.common_type(f, k), np.triu_indices_from(s)[0].tolist()
[test(x, b) for test in (np.shares_memory, np.may_share_memory) for b in (x.T, y, x[:0], 1.0)]
[test(x[:, 1], x[::-1, 2]) for test in (np.shares_memory, np.may_share_memory)]
np.shares_memory(x[1:, ::2], x[2, 2:]), np.may_share_memory(x[0], x[1]), np.shares_memory(e, e)
"""


def run(code, convert):
    arrays = {name: convert(value.copy()) for name, value in DATA.items()}
    names = {"np": np, "deque": deque, "DATA": DATA, **arrays}
    *statements, expression = code.split("; ")
    before = xp.stats()
    exec("; ".join(statements), names)
    result = eval(expression, names)
    after = xp.stats()
    cost = after.host_routines - before.host_routines, after.bytes_to_host - before.bytes_to_host
    return result, arrays, cost


def assert_same(actual, expected, device):
    """Compare nested results, whose arrays are to be on `device`, or NumPy's if that is None."""
    if isinstance(expected, list | tuple):
        assert isinstance(actual, list if isinstance(expected, list) else tuple)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, device)
    elif isinstance(expected, np.ndarray | np.generic) and device is not None:
        assert type(actual) is xp.GPUArray and actual.device is device
        tolerance = 1e-6 if expected.dtype == np.float32 else 1e-12
        assert_allclose(xp.asnumpy(actual), expected, rtol=tolerance, strict=True)
    else:
        assert type(actual) is type(expected)
        assert_array_equal(actual, expected, strict=True)


def compare(code, device, results_on):
    """Return the routines run on the host, and the bytes fetched."""
    with warnings.catch_warnings(action="ignore"):
        expected, expected_arrays, _ = run(code, np.asarray)
    # Results are to follow their operands, not the current device.
    with HOST:
        actual, arrays, cost = run(code, lambda data: xp.asarray(data, device=device))
    assert_same(actual, expected, results_on)
    assert_same(list(arrays.values()), list(expected_arrays.values()), device)
    return cost


def cases(table, pattern="."):
    lines = [line for line in table.splitlines() if re.search(pattern, line)]
    return pytest.mark.parametrize("code", lines)


# Adapters know nothing of runtimes, so one device of each kind is enough.
each_kind = pytest.mark.parametrize("target", [HOST, *DISCRETE[:1]], ids=str)


@cases(ON_DEVICE)
def test_runs_through_the_namespace(code):
    compare(code, HOST, HOST)


# Kernels are dear to compile, so these are only the cases with writes, masks or uploads.
@pytest.mark.parametrize("target", DISCRETE[:1], ids=str)
@cases(ON_DEVICE, "out=|where=|like=|; |copyto|put_|fill|append|item")
def test_runs_on_the_device(target, code):
    routines, _ = compare(code, target, target)
    assert routines == 0


@each_kind
@cases(LAPACK)
def test_factorizations_stay_on_the_device(target, code):
    compare(code, target, target)


@each_kind
@cases(ON_HOST)
def test_runs_on_host_copies_and_is_counted(target, code):
    routines, _ = compare(code, target, None)
    assert routines == (target is not HOST)


@cases(QUESTIONS)
def test_questions_need_no_transfer(device, code):
    assert compare(code, device, None) == (0, 0)


@pytest.mark.parametrize(
    "code",
    [
        "np.add(x, 0.5, out=np.zeros_like(x, int))",
        "np.add(x, y, out=v)",
        "np.add(x[:1], 1, out=v)",
        "np.add(x, y, out=x, where=np.ones_like(x))",
        "np.add(x, y, dtype=int)",
        "np.add(k, 300, out=k)",
        "np.sum(x, 2)",
        "np.sum(x, 0, out=f)",
        "np.max(x, where=m)",
        "np.var(x, ddof=1, correction=1)",
        "np.average(v, weights=v * 0)",
        "np.add.accumulate(x, axis=None)",
        "np.concatenate([x, y], dtype=int)",
        "np.stack([x, v])",
        "np.split(x, 2)",
        "np.copyto(k, 0.5)",
        "np.copyto(v, x)",
        "np.take(v, 4)",
        "np.take(v, v)",
        "np.clip(k, 200, 300)",
        "np.sort(x, kind='best')",
        "np.linalg.inv(s * 0)",
        "x.astype(int, casting='safe')",
        "x.item()",
        "x.item(12)",
        "x.fill(v)",
        "x.ravel('Z')",
    ],
)
def test_refuses_what_numpy_refuses(code):
    with pytest.raises(Exception) as refusal:
        run(code, np.asarray)
    kind = next(each for each in refusal.type.__mro__ if each.__module__ == "builtins")
    with pytest.raises(kind):
        run(code, xp.asarray)


@pytest.mark.parametrize("view", ["z.real", "np.imag(z)", "np.rot90(x)", "np.einsum('ii->i', s)"])
def test_a_write_that_numpy_would_pass_on_is_never_lost(device, view):
    try:
        _, arrays, _ = run(f"{view}[...] = 7; 0", xp.asarray)
    except ValueError as error:
        assert "read-only" in str(error)
    else:
        _, expected, _ = run(f"{view}[...] = 7; 0", np.asarray)
        assert_same(list(arrays.values()), list(expected.values()), device)


def test_numpy_calls_fuse(each_schedule):
    x = xp.asarray(DATA["x"])
    before = xp.stats()
    e = np.exp(x - np.amax(x, 1, keepdims=True))
    np.divide(e, e.sum(1, keepdims=True), out=e)
    xp.synchronize(e)
    assert xp.stats().kernels_launched - before.kernels_launched == 1
    assert xp.stats().bytes_to_host == before.bytes_to_host


def test_numpy_destinations_are_written(device):
    x, data = xp.ones(3), np.zeros(3)
    np.copyto(data, x)
    np.put_along_axis(data, xp.asarray([1]), 5, 0)
    np.cumsum(x + data, out=data)
    assert_array_equal(data, [2, 8, 10])


def test_memory_shared_with_numpy_is_seen(shared_device):
    data = np.arange(6.0)
    x, y = xp.asarray(data[:4], copy=False), xp.asarray(data[3:], copy=False)
    assert np.shares_memory(x, data) and np.shares_memory(x, y)
    assert not np.shares_memory(x[:3], y) and not np.may_share_memory(x + 1, data)


def test_other_array_types_get_their_turn():
    class Other:
        def __array_ufunc__(self, *args, **options):
            return "theirs"

        __array_function__ = __rmatmul__ = __rdivmod__ = __array_ufunc__

    x, other = xp.ones(2), Other()
    assert {np.add(x, other), np.concatenate([x, other]), x @ other, divmod(x, other)} == {"theirs"}


def test_a_ufunc_is_not_known_by_its_name():
    def sin(value):
        return value + 1

    assert np.frompyfunc(sin, 1, 1)(xp.zeros(1)).tolist() == [1]


def test_without_float64(single_device):
    whole = xp.arange(1, 4)
    for x in (
        np.mean(whole),
        np.std(whole),
        np.deg2rad(whole),
        np.divide(whole, 2, where=whole > 0, out=xp.ones(3)),
    ):
        assert x.dtype == xp.float32
    with pytest.raises(TypeError, match="has no float64"):
        np.ones(3) + whole


def test_methods_never_leave_the_device(device):
    with pytest.raises(TypeError, match="complex"):
        xp.asarray(DATA["z"]).max()
    with pytest.raises(TypeError, match="out"):
        xp.ones(2).sum(out=np.zeros(()))
