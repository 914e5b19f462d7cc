"""Elementwise values and dtypes, against NumPy and against the standard where the two differ."""

import itertools
import math
import operator
from math import inf, nan, pi

import numpy as np
import pytest

import arrayapi_gpu as xp
from conformance import accuracy
from conformance.accuracy import DTYPES as FLOATING
from conftest import FIXTURES, OPENCL

# Those of `xp.special` have tests of their own.
FUNCTIONS = {name: each for name, each in accuracy.FUNCTIONS.items() if "." not in name}
INTEGERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
ALL = ["bool", *INTEGERS, *FLOATING]

COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
LOGIC = ["logical_and", "logical_or", "logical_xor", "logical_not"]
BITWISE = ["bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_invert"]
SHIFTS = ["bitwise_left_shift", "bitwise_right_shift"]
TESTS = ["isnan", "isinf", "isfinite"]
PARTS = ["real", "imag", "conj", "positive", "negative", "round"]
ORDERED = [*COMPARISONS, "maximum", "minimum", "ceil", "floor", "trunc"]
ARITHMETIC = ["abs", "sign", "square", "add", "subtract", "multiply", "pow", "remainder"]
# By dtype kind, the functions whose results are exact, apart from the floating ones in FUNCTIONS.
EXACT = {
    "b": [*ORDERED, *LOGIC, *BITWISE, *TESTS, "abs", "add", "multiply"],
    "i": [*ORDERED, *BITWISE, *SHIFTS, *PARTS, *ARITHMETIC, "floor_divide", "isfinite"],
    "f": [*ORDERED, *TESTS, *PARTS, "floor_divide", "copysign", "nextafter", "signbit"],
    "c": [*COMPARISONS[:2], *TESTS, *PARTS],
}
EXACT["u"] = EXACT["i"]


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


def matrix(dtypes, on_other_runtimes, devices="device"):
    """Run each dtype on each device, but only some on the runtimes that are slower to compile."""
    cases = [
        (device, dtype)
        for device in FIXTURES[devices]
        for dtype in (on_other_runtimes if device in OPENCL[1:] else dtypes)
    ]
    return pytest.mark.parametrize(("device", "dtype"), cases, indirect=["device"], ids=str)


def arity(name):
    return getattr(xp, name).__code__.co_argcount


def complexes(re, im, dtype):
    z = np.empty(np.shape(re), dtype)
    z.real, z.imag = re, im
    return z


