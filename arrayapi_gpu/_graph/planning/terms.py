"""The planner's own copy of a graph, on which it notes what must be stored and why."""

import math
from dataclasses import dataclass, field
from enum import Enum
from itertools import islice

from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._graph.node import Constant, Data, Form, Iota, Reduce, Write, reachable
from arrayapi_gpu._graph.snapshot import ESCAPES, PASSED_OVER, Key
from arrayapi_gpu._layout import Shape
from arrayapi_gpu._ops import TypedOp

# Loops up to this long are written out, where there are enough of them to matter.
TINY_EXTENT = 4
WORTH_UNROLLING = 256


class Reason(Enum):
    """Why a value goes to memory, which is why a kernel ends."""

    REQUESTED = "it was asked for"
    DEAR = "it is still referred to, and dear to recompute"
    CARRIED = "it is carried round a loop"
    REREAD = "it is viewed again and again"
    KEPT_REDUCTION = "it is a reduction that is needed later"
    SHARED_REDUCTION = "it is a reduction that would be computed more than once"
    PARTIAL = "a long reduction is split into parts"
    NARROW = "fusing it would leave too little parallel work"
    REPEATED = "it is read at many offsets or broadcast"
    RESHAPED = "its view cannot be folded into index arithmetic"
    PACKED = "it is read many times, and far sooner with its axes in another order"
    TOO_LARGE = "the kernel would be too large"


@dataclass(eq=False, slots=True)
class Term:
    # The node's number in the key; the planner's own terms are numbered after those.
    number: int
    form: Form
    shape: Shape
    escapes: bool = False
    passed_over: bool = False
    args: list["Term"] = field(default_factory=list, repr=False)
    stored: Reason | None = None
    # Whether readers must load it, rather than compute it along with its store.
    barrier: bool = False
    # Whether it must not share a kernel with its siblings.
    solo: bool = False
    # The most reductions on a path to here. Those of one stage are independent of each other.
    stage: int = 0
    # Its place in the program.
    rank: int = 0
    # Whether it is the planner's own, and so has no node.
    invented: bool = False

    @property
    def dtype(self) -> DType:
        return self.form.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def ends_in_tiny_axis(self) -> bool:
        extents = [extent for extent in self.shape if extent > 1]
        return self.size >= WORTH_UNROLLING and len(extents) > 1 and extents[-1] <= TINY_EXTENT

    @property
    def parts(self) -> int:
        return self.form.parts if isinstance(self.form, Reduce) else 0

    @property
    def loops(self) -> bool:
        """Whether this is a reduction whose order, and so whose bits, depend on its kernel.

        A tiny one is written out in a fixed order, and is then like any elementwise term.
        """
        return isinstance(self.form, Reduce) and (
            self.args[0].size > TINY_EXTENT * self.size
            or self.size < WORTH_UNROLLING
            or self.parts > 0
        )

    @property
    def cost(self) -> int:
        """Rough cycles for one vector of this term, given its arguments."""
        if isinstance(self.form, TypedOp):
            return self.form.op.cost * (4 if self.form.inputs[-1].kind == "c" else 1)
        if isinstance(self.form, Reduce):
            return TINY_EXTENT**2
        return 0 if isinstance(self.form, Constant) else 1

    def cut(self, reason: Reason) -> None:
        self.stored, self.barrier = reason, True


def build_terms(key: Key) -> list[Term]:
    terms = [
        Term(number, form, shape, bool(flags & ESCAPES), bool(flags & PASSED_OVER))
        for number, (form, shape, flags) in enumerate(
            zip(key.forms, key.shapes, key.flags, strict=True)
        )
    ]
    for rank, number in enumerate(key.order):
        terms[number].rank = rank
    edges = iter(key.edges)
    for term in terms:
        term.args = [terms[number] for number in islice(edges, _arity(term.form))]
    return terms


def in_program_order(roots: list[Term]) -> list[Term]:
    """List the terms under `roots`, each after its arguments, and otherwise as they were made."""
    return reachable(sorted(reachable(roots), key=lambda term: term.rank))


def _arity(form: Form) -> int:
    if isinstance(form, TypedOp):
        return len(form.inputs)
    if isinstance(form, Data | Constant | Iota):
        return 0
    return 2 if isinstance(form, Write) else 1


class Costs:
    """What it costs to compute terms from memory, counting each shared term once.

    A term owns as many bits as it costs, and its cost is the population of all bits under it.
    """

    def __init__(self) -> None:
        self._bits: dict[Term, int] = {}
        self._used = 0

    def add(self, term: Term, *, loaded: bool) -> int:
        """Record and return the cost of `term`, whose arguments have been added."""
        own = 1 if loaded else term.cost
        bits = ((1 << own) - 1) << self._used
        self._used += own
        for arg in () if loaded else term.args:
            bits |= self._bits[arg]
        self._bits[term] = bits
        return bits.bit_count()

    def __getitem__(self, term: Term) -> int:
        return self._bits[term].bit_count()
