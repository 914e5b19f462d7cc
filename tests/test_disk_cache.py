"""Whatever happens to the kernels on disk costs a recompile and no more."""

import errno
import multiprocessing
import os
import signal
import stat
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import arrayapi_gpu as xp
from arrayapi_gpu import _settings
from arrayapi_gpu._graph import executor
from arrayapi_gpu._runtime import disk_cache
from arrayapi_gpu._runtime.building import Builder

SOURCE = "kernel void fill(global int *out) { *out = 7; }"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(_settings, "cache_folder", tmp_path / "cache")
    return tmp_path / "cache" / "kernels"


def compiles(device, source=SOURCE):
    before = xp.stats().kernels_compiled
    device._runtime.build(source, "fill")
    return xp.stats().kernels_compiled > before


def test_entries_are_keyed_on_source_options_device_and_driver(each_schedule, folder, monkeypatch):
    driver = each_schedule._driver
    assert compiles(each_schedule) and not compiles(each_schedule)
    assert compiles(each_schedule, SOURCE.replace("7", "8"))
    monkeypatch.setattr(driver, "build_options", driver.build_options + " -DANOTHER")
    assert compiles(each_schedule)
    for field in ("name", "driver_version"):
        monkeypatch.setattr(driver, "info", type(driver.info)(**vars(driver.info) | {field: "new"}))
        assert compiles(each_schedule)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[:-1], lambda b: b + b"\0", lambda b: b[:40] + b"?" + b[41:]],
)
def test_a_damaged_entry_is_not_read(folder, damage):
    disk_cache.write("key", bytes(100))
    (entry,) = folder.iterdir()
    assert disk_cache.read("key") == bytes(100)
    entry.write_bytes(damage(entry.read_bytes()))
    assert disk_cache.read("key") is None


def test_the_driver_gets_no_damaged_binary_and_may_refuse_a_whole_one(
    each_schedule, folder, monkeypatch
):
    offered = []

    def refuse(binary, name):
        offered.append(binary)
        raise xp.CompileError("not for this driver")

    assert compiles(each_schedule)
    monkeypatch.setattr(each_schedule._driver, "load", refuse)
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-10] + b"DAMAGED...")
    assert compiles(each_schedule) and compiles(each_schedule)
    assert offered and not any(b"DAMAGED" in binary for binary in offered)


def die_while_writing(cache_folder):
    _settings.cache_folder, resource = cache_folder, pytest.importorskip("resource")
    # At this size the system kills the process, in the middle of its write.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_FSIZE, 50_000)):
        resource.setrlimit(limit, (value, value))
    disk_cache.write("key", bytes(100_000))


@pytest.mark.skipif(os.name != "posix", reason="POSIX resource limits")
def test_a_kill_during_a_write_leaves_the_old_entry(folder):
    disk_cache.write("key", b"old")
    writer = multiprocessing.get_context("spawn").Process(
        target=die_while_writing, args=[folder.parent]
    )
    writer.start()
    writer.join()
    assert writer.exitcode == -signal.SIGXFSZ
    assert max(each.stat().st_size for each in folder.iterdir()) == 50_000
    assert disk_cache.read("key") == b"old"
    disk_cache.write("key", b"new")
    assert disk_cache.read("key") == b"new"


def test_an_entry_under_another_name_is_not_read(folder):
    disk_cache.write("key", b"binary")
    disk_cache._path("key").rename(disk_cache._path("other"))
    assert disk_cache.read("other") is None


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_the_cache_is_private(folder):
    disk_cache.write("key", b"binary")
    assert [stat.S_IMODE(each.stat().st_mode) for each in (folder, *folder.iterdir())] == [
        0o700,
        0o600,
    ]


def test_the_cache_is_bounded_even_with_the_drafts_of_killed_writers(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "_MAX_BYTES", 10_000)
    folder.mkdir(parents=True)
    (draft := folder / "tmp1234").write_bytes(bytes(5000))
    os.utime(draft, (0, 0))
    for number in range(1000):
        disk_cache.write(str(number), bytes(968))
    assert not draft.exists() and len(list(folder.iterdir())) < 300


def test_a_full_disk_leaves_nothing_behind(each_schedule, folder, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert compiles(each_schedule) and not list(folder.iterdir())


def test_a_folder_that_cannot_be_made_costs_only_a_compile(each_schedule, folder):
    folder.parent.write_text("a file is in the way")
    assert compiles(each_schedule) and compiles(each_schedule)


def scribble(cache_folder, writer):
    _settings.cache_folder, disk_cache._MAX_BYTES = cache_folder, 500_000
    seen = set()
    for number in range(600):
        disk_cache.write(str(number % 100), bytes([writer]) * 20_000)
        seen.add(disk_cache.read(str((number - writer) % 100)))
    return seen


def test_many_processes_write_at_once(folder):
    with ProcessPoolExecutor(3, multiprocessing.get_context("spawn")) as pool:
        seen = set().union(*pool.map(scribble, [folder.parent] * 3, range(3)))
    assert set() < seen - {None} <= {bytes([writer]) * 20_000 for writer in range(3)}


def test_a_plans_kernels_compile_together_and_load_singly(best_device, folder, monkeypatch):
    runtime, sources = best_device._runtime, []
    compile_now = runtime.driver.compile

    def counted(source, name):
        sources.append(source)
        return compile_now(source, name)

    def forget():
        executor._prepare.cache_clear()
        monkeypatch.setattr(runtime, "programs", Builder(runtime.driver, runtime.schedule).programs)

    monkeypatch.setattr(runtime.driver, "compile", counted)
    x = xp.asarray(np.arange(300_000))
    forget()
    assert int(xp.sum(x - xp.max(x))) == -299_999 * 150_000
    forget()
    assert int(xp.max(x)) == 299_999
    assert [source.count("\nkernel ") > 2 for source in sources] == [True]
