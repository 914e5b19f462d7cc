"""Creation functions."""

import math
from typing import Any

import numpy as np

from conformance.checks import Chapter
from conformance.trial import FLOATING, NUMERIC, OMIT, REAL, WRITABLE, Trial, epsilon

CHAPTER = Chapter("creation")
check = CHAPTER.check


def _or(chosen: Any, default: Any) -> Any:
    return default if chosen is OMIT else chosen


@check("zeros", "ones", "empty", "full", "zeros_like", "ones_like", "empty_like", "full_like")
def filled(t: Trial) -> None:
    stem, asked = t.name.removesuffix("_like"), t.pick(OMIT, t.dtype(), t.dtype())
    first: Any
    if stem == t.name:
        shape, device = t.shape(), t.device
        first = t.pick(shape, shape[0]) if len(shape) == 1 else shape
        dtype = _or(asked, t.target.default_for(t.pick(*"fibc") if stem == "full" else "f"))
    else:
        first = t.array()
        shape, dtype, device = first.shape, _or(asked, first.dtype), t.pick(OMIT, t.device)
    value = np.array(t.scalar(dtype), dtype).item() if stem == "full" else OMIT
    result = t.call(first, value, dtype=asked, device=device)
    if stem == "empty":
        t.expect_form(result.value, shape, dtype)
    else:
        t.expect(result.value, np.full(shape, _or(value, stem == "ones"), dtype))


@check("arange")
def arange(t: Trial) -> None:
    dtype, count = t.dtype(REAL), t.extent()
    # Quarters are exact, so that the length is not in doubt.
    unit = 0.25 if dtype.kind == "f" else 1
    step = t.pick(1, 3, 2, *(-1, -3) if dtype.kind != "u" else ()) * unit
    start = t.integer(0, 9) * unit
    if dtype.kind != "f":
        count = min(count, (np.iinfo(dtype).max - 9) // 3)
    stop = start + count * step - t.pick(0, 1) * math.ceil(step / unit / 4) * unit * (count > 0)
    args = t.pick((start, stop, step), (start, stop), (abs(stop),))
    asked = t.pick(dtype, OMIT)
    default = t.target.default_for("f" if dtype.kind == "f" else "i")
    t.call(*args, dtype=asked, device=t.device).matches(dtype=_or(asked, default))


@check("linspace")
def linspace(t: Trial) -> None:
    dtype, count, endpoint = t.dtype(FLOATING), t.extent(), t.flag()
    start, stop = (t.scalar(dtype) + t.pick(0, 0.1, 1e6 / 3) for _ in range(2))
    asked = t.pick(dtype, OMIT)
    dtype = _or(asked, t.target.default_for("c" if isinstance(start + stop, complex) else "f"))
    result = t.call(start, stop, count, dtype=asked, device=t.device, endpoint=endpoint)
    result.matches(dtype=dtype, atol=4 * epsilon(dtype) * max(abs(start), abs(stop)))
    if count > 1 and endpoint is not False:
        t.expect(result.value[:: count - 1], [start, stop], dtype)


@check("eye")
def eye(t: Trial) -> None:
    rows, columns = t.extent(max_side=257), t.pick(OMIT, None, t.extent(max_side=257))
    asked, k = t.pick(OMIT, t.dtype()), t.pick(OMIT, t.integer(-20, 20))
    result = t.call(rows, columns, k=k, dtype=asked, device=t.device)
    result.matches(dtype=_or(asked, t.target.default_for("f")))


@check("tril", "triu")
def triangle(t: Trial) -> None:
    t.call(t.array(min_dims=2), k=t.pick(OMIT, t.integer(-20, 20))).matches()


@check("meshgrid")
def meshgrid(t: Trial) -> None:
    dtype = t.dtype(NUMERIC)
    vectors = [t.array(dtype, (side,)) for side in t.shape()]
    result = t.call(*vectors, indexing=t.pick(OMIT, "ij", "xy"))
    t.expect(result.value, tuple(result.reference()))


@check("asarray of Python objects")
def from_objects(t: Trial) -> None:
    x = t.array(t.pick("f", "i", "b", "c"), fills=["small"], min_side=1, max_size=300)
    asked = t.pick(OMIT, x.dtype)
    result = t.call(x.model.tolist(), dtype=asked, device=t.device)
    t.expect(result.value, x.model, _or(asked, t.target.default_for(x.dtype.kind)))


@check("asarray of buffers")
def from_buffers(t: Trial) -> None:
    model = t.array(min_dims=1).model
    swapped = model.astype(model.dtype.newbyteorder())
    backwards = np.flip(np.flip(model).copy())
    source = t.pick(model, np.asfortranarray(model), backwards, swapped)
    t.expect(t.call(source, device=t.device).value, model)


@check("asarray of arrays")
def from_arrays(t: Trial) -> None:
    x = t.array()
    dtype = t.pick(OMIT, np.result_type(x.dtype, t.dtype(partner=x.dtype)))
    t.call(x, dtype=dtype, copy=t.pick(OMIT, None, True)).matches()


@check("asarray copies", "from_dlpack copies")
def copies(t: Trial) -> None:
    x, copy = t.array(min_dims=1, layouts=WRITABLE), t.pick(True, False)
    other, zeros = t.call(x, copy=copy).value, np.zeros_like(x.model)
    t.mutate(lambda array: array.__setitem__(..., zeros.dtype.type(0).item()), x)
    t.expect(other, x.model if copy else zeros)


@check("from_dlpack")
def from_dlpack(t: Trial) -> None:
    x = t.array()
    t.expect(t.call(x, copy=t.pick(OMIT, None, True)).value, x.model)
    t.expect(t.call(x.model.copy(), device=t.device).value, x.model)
