"""Looking at each device's pool, and steering it."""

import gc as collector
from dataclasses import astuple, dataclass
from typing import Any, SupportsIndex

from arrayapi_gpu._arguments import as_count
from arrayapi_gpu._runtime.device import Device, DeviceLike, device_or_current, devices
from arrayapi_gpu.memory._allocation import pool_of, unfreed
from arrayapi_gpu.memory._locks import locked

_HEADINGS = ("bytes allocated", "bytes in use", "bytes locked")


@dataclass(frozen=True)
class MemoryInfo:
    """A device's memory. What is allocated and not in use is idle in the pool."""

    device: Device
    bytes_allocated: int
    buffers_allocated: int
    bytes_in_use: int
    buffers_in_use: int
    # What waits for `unlock` or `free`.
    bytes_locked: int
    buffers_locked: int


def info(device: DeviceLike | None = None) -> MemoryInfo:
    """Count the memory of `device`, by default the current one. Pending values take none."""
    target, held = device_or_current(device), [*unfreed.copy(), *locked.copy().values()]
    claims: list[Any] = [pointer.owner for pointer in held if pointer.device is target]
    sizes = [claim.nbytes for claim in claims]
    return MemoryInfo(target, *pool_of(target).usage(), sum(sizes), len(sizes))


def print_info(device: DeviceLike | None = None) -> None:
    """Print a table of `info` for `device`, or for the current one and all that hold memory."""
    lines = [f"{'device':12}" + "".join(f"{s:>18}{'buffers':>9}" for s in _HEADINGS)]
    for each in devices() if device is None else [Device(device)]:
        counts = astuple(info(each))[1:]
        if any(counts) or each is device_or_current(device):
            pairs = zip(counts[::2], counts[1::2], strict=True)
            lines.append(f"{each!s:12}" + "".join(f"{b:>18,}{n:>9,}" for b, n in pairs))
    print(*lines, sep="\n")


def gc(device: DeviceLike | None = None) -> int:
    """Free unreachable arrays and the idle memory of `device`. Return how many bytes that was."""
    pool = pool_of(device_or_current(device))
    before = pool.usage().bytes_allocated
    collector.collect()
    pool.trim(0)
    return max(before - pool.usage().bytes_allocated, 0)


def get_step_size(device: DeviceLike | None = None) -> int:
    """Return the number of bytes that the sizes of the pool's blocks are multiples of."""
    return pool_of(device_or_current(device)).step_size


def set_step_size(nbytes: SupportsIndex, /, device: DeviceLike | None = None) -> None:
    """Round later allocations up to a multiple of `nbytes`, so that more can reuse a block."""
    target = device_or_current(device)
    pool_of(target).step_size = _within(nbytes, 1, target)


def get_limit(device: DeviceLike | None = None) -> int:
    """Return the most bytes that the pool may hold, in use and idle together."""
    return pool_of(device_or_current(device)).limit


def set_limit(nbytes: SupportsIndex, /, device: DeviceLike | None = None) -> None:
    """Raise `MemoryError` for whatever would take the memory in use past `nbytes`."""
    pool = pool_of(target := device_or_current(device))
    pool.limit = _within(nbytes, 0, target)
    pool.trim(pool.limit - pool.bytes_in_use)


def get_idle_limit(device: DeviceLike | None = None) -> int:
    """Return the most bytes that the pool keeps for reuse."""
    return pool_of(device_or_current(device)).idle_limit


def set_idle_limit(nbytes: SupportsIndex, /, device: DeviceLike | None = None) -> None:
    """Keep at most `nbytes` for reuse. With 0, memory goes straight back to the driver."""
    pool = pool_of(target := device_or_current(device))
    pool.idle_limit = _within(nbytes, 0, target)
    pool.trim(pool.idle_limit)


def _within(nbytes: SupportsIndex, least: int, device: Device) -> int:
    if not least <= (count := as_count(nbytes, "nbytes")) <= device.memory_bytes:
        raise ValueError(
            f"nbytes must be from {least} to the {device.memory_bytes:,} of {device}, got {count:,}"
        )
    return count
