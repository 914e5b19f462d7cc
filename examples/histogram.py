"""Count values into bins with atomics: first within each work-group, then across the groups."""

import numpy as np

import arrayapi_gpu as xp
from arrayapi_gpu.intrinsics import (
    Array,
    Constant,
    atomic_add,
    barrier,
    group_id,
    local_array,
    local_id,
    local_size,
)

VALUES_PER_GROUP = 1 << 16


@xp.kernel
def count_values(
    counts: Array, values: Array, low: float, scale: float, bins: Constant[int]
) -> None:
    group_counts = local_array(bins, xp.int32)
    start = group_id() * VALUES_PER_GROUP
    for i in range(start + local_id(), min(start + VALUES_PER_GROUP, len(values)), local_size()):
        position = (values[i] - low) * scale
        if 0 <= position < bins:
            atomic_add(group_counts, int(position), 1)
    barrier()
    for k in range(local_id(), bins, local_size()):
        atomic_add(counts, k, group_counts[k])


def histogram(values: xp.GPUArray, bins: int, low: float, high: float) -> xp.GPUArray:
    """Count the values from `low` up to, but not including, `high`."""
    counts = xp.zeros(bins, dtype=xp.int32, device=values.device)
    groups = -(-values.size // VALUES_PER_GROUP)
    count_values(counts, values, low, bins / (high - low), bins, numworkgroups=groups)
    return counts


def main() -> None:
    device = xp.get_device()
    # On the host a kernel runs as Python, which is slow.
    size = 10_000 if device.backend == "host" else 10_000_000
    values = np.random.default_rng(0).standard_normal(size, np.float32)
    counts = xp.asnumpy(histogram(xp.asarray(values), 16, -4, 4))
    np.testing.assert_array_equal(counts, np.histogram(values + 4, 16, (0, 8))[0])
    print(f"{device}: {size:,} normal samples")
    for left, count in zip(np.arange(-4, 4, 0.5), counts, strict=True):
        print(f"{left:5.1f} {count:10,} {'#' * (50 * count // counts.max())}")


if __name__ == "__main__":
    main()
