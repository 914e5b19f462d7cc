"""Counts of the work done by this process."""

from dataclasses import dataclass


@dataclass(slots=True)
class Stats:
    """Totals since the process started, over all devices."""

    kernels_launched: int = 0
    # Built from source. Those loaded from the disk cache are `kernels_loaded`.
    kernels_compiled: int = 0
    kernels_loaded: int = 0
    bytes_to_device: int = 0
    bytes_to_host: int = 0
    # Calls for which a kernel device's data went through a library on the host.
    host_routines: int = 0
    # Levels rather than totals: memory that arrays hold, and that pools keep for reuse.
    bytes_in_use: int = 0
    bytes_pooled: int = 0


counters = Stats()
