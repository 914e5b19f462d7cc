"""Making every work-item of a group reach every barrier, whatever path it is on.

OpenCL demands that, yet an item may be padding, have returned or failed a check, or be done with
a loop before the others. Such an item is *waiting* for the end of a block: it passes through all
barriers on the way there, and skips all else. It does still compute what is *uniform*, the same
in all items, so that most loops need no vote on whether to go round again.
"""

import re
from itertools import groupby

from arrayapi_gpu._kernels.builder import Builder
from arrayapi_gpu._kernels.statements import (
    ALWAYS,
    FAILED,
    RETURNED,
    Assign,
    Barrier,
    Block,
    Effect,
    If,
    Jump,
    Loop,
    Statement,
    branches,
    escapes,
    has_barrier,
    simplified,
    walk,
)

WAITING, VOTES = "waiting", "votes"


class Lockstep:
    def __init__(self, builder: Builder, body: list[Statement]) -> None:
        self._builder, self._body = builder, body
        self._varying = {"get_global_id", "get_local_id"}
        self._returns = RETURNED in escapes(body)
        self._numbers = {RETURNED: 1, FAILED: 1}
        # How many loops vote, each in an element of the local array `VOTES`.
        self.votes = 0

    def rewritten(self) -> list[Statement]:
        """Return the body, to be run with `WAITING` at 1 in padding and at 0 elsewhere."""
        count = 0
        while count != len(self._varying):
            count = len(self._varying)
            self._find_varying(self._body, together=True)
        return simplified(self._sequence(self._body, together=True))

    def _is_uniform(self, code: str) -> bool:
        return self._varying.isdisjoint(re.findall(r"\w+", code))

    def _stays_together(self, statement: Statement) -> bool:
        """Whether items that all enter a statement all take the same way through it."""
        if isinstance(statement, Assign):
            return statement.pure and self._is_uniform(statement.code)
        # An `if` could too, but PoCL miscompiles barriers in its branches.
        if not (isinstance(statement, Loop) and has_barrier([statement])):
            return False
        # A `return` before it may be all that keeps a `while` loop from running for ever.
        ends = statement.counted or not (self._returns or statement.test == ALWAYS)
        return ends and escapes([statement]) <= {FAILED} and self._is_uniform(statement.test)

    def _find_varying(self, statements: list[Statement], *, together: bool) -> None:
        for statement in statements:
            stays = together and self._stays_together(statement)
            if isinstance(statement, Assign) and not stays:
                self._varying.add(statement.name)
            for branch in branches(statement):
                self._find_varying(branch, together=stays)

    def _sequence(self, statements: list[Statement], *, together: bool) -> list[Statement]:
        def is_for_all(statement: Statement) -> bool:
            uniform = isinstance(statement, Assign) and statement.name not in self._varying
            return uniform or has_barrier([statement])

        for statement in statements:
            if isinstance(statement, Assign):
                # It may be read beyond the guard that it is about to get.
                statement.declares = False
        result: list[Statement] = []
        for for_all, run in groupby(statements, is_for_all):
            if not for_all:
                result.append(self._guarded(list(run)))
                continue
            for statement in run:
                result += self._for_all(statement, together and self._stays_together(statement))
        return result

    def _number(self, label: str) -> int:
        return self._numbers.setdefault(label, len(self._numbers))

    def _guarded(self, run: list[Statement]) -> Statement:
        """Let only the items that are not waiting run these. A jump out of them starts a wait."""
        outside, block = escapes(run), Block(self._builder.name("skip"), run)
        for branch in [each for statement in walk([block]) for each in branches(statement)]:
            for position, jump in enumerate(branch):
                if isinstance(jump, Jump) and jump.label in outside and block.label:
                    wait = Effect(f"{WAITING} = {self._number(jump.label)};")
                    branch[position] = Block(None, [wait, Jump(block.label)])
        return If(f"!{WAITING}", [block])

    def _for_all(self, statement: Statement, together: bool) -> list[Statement]:
        match statement:
            case Loop() if together:
                for branch in branches(statement):
                    branch[:] = self._sequence(branch, together=True)
                _end_with_barrier(statement.body)
            case If(test, body, otherwise):
                skip, end = self._builder.name("else"), self._builder.name("endif")
                first = Block(skip, [If(f"!({test})", [Jump(skip)]), *body, Jump(end)])
                return self._for_all(Block(end, [first, *otherwise]), False)
            case Loop(test, head, body, otherwise):
                end = self._builder.name("endloop")
                start = [*head, If(f"!({test})", [*otherwise, Jump(end)])]
                before, after = (self._sequence(each, together=False) for each in (start, body))
                _end_with_barrier(turn := [*before, *self._vote(), *after])
                return [Loop(body=turn), self._rejoin(end)]
            case Block(label, body):
                assert label is not None
                return [*self._sequence(body, together=False), self._rejoin(label)]
        return [statement]

    def _vote(self) -> list[Statement]:
        """Leave the loop unless some item wants another turn."""
        ballot, again = f"{VOTES}[{self.votes}]", self._builder.variable("again", int).code
        self.votes += 1
        return [
            Effect(f"if (!{WAITING}) atomic_xchg(&{ballot}, 1);"),
            Barrier(),
            Assign(again, ballot),
            Barrier(),
            Effect(f"if (!{again}) break;"),
            Effect(f"if (item == 0) {ballot} = 0;"),
        ]

    def _rejoin(self, label: str) -> Statement:
        return Effect(f"if ({WAITING} == {self._number(label)}) {WAITING} = 0;")


def _end_with_barrier(turn: list[Statement]) -> None:
    """PoCL miscompiles a loop with barriers if items can start the next turn by different ways."""
    last = next((each for each in reversed(turn) if not isinstance(each, Assign)), None)
    if not isinstance(last, Barrier):
        turn.append(Barrier())
