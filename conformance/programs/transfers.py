"""Rules that move elements between devices, kinds of memory and Python, and that trim the pool."""

import copy
import pickle
from typing import Any

import numpy as np

import arrayapi_gpu as xp
from arrayapi_gpu import memory, testing
from arrayapi_gpu.pointers import unsafe_wrap
from conformance.programs.arrays import Arrays, Formula
from conformance.programs.steps import rule


def _out_of_band(x: xp.GPUArray) -> Any:
    buffers: list[pickle.PickleBuffer] = []
    return pickle.loads(pickle.dumps(x, 5, buffer_callback=buffers.append), buffers=buffers)


def _copied_out(x: xp.GPUArray, order: Any) -> Any:
    xp.copyto(seen := np.empty(x.shape, x.dtype, order), x)
    return seen


_COPIES: dict[str, Formula] = {
    "pickle 2": lambda x: pickle.loads(pickle.dumps(x, 2)),
    "pickle 5": lambda x: pickle.loads(pickle.dumps(x, 5)),
    "out of band": _out_of_band,
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "from_dlpack": lambda x: xp.from_dlpack(x, copy=True),
}
_READS: dict[str, Formula] = {
    "copyto C": lambda x: _copied_out(x, "C"),
    "copyto F": lambda x: _copied_out(x, "F"),
    "np.array": np.array,
    "tolist": lambda x: np.array(x.tolist(), x.dtype).reshape(x.shape),
    "tobytes": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
}


class Transfers(Arrays):
    @rule()
    def duplicate(self) -> None:
        ours, model = self.pick()
        self.keep(self.choose_from(_COPIES)(ours), model.copy())

    @rule()
    def copy_out(self) -> None:
        ours, model = self.pick(consume=False)
        testing.assert_equal(self.choose_from(_READS)(ours), model)

    @rule()
    def read_element(self) -> None:
        ours, model = self.nonempty(consume=False)
        index = self.note(tuple(self.rng.randrange(-n, n) for n in model.shape))
        testing.assert_equal(np.array(ours[index].item(), model.dtype), np.array(model[index]))

    @rule()
    def travel(self) -> None:
        ours, model = self.pick()
        peers = [each for each in xp.devices() if each.backend in ("host", self.device.backend)]
        if places := [each for each in peers if each != self.device]:
            there = ours.to_device(self.choose(*places))
            self.keep(xp.asarray(there, device=self.device), model.copy())

    @rule()
    def stage(self) -> None:
        ours, model = self.pick()
        kind: Any = self.choose("pinned", "host")
        staging = memory.empty(model.shape, model.dtype, kind=kind, device=self.device)
        xp.copyto(staging, ours)
        xp.copyto(back := memory.empty(model.shape, model.dtype, device=self.device), staging)
        # The copy has been taken by the time that the call returns.
        staging[...] = 0
        self.keep(back, model.copy())

    @rule()
    def allocate(self) -> None:
        ours, model = self.nonempty()
        start = memory.allocate(model.size, model.dtype, device=self.device)
        wrapped = unsafe_wrap(start, model.shape)
        wrapped[...] = ours
        memory.free(start)
        self.keep(wrapped, model.copy())

    @rule()
    def trim(self) -> None:
        # Collecting garbage takes longer than most programs do.
        if self.maybe("gc", 10):
            memory.gc(device=self.device)
        else:
            limit = memory.get_idle_limit(device=self.device)
            memory.set_idle_limit(0, device=self.device)
            memory.set_idle_limit(limit, device=self.device)
