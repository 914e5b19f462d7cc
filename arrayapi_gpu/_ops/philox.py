"""The stream of random words. Kernels take it as operations on a position, from `cl/philox.cl`.

Eager devices take it from NumPy a page at a time, since a round costs eight calls at any length.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._ops.op import Op

Array: TypeAlias = NDArray[Any]

BLOCK_BYTES = 16
# A page's working arrays fit in the second cache.
_PAGE_BLOCKS = 1 << 13
_LOW = 0xFFFFFFFF
# NumPy takes 0-d arrays sooner than it does numbers.
_MASK, *_MULTIPLIERS = (np.array(each, "<u8") for each in (_LOW, 0xD2511F53, 0xCD9E8D57))
_KEY_STEPS = np.outer(np.arange(10), (0x9E3779B9, 0xBB67AE85))


def philox(x0: Array, x1: Any, x2: Any, x3: Any, key: int) -> Array:
    """Return the four words of Philox4x32-10 for each counter, as the rows of a matrix."""
    # A word is the low half of a long, where it can be multiplied in place.
    room = np.empty(4 * len(x0) + 8, "<u8")
    # From the start of a cache line, the rounds take a fifth less.
    longs = room[-room.ctypes.data % 64 // 8 :][: 4 * len(x0)].reshape(4, -1)
    longs[0], longs[1], longs[2], longs[3] = x0, x1, x2, x3
    halves = longs.view("<u4")
    # Moved along by a half, the high words of one row line up with the low words of another.
    rows, lows, highs = list(longs), list(halves[:, :-1]), list(halves[:, 1:])
    keys = (np.add(_KEY_STEPS, (key & _LOW, key >> 32)) & _LOW).astype("<u8")
    a, b, c, d = range(4)
    for step in range(10):
        for side, (product, target) in enumerate(((a, d), (c, b))):
            rows[product] *= _MULTIPLIERS[side]
            lows[target] ^= highs[product]
            rows[target] ^= keys[step, 1 - side, ...]
            rows[target] &= _MASK
        a, b, c, d = b, c, d, a
    words = np.empty((len(x0), 4), "<u4")
    words[:, 0], words[:, 1], words[:, 2], words[:, 3] = rows[a], rows[b], rows[c], rows[d]
    return words


def _blocks(numbers: Array, key: int, attempt: int, word: DType) -> Array:
    words = philox(numbers & _LOW, numbers >> 32, attempt, 0, key)
    return words.view(word.newbyteorder("<")).astype(word, copy=False)


def _page(number: int, key: int, word: DType) -> Array:
    first = number * _PAGE_BLOCKS
    return _blocks(np.arange(first, first + _PAGE_BLOCKS, dtype=np.uint64), key, 0, word).ravel()


# The next draw begins in the page where the last one ended.
_kept_page = lru_cache(maxsize=16)(_page)


def map_words(
    formula: Callable[[Array, int], Array], key: int, first: int, count: int, word: DType
) -> Array:
    """Apply `formula` to the `count` words from position `first` on, a piece at a time.

    It is also told how many come before the piece, and must neither change nor return that.
    """
    length = _PAGE_BLOCKS * BLOCK_BYTES // word.itemsize
    number, start = divmod(first, length)
    piece = formula(_kept_page(number, key, word)[start : start + count], 0)
    if (done := len(piece)) == count:
        return piece
    result = np.empty(count, piece.dtype)
    result[:done] = piece
    for later, before in enumerate(range(done, count, length), number + 1):
        page = (_kept_page if count - before < length else _page)(later, key, word)
        result[before : before + length] = formula(page[: count - before], before)
    return result


def _high_product(a: Array, b: Array) -> Any:
    first = (a >> 32) * (b & _LOW) + (((a & _LOW) * (b & _LOW)) >> 32)
    second = (a & _LOW) * (b >> 32) + (first & _LOW)
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32)


def up_to(words: Array, key: int, first: int, largest: Array) -> Any:
    """Do what `UP_TO` does with the words from position `first` on, for a result in uint64.

    `largest` is a vector of uint64, with one element or one for each word.
    """
    counts = largest + 1
    narrow = counts.astype(words.dtype)
    if np.count_nonzero(is_suspect := words * narrow < narrow):
        words = _unbiased(words, key, first, narrow, np.flatnonzero(is_suspect))
    if words.itemsize == 4:
        return words.astype(np.uint64) * counts >> 32
    return np.where(counts == 0, words, _high_product(words, counts))


def _unbiased(words: Array, key: int, first: int, counts: Array, suspects: Array) -> Array:
    """Return a copy in which the `suspects` that would bring bias come from later attempts."""
    words, counts, attempt = words.copy(), np.broadcast_to(counts, words.shape), 0
    while True:
        among = counts[suspects]
        suspects, attempt = suspects[words[suspects] * among < -among % among], attempt + 1
        if not suspects.size:
            return words
        blocks, places = np.divmod(suspects + first, BLOCK_BYTES // words.itemsize)
        again = _blocks(blocks.astype(np.uint64), key, attempt, words.dtype)
        words[suspects] = again[np.arange(len(places)), places]


def _by_width(name: str, code: str, cost: int) -> dict[DType, Op]:
    def op(word: DType) -> Op:
        signature = (dt.int64, dt.uint64, word, word)
        return Op(name, lambda _: signature, {"u": code}, cost * word.itemsize // 4)

    return {word: op(word) for word in (dt.uint32, dt.uint64)}


# Both take positions, a key that is a number, and then the attempt or the largest result.
WORD = _by_width("random_word", "random_word_$N(TO(longs_$N, $a), $b, $c)", 30)
UP_TO = _by_width("random_up_to", "random_up_to_$N(TO(longs_$N, $a), $b, $c)", 40)
