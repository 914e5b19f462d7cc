"""The unique functions and isin against NumPy."""

import numpy as np
import pytest

import arrayapi_gpu as xp
from conftest import FIXTURES, HOST, _device_fixture
from tests.results import assert_same

# What these routines do depends on the schedule, and hardly on the runtime.
place = _device_fixture("place", [HOST, *FIXTURES["each_schedule"]])
SPECIAL = [0.0, -0.0, np.nan, np.inf, -np.inf, 1.0, 2.5]


def sample(shape, dtype, seed=0):
    """Draw values with many repeats."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "c":
        return rng.choice(SPECIAL, (*shape, 2)).astype(np.finfo(dtype).dtype).view(dtype)[..., 0]
    values = np.asarray(rng.integers(-300, 300, shape) * 3)
    if dtype.kind == "f":
        values = np.where(rng.random(shape) < 0.8, values, rng.choice(SPECIAL, shape))
    return np.asarray(values > 0) if dtype.kind == "b" else values.astype(dtype)


def check_unique(x):
    source = xp.asnumpy(x)
    expected = np.unique_all(source)
    for result in (xp.unique_all(x), xp.unique_counts(x), xp.unique_inverse(x)):
        for field in result._fields:
            assert_same(getattr(result, field), getattr(expected, field))
    # Of -0.0 and 0.0, the one that comes first is kept.
    assert xp.asnumpy(xp.unique_values(x)).tobytes() == source.ravel()[expected.indices].tobytes()


@pytest.mark.parametrize("dtype", ["int64", "complex128"])
def test_unique_dtypes(place, dtype):
    check_unique(xp.asarray(sample((20, 31), dtype)))


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (1,), (2,), (100_003,)])
def test_unique_shapes(place, shape):
    check_unique(xp.asarray(sample(shape, "float32")))


def test_unique_extremes(place):
    for source in (np.ones(40), np.arange(40), np.full(40, np.nan)):
        check_unique(xp.asarray(source.astype("float32")))


def test_unique_of_a_view(place):
    check_unique(xp.asarray(sample((30, 20), "float32")).mT[::-2])


def test_isin_promotes_without_float64(single_device):
    check_isin(sample((50,), "int32"), sample((40,), "float32", seed=1))


def check_isin(elements, candidates):
    found = xp.isin(xp.asarray(elements), xp.asarray(candidates))
    assert_same(found, np.isin(elements, candidates))


@pytest.mark.parametrize("dtype", ["bool", "int8", "complex128"])
def test_isin_dtypes(place, dtype):
    check_isin(sample((20, 30), dtype), sample((5, 8), dtype, seed=1))


@pytest.mark.parametrize("first", [(), (0, 2), (9,), (300,)])
@pytest.mark.parametrize("second", [(), (0,), (16,), (17,), (5000,)])
def test_isin_sizes(place, first, second):
    check_isin(sample(first, "float32"), sample(second, "float32", seed=1))


@pytest.mark.parametrize("low", [-(2**63), -5, 2**63 - 41])
@pytest.mark.parametrize("spread", [False, True])
def test_isin_at_the_ends_of_the_range(place, low, spread):
    candidates = np.array([*range(low, low + 41, 2), 2**40 if spread else low])
    elements = np.concatenate([candidates - 1, candidates, candidates + 1, [-(2**63), 2**63 - 1]])
    check_isin(elements, candidates)


def test_isin_compares_signed_with_uint64_exactly(place):
    signed = xp.asarray([-1, 2**62, 2**62 + 1, -(2**63), 7])
    unsigned = xp.asarray([2**64 - 1, 2**62, 2**63, 2**62 + 2, 7], dtype=xp.uint64)
    for x1, x2 in [(signed, unsigned), (unsigned, signed)]:
        assert_same(xp.isin(x1, x2), np.array([False, True, False, False, True]))


def test_isin_scalars(place):
    x = xp.asarray([[1, 255], [44, 1]], dtype=xp.uint8)
    assert_same(xp.isin(x, 1), np.eye(2, dtype=bool))
    assert_same(xp.isin(44, x), np.array(True))
    for absent in (2, -1, 300, 2**70):
        assert_same(xp.isin(x, absent), np.zeros((2, 2), bool))
        assert_same(xp.isin(absent, x, invert=True), np.array(True))


def test_isin_across_devices(each_schedule):
    with pytest.raises(ValueError, match="host"):
        xp.isin(xp.zeros(2), xp.zeros(0, device="host"))


def test_no_host_routines(each_schedule):
    x, before = xp.asarray(sample((5000,), "float32")), xp.stats()
    xp.synchronize(*xp.unique_all(x), xp.isin(x, x))
    assert xp.stats().host_routines == before.host_routines
    assert xp.stats().bytes_to_host - before.bytes_to_host < 100
