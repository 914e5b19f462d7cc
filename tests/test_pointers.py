"""Typed pointers and references, and C functions called through them."""

import copy
import ctypes
import pickle
import runpy
import weakref
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu._graph import writes
from arrayapi_gpu.backends import opencl
from arrayapi_gpu.pointers import (
    ZE_NULL,
    HostPtr,
    HostRef,
    PtrOrZePtr,
    RefOrZeRef,
    ZePtr,
    ZeRef,
    ZeRefArray,
    ZeRefs,
    pointer,
    unsafe_wrap,
)

EXAMPLE = runpy.run_path(str(Path(__file__).parent.parent / "examples" / "pointers.py"))
memcpy = EXAMPLE["memcpy"]
f32, i32 = np.float32, np.int32
xp.backends.register("no_svm", partial(opencl.devices, discrete=True, svm=False))


@pytest.fixture
def no_svm(best_device):
    with xp.Device("no_svm", best_device.index) as device:
        yield device


def ramp(count=12):
    return xp.asarray(np.arange(count, dtype=f32))


def transfers():
    return xp.stats().bytes_to_device, xp.stats().bytes_to_host


def test_addresses_and_arithmetic():
    p = ZePtr[f32](4096)
    assert (int(p), p.dtype, ZePtr(4096).dtype) == (4096, xp.float32, None)
    assert [int(q) for q in (p + 3, 3 + p, np.int64(3) + p, p - 96)] == [4099, 4099, 4099, 4000]
    assert ((p + 8) - p, p - (p + 8), (p + 8).dtype) == (8, -8, xp.float32)
    assert sorted([p + 1, p - 1, p]) == [p - 1, p, p + 1]
    assert p <= p <= p + 1
    assert len({p, ZePtr(4095) + 1, p.cast(i32), p + 1, HostPtr(4096)}) == 3
    assert (p.cast(i32).dtype, p.cast(None).dtype) == (xp.int32, None)
    assert (int(ZE_NULL), bool(ZE_NULL), bool(p), p - 4096) == (0, False, True, ZE_NULL)
    assert int(ZE_NULL - 1) == ctypes.c_size_t(-1).value
    assert repr(p) == "ZePtr[float32](0x1000)"
    assert copy.deepcopy(p) == p


def test_instance_checks():
    p = ZePtr[f32](8)
    assert all(isinstance(p, kind) for kind in (ZePtr[f32], ZePtr[np.void], ZeRefs, PtrOrZePtr))
    assert not any(isinstance(p, kind) for kind in (ZePtr[i32], HostPtr, HostPtr[f32], ZeRef))
    assert isinstance(ZeRef(p), ZeRefs[f32])
    assert not isinstance(HostRef(1), ZeRefs)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: HostPtr(ZePtr(8)),
        lambda: HostPtr(xp.ones(2)),
        lambda: ZePtr(HostPtr(8)),
        lambda: ZePtr(np.array(8)),
        lambda: ZePtr(ctypes.c_void_p(8)),
        lambda: ctypes.c_void_p(ZePtr(8)),
        lambda: ctypes.c_void_p.from_param(ZePtr(8)),
        lambda: ZePtr(8) - HostPtr(8),
        lambda: ZePtr(8) < HostPtr(9),
        lambda: ZePtr(8) < 9,
        lambda: ZePtr(8) + ZePtr(8),
        lambda: ZePtr(8) + 0.5,
        lambda: ZePtr[str],
        lambda: ZePtr[f32](ZePtr[i32](8)),
        lambda: ZePtr[f32].from_param(8),
        lambda: PtrOrZePtr(8),
        lambda: PtrOrZePtr(f32(8)),
        lambda: PtrOrZePtr([1.0]),
        lambda: PtrOrZePtr(None),
        lambda: PtrOrZePtr[f32](np.ones(2)),
        lambda: PtrOrZePtr[f32](xp.arange(2)),
        lambda: PtrOrZePtr(np.ma.array([1.0])),
        lambda: PtrOrZePtr(np.ones(2, np.dtype(f32).newbyteorder())),
        lambda: ZeRef(1.0),
        lambda: ZeRefs(np.ones(1)),
        lambda: ZeRefArray(np.ones(1)),
        lambda: ZeRefArray(xp.ones(2), 0.5),
        lambda: ZeRefArray[i32](xp.ones(2)),
        lambda: RefOrZeRef("1"),
        lambda: RefOrZeRef[i32](1.5),
        lambda: RefOrZeRef[i32](HostRef(1.5)),
        lambda: pickle.dumps(ZePtr(8)),
        lambda: pointer(np.ones(2)),
        lambda: unsafe_wrap(8, 1),
        lambda: unsafe_wrap(ZePtr(8), 1),
    ],
)
def test_wrong_sides_and_types_are_refused(mistake):
    with pytest.raises(TypeError):
        mistake()


