"""Running chapters: those of the standard, the accuracy of functions, and random programs."""

from collections.abc import Iterator

import hypothesis
from hypothesis.stateful import run_state_machine_as_test

from conformance import accuracy
from conformance.chapters import CHAPTERS
from conformance.checks import Effort, Outcome, describe
from conformance.programs import STEPS, Programs
from conformance.target import Target

_OPERANDS_PER_EXAMPLE = 8


def chapter_names(target: Target) -> list[str]:
    # Programs rely on views and on `synchronize`, which are not in the standard.
    return [*CHAPTERS, "accuracy", *["programs"] * target.is_ours]


def run_chapter(name: str, target: Target, effort: Effort, match: str = "") -> Iterator[Outcome]:
    """Run the checks of a chapter that have `match` in their names."""
    if name in CHAPTERS:
        yield from (
            each.run(target, effort) for each in CHAPTERS[name].checks if match in each.name
        )
        return
    try:
        yield from {"accuracy": _accuracy, "programs": _programs}[name](target, effort, match)
    except Exception as error:
        # Hypothesis attaches the steps of a failed program as notes.
        detail = "\n".join([describe(error), *getattr(error, "__notes__", ())])
        yield Outcome(name, name, "failed", detail)


def _accuracy(target: Target, effort: Effort, match: str) -> Iterator[Outcome]:
    if not any(match in name for name in accuracy.FUNCTIONS):
        return
    samples = _OPERANDS_PER_EXAMPLE * effort.examples
    for row in accuracy.measure(target.xp, target.device, samples=samples):
        if match in row.function:
            detail = f"{row.ulps:.3g} ULPs at {row.worst}; the bound is {row.bound:g}"
            name = f"{row.function} in {row.dtype}"
            yield Outcome("accuracy", name, "passed" if row.passed else "failed", detail)


def _programs(target: Target, effort: Effort, match: str) -> Iterator[Outcome]:
    if match in "programs":
        machine = type("Programs", (Programs,), {"device": target.device})
        settings = hypothesis.settings(effort.settings(effort.examples), stateful_step_count=STEPS)
        seeded = hypothesis.seed(effort.seed)(machine)
        run_state_machine_as_test(seeded, settings=settings)
        yield Outcome("programs", "programs", "passed")
