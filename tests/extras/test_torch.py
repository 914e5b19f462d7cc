"""DLPack with PyTorch, which copies nothing where the device's memory is the host's."""

import weakref

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import arrayapi_gpu as xp
from arrayapi_gpu.pointers import pointer

GRID = np.arange(12, dtype=np.float32).reshape(3, 4)


def test_torch_shares_our_memory(shared_device):
    x = xp.asarray(GRID) + 1
    earlier = x * 2
    tensor = torch.from_dlpack(x[1:, ::2].T)
    assert tensor.data_ptr() == int(pointer(x, 4))
    tensor.zero_()
    x += 1
    assert_array_equal(x[1], [1, 7, 1, 9])
    assert_array_equal(earlier, (GRID + 1) * 2)
    del x
    _ = xp.asarray(GRID)
    assert_array_equal(tensor, np.ones((2, 2)))


def test_we_share_the_memory_of_torch(shared_device):
    source = GRID.copy()
    tensor, watch = torch.from_numpy(source), weakref.ref(source)
    x = xp.from_dlpack(tensor[:, 1:], copy=False)
    assert (x.device, int(pointer(x))) == (shared_device, tensor.data_ptr() + 4)
    earlier = x + 0
    tensor += 1
    x *= 2
    assert_array_equal(tensor[0], [1, 4, 6, 8])
    assert_array_equal(earlier, GRID[:, 1:])
    del tensor, source
    assert watch() is not None
    del x
    assert watch() is None


@pytest.mark.parametrize("dtype", xp.__array_namespace_info__().dtypes(device="host"))
def test_every_dtype_goes_there_and_back(shared_device, dtype):
    tensor = torch.from_dlpack(xp.asarray(GRID.astype(dtype)))
    assert tensor.dtype is getattr(torch, dtype)
    assert_array_equal(xp.asnumpy(xp.from_dlpack(tensor)), GRID.astype(dtype), strict=True)


def test_a_discrete_device_copies_when_asked(single_device):
    x = xp.from_dlpack(torch.from_numpy(GRID), device=single_device)
    assert x.device is single_device
    assert_array_equal(torch.from_dlpack((x + 1).to_device("host")), GRID + 1)
    with pytest.raises(BufferError):
        xp.from_dlpack(torch.ones(2), device=single_device, copy=False)
