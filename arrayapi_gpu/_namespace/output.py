"""The `out=` argument of the functions that have NumPy's signatures."""

from arrayapi_gpu import _dtypes as dt
from arrayapi_gpu._arguments import complaint
from arrayapi_gpu._array import GPUArray
from arrayapi_gpu._graph import dispatch


def deliver(result: GPUArray, out: GPUArray | None) -> GPUArray:
    """Return `result`, or `out` with that written into it."""
    if out is None:
        return result
    if not isinstance(out, GPUArray):
        raise TypeError(complaint(out, "out", "a GPUArray"))
    if out.shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    if not dt.can_cast_same_kind(result.dtype, out.dtype):
        raise TypeError(f"the result is {result.dtype}, which cannot be put in {out.dtype}")
    dispatch.assign(out._tensor, result._tensor)
    return out
