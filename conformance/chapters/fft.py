"""The Fourier transform extension."""

import math
from typing import Any

import numpy as np

from conformance.checks import Chapter
from conformance.trial import FINITE, FLOATING, OMIT, Operand, Result, Trial, epsilon

CHAPTER = Chapter("fft", prefix="fft.")
check = CHAPTER.check

_FROM_REAL = ("rfft", "rfftn", "ihfft")
_TO_REAL = ("irfft", "irfftn", "hfft")


def _signal(t: Trial, max_size: int) -> Operand:
    kind = "f" if t.short_name in _FROM_REAL else "c"
    # One complex element would stand for a real signal of no length.
    min_side = 2 if t.short_name in _TO_REAL else 1
    return t.array(kind, fills=FINITE, min_dims=1, min_side=min_side, max_size=max_size)


def _norm(t: Trial) -> Any:
    return t.pick(OMIT, "ortho", "forward", "backward")


def _length(t: Trial, side: int) -> int:
    return t.pick(side, side + 1, 2 * side - 1, max(1, side // 2), t.extent(1, 2 * side))


def _expect(t: Trial, result: Result, x: Operand) -> None:
    function = getattr(np.fft, t.short_name)
    expected = result.reference(lambda a, **how: function(a * np.float64(1), **how))
    dtype = x.model.real.dtype if t.short_name in _TO_REAL else np.result_type(x.dtype, 1j)
    # A fast transform's error grows with the logarithm of its length, and is spread over all bins.
    scale = max(np.abs(expected).max(), np.abs(x.model).max() / x.model.size)
    atol = 4 * epsilon(dtype) * (2 + math.log2(expected.size)) * scale
    t.expect(result.value, expected, dtype, atol=atol)


@check("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
def one_axis(t: Trial) -> None:
    x = _signal(t, 2**17)
    axis = t.axis(x.ndim)
    n = t.pick(OMIT, None, _length(t, x.shape[axis]))
    _expect(t, t.call(x, n=n, axis=OMIT if axis == -1 else axis, norm=_norm(t)), x)


@check("fftn", "ifftn", "rfftn", "irfftn")
def many_axes(t: Trial) -> None:
    x = _signal(t, 10_007)
    axes = t.axes(x.ndim, min_count=1)
    sides = tuple(_length(t, x.shape[axis]) for axis in axes)
    options: Any = t.pick({}, {"axes": axes}, {"axes": axes, "s": sides})
    _expect(t, t.call(x, norm=_norm(t), **options), x)


@check("fftfreq", "rfftfreq")
def frequencies(t: Trial) -> None:
    n, spacing, dtype = t.extent(min_side=1), t.pick(OMIT, 0.1, 3.0), t.dtype("f")
    asked = t.pick(dtype, OMIT)
    result = t.call(n, d=spacing, dtype=asked, device=t.device)
    expected = getattr(np.fft, t.short_name)(n, 1.0 if spacing is OMIT else spacing)
    t.expect(result.value, expected, t.target.default_for("f") if asked is OMIT else dtype, ulps=4)


@check("fftshift", "ifftshift")
def shift(t: Trial) -> None:
    x = t.array(FLOATING, min_dims=1)
    t.call(x, axes=t.pick(OMIT, None, t.axis(x.ndim), t.axes(x.ndim, min_count=1))).matches()
