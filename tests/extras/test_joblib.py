"""joblib's workers take arrays and return them."""

import json

import pytest

from tests.test_processes import run_script

PROGRAM = """
import json, joblib, numpy as np

def work(x, k):
    x *= k
    return {"rows": xp.sum(x, axis=1), "pid": os.getpid()}

if __name__ == "__main__":
    # Above a megabyte, joblib passes the elements through a read-only file.
    small, large = (xp.asarray(np.ones((2, n), np.int32)) + 1 for n in (3, 200_000))
    xp.synchronize(large)
    tasks = [(small, 2), (large, 3), (large[:, ::2], 4), (large, 5)]
    try:
        done = joblib.Parallel(2, BACKEND, timeout=30)(joblib.delayed(work)(*t) for t in tasks)
    except xp.DeviceError as error:
        print(json.dumps(str(error)))
        sys.exit()
    assert all(each["rows"].device is small.device and each["pid"] != os.getpid() for each in done)
    assert int(xp.max(small)) == int(xp.max(large)) == 2
    print(json.dumps([each["rows"].tolist() for each in done]))
"""


def outcome(backend, folder, device):
    (line,) = run_script(folder, f"BACKEND = {backend!r}\n{PROGRAM}", device)
    return json.loads(line)


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_arrays_are_arguments_and_results(each_schedule, backend, tmp_path, monkeypatch):
    if backend == "multiprocessing":
        monkeypatch.setenv("JOBLIB_START_METHOD", "spawn")
    expected = [[total] * 2 for total in (12, 1_200_000, 800_000, 2_000_000)]
    assert outcome(backend, tmp_path, each_schedule) == expected


def test_forked_workers_are_refused_at_once(best_device, tmp_path, monkeypatch):
    monkeypatch.setenv("JOBLIB_START_METHOD", "fork")
    assert "spawn" in outcome("multiprocessing", tmp_path, best_device)
