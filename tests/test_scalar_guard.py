"""The scalar guard: what it watches, whom a setting binds, and its one warning."""

import asyncio
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu import _settings

OPENCL = [each for each in xp.devices() if each.backend == "opencl"]
pytestmark = pytest.mark.skipif(not OPENCL, reason="the host device is not guarded")

CROSSINGS = [
    "float(x[1])",
    "int(m[1, 0])",
    "complex(m[1][0])",
    "range(m[0, 1])",
    "bool(x[1] > 0)",
    "float(2 * xp.sqrt(abs(-x[1])))",
    "float(xp.where(x[0] > 0, 1.0, 2.0))",
    "float(xp.astype(xp.clip(x[1], 0, 1), xp.float32))",
    "float(np.maximum(1, x[1]))",
    "float(x[1, ...][()])",
    "float(x[xp.argmax(x)])",
    "float(xp.sum(m, axis=0)[0])",
    "total = xp.zeros(()); total += x[0]; float(total)",
    "element = x[0] + 1; xp.synchronize(element); float(element)",
    "x[1].item()",
    "x.item(1)",
    "x[1].tolist()",
    "np.asarray(x[1])",
    "xp.asnumpy(x[1])",
    "x[1].to_device('host')",
    "x[m[0, 1]]",
    "x[1] = 5",
    "x[np.int64(1)] = np.float64(5)",
    "m[1][0] = 5",
    "x[1, ...][...] = 5",
    "for each in x: pass",
    "[float(each) for row in m for each in row]",
]
OTHERS = [
    "float(xp.sum(x))",
    "bool(xp.any(x > x[0]))",
    "float(xp.max(x, keepdims=True)[0])",
    "float(xp.asarray([2.0])[0])",
    "x.mean().item()",
    "x[0] = xp.max(x)",
    "x[0], x[1] = x[1], x[0]",
    "x /= x[2]",
    "x[1:] = x[x > 1] = m[0] = m[..., 1] = x[[0]] = 5",
    "x.tolist(), xp.asnumpy(x), list(m), xp.unstack(x), 2 in x",
    "repr(x), repr(x[1]), str(x[1]), f'{x[1]:.2f}'",
    "float(x.to_device('host')[1])",
]


@pytest.fixture(autouse=True)
def default_policy():
    xp.allowscalar(None)
    yield
    xp.allowscalar(None)


def names():
    return {"xp": xp, "np": np, "x": xp.asarray([1.0, 2, 3]), "m": xp.asarray([[0, 1], [2, 3]])}


def is_allowed():
    try:
        float(xp.asarray([1, 2], device=OPENCL[0])[0])
    except xp.ScalarIndexingError:
        return False
    return True


def in_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.mark.parametrize("code", CROSSINGS)
def test_a_crossing_is_refused_before_it_happens(each_schedule, code):
    scope = names()
    with xp.allowscalar(False), pytest.raises(xp.ScalarIndexingError, match="asnumpy"):
        exec(code, scope)
    assert (scope["x"].tolist(), scope["m"].tolist()) == ([1, 2, 3], [[0, 1], [2, 3]])


@pytest.mark.parametrize("code", OTHERS)
def test_other_work_goes_on_as_on_the_host(code):
    results = []
    for device in (OPENCL[0], xp.Device("host")):
        with device, xp.allowscalar(False):
            exec(code, scope := names())
        results.append((scope["x"].tolist(), scope["m"].tolist()))
    assert results[0] == results[1]


def test_the_guard_does_not_depend_on_fusion(each_schedule, monkeypatch):
    monkeypatch.setattr(_settings, "fusion", False)
    with xp.allowscalar(False), pytest.raises(xp.ScalarIndexingError):
        bool(names()["x"][1] > 0)


def test_an_element_does_not_keep_its_array(each_schedule):
    x = names()["x"]
    element, storage = x[1], weakref.ref(x._tensor)
    del x
    assert storage() is None and float(element) == 2


