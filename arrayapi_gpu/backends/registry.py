"""Finding backends. None is imported until its devices are asked for."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from arrayapi_gpu.backends.protocol import Backend

_GROUP = "arrayapi_gpu.backends"
# Declared here rather than in the package's metadata, so that a bare checkout works too.
_BUILT_IN = (
    EntryPoint("opencl", "arrayapi_gpu.backends.opencl:devices", _GROUP),
    EntryPoint("host", "arrayapi_gpu.backends.host:devices", _GROUP),
)


@cache
def _known() -> dict[str, Backend | EntryPoint]:
    return {point.name: point for point in (*_BUILT_IN, *entry_points(group=_GROUP))}


def register(name: str, backend: Backend) -> None:
    """Make the devices that `backend()` lists available as ``name:0``, ``name:1``, ..."""
    if not name.isidentifier():
        raise ValueError(f"a backend's name must be an identifier, got {name!r}")
    if name in _known():
        raise ValueError(f"a backend named {name!r} is already registered")
    _known()[name] = backend


def names() -> list[str]:
    return list(_known())


def load(name: str) -> Backend:
    found = _known()[name]
    backend: Backend = found.load() if isinstance(found, EntryPoint) else found
    return backend
