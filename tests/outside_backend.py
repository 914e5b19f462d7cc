"""Backends as another package would write them. test_backends.py installs this module."""

import ctypes
import dataclasses

import array_api_compat.numpy
import numpy as np
import pyopencl as cl

from arrayapi_gpu import CompileError
from arrayapi_gpu.backends import DeviceInfo, LocalMemory, opencl
from arrayapi_gpu.pointers import HostPtr, ZePtr

INFO = DeviceInfo(
    name="Outsider",
    kind="simulator",
    platform="outside",
    driver_version="1",
    memory_bytes=1 << 30,
    max_allocation_bytes=1 << 28,
    compute_units=2,
    supports_float64=True,
    shares_host_memory=True,
)


class Eager:
    info, namespace = INFO, array_api_compat.numpy

    def allocate(self, nbytes):
        memory = np.empty(nbytes, np.uint8)
        return ZePtr.into(memory, memory.ctypes.data)

    def free(self, pointer):
        pass

    def copy(self, target, source, nbytes):
        ctypes.memmove(int(target), int(source), nbytes)

    def synchronize(self):
        pass


class Kernels:
    """Runs generated kernels on an OpenCL queue of its own, in buffers that have no address."""

    info = dataclasses.replace(INFO, shares_host_memory=False, max_group_size=256)
    build_options = "-w"

    def __init__(self):
        self.context = cl.Context([opencl.devices()[0].device])
        self.queue = cl.CommandQueue(self.context)

    def allocate(self, nbytes):
        return ZePtr.into(cl.Buffer(self.context, cl.mem_flags.READ_WRITE, nbytes))

    def free(self, pointer):
        pass

    def copy(self, target, source, nbytes):
        if isinstance(source, HostPtr):
            data = source.as_bytes(nbytes)
        else:
            data = np.empty(nbytes, np.uint8)
            cl.enqueue_copy(self.queue, data, source.allocation, src_offset=source.offset)
        if isinstance(target, HostPtr):
            target.as_bytes(nbytes)[...] = data
        else:
            cl.enqueue_copy(self.queue, target.allocation, data, dst_offset=target.offset)

    def synchronize(self):
        self.queue.finish()

    def compile(self, source, name):
        program = cl.Program(self.context, source).build(self.build_options, cache_dir=False)
        return Program(self.queue, cl.Kernel(program, name))

    def load(self, binary, name):
        raise CompileError("no binaries")

    def host_pointer(self, pointer):
        raise TypeError("no host memory")

    def adopt(self, pointer, nbytes):
        raise TypeError("no host memory")


@dataclasses.dataclass
class Program:
    queue: cl.CommandQueue
    kernel: cl.Kernel
    max_group_size = 256

    def binary(self):
        return b""

    def launch(self, global_size, local_size, arguments):
        for position, each in enumerate(arguments):
            if isinstance(each, LocalMemory):
                each = cl.LocalMemory(each.nbytes)
            self.kernel.set_arg(position, each.allocation if isinstance(each, ZePtr) else each)
        cl.enqueue_nd_range_kernel(self.queue, self.kernel, global_size, local_size).wait()


def eager():
    return [Eager()]


def kernels():
    return [Kernels()] if opencl.devices() else []


def unplugged():
    raise OSError("the card is unplugged")


def junk():
    return ["not a driver"]
