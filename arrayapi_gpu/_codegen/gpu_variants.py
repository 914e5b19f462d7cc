"""How the work-items of a large GPU kernel go through memory, chosen by the class of its sizes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from arrayapi_gpu import _ir as ir

Access: TypeAlias = ir.Load | ir.Store
Axes: TypeAlias = tuple[tuple[str, ir.Size], ...]

WARP = 32
# The widest load or store of one work-item.
VECTOR_BYTES = 16
TILE_ELEMENTS = 1024
_FLATTEST_TILE = 4
# The least local memory that OpenCL lets a device have.
_LOCAL_BYTES = 32 << 10
# How far a loop's body is written out, in cycles. A dearer one does not wait for memory.
_RUN_CYCLES, _BATCH_CYCLES = 1024, 128
# How many loads from one array a work-item should have in flight.
_SCALAR_BATCH, _VECTOR_BATCH = 8, 4


class Pace(NamedTuple):
    """How a work-item takes the iterations of an innermost loop."""

    # This many neighbouring ones with one access to each array, wherever those are aligned.
    run: int = 1
    # This many runs, or else single iterations, with no branch between their loads.
    runs_at_once: int = 1
    singles_at_once: int = 1


class Tile(NamedTuple):
    """A block of the grid's `variable` by the spread loop, transposed in local memory."""

    variable: str
    height: int
    accesses: tuple[Access, ...]

    @property
    def width(self) -> int:
        return TILE_ELEMENTS // self.height


class Variant(NamedTuple):
    paces: tuple[tuple[str, Pace], ...] = ()
    tile: Tile | None = None

    def pace(self, loop: ir.Loop) -> Pace:
        return dict(self.paces).get(loop.variable, Pace())


def variant_of(kernel: ir.Kernel) -> Variant:
    return kernel.variant if isinstance(kernel.variant, Variant) else Variant()


def choose_variant(kernel: ir.Kernel, work: ir.Work) -> Variant:
    if tile := _choose_tile(kernel, work):
        return Variant(tile=tile)
    innermost = (loop for loop in loops(kernel.body) if not any(loops(loop.body)))
    return Variant(tuple((loop.variable, _choose_pace(loop, work)) for loop in innermost))


def loops(statements: Iterable[ir.Statement]) -> Iterator[ir.Loop]:
    for statement in statements:
        if isinstance(statement, ir.Loop):
            yield statement
            yield from loops(statement.body)


def accesses(loop: ir.Loop) -> list[Access]:
    return [statement for statement in loop.body if isinstance(statement, ir.Load | ir.Store)]


def amount(size: ir.Size, work: ir.Work) -> int:
    return work.sizes[size] if isinstance(size, str) else size


def power_of_two_below(limit: int) -> int:
    return 1 << (max(limit, 1).bit_length() - 1)


def power_of_two_above(limit: int) -> int:
    return 1 << (limit - 1).bit_length()


def _cycles(statements: Iterable[ir.Statement]) -> int:
    cycles = 0
    for statement in statements:
        if isinstance(statement, ir.Repeat):
            cycles += _BATCH_CYCLES + _cycles(statement.body)
        else:
            cycles += statement.op.op.cost if isinstance(statement, ir.Apply) else 1
    return cycles


def _choose_pace(loop: ir.Loop, work: ir.Work) -> Pace:
    touched, cycles, extent = accesses(loop), _cycles(loop.body), amount(loop.extent, work)
    run = 1
    if touched and all((loop.variable, 1) in each.index.steps for each in touched):
        # The widest dtype sets the length, so that neighbours' vectors leave no gaps.
        run = VECTOR_BYTES // max(each.dtype.itemsize for each in touched)
        run = min(run, power_of_two_below(_RUN_CYCLES // cycles))
    # Short rows of an odd length would send the items of one warp different ways.
    if (extent % run and extent < WARP * run) or any(isinstance(s, ir.Wrap) for s in loop.body):
        run = 1
    batch = power_of_two_below(_BATCH_CYCLES // cycles)
    if loop.kind is not ir.LoopKind.SPREAD:
        stores = any(isinstance(each, ir.Store) for each in touched)
        runs = 1 if stores else min(max(batch // run, 1), _VECTOR_BATCH)
        return Pace(run, runs, min(batch, _SCALAR_BATCH))
    if run > 1:
        return Pace(run, 1, min(batch, run, _SCALAR_BATCH))
    return Pace(1, 1, min(batch, _VECTOR_BATCH) if extent >= WARP * _VECTOR_BATCH else 1)


def _choose_tile(kernel: ir.Kernel, work: ir.Work) -> Tile | None:
    spread = kernel.spread
    if spread is None or list(loops(kernel.body)) != [spread]:
        return None
    variables = {spread.variable, *dict(kernel.grid)}
    for variable, extent in reversed(kernel.grid):
        height = min(max(power_of_two_above(amount(extent, work)), _FLATTEST_TILE), WARP)
        width, room, crossing = TILE_ELEMENTS // height, _LOCAL_BYTES, []
        for each in accesses(spread):
            steps, nbytes = dict(each.index.steps), height * (width + 1) * each.dtype.itemsize
            strided = isinstance(each.index.lane_step, str) and steps.get(variable) == 1
            if strided and variables.issuperset(steps) and nbytes <= room:
                crossing.append(each)
                room -= nbytes
        # Without a tile, a warp takes several rows that are this short, and wastes little.
        if crossing and 4 * work.spread > width:
            return Tile(variable, height, tuple(crossing))
    return None


def shares_rows(kernel: ir.Kernel) -> bool:
    """Whether several work-items share each point's loops."""
    return any(loop.kind is ir.LoopKind.LANES for loop in loops(kernel.body))


def interleaves_parts(kernel: ir.Kernel) -> bool:
    """Whether the parts of a split reduction take its rows in turn, rather than a piece each.

    Neighbouring work-items then read neighbouring memory, however short the rows are.
    """
    return ir.PART in dict(kernel.grid) and not shares_rows(kernel)


def launch_axes(kernel: ir.Kernel) -> Axes:
    """Return the variables that number the work-items, or the tiles, slowest first."""
    grid = kernel.grid
    if tile := variant_of(kernel).tile:
        others = (axis for axis in grid if axis[0] != tile.variable)
        return (*others, ("tile_row", "down"), ("tile_column", "across"))
    if interleaves_parts(kernel):
        grid = tuple(sorted(grid, key=lambda axis: axis[0] == ir.PART))
    return (*grid, ("column", "across"))


def multipliers(kernel: ir.Kernel) -> dict[str, ir.Size]:
    """Name a multiplier for each extent that is divided by, as far as arguments have room."""
    return {f"{variable}_multiplier": extent for variable, extent in launch_axes(kernel)[1:][-4:]}