def test_wrong_values_are_refused(device):
    with pytest.raises(ValueError, match="not an address"):
        ZePtr(-1)
    with pytest.raises(OverflowError):
        RefOrZeRef[np.int8](300)
    for strided in (ramp()[::2], np.ones(4)[::2]):
        with pytest.raises(ValueError, match="contiguous"):
            PtrOrZePtr(strided)
    for index in (12, -13, (0, 0)):
        with pytest.raises(IndexError, match="names no element"):
            pointer(ramp(), index)


def test_host_pointers_come_from_the_usual_objects():
    array, number = np.arange(4, dtype=i32), ctypes.c_int32(5)
    for source in (array, memoryview(array), array.ctypes.data_as(ctypes.POINTER(ctypes.c_int32))):
        assert (int(p := PtrOrZePtr(source)), p.dtype) == (array.ctypes.data, xp.int32)
    assert HostPtr(ctypes.c_void_p(64)) == HostPtr(64)
    ctypes.memmove(HostPtr(number), HostPtr(array) + 8, 4)
    assert number.value == RefOrZeRef(number).value == 2


def test_pointer_follows_views(device):
    x = xp.reshape(ramp(), (3, 4))
    start = pointer(x)
    assert isinstance(start, device.pointer_type(f32))
    assert start.device is device
    places = [(x, 5), (x, -1), (x, (2, -3)), (x.T, 1), (x[::-1, 1:], 4), (x[1, 2, ...], 0)]
    assert [(pointer(*place) - start) // 4 for place in places] == [5, 11, 9, 4, 6, 6]
    assert pointer(x[:0]) == ZE_NULL


def test_references_transfer_nothing(device):
    x = ramp() + 1
    before = transfers()
    reference = RefOrZeRef[f32](x[2:])
    assert isinstance(reference, ZeRefArray)
    assert reference.pointer == pointer(x, 2)
    assert RefOrZeRef(reference) is reference
    assert RefOrZeRef(reference.pointer) is reference.pointer
    assert transfers() == before
    reference.value += 4
    assert (reference.value, float(x[2])) == (7, 7)


def test_c_copies_between_host_and_device(kernel_device):
    x, back = ramp() * 2, np.zeros(12, f32)
    earlier = x + 1
    memcpy(x, np.full(2, -1, f32), 8, PtrOrZePtr[f32])
    memcpy(pointer(x, 10), ZeRefArray(x, 3), 8, ZeRefs[f32])
    memcpy(back, x, 48, PtrOrZePtr)
    assert_array_equal(back, [-1, -1, 4, 6, 8, 10, 12, 14, 16, 18, 6, 8])
    assert_array_equal(x, back)
    assert_array_equal(earlier, np.arange(12) * 2 + 1)
    for argtype in (ZePtr[f32], ZeRef[f32], ZeRefArray[f32], ZeRefs):
        memcpy(x[4:], x, 4, argtype)
        with pytest.raises(ctypes.ArgumentError, match="expected"):
            memcpy(x, back, 4, argtype)
    assert float(x[4]) == -1


def test_c_writes_show_through_references(kernel_device):
    x, number, cells = ramp(), RefOrZeRef[f32](0), np.zeros(2, f32)
    memcpy(x[7:], 2.5, 4, RefOrZeRef[f32])
    memcpy(number, ZeRefArray(x, 7), 4, RefOrZeRef[f32])
    memcpy(cells[1:], number, 4, RefOrZeRef[f32])
    assert (float(x[7]), number.value, cells[1]) == (2.5, 2.5, 2.5)


def test_the_example(each_schedule, capsys):
    EXAMPLE["main"]()
    output = capsys.readouterr().out
    assert "back: 9.5" in output
    assert "expected float32 elements, got int64" in output


def test_work_is_eager_only_while_a_pointer_lives(each_schedule):
    def launches():
        before = xp.stats().kernels_launched
        _ = x + 1
        return xp.stats().kernels_launched - before

    x = ramp()
    p = pointer(x).cast(None) + 4
    assert launches() == 1
    del p
    assert launches() == 0


def test_a_write_stops_waiting_when_the_pointer_to_its_source_goes(each_schedule, monkeypatch):
    x, target, waits = ramp(), ramp(), []
    held = [pointer(x)]
    monkeypatch.setattr(each_schedule._driver, "synchronize", lambda: waits.append(len(held)))
    target[1:] = x[1:]
    held.clear()
    target[1:] = x[1:]
    assert waits == [1]


def test_pointers_and_wrapped_arrays_outlive_their_array(device):
    p = pointer(ramp(), 2)
    others = [xp.asarray(np.zeros(12, f32)) for _ in range(3)]
    wrapped = unsafe_wrap(p, 3)
    del p
    others += [xp.asarray(np.zeros(12, f32)) for _ in range(3)]
    assert_array_equal(wrapped, [2, 3, 4])


@pytest.mark.parametrize("bare", [False, True])
def test_wrapping_copies_nothing(device, bare):
    x = ramp()
    p, before = pointer(x, 1), transfers()
    wrapped = unsafe_wrap(ZePtr[f32](int(p)) if bare else p, (2, 3))
    wrapped += 10
    x[2] = -1
    assert (transfers(), pointer(wrapped), wrapped.device) == (before, p, device)
    assert_array_equal(wrapped, [[11, -1, 13], [14, 15, 16]])
    assert_array_equal(x, [0, 11, -1, 13, 14, 15, 16, 7, 8, 9, 10, 11])


def test_wrapping_with_strides_and_another_type(device):
    x = ramp()
    assert_array_equal(unsafe_wrap(pointer(x, 9), 3, strides=[-12]), [9, 6, 3])
    assert_array_equal(unsafe_wrap(pointer(x, 1).cast(i32), 2), np.array([1, 2], f32).view(i32))
    assert unsafe_wrap(ZE_NULL.cast(f32), (0, 2)).shape == (0, 2)


def test_wrapping_host_memory_keeps_its_owner(shared_device):
    owner = np.arange(4.0)
    wrapped = unsafe_wrap(
        HostPtr[np.float64](owner.ctypes.data), 4, owner=owner, device=shared_device
    )
    wrapped += 1
    watch = weakref.ref(owner)
    del owner
    assert_array_equal(watch(), [1, 2, 3, 4])
    del wrapped
    assert watch() is None


def test_wrapping_checks_what_it_can(device):
    p = pointer(ramp())
    for place, count, problem in [
        (p, 13, "do not fit"),
        (p - 4, 1, "do not fit"),
        (p + 1, 1, "multiples of 4"),
        (ZePtr[f32](0), 1, "null"),
    ]:
        with pytest.raises(ValueError, match=problem):
            unsafe_wrap(place, count)


def test_a_gpu_wraps_only_its_own_memory(no_svm):
    with pytest.raises(ValueError, match="without a copy"):
        unsafe_wrap(HostPtr(np.ones(2)), 2, device=no_svm)
    with pytest.raises(ValueError, match="memory of host, not of no_svm:0"):
        unsafe_wrap(pointer(xp.ones(2, device="host")), 2, device=no_svm)
    with pytest.raises(ValueError, match="without a copy"):
        unsafe_wrap(pointer(ramp()), 2, device="host")
    with pytest.raises(ValueError, match="has no addresses"):
        unsafe_wrap(ZePtr[f32](4096), 2)


def test_a_pointer_with_no_address(no_svm):
    x = ramp()
    p, other = pointer(x), pointer(ramp())
    assert (pointer(x, 2) - p, len({p + 8, pointer(x, 2), other})) == (8, 2)
    assert p < p + 1
    assert_array_equal(unsafe_wrap(p + 8, 2), [2, 3])
    with pytest.raises(TypeError, match="no address"):
        int(p)
    with pytest.raises(ValueError, match="within one buffer"):
        p - other


def set_through(device, *pointers):
    source = "kernel void k(global float *p) { if (p) *p = -1.0f; }"
    program = device._runtime.build(source, "k")
    for each in pointers:
        program.launch((1,), (1,), [each])
    device._driver.synchronize()


def test_kernels_take_offsets_and_bare_addresses(kernel_device):
    x = ramp(5)
    set_through(kernel_device, pointer(x, 1), ZePtr(int(pointer(x, 3))), ZE_NULL)
    assert_array_equal(x, [0, -1, 2, -1, 4])


def test_kernels_with_no_svm_take_aligned_offsets(no_svm):
    x = ramp(2048)
    set_through(no_svm, pointer(x, 1024))
    assert_array_equal(np.flatnonzero(xp.asnumpy(x) < 0), [1024])
    with pytest.raises(ValueError, match=r"multiple of \d+ bytes, not at 4;"):
        set_through(no_svm, pointer(x, 1))


def test_an_element_type_may_be_a_name_or_an_annotation():
    assert ZePtr["float32"](8).dtype == xp.float32
    for annotation in (ZePtr["np.float32"], ZePtr[np.floating], ZePtr[f32 | i32]):
        with pytest.raises(TypeError, match="dtype"):
            annotation(8)


@pytest.mark.parametrize("kind", [HostPtr, PtrOrZePtr, RefOrZeRef])
@pytest.mark.parametrize("refer", [ctypes.byref, ctypes.pointer])
def test_the_references_of_ctypes_are_host_pointers(kind, refer):
    number, row = ctypes.c_float(), (ctypes.c_float * 2)()
    for target in (number, row):
        assert kind[f32].from_param(refer(target)).value == ctypes.addressof(target)
        with pytest.raises(TypeError, match="expected int32 elements"):
            kind[i32].from_param(refer(target))


def test_tables_of_addresses_are_void_and_objects_are_refused():
    table = (ctypes.c_void_p * 3)()
    assert HostPtr(table) == HostPtr(ctypes.byref(table)) == HostPtr(ctypes.addressof(table))
    assert HostPtr(table).dtype is None
    with pytest.raises(TypeError, match="Python objects"):
        HostPtr(np.zeros(2, [("name", object)]))


def test_an_extra_owner_leaves_the_bounds_known():
    with pytest.raises(ValueError, match="do not fit"):
        unsafe_wrap(HostPtr(np.ones(2), owner="another"), 3)


def test_wrapping_read_only_memory_gives_a_read_only_array(device):
    data = np.frombuffer(bytes(16), f32)
    sources = [
        HostPtr(data),
        pointer(xp.from_dlpack(data)),
        pointer(xp.broadcast_to(ramp(4), (2, 4))),
    ]
    for source in sources:
        with pytest.raises(ValueError, match="read-only"):
            unsafe_wrap(source, 4)[0] = 1


def test_a_reader_recorded_while_a_pointer_is_taken_keeps_its_value(each_schedule, monkeypatch):
    x, readers, settle = ramp(4), [], writes.make_exclusive

    def settle_then_let_another_thread_record(storage):
        settle(storage)
        if not readers:
            readers.append(x + 1)

    monkeypatch.setattr(writes, "make_exclusive", settle_then_let_another_thread_record)
    memcpy(x, np.zeros(4, f32), 16, PtrOrZePtr)
    assert_array_equal(x, [0, 0, 0, 0])
    assert_array_equal(readers[0], [1, 2, 3, 4])
