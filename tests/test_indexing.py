"""Indexing with masks and integer arrays, to get and to set, against NumPy."""

import numpy as np
import pytest
from numpy import s_

import arrayapi_gpu as xp
from conftest import FIXTURES, HOST
from tests.results import assert_same

SHAPE = (4, 5, 6)
ROWS = np.array([True, False, True, True])
PLANE = np.arange(30).reshape(5, 6) % 4 == 1
KEYS = [
    s_[[3, -1, 0, 3]],
    s_[:, [[0, 1], [-5, 4]]],
    s_[..., range(2, 5)],
    s_[[0, 1], :, [2, -1]],
    s_[:, [[0], [1]], [2, -1, 2]],
    s_[1, :, [2, 3]],
    s_[:, 1, [2, 3]],
    s_[:, [1], ..., [2, 3]],
    s_[None, [1, 2], None, [0, 0]],
    s_[::-2, np.array(2), [1]],
    s_[np.array(2)],
    s_[[]],
    s_[:, [], [99]],
    s_[[[]], 1:],
    s_[[1], :0],
    s_[ROWS],
    s_[ROWS.tolist(), 1:, 2],
    s_[:, PLANE],
    s_[2, PLANE],
    s_[ROWS, :, [0, 5, 0]],
    s_[np.arange(120).reshape(SHAPE) % 3 == 0],
    s_[np.zeros(4, bool), None],
    s_[np.zeros(0, bool)],
    s_[True],
    s_[False, 1],
    s_[:, np.array(True), ..., 1],
    s_[True, [1, 2], np.True_],
]


@pytest.fixture(params=[HOST, *FIXTURES["each_schedule"]], ids=str)
def each_path(request):
    """For rules that no runtime can change, and that would compile many kernels on each."""
    with request.param as device:
        yield device


def counted(*shape, dtype=np.int32):
    source = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    return xp.asarray(source, copy=True), source


def on_device(key):
    items = key if isinstance(key, tuple) else (key,)
    return tuple(xp.asarray(item) if isinstance(item, np.ndarray) else item for item in items)


def get_and_set(x, source, key):
    expected = source[key]
    assert_same(x[on_device(key)], expected)
    values = (-1 - np.arange(expected.size)).reshape(expected.shape).astype(source.dtype)
    x[on_device(key)] = xp.asarray(values)
    source[key] = values
    assert_same(x, source)


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_keys(each_path, key):
    get_and_set(*counted(*SHAPE), key)


def test_broadcast_values(each_schedule):
    x, source = counted(*SHAPE)
    for key, value in [
        (s_[[1, 3, 1]], 7.9),
        (s_[[1, 3, 1]], np.arange(6)),
        (s_[[0, 2], :, 1], np.arange(2).reshape(1, 1, 2, 1)),
        (s_[ROWS], np.arange(6)),
        (s_[:, PLANE], np.arange(4)[:, None]),
        (s_[1:3, PLANE], -3),
        (s_[True, 1], 5),
        (s_[False], 6),
    ]:
        x[on_device(key)] = source[key] = value
        assert_same(x, source)


def test_through_views(each_path):
    base, source = counted(9, 6, 10)
    for key in (s_[[3, -1, 3], :, [0, 2, 0]], s_[:, PLANE], s_[..., [4, 4, 1]]):
        get_and_set(base[7:0:-2, :, ::2].mT, source[7:0:-2, :, ::2].mT, key)
        assert_same(base, source)


def test_many_axes(each_schedule):
    x, source = counted(3, 3, 3, 3, 3, 3)
    assert_same(x.T[:, :, [2, 0, 2]], source.T[:, :, [2, 0, 2]])
    x.T[:, :, [2, 0, 2]] = x
    source.T[:, :, [2, 0, 2]] = source.copy()
    assert_same(x, source)


@pytest.mark.parametrize(
    ("dtype", "index_dtype"),
    [(np.bool_, np.uint64), (np.int16, np.int8), (np.float64, np.uint8), (np.complex128, np.int16)],
)
def test_dtypes_and_offsets_beyond_the_index_dtype(each_schedule, dtype, index_dtype):
    x, source = counted(200, 300, dtype=dtype)
    index = np.array([127, 0, 100, -128 if np.iinfo(index_dtype).min else 5], index_dtype)
    get_and_set(x, source, index)
    assert_same(x[on_device((index, index))], source[index, index])


@pytest.mark.parametrize(
    ("shape", "axis", "count"),
    [
        ((50,), 0, 100_000),
        ((600_000,), 0, 70_000),
        ((3000, 40), 0, 4000),
        ((40, 3000), 1, 4000),
        ((3, 200, 50), 1, 700),
    ],
)
def test_the_last_write_wins(device, shape, axis, count):
    index = np.random.default_rng(0).integers(-shape[axis], shape[axis], count)
    get_and_set(*counted(*shape), (*[slice(None)] * axis, index))


