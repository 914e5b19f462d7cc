"""Every function stays within its documented number of ULPs, and the measure can tell."""

import types
from pathlib import Path

import numpy as np
import pytest

import arrayapi_gpu as xp
from conformance import accuracy
from conftest import OPENCL

SAMPLES = 150


def test_errors_are_within_their_bounds(device):
    # The other runtimes are slow to compile, and complex128 shares complex64's source.
    dtypes = accuracy.DTYPES[:3] if device in OPENCL[1:] else accuracy.DTYPES
    rows = accuracy.measure(xp, device, samples=SAMPLES, dtypes=dtypes)
    assert {row.dtype for row in rows} == set(dtypes)
    assert [row for row in rows if not row.passed] == []


def test_a_device_without_float64_is_measured_in_single_precision(single_device):
    rows = accuracy.measure(xp, single_device, samples=SAMPLES)
    assert {row.dtype for row in rows} == {"float32", "complex64"}
    assert [row for row in rows if not row.passed] == []


def test_inaccurate_functions_are_found():
    careless = types.SimpleNamespace(**vars(np))
    careless.log1p = lambda x: np.log(1 + x)
    careless.hypot = lambda a, b: np.sqrt(a * a + b * b)
    careless.add = lambda a, b: np.nextafter(a + b, 0)
    rows = accuracy.measure(careless, "cpu", samples=SAMPLES, dtypes=["float64"])
    failed = {row.function: row.ulps for row in rows if not row.passed}
    assert set(failed) == {"log1p", "hypot", "add"}
    assert 1 <= failed["add"] <= 1.5


def test_the_command_prints_a_table(capsys):
    assert accuracy.main(["--device", "host", "--samples", str(SAMPLES)]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "| function | float32 | float64 | complex64 | complex128 |"
    assert len(lines) == 2 + len(accuracy.FUNCTIONS)


def test_the_docs_give_the_bounds_that_are_enforced():
    page = (Path(__file__).parents[1] / "docs" / "accuracy.md").read_text("utf-8")
    for name, function in accuracy.FUNCTIONS.items():
        cells = page.split(f"\n| `{name}` |")[1].split("\n")[0].split("|")
        documented = [float(cell) if cell.strip() else None for cell in (cells[0], cells[3])]
        assert documented == [function.real, function.complex]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_whole_powers_are_within_one_ulp(kernel_device, dtype):
    limits, rng = np.finfo(dtype), np.random.default_rng(0)
    special = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, limits.max, limits.smallest_subnormal]
    for exponent in (1, 5, 6, 12, 31, 32, -2, -3, -32):
        # The powers of these span the whole range, and go past both ends.
        scales = rng.uniform(limits.minexp - 60, limits.maxexp + 5, 500) / max(abs(exponent), 1.1)
        values = np.append(rng.choice([-1, 1], 500) * 2**scales, special).astype(dtype)
        got = xp.asnumpy(xp.asarray(values) ** exponent)
        with np.errstate(all="ignore"):
            want = values**exponent
        finite = np.isfinite(want)
        np.testing.assert_array_max_ulp(got[finite], want[finite], 1)
        np.testing.assert_array_equal(got[~finite], want[~finite])
        assert np.array_equal(np.signbit(got[finite]), np.signbit(want[finite]))
        assert (
            xp.asnumpy(xp.asarray(np.array([0, -0.0], dtype)) ** exponent).tobytes()
            == want[500:502].tobytes()
        )
