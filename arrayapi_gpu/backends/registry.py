"""Finding backends. None is imported until its devices are asked for."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec

from arrayapi_gpu.backends.protocol import Backend

_GROUP = "arrayapi_gpu.backends"
# Declared here rather than in the package's metadata, so that a bare checkout works too.
_BUILT_IN = {
    "opencl": "arrayapi_gpu.backends.opencl:devices",
    "sycl": "arrayapi_gpu.backends.sycl:devices",
    "level_zero": "arrayapi_gpu.backends.sycl:level_zero_devices",
    "host": "arrayapi_gpu.backends.host:devices",
}
_ON_DPCTL = {
    "sycl": "dpctl lists Intel's devices; it sees the CPU only if it has listed none before this "
    "package asks it to.",
    "level_zero": "It needs an Intel GPU and its Level Zero driver.",
}


@cache
def _known() -> dict[str, Backend | EntryPoint]:
    known: dict[str, Backend | EntryPoint] = {
        name: EntryPoint(name, target, _GROUP) for name, target in _BUILT_IN.items()
    }
    for point in entry_points(group=_GROUP):
        # Installing a package must not replace a backend.
        known.setdefault(point.name, point)
    return known


def register(name: str, backend: Backend) -> None:
    """Make the devices that `backend()` lists available as ``name:0``, ``name:1``, ..."""
    if not (isinstance(name, str) and name.isidentifier()):
        raise ValueError(f"a backend's name must be an identifier, got {name!r}")
    if not callable(backend):
        raise TypeError(f"a backend is a function that lists drivers, got {backend!r}")
    if name in _known():
        raise ValueError(f"a backend named {name!r} is already registered")
    _known()[name] = backend


def names() -> list[str]:
    return list(_known())


def load(name: str) -> Backend:
    if _lacks_extra(name):
        # Leaving an extra out is no failure.
        return list
    found = _known()[name]
    backend: Backend = found.load() if isinstance(found, EntryPoint) else found
    return backend


def advice(name: str) -> str | None:
    """Say how to get a device of this backend, if it has needs of its own."""
    if _lacks_extra(name):
        return f"The {name} backend needs dpctl: install this package's `sycl` extra."
    return _ON_DPCTL.get(name)


def _lacks_extra(name: str) -> bool:
    return name in _ON_DPCTL and find_spec("dpctl") is None
