"""Sorting under the `gpu` schedule."""

from functools import partial

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._routines.launching import launch, program
from arrayapi_gpu._routines.partition import MAX_GROUP, ceil_div, longs, spread


def merge_sort(x: Tensor, *, with_order: bool) -> list[Tensor]:
    """Return a matrix with its rows sorted and, `with_order`, the positions they came from."""
    rows, length = x.shape
    index = dt.int32 if length < 2**31 else dt.int64
    # An odd count spreads work-items over the banks of local memory, of which 32 KiB is assured.
    items = 7 if x.dtype.itemsize <= 8 else 5
    build = partial(
        program,
        x.device,
        "merge_sort",
        dtype=x.dtype,
        ITEMS=str(items),
        MAX_GROUP=str(MAX_GROUP),
        INDEX="int" if index is dt.int32 else "long",
    )
    carried = str(int(with_order))
    sort_tiles = build("sort_tiles", WITH_ORDER=carried)
    group = min(MAX_GROUP, sort_tiles.max_group_size)
    if length > group * items:
        merge_runs = build("merge_runs", WITH_ORDER=carried)
        group = min(group, merge_runs.max_group_size)
    tile = group * items
    tiles_per_row = ceil_div(length, tile)
    rows_per_tile = max(1, group // ceil_div(length, items))
    tiles = ceil_div(rows, rows_per_tile) * tiles_per_row

    def allocate() -> list[Tensor]:
        dtypes = (x.dtype, index) if with_order else (x.dtype,)
        return [type(x).empty(x.device, x.shape, dtype) for dtype in dtypes]

    sizes = partial(longs, length, tiles_per_row)
    runs, grid = allocate(), ((tiles * group,), (group,))
    launch(sort_tiles, *grid, outputs=runs, inputs=[x], values=sizes(rows, rows_per_tile))
    if tiles_per_row == 1:
        return runs

    split_runs = build("split_runs", WITH_ORDER="0")
    split_grid = spread(split_runs, x.device, tiles)[:2]
    merged, splits = allocate(), type(x).empty(x.device, (tiles,), dt.int64)
    for level in range((tiles_per_row - 1).bit_length()):
        run = tile << level
        launch(
            split_runs,
            *split_grid,
            outputs=[splits],
            inputs=runs[:1],
            values=sizes(run, tiles, tile),
        )
        launch(merge_runs, *grid, outputs=merged, inputs=[*runs, splits], values=sizes(run))
        runs, merged = merged, runs
    return runs
