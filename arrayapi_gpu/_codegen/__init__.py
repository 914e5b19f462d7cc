"""From the IR to OpenCL C, with a schedule for CPUs and one for GPUs."""

from arrayapi_gpu._codegen.cpu import CpuSchedule
from arrayapi_gpu._codegen.gpu import GpuSchedule
from arrayapi_gpu._codegen.schedule import KERNEL_NAME, PADDING, Geometry, Schedule

__all__ = ["KERNEL_NAME", "PADDING", "CpuSchedule", "Geometry", "GpuSchedule", "Schedule"]
