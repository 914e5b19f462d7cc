"""NumPy's `pad`. Each mode fills the end of a line, and the start through a reversed view."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arrayapi_gpu._arguments import as_choice, as_count, as_real, complaint, host_array
from arrayapi_gpu._array import GPUArray, equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._layout import as_axis, as_shape
from arrayapi_gpu._namespace import creation, elementwise, statistical
from arrayapi_gpu._namespace.manipulation import moveaxis
from arrayapi_gpu._namespace.medians import median
from arrayapi_gpu._routines import borders


def _constant(line: GPUArray, known: int, value: complex) -> None:
    line[..., known:] = value


def _edge(line: GPUArray, known: int, _: None) -> None:
    line[..., known:] = line[..., known - 1 : known]


def _linear_ramp(line: GPUArray, known: int, end: complex) -> None:
    width = line.shape[-1] - known
    step = (line[..., known - 1 : known] - (end + 0.0)) / width
    ramp = creation.arange(width - 1, -1, -1, device=line.device) * step + end
    line[..., known:] = elementwise.floor(ramp) if line.dtype.kind in "iu" else ramp


def _statistic(
    function: Callable[..., GPUArray], line: GPUArray, known: int, length: int | None
) -> None:
    if length is not None and as_real(length, "stat_length") < 0:
        raise ValueError(f"stat_length must not be negative, got {length}")
    first = 0 if length is None else max(known - round(length), 0)
    value = function(line[..., first:known], axis=-1, keepdims=True)
    line[..., known:] = elementwise.round(value) if line.dtype.kind in "iu" else value


def _wrap(line: GPUArray, known: int, _: None) -> None:
    # Every copy is whole periods, so the next can be twice as long.
    while count := min(known, line.shape[-1] - known):
        line[..., known : known + count] = line[..., :count]
        known += count


def _mirror(skipped: int, line: GPUArray, known: int, parity: str) -> None:
    if known == 1:
        return _edge(line, known, None)
    while count := min(known - skipped, line.shape[-1] - known):
        image = line[..., known - skipped - count : known - skipped][..., ::-1]
        if parity == "odd":
            image = 2 * line[..., known - 1 : known] - image
        line[..., known : known + count] = image
        known += count
    return None


class _Mode(NamedTuple):
    # Fills a line's last axis beyond its known elements, given the option's value for that side.
    fill: Callable[[GPUArray, int, Any], None]
    option: str | None = None
    default: Any = None


_MODES = {
    "constant": _Mode(_constant, "constant_values", 0),
    "edge": _Mode(_edge),
    "empty": _Mode(_constant, None, 0),
    "linear_ramp": _Mode(_linear_ramp, "end_values", 0),
    "maximum": _Mode(partial(_statistic, statistical.max), "stat_length"),
    "mean": _Mode(partial(_statistic, statistical.mean), "stat_length"),
    "median": _Mode(partial(_statistic, median), "stat_length"),
    "minimum": _Mode(partial(_statistic, statistical.min), "stat_length"),
    "reflect": _Mode(partial(_mirror, 1), "reflect_type", "even"),
    "symmetric": _Mode(partial(_mirror, 0), "reflect_type", "even"),
    "wrap": _Mode(_wrap),
}
_NUMERIC = ("constant_values", "end_values", "pad_width")
_PLAIN = (bool, int, float, complex, str, type(None))


@shortcut(equivalents.pad)
def pad(
    array: GPUArray,
    pad_width: ArrayLike | Mapping[int, int | tuple[int, int]],
    mode: str = "constant",
    *,
    constant_values: ArrayLike | None = None,
    end_values: ArrayLike | None = None,
    stat_length: ArrayLike | None = None,
    reflect_type: Literal["even", "odd"] | None = None,
) -> GPUArray:
    """Add elements before and after each axis, in any of NumPy's named modes.

    Widths and options are one value, a pair for before and after, or a pair for each axis.
    """
    x = wrap(tensor_of(array))
    fill, option, setting = _MODES[as_choice(mode, _MODES, "mode")]
    for name, value in (
        ("constant_values", constant_values),
        ("end_values", end_values),
        ("stat_length", stat_length),
        ("reflect_type", reflect_type),
    ):
        if value is not None:
            if name != option:
                raise ValueError(f"pad: mode {mode!r} takes no {name}")
            setting = value
    if option == "reflect_type":
        as_choice(setting, ("even", "odd"), option)
    widths, settings = _widths(pad_width, x.ndim), _pairs(setting, x.ndim, str(option))
    inside = [slice(before, before + n) for (before, _), n in zip(widths, x.shape, strict=True)]
    shape = as_shape([n + sum(pair) for pair, n in zip(widths, x.shape, strict=True)])
    result = creation.empty(shape, dtype=x.dtype, device=x.device)
    result[*inside, ...] = x
    is_plain = mode in borders.MODES and type(setting) in _PLAIN and setting != "odd"
    if is_plain and borders.are_thin(x._tensor, widths):
        borders.fill(result._tensor, widths, mode, settings[0][0] if fill is _constant else 0)
        return result
    for axis, ((before, after), known) in enumerate(zip(widths, x.shape, strict=True)):
        if known == 0 and before + after and fill is not _constant:
            raise ValueError(f"pad: mode {mode!r} cannot extend axis {axis}, which is empty")
        lines = moveaxis(result[..., *inside[axis + 1 :]], axis, -1)
        if before:
            fill(lines[..., : before + known][..., ::-1], known, settings[axis][0])
        if after:
            fill(lines[..., before:], known, settings[axis][1])
    return result


def _pairs(values: Any, ndim: int, name: str) -> list[list[Any]]:
    if type(values) is int or (name not in _NUMERIC and type(values) in _PLAIN):
        return [[values, values]] * ndim
    array = host_array(values)
    if name in _NUMERIC and array.dtype.kind not in "biufc":
        raise TypeError(complaint(values, name, "numbers"))
    try:
        pairs: list[list[Any]] = np.broadcast_to(array, (ndim, 2)).tolist()
    except ValueError:
        wanted = f"a value, a pair, or a pair for each of {ndim} axes"
        raise ValueError(complaint(values, name, wanted)) from None
    return pairs


def _widths(pad_width: Any, ndim: int) -> list[list[int]]:
    if isinstance(pad_width, Mapping):
        by_axis = {as_axis(axis, ndim): width for axis, width in pad_width.items()}
        widths = [_pairs(by_axis.get(axis, 0), 1, "pad_width")[0] for axis in range(ndim)]
    else:
        widths = _pairs(pad_width, ndim, "pad_width")
    return [[as_count(width, "pad_width") for width in pair] for pair in widths]
