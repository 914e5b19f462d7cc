"""How a program takes its steps, makes its choices and records them."""

from collections.abc import Callable
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")
Rule = Callable[[Any], None]
# Every rule by name, with how often it is taken beside the others.
WEIGHTS: dict[str, int] = {}


def rule(weight: int = 1) -> Callable[[Rule], Rule]:
    """Make a method one of the steps that programs take."""

    def register(method: Rule) -> Rule:
        WEIGHTS[method.__name__] = weight
        return method

    return register


class Steps:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        # For each step its rule, and then what it chose and made.
        self.trace: list[list[str]] = []

    def take_step(self, name: str) -> None:
        self.trace.append([name])
        getattr(self, name)()

    def note(self, value: T) -> T:
        self.trace[-1].append(str(value))
        return value

    def choose(self, *options: T) -> T:
        return self.note(self.rng.choice(options))

    def choose_from(self, named: dict[str, T]) -> T:
        return named[self.choose(*named)]

    def between(self, low: int, high: int) -> int:
        return self.note(self.rng.randint(low, high))

    def maybe(self, what: str, one_in: int = 2) -> bool:
        taken = self.rng.randrange(one_in) == one_in - 1
        if taken:
            self.note(what)
        return taken

    def listing(self) -> str:
        return "\n".join(
            f"{number:3} {name}: {', '.join(notes)}"
            for number, (name, *notes) in enumerate(self.trace)
        )
