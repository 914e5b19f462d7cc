"""Rules that launch users' kernels on a program's arrays."""

from functools import cache
from typing import Any

import numpy as np

import arrayapi_gpu as xp
from arrayapi_gpu.intrinsics import atomic_add, barrier, global_id, local_array, local_id
from conformance.programs.arrays import Pair, both, cast, copied, flat, quietly
from conformance.programs.indexing import Indexing
from conformance.programs.steps import rule

_GROUP = 8
# On `host`, each work-item is a Python call.
_LONGEST = 33
_C_TYPES = {"int8": "char", "uint16": "ushort", "int32": "int", "int64": "long", "float32": "float"}


@xp.kernel
def _scale_and_add(out: Any, x: Any, factor: Any) -> None:
    i, j = global_id(0), global_id(1)
    out[i, j] = out[i, j] * factor + x[i, j]


@xp.kernel
def _reverse_groups(x: Any) -> None:
    tile, me = local_array(_GROUP, x.dtype), local_id()
    tile[me] = x[global_id()]
    barrier()
    x[global_id()] = tile[_GROUP - 1 - me]


@xp.kernel
def _tally(counts: Any, labels: Any) -> None:
    atomic_add(counts, labels[global_id()] % len(counts), 1)


@cache
def _copy_above(c_type: str) -> xp.RawKernel:
    source = f"""
    kernel void copy_above(global {c_type} *out, global const {c_type} *x, {c_type} limit) {{
        const size_t i = get_global_id(0);
        if (x[i] > limit) out[i] = x[i];
    }}"""
    return xp.RawKernel(source, "copy_above")


def _apart(source: Pair, target: Pair) -> Pair:
    """Copy `source` if work-items that read it would race with those that write `target`."""
    return copied(source) if np.may_share_memory(source.model, target.model) else source


class Kernels(Indexing):
    def _section(self, pair: Pair, ndim: int) -> Pair:
        """Choose a view with `ndim` axes."""
        while pair.model.ndim > ndim:
            axis = self.rng.randrange(pair.model.ndim)
            index = self.rng.randrange(pair.model.shape[axis])
            pair = pair.at(self.note((*[slice(None)] * axis, index)))
        return pair.at((*[None] * (ndim - pair.model.ndim), ...))

    def _target(self, *dtypes: str) -> Pair:
        """Choose an array to write, of one of `dtypes` if any are given."""
        pair = self.nonempty(consume=False)
        if dtypes and pair.model.dtype.name not in dtypes:
            pair = self.keep(*cast(pair, np.dtype(self.choose(*dtypes))))
        return self.writable(pair)

    @rule(2)
    def launch(self) -> None:
        out = self.region(self._section(self._target(), 2), _LONGEST)
        x = out if self.maybe("on itself", 4) else _apart(self.partner(out), out)
        factor: Any = (self.number(out.model.dtype),) * 2
        if out.kind in "iuf" and self.maybe("by a pending factor"):
            factor = both(lambda m, x: m.max(x), out)
        spread = xp.broadcast_to(x.ours, out.model.shape)
        _scale_and_add(out.ours, spread, factor[0], ndrange=out.model.shape)
        out.model[...] = quietly(lambda: out.model * factor[1] + x.model)

    @rule()
    def launch_groups(self) -> None:
        line = self._section(self._target(), 1)
        groups = min(line.model.size // _GROUP, _LONGEST)
        _reverse_groups(line.ours, numworkgroups=groups, workgroupsize=_GROUP)
        whole = line.model[: groups * _GROUP]
        whole[...] = whole.reshape(groups, _GROUP)[:, ::-1].flatten()

    @rule()
    def launch_atomics(self) -> None:
        counts = self._section(self._target("int32", "uint32"), 1)
        labels = flat(cast(self.pick(consume=False), xp.int32)).at(slice(_LONGEST**2))
        labels = _apart(labels, counts)
        _tally(counts.ours, labels.ours, ndrange=labels.model.size)
        np.add.at(counts.model, labels.model % len(counts.model), 1)

    @rule(2)
    def launch_raw(self) -> None:
        if self.device.backend == "host":
            return
        pair = self._target(*_C_TYPES)
        if not pair.model.flags.c_contiguous:
            pair = self.writable(self.keep(*copied(pair)))
        out = pair.at(slice(self.between(0, len(pair.model) - 1), None))
        x = self.partner(out)
        if x.model.shape != out.model.shape or not x.model.flags.c_contiguous:
            x = copied(both(lambda m, x: m.broadcast_to(x, out.model.shape), x))
        x, limit = _apart(x, out), self.number(out.model.dtype)
        _copy_above(_C_TYPES[out.model.dtype.name])(out.ours, x.ours, limit, ndrange=out.model.size)
        np.copyto(out.model, x.model, where=x.model > limit)
