"""Random programs against NumPy. For a longer search, set PROGRAMS and PROGRAMS_SEED."""

import os

import pytest
from hypothesis import Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from arrayapi_gpu import _settings
from arrayapi_gpu._codegen import CpuSchedule, GpuSchedule
from arrayapi_gpu._graph import executor, pending, writes
from arrayapi_gpu._graph.planning import loops, planner, retention, rolling, terms
from conformance.programs import Programs

# Limits so low that small arrays take the paths of huge ones.
TIGHT = [
    (CpuSchedule, "grain", 30),
    (CpuSchedule, "rows_at_once", 3),
    (CpuSchedule, "streams", lambda self, nbytes: True),
    (GpuSchedule, "grain", 30),
    (GpuSchedule, "index_bytes", lambda self, largest: 8),
    (loops, "_LONGEST_FOLD", 8),
    (loops, "_PACK_GRAINS", 0),
    (loops, "WORTH_UNROLLING", 1),
    (terms, "WORTH_UNROLLING", 1),
    (planner, "_MAX_VALUES", 24),
    (rolling, "_MIN_TURNS", 2),
    (writes, "_WORTH_MOVING_BYTES", 0),
    (pending, "MAX_DEPTH", 12),
    (pending, "MAX_PINNED_BYTES", 10_000),
    (retention, "_AFFORDABLE_BYTES", 1000),
]
MODES = {"fused": [], "unfused": [(_settings, "fusion", False)], "tight": TIGHT}


@pytest.fixture(params=MODES)
def mode(request, monkeypatch):
    for owner, name, value in MODES[request.param]:
        monkeypatch.setattr(owner, name, value)
    executor._prepare.cache_clear()
    yield request.param
    executor._prepare.cache_clear()


def test_random_programs(every_device, mode):
    machine = type("Programs", (Programs,), {"device": every_device})
    choice = seed(f"{os.environ.get('PROGRAMS_SEED')} {every_device} {mode}")
    # Runtimes after the best take four times as long to compile.
    count = int(os.environ.get("PROGRAMS", 3 if every_device.index else 8))
    # Shrinking would compile thousands of kernels.
    limits = settings(max_examples=count, stateful_step_count=25, phases=[Phase.generate])
    run_state_machine_as_test(choice(machine), settings=limits)
