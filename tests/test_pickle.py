"""Pickles of arrays: what they keep, and where they land."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp


def stored(version, device, elements):
    """Write the documented format by hand: a call of a named function on three fields."""
    fields = pickle.dumps((version, device, elements), protocol=0)[:-1]
    return b"carrayapi_gpu._array.array\nunpickle\n" + fields + b"R."


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_round_trip(device, protocol):
    x = xp.asarray(np.arange(6, dtype=np.complex64).reshape(2, 3))
    for original in (x, x.T, x[1, 2], x[:0], x == 2, xp.broadcast_to(x[0], (2, 3))):
        with xp.Device("host"):
            copy = pickle.loads(pickle.dumps(original, protocol))
        assert copy.device is device
        assert_array_equal(copy, original, strict=True)
        copy[...] = 1
    assert_array_equal(x, np.arange(6).reshape(2, 3))


def test_a_view_is_stored_without_the_rest_of_its_array(device):
    assert len(pickle.dumps(xp.asarray(np.zeros(10_000))[:2])) < 400


def test_elements_can_travel_out_of_band(device):
    buffers = []
    header = pickle.dumps(xp.asarray(np.arange(1000)), 5, buffer_callback=buffers.append)
    assert len(header) < 400
    copy = pickle.loads(header, buffers=[bytes(each) for each in buffers])
    copy += 1
    assert_array_equal(copy, np.arange(1, 1001))


@pytest.mark.parametrize("absent", ["opencl:99", "unknown_backend:0"])
def test_an_absent_device_gives_way_to_the_current_one(device, absent):
    x = pickle.loads(stored(1, absent, np.array([1, 256], ">i4")))
    assert (x.device, x.dtype, x.tolist()) == (device, xp.int32, [1, 256])


def test_float64_is_never_narrowed(single_device):
    for name in ("opencl:99", str(single_device)):
        x = pickle.loads(stored(1, name, np.array([0.1])))
        assert (str(x.device), x.tolist()) == ("host", [0.1])


def test_a_later_format_is_refused():
    with pytest.raises(ValueError, match="format 2"):
        pickle.loads(stored(2, "host", None))


@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_large_views_as_lists_bytes_and_pickles(shared_device, dtype):
    source = (np.arange(700 * 600) % 251).astype(dtype).reshape(700, 600)
    x = xp.asarray(source, copy=True)
    for view in (lambda a: a, lambda a: a.T, lambda a: a[::-1, 1::2], lambda a: (a + 1)[300:]):
        assert view(x).tolist() == view(source).tolist()
        for order in "CF":
            assert view(x).tobytes(order) == view(source).tobytes(order)
        pickles = [pickle.dumps(view(x), protocol) for protocol in (4, 5)]
        expected = view(source).copy()
        x += 1
        source += 1
        for copy in map(pickle.loads, pickles):
            assert_array_equal(copy, expected, strict=True)
            copy[...] = 0
    assert_array_equal(x, source)


def test_buffers_sent_out_of_band_keep_the_values_of_that_moment(each_schedule):
    x, buffers = xp.asarray(np.ones(400_000)), []
    data = pickle.dumps(x, 5, buffer_callback=buffers.append)
    x[1:] = 2
    xp.synchronize(x)
    assert_array_equal(pickle.loads(data, buffers=buffers), np.ones(400_000), strict=True)
