"""On `host`, a call that goes straight to NumPy gives what the primitives would have given."""

import contextlib
import re
from unittest import mock

import numpy as np
import public_calls
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu._array import direct, shortcuts
from benchmarks.sweep import DTYPES
from benchmarks.sweep_calls import CALLS
from benchmarks.sweep_timing import Operands, statement

SHORTENED = [name for name, each in public_calls.FUNCTIONS.items() if hasattr(each, "__wrapped__")]
# Their results are arbitrary, or are not values.
UNREPEATABLE = re.compile(r"empty|rng|dlpack|pickle")


@pytest.fixture(autouse=True)
def on_host():
    with xp.Device("host"):
        yield


def decline(*_):
    raise shortcuts.Declined


@contextlib.contextmanager
def primitives_only():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortcuts, "_run", decline)
        patch.setattr(direct, "get", lambda *_: None)
        patch.setattr(direct, "put", lambda *_: False)
        yield


def outcome(run):
    try:
        return run()
    except Exception as error:
        return type(error), str(error)


def assert_alike(got, wanted, label):
    assert type(got) is type(wanted), (label, got, wanted)
    if isinstance(got, tuple | list):
        assert len(got) == len(wanted), (label, got, wanted)
        for pair in zip(got, wanted, strict=True):
            assert_alike(*pair, label)
    elif isinstance(got, xp.GPUArray):
        a, b = (x._tensor.array for x in (got, wanted))
        assert (a.dtype, a.shape, a.flags.writeable) == (b.dtype, b.shape, b.flags.writeable), label
        assert got.dtype == a.dtype
        if a.tobytes() == b.tobytes():
            return
        # Sums may be taken in another order.
        error = 1000 * np.finfo(a.dtype).eps if a.dtype.kind in "fc" else 0
        for part in (np.real, np.imag):
            np.testing.assert_allclose(part(a), part(b), rtol=error, atol=error, err_msg=label)
    elif not isinstance(got, str | type) or got != wanted:
        np.testing.assert_equal(got, wanted, err_msg=label)


def compare(label, run):
    got = outcome(run)
    with primitives_only():
        assert_alike(got, outcome(run), label)


@pytest.mark.parametrize("name", [*SHORTENED, "GPUArray.__getitem__", "GPUArray.__setitem__"])
def test_odd_arguments(name):
    for parameter in public_calls.parameters(name):
        for label, value in public_calls.VALUES.items():
            change = {parameter.name: value}
            compare(f"{parameter.name}={label}", lambda c=change: public_calls.call(name, **c))


@pytest.mark.parametrize("special", [None, 0, np.nan, np.inf])
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_calls_of_the_sweep(dtype, special):
    if special and np.dtype(dtype).kind not in "fc":
        special = -1 if np.isinf(special) and dtype != "uint8" else 1
    names = Operands(dtype, 100, 1 if special is None else 2).ours
    if special is not None:
        names["x"][::7] = names["m"][1] = names["m"][2:, 3] = names["a"][0, 1] = special

    def run(call):
        scope = names | {name: names[name].copy() for name in ("out", "grid", "square")}
        exec(statement(call), scope)
        result = scope.get("result")
        is_view = isinstance(result, xp.GPUArray) and [
            np.shares_memory(result, names[name]) for name in "xma"
        ]
        return result, is_view, scope["out"], scope["grid"], scope["square"]

    for group in CALLS.keys() - {"random", "operators"}:
        for call in CALLS[group]:
            if not UNREPEATABLE.search(call):
                compare(call, lambda call=call: run(call))


def test_an_ordinary_call_takes_the_shortcut():
    x = xp.arange(6.0)
    with mock.patch.object(type(x._tensor), "reduce", side_effect=AssertionError):
        assert float(xp.var(x, correction=1)) == 3.5
        with pytest.raises(AssertionError):
            xp.var(x, correction=6)


def test_the_last_write_wins_and_operands_are_read_first():
    x = xp.zeros(3, dtype=xp.int64)
    x[xp.zeros(4, dtype=xp.int64)[::-1]] = xp.arange(4)[::-1]
    assert x.tolist() == [0, 0, 0]
    x = xp.asarray([1, 2, 0])
    x[x] = x
    assert x.tolist() == [0, 1, 2]
    with pytest.raises(IndexError):
        x[xp.asarray([2**64 - 1], dtype=xp.uint64)]


@pytest.mark.parametrize("dtype", [xp.float32, xp.complex64])
def test_nothing_finite_is_close_to_a_number_beyond_its_dtype(dtype):
    x = xp.ones(2, dtype=dtype)
    assert xp.isclose(x, 1e300).tolist() == [False, False]
    assert not xp.allclose(x, -1e39)
