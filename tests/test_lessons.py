"""The lesson on salaries gets R's results from R's seeds: see reference/lessons.R."""

import json
import re
from pathlib import Path

import matplotlib as mpl
import pytest

HERE = Path(__file__).parent


def test_the_salary_lesson_reproduces_r():
    from matplotlib import pyplot

    mpl.use("Agg")
    page = (HERE.parent / "docs" / "lessons" / "salaries.md").read_text(encoding="utf-8")
    lesson, r = {}, json.loads((HERE / "reference" / "lessons.json").read_text())
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), lesson)
    pyplot.close("all")
    assert lesson["sizes"] == r["sizes"]
    assert lesson["validation"][1:].tolist() == pytest.approx(r["validation"])
    for name in ("ridge", "lasso"):
        assert lesson[name].lam == pytest.approx(r[name]["lambda"])
    for name in ("pcr", "pls"):
        assert lesson[name].position == ("size", r[name]["size"])
    errors = lesson["comparison"].table["mean"].rename(str.lower).rename({"least squares": "lm"})
    for name in ("lm", "ridge", "lasso", "pcr", "pls"):
        assert errors[name] == pytest.approx(r[name]["mse"])
