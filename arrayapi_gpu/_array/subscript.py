"""What `x[key]` and `x[key] = value` do. Arrays in a key have become tensors."""

from typing import Any

from arrayapi_gpu._graph import dispatch
from arrayapi_gpu._graph.dispatch import Operand
from arrayapi_gpu._graph.tensor import Tensor
from arrayapi_gpu._indexing import parse_basic
from arrayapi_gpu._ops import table

PLAIN_TYPES = frozenset((int, slice, type(None), type(...)))


def get(x: Tensor, key: tuple[Any, ...]) -> Tensor:
    if not PLAIN_TYPES.issuperset(map(type, key)):
        key = tuple(map(_plain, key))
    return x.select(parse_basic(key, x.shape))


def put(x: Tensor, key: tuple[Any, ...], value: Operand) -> None:
    if len(key) == 1 and isinstance(mask := key[0], Tensor) and mask.dtype.kind == "b":
        _put_masked(x, mask, value)
    else:
        dispatch.assign(get(x, key), value)


def _plain(item: Any) -> Any:
    if not isinstance(item, Tensor):
        return item
    if item.shape or item.dtype.kind not in "iu":
        raise IndexError("indexing with arrays is not supported, except for `x[mask] = scalar`")
    return item.to_host().item()


def _put_masked(x: Tensor, mask: Tensor, value: Operand) -> None:
    dispatch.check_same_device("assignment", x, mask)
    if mask.shape != x.shape[: len(mask.shape)]:
        raise IndexError(f"a mask of shape {mask.shape} does not match an array of shape {x.shape}")
    rest = x.shape[len(mask.shape) :]
    if isinstance(value, Tensor) and value.shape:
        raise IndexError("only a scalar can be assigned through a mask")
    filler = dispatch.full(x.device, (), 0, x.dtype)
    dispatch.assign(filler, value)
    wide = dispatch.reshape(mask, mask.shape + (1,) * len(rest)) if rest else mask
    dispatch.update(x, table.WHERE, wide, filler, x)
