"""Small transforms that reach every path of the FFT kernels."""

import numpy as np

import arrayapi_gpu as xp


def _check(name, shape, dtype, **options):
    parts = np.random.default_rng(0).standard_normal((2, *shape))
    data = (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)
    result = getattr(xp.fft, name)(xp.asarray(data), **options)
    expected = getattr(np.fft, name)(data, **options)
    tolerance = 8 * np.finfo(dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(xp.asnumpy(result), expected, rtol=0, atol=tolerance, strict=True)


def case_every_butterfly():
    for length in (1, 32, 210, 143):
        _check("fft", (3, length), np.complex64)


def case_full_tiles():
    _check("fft", (257, 8), np.complex64)
    _check("fft", (2048,), np.complex64)
    _check("ifft", (1024,), np.complex128)


def case_two_passes():
    _check("ifft", (2160,), np.complex64)
    _check("rfft", (520, 3), np.float64, axis=0)


def case_real_and_padded():
    _check("rfft", (2, 9, 3), np.float32, n=12, axis=1)
    _check("irfft", (2, 4, 3), np.complex64, n=10, axis=1)


def case_bluestein():
    _check("fft", (2, 17), np.complex128)
    _check("irfft", (5, 3), np.complex64, n=263, axis=0)
