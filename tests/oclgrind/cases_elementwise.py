"""Small runs of the helper functions in `_codegen/cl`, for Oclgrind."""

import numpy as np

import arrayapi_gpu as xp

UNARY = ["sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sign", "abs"]
UNARY += [
    f"{inverse}{name}{hyperbolic}"
    for name in ("sin", "cos", "tan")
    for inverse in ("", "a")
    for hyperbolic in ("", "h")
]


def _check(names, *columns, rtol=0.0):
    arrays = [xp.asarray(each) for each in columns]
    results = [getattr(xp, name)(*arrays) for name in names]
    xp.synchronize(*results)
    for name, result in zip(names, results, strict=True):
        with np.errstate(all="ignore"):
            want = getattr(np, name)(*columns)
        np.testing.assert_allclose(xp.asnumpy(result), want, rtol=rtol, err_msg=name)


def case_complex_functions():
    z = np.complex64([0.5 + 0.25j, -2 + 3j, 30 - 1j, -1.5 - 0.5j, 3 + 0j])
    _check(UNARY, z, rtol=1e-5)
    _check(["divide", "multiply", "pow"], z, z[::-1] / 3, rtol=1e-4)


def case_real_division():
    a, b = np.float32([[1, -7.5, 3e38, 1e-40, 5], [0.1, 2, 7e-30, -3e-42, 0]])
    _check(["remainder", "floor_divide"], a, b)
    _check(["logaddexp"], a, b, rtol=1e-6)


def case_integer_functions():
    a, b = np.int32([[-(2**31), 7, -7, 5, 3], [1, 0, 2, 32, 40]])
    _check(["floor_divide", "remainder", "pow", "bitwise_left_shift", "bitwise_right_shift"], a, b)
    _check(["floor_divide", "remainder"], a, -b)
