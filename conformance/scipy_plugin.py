"""A pytest plugin that points SciPy's array API tests at arrayapi_gpu, through private hooks."""

import re
from pathlib import Path

import pytest
import scipy.conftest

import arrayapi_gpu
from arrayapi_gpu._namespace.inspection import Info

scipy.conftest.xp_known_backends.add(arrayapi_gpu.__name__)
_OURS = pytest.param(arrayapi_gpu, id=arrayapi_gpu.__name__)
# SciPy's `devices` fixture adds a list to what has been a tuple since the 2025.12 standard.
Info.devices = lambda self: list(arrayapi_gpu.devices())  # type: ignore


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    # Some of the other files take many seconds just to list their tests.
    if collection_path.match("test_*.py") and not re.search(
        rb"\bxp\b", collection_path.read_bytes()
    ):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    for fixture in metafunc._arg2fixturedefs.get("xp", ()):
        fixture.params = [_OURS]  # type: ignore[misc]
