"""A reduction, a stencil and a matmul on two Dask workers, over more data than they may hold."""

from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import arrayapi_gpu as xp
from arrayapi_gpu.dask import DevicePlugin

SIDE, CHUNK, POOL_LIMIT = 3072, 512, 32 << 20


def local_cluster() -> Any:
    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def laplacian(u: Any) -> Any:
    """Apply the five-point stencil, and lose the border. NumPy arrays and `GPUArray`s both work."""
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]


def summaries(field: Any) -> dict[str, Any]:
    curvature = field.map_overlap(
        laplacian, depth=1, boundary="periodic", trim=False, chunks=field.chunks, meta=field._meta
    )
    return {
        "reduction": (field * field).mean(axis=0),
        "stencil": abs(curvature).max(axis=1),
        "matmul": field @ field[:, :64],
    }


def random_field(side: int = SIDE, chunk: int = CHUNK) -> Any:
    return da.random.default_rng(0).normal(size=(side, side), chunks=chunk)


def main() -> None:
    on_host = random_field()
    with local_cluster() as cluster, Client(cluster) as client:
        client.register_plugin(DevicePlugin(memory_limit=POOL_LIMIT))
        print("devices:", *client.run(lambda: str(xp.get_device())).values())
        print(f"{on_host.nbytes >> 20} MiB of data, and {POOL_LIMIT >> 20} MiB for each pool")

        # Each chunk goes to the device of the worker that made it, and to disk if that is full.
        field = on_host.map_blocks(xp.asarray).persist()
        expected = summaries(on_host)
        for name, lazy in summaries(field).items():
            result = lazy.compute()
            np.testing.assert_allclose(xp.asnumpy(result), expected[name].compute(), atol=1e-9)
            print(f"{name}: a {type(result).__name__} of shape {result.shape}, equal to NumPy's")


if __name__ == "__main__":
    main()
