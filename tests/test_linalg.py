"""Products, factorizations and norms, against NumPy."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu import linalg

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64", "complex64", "complex128"]


def draw(shape, dtype="float64", seed=0):
    rng, dtype = np.random.default_rng([seed, *shape]), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.15
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    real, imaginary = rng.standard_normal((2, *shape))
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real, dtype)


def adjoint(a):
    return a.conj().mT


def definite(shape, dtype="float64"):
    a = draw(shape, dtype)
    return a @ adjoint(a) + np.eye(shape[-1], dtype=dtype)


def well_conditioned(shape, dtype="float64"):
    """Scaled columns of a unitary matrix, which cannot be eliminated without pivoting."""
    return np.linalg.qr(draw(shape, dtype)).Q * np.linspace(0.5, 1.6, shape[-1], dtype=dtype)


def check(got, want, ulps=16):
    """Compare within `ulps` of the largest expected element."""
    assert got.device == xp.get_device()
    got, want = xp.asnumpy(got), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    if want.dtype.kind in "biu":
        assert_array_equal(got, want)
    else:
        scale = np.abs(want[np.isfinite(want)]).max(initial=0)
        np.testing.assert_allclose(got, want, rtol=0, atol=ulps * np.finfo(want.dtype).eps * scale)


def compare(name, *arrays, ulps=16, **options):
    got = getattr(linalg, name)(*map(xp.asarray, arrays), **options)
    want = getattr(np.linalg, name)(*arrays, **options)
    for pair in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        check(*pair, ulps)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *FLOATS])
def test_matmul_of_every_dtype(each_schedule, dtype):
    compare("matmul", draw((67, 131), dtype), draw((131, 35), dtype))


def test_matmul_around_tile_edges(device):
    sizes = [(5, 5, 5), (16, 16, 16), (17, 33, 15), (64, 17, 65), (129, 5, 63), (257, 9, 300)]
    for rows, depth, columns in [*sizes, (6, 3001, 7)]:
        compare("matmul", draw((rows, depth), "int32"), draw((depth, columns), "int32"))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((9,), (9,)),
        ((9,), (2, 9, 7)),
        ((2, 7, 9), (9,)),
        ((50, 3, 3), (50, 3, 3)),
        ((3, 700), (700, 2)),
        ((4, 6, 9), (1, 1, 9, 7)),
        ((6, 9), (8, 9, 1)),
        ((6, 9), (8, 9, 7)),
        ((3, 1, 6, 9), (4, 9, 7)),
        ((2, 6, 1100), (2, 1100, 5)),
        ((2, 1, 2, 1, 2, 5, 6), (3, 1, 3, 1, 6, 5)),
        ((0, 6, 9), (9, 7)),
        ((6, 9), (9, 0)),
    ],
)
def test_matmul_shapes(each_schedule, left, right):
    compare("matmul", draw(left, "int32"), draw(right, "int32"))


@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_matmul_of_views(each_schedule, dtype):
    a = draw((3, 40, 40), dtype)
    for product in [
        lambda x: x.mT @ x,
        lambda x: x[::-1, 3:, ::-2] @ x[0, :20, 1::3],
        lambda x: (x + x)[1, :9] @ x.mT,
    ]:
        check(product(xp.asarray(a)), product(a))


def test_matmul_reads_views_in_place(each_schedule):
    x = xp.asarray(draw((40, 40), "int32"))
    before = xp.stats().kernels_launched
    xp.synchronize(x.mT @ x[:, ::-1])
    assert xp.stats().kernels_launched == before + 1


def test_matmul_result_is_private(shared_device):
    a = draw((9, 9))
    x = xp.asarray(a, copy=True)
    x @= x
    before = xp.stats().kernels_launched
    doubled = (x @ x) * 2
    assert xp.stats().kernels_launched <= before + 1, "the product's readers must stay lazy"
    check(doubled, a @ a @ a @ a * 2)


def test_empty_inner_axis_on_a_reused_buffer(each_schedule):
    xp.synchronize(xp.ones((6, 7)))
    check(xp.ones((6, 0)) @ xp.ones((0, 7)), np.zeros((6, 7)))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "uint64"])
def test_integer_matmul_on_the_host_is_exact(dtype):
    with xp.Device("host"):
        compare("matmul", draw((40, 50), dtype), draw((50, 30), dtype))


def test_matmul_promotes(each_schedule):
    compare("matmul", draw((6, 9), "int16"), draw((9, 7), "float32"))


def test_tensordot_and_vecdot(each_schedule):
    a, b = draw((5, 6, 7), "int32"), draw((6, 7, 5), "int32")
    for axes in (0, 2, ((0, -1), (2, 1)), ((1, 2, 0), (0, 1, 2))):
        compare("tensordot", a, b, axes=axes)
    compare("vecdot", draw((5, 9, 6), "complex64"), draw((9, 1), "complex64"), axis=-2)


def test_cross_outer_and_transpose(each_schedule):
    compare("cross", draw((20, 3)), draw((3,)))
    compare("cross", draw((2, 3, 5), "int32"), draw((3, 1), "int32"), axis=-2)
    compare("outer", draw((5,)), draw((7,)))
    compare("matrix_transpose", draw((2, 5, 7)))


def test_diagonal_and_trace(each_schedule):
    a = draw((2, 5, 7), "int16")
    for offset in (-(10**30), -5, -2, 0, 1, 7):
        want = np.linalg.diagonal(a, offset=max(offset, -9))
        check(linalg.diagonal(xp.asarray(a), offset=offset), want)
        assert_array_equal(linalg.diagonal(xp.asarray(a, device="host"), offset=offset), want)
    check(linalg.trace((xp.asarray(a) + 1).mT[:, ::-1]), np.linalg.trace((a + 1).mT[:, ::-1]))
    x = xp.asarray(a, copy=True)
    view = linalg.diagonal(x)
    x[0, 0, 0] = 5
    assert xp.asnumpy(view)[0, 0] == 5
    with pytest.raises(ValueError, match="read-only"):
        view[...] = 0


def test_matrix_power(each_schedule):
    for n, a in [(37, draw((5, 2, 2), "int32")), (6, draw((9, 9), "int32")), (0, draw((2, 3, 3)))]:
        check(linalg.matrix_power(xp.asarray(a), n), np.linalg.matrix_power(a, n))
    a = well_conditioned((6, 6))
    x = xp.asarray(a)
    linalg.matrix_power(x, 1)[...] = 0
    check(linalg.matrix_power(x, -3), np.linalg.matrix_power(a, -3), 64)


def check_factorizations(shape, dtype):
    a, ulps = well_conditioned(shape, dtype), 16 + shape[-1]
    compare("solve", a, draw((*shape[:-1], 3), dtype), ulps=ulps)
    compare("inv", a, ulps=ulps)
    compare("det", a, ulps=ulps)
    sign, logarithm = linalg.slogdet(xp.asarray(a))
    check(sign, np.linalg.slogdet(a).sign, ulps)
    # The logarithm is near zero, where its error is absolute.
    assert logarithm.shape == shape[:-2]
    error = xp.asnumpy(logarithm) - np.linalg.slogdet(a).logabsdet
    assert np.abs(error).max() <= ulps * np.finfo(dtype).eps
    compare("cholesky", definite(shape, dtype), ulps=ulps)


@pytest.mark.parametrize("shape", [(1, 1), (300, 3, 3), (7, 9, 9), (32, 32), (2, 33, 33), (97, 97)])
def test_factorizations(each_schedule, shape):
    check_factorizations(shape, "float64")


@pytest.mark.parametrize("shape", [(300, 3, 3), (2, 70, 70)])
def test_complex_factorizations(each_schedule, shape):
    check_factorizations(shape, "complex64")


def test_without_float64(single_device):
    check_factorizations((2, 70, 70), "float32")
    check(linalg.det(xp.asarray([[2, 1], [1, 3]])), np.float32(5))


def test_factorizations_on_the_host():
    with xp.Device("host"):
        check_factorizations((2, 5, 5), "complex64")


def test_solve_on_every_runtime(every_device):
    shape = (300, 3, 3) if every_device.backend == "opencl" else (20, 20)
    compare("solve", well_conditioned(shape, "float32"), draw(shape, "float32"), ulps=64)


@pytest.mark.parametrize(
    ("left", "right"),
    [((2, 5, 5), (5,)), ((5, 5), (3, 2, 5, 4)), ((3, 1, 5, 5), (2, 5, 5)), ((0, 0), (0, 2))],
)
def test_solve_broadcasts(each_schedule, left, right):
    compare("solve", well_conditioned(left), draw(right))


@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_reads_one_triangle(each_schedule, upper):
    a = definite((40, 40), "complex64")
    spoiled = np.where(np.tri(40, k=-1, dtype=bool), np.nan, a)
    got = linalg.cholesky(xp.asarray(spoiled if upper else adjoint(spoiled)), upper=upper)
    check(got, np.linalg.cholesky(a, upper=upper), 64)


@pytest.mark.parametrize("shape", [(300, 3, 3), (2, 40, 40)])
def test_one_bad_matrix_in_a_stack(each_schedule, shape):
    a = definite(shape)
    a[-1, :, -1] = a[-1, -1, :] = 0
    x = xp.asarray(a)
    for function in (linalg.inv, linalg.cholesky, lambda x: linalg.solve(x, x)):
        with pytest.raises(linalg.LinAlgError, match=r"Singular|not positive definite"):
            function(x)
    results = [xp.asnumpy(each)[-1] for each in (linalg.det(x), *linalg.slogdet(x))]
    assert results == [0, 0, -math.inf]
    assert_array_equal(xp.asnumpy(x), a)


def test_determinant_overflows_only_if_the_result_does(each_schedule):
    x = xp.asarray(np.tile(np.diag([1e300, -1e300, 1e-300, 1e-300]), (300, 1, 1)))
    check(linalg.det(x), np.full(300, -1.0), 2048)
    check(linalg.det(x[:, :2, :2]), np.full(300, -np.inf))
    check(linalg.slogdet(x[:, :2, :2]).logabsdet, np.full(300, 600 * math.log(10)))


def test_nan_is_not_singular(each_schedule):
    x = xp.asarray(np.tile([[0, 1], [np.nan, 1]], (300, 1, 1)))
    assert np.isnan(xp.asnumpy(linalg.det(x))).all()


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 0, 0)])
def test_empty_stacks_and_matrices(each_schedule, shape):
    for name in ("cholesky", "det", "slogdet", "inv", "eigh", "qr", "svd", "svdvals", "pinv"):
        compare(name, np.ones(shape))
    check(linalg.matrix_rank(xp.ones(shape)), np.zeros(shape[:1], np.int64))
    for order in (1, 2, math.inf, "fro", "nuc"):
        check(linalg.matrix_norm(xp.ones(shape), ord=order), np.zeros(shape[:1]))


def test_only_decompositions_visit_the_host(single_device):
    x, before = xp.asarray(definite((40, 40), "float32")), xp.stats()
    xp.synchronize(x @ x, linalg.inv(x), linalg.cholesky(x), linalg.det(x), linalg.matrix_norm(x))
    assert xp.stats().host_routines == before.host_routines
    assert xp.stats().bytes_to_host - before.bytes_to_host == 8
    linalg.svd(x)
    assert xp.stats().host_routines == before.host_routines + 1


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_decompositions(each_schedule, dtype):
    a = draw((2, 6, 4), dtype)
    compare("qr", a)
    compare("qr", a, mode="complete")
    compare("svd", a)
    compare("svd", a, full_matrices=False)
    compare("svdvals", a)
    compare("pinv", a, rtol=0.4)
    compare("matrix_rank", a @ adjoint(a))
    hermitian = definite((2, 4, 4), dtype)
    compare("eigh", hermitian)
    compare("eigvalsh", hermitian)
    values, vectors = map(xp.asnumpy, linalg.eig(xp.asarray(hermitian)))
    assert values.dtype == vectors.dtype == np.result_type(dtype, np.complex64)
    check(xp.asarray(hermitian @ vectors), vectors * values[:, None])
    check(linalg.eigvals(xp.asarray(hermitian)), values)


def test_a_tolerance_for_each_matrix(each_schedule):
    x, rtol = xp.asarray(np.tile(np.diag([4.0, 2, 1]), (3, 1, 1))), xp.asarray([0.1, 0.3, 0.6])
    check(linalg.matrix_rank(x, rtol=rtol), np.array([3, 2, 1]))
    check(linalg.pinv(x, rtol=rtol), np.eye(3) * np.tri(3)[::-1, None] / [4, 2, 1])


def test_singular_values_of_huge_and_infinite_matrices():
    with xp.Device("host"):
        huge = np.finfo(np.float64).max
        x = xp.asarray([[huge, huge], [-huge, huge]]) * (1 + 1j)
        check(linalg.matrix_rank(x), np.int64(2))
        check(linalg.svd(x).S, np.full(2, np.inf))
        with pytest.raises(linalg.LinAlgError, match="infinity"):
            linalg.svd(xp.full((3, 3), math.inf))


@pytest.mark.parametrize("order", [0, 2, 3.5, -1])
def test_vector_norm(each_schedule, order):
    compare("vector_norm", draw((5, 6, 7)), axis=(2, 0), ord=order)


def test_norm_options():
    with xp.Device("host"):
        for dtype in ("int8", "float32", "complex64"):
            a = draw((2, 5, 6), dtype)
            for order in ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf):
                compare("matrix_norm", a, ord=order)
                compare("matrix_norm", a, ord=order, keepdims=True)
            compare("vector_norm", a, keepdims=True)
            for order in (0, 1, 3.5, 0.5, -1, -2, math.inf, -math.inf):
                compare("vector_norm", a, axis=1, ord=order)


def test_norms_do_not_overflow_early(each_schedule):
    x = xp.full(8, 3e30 + 4e30j, dtype=xp.complex64)
    for order, want in [(1, 4e31), (3, 1e31)]:
        check(linalg.vector_norm(x, ord=order), np.float32(want))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x @ x, ValueError, "inner dimensions"),
        (lambda x: x @ 2, ValueError, "two arrays"),
        (lambda x: x @ xp.ones(()), ValueError, "at least 1 dimension"),
        (lambda x: xp.ones((2, 2, 2)) @ xp.ones((3, 2, 2)), ValueError, "broadcast"),
        (lambda x: x @ xp.ones(4, device="host"), ValueError, "to_device"),
        (lambda x: xp.vecdot(x, x[:, :1]), ValueError, "differ along axis"),
        (lambda x: xp.tensordot(x, x, axes=-1), ValueError, "cannot pair"),
        (lambda x: xp.tensordot(x, x, axes=1), ValueError, "do not match"),
        (lambda x: xp.tensordot(x, x, axes=((0, 0), (0, 0))), ValueError, "repeated"),
        (lambda x: linalg.cross(x, x), ValueError, "3 elements"),
        (lambda x: linalg.outer(x, x), ValueError, "two vectors"),
        (lambda x: linalg.inv(x), linalg.LinAlgError, "square"),
        (lambda x: linalg.qr(x[0]), linalg.LinAlgError, "2 dimensions"),
        (lambda x: linalg.qr(x, mode="r"), ValueError, "mode"),
        (lambda x: linalg.solve(x[:, :2], x[0]), ValueError, "does not fit"),
        (lambda x: linalg.pinv(x, rtol=x[0]), ValueError, "broadcast"),
        (lambda x: linalg.matrix_norm(x, ord=3), ValueError, "ord"),
        (lambda x: linalg.vector_norm(x, ord="fro"), ValueError, "ord"),
        (lambda x: linalg.matrix_power(x[:, :2], 1.5), TypeError, "integer"),
    ],
)
def test_bad_arguments(each_schedule, call, error, message):
    with pytest.raises(error, match=message):
        call(xp.ones((2, 4)))


def test_a_large_complex_matrix_and_a_vector(best_device):
    parts = np.random.default_rng(0).integers(-9, 9, (2, 601, 515))
    matrix = (parts[0] + 1j * parts[1]).astype(np.complex64)
    x = xp.asarray(matrix)
    for product in (lambda m: m @ m[3], lambda m: m[:, 2] @ m, lambda m: m.T[1:] @ (m[:, 0] * 2)):
        np.testing.assert_array_equal(product(x), product(matrix), strict=True)


def test_products_with_memory_that_others_can_reach(shared_device):
    rng = np.random.default_rng(0)
    matrix, line = (rng.integers(-9, 9, shape).astype(float) for shape in ((500, 400), 400))
    expected, on_device = matrix @ line, xp.asarray(line, copy=True)
    shared = xp.asarray(matrix, copy=False)
    results = [matrix @ on_device, xp.matmul(on_device, matrix.T), shared @ on_device]
    results += [xp.vecdot(matrix, on_device), xp.tensordot(matrix, on_device, axes=1)]
    matrix[...] = 0
    for result in results:
        assert result.device is shared_device
        np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_large_matrices_and_vectors(shared_device, dtype):
    rng = np.random.default_rng(0)
    for shape in [(4203, 67), (67, 4203), (520, 512)]:
        source = rng.integers(-9, 9, shape).astype(dtype)
        whole = xp.asarray(source)
        for key in (np.s_[:], np.s_[:0:-1, 1:]):
            matrix, expected = whole[key], source[key]
            left, right = (rng.integers(-9, 9, extent + 1).astype(dtype) for extent in matrix.shape)
            on_left, on_right = xp.asarray(left)[1:], xp.asarray(right)[1:]
            for ours in (matrix @ on_right, on_right @ matrix.T):
                np.testing.assert_array_equal(ours, expected @ right[1:], strict=True)
            for ours in (on_left @ matrix, matrix.T @ on_left):
                np.testing.assert_array_equal(ours, left[1:] @ expected, strict=True)


def test_long_products_with_a_vector_stay_accurate(best_device):
    tenths, ones = xp.asarray(np.full((64, 200_000), 0.1, "f4")), xp.ones(200_000, dtype=xp.float32)
    tall = xp.asarray(tenths.T, copy=True)
    xp.synchronize(tall)
    for product in (tenths @ ones, ones @ tall):
        np.testing.assert_allclose(product, 20_000, rtol=5e-6)


def test_wide_products_of_booleans(shared_device):
    rng = np.random.default_rng(0)
    for share in (0.03, 0.15, 0.6):
        a, b = rng.random((2, 131, 300)) < share, rng.random((300, 2 * 197)) < share
        for view in (lambda x: x[:, 3:], lambda x: x[::-1, ::2]):
            product = xp.asarray(a) @ view(xp.asarray(b))
            np.testing.assert_array_equal(product, a @ view(b), strict=True)
