"""What a backend provides. These are protocols: a backend subclasses nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

from arrayapi_gpu._pointers import HostPtr, PtrOrZePtr, ZePtr

Priority: TypeAlias = Literal["low", "normal", "high"]


@dataclass(frozen=True)
class DeviceInfo:
    """Facts about a device that are known without opening it."""

    name: str
    kind: Literal["gpu", "cpu", "host", "simulator"]
    platform: str
    driver_version: str
    memory_bytes: int
    max_allocation_bytes: int
    compute_units: int
    supports_float64: bool
    # Whether the device's memory is host memory. This picks the `cpu` schedule over `gpu`.
    shares_host_memory: bool
    max_group_size: int = 1
    # What one work-group may have. OpenCL promises this much.
    local_memory_bytes: int = 32 << 10
    # Whether the driver is a `UnifiedMemory` whose allocations work on this device.
    supports_unified: bool = False
    # How much data stays in the device's caches from one kernel to the next.
    cache_bytes: int = 0
    # The higher, the better the device is as a default among those of its kind.
    speed: float = 0
    # Whether binaries are machine code, so that loading one kernel of several costs little.
    loads_quickly: bool = False

    @property
    def rank(self) -> tuple[int, float]:
        return ("simulator", "host", "cpu", "gpu").index(self.kind), self.speed


class Driver(Protocol):
    """One device. Its work runs in the order in which it was asked for."""

    @property
    def info(self) -> DeviceInfo: ...

    def allocate(self, nbytes: int) -> ZePtr[Any]:
        """Return uninitialized memory, or raise `MemoryError`."""

    def free(self, pointer: ZePtr[Any]) -> None:
        """Release memory once the work that uses it is done."""

    def copy(self, target: PtrOrZePtr[Any], source: PtrOrZePtr[Any], nbytes: int) -> None:
        """Copy in the direction that the types give. The host's side is done on return."""

    def synchronize(self) -> None:
        """Wait for all work."""


@dataclass(frozen=True)
class LocalMemory:
    """A kernel argument that gives each work-group this much scratch memory."""

    nbytes: int


# Bytes are passed by value.
Argument: TypeAlias = ZePtr[Any] | bytes | LocalMemory


class Program(Protocol):
    """A compiled kernel."""

    @property
    def max_group_size(self) -> int: ...

    def binary(self) -> bytes:
        """Return what `KernelDriver.load` takes."""

    def launch(
        self, global_size: Sequence[int], local_size: Sequence[int], arguments: Sequence[Argument]
    ) -> None:
        """Queue a run. Only users' kernels get pointers with an offset or a bare address."""


@runtime_checkable
class KernelDriver(Driver, Protocol):
    """A device that runs generated OpenCL C."""

    @property
    def build_options(self) -> str: ...

    def compile(self, source: str, name: str) -> Program:
        """Build the kernel called `name`, or raise `CompileError`."""

    def load(self, binary: bytes, name: str) -> Program:
        """Load a binary that this device built earlier, or raise `CompileError`."""

    def host_pointer(self, pointer: ZePtr[Any]) -> HostPtr[Any]:
        """Return the same bytes as the host sees them. Needs `shares_host_memory`."""

    def adopt(self, pointer: HostPtr[Any], nbytes: int) -> ZePtr[Any]:
        """Return the host's bytes as the device sees them. Needs `shares_host_memory`."""


@runtime_checkable
class NamespaceDriver(Driver, Protocol):
    """A device that hands each primitive to an eager array namespace with NumPy's dtypes."""

    @property
    def namespace(self) -> Any: ...


# What follows is optional: a driver may have any of these methods as well.


@runtime_checkable
class UnifiedMemory(Protocol):
    def allocate_unified(self, nbytes: int) -> ZePtr[Any]:
        """Like `allocate`, for memory that the host can also reach at the pointer's address."""


@runtime_checkable
class AddressableMemory(Protocol):
    """For a driver whose `allocate` gives pointers with no address."""

    @property
    def has_addresses(self) -> bool: ...

    def allocate_addressable(self, nbytes: int) -> ZePtr[Any]:
        """Like `allocate`, with an address. Needs `has_addresses`."""


@runtime_checkable
class PinnedMemory(Protocol):
    def allocate_pinned(self, nbytes: int) -> HostPtr[Any]:
        """Return host memory that the device copies fastest. It goes with its last pointer."""


@runtime_checkable
class Prioritized(Protocol):
    def set_priority(self, priority: Priority) -> None:
        """Run later work at this priority, if the device has priorities."""


@runtime_checkable
class Clearing(Protocol):
    def clear(self, pointer: ZePtr[Any], nbytes: int) -> None:
        """Start to zero an allocation. A CPU thus maps a result's pages during a compile."""


# Lists a backend's devices, best first.
Backend: TypeAlias = Callable[[], Sequence[KernelDriver | NamespaceDriver]]
