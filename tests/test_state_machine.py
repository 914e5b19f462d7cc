"""Random programs against NumPy. `python -m conformance.programs` searches for longer."""

import json
import zlib

import pytest

import arrayapi_gpu as xp
from arrayapi_gpu import _settings
from conformance.programs import MODES, RULES, in_mode, run
from conformance.programs.__main__ import main


@pytest.mark.parametrize("mode", MODES)
def test_random_programs(every_device, mode):
    first = zlib.crc32(f"{every_device} {mode}".encode())
    # Runtimes after the best take four times as long to compile.
    count = 40 if every_device.backend == "host" else 1 if every_device.index else 3
    with in_mode(mode):
        for seed in range(first, first + count):
            failure = run(every_device, seed).failure
            assert not failure, f"seed {seed}\n{failure}"


def test_a_mode_is_undone():
    before = _settings.fusion
    with in_mode("unfused"):
        assert not _settings.fusion
    assert _settings.fusion == before


def search(tmp_path, *arguments):
    path = tmp_path / "counts.json"
    status = main(["--mode=fused", f"--json={path}", *arguments])
    return status, json.loads(path.read_text())


def test_command_counts_programs_and_reaches_every_rule(tmp_path):
    status, [tally] = search(tmp_path, "--device=host", "--count=80", "--steps=20")
    assert (status, tally["programs"], sum(tally["rules"].values())) == (0, 80, 1600)
    assert sorted(tally["rules"]) == RULES


def test_command_runs_each_schedule_until_its_time_is_up(tmp_path, best_device):
    arguments = [f"--device={best_device}", "--schedule", "own", "gpu-float32"]
    status, tallies = search(tmp_path, *arguments, "--seconds=1", "--steps=1")
    assert status == 0
    assert [each["schedule"] for each in tallies if each["programs"]] == ["own", "gpu-float32"]


def test_command_goes_on_after_a_failure_and_says_how_to_replay_it(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(xp, "roll", lambda x, shift, axis: xp.flip(x))
    status, [tally] = search(tmp_path, "--device=host", "--count=20")
    assert (status, tally["programs"]) == (1, 20)
    reports = capsys.readouterr().out.split("FAILED python -m conformance.programs ")[1:]
    assert len(reports) == len(tally["failures"]) > 1
    command, *listing = reports[-1].partition("Traceback")[0].splitlines()
    assert any(" roll: " in line for line in listing)
    assert main(command.split()) == 1
    assert "\n".join(listing) in capsys.readouterr().out


@pytest.mark.parametrize(
    "argument, message",
    [
        ("--device=abacus", "there is no device 'abacus'"),
        ("--count=0", "at least 1"),
        ("--seconds=soon", "at least 1"),
        ("--json=no/such/counts.json", "there is no folder"),
    ],
)
def test_command_refuses_bad_arguments(argument, message, capsys):
    with pytest.raises(SystemExit):
        main([argument])
    assert message in capsys.readouterr().err
