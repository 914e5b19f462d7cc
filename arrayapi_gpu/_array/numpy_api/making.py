"""NumPy's functions that make, convert and copy arrays, those with `like=` among them."""

from functools import partial
from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._array.numpy_api.functions import as_mask, forward, implements, require, write

forward("empty ones zeros", "dtype")
forward("arange astype")


@implements(np.full)
def full(xp: Any, shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return xp.full(shape, fill_value, dtype=dtype)


@implements(np.full_like)
def full_like(
    xp: Any,
    a: Any,
    fill_value: Any,
    dtype: Any = None,
    order: str = "K",
    subok: bool = True,
    shape: Any = None,
    *,
    device: Any = None,
) -> Any:
    require(subok, "asking for a NumPy array")
    shape, dtype = a.shape if shape is None else shape, a.dtype if dtype is None else dtype
    return xp.full(shape, fill_value, dtype=dtype, device=device)


def _filled_like(value: bool, xp: Any, a: Any, /, *args: Any, **options: Any) -> Any:
    return full_like(xp, a, value, *args, **options)


implements(np.zeros_like, np.empty_like)(partial(_filled_like, False))
implements(np.ones_like)(partial(_filled_like, True))


@implements(np.eye)
def eye(xp: Any, N: int, M: int | None = None, k: int = 0, dtype: Any = None) -> Any:
    return xp.eye(N, M, k=k, dtype=dtype)


@implements(np.identity)
def identity(xp: Any, n: int, dtype: Any = None) -> Any:
    return xp.eye(n, dtype=dtype)


@implements(np.asarray, np.asanyarray)
def asarray(
    xp: Any, a: Any, dtype: Any = None, order: str | None = None, *, copy: bool | None = None
) -> Any:
    return xp.asarray(a, dtype=dtype, device=xp.get_device(), copy=copy)


@implements(np.array)
def array(
    xp: Any,
    object: Any,
    dtype: Any = None,
    *,
    copy: bool | None = True,
    order: str = "K",
    subok: bool = False,
    ndmin: int = 0,
) -> Any:
    x = asarray(xp, object, dtype, copy=copy)
    return x if x.ndim >= ndmin else x[*[None] * (ndmin - x.ndim), ...]


@implements(np.copy)
def copy(xp: Any, a: Any, order: str = "K", subok: bool = False) -> Any:
    return xp.asarray(a, copy=True)


@implements(np.copyto)
def copyto(xp: Any, dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    is_number = type(src) in dt.PY_SCALARS
    source = xp.asarray(
        src, dtype=xp.result_type(dst, src) if is_number else None, device=dst.device
    )
    require(np.can_cast(source.dtype, dst.dtype, casting), "this cast")
    write(
        xp, dst, source, None if where is True else xp.broadcast_to(as_mask(xp, where), dst.shape)
    )