def test_large_masks(device):
    mask = np.random.default_rng(0).random((700, 300)) < 0.6
    get_and_set(*counted(700, 300), mask)
    get_and_set(*counted(700, 300), mask[:, 0])


@pytest.mark.parametrize("shared", [False, True])
def test_sources_and_indices_that_overlap_the_target(each_path, shared):
    source = np.random.default_rng(0).permutation(5000)
    x = other = xp.asarray(source, copy=True)
    if shared and each_path._driver.info.shares_host_memory:
        memory = source.copy()
        x, other = xp.asarray(memory, copy=False), xp.asarray(memory, copy=False)
    before, expected = x + 0, source.copy()
    x[other] = other[::-1]
    source[source.copy()] = source[::-1].copy()
    assert_same(x, source)
    assert_same(before, expected)
    x[other >= 10] = other[:-10]
    source[source >= 10] = source[:-10].copy()
    assert_same(x, source)


def test_a_mask_that_is_the_target(each_path):
    source = np.arange(50) % 3 > 0
    x = xp.asarray(source, copy=True)
    x[x[::-1]] = False
    assert_same(x, source & ~source[::-1])


def test_results_are_copies(each_path):
    x, source = counted(3, 4)
    for key in ([0, 1, 2], xp.asarray(1), True):
        x[key][...] = -1
    assert_same(x, source)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (s_[[0, 4]], "index 4 is out of bounds for axis 0 with size 4"),
        (s_[[0], :, [1, -7]], "index -7 is out of bounds for axis 2 with size 6"),
        (s_[[9], :0], "index 9 is out"),
        (np.array([0, 2**64 - 1], np.uint64), f"index {2**64 - 1} is out"),
        (s_[[0, 1], [0, 1, 2]], "could not be broadcast"),
        (s_[PLANE], "does not match"),
        (s_[0, 0, PLANE], "too many"),
        (np.zeros(0, np.float32), "integer or boolean"),
        (s_[[0], 1.0], "type float"),
        (s_[..., [0], ...], "single ellipsis"),
    ],
)
def test_bad_keys_raise_and_change_nothing(each_path, key, message):
    x, source = counted(*SHAPE)
    with pytest.raises(IndexError, match=message):
        x[on_device(key)]
    with pytest.raises(IndexError, match=message):
        x[on_device(key)] = -1
    assert_same(x, source)


@pytest.mark.parametrize("key", [[0, 1], ROWS], ids=["integers", "mask"])
def test_bad_assignments_change_nothing(each_path, key):
    x, source = counted(4, 5)
    for shape in ((4, 5), (4,), (2, 1, 5)):
        with pytest.raises(ValueError, match="broadcast"):
            x[key] = xp.zeros(shape)
    with pytest.raises(OverflowError):
        x[key] = 2**40
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(x[0], (4, 5))[key] = 0
    assert_same(x, source)


def test_operands_on_another_device(each_schedule):
    x, index = xp.zeros(3), xp.asarray([0], device="host")
    with pytest.raises(ValueError, match="host"):
        x[index]
    with pytest.raises(ValueError, match="host"):
        x[[0]] = index


def test_masked_fills_fuse(each_schedule):
    x, source = counted(*SHAPE)
    rows, plane = xp.asarray(ROWS), xp.asarray(PLANE)
    before = xp.stats()
    x[x > 100] = 1
    x[rows, ...] = 2
    x[:, plane] = 3
    assert xp.stats() == before
    source[source > 100], source[ROWS], source[:, PLANE] = 1, 2, 3
    assert_same(x, source)


def test_a_few_elements_of_a_huge_view(each_schedule):
    x, source = counted(1 << 20)
    huge = xp.broadcast_to(x[::-2], (1 << 30, 1 << 19))
    assert_same(huge[[5, -1], [0, 7]], source[::-2][[0, 7]])


def test_take(each_path):
    x, source = counted(*SHAPE)
    for index in (np.array([3, -4, 3]), np.array([[1], [0]]), np.array(2), np.zeros(0, int)):
        for axis in (0, 1, -1):
            assert_same(xp.take(x, xp.asarray(index), axis=axis), np.take(source, index, axis))
    with pytest.raises(ValueError, match="needs an axis"):
        xp.take(x, xp.asarray([0]))
    with pytest.raises(IndexError, match="axis 1 with size 5"):
        xp.take(x, xp.asarray([5]), axis=1)
    with pytest.raises(IndexError, match="integer indices"):
        xp.take(x, xp.asarray(ROWS), axis=0)


