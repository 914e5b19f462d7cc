"""NumPy's `einsum`: reading its subscripts, and checking them against the operands."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import as_choice, as_int, complaint
from arrayapi_gpu._array import GPUArray, routine_equivalents, shortcut, tensor_of, wrap
from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import in_dtype
from arrayapi_gpu._layout import Shape, as_shape
from arrayapi_gpu._namespace.output import deliver
from arrayapi_gpu._routines.contraction import Labels, contract

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_TERM = re.compile(r"([A-Za-z]*)(\.\.\.)?([A-Za-z]*)")


@shortcut(routine_equivalents.einsum)
def einsum(
    *operands: Any,
    out: GPUArray | None = None,
    dtype: DTypeLike | None = None,
    order: Literal["C", "F", "A", "K"] = "K",
    casting: Literal["no", "equiv", "safe", "same_kind", "unsafe"] = "safe",
    optimize: Any = False,
) -> GPUArray:
    """Sum products in Einstein's notation, as in ``einsum("ij,jk->ik", a, b)``.

    The order of contraction is always optimized, so `optimize` has no effect, and nor has `order`.
    """
    as_choice(casting, ("no", "equiv", "safe", "same_kind", "unsafe"), "casting")
    subscripts, arrays = _split_arguments(operands)
    tensors = [tensor_of(each, *arrays, out) for each in arrays]
    inputs, output, shape = _parse(subscripts, tuple(each.shape for each in tensors))
    device = tensors[0].device
    if dtype is None:
        kind = dispatch.fit(dt.promote({each.dtype for each in tensors}), device)
    else:
        kind = dispatch.require(dt.as_dtype(dtype), device)
    for each in tensors:
        dispatch.check_same_device("einsum", tensors[0], each)
        if dtype is not None and not np.can_cast(each.dtype, kind, casting):
            raise TypeError(f"einsum cannot cast {each.dtype} to {kind} with casting={casting!r}")
    result = contract([in_dtype(each, kind) for each in tensors], inputs, output)
    return deliver(wrap(dispatch.reshape(result, shape)), out)


def _split_arguments(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """Return subscripts and arrays, also from the form ``a, [0, 1], b, [1, 2], [0, 2]``."""
    if len(arguments) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    output = "->" + _spelled(arguments[-1]) if len(arguments) % 2 else ""
    return ",".join(map(_spelled, arguments[1::2])) + output, arguments[:-1:2]


def _spelled(numbers: Sequence[Any]) -> str:
    if not isinstance(numbers, Iterable):
        raise TypeError(complaint(numbers, "subscripts", "a string, or a list after each operand"))
    if not all(each is ... or 0 <= as_int(each, "a subscript") < len(_LETTERS) for each in numbers):
        raise ValueError(f"einsum: subscripts must be from 0 to {len(_LETTERS) - 1}, got {numbers}")
    return "".join("..." if each is ... else _LETTERS[each] for each in numbers)


@lru_cache(1024)
def _parse(subscripts: str, shapes: tuple[Shape, ...]) -> tuple[list[Labels], Labels, Shape]:
    """Return each operand's labels, the output's, and the output's shape."""
    given, arrow, wanted = subscripts.replace(" ", "").partition("->")
    terms = given.split(",")
    if len(terms) != len(shapes):
        raise ValueError(f"einsum: {subscripts!r} is for {len(terms)} operands, got {len(shapes)}")
    inputs, extents, unnamed = [], dict[str, int](), 0
    for term, shape in zip(terms, shapes, strict=True):
        spare = len(shape) - len(term.replace(".", ""))
        inputs.append(_labels(term, spare))
        if len(inputs[-1]) != len(shape):
            raise ValueError(f"einsum: subscripts {term!r} do not fit an operand of shape {shape}")
        _merge_extents(extents, inputs[-1], shape)
        unnamed = max(unnamed, spare)
    if not arrow:
        once = [letter for letter, count in Counter(given).items() if count == 1]
        wanted = "..." + "".join(sorted(filter(str.isalpha, once)))
    output = _labels(wanted, unnamed)
    if unnamed and "..." not in wanted:
        raise ValueError(f"einsum: the output of {subscripts!r} needs '...' for the unnamed axes")
    if len(set(output)) < len(output) or not extents.keys() >= set(output):
        raise ValueError(f"einsum: output {wanted!r} repeats a subscript, or has one of no operand")
    return inputs, output, as_shape([extents[label] for label in output])


def _labels(term: str, unnamed: int) -> Labels:
    """Spell out a term. The axes of its ellipsis are numbered from the last, to broadcast."""
    if not (match := _TERM.fullmatch(term)):
        raise ValueError(f"einsum: subscripts are letters and at most one '...', got {term!r}")
    before, ellipsis, after = match.groups()
    return (*before, *(f"...[{axis}]" for axis in range(-unnamed, 0) if ellipsis), *after)


def _merge_extents(extents: dict[str, int], labels: Labels, shape: Shape) -> None:
    own: dict[str, int] = {}
    for label, extent in zip(labels, shape, strict=True):
        if own.setdefault(label, extent) != extent:
            raise ValueError(f"einsum: the axes {label!r} of shape {shape} differ in extent")
        if extents.get(label, 1) == 1:
            extents[label] = extent
        elif extent not in (1, extents[label]):
            raise ValueError(f"einsum: {label!r} has the extents {extents[label]} and {extent}")
