"""sort, argsort and searchsorted against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu._dtypes import ALL
from arrayapi_gpu._routines import counting_sort, host_sort, merge_sort, threads
from conftest import FIXTURES, HOST, _device_fixture

# What these routines do depends on the schedule, and hardly on the runtime.
place = _device_fixture("place", [HOST, *FIXTURES["each_schedule"]])
# What one work-group sorts under the gpu schedule.
TILE = 256 * 7


def sample(shape, dtype, seed=0):
    """Draw values from the whole range of `dtype`, half of them from a few special ones."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind == "c":
        parts = sample((*shape, 2), np.finfo(dtype).dtype, seed)
        return parts.view(dtype)[..., 0]
    values = np.frombuffer(rng.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)
    if dtype.kind == "f":
        tiny, top = np.finfo(dtype).smallest_subnormal, np.finfo(dtype).max
        special = [0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf, tiny, -tiny, top, -top, 1.0]
    else:
        special = [0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).max - 1]
    return np.where(rng.random(shape) < 0.5, values, rng.choice(np.array(special, dtype), shape))


def check(x, axis=-1, descending=False):
    source = xp.asnumpy(x)
    if descending:
        backwards = np.argsort(np.flip(source, axis), axis, stable=True)
        expected = source.shape[axis] - 1 - np.flip(backwards, axis)
    else:
        expected = np.argsort(source, axis, stable=True)
    order = xp.argsort(x, axis=axis, descending=descending)
    ordered = xp.sort(x, axis=axis, descending=descending)
    assert order.device == ordered.device == x.device
    assert (ordered.dtype, ordered.shape) == (x.dtype, x.shape)
    assert_array_equal(xp.asnumpy(order), expected, strict=True)
    # Comparing bytes tells zeros and NaNs apart.
    assert xp.asnumpy(ordered).tobytes() == np.take_along_axis(source, expected, axis).tobytes()
    assert xp.asnumpy(x).tobytes() == source.tobytes()


@pytest.mark.parametrize("dtype", ALL, ids=str)
def test_every_dtype(place, dtype):
    for shape in [(9,), (700, 11), (5, 1000)]:
        check(xp.asarray(sample(shape, dtype)))


def test_every_runtime(every_device):
    check(xp.asarray(sample((2, 3 * TILE + 1), np.float32)))


@pytest.mark.parametrize("rows", [1, 3, 130])
def test_lengths_around_chunks_and_tiles(place, rows):
    lengths = [2, 6, 7, 8, 14, 15, 255, TILE // 2, TILE // 2 + 1, TILE - 1, TILE, TILE + 1]
    for length in [*lengths, 2 * TILE, 4 * TILE + 1]:
        check(xp.asarray(sample((rows, length), np.float32, length)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_long_rows(place, dtype):
    check(xp.asarray(sample((300_007,), dtype)))


@pytest.mark.parametrize("shape", [(1, 5001), (2, 3001), (3, 2000), (50, 100)])
@pytest.mark.parametrize("cores", [2, 3, 8])
def test_any_number_of_threads(shape, cores):
    rows = sample(shape, np.float64)
    expected = np.sort(rows)
    host_sort._sort_in_place(rows, cores)
    assert_array_equal(rows, expected)


def test_a_device_with_small_work_groups(monkeypatch, single_device):
    monkeypatch.setattr(merge_sort, "MAX_GROUP", 24)
    for shape in [(31, 40), (3, 1000)]:
        source = sample(shape, np.int16)
        assert_array_equal(xp.asnumpy(xp.sort(xp.asarray(source))), np.sort(source))


def test_patterns(place):
    rising = np.arange(3 * TILE, dtype=np.float32)
    for row in [rising, rising[::-1], 0 * rising, rising % 5, abs(rising - TILE), np.nan * rising]:
        check(xp.asarray(row))


@pytest.mark.parametrize("dtype", [np.int64, np.float64])
def test_keys_that_differ_only_in_their_last_bits(place, dtype):
    rng = np.random.default_rng(1)
    bits = rng.choice(np.array([1 << 10, 1 << 62, 3 << 62], np.uint64), (3, 1500))
    check(xp.asarray((bits + rng.integers(0, 500, bits.shape, np.uint64)).view(dtype)))


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [("?", 0, 1), ("i1", -128, 127), ("i8", -(2**63), 700 - 2**63), ("u8", 2**64 - 9, 2**64 - 1)],
)
def test_integers_that_take_few_values(best_device, dtype, low, high):
    for shape in [(70_001,), (3, 66_667), (23, 3001)]:
        x = xp.asarray(np.random.default_rng(3).integers(low, high, shape, dtype, endpoint=True))
        assert counting_sort.countable_values(xp.reshape(x, (-1, shape[-1]))._tensor)
        check(x)
    check(x, descending=True)


def test_rows_that_are_nearly_sorted(best_device):
    rows = np.repeat(np.arange(-70_000, 70_000, dtype=np.float32), 2).reshape(2, -1)
    rows[1, 0] = -0.0
    check(xp.asarray(rows))
    for last in (np.nan, -1):
        rows[1, -2] = last
        check(xp.asarray(rows))


def test_counting_on_every_runtime(shared_device):
    check(xp.asarray(np.random.default_rng(4).integers(-300, 300, 99_999, np.int16)))


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_medians_by_selection(best_device, monkeypatch, dtype):
    monkeypatch.setattr(threads, "_ELEMENTS_PER_THREAD", 100)
    for length in (300, 301):
        parts = np.random.default_rng(5).integers(0, 50, (2, 5, length))
        rows = (parts[0] + (1j * parts[1] if dtype is np.complex64 else 0)).astype(dtype)
        assert_array_equal(xp.nanmedian(xp.asarray(rows), axis=1), np.median(rows, axis=1))
        rows[2, 7] = np.nan
        assert_array_equal(xp.median(xp.asarray(rows), axis=1), np.median(rows, axis=1))
        assert_array_equal(xp.nanmedian(xp.asarray(rows), axis=1), np.nanmedian(rows, axis=1))


def test_wide_integers_in_a_narrow_range(place):
    check(xp.asarray(np.random.default_rng(2).integers(-50, 50, (5, 1000)) - 2**62))


@pytest.mark.parametrize(("axis", "descending"), [(0, False), (1, True)])
def test_axes_and_directions(place, axis, descending):
    check(xp.asarray(sample((13, 21, 17), np.float32)), axis, descending)


def test_descending_keeps_ties_in_order(place):
    x = xp.asarray([1.0, 0.0, np.nan, 1.0, -0.0, np.nan], dtype=xp.float32)
    assert xp.asnumpy(xp.argsort(x, descending=True)).tolist() == [2, 5, 0, 3, 1, 4]


def test_views_and_pending_values(place):
    x = xp.asarray(sample((90, 120), np.float32))
    for view in [x[::-1, 1:], x[5:], xp.broadcast_to(x[0], (50, 120)), -x]:
        check(view)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (1,), (4, 1)])
