"""Spread heat over an insulated plate: a kernel for the stencil, and array code for the rest."""

import math

import arrayapi_gpu as xp
from arrayapi_gpu.intrinsics import Array, global_id

RATE = 0.2


@xp.kernel
def diffuse(new: Array, old: Array, rate: float) -> None:
    i, j = global_id(0) + 1, global_id(1) + 1
    around = old[i - 1, j] + old[i + 1, j] + old[i, j - 1] + old[i, j + 1]
    new[i, j] = old[i, j] + rate * (around - 4 * old[i, j])


def hot_spot(size: int) -> xp.GPUArray:
    x = xp.linspace(-1, 1, size, dtype=xp.float32)
    return xp.exp(-20 * ((x[:, None] - 0.3) ** 2 + x**2))


def solve(plate: xp.GPUArray, steps: int) -> xp.GPUArray:
    """Return the temperatures after `steps`."""
    old = xp.zeros([n + 2 for n in plate.shape], dtype=plate.dtype, device=plate.device)
    new = xp.zeros_like(old)
    old[1:-1, 1:-1] = plate
    for _ in range(steps):
        # A border that mirrors the edge lets no heat through.
        old[0, :], old[-1, :] = old[1, :], old[-2, :]
        old[:, 0], old[:, -1] = old[:, 1], old[:, -2]
        diffuse(new, old, RATE, ndrange=plate.shape)
        old, new = new, old
    return old[1:-1, 1:-1]


def main() -> None:
    device = xp.get_device()
    # On the host a kernel runs as Python, which is slow.
    size, steps = (20, 20) if device.backend == "host" else (500, 2000)
    before = hot_spot(size)
    after = solve(before, steps)
    for label, plate in (("before", before), (f"after {steps} steps", after)):
        print(f"{device}, {label}: peak {xp.max(plate):.4f}, total heat {xp.sum(plate):.1f}")
    assert math.isclose(xp.sum(after), xp.sum(before), rel_tol=1e-4)


if __name__ == "__main__":
    main()
