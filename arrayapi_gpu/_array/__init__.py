"""`GPUArray`, and how other values become its operands."""

from arrayapi_gpu._array.arguments import device_of, operands, tensor_of
from arrayapi_gpu._array.array import GPUArray, Operand, derived, wrap
from arrayapi_gpu._array.shortcuts import shortcut

__all__ = [
    "GPUArray",
    "Operand",
    "derived",
    "device_of",
    "operands",
    "shortcut",
    "tensor_of",
    "wrap",
]
