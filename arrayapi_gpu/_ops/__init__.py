"""Every elementwise operation and reduction, for every device."""

from arrayapi_gpu._ops.op import Op, Reduction, TypedOp

__all__ = ["Op", "Reduction", "TypedOp"]
