"""The examples in the documentation that need optional packages run."""

import platform
import subprocess
import sys

import pytest

from tests.test_docs import EXAMPLES, NEEDING_EXTRAS, check_reference


@pytest.mark.parametrize("name", NEEDING_EXTRAS)
def test_example(name, tmp_path):
    needs = EXAMPLES[name].splitlines()[0]
    if platform.machine() not in ("x86_64", "AMD64") and ("sycl" in needs or "dpnp" in needs):
        pytest.skip("Intel's packages exist only for x86-64")
    # In a process of its own, since some packages read their settings when they are imported.
    script = tmp_path / "example.py"
    script.write_text(EXAMPLES[name])
    subprocess.run([sys.executable, script], check=True)


def test_the_reference_for_dask_is_current():
    check_reference("arrayapi_gpu.dask")
