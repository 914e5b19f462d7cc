"""Check an array API namespace, on one of its devices, against the 2025.12 standard."""

import argparse
import json
import sys
import textwrap
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from arrayapi_gpu import DeviceError
from conformance import official, suite
from conformance.checks import Effort, Outcome
from conformance.reporting import STATUSES, counts, print_row
from conformance.target import Target


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m conformance", description=__doc__)
    add = parser.add_argument
    add("chapters", nargs="*", help="the chapters to run (default: all)")
    add("--namespace", default="arrayapi_gpu", help="the module to check (default: %(default)s)")
    add("--device", help="one of its devices (default: its default device)")
    add("--examples", type=int, default=Effort.examples, help="per check (default: %(default)s)")
    add("--seed", type=int, default=Effort.seed, help="(default: %(default)s)")
    add("--match", default="", metavar="TEXT", help="run only checks with TEXT in their names")
    add("--shrink", action="store_true", help="look for the simplest failing example")
    add("--json", type=Path, metavar="FILE", help="also write every outcome to FILE")
    add("--official", type=Path, metavar="PATH", help="run this array-api-tests checkout instead")
    return parser


def _resolve(options: argparse.Namespace) -> tuple[Target, list[str]]:
    if options.examples < 1:
        raise ValueError(f"--examples must be at least 1, got {options.examples}")
    if options.json and not options.json.parent.is_dir():
        raise ValueError(f"--json: there is no folder {options.json.parent}")
    target = Target.named(options.namespace, options.device)
    if options.official and options.device and not target.is_ours:
        raise ValueError("the official suite runs on a namespace's default device; drop --device")
    known = (
        official.chapter_names(options.official)
        if options.official
        else suite.chapter_names(target)
    )
    if unknown := [name for name in options.chapters if name not in known]:
        raise ValueError(f"there is no chapter {unknown[0]!r}; use {', '.join(known)}")
    return target, list(dict.fromkeys(options.chapters)) or known


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    try:
        target, names = _resolve(options)
    except (ValueError, ImportError, DeviceError) as error:
        parser.error(str(error))
    effort = Effort(options.examples, options.seed, options.shrink)
    run = partial(official.run_chapter, options.official) if options.official else suite.run_chapter

    print(f"{options.namespace} on {target.device}: {effort.examples} examples, seed {effort.seed}")
    print_row("chapter", STATUSES)
    chapters: dict[str, list[Outcome]] = {}
    for name in names:
        if found := list(run(name, target, effort, options.match)):
            chapters[name] = found
            print_row(name, counts(found).values())
    if not chapters:
        parser.error(f"no check has {options.match!r} in its name")
    outcomes = [each for found in chapters.values() for each in found]
    print_row("total", counts(outcomes).values())
    failures = [each for each in outcomes if each.status == "failed"]
    for each in failures:
        print(f"\nFAILED {each.chapter}: {each.name}\n{textwrap.indent(each.detail, '    ')}")

    if options.json:
        report = {
            "suite": "official" if options.official else "own",
            "namespace": options.namespace,
            "device": str(target.device),
            "examples": effort.examples,
            "seed": effort.seed,
            "chapters": {name: counts(found) for name, found in chapters.items()},
            "checks": [each._asdict() for each in outcomes],
        }
        options.json.write_text(json.dumps(report, indent=2) + "\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
