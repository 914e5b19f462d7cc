"""Users' own kernels: in a subset of Python for every device, or in OpenCL C."""

from arrayapi_gpu._kernels.decorator import Kernel, kernel
from arrayapi_gpu._kernels.definition import KernelError
from arrayapi_gpu._kernels.raw import RawKernel

__all__ = ["Kernel", "KernelError", "RawKernel", "kernel"]
