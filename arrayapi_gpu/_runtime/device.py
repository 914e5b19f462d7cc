"""`Device`, the list of devices, and the current one."""

import re
from contextvars import ContextVar
from typing import Any, Self, SupportsIndex, TypeAlias, get_args

from numpy.typing import DTypeLike

from arrayapi_gpu import _forks, _settings
from arrayapi_gpu._arguments import as_int, complaint
from arrayapi_gpu._dtypes import as_dtype
from arrayapi_gpu._errors import DeviceError
from arrayapi_gpu._pointers import ZePtr
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime
from arrayapi_gpu.backends import KernelDriver, NamespaceDriver, Prioritized, Priority, registry

RUNTIME_HINT = (
    "For a GPU, install its vendor's OpenCL driver. For the CPU, install this package's `cpu` "
    "extra (x86-64) or PoCL (Debian: pocl-opencl-icd)."
)
_GROUP_ITEMS, _WARP = 256, 32

_lock = _forks.global_lock()
_by_backend: dict[str, tuple["Device", ...]] = {}
# Why a backend could not list its devices.
failures: dict[str, str] = {}
_process_device: "Device | None" = None
_entered: ContextVar[tuple["Device", ...]] = ContextVar("entered_devices", default=())


class Device:
    """Where an array lives: ``Device("opencl:0")``, ``Device("opencl", 0)`` or ``Device("host")``.

    ``with device:`` makes it the current device of this thread or task.
    """

    __slots__ = ("_driver", "_runtime", "backend", "index", "supports_float64")

    backend: str
    index: int
    supports_float64: bool
    _driver: KernelDriver | NamespaceDriver
    _runtime: KernelRuntime | None

    def __new__(cls, name: "DeviceLike", index: int | None = None) -> "Device":
        if isinstance(name, Device) and index is None:
            return name
        if not isinstance(name, str):
            raise TypeError(complaint(name, "device", "a Device or a string like 'opencl:0'"))
        text = name if index is None else f"{name}:{as_int(index, 'index')}"
        parsed = re.fullmatch(r"(\w+)(?::([0-9]{1,9}))?", text)
        if not parsed:
            raise ValueError(f"{text!r} is not a device's name; those look like 'opencl:0'")
        backend, position = parsed[1], int(parsed[2] or 0)
        candidates = _devices_of(backend) if backend in registry.names() else ()
        if position >= len(candidates):
            failure = f" It failed to load: {failures[backend]}." if backend in failures else ""
            hint = registry.advice(backend) or RUNTIME_HINT
            raise DeviceError(f"there is no device {text!r}; found {_listed()}.{failure} {hint}")
        return candidates[position]

    @property
    def name(self) -> str:
        """The hardware's name, as its driver gives it."""
        return self._driver.info.name

    @property
    def platform(self) -> str:
        """The name of the runtime that drives it."""
        return self._driver.info.platform

    @property
    def driver_version(self) -> str:
        return self._driver.info.driver_version

    @property
    def memory_bytes(self) -> int:
        return self._driver.info.memory_bytes

    @property
    def compute_units(self) -> int:
        return self._driver.info.compute_units

    @property
    def max_group_size(self) -> int:
        """The most work-items in a work-group. A given kernel's limit may be lower."""
        return self._driver.info.max_group_size

    @property
    def supports_unified(self) -> bool:
        """Whether it can allocate memory that the host reaches at the same address."""
        return self._driver.info.supports_unified

    def heuristic_groupsize(self, ndim: int, /) -> tuple[int, ...]:
        """Return a good work-group shape for C-order arrays: widest along the last axis."""
        if not 1 <= (ndim := as_int(ndim, "ndim")) <= 3:
            raise ValueError(f"a work-group has 1 to 3 dimensions, not {ndim}")
        items = min(_GROUP_ITEMS, 1 << (self.max_group_size.bit_length() - 1))
        # A CPU vectorizes along one row. A GPU's tile shares more of a stencil's reads.
        width = items if ndim == 1 or self._driver.info.shares_host_memory else min(items, _WARP)
        return (1, items // width, width)[-ndim:]

    def pointer_type(self, dtype: DTypeLike, /) -> Any:
        """Return the type of a pointer to this device's elements, such as ``ZePtr[np.int8]``."""
        return ZePtr.__class_getitem__(as_dtype(dtype).type)

    def synchronize(self) -> None:
        """Compute all that is pending on this device, and wait for it."""
        if self._runtime is None:
            self._driver.synchronize()
        else:
            self._runtime.queue_pending()
            self._runtime.wait()

    def activate(self, priority: Priority = "normal") -> None:
        """Make this the process's device. `priority` is a hint, for drivers that take one."""
        if priority not in get_args(Priority):
            raise ValueError(f"priority must be one of {get_args(Priority)}, got {priority!r}")
        if isinstance(self._driver, Prioritized):
            self._driver.set_priority(priority)
        set_device(self)

    def __str__(self) -> str:
        return "host" if self.backend == "host" else f"{self.backend}:{self.index}"

    def __repr__(self) -> str:
        return f"Device({str(self)!r})"

    def __reduce__(self) -> tuple[type["Device"], tuple[str]]:
        return Device, (str(self),)

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])


DeviceLike: TypeAlias = Device | str


def _listed() -> str:
    return ", ".join(f"{each} ({each.name})" for each in devices())


def _devices_of(backend: str) -> tuple[Device, ...]:
    with _lock:
        if backend not in _by_backend:
            try:
                drivers = registry.load(backend)()
                _by_backend[backend] = tuple(_make(backend, *each) for each in enumerate(drivers))
            except Exception as error:
                # One broken backend must not hide the others.
                _by_backend[backend], failures[backend] = (), f"{type(error).__name__}: {error}"
        return _by_backend[backend]


def _make(backend: str, index: int, driver: KernelDriver | NamespaceDriver) -> Device:
    device = object.__new__(Device)
    device.backend, device.index, device._driver = backend, index, driver
    device.supports_float64 = driver.info.supports_float64
    device._runtime = None if isinstance(driver, NamespaceDriver) else KernelRuntime(driver)
    return device


def known_runtimes() -> list[KernelRuntime]:
    """List the runtimes of the devices found so far, without looking for more."""
    with _lock:
        return [each._runtime for found in _by_backend.values() for each in found if each._runtime]


def devices() -> tuple[Device, ...]:
    """Return every device of every backend."""
    return tuple(device for backend in registry.names() for device in _devices_of(backend))


def get_device() -> Device:
    """Return the device on which new arrays are made.

    That is the innermost ``with device:``, else what `set_device` chose, else
    ``ARRAYAPI_GPU_DEVICE``, else the best GPU, the fastest OpenCL CPU runtime, or the host.
    """
    global _process_device
    if entered := _entered.get():
        return entered[-1]
    if _process_device is None:
        if _settings.device:
            try:
                _process_device = Device(_settings.device)
            except (ValueError, DeviceError) as error:
                raise type(error)(f"ARRAYAPI_GPU_DEVICE: {error}") from None
        else:
            _process_device = max(devices(), key=lambda device: device._driver.info.rank)
    return _process_device


def device_or_current(device: DeviceLike | None) -> Device:
    return get_device() if device is None else Device(device)


def set_device(device: DeviceLike | SupportsIndex, /) -> None:
    """Make new arrays on `device`, in every thread. It may be a position in `devices()`."""
    global _process_device
    if isinstance(device, SupportsIndex):
        if not 0 <= (position := as_int(device, "device")) < len(devices()):
            raise DeviceError(f"there is no device at position {position}; found {_listed()}")
        device = devices()[position]
    _process_device = Device(device)
