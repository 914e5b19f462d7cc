"""The `fft` extension, against NumPy in a higher precision."""

import tracemalloc

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu._routines import fft_lanes

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]
REAL_INPUT = {"rfft", "ihfft", "rfftn"}
REAL_OUTPUT = {"irfft", "hfft", "irfftn"}
# Every butterfly, each side of the limits of one pass, three passes, and large primes.
LENGTHS = [*range(1, 36), 49, 121, 169, 512, 513, 1001, 1024, 1025, 1458, 2048, 2049, 2187]
LENGTHS += [4096, 30030, 65537, 2**19, 3 * 7**6]


def sample(name, shape, real=np.float32):
    parts = np.random.default_rng(0).standard_normal((2, *shape)).astype(real)
    return parts[0] if name in REAL_INPUT else parts[0] + 1j * parts[1]


def check(name, data, view=lambda x: x, **options):
    """The error, in the 2-norm, is a few roundings. NumPy itself has 4.4 at length 65537."""
    x = view(xp.asarray(data))
    result = getattr(xp.fft, name)(x, **options)
    precise = view(data).astype(np.result_type(data, np.longdouble))
    expected = getattr(np.fft, name)(precise, **options)
    dtype = data.real.dtype if name in REAL_OUTPUT else np.result_type(data, 1j)
    assert (result.shape, result.dtype, result.device) == (expected.shape, dtype, x.device)
    error = np.linalg.norm((xp.asnumpy(result) - expected).ravel())
    assert error <= 5 * np.finfo(dtype).eps * np.linalg.norm(expected.ravel()), (x.shape, options)


@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_lengths(each_schedule, real):
    for length in LENGTHS:
        check("fft", sample("fft", (3 if length < 5000 else 1, length), real))


def test_every_device(every_device):
    for name in ONE_AXIS:
        for length in (2, 17, 360, 2310, 4099):
            check(name, sample(name, (3, length)))
            check(name, sample(name, (length, 3)), axis=0)


@pytest.fixture
def in_lanes(monkeypatch):
    """Have a CPU's kernels transform small arrays too."""
    monkeypatch.setattr(fft_lanes, "_MIN_ELEMENTS", 1)


def test_lines_in_lanes(best_device, in_lanes):
    for length in (2, 6, 7, 15, 18, 90, 286, 1001):
        for name in ("fft", "ifft", "rfft", "irfft"):
            check(name, sample(name, (19, length)), n=length, norm="ortho")
            check(name, sample(name, (2, length, 75)), n=length, axis=1)


def test_lanes_on_every_runtime(shared_device, in_lanes):
    for name in ("ifft", "rfft", "irfft"):
        check(name, sample(name, (7, 360), np.float64))
    check("fft", sample("fft", (360, 39), np.float64), axis=0)


def test_lanes_with_padding_cutting_and_few_columns(best_device, in_lanes):
    for name in ("fft", "rfft", "irfft"):
        for shape in [(11, 20), (3, 20, 2), (3, 20, 9)]:
            for n in (8, 9, 50):
                check(name, sample(name, shape), n=n, axis=1)
        check(name, sample(name, (14, 21)), lambda x: x[1:, ::-1].T)


def test_long_lines_in_lanes(best_device):
    launched = xp.stats().kernels_launched
    for name in ("fft", "ifft", "rfft", "irfft"):
        for shape in [(9, 16384), (3, 3**10), (1, 2 * 7**6)]:
            check(name, sample(name, shape), n=shape[1])
        check(name, sample(name, (30000, 5)), n=30000, axis=0)
    check("ifft", sample("ifft", (90000,), np.float64))
    assert xp.stats().kernels_launched >= launched + 16


