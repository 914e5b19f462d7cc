"""SciPy's special functions are ufuncs, and those that we have run on the device."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

import arrayapi_gpu as xp

DATA = np.array([0.1, 0.5, 0.9])


@pytest.mark.parametrize("name", xp.special.__all__)
def test_runs_on_the_device(each_schedule, name):
    ufunc = getattr(special._ufuncs, name)
    before = xp.stats()
    result = ufunc(*[xp.asarray(DATA)] * ufunc.nin)
    assert result.device is each_schedule and xp.stats().host_routines == before.host_routines
    assert_allclose(xp.asnumpy(result), ufunc(*[DATA] * ufunc.nin), rtol=1e-12, strict=True)


@pytest.mark.parametrize(("name", "data"), [("erf", DATA * 1j), ("j0", DATA)])
def test_the_rest_run_on_the_host(each_schedule, name, data):
    ufunc = getattr(special._ufuncs, name)
    before = xp.stats().host_routines
    assert_allclose(ufunc(xp.asarray(data)), ufunc(data), strict=True)
    assert xp.stats().host_routines == before + 1
