"""Settings under which the same program takes other paths to the same values."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest import mock

from arrayapi_gpu import _settings
from arrayapi_gpu._codegen import CpuSchedule, GpuSchedule
from arrayapi_gpu._graph import executor, pending, writes
from arrayapi_gpu._graph.planning import loops, planner, retention, rolling, terms
from arrayapi_gpu._routines import partition

Change = tuple[object, str, object]
# Limits so low that small arrays take the paths of huge ones.
_TIGHT: list[Change] = [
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
    (partition, "CPU_GRAIN", 30),
]
MODES: dict[str, list[Change]] = {
    "fused": [],
    "unfused": [(_settings, "fusion", False)],
    "tight": _TIGHT,
}


@contextmanager
def in_mode(name: str) -> Iterator[None]:
    with ExitStack() as stack:
        # Plans are not keyed on the limits that they were made under.
        executor._prepare.cache_clear()
        stack.callback(executor._prepare.cache_clear)
        for change in MODES[name]:
            stack.enter_context(mock.patch.object(*change))
        yield
