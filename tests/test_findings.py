"""Faults that long searches of random programs found, each cut down to its cause."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp


def assign(target, source):
    target[...] = source


def assign_by_indices(target, source):
    target[xp.arange(target.size)] = source


def assign_by_mask(target, source):
    target[xp.ones(target.shape, dtype=xp.bool)] = source


def copy_where(target, source):
    np.copyto(target, source, where=xp.ones(target.shape, dtype=xp.bool))


# NumPy copies one axis in place, in a direction that is right only if the two steps are equal.
OVERLAPS = [(np.s_[0:63:2], np.s_[19:51]), (np.s_[19:51], np.s_[0:63:2])]


@pytest.mark.parametrize("target, source", OVERLAPS)
@pytest.mark.parametrize(
    "write", [assign, assign_by_indices, assign_by_mask, copy_where, xp.copyto]
)
def test_a_write_reads_an_overlapping_source_of_another_step_first(device, write, target, source):
    x, expected = xp.arange(65), np.arange(65)
    write(x[target], x[source])
    expected[target] = expected[source].copy()
    assert_array_equal(xp.asnumpy(x), expected)


@pytest.mark.parametrize("target, source", OVERLAPS)
@pytest.mark.parametrize("to_numpy", [True, False])
def test_copyto_between_an_array_and_its_numpy_view(shared_device, to_numpy, target, source):
    x, expected = xp.arange(65), np.arange(65)
    view = np.from_dlpack(x)
    xp.copyto(*((view[target], x[source]) if to_numpy else (x[target], view[source])))
    expected[target] = expected[source].copy()
    assert_array_equal(view, expected)


@pytest.mark.parametrize("pending", [False, True])
@pytest.mark.parametrize("view", [lambda x: x[::-1, ::-1], lambda x: x.T], ids=["flip", "T"])
def test_a_whole_array_is_written_into_a_rearranged_view_of_itself(device, view, pending):
    values = np.arange(33 * 33).reshape(33, 33)
    x = xp.asarray(values - 1) + 1 if pending else xp.asarray(values, copy=True)
    view(x)[...] = x
    assert_array_equal(xp.asnumpy(x), view(values))


@pytest.mark.parametrize("byte", [2, 255])
def test_any_byte_but_zero_is_true(shared_device, byte):
    picks = np.arange(600) % 3 == 0
    odd = xp.asarray((picks * np.uint8(byte)).view(bool))
    rows = xp.asarray(np.zeros((600, 256)))
    rows[odd] = 7
    assert_array_equal(xp.asnumpy(rows[:, -1]), 7 * picks)
    plain = np.arange(600) % 5 == 0
    for signal, taps in ((odd, xp.asarray(plain[:2])), (xp.asarray(plain), odd[:2])):
        expected = np.convolve(picks if signal is odd else plain, [True, False])
        assert_array_equal(xp.asnumpy(xp.convolve(signal, taps)), expected)


def test_the_start_of_a_huge_pending_array_is_an_index(each_schedule):
    assert xp.asarray([5, 6, 7, 8])[xp.arange(10**12)[:3]].tolist() == [5, 6, 7]


@pytest.mark.parametrize("function", [xp.fft.fftfreq, xp.fft.rfftfreq])
def test_frequencies_take_their_length_by_position(device, function):
    with pytest.raises(TypeError, match="positional"):
        function(n=3)