def edges(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        sizes = [0, 1, 2, 3, 7, 100, info.bits - 1, info.bits, info.bits + 1, info.max // 2 + 1]
        values = [*sizes, *(-n for n in sizes), info.max - 1, info.max, info.min, info.min + 1]
        return np.array([n for n in values if n >= info.min], dtype)
    info = np.finfo(dtype)
    top = math.log(info.max)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 2, 2.5, 30, top + 9, info.max, inf, nan]
    if dtype.kind == "f":
        sizes += [info.tiny / 3, info.eps, 0.1, 1 - info.epsneg, 1 + info.eps, 1.5, 3, top - 0.01]
        sizes += [top + 0.5, 1 / info.eps - 0.5, 1 / info.eps + 1, 2.0**31, 2.0**63, info.max / 2]
    values = np.array(sizes, info.dtype)
    values = np.concatenate([values, -values])
    return values if dtype.kind == "f" else complexes(*pairs(values), dtype)


def pairs(values):
    return [each.ravel() for each in np.meshgrid(values, values)]


def scattered(dtype, count, seed):
    """Return numbers of every magnitude, most of them moderate."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "c":
        parts = scattered(np.finfo(dtype).dtype, 2 * count, seed)
        return parts.view(dtype)
    anything = np.frombuffer(rng.bytes(count * dtype.itemsize), dtype)
    moderate = rng.normal(size=count) * rng.choice([1, 10, 1e4, 1e8], count)
    return np.where(rng.random(count) < 0.3, anything, moderate.astype(dtype))


def operands(dtype, count=3001):
    """Return all pairs of edge values, and then random ones."""
    columns = pairs(edges(dtype))
    if dtype == "bool":
        return columns
    step = 101 if "complex" in dtype else 1
    return [np.r_[each[::step], scattered(dtype, count, n)] for n, each in enumerate(columns)]


def compute(names, *columns, device=None):
    """Run functions together, so that they share kernels."""
    arrays = [xp.asarray(each, device=device) for each in columns]
    results = {name: getattr(xp, name)(*arrays[: arity(name)]) for name in names}
    xp.synchronize(*results.values())
    return {name: xp.asnumpy(result) for name, result in results.items()}


def inexact_names(dtype):
    return [name for name, each in FUNCTIONS.items() if each.complex or "float" in dtype]


def expected(name, a, b):
    if name == "pow" and a.dtype.kind == "i":
        truncated = np.where(np.abs(a) == 1, a ** (b & 1), 0).astype(a.dtype)
        return np.where(b < 0, truncated, a ** np.maximum(b, 0))
    result = getattr(np, name)(*(a, b)[: arity(name)])
    if name == "floor_divide" and a.dtype.kind == "f":
        return np.where(np.isinf(a) | np.isinf(b), a / b, result)
    return result


def differs(got, want, ulps=0, zero_signs=True):
    """Return where values differ. Zeros have signs, and all NaNs are alike."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if got.dtype.kind == "c":
        parts = ((got.real, want.real), (got.imag, want.imag))
        return np.logical_or(*(differs(*each, ulps, zero_signs) for each in parts))
    if got.dtype.kind != "f":
        return got != want
    close = (got == want) | (np.abs(got - want) <= ulps * np.abs(np.spacing(want / 2)) * 2)
    same_sign = (np.signbit(got) == np.signbit(want)) | (not zero_signs)
    return ~(close & same_sign | np.isnan(got) & np.isnan(want))


def mismatches(name, wrong, *columns):
    return [(name, *(each[at] for each in columns)) for at in np.flatnonzero(wrong)[:3]]


def assert_same(got, want):
    got = xp.asnumpy(got)
    assert not mismatches("", differs(got, np.asarray(want)), got.ravel(), np.ravel(want))


def check_exact(dtype):
    a, b = operands(dtype)
    found = []
    for name, got in compute(EXACT[a.dtype.kind], a, b).items():
        want = expected(name, a, b)
        # Either zero is the greater of the two.
        wrong = differs(got, want, zero_signs=name not in ("maximum", "minimum"))
        found += mismatches(name, wrong, a, b, got, want)
    assert found == []


@matrix(ALL, ["int64", "float32"])
def test_exact_functions(device, dtype):
    check_exact(dtype)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_exact_functions_without_float64(single_device, dtype):
    check_exact(dtype)


@pytest.mark.parametrize("dtype", FLOATING[:2])
def test_real_functions_at_the_edges(device, dtype):
    a, b = operands(dtype)
    found = []
    for name, got in compute(inexact_names(dtype), a, b).items():
        want = expected(name, a, b)
        # NumPy's value is no nearer to the truth than the bound says.
        bound = FUNCTIONS[name].real
        wrong = differs(got, want, 2 * bound if bound > 0.5 else 0)
        if name == "logaddexp":
            wrong &= ~(np.abs(got - want) < bound * np.finfo(dtype).eps)
        found += mismatches(name, wrong, a, b, got, want)
    assert found == []


@matrix(FLOATING[2:], ["complex64"], "kernel_device")
def test_complex_functions_at_the_edges(device, dtype):
    """The host's are C99's but for SPECIAL_CASES, so this checks each side of each branch cut."""
    z = edges(dtype)
    names = inexact_names(dtype)
    results, on_host = compute(names, z, z), compute(names, z, z, device="host")
    found = []
    for name in (name for name in names if arity(name) == 1 and name != "square"):
        got, want, ulps = results[name], on_host[name], 2 * FUNCTIONS[name].complex
        # The standard leaves most signs open where an operand or a result has no direction.
        vague = np.isnan(z) | np.isnan(want) | (np.isinf(z.imag) & np.isinf(z.real))
        vague |= name == "reciprocal"
        unsigned = (
            [complexes(abs(each.real), abs(each.imag), each.dtype) for each in (got, want)]
            if name != "abs"
            else (got, want)
        )
        wrong = np.where(vague, differs(*unsigned, ulps), differs(got, want, ulps))
        if FUNCTIONS[name].size:
            wrong &= ~((got != want) & (abs(got - want) < ulps * np.spacing(abs(want))))
        found += mismatches(name, wrong, z, got, want)
    assert found == []


# Where NumPy departs from the standard, and the branch cuts.
SPECIAL_CASES = [
    ("expm1", (-0.0, 0.0), (0.0, 0.0)),
    ("expm1", (inf, 0.0), (inf, 0.0)),
    ("expm1", (-inf, 2.0), (-1.0, 0.0)),
    ("expm1", (-inf, inf), (-1.0, 0.0)),
    ("expm1", (inf, nan), (inf, nan)),
    ("expm1", (nan, 0.0), (nan, 0.0)),
    ("log1p", (1e-30, 1e-35), (1e-30, 1e-35)),
    ("log1p", (-1.0, 0.0), (-inf, 0.0)),
    ("log1p", (-2.0, -0.0), (0.0, -pi)),
    ("log1p", (nan, inf), (inf, nan)),
    ("tanh", (inf, 2.0), (1.0, 0.0)),
    ("tanh", (-inf, -2.0), (-1.0, -0.0)),
    ("tanh", (0.0, inf), (0.0, nan)),
    ("tan", (2.0, inf), (0.0, 1.0)),
    ("sign", (-0.0, -0.0), (0.0, 0.0)),
    ("sign", (inf, nan), (nan, nan)),
    ("sign", (-inf, 2.0), (-1.0, 0.0)),
    ("sqrt", (-4.0, 0.0), (0.0, 2.0)),
    ("sqrt", (-4.0, -0.0), (0.0, -2.0)),
    ("log", (-1.0, -0.0), (0.0, -pi)),
    ("acos", (2.0, 0.0), (0.0, -math.acosh(2))),
    ("asin", (2.0, -0.0), (pi / 2, -math.acosh(2))),
    ("acosh", (-2.0, -0.0), (math.acosh(2), -pi)),
    ("asinh", (-0.0, 2.0), (-math.acosh(2), pi / 2)),
    ("atanh", (2.0, -0.0), (math.atanh(0.5), -pi / 2)),
    ("atan", (-0.0, 2.0), (-pi / 2, math.atanh(0.5))),
]


@matrix(FLOATING[2:], ["complex64"])
def test_complex_special_cases(device, dtype):
    names, inputs, outputs = zip(*SPECIAL_CASES, strict=True)
    z, want = (complexes(*np.transpose(each), dtype) for each in (inputs, outputs))
    results = compute(inexact_names(dtype), z, z)
    got = np.array([results[name][at] for at, name in enumerate(names)])
    assert mismatches("", differs(got, want, 4), names, z, got) == []


@matrix(FLOATING[2:], ["complex64"])
def test_complex_powers_and_quotients_stay_in_range(device, dtype):
    info = np.finfo(dtype)
    huge, tiny = float(info.max), float(info.smallest_subnormal)
    a, b, want = np.array(
        [
            (1 + 1j, 3, -2 + 2j),
            (1 + 1j, -2, -0.5j),
            (0, 0, 1),
            (0, 2.5 + 1j, 0),
            (complex(nan, inf), 0, 1),
            (huge + huge * 1j, -3, 0),
            (huge + huge * 1j, huge - huge * 1j, 1j),
            (4 * tiny, tiny + tiny * 1j, 2 - 2j),
        ],
        dtype,
    ).T.copy()
    results = compute(inexact_names(dtype), a, b)
    np.testing.assert_array_equal(results["pow"][:6], want[:6])
    np.testing.assert_allclose(results["divide"][6:], want[6:], rtol=2 * info.eps)


@matrix(FLOATING, FLOATING[:3])
def test_an_element_does_not_depend_on_its_neighbours(device, dtype):
    a, b = operands(dtype, 20_001)
    names = inexact_names(dtype)
    # Sorted, a vector's lanes are alike; shuffled, most vectors hold something extreme.
    by_size = np.argsort(np.maximum(abs(a.real), abs(a.imag)))
    a, b, shuffle = a[by_size], b[by_size], np.random.default_rng(0).permutation(a.size)
    alike, mixed = compute(names, a, b), compute(names, a[shuffle], b[shuffle])
    found = []
    for name in names:
        wrong = differs(mixed[name], alike[name][shuffle])
        found += mismatches(name, wrong, a[shuffle], b[shuffle])
    assert found == []


@matrix(["float32", "complex64"], ["float64"])
def test_an_element_does_not_depend_on_layout_or_fusion(device, dtype):
    names = ["exp", "sin", "tanh", "pow"] if "float" in dtype else ["log1p", "divide"]
    a, b = (xp.asarray(scattered(dtype, 301, seed)) for seed in (0, 1))

    def run(a, b):
        results = [getattr(xp, name)(*(a, b)[: arity(name)]) for name in names]
        xp.synchronize(*results)
        return results

    stored = run(a * b, b)
    product = a * b
    xp.synchronize(product)
    for key in (slice(3, None), slice(None, None, -7), *range(20)):
        for whole, part in zip(stored, run(product[key], b[key]), strict=True):
            assert_same(part, xp.asnumpy(whole)[key])


@matrix(ALL, ["float32"])
def test_casts(device, dtype):
    check_casts(dtype, ALL)


def test_casts_without_float64(single_device):
    for source in ("uint64", "float32"):
        check_casts(source, [each for each in ALL if each not in ("float64", "complex128")])


def check_casts(source, targets):
    values = operands(source, 501)[0]
    x = xp.asarray(values)
    targets = [each for each in targets if values.dtype.kind != "c" or each[0] in "bc"]
    results = [xp.astype(x, np.dtype(target)) for target in targets]
    xp.synchronize(*results)
    for target, result in zip(targets, results, strict=True):
        defined = np.full(values.shape, True)
        if values.dtype.kind == "f" and target in INTEGERS:
            whole, info = np.trunc(values.astype(float)), np.iinfo(target)
            defined = (whole >= info.min) & (whole < float(info.max + 1))
        got, want = xp.asnumpy(result), values.astype(target)
        assert mismatches(target, differs(got, want) & defined, values, got, want) == []


def result_dtype(function, *arguments):
    try:
        dtype = function(*arguments).dtype
    except TypeError:
        return None
    # There is no float16.
    return np.dtype(np.float32) if dtype == np.float16 else dtype


def test_result_dtypes_are_numpys(device):
    arrays = [np.ones(0, dtype) for dtype in ALL]
    choices = [(each, xp.asarray(each)) for each in arrays]
    scalars = [(each, each) for each in (True, 2, 3, -1.0, 0.5, 2.0, 2j)]
    # Complex numbers have no order, and round keeps booleans as ceil does.
    unordered = {*COMPARISONS[2:], "maximum", "minimum"}
    found = []
    for name in sorted({*FUNCTIONS, *itertools.chain(*EXACT.values())}):
        cases = itertools.product(choices + scalars, repeat=arity(name))
        for theirs, ours in (zip(*case, strict=True) for case in cases):
            if not any(isinstance(each, np.ndarray) for each in theirs):
                continue
            want = result_dtype(getattr(np, name), *theirs)
            if name == "reciprocal":
                want = (1 / theirs[0]).dtype
            elif name == "round":
                want = theirs[0].dtype
            elif name == "positive" and theirs[0].dtype == bool:
                # The standard asks for numbers, and NumPy's versions differ.
                want = None
            elif name in unordered and np.result_type(*theirs).kind == "c":
                want = None
            if str(got := result_dtype(getattr(xp, name), *ours)) != str(want):
                found.append((name, [getattr(each, "dtype", each) for each in theirs], got, want))
    assert found == []


@pytest.mark.parametrize(
    ("left", "right"),
    [("int8", "uint8"), ("int64", "uint64"), ("uint64", "int16"), ("uint32", "float32")],
)
def test_mixed_dtypes(each_schedule, left, right):
    a, b = (each.ravel() for each in np.meshgrid(edges(left), edges(right)))
    for name, got in compute([*COMPARISONS[1:4], "add", "divide"], a, b).items():
        assert mismatches(name, differs(got, getattr(np, name)(a, b)), a, b, got) == []


def test_python_integers_beyond_the_dtype(device):
    x = xp.asarray([0, 255], dtype=xp.uint8)
    assert_same(x > -1, [True, True])
    assert_same(xp.less(256, x), [False, False])
    assert_same(x != 2**70, [True, True])
    with pytest.raises(OverflowError):
        x + 256
    with pytest.raises(OverflowError):
        xp.less(xp.asarray([nan]), 10**400)
    with pytest.raises(ValueError, match="negative integer powers"):
        xp.asarray([2]) ** -1


def test_scalar_exponents(each_schedule):
    values = edges("float32")
    x = xp.asarray(values)
    roots = np.where(values == -inf, inf, np.sqrt(values) + 0)
    for exponent, want in ((2, values * values), (0.5, roots), (-1, 1 / values)):
        assert_same(x**exponent, want)
    special = xp.asarray([-0.0, -inf, 4.0], dtype=xp.float32)
    assert_same(special ** xp.asarray(0.5, dtype=xp.float32), np.float32([0, inf, 2]))


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex64"])
def test_in_place_operators_write_through_views(dtype):
    names = {"i": "add floordiv mod pow lshift xor", "f": "sub truediv floordiv mod pow"}
    for name in names.get(dtype[0], "mul truediv pow").split():
        values = np.arange(1, 7).astype(dtype)
        x = xp.asarray(values, device="host", copy=True)
        for array in (values, x):
            getattr(operator, f"i{name}")(array[::2], 4)
        assert_same(x, values)


def test_zero_dimensional_operands_on_the_host():
    z = edges("complex64")[::7]
    names = [name for name in inexact_names("complex64") if name not in ("multiply", "square")]
    together = compute(names, z, z[::-1], device="host")
    for at in range(z.size):
        for name, alone in compute(names, z[at], z[::-1][at], device="host").items():
            assert not differs(alone, np.asarray(together[name][at])), (name, z[at])


def test_clip(each_schedule):
    x = xp.asarray([-2.0, 0.5, 3.0, nan], dtype=xp.float32)
    assert_same(xp.clip(x, 0, 1), np.float32([0, 0.5, 1, nan]))
    assert_same(xp.clip(x, max=xp.asarray([nan, 0, 9, 9])), np.float32([nan, 0, 3, nan]))
    small = xp.asarray([0, 200], dtype=xp.uint8)
    unlimited = xp.clip(small, -5, 1000)
    small += 1
    assert_same(unlimited, np.uint8([0, 200]))


@pytest.mark.parametrize("dtype", ["int16", "uint16"])
def test_narrow_division_is_exact_for_every_dividend(kernel_device, dtype):
    a = np.arange(2**16).astype(dtype)
    b = np.array([1, 3, 7, 255, 256, 4097, 32767, 32768, 65533, 65535]).astype(dtype)[:, None]
    results = xp.asarray(a) // b, xp.asarray(a) % b
    xp.synchronize(*results)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(results, np.divmod(a, b))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_tiny_angles(shared_device, dtype):
    angles = np.array([1e-9, -1e-20, 0, -0.0], dtype)
    x = xp.asarray(angles)
    assert xp.cos(x).tolist() == [1] * 4 and xp.sin(x).tobytes() == angles.tobytes()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cubes_and_fourth_powers_are_within_an_ulp(device, dtype):
    rng = np.random.default_rng(0)
    values = np.concatenate([rng.normal(size=5000), xp.testing.edge_values(dtype)]).astype(dtype)
    x = xp.asarray(values)
    for power in (3, 4):
        exact = (values.astype(np.longdouble) ** power).astype(dtype)
        xp.testing.assert_close(x**power, exact, ulps=1, signed_zeros=True)
