"""Plots of searches: leaps's grid of subsets, and the trace of a stepwise search."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from rselect.display.numbers import format_numbers
from rselect.display.plots.paths import score_of
from rselect.display.plots.style import (
    BLUE,
    GREY,
    LITERAL,
    RED,
    label_axes,
    legend,
    name_rows,
    sentence,
    short,
)
from rselect.errors import RselectError
from rselect.methods.subsets.candidates import SubsetCandidates
from rselect.options import choice
from rselect.results.criteria import CRITERIA
from rselect.results.path import Path
from rselect.results.unpenalized import UnpenalizedFit

MOST_MODELS = 25
MOST_COLUMNS = 45
MOST_STEPS = 35


def usual_score(path: Path) -> str:
    """Cp, or BIC in a GLM; the deviance if the data leaves them undefined."""
    name = "cp" if path.design.family.name == "gaussian" else "bic"
    try:
        path.criterion(name)
    except RselectError:
        return "deviance"
    return name


def grid(path: Path, x: str | None, ax: Axes) -> None:
    """Which columns each model has, with the best by the criterion ``x`` on top."""
    name = usual_score(path) if x is None else choice("x", x, [*CRITERIA, "deviance", "dev_ratio"])
    values, label = score_of(path, name)
    larger_is_better = CRITERIA[name].larger_is_better if name in CRITERIA else name == "dev_ratio"
    rows = np.argsort(-values if larger_is_better else values, kind="stable")[:MOST_MODELS]
    assert isinstance(path.candidates, SubsetCandidates)
    included = np.zeros((len(rows), path.design.p), dtype=bool)
    for place, row in enumerate(rows):
        included[place, path.candidates.columns(row)] = True
    columns = np.sort(np.argsort(-included.sum(axis=0), kind="stable")[:MOST_COLUMNS])
    rank = np.linspace(0, 1, len(rows))[:, None]
    ax.pcolormesh(
        np.arange(len(columns) + 1) - 0.5,
        np.arange(len(rows) + 1) - 0.5,
        np.where(included[:, columns], rank, np.nan),
        cmap=LinearSegmentedColormap.from_list("rank", ["#00334F", BLUE, "#A9D6F0"]),
        vmin=0,
        vmax=1,
        edgecolors="white",
        linewidth=0.5,
    )
    name_rows(ax, format_numbers(values[rows].tolist()))
    _name_columns(ax, [path.design.schema.names[j] for j in columns])
    notes = []
    if len(rows) < len(path):
        notes.append(f"The best {len(rows)} of {len(path):,} models")
    if len(columns) < path.design.p:
        notes.append(f"{len(columns)} of {path.design.p:,} columns")
    label_axes(ax, "", label, "; ".join(notes))


def steps(fit: UnpenalizedFit, x: str | None, ax: Axes) -> None:
    """The criterion after each step, or the column ``x`` of ``steps``."""
    table = fit.steps
    numeric = [name for name in table.columns if table[name].dtype.kind == "f"]
    if x is None:
        by = fit.call.options["by"]
        x = "p_value" if by == "pvalue" else by
    values = table[choice("x", x, numeric)].to_numpy()
    places, signs = np.arange(len(table)), table["action"].fillna("").str[:1].to_numpy()
    ax.plot(places, values, color=BLUE, linewidth=1, marker="o", markevery=[0])
    for sign, marker, colour, label in (("+", "^", BLUE, "Added"), ("-", "v", RED, "Removed")):
        if (signs == sign).any():
            ax.plot(places[signs == sign], values[signs == sign], marker, color=colour, label=label)
    if x == "p_value" and (values > 0).any():
        ax.set_yscale("log", nonpositive="mask")
        level = fit.call.options["enter"]
        ax.axhline(level, color=GREY, linestyle=":", linewidth=1, label=f"p = {level:g}")
    if len(table) > 1:
        legend(ax)
    if len(table) <= MOST_STEPS:
        _name_columns(ax, ["start", *table["action"][1:]])
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    label = sentence(CRITERIA[x].label) if x in CRITERIA else x.replace("p_value", "p-value")
    label_axes(ax, "Step", label)


def _name_columns(ax: Axes, names: list[str]) -> None:
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    turn = slant if len(names) <= 24 else {"rotation": 90}
    labels = [short(name, 22) for name in names]
    ax.set_xticks(range(len(names)), labels, fontsize="small", **turn, **LITERAL)
