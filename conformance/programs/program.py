"""A program of all the rules, run from a seed or by Hypothesis."""

import traceback
from contextlib import closing
from random import Random
from typing import NamedTuple

from hypothesis import note, stateful
from hypothesis import strategies as st

import arrayapi_gpu as xp
from conformance.programs.algebra import Algebra
from conformance.programs.expressions import Expressions
from conformance.programs.kernels import Kernels
from conformance.programs.ordering import Ordering
from conformance.programs.reductions import Reductions
from conformance.programs.sharing import Sharing
from conformance.programs.steps import WEIGHTS
from conformance.programs.transfers import Transfers
from conformance.programs.writes import Writes

STEPS = 25
RULES = sorted(WEIGHTS)


class Program(Expressions, Writes, Kernels, Reductions, Ordering, Algebra, Transfers, Sharing):
    pass


class Run(NamedTuple):
    rules: list[str]
    # The steps up to a failure, and its traceback. Empty if there was none.
    failure: str


def _weighted(names: list[str]) -> list[str]:
    return [name for name in names for _ in range(WEIGHTS[name])]


def run(device: xp.Device, seed: int, steps: int = STEPS, *, check_each: bool = False) -> Run:
    """Run the program of a seed. With `check_each`, read every array after every step."""
    rng = Random(seed)
    # With only some of the rules, a program repeats them, and they meet each other more often.
    share = rng.choice((0.15, 0.4, 1))
    names = _weighted([name for name in RULES if name == "create" or rng.random() < share])
    failure = ""
    with closing(Program(device, rng)) as program:
        try:
            for step in range(steps):
                program.take_step(rng.choice(names) if step else "create")
                if check_each:
                    program.check_all()
            program.check_all()
        except Exception:
            failure = f"{program.listing()}\n{traceback.format_exc()}"
    return Run([name for name, *_ in program.trace], failure)


class Programs(stateful.RuleBasedStateMachine):
    """The same programs with Hypothesis choosing, which can shrink them. Set `device`."""

    device: xp.Device
    program: Program | None = None

    @stateful.initialize(rng=st.randoms())
    def start(self, rng: Random) -> None:
        self.program = Program(self.device, rng)
        self.program.take_step("create")

    @stateful.rule(name=st.sampled_from(_weighted(RULES)))
    def step(self, name: str) -> None:
        assert self.program
        self.program.take_step(name)

    def teardown(self) -> None:
        if self.program:
            note(self.program.listing())
            with closing(self.program):
                self.program.check_all()
