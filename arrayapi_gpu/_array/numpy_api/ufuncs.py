"""`__array_ufunc__`. `numpy_array + x` and `np.float32(2) * x` arrive here too."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import SCALAR_TYPES
from arrayapi_gpu._array.numpy_api import host, reductions
from arrayapi_gpu._array.numpy_api.functions import Function, as_mask, on_device, require, write
from arrayapi_gpu._graph import dispatch

# The standard's names. NumPy has each as a ufunc that means the same and promotes the same way.
_STANDARD = """
    abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift
    bitwise_or bitwise_right_shift bitwise_xor ceil conj copysign cos cosh divide equal exp expm1
    floor floor_divide greater greater_equal hypot isfinite isinf isnan less less_equal log log10
    log1p log2 logaddexp logical_and logical_not logical_or logical_xor matmul maximum minimum
    multiply negative nextafter not_equal positive pow remainder sign signbit sin sinh sqrt square
    subtract tan tanh trunc vecdot
"""
_NAMES: dict[np.ufunc, str] = {getattr(np, name): name for name in _STANDARD.split()}


def _reciprocal(xp: Any, x: Any) -> Any:
    require(x.dtype.kind in "fc", "NumPy's integer reciprocal")
    return xp.reciprocal(x)


# These are given operands in the dtypes of the loop that NumPy would choose.
_COMPOSED: dict[np.ufunc, Function] = {
    np.deg2rad: lambda xp, x: x * (math.pi / 180),
    np.radians: lambda xp, x: x * (math.pi / 180),
    np.rad2deg: lambda xp, x: x * (180 / math.pi),
    np.degrees: lambda xp, x: x * (180 / math.pi),
    np.divmod: lambda xp, a, b: divmod(a, b),
    np.exp2: lambda xp, x: 2**x,
    np.fabs: lambda xp, x: xp.abs(x),
    np.float_power: lambda xp, a, b: a**b,
    np.fmax: lambda xp, a, b: xp.where((a >= b) | xp.isnan(b), a, b),
    np.fmin: lambda xp, a, b: xp.where((a <= b) | xp.isnan(b), a, b),
    np.reciprocal: _reciprocal,
    np.rint: lambda xp, x: xp.round(x),
}
_FOLDS: dict[tuple[np.ufunc, str], Function] = {
    (np.add, "reduce"): reductions.sum_,
    (np.multiply, "reduce"): reductions.prod,
    (np.maximum, "reduce"): reductions.max_,
    (np.minimum, "reduce"): reductions.min_,
    (np.logical_and, "reduce"): reductions.all_,
    (np.logical_or, "reduce"): reductions.any_,
    (np.add, "accumulate"): reductions.cumsum,
    (np.multiply, "accumulate"): reductions.cumprod,
}


def call_ufunc(
    array: Any, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    outputs, fits = options.get("out", ()), True
    for kind in map(type, inputs + outputs):
        if kind is not type(array) and kind is not np.ndarray and kind not in SCALAR_TYPES:
            own = getattr(kind, "__array_ufunc__", np.ndarray.__array_ufunc__)
            if own is not np.ndarray.__array_ufunc__:
                return NotImplemented
            fits = fits and not host.is_host_only(kind)
    if fits and (not outputs or set(map(type, outputs)) == {type(array)}):
        try:
            return _on_device(array, ufunc, method, inputs, options)
        except TypeError:
            # `a + x` refuses what `x + a` does: float64 data for a device that has none.
            for each in inputs:
                if isinstance(each, np.ndarray) and each.dtype in dt.ALL:
                    dispatch.require(dt.as_dtype(each.dtype), array.device)
    written = inputs[0] if method == "at" else outputs
    return host.run(array, getattr(ufunc, method), inputs, options, written)


def _on_device(
    array: Any, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    xp = array.__array_namespace__()
    if method == "__call__" and not options and ufunc in _NAMES:
        return getattr(xp, _NAMES[ufunc])(*inputs)
    if method in ("__call__", "outer"):
        with array.device:
            return _elementwise(
                xp, ufunc, _outer(xp, *inputs) if method == "outer" else inputs, **options
            )
    require((ufunc, method) in _FOLDS, f"{ufunc.__name__}.{method}")
    options = {"axis": 0, **options, "out": options.get("out", [None])[0]}
    if method == "accumulate":
        require(np.ndim(inputs[0]) and options["axis"] is not None, "this axis")
    if options.get("dtype") is None:
        options.pop("dtype", None)
    return on_device(array, _FOLDS[ufunc, method], *inputs, **options)


def _outer(xp: Any, a: Any, b: Any) -> tuple[Any, Any]:
    # Only in newer versions of NumPy does a Python scalar take the other operand's dtype here.
    if {type(a), type(b)} & {int, float, complex} and np.add.outer(np.int8(0), 0).itemsize == 1:
        return a, b
    a, b = xp.asarray(a), xp.asarray(b)
    return a[..., *[None] * b.ndim], b


def _function(xp: Any, ufunc: np.ufunc) -> Callable[..., Any]:
    if ufunc in _NAMES:
        return getattr(xp, _NAMES[ufunc])  # type: ignore[no-any-return]
    if ufunc in _COMPOSED:
        return partial(_COMPOSED[ufunc], xp)
    # Anyone may make a ufunc of any name, so SciPy's are known by identity.
    name = ufunc.__name__
    is_scipys = getattr(sys.modules.get("scipy.special._ufuncs"), name, None) is ufunc
    require(is_scipys and name in xp.special.__all__, name)
    return getattr(xp.special, name)  # type: ignore[no-any-return]


def _elementwise(
    xp: Any,
    ufunc: np.ufunc,
    inputs: tuple[Any, ...],
    *,
    out: tuple[Any, ...] = (),
    where: Any = True,
    dtype: Any = None,
    casting: Any = "same_kind",
    order: str = "K",
    subok: bool = True,
) -> Any:
    function = _function(xp, ufunc)
    require(where is True or ufunc.signature is None, "where=")
    operands = [
        each if type(each) in (int, float, complex) else xp.asarray(each) for each in inputs
    ]
    # NumPy's own choice of loop, which also checks the casts to and from it.
    loop = ufunc.resolve_dtypes(
        (
            *(getattr(each, "dtype", type(each)) for each in operands),
            *([each.dtype for each in out] or [None] * ufunc.nout),
        ),
        signature=(*[None] * ufunc.nin, *[None if dtype is None else np.dtype(dtype)] * ufunc.nout),
        casting=casting,
    )
    if dtype is not None or ufunc not in _NAMES:
        device = next((x.device for x in operands if hasattr(x, "device")), xp.get_device())
        kinds = [dispatch.fit(kind, device) if dtype is None else kind for kind in loop]
        operands = [xp.asarray(x, dtype=kind) for x, kind in zip(operands, kinds, strict=False)]
    results = function(*operands) if ufunc.nout > 1 else (function(*operands),)
    mask = None if where is True else as_mask(xp, where)
    if out:
        results = [xp.broadcast_to(x, target.shape) for x, target in zip(results, out, strict=True)]
        for target, result in zip(out, results, strict=True):
            write(xp, target, result, mask)
    elif mask is not None:
        # Where the mask is false the elements are arbitrary, but it has a say in the shape.
        results = [xp.where(mask, each, each) for each in results]
    return tuple(out or results) if ufunc.nout > 1 else (out or results)[0]
