"""The examples in the documentation that need optional packages run."""

import pytest

from tests.test_docs import NEEDING_EXTRAS, run_example


@pytest.mark.parametrize("name", NEEDING_EXTRAS)
def test_example(name, tmp_path):
    run_example(name, tmp_path)
