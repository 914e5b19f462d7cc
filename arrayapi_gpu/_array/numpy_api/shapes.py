"""NumPy's functions that rearrange, join and split arrays. They give views where NumPy's do."""

import itertools
from functools import partial
from typing import Any

import numpy as np

from arrayapi_gpu._arguments import as_choice
from arrayapi_gpu._array import aliasing
from arrayapi_gpu._array.numpy_api.functions import forward, implements, read_only, require
from arrayapi_gpu._layout import as_axis, as_ints

forward("broadcast_arrays expand_dims matrix_transpose swapaxes unstack")
forward("flip", "axis")


def _is_fortran(order: str | None) -> bool:
    """Read an order. Every array counts as being in C order, so "A" and "K" mean "C"."""
    if type(order) is str and order == "C":
        return False
    word = order.upper() if isinstance(order, str) else order
    return as_choice(word, ("C", "F", "A", "K", None), "order") == "F"


@implements(np.reshape)
def reshape(xp: Any, a: Any, shape: Any, order: str = "C", *, copy: bool | None = None) -> Any:
    if _is_fortran(order):
        return xp.reshape(a.T, as_ints(shape, "shape")[::-1], copy=copy).T
    return xp.reshape(a, shape, copy=copy)


@implements(np.ravel)
def ravel(xp: Any, a: Any, order: str = "C", *, copy: bool = False) -> Any:
    x = a.T if _is_fortran(order) else a
    return xp.reshape(x, -1, copy=copy or not aliasing.is_contiguous(x._tensor))


@implements(np.transpose)
def transpose(xp: Any, a: Any, axes: Any = None) -> Any:
    return a.T if axes is None else xp.permute_dims(a, axes)


@implements(np.moveaxis)
def moveaxis(xp: Any, a: Any, source: Any, destination: Any) -> Any:
    return xp.moveaxis(a, source, destination)


@implements(np.squeeze)
def squeeze(xp: Any, a: Any, axis: Any = None) -> Any:
    if axis is None or (not a.ndim and axis in (0, -1)):
        axis = [each for each, extent in enumerate(a.shape) if extent == 1]
    return xp.squeeze(a, axis)


@implements(np.broadcast_to)
def broadcast_to(xp: Any, array: Any, shape: Any, subok: bool = False) -> Any:
    return xp.broadcast_to(array, shape)


@implements(np.roll)
def roll(xp: Any, a: Any, shift: Any, axis: Any = None) -> Any:
    return xp.roll(a, shift, axis=axis)


@implements(np.repeat)
def repeat(xp: Any, a: Any, repeats: Any, axis: int | None = None) -> Any:
    return xp.repeat(a, repeats, axis=axis)


@implements(np.tile)
def tile(xp: Any, A: Any, reps: Any) -> Any:
    return xp.tile(A, reps)


@implements(np.pad)
def pad(xp: Any, array: Any, pad_width: Any, mode: Any = "constant", **options: Any) -> Any:
    require(not callable(mode), "padding by a function")
    return xp.pad(array, pad_width, mode, **options)


@implements(np.flipud)
def flipud(xp: Any, m: Any) -> Any:
    return xp.flip(m, axis=0)


@implements(np.fliplr)
def fliplr(xp: Any, m: Any) -> Any:
    return xp.flip(m, axis=1)


@implements(np.tril)
def tril(xp: Any, m: Any, k: int = 0) -> Any:
    return xp.tril(xp.broadcast_to(m, m.shape * 2) if m.ndim == 1 else m, k=k)


@implements(np.triu)
def triu(xp: Any, m: Any, k: int = 0) -> Any:
    return xp.triu(xp.broadcast_to(m, m.shape * 2) if m.ndim == 1 else m, k=k)


