"""Running sums and products, `nonzero` and `repeat`, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import arrayapi_gpu as xp
from tests.results import assert_same

# Around a work-item's line, a small and a large tile, and a CPU's grain.
LENGTHS = (0, 1, 2, 15, 16, 17, 64, 65, 320, 321, 640, 641, 1280, 1281, 65_537, 200_003)
SHAPES = ((3, 70, 2), (2, 700, 19), (1500, 3), (5, 3000), (90, 1100), (4, 0, 3), (1, 1, 1))


def numbers(shape, dtype=np.int64, low=-9):
    return np.random.default_rng(0).integers(low, 10, shape).astype(dtype)


def test_sums_of_every_length(device):
    for length in LENGTHS:
        source = numbers(length)
        for initial in (False, True):
            ours = xp.cumulative_sum(xp.asarray(source), include_initial=initial)
            assert_same(ours, np.cumulative_sum(source, include_initial=initial))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_sums_along_every_axis(device, shape):
    source = numbers(shape)
    for axis in range(-1, len(shape)):
        options = {"axis": axis, "include_initial": axis != 0}
        assert_same(
            xp.cumulative_sum(xp.asarray(source), **options), np.cumulative_sum(source, **options)
        )


def test_views_and_pending_values(each_schedule):
    source = numbers((40, 300))
    x = xp.asarray(source)
    for view in (lambda a: a.T, lambda a: a[::-1, 1::2], lambda a: a[7:], lambda a: (a * 2)[:5]):
        assert_same(xp.cumulative_sum(view(x), axis=1), np.cumsum(view(source), axis=1))
    assert_same(
        xp.cumulative_sum(xp.broadcast_to(x[0, 0], (2000,))), source[0, 0] * np.arange(1, 2001)
    )


@pytest.mark.parametrize(
    ("name", "source", "dtype"),
    [
        ("sum", np.bool_, None),
        ("sum", np.int8, np.int8),
        ("sum", np.uint16, None),
        ("sum", np.float32, np.int32),
        ("sum", np.int16, np.complex64),
        ("prod", np.int16, np.uint16),
        ("prod", np.bool_, np.bool_),
    ],
)
def test_dtypes_and_wrapping(each_schedule, name, source, dtype):
    data, name = (numbers(1000) | (name == "prod")).astype(source), f"cumulative_{name}"
    options = {"dtype": dtype, "include_initial": True}
    assert_same(getattr(xp, name)(xp.asarray(data), **options), getattr(np, name)(data, **options))


@pytest.mark.parametrize("shape", [(300_000,), (5000, 20)], ids=str)
def test_float_sums_are_as_accurate_as_numpy_and_never_decrease(each_schedule, shape):
    rng = np.random.default_rng(1)
    source = rng.random(shape, np.float32) * (rng.random(shape) < 0.5)
    exact = np.cumsum(source, axis=0, dtype=np.float64)
    ours = xp.asnumpy(xp.cumulative_sum(xp.asarray(source), axis=0))
    assert (abs(ours - exact) <= abs(np.cumsum(source, axis=0) - exact)).all()
    assert (np.diff(ours, axis=0) >= 0).all()


def test_special_values_in_sums(single_device):
    source = np.full(4000, -0.0, np.float32)
    assert np.signbit(xp.asnumpy(xp.cumulative_sum(xp.asarray(source)))).all()
    source[[100, 1500, 3000]] = 1, np.inf, -np.inf
    with np.errstate(invalid="ignore"):
        assert_same(xp.cumulative_sum(xp.asarray(source)), np.cumsum(source))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_products_survive_parts_that_overflow_by_themselves(each_schedule, dtype):
    source = np.full(4000, 16, dtype)
    source[3] = 0
    assert_same(xp.cumulative_prod(xp.asarray(source)), np.cumprod(source))
    large = 2.0 ** (np.finfo(dtype).maxexp - 10)
    source = np.tile(np.array([1 / large, large, large, 1 / large], dtype), 1000)
    assert_same(xp.cumulative_prod(xp.asarray(source)), np.cumprod(source))


def test_complex_products(each_schedule):
    source = np.exp(1j * np.random.default_rng(2).random(3000))
    ours = xp.asnumpy(xp.cumulative_prod(xp.asarray(source)))
    assert_allclose(ours, np.cumprod(source), rtol=3000 * np.finfo(float).eps)


def test_axis_is_checked(each_schedule):
    with pytest.raises(ValueError, match="needs an axis"):
        xp.cumulative_sum(xp.ones((2, 2)))
    with pytest.raises(np.exceptions.AxisError):
        xp.cumulative_prod(xp.ones(2), axis=1)
    assert_same(xp.cumulative_sum(xp.asarray(3)), np.array([3]))


@pytest.mark.parametrize("density", [0, 0.002, 0.5, 1])
def test_compaction_of_every_length(device, density):
    for length in LENGTHS:
        mask, source = np.random.default_rng(length).random(length) < density, numbers(length)
        assert_same(xp.nonzero(xp.asarray(mask))[0], np.flatnonzero(mask))
        assert_same(xp.asarray(source)[xp.asarray(mask)], source[mask])


def test_nonzero_coordinates(each_schedule):
    source = np.where(numbers((5, 1, 40)) > 0, 1j, -0.0).astype(np.complex64)
    source[2, 0, :9] = np.nan
    for view in (lambda a: a, lambda a: a.T, lambda a: a[:, :0]):
        for ours, expected in zip(
            xp.nonzero(view(xp.asarray(source))), view(source).nonzero(), strict=True
        ):
            assert_same(ours, expected)
    with pytest.raises(ValueError, match="at least 1 dimension"):
        xp.nonzero(xp.asarray(1))


def test_repeat(device):
    source = numbers((6, 5))
    x = xp.asarray(source)
    for axis, extent in ((None, 30), (0, 6), (-1, 5)):
        for counts in (0, 3, np.array([2]), numbers(extent, low=0), np.zeros(extent, int)):
            assert_same(xp.repeat(x, counts, axis=axis), np.repeat(source, counts, axis))
    source, counts = numbers(30_000), np.maximum(numbers(30_000), 0)
    counts[77] = 100_000
    assert_same(xp.repeat(xp.asarray(source), xp.asarray(counts)), np.repeat(source, counts))
    assert_same(xp.repeat(x[:0], xp.asarray(counts[:0])), source[:0])


def test_repeat_gives_a_copy(each_schedule):
    x = xp.asarray([1, 2])
    xp.repeat(x, 1)[...] = 0
    assert_same(x, np.array([1, 2]))


def test_bad_repeats(device):
    x = xp.asarray([1, 2, 3])
    for counts in (-1, [4, -1, 1], [2**63 - 1, 2**63 - 1, 2]):
        with pytest.raises(ValueError, match="negative"):
            xp.repeat(x, counts)
    with pytest.raises(ValueError, match="broadcast"):
        xp.repeat(x, xp.asarray([1, 2]))
    for counts in (1.5, xp.ones(3)):
        with pytest.raises(TypeError, match="integer"):
            xp.repeat(x, counts)


def test_work_groups_that_run_together_keep_their_local_memory_apart(every_device):
    values = np.arange(200_000) % 97
    x, expected = xp.asarray(values), values.cumsum()
    assert all(np.array_equal(xp.asnumpy(xp.cumulative_sum(x)), expected) for _ in range(100))