def test_lanes_keep_to_their_own_numbers(best_device, in_lanes):
    for n in (8, 9):
        data = np.ones((9, n // 2 + 1), np.complex64)
        data.imag[:, 0], data[4, 1] = np.inf, np.nan
        expected = np.where(np.arange(9)[:, None] == 4, np.nan, np.eye(n)[0])
        np.testing.assert_allclose(xp.fft.irfft(xp.asarray(data), n=n), expected, atol=1e-6)


def test_many_lines_of_an_awkward_length(shared_device):
    check("irfft", sample("irfft", (1001, 138)))
    data = sample("fft", (17, 3, 6001))
    check("fft", data, axis=0)
    data[..., -1] = np.inf
    assert xp.isnan(xp.fft.fft(xp.asarray(data), axis=0)[1, 0, -1])


def test_a_long_prime_length_without_float64(single_device):
    check("ifft", sample("ifft", (1_048_583,)))


@pytest.mark.parametrize("name", ONE_AXIS)
def test_axes_lengths_and_norms(device, name):
    data = sample(name, (6, 19, 8), np.float64)
    for axis in (0, 1, -1):
        for n, norm in [(None, "ortho"), (1, "forward"), (5, "forward"), (34, "backward")]:
            check(name, data, n=n, axis=axis, norm=norm)
    check(name, data, n=1200, axis=1, norm="ortho")


@pytest.mark.parametrize("name", MANY_AXES)
def test_many_axes(device, name):
    data = sample(name, (6, 19, 8))
    check(name, data)
    check(name, data, axes=(2, 0), norm="ortho")
    check(name, data, s=(-1, 9), axes=(-1, 1), norm="forward")
    check(name, data, s=[7, 4, 11], axes=[0, 1, 2])


def test_irfftn_of_minus_one_uses_the_whole_axis(device):
    x = xp.asarray(sample("irfftn", (3, 5)))
    assert xp.all(xp.fft.irfftn(x, s=(-1, -1), axes=(0, 1)) == xp.fft.irfftn(x))


@pytest.mark.parametrize(
    "view", [lambda x: x.T, lambda x: x[::-1, ::-2], lambda x: x[2:], lambda x: x[:2]]
)
def test_views(each_schedule, view):
    for name in ("fft", "rfft"):
        check(name, sample(name, (5, 12)), view)


def test_many_short_rows(each_schedule):
    check("fft", sample("fft", (1031, 3)))
    check("irfft", sample("irfft", (5, 9, 517)), axis=1)


def test_other_dtypes(device):
    for name, dtype in [("fft", "?"), ("rfft", "i1"), ("hfft", "u8"), ("irfft", "f4")]:
        data = np.array([1, 0, 3, 2, 0], dtype)
        result, expected = getattr(xp.fft, name)(xp.asarray(data)), getattr(np.fft, name)(data)
        assert result.dtype == expected.dtype
        np.testing.assert_allclose(result, expected, atol=8 * np.finfo(expected.dtype).eps)


def test_single_precision_needs_no_double_temporaries(shared_device):
    data = sample("fft", (256, 256))
    x = xp.asarray(data)
    tracemalloc.start()
    try:
        xp.fft.fft(x)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2 * data.nbytes


def test_defaults_without_float64(single_device):
    assert xp.fft.fft(xp.arange(4)).dtype == xp.complex64
    np.testing.assert_allclose(xp.fft.fftfreq(7), np.fft.fftfreq(7).astype("f4"), 2e-7, strict=True)
    with pytest.raises(TypeError, match="has no float64"):
        xp.fft.rfftfreq(4, dtype=xp.float64)


def test_empty(device):
    assert xp.fft.rfft(xp.ones((0, 6))).shape == (0, 4)
    assert xp.asnumpy(xp.fft.irfft(xp.ones((1, 0)), n=3)).tolist() == [[0, 0, 0]]
    assert complex(xp.fft.fftn(xp.asarray(2.0))) == 2


def test_irfft_ignores_the_imaginary_parts_of_its_real_terms(device):
    for n in (4, 34):
        data = np.ones(n // 2 + 1, np.complex64)
        data.imag[[0, -1]] = 1e30
        np.testing.assert_allclose(xp.fft.irfft(xp.asarray(data)), np.eye(n)[0], atol=1e-6)


def test_nan_stays_in_its_row(device):
    data = sample("rfft", (3, 17))
    data[1, 4] = np.nan
    found = np.isnan(xp.asnumpy(xp.fft.rfft(xp.asarray(data))))
    assert found.tolist() == [[row == 1] * 9 for row in range(3)]


def test_input_and_result_stay_apart_and_lazy(each_schedule):
    x = xp.asarray(np.ones(1, np.complex64))
    result = xp.fft.fft(x)
    launched = xp.stats().kernels_launched
    x += 1
    result += 2
    assert xp.stats().kernels_launched == launched
    assert (complex(x[0]), complex(result[0])) == (2, 3)


def test_nothing_is_copied_to_the_host(each_schedule):
    x, before = xp.asarray(sample("rfftn", (37, 64))), xp.stats()
    xp.synchronize(xp.fft.irfftn(xp.fft.rfftn(x)))
    after = xp.stats()
    assert after.bytes_to_host == before.bytes_to_host
    assert after.host_routines == before.host_routines


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies(device, name):
    for n in (1, 8, 9):
        with xp.Device("host"):
            result = getattr(xp.fft, name)(n, d=0.3, device=device)
        assert result.device == device
        np.testing.assert_array_equal(result, getattr(np.fft, name)(n, 0.3), strict=True)
    assert getattr(xp.fft, name)(4, dtype=xp.float32).dtype == xp.float32


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts(device, name):
    data = np.arange(35.0).reshape(5, 7)
    for axes in (None, -1, [0]):
        result = getattr(xp.fft, name)(xp.asarray(data), axes=axes)
        np.testing.assert_array_equal(result, getattr(np.fft, name)(data, axes), strict=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: xp.fft.fft(x, n=0), ValueError, "at least 1 point"),
        (lambda x: xp.fft.fft(x[:0], axis=0), ValueError, "at least 1 point"),
        (lambda x: xp.fft.irfft(x[:, :1]), ValueError, "at least 1 point"),
        (lambda x: xp.fft.fft(x, n=2.0), TypeError, "integer"),
        (lambda x: xp.fft.fft(x, n=2**62), ValueError, "too big"),
        (lambda x: xp.fft.fft(x, axis=2), np.exceptions.AxisError, "out of bounds"),
        (lambda x: xp.fft.hfft(x, norm="none"), ValueError, "norm must be"),
        (lambda x: xp.fft.rfft(x * 1j), TypeError, "real input"),
        (lambda x: xp.fft.fftn(x, s=(2,), axes=(0, 1)), ValueError, "same length"),
        (lambda x: xp.fft.rfftn(x, axes=()), ValueError, "at least one axis"),
        (lambda x: xp.fft.fftfreq(-1), ValueError, "at least 1 point"),
        (lambda x: xp.fft.fftfreq(4, dtype=xp.int32), ValueError, "real floating"),
    ],
)
def test_bad_input(device, call, error, message):
    with pytest.raises(error, match=message):
        call(xp.ones((2, 3)))
