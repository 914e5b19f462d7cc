"""Index arithmetic over loop variables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias


@dataclass(eq=False, slots=True)
class Nest:
    """The loops of a kernel's outputs, or of the reductions that share one pass."""

    # The variable inside whose loop this nest runs.
    anchor: "Var | None"
    stage: int
    parts: int = 0
    variables: list["Var"] = field(default_factory=list)

    def add(self, extent: int) -> "Var":
        outer = self.variables[-1] if self.variables else self.anchor
        variable = Var(extent, self)
        variable.chain = (*(outer.chain if outer else ()), variable)
        self.variables.append(variable)
        return variable

    @property
    def innermost(self) -> "Var | None":
        return self.variables[-1] if self.variables else self.anchor


@dataclass(eq=False, slots=True)
class Var:
    extent: int
    nest: Nest = field(repr=False)
    # The variables of the enclosing loops, then this one.
    chain: tuple["Var", ...] = field(default=(), repr=False)


class Wrapped(NamedTuple):
    """`(inner + shift) % extent`, where `inner` moves by one at a time."""

    inner: "Affine"
    shift: int
    extent: int


class Affine(NamedTuple):
    start: int
    steps: tuple[tuple[Var | Wrapped, int], ...] = ()

    @staticmethod
    def of(atom: Var | Wrapped) -> "Affine":
        return Affine(0, ((atom, 1),))

    def variables(self) -> Iterator[Var]:
        for atom, _ in self.steps:
            yield from atom.inner.variables() if isinstance(atom, Wrapped) else (atom,)

    def slope(self, variable: Var | None) -> int:
        """Return the change for one step of `variable`, away from any wrap."""
        return sum(
            step * (atom.inner.slope(variable) if isinstance(atom, Wrapped) else atom is variable)
            for atom, step in self.steps
        )

    def can_wrap(self) -> bool:
        return not self.steps or (len(self.steps) == 1 and abs(self.steps[0][1]) == 1)

    def wrapped(self, shift: int, extent: int) -> "Affine":
        if not self.steps:
            return Affine((self.start + shift) % extent)
        inner, atom = self, self.steps[0][0]
        if isinstance(atom, Wrapped) and atom.extent == extent and self == Affine.of(atom):
            inner, shift = atom.inner, atom.shift + shift
        return Affine.of(Wrapped(inner, shift % extent, extent)) if shift % extent else inner


ZERO = Affine(0)
# Which element of a term is wanted: an expression for each of its axes.
Element: TypeAlias = tuple[Affine, ...]


def combine(start: int, scaled: Iterable[tuple[Affine, int]]) -> Affine:
    """Return `start + sum(affine * factor)`."""
    steps: dict[Var | Wrapped, int] = {}
    for affine, factor in scaled:
        start += affine.start * factor
        for atom, step in affine.steps:
            steps[atom] = steps.get(atom, 0) + step * factor
    return Affine(start, tuple(pair for pair in steps.items() if pair[1]))


def deepest(element: Element) -> Var | None:
    variables = (variable for affine in element for variable in affine.variables())
    return max(variables, key=lambda variable: len(variable.chain), default=None)