def test_a_bare_call_binds_every_thread():
    xp.allowscalar(False)
    assert not is_allowed() and not in_new_thread(is_allowed)
    with xp.allowscalar(True):
        assert is_allowed() and not in_new_thread(is_allowed)
    assert not is_allowed()
    in_new_thread(lambda: xp.allowscalar(True) and None)
    assert is_allowed()


def test_other_threads_never_see_a_block_even_before_it_is_entered():
    policy = xp.allowscalar(False)
    assert in_new_thread(is_allowed)
    with policy:
        assert not is_allowed() and in_new_thread(is_allowed)
    del policy
    assert is_allowed() and in_new_thread(is_allowed)


def test_a_result_dropped_late_does_not_undo_a_later_call():
    kept = xp.allowscalar(False)
    assert not is_allowed()
    xp.allowscalar(True)
    del kept
    assert is_allowed()


def test_a_bare_call_at_a_prompt_binds_every_thread(monkeypatch):
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    kept_by_the_prompt = xp.allowscalar(False)
    assert repr(kept_by_the_prompt) == "allowscalar(False)"
    assert not in_new_thread(is_allowed)


def test_a_decorator_binds_only_the_functions_body():
    @xp.allowscalar(False)
    def function():
        return is_allowed(), in_new_thread(is_allowed)

    @xp.allowscalar(False)
    def generator():
        try:
            yield (yield is_allowed())
        except KeyError:
            yield is_allowed()

    assert function() == (False, True) and function.__name__ == "function"
    steps = generator()
    assert (next(steps), is_allowed(), steps.send(7), steps.throw(KeyError)) == (
        False,
        True,
        7,
        False,
    )
    assert list(steps) == []


def test_tasks_keep_their_own_setting():
    async def check():
        await asyncio.sleep(0)
        return is_allowed()

    async def main():
        return await asyncio.gather(xp.allowscalar(False)(check)(), check())

    assert asyncio.run(main()) == [False, True]


def test_the_environment_forbids_in_every_thread():
    code = (
        "import arrayapi_gpu as xp, threading; "
        "threading.Thread(target=xp.assertscalar, args=['peek']).start()"
    )
    environment = {**os.environ, "ARRAYAPI_GPU_ALLOWSCALAR": "0"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert b"ScalarIndexingError: peek is forbidden" in done.stderr


def read_all(x):
    return [float(each) for row in x for each in row]


def test_the_default_warns_once_for_an_array_at_the_users_line(each_schedule):
    x = xp.asarray(np.ones((3, 999)))
    read_all(x[:1])
    read_all(xp.asarray(np.ones((1, 999))))
    with pytest.warns(xp.ScalarIndexingWarning) as caught:
        read_all(x)
    (warning,) = caught
    assert (warning.filename, warning.lineno) == (__file__, read_all.__code__.co_firstlineno + 1)


def test_no_warning_if_allowed_or_at_a_prompt(each_schedule, monkeypatch):
    x = xp.asarray(np.ones((1, 1100)))
    with xp.allowscalar(True):
        assert sum(read_all(x)) == 1100
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    assert sum(read_all(x)) == 1100


def test_other_libraries_take_part():
    with xp.allowscalar(False), pytest.raises(xp.ScalarIndexingError, match="lookup"):
        xp.assertscalar("lookup")
    with pytest.warns(xp.ScalarIndexingWarning, match="lookup") as caught:
        for _ in range(2500):
            xp.assertscalar("lookup")
    assert [each.filename for each in caught] == [__file__]


def test_bad_arguments():
    with pytest.raises(TypeError, match="True, False or None"):
        xp.allowscalar(is_allowed)
    with pytest.raises(TypeError, match="name of an operation"):
        xp.assertscalar(None)


def test_converting_data_keeps_the_callers_policy_and_device(best_device):
    class Deferred:
        def __array__(self, dtype=None, copy=None):
            return np.asarray([float(x[1]), xp.get_device() is xp.Device("host")], dtype)

    x = xp.arange(3.0)
    with xp.allowscalar(False):
        with pytest.raises(xp.ScalarIndexingError):
            xp.asarray(Deferred())
        with xp.allowscalar(True), xp.Device("host"):
            assert xp.asarray(Deferred()).tolist() == [1, 1]
