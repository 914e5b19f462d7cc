"""The array object: attributes, operators, conversions and interchange."""

import math
import operator
from typing import Any

import numpy as np

from arrayapi_gpu import testing
from conformance.chapters import elementwise, linear_algebra
from conformance.checks import Chapter
from conformance.trial import ANY, FINITE, INTEGER, NUMERIC, OMIT, WRITABLE, Trial

CHAPTER = Chapter("array_object", prefix="array.")
check = CHAPTER.check

_IN_PLACE = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "pow": "pow",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}
_OPERATORS = _IN_PLACE | {
    "abs": "abs",
    "neg": "negative",
    "pos": "positive",
    "invert": "bitwise_invert",
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_CONVERSIONS: dict[str, tuple[Any, str]] = {
    "__bool__": (bool, ANY),
    "__complex__": (complex, ANY),
    "__float__": (float, "fiub"),
    "__int__": (int, "fiub"),
    "__index__": (operator.index, INTEGER),
}


@check(*(f"__{name}__" for name in _OPERATORS))
def operators(t: Trial) -> None:
    # A scalar on the left reaches the reflected method.
    elementwise.examine(t, _OPERATORS[t.short_name.strip("_")], getattr(operator, t.short_name))


@check(*(f"__i{name}__" for name in _IN_PLACE))
def in_place(t: Trial) -> None:
    name = _IN_PLACE[t.short_name.strip("_")[1:]]
    dtype, shape = t.dtype(elementwise.RULES[name].kinds), t.shape(max_size=elementwise.MAX_SIZE)
    x = elementwise.operand(t, name, dtype, shape, layouts=WRITABLE)
    operands = elementwise.draw_operands(t, name, x)
    got = t.mutate(getattr(operator, t.short_name), *operands)
    testing.assert_device(got, t.device)
    elementwise.judge(t, name, got, operands)
    if t.target.is_ours:
        t.expect_holds(x, testing.to_numpy(got), "the write did not land in the view alone")


@check("__matmul__")
def matmul(t: Trial) -> None:
    linear_algebra.expect_product(t.apply(operator.matmul, *linear_algebra.factors(t)), np.matmul)


@check("__imatmul__")
def matmul_in_place(t: Trial) -> None:
    side = t.extent(max_side=65)
    x = t.array(NUMERIC, (side, side), fills=["small"], layouts=WRITABLE)
    t.expect(t.mutate(operator.imatmul, x, x), x.model @ x.model)


@check("dtype", "device", "shape", "ndim", "size")
def attributes(t: Trial) -> None:
    x = t.array()
    special = {"dtype": t.target.from_model(x.dtype), "device": t.device}
    got = getattr(x.array, t.short_name)
    expected = special.get(t.short_name, getattr(x.model, t.short_name))
    assert got == expected, f"it is {got!r} for {x}"


@check("T", "mT")
def transposes(t: Trial) -> None:
    x, get = t.array(min_dims=2, max_dims=len(t.short_name) * 2), operator.attrgetter(t.short_name)
    t.apply(get, x).matches(get)


@check(*_CONVERSIONS)
def conversions(t: Trial) -> None:
    convert, kinds = _CONVERSIONS[t.short_name]
    x = t.array(kinds, ())
    value = x.model.item()
    if convert is int and not math.isfinite(value):
        t.expect_error(ValueError if value != value else OverflowError, lambda: t.apply(int, x))
    elif convert is not complex or value == value:
        got, expected = t.apply(convert, x).value, convert(value)
        assert repr(got) == repr(expected), f"got {got!r}, expected {expected!r}"


@check("__iter__")
def iteration(t: Trial) -> None:
    t.apply(tuple, t.array(min_dims=1, max_dims=1, max_size=17)).matches(tuple)


@check("__array_namespace__")
def namespace(t: Trial) -> None:
    x, version = t.array(max_size=17), t.pick(OMIT, None, t.xp.__array_api_version__)
    found = t.apply(type(x.array).__array_namespace__, x, api_version=version).value
    t.expect(found.flip(x.array), np.flip(x.model))


@check("to_device")
def to_device(t: Trial) -> None:
    x = t.array(fills=FINITE)
    t.expect(t.apply(lambda array: array.to_device(t.device), x).value, x.model)
    other = t.draw(testing.devices(t.xp))
    if x.dtype.name in t.target.info.dtypes(device=other):
        # Contiguous, so that the other device need run nothing.
        moved = t.xp.asarray(x.model.copy(), device=t.device).to_device(other)
        testing.assert_device(moved, other)
        t.expect(moved.to_device(t.device), x.model)


@check("__dlpack__")
def dlpack(t: Trial) -> None:
    x = t.array()
    t.expect_form(x.array, x.shape, x.dtype)
    testing.assert_equal(np.from_dlpack(x.array, device="cpu", copy=t.pick(None, True)), x.model)
    capsule = x.array.__dlpack__(max_version=(1, 0), dl_device=(1, 0), copy=True)
    assert "dltensor_versioned" in repr(capsule), f"got {capsule!r}"


@check("__dlpack_device__")
def dlpack_device(t: Trial) -> None:
    kind, index = t.array(max_size=17).array.__dlpack_device__()
    assert isinstance(kind, int) and isinstance(index, int) and kind > 0, f"got {kind, index}"
