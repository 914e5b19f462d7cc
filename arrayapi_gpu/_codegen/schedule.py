"""What a schedule tells the planner, and what it does for it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from arrayapi_gpu import _ir as ir

KERNEL_NAME = "fused"
# Bytes after a padded buffer that kernels may read: one vector at the largest fixed stride.
PADDING = 1024


class Geometry(NamedTuple):
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    # Values for the schedule's `own_sizes`.
    sizes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Schedule(ABC):
    """A way to map kernels to one kind of hardware."""

    compute_units: int
    cache_bytes: int

    name: ClassVar[str]
    # How many lanes run in step.
    lanes: ClassVar[int]
    # Strides between lanes that have code of their own, with the cost of an access at each.
    fixed_strides: ClassVar[dict[int, int]]
    gather_cost: ClassVar[int]
    # The cost of combining a reduction's lanes.
    combine_cost: ClassVar[int]
    # Less work than this, in cycles, is not worth another worker.
    grain: ClassVar[int]
    # How many rows a fold down the columns should take at once, or 0 for any number.
    rows_at_once: ClassVar[int]
    # The longest row that a worker can keep from one pass to the next.
    row_bytes: ClassVar[int]
    # Whether lanes left over at the end of a spread loop go on with the next point.
    packs_points: ClassVar[bool]
    # Sizes that the schedule adds after a kernel's own.
    own_sizes: ClassVar[tuple[str, ...]]

    @property
    @abstractmethod
    def workers_to_fill(self) -> int:
        """How many independent sets of lanes keep the device busy."""

    def wanted_workers(self, workers: float, cycles: float, lanes: int) -> int:
        """Return how many times more workers would pay. `lanes` is as in `ir.Work`."""
        return int(min(self.workers_to_fill, cycles / self.grain) / math.ceil(workers))

    @abstractmethod
    def specialize(self, kernel: ir.Kernel, work: ir.Work) -> ir.Kernel:
        """Return `kernel`, or a variant of it for the class of sizes that `work` is in."""

    @abstractmethod
    def index_bytes(self, largest: int) -> int:
        """Choose the width of index arithmetic that must reach `largest`."""

    @abstractmethod
    def streams(self, nbytes: int) -> bool:
        """Whether a kernel that touches this much memory should write around the cache."""

    @abstractmethod
    def source(self, kernel: ir.Kernel) -> str: ...

    @abstractmethod
    def geometry(self, kernel: ir.Kernel, work: ir.Work, max_group: int) -> Geometry: ...
