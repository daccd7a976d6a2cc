"""Every example runs: the ```python blocks of the README and the manual, and the doctests."""

import doctest
import importlib
import pkgutil
import re
import textwrap
from pathlib import Path

import matplotlib as mpl
import pytest

import rselect as rs

mpl.use("Agg")

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
MODULES = ["rselect", *(m.name for m in pkgutil.walk_packages(rs.__path__, "rselect."))]
BLOCK = re.compile(
    r"^ *```python\n(.*?)^ *```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE
)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    from matplotlib import pyplot

    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_page_runs_and_prints_what_it_shows(page, capsys):
    """A ```text block straight after a ```python one is its output; ... stands for anything."""
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        above = "\n" * text.count("\n", 0, block.start(1))  # so that errors give the page's line
        exec(compile(above + textwrap.dedent(block[1]), str(page), "exec"), namespace)
        printed, shown = capsys.readouterr().out, block[2]
        if shown and printed:
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert doctest.OutputChecker().check_output(shown, printed, flags), printed


def test_every_doctest_passes(capsys):
    from matplotlib import pyplot

    failed = attempted = 0
    for name in MODULES:
        outcome = doctest.testmod(importlib.import_module(name), verbose=False)
        failed, attempted = failed + outcome.failed, attempted + outcome.attempted
        pyplot.close("all")
    assert failed == 0, capsys.readouterr().out
    assert attempted > len(rs.__all__)


@pytest.mark.parametrize("name", rs.__all__)
def test_every_public_name_is_in_the_reference(name):
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert re.search(rf"^::: rselect\.{name}\b", reference, re.MULTILINE)
