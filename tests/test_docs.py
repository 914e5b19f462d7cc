"""The examples in the documentation run."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}
NEEDING_EXTRAS = [name for name, code in EXAMPLES.items() if code.startswith("# Needs ")]


def run_example(name, folder):
    # From a file, since kernels are compiled from their source.
    script = folder / "example.py"
    script.write_text(EXAMPLES[name])
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name not in NEEDING_EXTRAS])
def test_example(name, tmp_path):
    run_example(name, tmp_path)