@implements(np.diagonal)
def diagonal(xp: Any, a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    is_in_place = type(axis1) is type(axis2) is int and (axis1, axis2, a.ndim) == (0, 1, 2)
    x = a if is_in_place else xp.moveaxis(a, (axis1, axis2), (-2, -1))
    return xp.linalg.diagonal(x, offset=offset)


@implements(np.diag)
def diag(xp: Any, v: Any, k: int = 0) -> Any:
    require(v.ndim in (1, 2), "this number of axes")
    if v.ndim == 2:
        return diagonal(xp, v, k)
    line = xp.concat([v, xp.zeros(abs(k), dtype=v.dtype)])
    mask = xp.eye(len(line), k=k, dtype=bool)
    return xp.where(mask, line[:, None] if k >= 0 else line, False)


def _padded(x: Any, ndim: int) -> Any:
    """Add axes where the `atleast` functions do."""
    if x.ndim < min(ndim, 2):
        x = x[*[None] * (min(ndim, 2) - x.ndim), ...]
    return x[..., None] if x.ndim < ndim else x


def _at_least(ndim: int, xp: Any, *arrays: Any) -> Any:
    kept = (x if isinstance(x, xp.GPUArray) else np.asanyarray(x) for x in arrays)
    results = tuple(_padded(x, ndim) for x in kept)
    return results[0] if len(results) == 1 else results


for _ndim, _function in enumerate((np.atleast_1d, np.atleast_2d, np.atleast_3d), 1):
    implements(_function)(partial(_at_least, _ndim))


@implements(np.concatenate)
def concatenate(
    xp: Any, arrays: Any, axis: int | None = 0, *, dtype: Any = None, casting: Any = "same_kind"
) -> Any:
    pieces = [xp.asarray(each) for each in arrays]
    if dtype is not None or casting != "same_kind":
        dtype = xp.result_type(*pieces) if dtype is None else dtype
        require(all(np.can_cast(x.dtype, dtype, casting) for x in pieces), "this cast")
        pieces = [xp.asarray(each, dtype=dtype) for each in pieces]
    return xp.concat(pieces, axis=axis)


@implements(np.stack)
def stack(xp: Any, arrays: Any, axis: int = 0, **options: Any) -> Any:
    pieces = [xp.asarray(each) for each in arrays]
    require(len({each.shape for each in pieces}) == 1, "stacking unequal shapes")
    return concatenate(xp, [xp.expand_dims(each, axis) for each in pieces], axis, **options)


@implements(np.vstack)
def vstack(xp: Any, tup: Any, **options: Any) -> Any:
    return concatenate(xp, [_padded(xp.asarray(each), 2) for each in tup], 0, **options)


@implements(np.hstack)
def hstack(xp: Any, tup: Any, **options: Any) -> Any:
    pieces = [_padded(xp.asarray(each), 1) for each in tup]
    return concatenate(xp, pieces, min(pieces[0].ndim - 1, 1), **options)


@implements(np.dstack)
def dstack(xp: Any, tup: Any) -> Any:
    return xp.concat([_padded(xp.asarray(each), 3) for each in tup], axis=2)


@implements(np.column_stack)
def column_stack(xp: Any, tup: Any) -> Any:
    pieces = map(xp.asarray, tup)
    return xp.concat([x if x.ndim > 1 else xp.reshape(x, (-1, 1)) for x in pieces], axis=1)


@implements(np.append)
def append(xp: Any, arr: Any, values: Any, axis: int | None = None) -> Any:
    return concatenate(xp, (arr, values), axis)


@implements(np.array_split)
def array_split(xp: Any, ary: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    axis, cuts = as_axis(axis, np.ndim(ary)), as_ints(indices_or_sections, "indices_or_sections")
    if np.ndim(indices_or_sections) == 0:
        require(cuts[0] > 0, "this number of sections")
        length, longer = divmod(np.shape(ary)[axis], cuts[0])
        cuts = tuple(each * length + min(each, longer) for each in range(1, cuts[0]))
    before = [slice(None)] * axis
    return [ary[*before, start:stop] for start, stop in itertools.pairwise((0, *cuts, None))]


@implements(np.split)
def split(xp: Any, ary: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    pieces = array_split(xp, ary, indices_or_sections, axis)
    if np.ndim(indices_or_sections) == 0 and pieces[0].shape != pieces[-1].shape:
        raise ValueError(f"shape {ary.shape} has no equal division into {len(pieces)} pieces")
    return pieces


@implements(np.meshgrid)
def meshgrid(xp: Any, *xi: Any, indexing: str = "xy") -> Any:
    return xp.meshgrid(*xi, indexing=indexing)


@implements(np.real)
def real(xp: Any, val: Any) -> Any:
    return read_only(xp, xp.real(val)) if val.dtype.kind == "c" else val


@implements(np.imag)
def imag(xp: Any, val: Any) -> Any:
    return read_only(xp, xp.imag(val))


def _overlap(test: Any, xp: Any, a: Any, b: Any, max_work: int | None = None) -> bool:
    pair = (x._tensor if isinstance(x, xp.GPUArray) else np.asarray(x) for x in (a, b))
    return aliasing.overlap(test if max_work is None else partial(test, max_work=max_work), *pair)


for _test in (np.shares_memory, np.may_share_memory):
    implements(_test)(partial(_overlap, _test))
