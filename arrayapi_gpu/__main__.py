"""List the devices, and check each one with a small kernel."""

import argparse
import sys

import arrayapi_gpu as xp

_COUNT = 1000


def check(device: xp.Device) -> str | None:
    """Return what is wrong with `device`, if anything is."""
    try:
        x = xp.asarray(list(range(_COUNT)), dtype=xp.float32, device=device)
        total = float(xp.sum(2 * x + 1))
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None if total == _COUNT**2 else f"a sum of odd numbers gave {total}, not {_COUNT**2}"


def main() -> int:
    argparse.ArgumentParser(prog="python -m arrayapi_gpu", description=__doc__).parse_args()
    try:
        xp.info()
    except (xp.DeviceError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    failed = False
    for device in xp.devices():
        # Printed first, so that a driver that crashes is named.
        print(f"checking {device}: ", end="", flush=True)
        problem = check(device)
        print(f"FAILED: {problem}" if problem else "ok")
        failed = failed or problem is not None
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
