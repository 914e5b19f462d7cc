"""The functions taken from NumPy give its values, dtypes and errors."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arrayapi_gpu as xp
from arrayapi_gpu.testing import assert_close, assert_equal
from conftest import DISCRETE, HOST, OPENCL

NAN, INF = np.nan, np.inf


@pytest.fixture(params=[HOST, *OPENCL[:1], *DISCRETE[:1]], ids=str)
def place(request):
    with request.param as device:
        yield device


@pytest.fixture
def host():
    with HOST:
        yield


def whole(*shape, dtype=np.float64):
    """Return small whole numbers, whose sums and products are exact in any order."""
    return np.random.default_rng(sum(shape)).integers(-9, 10, shape).astype(dtype)


def with_gaps(dtype=np.float32):
    x = whole(6, 37, dtype=dtype)
    x[x == 3], x[2] = NAN, NAN
    return x


def check(name, *args, ulps=0, **options):
    """Compare with NumPy, and see that nothing was handed to it on the way."""

    def upload(each):
        return xp.asarray(each) if isinstance(each, np.ndarray) else each

    with warnings.catch_warnings(action="ignore"):
        expected = np.asarray(getattr(np, name)(*args, **options))
    before = xp.stats().host_routines
    ours = getattr(xp, name)(*map(upload, args), **{k: upload(v) for k, v in options.items()})
    assert ours.device is xp.get_device()
    assert_close(ours, expected, ulps=ulps)
    assert xp.stats().host_routines == before


NAN_FOLDS = ["nansum", "nanprod", "nanmean", "nanvar", "nanstd", "nanmin", "nanmax", "nanmedian"]


@pytest.mark.parametrize("name", [*NAN_FOLDS, "nancumsum", "nancumprod", "median"])
def test_reductions_with_gaps(place, name):
    check(name, with_gaps(np.float64), axis=1, ulps=16)


@pytest.mark.parametrize("name", [*NAN_FOLDS, "median"])
@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32", "complex128"])
def test_reductions_over_any_axes(host, name, dtype):
    x = (with_gaps(dtype) if np.dtype(dtype).kind in "fc" else whole(6, 37, dtype=dtype))[:, :6]
    x = x.reshape(6, 2, 3) * (1 + 2j if dtype == "complex128" else True)
    if dtype == "complex128" and name in ("nanmin", "nanmax"):
        with pytest.raises(TypeError, match="no order"):
            getattr(xp, name)(xp.asarray(x))
        return
    for axis in (None, 0, -1, (2, 0), (1, 2)):
        check(name, x, axis, ulps=16)
        check(name, x, axis=axis, keepdims=True, ulps=16)


@pytest.mark.parametrize("name", ["nansum", "nanprod", "nanmean", "nanvar", "median", "nanmedian"])
def test_reductions_of_nothing_and_of_one(host, name):
    check(name, np.zeros((3, 0), np.float32), axis=1)
    check(name, np.zeros((0, 3)), axis=1)
    check(name, np.array(2.5))


def test_options_of_the_nan_reductions(host):
    x, mask = with_gaps(), whole(37) > 0
    check("nansum", x, 0, np.float64, initial=4, where=mask)
    check("nanprod", whole(3, 2, dtype=np.int8), 1, initial=2)
    check("nanmean", x, 1, np.float64, where=mask, ulps=2)
    check("nanmean", whole(6, 37, dtype=int), 1, where=mask, ulps=2)
    check("nanmax", x, 1, initial=5, where=mask)
    check("nanmin", x, 1, initial=NAN)
    check("nanmax", x > 0, 1, initial=False, where=mask)
    check("nanmin", np.zeros((2, 0), np.int8), 1, initial=3)
    check("nanvar", x, 0, ddof=4, ulps=8)
    check("nanstd", x, 1, correction=1, mean=np.ones((6, 1), np.float32), ulps=8)
    check("nancumsum", x, dtype=np.float64)
    out = xp.empty(6)
    assert xp.nansum(x, 1, out=out) is out
    assert_equal(out, np.nansum(x, 1).astype(float))


def test_a_nan_reduction_fuses(each_schedule):
    x = xp.asarray(with_gaps())
    before = xp.stats().kernels_launched
    xp.synchronize(xp.nanvar(x * 2, axis=1))
    assert xp.stats().kernels_launched == before + 1


def test_positions_of_extremes_skip_nans(place):
    x = with_gaps()
    check("nanargmax", x, 0, keepdims=True)
    check("nanargmin", x)
    # NumPy says 0 here, which is the NaN.
    assert int(xp.nanargmax(xp.asarray([NAN, -INF]))) == 1
    with pytest.raises(ValueError, match="All-NaN"):
        xp.nanargmin(xp.asarray(x), axis=1)


@pytest.mark.parametrize("length", [300, 301])
def test_the_median_of_long_rows(place, length):
    x = np.random.default_rng(0).normal(size=(4, length)).astype(np.float32)
    x[1, 7], x[2, :200], x[3, :9] = NAN, INF, -INF
    check("median", x, 1)
    check("median", whole(length, dtype=np.int16))


EINSUMS = [
    ("ij,jk", (9, 20), (20, 7)),
    ("bij,bkj->kbi", (3, 6, 8), (3, 5, 8)),
    ("...i,...i", (6, 1, 20), (5, 20)),
    ("iij->ji", (5, 5, 6)),
    ("ab,bc,cd,da->", (5, 6), (6, 7), (7, 8), (8, 5)),
    ("i,j", (5,), (18,)),
]


@pytest.mark.parametrize("case", EINSUMS, ids=lambda case: case[0])
def test_einsum(place, case):
    check("einsum", case[0], *(whole(*shape, dtype=np.float32) for shape in case[1:]))


@settings(max_examples=300)
@given(st.data())
def test_any_einsum(data):
    extents = {letter: data.draw(st.sampled_from([2, 3, 1, 5, 0])) for letter in "abcZ"}
    terms = data.draw(st.lists(st.text("abcZ", max_size=4), min_size=1, max_size=4))
    dtypes = st.sampled_from(["int64", "float64", "complex128", "bool", "int8"])
    arrays, spelled = [], []
    for term in terms:
        broadcast = data.draw(st.sets(st.sampled_from("abcZ"), max_size=1))
        shape = [1 if letter in broadcast else extents[letter] for letter in term]
        at, unnamed = data.draw(st.integers(0, len(term))), data.draw(st.integers(-3, 2))
        shape[at:at] = [3, 2][2 - max(unnamed, 0) :]
        spelled.append(term[:at] + "..." * (unnamed >= 0) + term[at:])
        arrays.append(whole(*shape, dtype=data.draw(dtypes)))
    kept = data.draw(st.permutations(sorted(set("".join(terms)))))[: data.draw(st.integers(0, 4))]
    output = data.draw(st.sampled_from(["", "->..." + "".join(kept), f" -> {''.join(kept)}..."]))
    with HOST:
        check("einsum", ",".join(spelled) + output, *arrays)


def test_other_forms_of_einsum(host):
    a, b = whole(4, 5), whole(5, 3, dtype=np.int8)
    check("einsum", a, [0, 30], b, [30, 2])
    check("einsum", a, [..., 1], b, [1, 2], [2, ...])
    check("einsum", "ij,", a, 2.0, optimize="greedy")
    check("einsum", "ij,ik", b, b, dtype=np.int64)
    x = xp.asarray(a[:, :1], copy=True)
    total = xp.einsum("ij->i", x)
    xp.einsum("ij->ji", x)[0, 1] = 99
    assert (float(x[1, 0]), float(total[1])) == (99, a[1, 0])


def test_einsum_contracts_in_a_good_order(host):
    # From left to right, the first product would have 10**12 elements.
    x = xp.ones(10**6)
    assert float(xp.einsum("i,j,i,j", x, x, x, x)) == 1e12


PAD_MODES = [
    ("constant", {"constant_values": ((1, 2), (3, 4.5))}),
    ("edge", {}),
    ("linear_ramp", {"end_values": (24, -8)}),
    ("maximum", {"stat_length": 2}),
    ("mean", {"stat_length": (2, 4)}),
    ("median", {}),
    ("minimum", {}),
    ("reflect", {}),
    ("reflect", {"reflect_type": "odd"}),
    ("symmetric", {}),
    ("symmetric", {"reflect_type": "odd"}),
    ("wrap", {}),
]


@pytest.mark.parametrize(("mode", "options"), PAD_MODES)
def test_pad(place, mode, options):
    check("pad", whole(4, 16), ((2, 1), (4, 32)), mode, **options)


@pytest.mark.parametrize(("mode", "options"), PAD_MODES)
@pytest.mark.parametrize("dtype", ["int16", "float64"])
def test_pad_of_any_width(host, mode, options, dtype):
    for shape in [(1, 2), (4, 2), (2, 1)]:
        for width in (0, 2, (1, 16), ((8,), (4,)), ((0, 32), (16, 1))):
            check("pad", whole(*shape, dtype=dtype), width, mode, **options)


def test_pad_at_the_edges(host):
    check("pad", np.zeros((0, 2), bool), 1, constant_values=True)
    check("pad", np.zeros((0, 2)), ((0, 0), (1, 1)), "wrap")
    check("pad", np.array(3.0), 2)
    check("pad", whole(3), (7, 11), "reflect", reflect_type="odd")
    check("pad", whole(3, dtype=complex), 1, constant_values=NAN)
    assert xp.pad(xp.ones((2, 3, 4)), {-1: (1, 2), 0: 1}, "empty").shape == (4, 3, 7)


@pytest.mark.parametrize("bins", [7, 5000])
def test_bincount(device, bins):
    x = np.random.default_rng(0).integers(0, bins, 100_003, np.int32)
    check("bincount", x)
    check("bincount", x, whole(len(x)), bins + 3)


def test_bincount_of_any_integers(place):
    check("bincount", np.array([True, False, True]))
    check("bincount", np.array([255, 0, 255], np.uint8)[::-1], np.array([1, 2, 3]))
    check("bincount", np.zeros(0, int), minlength=3)


@pytest.mark.parametrize("dtype", ["float32", "int8", "complex128", "bool"])
def test_convolve(device, dtype):
    for lengths in [(1, 1), (4, 9), (200, 1), (500, 6), (700, 300), (130, 130), (40_000, 5)]:
        a, v = (whole(n, dtype=dtype) * (1 + 2j if "complex" in dtype else True) for n in lengths)
        for mode in ("full", "same", "valid"):
            check("convolve", a, v, mode)


def test_convolve_spreads_an_infinity_no_further_than_numpy(place):
    a, v = np.ones(300, np.float32), np.ones(70, np.float32)
    v[5] = INF
    check("convolve", a, v)
    check("convolve", np.array(2, np.int8), v)


def test_isclose(place):
    values = np.array([0, 1e-9, 1, 1 + 1e-6, 1.001, -1, 3e38, INF, -INF, NAN], np.float32)
    check("isclose", values[:, None], values)
    check("isclose", values[:, None], values, 0.01, 0, True)
    assert xp.allclose(xp.asarray(values), values, equal_nan=True) is True
    assert xp.allclose(xp.asarray(values), values) is False


def test_isclose_of_other_operands(host):
    check("isclose", np.array([0, 5, 255], np.uint8), np.array([255, 6, 0], np.uint8), atol=1)
    check("isclose", np.array([True, False]), True)
    check("isclose", np.array([1, 100], np.int8), 300, rtol=np.array([0.5, 0.7]))
    check("isclose", NAN, np.array([1 + 1j, NAN]), equal_nan=True)
    check("isclose", np.array([0.1], np.float32), 0.1, 0, 0)
    check("isclose", 1, 1.0000001)


@pytest.mark.parametrize("axis", [0, -1, None])
def test_put_along_axis(place, axis):
    model = whole(5, 7)
    x = xp.asarray(model, copy=True)
    indices = whole(6, dtype=int) if axis is None else whole(7, 5, dtype=int) % 10 - 5
    for values in (whole(*indices.shape), 2.5):
        xp.put_along_axis(x.T, xp.asarray(indices), values, axis)
        expected = model.T.copy()
        np.put_along_axis(expected, indices, values, axis)
        model = expected.T
        assert_equal(x, model)


def test_unravel_index(place):
    flat = np.arange(60, dtype=np.uint8).reshape(6, 10)
    for order in "CF":
        ours = xp.unravel_index(xp.asarray(flat), (3, 4, 5), order)
        assert_equal(xp.stack(ours), np.stack(np.unravel_index(flat, (3, 4, 5), order)))
    assert [int(each) for each in xp.unravel_index(7, (2, 5))] == [1, 2]


def test_swapaxes_is_a_view(place):
    x = xp.asarray(whole(2, 3, 4), copy=True)
    check("swapaxes", whole(2, 3, 4), 0, -1)
    xp.swapaxes(x, 0, -1)[3, 2, 1] = 99
    assert float(x[1, 2, 3]) == 99


@pytest.mark.parametrize("shapes", [((9, 3), (9,)), ((3, 5), (3, 2)), ((0, 2), (0,))])
def test_lstsq(place, shapes):
    a, b = whole(*shapes[0], dtype=int), whole(*shapes[1])
    ours = xp.linalg.lstsq(xp.asarray(a), xp.asarray(b))
    for got, wanted in zip(ours, np.linalg.lstsq(a, b), strict=True):
        assert got.device is place and got.shape == wanted.shape
        np.testing.assert_allclose(xp.asnumpy(got), wanted, rtol=1e-12)


def test_lstsq_ignores_the_rounding_of_float32(host):
    a = np.outer([0.1, 0.7, 1.3], [0.3, 1.1]).astype(np.float32)
    assert int(xp.linalg.lstsq(a, a[:, 0]).rank) == 1


def test_a_device_without_float64_gives_float32(single_device):
    x = xp.asarray([3, 1, 2, 2])
    results = [xp.median(x), xp.nanvar(x), xp.bincount(x, x)[2], xp.pad(x, 1, "mean")[0] * 1.0]
    assert_equal(xp.stack(results), np.array([2, 0.5, 4, 2], np.float32))


VECTOR, MATRIX = np.arange(3), np.ones((2, 3))


@pytest.mark.parametrize(
    ("error", "message", "name", "args"),
    [
        (ValueError, "for 2 operands", "einsum", ("i,i", VECTOR)),
        (ValueError, "do not fit", "einsum", ("i", MATRIX)),
        (ValueError, "do not fit", "einsum", ("ij...", VECTOR)),
        (ValueError, "letters", "einsum", ("i1", MATRIX)),
        (ValueError, "letters", "einsum", ("i..", MATRIX)),
        (ValueError, "differ in extent", "einsum", ("ii", MATRIX)),
        (ValueError, "extents 2 and 3", "einsum", ("ij,i", MATRIX, VECTOR)),
        (ValueError, "repeats", "einsum", ("i->ii", VECTOR)),
        (ValueError, "no operand", "einsum", ("i->j", VECTOR)),
        (ValueError, "needs '...'", "einsum", ("...i->i", MATRIX)),
        (ValueError, "from 0 to 51", "einsum", (VECTOR, [52])),
        (ValueError, "negative", "pad", (VECTOR, -1)),
        (TypeError, "integer", "pad", (VECTOR, 1.5)),
        (ValueError, "a pair", "pad", (MATRIX, (1, 2, 3))),
        (ValueError, "mode must be", "pad", (VECTOR, 1, "mirror")),
        (ValueError, "empty", "pad", (VECTOR[:0], 1, "edge")),
        (ValueError, "not negative", "bincount", (VECTOR - 1,)),
        (ValueError, "one dimension", "bincount", (MATRIX,)),
        (TypeError, "integers", "bincount", (MATRIX[0],)),
        (ValueError, "weights has shape", "bincount", (VECTOR, VECTOR[1:])),
        (ValueError, "not empty", "convolve", (VECTOR, VECTOR[:0])),
        (ValueError, "mode must be", "convolve", (VECTOR, VECTOR, "circular")),
        (ValueError, "out of bounds", "unravel_index", (VECTOR, (1, 2))),
        (ValueError, "out of bounds", "unravel_index", (-1, (1, 2))),
        (IndexError, "out of bounds", "put_along_axis", (VECTOR, VECTOR + 1, 0, 0)),
        (ValueError, "as many axes", "put_along_axis", (MATRIX, VECTOR, 0, 0)),
        (ValueError, "no elements", "nanmax", (MATRIX[:0],)),
        (TypeError, "floating dtype", "nanmean", (MATRIX, 0, int)),
        (ValueError, "out has shape", "median", (MATRIX, 0, MATRIX)),
        (TypeError, "cannot be put", "median", (MATRIX, 0, VECTOR)),
    ],
)
def test_bad_arguments(host, error, message, name, args):
    arguments = [xp.asarray(each) if isinstance(each, np.ndarray) else each for each in args]
    with pytest.raises(error, match=message):
        getattr(xp, name)(*arguments)
