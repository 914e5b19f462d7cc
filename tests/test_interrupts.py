"""Ctrl-C, or a driver's failure, at any step leaves every array with a right value."""

import gc
import itertools
import signal
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu._graph import executor, writes


def start(lib):
    x = lib.asarray(np.arange(40) ** 2)
    return SimpleNamespace(
        x=x, reader=x[:20] * 3, bumped=x[4:] + 1, total=lib.sum(x), other=lib.asarray(np.arange(40))
    )


STEPS = [
    "int(total)",
    "x += other",
    "other += x",
    "x[4:] = bumped",
    "x[4:] += 1",
    "x[3:] = x[:-3]",
    "x[[1, 2, 30]] = total",
    "x[...] = lib.sort(-x)",
]


def run(step, lib, arrays):
    exec(step, {"lib": lib, **vars(arrays)})


def outcome(arrays):
    """Write to part of each input first, which exposes a reader that was lost track of."""
    arrays.other[:2] = -2
    arrays.x[:2] = -1
    return {name: np.array(each).tolist() for name, each in vars(arrays).items()}


def allowed_outcomes(step):
    done = start(np)
    run(step, np, done)
    return outcome(start(np)), outcome(done)


def check_each_attempt(step, sabotage):
    """Run `step` under `sabotage(0)`, `sabotage(1)`, ... until one lets it finish."""
    before, after = allowed_outcomes(step)
    run(step, xp, warm := start(xp))
    assert outcome(warm) == after
    gc.collect()
    in_use = xp.stats().bytes_in_use
    for attempt in itertools.count():
        arrays = start(xp)
        finished = sabotage(attempt, partial(run, step, xp, arrays))
        assert outcome(arrays) in ([after] if finished else [before, after]), f"attempt {attempt}"
        if finished:
            break
    del arrays
    gc.collect()
    assert xp.stats().bytes_in_use == in_use
    return attempt


def interrupt(attempt, work):
    points = itertools.count()

    # Python runs signal handlers on entering a function and on leaving a built-in one.
    def watch(frame, event, _):
        if event in ("call", "c_return") and not in_finalizer(frame) and next(points) == attempt:
            signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        sys.setprofile(watch)
        work()
    except KeyboardInterrupt:
        return False
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGINT, previous)
    return next(points) <= attempt or pytest.fail("the interrupt was swallowed")


def in_finalizer(frame):
    """Python itself drops an exception that is raised there, or in a generator being closed."""
    if frame.f_code.co_name == "<genexpr>":
        return True
    while frame and frame.f_code.co_name != "__del__":
        frame = frame.f_back
    return frame is not None


@pytest.mark.parametrize("step", STEPS)
def test_an_interrupt_at_any_point(best_device, step, monkeypatch):
    monkeypatch.setattr(writes, "_WORTH_MOVING_BYTES", 0)
    assert check_each_attempt(step, interrupt) > 10


@pytest.mark.parametrize("step", STEPS)
def test_a_failure_of_any_driver_call(each_schedule, step, monkeypatch):
    runtime = each_schedule._runtime
    program_type = type(runtime.build("kernel void nothing() {}", "nothing"))
    targets = [
        (runtime, "programs"),
        (runtime.pool, "allocate"),
        (runtime.driver, "copy"),
        (runtime.driver, "synchronize"),
        (program_type, "launch"),
    ]

    def fail(attempt, work):
        calls = itertools.count()

        def failing(function):
            def call(*arguments, **options):
                if next(calls) == attempt:
                    raise xp.DeviceError("injected")
                return function(*arguments, **options)

            return call

        executor._prepare.cache_clear()
        with monkeypatch.context() as patch:
            for owner, name in targets:
                patch.setattr(owner, name, failing(getattr(owner, name)))
            try:
                work()
            except xp.DeviceError:
                return False
        return True

    assert check_each_attempt(step, fail) > 0 or step in ("x += other", "other += x")
