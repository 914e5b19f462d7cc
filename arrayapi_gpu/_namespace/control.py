"""Functions beyond the standard, to wait for work and see what runs."""

import dataclasses
from typing import Any

from arrayapi_gpu._arguments import as_flag, complaint
from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._graph import explain as explaining
from arrayapi_gpu._graph import pending
from arrayapi_gpu._graph.lazy import LazyTensor
from arrayapi_gpu._runtime import device as devices
from arrayapi_gpu._runtime.counters import Stats, counters
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime


def _by_runtime(name: str, arrays: tuple[GPUArray, ...]) -> dict[KernelRuntime, list[Any]]:
    """Group the storages of `arrays` or, if there are none, all that are pending."""
    groups: dict[KernelRuntime, list[Any]] = {}
    for array in arrays:
        if not isinstance(array, GPUArray):
            raise TypeError(f"{name} takes GPUArrays: {complaint(array, 'each', 'one')}")
        if isinstance(tensor := array._tensor, LazyTensor):
            groups.setdefault(tensor.runtime, []).append(tensor.base or tensor)
    for runtime in () if arrays else devices.known_runtimes():
        groups[runtime] = pending.storable(runtime)
    return groups


def synchronize(*arrays: GPUArray) -> None:
    """Compute these arrays together, or by default all that are pending, and wait for them."""
    groups = _by_runtime("synchronize", arrays)
    for runtime, storages in groups.items():
        if storages:
            pending.compute(runtime, [storage.node for storage in storages])
    for runtime in groups:
        runtime.wait()


def stats() -> Stats:
    """Return a snapshot of the counters: kernels, transfers and memory."""
    pools = [runtime.pool for runtime in devices.known_runtimes()]
    return dataclasses.replace(
        counters,
        bytes_in_use=sum(pool.bytes_in_use for pool in pools),
        bytes_pooled=sum(pool.bytes_idle for pool in pools),
    )


def explain(*arrays: GPUArray, source: bool = False) -> str:
    """Describe the kernels that `synchronize` would run for these arrays, and why each ends.

    Nothing is compiled or run. With `source`, the kernels' OpenCL C is included.
    """
    groups, source = _by_runtime("explain", arrays).values(), as_flag(source, "source")
    described = "\n".join(explaining.explain(group, source=source) for group in groups if group)
    return described or "0 kernels: nothing is pending"
