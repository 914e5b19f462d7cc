"""Multiply matrices a tile at a time, with local memory and barriers."""

import numpy as np

import arrayapi_gpu as xp
from arrayapi_gpu.intrinsics import Array, barrier, global_id, local_array, local_id

TILE = 16


@xp.kernel
def multiply_tiles(out: Array, a: Array, b: Array) -> None:
    i, j, row, column = global_id(0), global_id(1), local_id(0), local_id(1)
    (m, n), depth = out.shape, a.shape[1]
    a_tile = local_array((TILE, TILE), out.dtype)
    b_tile = local_array((TILE, TILE), out.dtype)
    total = 0
    for start in range(0, depth, TILE):
        a_tile[row, column] = a[i, start + column] if i < m and start + column < depth else 0
        b_tile[row, column] = b[start + row, j] if start + row < depth and j < n else 0
        barrier()
        for k in range(TILE):
            total += a_tile[row, k] * b_tile[k, column]
        barrier()
    if i < m and j < n:
        out[i, j] = total


def matmul(a: xp.GPUArray, b: xp.GPUArray) -> xp.GPUArray:
    out = xp.empty((a.shape[0], b.shape[1]), dtype=xp.result_type(a, b), device=a.device)
    # Whole groups, since even the work-items beyond the edges load parts of the tiles.
    groups = [-(-extent // TILE) for extent in out.shape]
    multiply_tiles(out, a, b, numworkgroups=groups, workgroupsize=(TILE, TILE))
    return out


def main() -> None:
    device = xp.get_device()
    # On the host a kernel runs as Python, which is slow.
    size = 20 if device.backend == "host" else 1000
    a, b = np.random.default_rng(0).random((2, size, size), np.float32)
    product = xp.asnumpy(matmul(xp.asarray(a), xp.asarray(b)))
    np.testing.assert_allclose(product, a @ b, rtol=1e-4)
    print(f"{device}: the product of two {size} x {size} matrices matches NumPy's")


if __name__ == "__main__":
    main()
