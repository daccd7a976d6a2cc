"""Modules import each other one way, as docs/layout.md describes."""

import ast
import graphlib
from pathlib import Path

import rselect as rs

ROOT = Path(rs.__file__).parent
#: These load Dask, matplotlib or formulaic, or read finished results, so are imported on use.
ON_USE = (
    "rselect.dask",
    "rselect.display.plots",
    "rselect.display.r_code",
    "rselect.formula.products",
)
TREES = {
    ".".join(("rselect", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(
        ".__init__"
    ): ast.parse(path.read_text(encoding="utf-8"))
    for path in ROOT.rglob("*.py")
}


def imported(statements):
    """The modules of ours that these statements name."""
    for node in statements:
        if isinstance(node, ast.ImportFrom) and node.module in TREES:
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in TREES else node.module


def test_no_modules_import_each_other():
    graph = {name: set(imported(tree.body)) for name, tree in TREES.items()}
    graphlib.TopologicalSorter(graph).prepare()


def test_no_function_hides_a_cycle():
    hidden = [
        (name, module)
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef)
        for module in imported(ast.walk(node))
        if not module.startswith(ON_USE)
    ]
    assert not hidden
