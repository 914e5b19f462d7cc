"""Sharing work among threads, for NumPy's functions that release the GIL and use one core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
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
    """Apply `function`, which must be safe to repeat, to each piece at once and quietly."""
    quiet = np.errstate(all="ignore")(function)
    if len(pieces) > 1:
        # Pools refuse work once the main thread has ended, though other threads run on.
        with suppress(RuntimeError), ThreadPoolExecutor(len(pieces) - 1) as pool:
            others = pool.map(quiet, pieces[1:])
            return [quiet(pieces[0]), *others]
    return list(map(quiet, pieces))
