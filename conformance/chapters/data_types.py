"""Data type functions and type promotion."""

from typing import Any

import numpy as np

from conformance.checks import Chapter
from conformance.trial import ANY, FINITE, FLOATING, INTEGER, NUMERIC, OMIT, Trial, promotes

CHAPTER = Chapter("data_types")
check = CHAPTER.check

KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": INTEGER,
    "real floating": "f",
    "complex floating": "c",
    "numeric": NUMERIC,
}


@check("astype")
def astype(t: Trial) -> None:
    source = t.dtype()
    dtype = t.dtype("cb" if source.kind == "c" else ANY)
    if source.kind == "f" and dtype.kind in INTEGER:
        # A float beyond the integer's range has no defined value.
        x = t.array(source, fills=FINITE)
        x = t.holding(np.abs(x.model)) if dtype.kind == "u" else x
    else:
        x = t.array(source)
    copy = t.flag()
    result = t.call(x, dtype, copy=copy, device=t.pick(OMIT, t.device))
    t.expect(result.value, x.model, dtype, signed_zeros=True)
    if dtype == source:
        assert (result.value is x.array) == (copy is False), "only copy=False returns the input"


@check("result_type", "can_cast", max_examples=1)
def promotion(t: Trial) -> None:
    for first in t.target.dtypes:
        x = t.holding([1], first)
        for second in (each for each in t.target.dtypes if promotes(first, each)):
            common = np.result_type(first, second)
            if common in t.target.dtypes:
                expected = common == second if t.name == "can_cast" else t.target.from_model(common)
                for form in (first, x):
                    got = t.call(form, second).value
                    assert got == expected, f"got {got}, expected {expected}"


@check("result_type with scalars")
def scalar_promotion(t: Trial) -> None:
    x = t.array(max_size=4)
    scalar = t.pick(t.scalar(x.dtype), *[1j] if x.dtype.kind == "f" else ())
    result = t.call(*t.pick((x, scalar), (scalar, x.dtype)))
    assert t.target.to_model(result.value) == result.reference(), f"got {result.value}"


@check("finfo", "iinfo")
def limits(t: Trial) -> None:
    x = t.array(FLOATING if t.name == "finfo" else INTEGER, max_size=4)
    got, expected = t.call(t.pick(x.dtype, x)).value, getattr(np, t.name)(x.dtype)
    number: Any = float if t.name == "finfo" else int
    fields = {"bits": int, "min": number, "max": number}
    if t.name == "finfo":
        fields |= {"eps": float, "smallest_normal": float}
    for name, kind in fields.items():
        value = getattr(got, name)
        assert isinstance(value, kind), f"{name} is a {type(value).__name__}"
        assert value == kind(getattr(expected, name)), f"{name} is {value}"
    assert t.target.to_model(got.dtype) == expected.dtype, f"dtype is {got.dtype}"


@check("isdtype")
def isdtype(t: Trial) -> None:
    dtype = t.dtype()
    kinds: list[Any] = [t.pick(*KINDS, t.dtype()) for _ in range(t.integer(1, 3))]
    expected = any(dtype.kind in KINDS[k] if isinstance(k, str) else k == dtype for k in kinds)
    got = t.call(dtype, tuple(kinds) if len(kinds) > 1 else kinds[0]).value
    assert got is expected, f"got {got!r}"
