"""What a kernel sends back to the host: its first bad index, and the numbers that it prints.

No text travels with them. The host knows each check and each `print` by its number.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._dtypes import DType
from arrayapi_gpu._kernels.builder import Value
from arrayapi_gpu._pointers import HostPtr
from arrayapi_gpu._runtime.kernel_runtime import KernelRuntime

# A report is made of longs: the failed check, its index and extent, a count of prints, and those.
HEADER = 4
MAX_PRINTS = 1 << 16
REPORT_FAILURE = """
static void report_failure(global long *report, int check, long index, long extent) {
    if (atomic_cmpxchg((volatile global int *)report, 0, check) == 0) {
        report[1] = index;
        report[2] = extent;
    }
}"""
COUNT_PRINT = "atomic_inc((volatile global uint *)(report + 3))"


class Check(NamedTuple):
    kernel: str
    place: str
    # None for the step of a range.
    axis: int | None
    unsigned: bool = False

    def error(self, index: int, extent: int) -> Exception:
        where = f" in kernel {self.kernel}\n{self.place}"
        if self.axis is None:
            return ValueError(f"range() arg 3 must not be zero{where}")
        index = index % 2**64 if self.unsigned else index
        hint = " (only a constant index counts from the end)" if -extent <= index < 0 else ""
        return IndexError(
            f"index {index} is out of bounds for axis {self.axis} with size {extent}{hint}{where}"
        )


@dataclass(frozen=True)
class Formatted:
    """An f-string: for each piece its value, its conversion (-1 for none) and its format."""

    pieces: tuple[tuple[Any, int, Any], ...]


def numbers_in(item: Any) -> Iterator[Value]:
    if isinstance(item, Value):
        yield item
    elif isinstance(item, tuple | Formatted):
        for each in item if isinstance(item, tuple) else item.pieces:
            yield from numbers_in(each)


class Print(NamedTuple):
    items: tuple[Any, ...]
    options: dict[str, Any]
    # Where each run-time number is in a record, counted in longs.
    slots: dict[Value, tuple[int, DType]]

    def replay(self, record: NDArray[np.int64]) -> None:
        def filled(item: Any) -> Any:
            if isinstance(item, Value):
                slot, dtype = self.slots[item]
                number = record[slot:].view(np.uint8)[: dtype.itemsize].view(dtype)[0]
                return number.item() if isinstance(item.type, type) else number
            if isinstance(item, Formatted):
                return "".join(_format(*filled(piece)) for piece in item.pieces)
            return tuple(map(filled, item)) if type(item) is tuple else item

        print(*filled(self.items), **self.options)


def _format(value: Any, conversion: int, spec: str) -> str:
    if conversion >= 0:
        value = {"s": str, "r": repr, "a": ascii}[chr(conversion)](value)
    return format(value, spec)


def slots_for(dtype: DType) -> int:
    return -(-dtype.itemsize // 8)


def record_length(prints: list[Print]) -> int:
    ends = (slot + slots_for(dtype) for each in prints for slot, dtype in each.slots.values())
    return max(ends, default=1)


class Report:
    """One compiled kernel's report on one device."""

    def __init__(self, runtime: KernelRuntime, checks: list[Check], prints: list[Print]) -> None:
        self.checks, self.prints = checks, prints
        self._driver, self._record = runtime.driver, record_length(prints)
        length = HEADER + (MAX_PRINTS * self._record if prints else 0)
        self._buffer = runtime.allocate((length,), dt.int64)
        self.pointer = self._buffer.pointer
        self._clear()

    def __call__(self) -> None:
        """Wait for the launches so far, print what they printed, and raise if one failed."""
        header = self._read(0, HEADER)
        if not header.any():
            return
        self._clear()
        check, count = header.view(np.uint32)[::6].tolist()
        if count:
            kept = min(count, MAX_PRINTS)
            for record in self._read(HEADER, kept * self._record).reshape(kept, -1):
                self.prints[record[0]].replay(record)
            if count > kept:
                print(f"[{count - kept:,} more calls of print are not shown]")
        if check:
            raise self.checks[check - 1].error(int(header[1]), int(header[2]))

    def _read(self, start: int, length: int) -> NDArray[np.int64]:
        longs = np.empty(length, np.int64)
        self._driver.copy(HostPtr.of(longs), self.pointer + 8 * start, longs.nbytes)
        return longs

    def _clear(self) -> None:
        self._driver.copy(self.pointer, HostPtr.of(np.zeros(HEADER, np.int64)), 8 * HEADER)
