"""Small cases that reach every matrix kernel of the gpu schedule."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import arrayapi_gpu as xp


def _draw(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def case_matmul_tiles():
    for left, right in [((2, 1, 17, 5), (2, 5, 6)), ((65, 17), (17, 33)), ((5, 520), (520, 5))]:
        a, b = ((9 * _draw(*shape)).astype(np.int32) for shape in (left, right))
        assert_array_equal(xp.asnumpy(xp.asarray(a) @ xp.asarray(b)), a @ b)


def case_matmul_of_views():
    a = _draw(9, 12) + 1j * _draw(12, 9).T
    x = xp.asarray(a)
    assert_allclose(xp.asnumpy(x.mT[::-2] @ x[:, 1:]), a.T[::-2] @ a[:, 1:], atol=1e-4)


def case_lu():
    for shape in [(5, 3, 3), (2, 9, 9), (35, 35)]:
        a, b = np.linalg.qr(_draw(*shape)).Q, _draw(shape[-1], 2)
        x = xp.linalg.solve(xp.asarray(a), xp.asarray(b))
        assert_allclose(xp.asnumpy(x), np.linalg.solve(a, b), atol=1e-4)


def case_determinant():
    a = _draw(5, 3, 3)
    assert_allclose(xp.asnumpy(xp.linalg.det(xp.asarray(a))), np.linalg.det(a), atol=1e-5)
    got = xp.linalg.slogdet(xp.asarray(a))
    assert_allclose([xp.asnumpy(each) for each in got], np.linalg.slogdet(a), atol=1e-4)


def case_cholesky():
    for shape in [(5, 3, 3), (35, 35)]:
        a = _draw(*shape) @ _draw(*shape).mT + np.eye(shape[-1], dtype=np.float32)
        got = xp.linalg.cholesky(xp.asarray(a))
        assert_allclose(xp.asnumpy(got), np.linalg.cholesky(a), atol=1e-4)


def case_failures():
    for function in (xp.linalg.inv, xp.linalg.cholesky):
        with pytest.raises(xp.linalg.LinAlgError):
            function(xp.ones((5, 3, 3), dtype=xp.float32))
