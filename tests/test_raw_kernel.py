"""Users' own OpenCL C."""

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu.pointers import pointer

AXPY = xp.RawKernel(
    """
    #define REAL float
    typedef unsigned int count_t;
    // kernel void axpy(int decoy) {
    __kernel void axpy(__global REAL *const restrict y, const REAL a,
                       global const float x[], /* , */ count_t n) {
        y[get_global_id(0)] += a * x[get_global_id(0)] + n;
    }""",
    "axpy",
)
SUMS = xp.RawKernel(
    """
    kernel void sums(global long *out, constant long *x, local long *tile) {
        tile[get_local_id(0)] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        long total = 0;
        for (int k = 0; k < get_local_size(0); k++) total += tile[k];
        out[get_global_id(0)] = total;
    }""",
    "sums",
)
MIXED = xp.RawKernel(
    """
    typedef struct { int a; float b; } Pair;
    kernel __attribute__((reqd_work_group_size(2, 1, 1)))
    void mixed(global float2 *out, float2 z, int3 v, Pair pair) {
        out[get_global_id(1) * 4 + get_global_id(0)] =
            z * (v.z + pair.a) + pair.b * get_global_id(1) + get_local_size(0);
    }""",
    "mixed",
)


def floats(*values):
    return xp.asarray(values, dtype=xp.float32)


def test_arrays_views_and_scalars(kernel_device):
    y, x = floats(*[0] * 8), xp.arange(8, dtype=xp.float32) * 2
    before = y + 1
    AXPY(y[1:], 0.5, x[3:], 10, ndrange=5, workgroupsize=4)
    AXPY(y[1:], x[1], np.ones(5, np.float32), np.uint32(0), ndrange=5, workgroupsize=4)
    assert xp.asnumpy(y).tolist() == [0, 15, 16, 17, 18, 19, 0, 0]
    assert xp.all(before == 1)


def test_pointers(kernel_device):
    y, x = floats(0, 0, 0), floats(1, 2, 3)
    AXPY(pointer(y) + 4, 2, pointer(x), 0, numworkgroups=2, workgroupsize=1)
    assert xp.asnumpy(y).tolist() == [0, 2, 4]


def test_local_memory_and_barriers(kernel_device):
    out, x = xp.zeros(12, dtype=xp.int64), xp.arange(12)
    SUMS(out, x, xp.LocalMemory(32), ndrange=12, workgroupsize=4)
    assert xp.asnumpy(out).tolist() == [6] * 4 + [22] * 4 + [38] * 4
    SUMS(out, x, xp.LocalMemory(8 * 256), ndrange=7)
    assert xp.asnumpy(out).tolist() == [21] * 7 + [22] + [38] * 4
    with pytest.raises(ValueError, match="must be a multiple"):
        SUMS(out, x, xp.LocalMemory(32), ndrange=7, workgroupsize=4)
    with pytest.raises(ValueError, match="bytes of local memory"):
        SUMS(out, x, xp.LocalMemory(2**40), ndrange=12)
    with pytest.raises(ValueError, match="the most is"):
        SUMS(out, x, xp.LocalMemory(8), ndrange=12, workgroupsize=SUMS.max_work_group_size(x) + 1)


def test_vectors_structs_and_two_dimensions(each_schedule):
    out, pair = xp.zeros((3, 4), dtype=xp.complex64), np.array((1, 10), "i4,f4")
    MIXED(out, 1 + 2j, (0, 0, 2), pair, ndrange=(4, 3))
    assert xp.asnumpy(out).T.tolist() == [[5 + 8j, 15 + 18j, 25 + 28j]] * 4
    with pytest.raises(xp.CompileError, match="wrong_size_for_pair"):
        MIXED(out, 1j, (0, 0, 2), bytes(4), ndrange=(4, 3))


def test_bad_arguments_are_refused_before_the_launch(each_schedule):
    y = floats(0, 0, 0, 0)
    launched = xp.stats().kernels_launched
    for arguments, error, message in [
        ((y, 1, y), TypeError, "takes 4 arguments, got 3"),
        ((y, 1, xp.zeros(4), 0), TypeError, "argument 3 .* expected float32 elements, got float64"),
        ((y, 1, 2.0, 0), TypeError, "expected an array or a ZePtr"),
        ((y, y, y, 0), TypeError, "expected a number"),
        ((y, 1, y, 0.5), TypeError, "argument 4"),
        ((y, 1, y, "1"), TypeError, "argument 4"),
        ((y, 1, y, np.float32(1)), TypeError, "uint32 cannot hold"),
        ((y, 1, y, -1), OverflowError, "argument 4"),
        ((y, 1, y[::2], 0), ValueError, "contiguous"),
        ((y, 1, y.to_device("host"), 0), ValueError, "on host"),
        ((np.zeros(4, np.float32), 1, y, 0), TypeError, "must be a GPUArray"),
    ]:
        with pytest.raises(error, match=message):
            AXPY(*arguments, ndrange=2)
    with pytest.raises(TypeError, match="expected LocalMemory"):
        SUMS(xp.arange(1), xp.arange(1), 8, ndrange=1)
    AXPY(y, 1, y, 0, ndrange=0)
    assert xp.stats().kernels_launched == launched


def test_a_build_failure_shows_the_log(kernel_device):
    broken = xp.RawKernel("kernel void k(global int *x) {\n    x[0] = oops;\n}", "k")
    with pytest.raises(xp.CompileError, match=r":2:.*undeclared identifier 'oops'"):
        broken(xp.zeros(1, dtype=xp.int32), ndrange=1)
    with pytest.raises(ValueError, match="its kernels are: axpy"):
        xp.RawKernel(AXPY.source(), "other")(ndrange=1)


def test_the_host_says_that_it_cannot_run_c():
    with xp.Device("host"), pytest.raises(xp.DeviceError, match="cannot run OpenCL C"):
        AXPY(floats(0), 1, floats(0), 0, ndrange=1)


def test_a_vendors_extension_is_there_to_use(kernel_device):
    source = """
        kernel void own(global float *x) {
        #ifdef cl_intel_subgroups_char
            *x = intel_sub_group_reduce_add((char)5);
        #else
            *x = -1;
        #endif
        }"""
    x = floats(0)
    xp.RawKernel(source, "own")(x, ndrange=1, workgroupsize=1)
    has_it = "cl_intel_subgroups_char" in kernel_device._driver.device.extensions
    assert x.tolist() == [5 if has_it else -1]
