"""`GPUArray`, and how other values become its operands."""

from arrayapi_gpu._array.array import (
    GPUArray,
    Operand,
    derived,
    device_of,
    operands,
    tensor_of,
    wrap,
)

__all__ = ["GPUArray", "Operand", "derived", "device_of", "operands", "tensor_of", "wrap"]
