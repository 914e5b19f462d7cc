"""How each library takes inputs, runs a workload to completion and gives back the results."""

import importlib
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.workloads import Run, Workload

OURS = "arrayapi_gpu"


@dataclass(frozen=True)
class Library:
    description: str
    upload: Callable[[Any], Any]
    # From a workload's function to one that takes only the arrays.
    prepare: Callable[[Run], Run]
    wait: Callable[[tuple[Any, ...]], object] = lambda results: None
    download: Callable[[Any], Any] = np.asarray
    peak_bytes: Callable[[Callable[[], object]], int | None] = lambda call: None
    mutates: bool = True
    needs_static_shapes: bool = False

    def can_run(self, workload: Workload) -> bool:
        return (self.mutates or workload.group != "mutating") and (
            workload.static_shapes or not self.needs_static_shapes
        )


def _plain(namespace: Any) -> Callable[[Run], Run]:
    return lambda run: partial(run, namespace)


def _traced_peak(call: Callable[[], object]) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _numpy(device: str | None) -> Library:
    return Library(np.__version__, np.array, _plain(np), peak_bytes=_traced_peak)


def _ours(device: str | None) -> Library:
    xp = importlib.import_module(OURS)
    xp.set_device(device or xp.get_device())
    # The compiler's own start-up, like the peers', is no part of a first call.
    xp.synchronize(xp.arange(64) - 1)
    current = next(line for line in xp.get_info_string().splitlines() if line.startswith("*"))

    def peak_bytes(call: Callable[[], object]) -> int:
        xp.memory.gc()
        before = xp.memory.info().bytes_allocated
        # A CPU's memory is NumPy's, and so is traced. Elsewhere the pool keeps what a call took.
        return int(max(_traced_peak(call), xp.memory.info().bytes_allocated - before))

    return Library(
        " ".join(current.split()[1:]),
        partial(xp.asarray, copy=True),
        _plain(xp),
        lambda results: xp.synchronize(*results),
        peak_bytes=peak_bytes,
    )


def _jax(device: str | None, *, jit: bool) -> Library:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    # On a GPU it would otherwise multiply float32 matrices with 10 bits of precision.
    jax.config.update("jax_default_matmul_precision", "highest")
    jax.block_until_ready(jax.numpy.arange(64) - 1)
    return Library(
        f"{jax.__version__} on {jax.devices()[0].device_kind}",
        jax.numpy.asarray,
        lambda run: jax.jit(partial(run, jax.numpy)) if jit else partial(run, jax.numpy),
        jax.block_until_ready,
        mutates=False,
        needs_static_shapes=jit,
    )


def _torch(device: str | None, *, compiled: bool) -> Library:
    torch, xp = importlib.import_module("torch"), importlib.import_module("array_api_compat.torch")
    place = "cuda" if torch.cuda.is_available() else "cpu"

    def prepare(run: Run) -> Any:
        # Past its limit on recompilations, torch.compile silently runs eagerly.
        torch.compiler.reset()
        return torch.compile(lambda *arrays: run(xp, *arrays))

    return Library(
        f"{torch.__version__} on {place}",
        partial(torch.tensor, device=place),
        prepare if compiled else _plain(xp),
        lambda results: torch.cuda.synchronize() if place == "cuda" else None,
        lambda result: result.cpu().numpy(),
        mutates=not compiled,
        needs_static_shapes=compiled,
    )


def _cupy(device: str | None) -> Library:
    cupy, xp = importlib.import_module("cupy"), importlib.import_module("array_api_compat.cupy")
    card = cupy.cuda.Device()
    cupy.asnumpy(cupy.arange(64) - 1)
    return Library(
        f"{cupy.__version__} on {cupy.cuda.runtime.getDeviceProperties(card.id)['name'].decode()}",
        cupy.asarray,
        _plain(xp),
        lambda results: card.synchronize(),
        cupy.asnumpy,
    )


def _dpnp(device: str | None) -> Library:
    # Listing our devices shows dpctl where Intel's CPU runtime is. It would pick PoCL, and fail.
    importlib.import_module(OURS).devices()
    dpnp = importlib.import_module("dpnp")
    return Library(
        f"{dpnp.__version__} on {dpnp.empty(1).sycl_device.name}",
        dpnp.asarray,
        _plain(dpnp),
        lambda results: results[0].sycl_queue.wait(),
        dpnp.asnumpy,
    )


# Each takes the device that was asked for, which only ours uses; peers take their own default.
LIBRARIES: dict[str, Callable[[str | None], Library]] = {
    OURS: _ours,
    "numpy": _numpy,
    "torch": partial(_torch, compiled=False),
    "torch.compile": partial(_torch, compiled=True),
    "jax": partial(_jax, jit=False),
    "jax.jit": partial(_jax, jit=True),
    "cupy": _cupy,
    "dpnp": _dpnp,
}


def default_peers() -> list[str]:
    """List the installed peers, but for torch.compile, which takes minutes to compile."""
    skipped = (OURS, "numpy", "torch.compile")
    return [name for name in LIBRARIES if name not in skipped and find_spec(name.split(".")[0])]
