"""Checks, chapters of them, and running one under Hypothesis."""

import contextlib
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis import strategies as st

import arrayapi_gpu
from conformance.target import Target
from conformance.trial import Trial

Body = Callable[[Trial], None]
# In longer runs Hypothesis mostly mutates earlier examples, which reaches few layouts and sizes.
_ROUND = 9


class Outcome(NamedTuple):
    chapter: str
    name: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""


@dataclass(frozen=True)
class Effort:
    """How hard to look. Shrinking a failure may compile thousands of kernels."""

    examples: int = 50
    seed: int = 0
    shrink: bool = False

    def settings(self, max_examples: int) -> hypothesis.settings:
        return hypothesis.settings(
            max_examples=max_examples,
            phases=[Phase.generate, Phase.shrink] if self.shrink else [Phase.generate],
            database=None,
            deadline=None,
            derandomize=False,
            print_blob=False,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.normal,
        )


def describe(error: BaseException) -> str:
    """Say what went wrong in a line, with the place unless it is a verdict of ours."""
    if isinstance(error, AssertionError) and str(error):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}:{place.lineno}: {place.line})"


@dataclass(frozen=True)
class Check:
    """A property of the function whose name is the first word of `name`."""

    chapter: str
    name: str
    body: Body
    max_examples: int | None = None

    def run(self, target: Target, effort: Effort) -> Outcome:
        last: list[Trial] = []
        total = min(effort.examples, self.max_examples or effort.examples)

        def examine(data: st.DataObject) -> None:
            last[:] = [Trial(target, self.name, data)]
            self.body(last[0])

        # With another device current, an array that is made without regard to its inputs shows.
        elsewhere: Any = arrayapi_gpu.Device("host") if target.is_ours else None
        if elsewhere in (None, target.device):
            elsewhere = contextlib.nullcontext()
        try:
            # The standard says nothing of warnings, and references overflow on purpose.
            with elsewhere, warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                for start in range(0, total, _ROUND):
                    test = hypothesis.given(st.data())(examine)
                    test = effort.settings(min(_ROUND, total - start))(test)
                    hypothesis.seed(f"{effort.seed} {self.name} {start}")(test)()
        except Exception as error:
            lines = [describe(error), *filter(None, map(Trial.last_call, last))]
            return Outcome(self.chapter, self.name, "failed", "\nin ".join(lines))
        return Outcome(self.chapter, self.name, "passed")


class Chapter:
    """The checks of one chapter of the standard."""

    def __init__(self, name: str, prefix: str = "") -> None:
        self.name, self.prefix = name, prefix
        self.checks: list[Check] = []

    def check(self, *names: str, max_examples: int | None = None) -> Callable[[Body], Body]:
        """Register the decorated function as a check of each of the named functions."""

        def register(body: Body) -> Body:
            self.checks += [Check(self.name, self.prefix + n, body, max_examples) for n in names]
            return body

        return register
