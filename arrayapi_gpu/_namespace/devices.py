"""Functions beyond the standard, to learn about devices."""

from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._runtime import device as devices
from arrayapi_gpu._runtime.device import Device, DeviceLike
from arrayapi_gpu._version import __version__


def init() -> Device:
    """Find the devices and open the current one now, rather than at first use. Return it."""
    devices.devices()
    device = devices.get_device()
    device._driver.synchronize()
    return device


def get_device_count() -> int:
    """Return how many devices `devices()` lists."""
    return len(devices.devices())


def get_backend(x: GPUArray | DeviceLike, /) -> str:
    """Return the name of the backend of an array or a device, such as ``"opencl"``."""
    return (x.device if isinstance(x, GPUArray) else Device(x)).backend


def _describe(device: Device) -> str:
    details = [f"{device.platform} {device.driver_version}"]
    if device._runtime is not None:
        details += [
            f"{device.compute_units} compute units",
            f"{device.memory_bytes / 2**30:.1f} GiB",
            f"{device._runtime.schedule.name} schedule",
            "float64" if device.supports_float64 else "no float64",
        ]
    mark = "*" if device is devices.get_device() else " "
    return f"{mark} {device!s:9} {device.name} ({', '.join(details)})"


def get_info_string() -> str:
    """Describe every device, with the current one starred, and why any backend failed to load."""
    lines = [f"arrayapi_gpu {__version__}", *map(_describe, devices.devices())]
    lines += [f"  {name} failed to load: {why}" for name, why in devices.failures.items()]
    if not devices.known_runtimes():
        lines.append(f"No device that runs kernels was found. {devices.RUNTIME_HINT}")
    return "\n".join(lines)


def info() -> None:
    """Print what `get_info_string` returns."""
    print(get_info_string())
