"""Type checkers tell host pointers from device pointers, and one element type from another."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = """\
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

from arrayapi_gpu import GPUArray, memory
from arrayapi_gpu.pointers import (
    ZE_NULL, HostPtr, HostRef, PtrOrZePtr, RefOrZeRef, ZePtr, ZeRef, ZeRefArray, ZeRefs,
    pointer, unsafe_wrap,
)

def device(p: ZePtr[np.float32]) -> None: ...
def host(p: HostPtr[np.float32]) -> None: ...
def either(p: PtrOrZePtr[np.float32]) -> None: ...
def on_device(p: ZeRefs[np.float32]) -> None: ...
def scalar(p: RefOrZeRef[np.float32]) -> None: ...

def use(x: GPUArray[np.float32], n: GPUArray[np.int32], a: NDArray[np.float32]) -> None:
    p, q, h = pointer(x), pointer(n), HostPtr.of(a)
    device(p + 4)
    device(4 + p)
    device(ZE_NULL)
    device(q.cast(np.float32))
    device(ZePtr[np.float32](4096))
    device(memory.allocate(4, np.float32))
    host(memory.allocate(4, np.float32, kind="pinned"))
    either(p)
    either(h)
    on_device(p)
    on_device(ZeRefArray(x, 1))
    scalar(RefOrZeRef[np.float32](1.5))
    assert_type(p - p, int)
    assert_type(p - 4, ZePtr[np.float32])
    assert_type(unsafe_wrap(p, 2), GPUArray[np.float32])
    assert_type(PtrOrZePtr(x), ZePtr[np.float32])
    assert_type(PtrOrZePtr(a), HostPtr[np.float32])
    assert_type(RefOrZeRef(x), ZeRefArray[np.float32])
    assert_type(RefOrZeRef(a), HostRef[np.float32])
    assert_type(RefOrZeRef(np.float32(1)).value, np.float32)
    assert_type(ZeRef(p).pointer, ZePtr[np.float32])

    device(h)  # wrong
    device(q)  # wrong
    device(p.cast(None))  # wrong
    device(4096)  # wrong
    device(memory.allocate(4, np.float32, kind="pinned"))  # wrong
    host(p)  # wrong
    either(q)  # wrong
    on_device(h)  # wrong
    on_device(ZeRefArray(n))  # wrong
    scalar(RefOrZeRef(n))  # wrong
    ZePtr(h)  # wrong
    HostPtr(p)  # wrong
    ZePtr[np.float32](q)  # wrong
    PtrOrZePtr("text")  # wrong
    print(p - h)  # wrong
    print(p < h)  # wrong
"""
CHECKERS = {
    "mypy": ["--strict", "--follow-imports=silent"],
    "pyright": ["--pythonpath", sys.executable],
}


@pytest.mark.parametrize("checker", CHECKERS)
def test_exactly_the_wrong_lines_are_rejected(checker, tmp_path):
    (script := tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", checker, *CHECKERS[checker], str(script)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    rejected = {int(line) for line in re.findall(r"program\.py:(\d+)\S*(?: -)? error", done.stdout)}
    wrong = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert rejected == wrong, done.stdout + done.stderr
