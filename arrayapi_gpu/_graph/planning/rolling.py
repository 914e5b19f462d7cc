"""Finding a Python loop in a kernel's values, and making it a loop again.

The number of turns then becomes an argument, so that one kernel serves for any number.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from arrayapi_gpu._graph.planning.fusion import Value

# Fewer turns than this are a formula, such as a polynomial, and run faster written out.
_MIN_TURNS = 6
_MAX_PERIOD = 128
# Room for scalars among a kernel's arguments, and a generous share of it for each load or store.
_SCALAR_BYTES, _ACCESS_BYTES = 864, 32


@dataclass(frozen=True, eq=False)
class Rolled:
    """`body`, run `turns` times."""

    turns: int
    body: list[Value]
    # The variables that go from turn to turn, each with its first value and its next.
    carried: dict[Value, tuple[Value, Value]]
    # The scalars that change, each with what it is in every turn.
    scalars: dict[Value, list[Value]]
    # How many turns the arguments have room for. It is the same for every number that fits.
    capacity: int


def roll(values: list[Value]) -> list[Value | Rolled]:
    """Replace the longest repetition in `values`, if there is one."""
    steps = [value for value in values if value.kind in ("apply", "cast")]
    search = _Search(values, steps)
    found = max(search.repetitions(), key=lambda each: each[1] * each[2], default=None)
    return search.rolled(*found) if found else list(values)


class _Search:
    def __init__(self, values: list[Value], steps: list[Value]) -> None:
        self.values, self.steps = values, steps
        self.position = {value: number for number, value in enumerate(steps)}
        # The position of each step's last user, or past the end if that is not a step.
        self.last_use = [0] * len(steps)
        for value in values:
            for arg in value.args:
                if (number := self.position.get(arg)) is not None:
                    user = self.position.get(value, len(steps))
                    self.last_use[number] = max(self.last_use[number], user)

    def repetitions(self) -> Iterator[tuple[int, int, int]]:
        """Yield (start, period, turns) for runs that a loop can stand for."""
        kinds = [(step.op, step.dtype, step.variables, step.stage) for step in self.steps]
        for period in range(1, min(len(kinds) // _MIN_TURNS, _MAX_PERIOD) + 1):
            start = 0
            for alike, run in groupby(a == b for a, b in zip(kinds, kinds[period:], strict=False)):
                length = len(list(run))
                end = start + length + period
                same_loops = len({kind[2:] for kind in kinds[start:end]}) == 1 if alike else False
                if same_loops and end - start >= _MIN_TURNS * period:
                    # The first turns may read memory where later ones read the turn before.
                    for first in range(start, start + 2 * period + 1):
                        if (turns := self._turns(first, period, end)) >= _MIN_TURNS:
                            yield first, period, turns
                            break
                start += length

    def _turns(self, start: int, period: int, end: int) -> int:
        turns = 1
        while start + (turns + 1) * period <= end and self._follows(start, period, turns):
            turns += 1
        carried = self._carried(start, period) if turns > 1 else set()
        # After the loop only the carried variables exist, with their values of the last turn.
        while turns > 1 and any(
            self.last_use[number] >= start + turns * period
            and number - turns * period not in carried
            for number in range(start, start + turns * period)
        ):
            turns -= 1
        return turns

    def _operands(self, start: int, period: int, turn: int) -> list[Value]:
        first = start + turn * period
        return [arg for step in self.steps[first : first + period] for arg in step.args]

    def _follows(self, start: int, period: int, turn: int) -> bool:
        """Whether `turn` gets its operands the way the first two turns do."""
        turns = (self._operands(start, period, each) for each in (0, 1, turn))
        for first, second, this in zip(*turns, strict=True):
            at = self.position.get(first)
            if first is second:
                follows = this is first and (at is None or at < start)
            elif at is None:
                follows = first.kind == this.kind == "scalar"
            else:
                follows = at >= start - period and self.position.get(this) == at + turn * period
            if not follows or first.dtype is not this.dtype:
                return False
        return True

    def _carried(self, start: int, period: int) -> set[int]:
        """Return the positions, just before the loop, of the values that its first turn takes."""
        pairs = zip(self._operands(start, period, 0), self._operands(start, period, 1), strict=True)
        moving = (self.position.get(first, start) for first, second in pairs if first is not second)
        return {number for number in moving if number < start}

    def rolled(self, start: int, period: int, turns: int) -> list[Value | Rolled]:
        steps, end = self.steps, start + turns * period
        body = steps[start : start + period]
        variables = {
            number: replace(steps[number + period], kind="carried", args=(), op=None)
            for number in sorted(self._carried(start, period))
        }
        scalars: dict[Value, list[Value]] = {}
        by_turn = zip(*(self._operands(start, period, turn) for turn in range(turns)), strict=True)

        def in_loop(uses: tuple[Value, ...]) -> Value:
            if uses[0] is uses[1]:
                return uses[0]
            if uses[0].kind == "scalar":
                scalars[scalar := replace(uses[0])] = list(uses)
                return scalar
            return variables.get(self.position[uses[0]], uses[0])

        operands = iter([in_loop(uses) for uses in by_turn])
        for step in body:
            step.args = tuple(next(operands) for _ in step.args)
        carried = {each: (steps[at], steps[at + period]) for at, each in variables.items()}
        results = {steps[at + turns * period]: each for at, each in variables.items()}
        inside = set(steps[start:end])
        outside = [value for value in self.values if value not in inside]
        for value in outside:
            value.args = tuple(results.get(arg, arg) for arg in value.args)
        used = {arg for value in (*outside, *body) for arg in value.args}
        # Steps keep their order; all else goes before the loop, unless it depends on the loop.
        before: list[Value] = []
        after: dict[Value, None] = dict.fromkeys(carried)
        for value in outside:
            if self.position.get(value, 0) >= end or any(arg in after for arg in value.args):
                after[value] = None
            elif value.kind != "scalar" or value in used:
                before.append(value)
        room = _SCALAR_BYTES - sum(each.dtype.itemsize for each in before if each.kind == "scalar")
        room -= _ACCESS_BYTES * sum(each.kind in ("load", "store") for each in outside)
        capacity = max(turns, room // max(sum(each.dtype.itemsize for each in scalars), 1))
        loop = Rolled(turns, body, carried, scalars, capacity)
        return [*before, loop, *list(after)[len(carried) :]]
