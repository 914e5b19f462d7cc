"""Special functions, named as in `scipy.special`. Integers give the default floating dtype."""

from arrayapi_gpu._array import GPUArray, Operand, derived, operands, tensor_of
from arrayapi_gpu._graph.dispatch import apply
from arrayapi_gpu._ops import table

__all__ = ["erf", "erfc", "expit", "gamma", "gammaln", "logit", "ndtr", "xlogy"]


def erf(x: GPUArray, /) -> GPUArray:
    """Return the error function."""
    return derived(apply(table.ERF, tensor_of(x)), (x,))


def erfc(x: GPUArray, /) -> GPUArray:
    """Return ``1 - erf(x)``, accurately even where it is tiny."""
    return derived(apply(table.ERFC, tensor_of(x)), (x,))


def expit(x: GPUArray, /) -> GPUArray:
    """Return the logistic function, ``1 / (1 + exp(-x))``."""
    return derived(apply(table.EXPIT, tensor_of(x)), (x,))


def gamma(x: GPUArray, /) -> GPUArray:
    """Return the gamma function. It is NaN at the negative integers."""
    return derived(apply(table.GAMMA, tensor_of(x)), (x,))


def gammaln(x: GPUArray, /) -> GPUArray:
    """Return ``log(abs(gamma(x)))`` without intermediate overflow."""
    return derived(apply(table.GAMMALN, tensor_of(x)), (x,))


def logit(x: GPUArray, /) -> GPUArray:
    """Return ``log(x / (1 - x))``, the inverse of `expit`."""
    return derived(apply(table.LOGIT, tensor_of(x)), (x,))


def ndtr(x: GPUArray, /) -> GPUArray:
    """Return the probability that a standard normal variable is below `x`."""
    return derived(apply(table.NDTR, tensor_of(x)), (x,))


def xlogy(x: Operand, y: Operand, /) -> GPUArray:
    """Return ``x * log(y)``, or 0 where `x` is 0 and `y` is not NaN."""
    return derived(apply(table.XLOGY, *operands(x, y)), (x, y))
