"""Arrays as a kernel sees them when it runs as Python."""

from typing import Any

from numpy.typing import NDArray

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._kernels.arithmetic import Arithmetic

ARITHMETIC = Arithmetic()


class FromEnd(int):
    """A negative index that is a constant. Only those count from the end."""


class OutOfBounds(IndexError):
    """Its arguments are the index, the axis and that axis's extent."""


def position(index: Any, axis: int, extent: int) -> int:
    if not (-extent if type(index) is FromEnd else 0) <= index < extent:
        raise OutOfBounds(int(index), axis, extent)
    return int(index)


class HostArray:
    def __init__(self, array: NDArray[Any]) -> None:
        self.array, self.dtype = array, dt.canonical(array.dtype)
        self.shape, self.ndim, self.size = array.shape, array.ndim, array.size

    def __len__(self) -> int:
        return len(self.array)

    def __repr__(self) -> str:
        return repr(self.array)

    def __getitem__(self, key: Any) -> Any:
        index = self._checked(key)
        return self.array[index] if len(index) == self.ndim else HostArray(self.array[index])

    def __setitem__(self, key: Any, value: Any) -> None:
        self.array[self._checked(key)] = ARITHMETIC.convert(value, self.dtype)

    def _checked(self, key: Any) -> tuple[int, ...]:
        items = key if isinstance(key, tuple) else (key,)
        return tuple(map(position, items, range(self.ndim), self.shape))
