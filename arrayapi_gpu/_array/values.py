"""Reading an array as Python's own values: numbers, lists and bytes."""

import math
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu._array import scalar_guard
from arrayapi_gpu._array.scalar_guard import Origin
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._layout import as_ints
from arrayapi_gpu._routines.launching import read_in_place
from arrayapi_gpu._routines.transfer import is_worth_lending, quick_to_walk


class Values:
    __slots__ = ("_origin", "_tensor")

    _tensor: Tensor
    # For the scalar guard: the array that this 0-d one is an element of, or is computed from.
    _origin: Origin | None

    if TYPE_CHECKING:

        def __getitem__(self, key: Any, /) -> "Values": ...

    def _fetch(self) -> NDArray[Any]:
        """Return a writable host copy, if the scalar guard lets it cross."""
        if self._origin is not None:
            scalar_guard.access(self._origin, "reading an element")
        return self._tensor.to_host()

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python numbers, in one transfer."""
        if not is_worth_lending(self._tensor):
            return self._fetch().tolist()
        return read_in_place(np.ndarray.tolist, self._tensor)

    def tobytes(self, order: Literal["C", "F"] = "C") -> bytes:
        """Return the elements' bytes."""
        if not is_worth_lending(self._tensor):
            return self._fetch().tobytes(order)
        return read_in_place(lambda array: array.tobytes(order), quick_to_walk(self._tensor))

    def item(self, *position: SupportsIndex | tuple[SupportsIndex, ...]) -> Any:
        """Return the only element as a Python number, or the one at a flat or a full position."""
        shape = self._tensor.shape
        given = position[0] if position and isinstance(position[0], tuple) else position
        index: Any = as_ints(given, "position")
        if not index and math.prod(shape) != 1:
            raise ValueError(f"item needs a position for an array of shape {shape}")
        if len(index) <= 1:
            flat = range(math.prod(shape))[index[0] if index else 0]
            index = (flat,) if len(shape) == 1 else tuple(map(int, np.unravel_index(flat, shape)))
        if len(index) != len(shape):
            raise ValueError(f"item needs 1 or {len(shape)} indices, got {len(index)}")
        return self[index]._fetch().item()

    def _item(self, verb: str) -> Any:
        if self._tensor.shape:
            shape = self._tensor.shape
            raise TypeError(f"only a 0-d array can be {verb}, not one of shape {shape}")
        return self._fetch().item()

    def __bool__(self, /) -> bool:
        if math.prod(self._tensor.shape) != 1:
            raise ValueError(
                f"the truth value of an array of shape {self._tensor.shape} is ambiguous; "
                "use any or all"
            )
        return bool(self._fetch())

    def __int__(self, /) -> int:
        return int(self._item("converted to int"))

    def __float__(self, /) -> float:
        return float(self._item("converted to float"))

    def __complex__(self, /) -> complex:
        return complex(self._item("converted to complex"))

    def __index__(self, /) -> int:
        if (dtype := self._tensor.dtype).kind not in "iu":
            raise TypeError(f"only an integer array can be an index, not a {dtype} one")
        return int(self._item("an index"))
