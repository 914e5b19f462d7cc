"""Search for random programs whose results differ from NumPy's."""

import argparse
import faulthandler
import itertools
import json
import math
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import arrayapi_gpu as xp
from arrayapi_gpu.backends import registry
from conformance.programs import MODES, RULES, STEPS, in_mode, run
from conformance.reporting import print_row

_COMMAND = "python -m conformance.programs"
# What each asks of the device's backend.
_SCHEDULES: dict[str, dict[str, bool]] = {
    "own": {},
    "gpu": {"discrete": True},
    "own-float32": {"float64": False},
    "gpu-float32": {"discrete": True, "float64": False},
}
_COLUMNS = ("programs", "steps", "failures")


@dataclass
class Tally:
    device: str
    schedule: str
    mode: str
    programs: int = 0
    failures: list[int] = field(default_factory=list)
    rules: Counter[str] = field(default_factory=Counter)

    @property
    def counts(self) -> tuple[int, int, int]:
        return self.programs, self.rules.total(), len(self.failures)


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, got {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=_COMMAND, description=__doc__)
    add = parser.add_argument
    add("--device", nargs="+", help="(default: the default device)")
    add("--schedule", nargs="+", choices=_SCHEDULES, default=["own"], help="(default: own)")
    add("--mode", nargs="+", choices=MODES, default=list(MODES), help="(default: all)")
    add("--count", type=_positive, help="programs in each setting (default: 100, or no limit)")
    add("--seconds", type=_positive, help="a time limit, shared evenly among the settings")
    add("--seed", type=int, default=0, help="of the first program; the next has the next one")
    add("--steps", type=_positive, default=STEPS, help="in a program (default: %(default)s)")
    add("--check-each", action="store_true", help="read every array after every step")
    add("--verbose", action="store_true", help="announce each program, in case it crashes")
    add("--json", type=Path, metavar="FILE", help="also write the counts to FILE")
    return parser


@cache
def _variant(backend: str, schedule: str) -> str:
    """Register a backend like `backend` with another schedule, and return its name."""
    name = f"{backend}_{schedule.replace('-', '_')}"
    xp.backends.register(name, partial(registry.load(backend), **_SCHEDULES[schedule]))
    return name


def _search(tally: Tally, options: argparse.Namespace, seconds: float) -> None:
    device = xp.Device(tally.device)
    if tally.schedule != "own":
        device = xp.Device(_variant(device.backend, tally.schedule), device.index)
    seeds: Iterable[int] = itertools.count(options.seed)
    deadline = time.monotonic() + seconds
    for seed in itertools.islice(seeds, options.count or (None if options.seconds else 100)):
        replay = (
            f"{_COMMAND} --device {tally.device} --schedule {tally.schedule} --mode {tally.mode} "
            f"--steps {options.steps} --seed {seed} --count 1{' --check-each' * options.check_each}"
        )
        if options.verbose:
            print(replay, flush=True)
        rules, failure = run(device, seed, options.steps, check_each=options.check_each)
        tally.programs += 1
        tally.rules.update(rules)
        if failure:
            tally.failures.append(seed)
            print(f"\nFAILED {replay}\n{failure}", flush=True)
        if time.monotonic() > deadline:
            break


def _summarize(tallies: list[Tally]) -> None:
    print_row("total", map(sum, zip(*(each.counts for each in tallies), strict=True)))
    used = sum((each.rules for each in tallies), Counter[str]())
    print(f"\n{len(used)} of {len(RULES)} rules were used:")
    print(", ".join(f"{name} {used[name]}" for name in RULES))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.json and not options.json.parent.is_dir():
        parser.error(f"--json: there is no folder {options.json.parent}")
    try:
        devices = [xp.Device(name) for name in options.device or [xp.get_device()]]
    except (ValueError, xp.DeviceError) as error:
        parser.error(str(error))
    tallies = [
        Tally(str(device), schedule, mode)
        for device in devices
        for schedule in (["own"] if device.backend == "host" else options.schedule)
        for mode in options.mode
    ]
    print_row("device, schedule, mode", _COLUMNS)
    for tally in tallies:
        with in_mode(tally.mode):
            _search(tally, options, (options.seconds or math.inf) / len(tallies))
        print_row(f"{tally.device} {tally.schedule} {tally.mode}", tally.counts)
    _summarize(tallies)
    if options.json:
        report: list[Any] = [{"seed": options.seed, **vars(each)} for each in tallies]
        options.json.write_text(json.dumps(report, indent=2) + "\n")
    return int(any(each.failures for each in tallies))


if __name__ == "__main__":
    faulthandler.enable()
    sys.exit(main())
