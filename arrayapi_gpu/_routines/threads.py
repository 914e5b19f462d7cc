"""Sharing work among threads, for NumPy's functions that release the GIL and use one core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np

from arrayapi_gpu._runtime.device import Device

PieceT = TypeVar("PieceT")
ResultT = TypeVar("ResultT")

# Sorting or transforming this many elements takes several times as long as starting a thread.
_ELEMENTS_PER_THREAD = 1 << 17


def thread_count(device: Device, elements: int) -> int:
    return max(1, min(device._driver.info.compute_units, elements // _ELEMENTS_PER_THREAD))


def in_threads(function: Callable[[PieceT], ResultT], pieces: Sequence[PieceT]) -> list[ResultT]:
    """Apply `function` to each piece at once, with no floating-point warnings."""
    quiet = np.errstate(all="ignore")(function)
    if len(pieces) == 1:
        return [quiet(pieces[0])]
    with ThreadPoolExecutor(len(pieces) - 1) as pool:
        others = pool.map(quiet, pieces[1:])
        return [quiet(pieces[0]), *others]
