"""Small formulas that between them take every path of the gpu schedule's large kernels."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu._codegen import GpuSchedule
from arrayapi_gpu._graph import executor
from arrayapi_gpu._routines import matmul_kernels
from arrayapi_gpu._routines.matmul_kernels import Tiling


@contextmanager
def small_counts_as_large():
    executor._prepare.cache_clear()
    with patch.object(GpuSchedule, "grain", 16):
        yield
    executor._prepare.cache_clear()


def _add_in_place(lib, x):
    x[1:, 4:] += 1
    return x


def _centre_in_place(lib, x):
    x[1:] -= lib.max(x[1:], axis=1, keepdims=True)
    return x


def _write_transposed(lib, x):
    x[1].T[...] += x[0] * x[2] + x[3]
    return x


# Each has the shape and dtype of its input. Rows of an odd length are aligned in every way.
CASES = {
    "bytes": ((1003,), "uint8", lambda lib, x: x * 3 + 1),
    "odd_rows": ((9, 263), "int16", lambda lib, x: x[:, 1:] * x[:, :1] + x[0, :-1]),
    "mixed_widths": ((1001,), "float32", lambda lib, x: (x > 3) & (lib.arange(1001) < 900)),
    "complex": ((5, 131), "complex64", lambda lib, x: x * x[1]),
    "in_place": ((6, 139), "int32", _add_in_place),
    "rolled": ((7, 133), "int32", lambda lib, x: lib.roll(x, (2, -5), axis=(0, 1)) + x),
    "six_axes": ((3, 2, 3, 5, 2, 7), "int32", lambda lib, x: x[:, ::-1, :, ::-1, :, ::-1] + x),
    "transposed": ((2, 37, 37), "float32", lambda lib, x: x + x.mT * x[:, :, :1]),
    "flat_transposed": ((301, 3), "complex64", lambda lib, x: x.T + 1),
    "stored_transposed": ((4, 35, 35), "int8", _write_transposed),
    "long_sum": ((9001,), "float32", lambda lib, x: lib.sum(x[1:]) + lib.sum(x)),
    "long_rows": ((3, 2001), "int8", lambda lib, x: lib.argmax(x, axis=1)),
    "short_rows": ((70, 21), "complex64", lambda lib, x: lib.sum(x, axis=1)),
    "tiny_rows": ((300, 8), "int16", lambda lib, x: lib.min(x, axis=1)),
    "rows_in_place": ((12, 135), "int32", _centre_in_place),
    "columns": ((1001, 3), "int32", lambda lib, x: lib.sum(x, axis=0)),
    "middle_axis": ((3, 150, 5), "float32", lambda lib, x: lib.argmin(x, axis=1)),
    "outer_axes": ((30, 3, 40), "int32", lambda lib, x: lib.sum(x, axis=(0, 2))),
    "nested": ((37, 300), "int32", lambda lib, x: lib.sum(lib.max(x, axis=1))),
}


def check(name):
    shape, dtype, formula = CASES[name]
    real, imaginary = np.random.default_rng(shape).integers(0, 100, (2, *shape))
    data = (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)
    with small_counts_as_large():
        assert_array_equal(xp.asnumpy(formula(xp, xp.asarray(data))), formula(np, data), name)


# Square, tall and wide ones, and one for a device that allows only small work-groups.
TILINGS = [Tiling(16, 16, 8, 8), Tiling(16, 8, 8, 2), Tiling(8, 16, 2, 8), Tiling(2, 2, 8, 4)]


def check_matmul(tiling):
    rows, columns = tiling.down * tiling.rows + 5, tiling.across * tiling.columns - 3
    rng = np.random.default_rng(tiling)
    a, b = (rng.integers(-9, 9, (19, n)).astype("float32") for n in (rows, columns))
    with patch.object(matmul_kernels, "choose_tiling", lambda *_: tiling):
        if rows > columns + 8:
            got = xp.asarray(a.T) @ xp.asarray(b.T).T
        else:
            got = xp.asarray(a).T @ xp.asarray(b)
    assert_array_equal(got, a.T @ b)
