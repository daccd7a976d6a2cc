"""Redraw the manual's figures, with ``python docs/figures.py``.

Each image in a page shows the figure that the page's own code drew last before it.
"""

import contextlib
import re
from pathlib import Path

import matplotlib as mpl
from matplotlib import pyplot
from PIL import Image

DOCS = Path(__file__).parent
CODE_OR_IMAGE = re.compile(r"^```python\n(.*?)^```|^!\[[^\n]*\]\(([./]*figures/\S+)\)", re.M | re.S)


def redraw(page: Path) -> None:
    """Run a page's code, saving a figure wherever the page shows one."""
    found = CODE_OR_IMAGE.findall(page.read_text(encoding="utf-8"))
    if not any(image for _, image in found):
        return
    namespace: dict = {}
    for code, image in found:
        with contextlib.redirect_stdout(None):
            exec(code, namespace)
        if image and pyplot.get_fignums():
            pyplot.savefig(page.parent / image, dpi=100)
            Image.open(page.parent / image).convert("RGB").quantize(128).save(page.parent / image)
            pyplot.close("all")


if __name__ == "__main__":
    mpl.use("Agg")
    mpl.rcParams["figure.figsize"] = (6.4, 4.2)
    for page in sorted(DOCS.rglob("*.md")):
        redraw(page)
