"""Assertions on the arrays of any namespace. They raise even under ``python -O``."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._namespace.transfers import asnumpy


def to_numpy(x: Any, /) -> NDArray[Any]:
    """Return a NumPy copy of an array of any namespace, on any device."""
    if isinstance(x, GPUArray | np.ndarray) or not hasattr(x, "__dlpack__"):
        return asnumpy(x)
    return np.array(np.from_dlpack(x, device="cpu"))


def _assert_same(what: str, actual: Any, expected: Any) -> None:
    if actual != expected:
        raise AssertionError(f"the {what} is {actual}, expected {expected}")


def assert_dtype(x: Any, dtype: Any, /) -> None:
    """Assert that `x` has `dtype`, a dtype of its own namespace."""
    _assert_same("dtype", x.dtype, dtype)


def assert_shape(x: Any, shape: tuple[int, ...], /) -> None:
    """Assert that `x` has `shape`."""
    _assert_same("shape", tuple(x.shape), tuple(shape))


def assert_device(x: Any, device: Any, /) -> None:
    """Assert that `x` is on `device`: a device of its own namespace, or ``str`` of one."""
    _assert_same("device", str(x.device) if isinstance(device, str) else x.device, device)


def assert_equal(actual: Any, expected: Any, /, *, signed_zeros: bool = False) -> None:
    """Assert that two arrays have the same shape, dtype and values. NaN equals NaN.

    They may be of different namespaces and devices. With `signed_zeros`, -0 differs from +0.
    """
    assert_close(actual, expected, ulps=0, signed_zeros=signed_zeros)


def assert_close(
    actual: Any,
    expected: Any,
    /,
    *,
    ulps: float = 4,
    atol: ArrayLike = 0,
    signed_zeros: bool = False,
) -> None:
    """Assert that two arrays have the same shape and dtype, and nearly the same values.

    A finite element may be off by `atol`, which broadcasts, plus `ulps` units in the last place of
    the expected one (of its larger part, if complex). Integers, infinities and NaNs must match.
    With `signed_zeros`, so must the signs of parts that are zero in both.
    """
    got, wanted = to_numpy(actual), to_numpy(expected)
    assert_shape(got, wanted.shape)
    assert_dtype(got, wanted.dtype)
    if wanted.dtype.kind in "fc":
        with np.errstate(all="ignore"):
            right = _near(got, wanted, ulps, np.asarray(atol), signed_zeros)
    else:
        right = got == wanted
    if not right.all():
        wrong = np.argwhere(np.atleast_1d(~right))
        lines = [f"{len(wrong)} of {wanted.size} elements differ"]
        for index in wrong[:3, : wanted.ndim].tolist():
            lines.append(f"at {index}: {got[*index]!s}, expected {wanted[*index]!s}")
        raise AssertionError("; ".join(lines))


def _near(
    got: NDArray[Any], wanted: NDArray[Any], ulps: float, atol: NDArray[Any], signed_zeros: bool
) -> NDArray[np.bool]:
    parts = (np.real, np.imag) if wanted.dtype.kind == "c" else (np.real,)
    size = np.max([np.nan_to_num(np.abs(part(wanted)), posinf=0) for part in parts], axis=0)
    # The spacing above the largest number is infinite.
    size = np.minimum(size, np.nextafter(np.finfo(size.dtype).max, 0))
    allowed = ulps * np.spacing(size).astype(np.float64) + atol
    right = np.ones(wanted.shape, bool)
    for part in parts:
        a, b = part(got), part(wanted)
        close = np.isfinite(a) & np.isfinite(b) & (np.abs(a - b) <= allowed)
        right &= (a == b) | (np.isnan(a) & np.isnan(b)) | close
        if signed_zeros:
            right &= (a != 0) | (b != 0) | (np.signbit(a) == np.signbit(b))
    return right
