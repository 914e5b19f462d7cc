"""Running a long NumPy formula on blocks, so that its temporaries stay in the cache."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 1 << 15


def in_doubles(formula: Callable[[NDArray[np.float64]], Any], x: NDArray[Any]) -> Any:
    """Apply an elementwise `formula` to vectors of float64, for a result in the dtype of `x`."""
    if 0 < x.size <= _BLOCK:
        result = formula(x.ravel().astype(np.float64, copy=False))
        return result.astype(x.dtype, copy=False).reshape(x.shape)
    kinds: list[Any] = [np.float64, x.dtype]
    flags: list[Any] = ["external_loop", "buffered", "zerosize_ok"]
    with np.nditer([x, None], flags, None, kinds, "K", "unsafe", buffersize=_BLOCK) as walk:
        for block, target in walk:
            target[...] = formula(block)
        return walk.operands[-1]
