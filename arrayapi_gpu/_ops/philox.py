"""Random words as elementwise functions of a position and a key. `cl/philox.cl` is their twin."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._ops.blocks import in_blocks
from arrayapi_gpu._ops.op import Op

Longs: TypeAlias = NDArray[np.uint64]

BLOCK_BYTES = 16
_LOW = 0xFFFFFFFF


def philox(x0: Any, x1: Any, x2: Any, x3: Any, key: int) -> tuple[Longs, ...]:
    """Return the four words of Philox4x32-10. Words are held in uint64."""
    k0, k1 = key & _LOW, key >> 32
    for _ in range(10):
        p, q = x0 * 0xD2511F53, x2 * 0xCD9E8D57
        x0, x1, x2, x3 = (q >> 32) ^ x1 ^ k0, q & _LOW, (p >> 32) ^ x3 ^ k1, p & _LOW
        k0, k1 = (k0 + 0x9E3779B9) & _LOW, (k1 + 0xBB67AE85) & _LOW
    return x0, x1, x2, x3


def _words(positions: Longs, key: int, attempt: int, dtype: DType) -> NDArray[Any]:
    per_block = BLOCK_BYTES // dtype.itemsize
    blocks = positions // per_block
    first, last = int(blocks.min()), int(blocks.max())
    if last - first < len(positions):
        # Neighbours share blocks.
        blocks, places = np.arange(first, last + 1, dtype=np.uint64), positions - first * per_block
    else:
        places = np.arange(len(blocks), dtype=np.uint64) * per_block + positions % per_block
    words = np.stack(philox(blocks & _LOW, blocks >> 32, attempt, 0, key), 1).astype("<u4")
    return words.view(dtype.newbyteorder("<")).take(places.view(np.int64))


def _high_product(a: Longs, b: Longs, dtype: DType) -> Any:
    if dtype is dt.uint32:
        return (a * b) >> 32
    first = (a >> 32) * (b & _LOW) + (((a & _LOW) * (b & _LOW)) >> 32)
    second = (a & _LOW) * (b >> 32) + (first & _LOW)
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)


def _eager_word(_: Any, positions: Any, key: Any, attempt: Any) -> Any:
    def formula(block: Longs) -> NDArray[Any]:
        return _words(block, int(key), int(attempt), attempt.dtype)

    return in_blocks(formula, [positions], dt.uint64, attempt.dtype)


def _eager_up_to(_: Any, positions: Any, key: Any, largest: Any) -> Any:
    dtype = largest.dtype

    def formula(block: Longs, limits: Longs) -> Longs:
        counts, words = (limits + 1).astype(dtype), _words(block, int(key), 0, dtype)
        suspects, attempt = np.flatnonzero(words * counts < counts), 0
        while True:
            among = counts[suspects]
            suspects, attempt = suspects[words[suspects] * among < -among % among], attempt + 1
            if not suspects.size:
                break
            words[suspects] = _words(block[suspects], int(key), attempt, dtype)
        scaled = _high_product(words.astype(np.uint64), limits + 1, dtype)
        return np.where(counts == 0, words, scaled)

    return in_blocks(formula, [positions, largest], dt.uint64, dtype)


def _by_width(name: str, code: str, cost: int, eager: Callable[..., Any]) -> dict[DType, Op]:
    def op(word: DType) -> Op:
        signature = (dt.int64, dt.uint64, word, word)
        return Op(name, lambda _: signature, {"u": code}, cost * word.itemsize // 4, eager)

    return {word: op(word) for word in (dt.uint32, dt.uint64)}


# Both take positions, a key that is a number, and then the attempt or the largest result.
WORD = _by_width("random_word", "random_word_$N(TO(wide_$N, $a), $b, $c)", 30, _eager_word)
UP_TO = _by_width("random_up_to", "random_up_to_$N(TO(wide_$N, $a), $b, $c)", 40, _eager_up_to)
