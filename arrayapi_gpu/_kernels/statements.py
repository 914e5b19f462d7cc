"""A compiled kernel's control flow. Expressions are already C."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

# The labels at the kernel's end: for `return`, and for a work-item whose check has failed.
RETURNED, FAILED = "returned", "failed"
ALWAYS = "1"


@dataclass(eq=False)
class Assign:
    name: str
    code: str
    # Whether the code depends on nothing but the names in it, and has no effect.
    pure: bool = True
    # Whether this is the only assignment, and declares the name.
    declares: bool = False


@dataclass(eq=False)
class Effect:
    code: str


@dataclass(eq=False)
class Barrier:
    pass


@dataclass(eq=False)
class Jump:
    """Leave the enclosing `Block` that has this label."""

    label: str


@dataclass(eq=False)
class Block:
    label: str | None = None
    body: list["Statement"] = field(default_factory=list)


@dataclass(eq=False)
class If:
    test: str
    body: list["Statement"] = field(default_factory=list)
    otherwise: list["Statement"] = field(default_factory=list)
    # The number of the check that this is, if it is one.
    check: int | None = None


@dataclass(eq=False)
class Loop:
    """Run `head`; then `body` and start again if `test` holds, or else `otherwise` and end."""

    test: str = ALWAYS
    head: list["Statement"] = field(default_factory=list)
    body: list["Statement"] = field(default_factory=list)
    otherwise: list["Statement"] = field(default_factory=list)
    # Whether it surely ends, being over a range.
    counted: bool = False


Statement: TypeAlias = Assign | Effect | Barrier | Jump | Block | If | Loop


def branches(statement: Statement) -> list[list[Statement]]:
    match statement:
        case Block():
            return [statement.body]
        case If():
            return [statement.body, statement.otherwise]
        case Loop():
            return [statement.head, statement.body, statement.otherwise]
    return []


def walk(statements: Iterable[Statement]) -> Iterator[Statement]:
    for statement in statements:
        yield statement
        for branch in branches(statement):
            yield from walk(branch)


def escapes(statements: Iterable[Statement]) -> set[str]:
    """Return the labels outside these statements that they jump to."""
    inner = list(walk(statements))
    labels = {each.label for each in inner if isinstance(each, Block)}
    return {each.label for each in inner if isinstance(each, Jump)} - labels


def has_barrier(statements: Iterable[Statement]) -> bool:
    return any(isinstance(each, Barrier) for each in walk(statements))


def simplified(statements: list[Statement], ending: str | None = None) -> list[Statement]:
    """Drop jumps to where control goes anyway, which is `ending`, and blocks that none leaves."""
    result: list[Statement] = []
    for statement in statements:
        following = ending if statement is statements[-1] else None
        if isinstance(statement, Block):
            statement.body = simplified(statement.body, statement.label or following)
            result += [statement] if statement.label in escapes(statement.body) else statement.body
        elif not (isinstance(statement, Jump) and statement.label == following):
            for branch in branches(statement):
                branch[:] = simplified(branch, following if isinstance(statement, If) else None)
            result.append(statement)
    return result
