"""Constants and the inspection API."""

import math

import numpy as np

from arrayapi_gpu import testing
from conformance.chapters.data_types import KINDS
from conformance.checks import Chapter
from conformance.trial import Trial

CHAPTER = Chapter("inspection")
check = CHAPTER.check

CONSTANTS = {"e": math.e, "inf": math.inf, "nan": math.nan, "pi": math.pi, "newaxis": None}


@check(*CONSTANTS)
def constant(t: Trial) -> None:
    value, expected = getattr(t.xp, t.name), CONSTANTS[t.name]
    assert isinstance(value, type(expected)) and str(value) == str(expected), f"it is {value!r}"


@check("info.capabilities")
def capabilities(t: Trial) -> None:
    found = t.target.info.capabilities()
    for name in ("boolean indexing", "data-dependent shapes"):
        assert isinstance(found[name], bool), f"{name} is {found[name]!r}"
    shape = (1,) * (found["max dimensions"] or 32)
    testing.assert_shape(t.xp.zeros(shape, device=t.device), shape)


@check("info.default_device", "__array_namespace_info__")
def default_device(t: Trial) -> None:
    device = t.xp.__array_namespace_info__().default_device()
    if device is not None:
        testing.assert_device(t.xp.zeros(1), device)


@check("info.devices")
def devices(t: Trial) -> None:
    found = t.target.info.devices()
    assert isinstance(found, tuple), f"got a {type(found).__name__}, expected a tuple"
    assert t.device in found, f"{t.device} is not listed"


@check("info.default_dtypes")
def default_dtypes(t: Trial) -> None:
    found = t.target.defaults
    assert found.keys() == {"real floating", "complex floating", "integral", "indexing"}
    assert found["real floating"].kind == "f"
    assert found["complex floating"] == np.result_type(found["real floating"], 1j)
    assert {found["integral"].name, found["indexing"].name} <= {"int32", "int64"}


@check("info.dtypes")
def dtypes(t: Trial) -> None:
    names = tuple(t.pick(*KINDS) for _ in range(t.integer(1, 2)))
    found = t.target.info.dtypes(device=t.device, kind=names if len(names) > 1 else names[0])
    kinds = "".join(KINDS[name] for name in names)
    expected = {d.name: getattr(t.xp, d.name) for d in t.target.dtypes if d.kind in kinds}
    assert found == expected, f"the dtypes of kind {names} are {found}"