def test_take_along_axis(each_path):
    x, source = counted(6, 5, 4)
    rng = np.random.default_rng(0)
    for shape, axis in [((9, 5, 6), 0), ((4, 2, 1), 1), ((1, 5, 5000), -1), ((4, 0, 6), 1)]:
        index = rng.integers(-4, 4, shape)
        ours = xp.take_along_axis(x.T, xp.asarray(index), axis=axis)
        assert_same(ours, np.take_along_axis(source.T, index, axis))
    index = rng.integers(-4, 4, (3, 5, 2))
    assert_same(
        xp.take_along_axis(x[:1], xp.asarray(index)), np.take_along_axis(source[:1], index, -1)
    )
    with pytest.raises(IndexError, match="broadcast"):
        xp.take_along_axis(x, xp.asarray(index))
    with pytest.raises(IndexError, match="index 4 is out"):
        xp.take_along_axis(x, xp.asarray([[[4]]]))
    with pytest.raises(ValueError, match="as many axes"):
        xp.take_along_axis(x, xp.asarray([0]))


def test_searchsorted_for_a_scalar(each_path):
    source = np.array([1, 2, 2, 255], np.uint8)
    for value in (2, 2.5, -1, 300):
        assert_same(
            xp.searchsorted(xp.asarray(source), value), np.asarray(source.searchsorted(value))
        )


@pytest.mark.parametrize("width", [2, 7])
def test_many_narrow_rows(shared_device, width):
    rng = np.random.default_rng(0)
    rows = rng.integers(-40_001, 40_001, 50_003)
    source = rng.random((40_001, width), np.float32)
    keys = [rows, (slice(None), np.array([1, 0, 1])), (rows[:, None], np.array([1, 1]))]
    for key in [*keys, (rows, slice(None, None, -1)), rows[:50_000].reshape(-1, 2) % 50]:
        x, expected = xp.asarray(source, copy=True), source.copy()
        np.testing.assert_array_equal(x[key], source[key])
        values = rng.random(source[key].shape, np.float32)
        x[key] = expected[key] = values
        np.testing.assert_array_equal(x, expected)


@pytest.mark.parametrize("share", [0.00002, 0.002, 0.998, 1])
def test_masks_that_are_nearly_uniform(shared_device, share):
    mask, source = np.random.default_rng(0).random(300_007) < share, np.arange(300_007, dtype="f4")
    np.testing.assert_array_equal(xp.asarray(source)[xp.asarray(mask)], source[mask])
    np.testing.assert_array_equal(xp.nonzero(xp.asarray(mask))[0], np.flatnonzero(mask))


@pytest.mark.parametrize("bad", [50, -51, 2**62])
def test_one_bad_position_among_many(each_schedule, bad):
    x, source = counted(50, 16)
    for place in (0, 40_000, 70_002):
        index = np.arange(70_003) % 100 - 50
        index[place] = bad
        for array in (x[:, 0], x):
            with pytest.raises(IndexError, match=f"index {bad} is out of bounds for axis 0"):
                array[xp.asarray(index)]
        with pytest.raises(IndexError, match=f"index {bad} is out"):
            xp.take_along_axis(x[:, 0], xp.asarray(index), axis=0)
    index[place] = -1
    assert_same(x[xp.asarray(index)], source[index])
    with pytest.raises(IndexError, match=f"index {2**64 - 1} is out"):
        xp.take(x[:, 0], xp.asarray(index.astype(np.uint64)))
    with pytest.raises(IndexError, match="with size 0"):
        xp.take(x[:0, 0], xp.asarray(index))


def test_masks_that_pick_long_rows(each_schedule):
    x, source = counted(60, 50, 300)
    rng = np.random.default_rng(0)
    first, both = rng.random(60) < 0.5, rng.random((60, 50)) < 0.5
    for key, value in [(first, -1), (both, np.arange(300)), (s_[:, both[0], ::-2], -2)]:
        earlier, expected = x + 0, source.copy()
        assert_same(x[on_device(key)], source[key])
        x[on_device(key)] = source[key] = value
        assert_same(x, source)
        assert_same(earlier, expected)
    x[x[:, 0, 0] < 0] = x[::-1][0]
    source[source[:, 0, 0] < 0] = source[-1].copy()
    assert_same(x, source)
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(x, x.shape)[first] = 0


def test_repeating_long_rows(each_schedule):
    x, source = counted(5, 70)
    for counts in ([2, 0, 0, 3, 1], [0] * 5, [1, 40_000, 0, 0, 1]):
        assert_same(xp.repeat(x, xp.asarray(counts), axis=0), source.repeat(counts, 0))
    for counts in ([1, 1, -1, 1, 1], [2**62] * 5):
        with pytest.raises(ValueError, match="must not be negative"):
            xp.repeat(x, xp.asarray(counts), axis=0)


def test_copying_a_large_numpy_array_into_place(each_schedule):
    x, source = counted(3, 300, 100)
    for key in (1, s_[...], s_[:, ::2], s_[1:]):
        for keeps_reader in (False, True):
            earlier, expected = x + 0 if keeps_reader else xp.asarray(source), source.copy()
            source[key] = new = source[key] + 1
            xp.copyto(x[key], new)
            new[...] = 0
            assert_same(x, source)
            assert_same(earlier, expected)
    with pytest.raises(ValueError, match="read-only"):
        xp.copyto(xp.broadcast_to(x, x.shape), source)
