"""What the body of a kernel can use: ids, scratch arrays, barriers and atomics."""

from arrayapi_gpu._kernels.intrinsics import (
    Array,
    Constant,
    atomic_add,
    atomic_cas,
    atomic_max,
    atomic_min,
    barrier,
    global_id,
    global_size,
    group_id,
    local_array,
    local_id,
    local_size,
    num_groups,
    private_array,
)

__all__ = [
    "Array",
    "Constant",
    "atomic_add",
    "atomic_cas",
    "atomic_max",
    "atomic_min",
    "barrier",
    "global_id",
    "global_size",
    "group_id",
    "local_array",
    "local_id",
    "local_size",
    "num_groups",
    "private_array",
]