def test_nothing_to_sort(place, shape):
    check(xp.asarray(sample(shape, np.float32)))


@pytest.mark.parametrize("length", [1, 10, 5000])
def test_result_is_independent(place, length):
    source = np.arange(length, dtype=np.float32)
    x = xp.asarray(source, copy=True)
    first, second = xp.sort(x), xp.sort(x)
    first[...] = -1
    assert_array_equal(xp.asnumpy(x), source)
    x[...] = -2
    assert_array_equal(xp.asnumpy(second), source)


def test_nothing_crosses_to_the_host(each_schedule):
    x = xp.asarray(sample((5000,), np.float32))
    before = xp.stats()
    xp.synchronize(xp.argsort(x), xp.searchsorted(xp.sort(x), x))
    after = xp.stats()
    assert (after.bytes_to_host, after.host_routines) == (
        before.bytes_to_host,
        before.host_routines,
    )


@pytest.mark.parametrize("function", [xp.sort, xp.argsort])
def test_bad_axis(place, function):
    for x, axis in [(xp.zeros(3), 1), (xp.zeros((0, 2)), -3), (xp.zeros(()), -1)]:
        with pytest.raises(np.exceptions.AxisError):
            function(x, axis=axis)


def check_search(entries, queries):
    for side in ("left", "right"):
        found = xp.searchsorted(xp.asarray(entries), xp.asarray(queries), side=side)
        assert found.device == xp.get_device()
        assert_array_equal(xp.asnumpy(found), np.searchsorted(entries, queries, side), strict=True)


@pytest.mark.parametrize("dtype", ["bool", "uint64"])
def test_searchsorted_dtypes(place, dtype):
    check_search(np.sort(sample((300,), dtype)), sample((7, 41), dtype, seed=1))


def test_searchsorted_sizes(device):
    for length in [0, 1, 2, 3, 64, 1001]:
        for shape in [(), (0, 2), (31,), (33,), (4099,)]:
            check_search(np.sort(sample((length,), "float32")), sample(shape, "float32", seed=1))


def test_searchsorted_promotes(place):
    check_search(np.arange(5, dtype=np.uint8), np.array([-1, 2.5, 300], np.float32))


@pytest.mark.parametrize("dtype", [np.int64, np.uint8])
def test_searchsorted_with_a_sorter(place, dtype):
    entries, queries = sample((200,), np.float32), sample((50,), np.float32, seed=1)
    sorter = xp.asarray(np.argsort(entries).astype(dtype))
    before = xp.stats().host_routines
    found = xp.searchsorted(xp.asarray(entries), xp.asarray(queries), sorter=sorter)
    assert_array_equal(xp.asnumpy(found), np.searchsorted(np.sort(entries), queries))
    assert xp.stats().host_routines == before


def test_searchsorted_bad_arguments(place):
    x = xp.asarray([1, 2, 3])
    with pytest.raises(ValueError, match="side"):
        xp.searchsorted(x, x, side="middle")
    with pytest.raises(ValueError, match="one dimension"):
        xp.searchsorted(x[None], x)
    with pytest.raises(TypeError, match="integer"):
        xp.searchsorted(x, x, sorter=xp.zeros(3))
    with pytest.raises(ValueError, match="shape"):
        xp.searchsorted(x, x, sorter=xp.asarray([0, 1]))
    for sorter in ([0, 1, 3], [0, 1, -1]):
        with pytest.raises(ValueError, match="out of range"):
            xp.searchsorted(x, x, sorter=xp.asarray(sorter))


def test_searchsorted_across_devices(each_schedule):
    with pytest.raises(ValueError, match="host"):
        xp.searchsorted(xp.zeros(2), xp.zeros(2, device="host"))
