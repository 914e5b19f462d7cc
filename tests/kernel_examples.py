"""Checks of the four example kernels, small enough for the host and for a simulator."""

import numpy as np

import arrayapi_gpu as xp
from benchmarks.kernels_cases import CASES
from examples import diffusion, histogram, mandelbrot, tiled_matmul


def check_mandelbrot():
    expected = np.minimum(CASES["mandelbrot"](20).expected(), 30)
    np.testing.assert_array_equal(xp.asnumpy(mandelbrot.mandelbrot(15, 20, 30)), expected)


def check_tiled_matmul():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-9, 9, shape).astype(np.float32) for shape in ((5, 18), (18, 17)))
    product = tiled_matmul.matmul(xp.asarray(a), xp.asarray(b))
    np.testing.assert_array_equal(xp.asnumpy(product), a @ b, strict=True)


def check_histogram():
    values = np.append(np.random.default_rng(0).normal(4, 3, 700), np.nan).astype(np.float32)
    counts = histogram.histogram(xp.asarray(values), 16, 0, 8)
    np.testing.assert_array_equal(xp.asnumpy(counts), np.histogram(values, 16, (0, 8))[0])


def check_diffusion():
    expected = plate = np.random.default_rng(0).random((7, 9), np.float32)
    for _ in range(3):
        u = np.pad(expected, 1, "edge")
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        expected = expected + diffusion.RATE * (around - 4 * expected)
    np.testing.assert_array_equal(xp.asnumpy(diffusion.solve(xp.asarray(plate), 3)), expected)


CHECKS = [check_mandelbrot, check_tiled_matmul, check_histogram, check_diffusion]
