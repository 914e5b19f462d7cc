"""Getting a device's kernels: from memory, else from the disk, else from its compiler."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress

from arrayapi_gpu import _ir as ir
from arrayapi_gpu._codegen import KERNEL_NAME, CpuSchedule, Schedule
from arrayapi_gpu._errors import CompileError
from arrayapi_gpu._runtime import disk_cache
from arrayapi_gpu._runtime.counters import counters
from arrayapi_gpu.backends import KernelDriver, Program

_MAX_PROGRAMS = 1024
# Each kernel's entry on disk holds the binary of all that were compiled with it.
_MAX_TOGETHER = 8


class Builder:
    def __init__(self, driver: KernelDriver, schedule: Schedule) -> None:
        self._driver, self._schedule = driver, schedule
        # Least recently used first.
        self._programs: dict[ir.Kernel, Program] = {}

    def build(self, source: str, name: str) -> Program:
        return self.build_all(source, [name])[0]

    def build_all(self, source: str, names: Sequence[str]) -> list[Program]:
        """Return these kernels of one source, which is compiled at most once."""
        found = {name: each for name in names if (each := self._load(source, name))}
        if missing := {name: source for name in names if name not in found}:
            found |= self._compile(source, missing)
        return [found[name] for name in names]

    def programs(self, kernels: Sequence[ir.Kernel], prepare: Callable[[], None]) -> list[Program]:
        """Return a program for each generated kernel.

        If a CPU's compiler has to run, `prepare` may first queue work for the other cores.
        """
        found = {each: known for each in kernels if (known := self._programs.pop(each, None))}
        self._programs.update(found)
        new = [each for each in dict.fromkeys(kernels) if each not in found]
        for first in range(0, len(new), _MAX_TOGETHER):
            batch = new[first : first + _MAX_TOGETHER]
            found.update(zip(batch, self._generate(batch, prepare), strict=True))
        self._programs.update(found)
        while len(self._programs) > _MAX_PROGRAMS:
            del self._programs[next(iter(self._programs))]
        return [found[each] for each in kernels]

    def _generate(self, kernels: list[ir.Kernel], prepare: Callable[[], None]) -> list[Program]:
        schedule = self._schedule
        sources = list(map(schedule.source, kernels))
        if not (isinstance(schedule, CpuSchedule) and self._driver.info.loads_quickly):
            return [self.build(source, KERNEL_NAME) for source in sources]
        # Starting the compiler takes longer than a small kernel does, so they go in together.
        names = [f"{KERNEL_NAME}_{hashlib.sha256(s.encode()).hexdigest()[:16]}" for s in sources]
        alone = dict(zip(names, sources, strict=True))
        found = {name: each for name in alone if (each := self._load(alone[name], name))}
        if missing := {n: each for n, each in zip(names, kernels, strict=True) if n not in found}:
            prepare()
            found |= self._compile(schedule.joint_source(missing), {n: alone[n] for n in missing})
        return [found[name] for name in names]

    def _key(self, source: str, name: str) -> str:
        info = self._driver.info
        target = (info.platform, info.name, info.driver_version, info.supports_float64)
        return repr((target, self._driver.build_options, name, source))

    def _load(self, source: str, name: str) -> Program | None:
        if (binary := disk_cache.read(self._key(source, name))) is not None:
            with suppress(CompileError):
                program = self._driver.load(binary, name)
                counters.kernels_loaded += 1
                return program
        return None

    def _compile(self, source: str, alone: dict[str, str]) -> dict[str, Program]:
        """Compile the kernels of `source`, and file each under its name and its source `alone`."""
        driver, first = self._driver, next(iter(alone))
        programs = {first: driver.compile(source, first)}
        counters.kernels_compiled += len(alone)
        binary = programs[first].binary()
        for name in alone:
            disk_cache.write(self._key(alone[name], name), binary)
            try:
                # On Intel's runtime a program holds 3 MB as compiled, and 0.5 MB as loaded.
                programs[name] = driver.load(binary, name)
            except CompileError:
                programs[name] = programs.get(name) or driver.compile(source, name)
        return programs
