"""Frozen, hashable descriptions of kernels.

A kernel is a nest of loops. On any path from the outside in, at most one loop runs over
*lanes*: the elements of a vector on a CPU, neighbouring work-items on a GPU. Nothing here holds
a size, stride or scalar; those are named fields of the kernel's arguments.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from arrayapi_gpu._dtypes import DType, real_part
from arrayapi_gpu._ops import Reduction, TypedOp

# A constant that the kernel is specialized on, or the name of a field of its sizes.
Size: TypeAlias = int | str


@dataclass(frozen=True, slots=True)
class Index:
    """`start + sum(variable * step) + nudge`. From lane to lane it grows by `lane_step`."""

    start: Size
    steps: tuple[tuple[str, Size], ...]
    lane_step: Size = 0
    nudge: int = 0


@dataclass(frozen=True, slots=True)
class Wrap:
    """Define the variable `name` as `index`, less `extent` if it has reached that."""

    name: str
    index: Index
    extent: Size


@dataclass(frozen=True, slots=True)
class Load:
    name: str
    dtype: DType
    pointer: str
    index: Index


@dataclass(frozen=True, slots=True)
class Scalar:
    """Read the field of the same name from the kernel's scalars.

    One with room for `turns` is an array, with an element for each turn of a `Repeat`.
    """

    name: str
    dtype: DType
    turns: int = 0


@dataclass(frozen=True, slots=True)
class Position:
    """An index as a value."""

    name: str
    dtype: DType
    index: Index


@dataclass(frozen=True, slots=True)
class Cast:
    name: str
    dtype: DType
    source: str
    source_dtype: DType


@dataclass(frozen=True, slots=True)
class Apply:
    name: str
    op: TypedOp
    operands: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Store:
    """Write a value. A `streaming` one is too big to be in a cache when it is next read.

    A `seamless` one fills a new array row by row: each row is followed by the next point's, and
    the last by padding.
    """

    source: str
    dtype: DType
    pointer: str
    index: Index
    streaming: bool = False
    seamless: bool = False


@dataclass(frozen=True, slots=True)
class Row:
    """Declare room for one pass to leave its values for a later one."""

    name: str
    dtype: DType


@dataclass(frozen=True, slots=True)
class Keep:
    source: str
    row: Row
    variable: str


@dataclass(frozen=True, slots=True)
class Recall:
    name: str
    row: Row
    variable: str


@dataclass(frozen=True, slots=True)
class Accumulator:
    """A reduction's running value. If `over_lanes`, each lane holds a share of it.

    A `brief` one takes at most `BRIEF_FOLD` terms in a lane.
    """

    name: str
    reduction: Reduction
    op: TypedOp
    over_lanes: bool
    brief: bool


@dataclass(frozen=True, slots=True)
class Accumulate:
    accumulator: Accumulator
    source: str


class LoopKind(Enum):
    SERIAL = "serial"
    # The lanes of one worker share the iterations.
    LANES = "lanes"
    # Iterations are independent and go to the lanes of all workers.
    SPREAD = "spread"


@dataclass(frozen=True, slots=True)
class Loop:
    """Run `body` for `variable` below `extent`, starting `accumulators` before it.

    With a `chunk`, the loop covers only the piece of that length numbered by `PART`.
    """

    variable: str
    extent: Size
    kind: LoopKind
    body: tuple["Statement", ...]
    accumulators: tuple[Accumulator, ...] = ()
    chunk: Size | None = None


@dataclass(frozen=True, slots=True)
class Carried:
    """A variable that starts as `first`, and becomes `next` at the end of every turn."""

    name: str
    dtype: DType
    first: str
    next: str


@dataclass(frozen=True, slots=True)
class Repeat:
    turns: Size
    carried: tuple[Carried, ...]
    body: tuple["Statement", ...]


Statement: TypeAlias = (Wrap | Load | Scalar | Position | Cast | Apply | Store) | (
    Row | Keep | Recall | Accumulate | Loop | Repeat
)

PART = "part"
BRIEF_FOLD = 32
CACHE_LINE = 64


@dataclass(frozen=True, slots=True)
class Pointer:
    """A buffer argument. Only a `padded` one may be read a little past its last element."""

    name: str
    dtype: DType
    written: bool
    padded: bool


@dataclass(frozen=True, slots=True)
class Kernel:
    """Run `setup` anywhere, then `body` once for every point of `grid`, in any order.

    The arguments are the pointers, a struct of `sizes` and, if there are any, one of `scalars`.
    """

    pointers: tuple[Pointer, ...]
    sizes: tuple[str, ...]
    scalars: tuple[Scalar, ...]
    index_dtype: DType
    setup: tuple[Statement, ...]
    grid: tuple[tuple[str, Size], ...]
    body: tuple[Statement, ...]
    # What `Schedule.specialize` chose. Only that schedule reads it.
    variant: Hashable = None

    @property
    def scalar_padding(self) -> int:
        """The bytes that C puts after the last scalar. They are listed widest first."""
        alignment = real_part(self.scalars[0].dtype).itemsize if self.scalars else 1
        return -sum(each.dtype.itemsize * (each.turns or 1) for each in self.scalars) % alignment

    @property
    def spread(self) -> Loop | None:
        last = self.body[-1]
        return last if isinstance(last, Loop) and last.kind is LoopKind.SPREAD else None


@dataclass(frozen=True, slots=True)
class Work:
    """The amounts that a launch is sized by. They vary between launches of one kernel."""

    points: int
    spread: int
    # The longest loop of kind LANES, or 0.
    lanes: int
    # Rough cycles for one vector of the spread loop, or for one point if there is none.
    cost: float
    # Whether neighbouring points share cache lines that neighbouring lanes do not.
    transposing: bool
    # The kernel's sizes. Offsets may still grow at the launch.
    sizes: Mapping[str, int]
