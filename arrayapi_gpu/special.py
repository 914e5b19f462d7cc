"""Special functions, named as in `scipy.special`. Integers give the default floating dtype."""

import importlib

from arrayapi_gpu._array import GPUArray, Operand, derived, operands, tensor_of
from arrayapi_gpu._graph.dispatch import apply
from arrayapi_gpu._ops import Op, table
from arrayapi_gpu._routines.transfer import upload
from arrayapi_gpu._runtime.counters import counters

__all__ = ["erf", "erfc", "expit", "gamma", "gammaln", "logit", "ndtr", "xlogy"]


def _real_or_complex(op: Op, x: GPUArray) -> GPUArray:
    tensor = tensor_of(x)
    if tensor.dtype.kind != "c":
        return derived(apply(op, tensor), (x,))
    # SciPy hands every call of these to this module, the complex ones too.
    try:
        function = getattr(importlib.import_module("scipy.special"), op.name)
    except ModuleNotFoundError:
        raise TypeError(f"{op.name} of {tensor.dtype} numbers needs SciPy; install it") from None
    counters.host_routines += tensor.device._runtime is not None
    return derived(upload(function(tensor.to_host()), tensor.device, tensor.dtype), (x,))


def erf(x: GPUArray, /) -> GPUArray:
    """Return the error function."""
    return _real_or_complex(table.ERF, x)


def erfc(x: GPUArray, /) -> GPUArray:
    """Return ``1 - erf(x)``, accurately even where it is tiny."""
    return _real_or_complex(table.ERFC, x)


def expit(x: GPUArray, /) -> GPUArray:
    """Return the logistic function, ``1 / (1 + exp(-x))``."""
    return derived(apply(table.EXPIT, tensor_of(x)), (x,))


def gamma(x: GPUArray, /) -> GPUArray:
    """Return the gamma function. It is NaN at the negative integers."""
    return _real_or_complex(table.GAMMA, x)


def gammaln(x: GPUArray, /) -> GPUArray:
    """Return ``log(abs(gamma(x)))`` without intermediate overflow."""
    return derived(apply(table.GAMMALN, tensor_of(x)), (x,))


def logit(x: GPUArray, /) -> GPUArray:
    """Return ``log(x / (1 - x))``, the inverse of `expit`."""
    return derived(apply(table.LOGIT, tensor_of(x)), (x,))


def ndtr(x: GPUArray, /) -> GPUArray:
    """Return the probability that a standard normal variable is below `x`."""
    return _real_or_complex(table.NDTR, x)


def xlogy(x: Operand, y: Operand, /) -> GPUArray:
    """Return ``x * log(y)``, or 0 where `x` is 0 and `y` is not NaN."""
    return derived(apply(table.XLOGY, *operands(x, y)), (x, y))
