"""Draw the Mandelbrot set with a kernel, and save it as a PNG picture."""

import argparse
import struct
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import arrayapi_gpu as xp
from arrayapi_gpu.intrinsics import Array, global_id

CORNER, SPAN = -2.2 - 1.2j, 3.2


@xp.kernel
def escape_times(counts: Array, corner: complex, step: float, limit: int) -> None:
    row, column = global_id(0), global_id(1)
    c = z = corner + complex(column * step, row * step)
    count = np.int32(0)
    while count < limit and z.real * z.real + z.imag * z.imag <= 4:
        z = z * z + c
        count += 1
    counts[row, column] = count


def mandelbrot(height: int, width: int, limit: int) -> xp.GPUArray:
    """Return for each pixel how many steps it takes to escape, up to `limit`."""
    counts = xp.empty((height, width), dtype=xp.int32)
    # A kernel computes in the precision of its arguments.
    escape_times(
        counts, np.complex64(CORNER), np.float32(SPAN / width), limit, ndrange=counts.shape
    )
    return counts


def colours(counts: xp.GPUArray, limit: int) -> NDArray[np.uint8]:
    shade = xp.sqrt(xp.astype(counts % limit, xp.float32) / limit)
    channels = xp.stack([shade**2, shade, xp.sqrt(shade)], axis=-1)
    return xp.asnumpy(xp.astype(255 * channels, xp.uint8))


def as_png(pixels: NDArray[np.uint8]) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, _ = pixels.shape
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT" + rows) + chunk(b"IEND")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", type=Path, default=Path("mandelbrot.png"))
    picture, device = parser.parse_args().picture, xp.get_device()
    # On the host a kernel runs as Python, which is slow.
    height, width, limit = (60, 80, 32) if device.backend == "host" else (1200, 1600, 256)
    picture.write_bytes(as_png(colours(mandelbrot(height, width, limit), limit)))
    print(f"{device}: saved {width} x {height} pixels to {picture}")


if __name__ == "__main__":
    main()
