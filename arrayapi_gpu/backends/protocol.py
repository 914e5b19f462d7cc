"""What a backend provides. These are protocols: a backend subclasses nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

from arrayapi_gpu.pointers import HostPtr, PtrOrZePtr, ZePtr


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
    # How much data stays in the device's caches from one kernel to the next.
    cache_bytes: int = 0
    # The higher, the better the device is as a default among those of its kind.
    speed: float = 0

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


class Program(Protocol):
    """A compiled kernel."""

    @property
    def max_group_size(self) -> int: ...

    def binary(self) -> bytes:
        """Return what `KernelDriver.load` takes."""

    def launch(
        self,
        global_size: tuple[int, ...],
        local_size: tuple[int, ...],
        pointers: Sequence[ZePtr[Any]],
        values: Sequence[bytes],
    ) -> None:
        """Queue a run on `pointers`, as allocated, followed by `values`, passed by value."""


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


# Lists a backend's devices, best first.
Backend: TypeAlias = Callable[[], Sequence[KernelDriver | NamespaceDriver]]
