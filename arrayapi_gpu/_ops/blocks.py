"""Running a long NumPy formula on blocks, so that its temporaries stay in the cache."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_BLOCK = 1 << 15


def in_blocks(
    formula: Callable[..., Any], operands: Sequence[Any], working: DTypeLike, dtype: DTypeLike
) -> NDArray[Any]:
    """Apply an elementwise `formula` to vectors of the `working` dtype, for a result in `dtype`."""
    kinds: list[Any] = [*[working] * len(operands), dtype]
    flags: list[Any] = ["external_loop", "buffered", "zerosize_ok"]
    with np.nditer([*operands, None], flags, None, kinds, "K", "unsafe", buffersize=_BLOCK) as walk:
        for *blocks, target in walk:
            target[...] = formula(*blocks)
        return walk.operands[-1]
