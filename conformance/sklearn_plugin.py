"""A pytest plugin that points scikit-learn's array API tests at arrayapi_gpu, by private hooks."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.utils import _array_api, estimator_checks

import arrayapi_gpu

_OURS, _DEVICE = arrayapi_gpu.__name__, str(arrayapi_gpu.get_device())


def _combinations(include_numpy_namespaces: bool = True) -> Iterator[tuple[str, str, str]]:
    yield _OURS, _DEVICE, "float64"
    yield _OURS, _DEVICE, "float32"


def _mixtures() -> Iterator[tuple[Any, Any, str]]:
    ours = _array_api.NamespaceAndDevice(_OURS, _DEVICE)
    numpy = _array_api.NamespaceAndDevice("numpy", None)
    yield ours, numpy, f"{_OURS} to numpy"
    yield numpy, ours, f"numpy to {_OURS}"


for _module in (_array_api, estimator_checks):
    _module.yield_namespace_device_dtype_combinations = _combinations
    _module.yield_mixed_namespace_input_permutations = _mixtures


def pytest_ignore_collect(collection_path: Path) -> bool | None:
    # Listing the other files' tests would take most of the time.
    if collection_path.match("test_*.py") and not re.search(
        rb"array_api|parametrize_with_checks", collection_path.read_bytes()
    ):
        return True
    return None
