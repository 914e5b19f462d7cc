"""The documentation's examples run, its links lead somewhere, and its reference is current."""

import pkgutil
import re
import runpy
from pathlib import Path

import pytest

import arrayapi_gpu as xp
from docs import make_api

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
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


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def links(page):
    for path, anchor in re.findall(
        r"\]\(([\w./-]*)(?:#([\w-]+))?\)", re.sub("`.*?`", "", prose(page))
    ):
        yield (page.parent / path).resolve() if path else page, anchor


def test_links_lead_somewhere():
    broken = [
        (page.name, target.name, anchor)
        for page in [*PAGES, ROOT / "CHANGELOG.md"]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in PAGES[1:]} <= {target for target, _ in links(PAGES[0])}


def check_reference(module):
    sections = make_api.PAGE.read_text("utf-8").split("\n## ")
    is_current = make_api.section(module).removeprefix("## ") in sections
    assert is_current, "docs/api.md is out of date; run python docs/make_api.py"


@pytest.mark.parametrize("module", [name for name in make_api.MODULES if "dask" not in name])
def test_the_reference_is_current(module):
    check_reference(module)


def test_the_reference_has_every_module():
    public = {each.name for each in pkgutil.iter_modules(xp.__path__) if each.name[0] != "_"}
    assert public == {name.split(".")[1] for name in make_api.MODULES if "." in name}
