"""Plots of whole procedures: their scores, their choices, and their bias and variance."""

import numpy as np
from matplotlib.axes import Axes

from rselect.display.plots.horizontal import Horizontal
from rselect.display.plots.style import (
    BLUE,
    DASHES,
    FAINT,
    GREEN,
    GREY,
    RED,
    label_axes,
    legend,
    line_style,
    name_rows,
    refuse_x,
    sentence,
    short,
)
from rselect.procedures.bias_variance import PARTS, BiasVariance
from rselect.procedures.comparison import Comparison
from rselect.procedures.stability import Stability

MOST_TERMS = 25
PART_COLOURS = {"squared_bias": RED, "variance": BLUE, "noise": GREY, "mse": GREEN}


def scores(comparison: Comparison, x: str | None, ax: Axes) -> None:
    """Each procedure's score, with a bar of one standard error."""
    refuse_x(x)
    _intervals(comparison, "mean", "se", ax)
    label_axes(ax, f"{sentence(comparison.label)}, ± 1 SE")


def differences(comparison: Comparison, x: str | None, ax: Axes) -> None:
    """Each procedure's difference from the best, with a bar of one paired standard error."""
    refuse_x(x)
    _intervals(comparison, "difference", "difference_se", ax)
    label_axes(ax, f"{sentence(comparison.label)} less the best's, ± 1 paired SE")


def _intervals(comparison: Comparison, value: str, error: str, ax: Axes) -> None:
    table = comparison.table
    best = table[value].iloc[list(comparison.fits).index(comparison.best)]
    ax.axvline(best, color=GREY, linestyle=":", linewidth=1)
    ax.errorbar(table[value], range(len(table)), xerr=table[error], fmt="o", color=BLUE, capsize=3)
    name_rows(ax, table.index)
    ax.locator_params(axis="x", nbins=5)
    right = ax.secondary_yaxis("right")
    right.set_yticks(range(len(table)), [f"{round(size, 1):,g}" for size in table["size"]])
    right.tick_params(labelsize="small", colors=GREY)
    right.set_ylabel("Columns in the model", fontsize="small", color=GREY)


def frequencies(stability: Stability, x: str | None, ax: Axes) -> None:
    """How often each term was chosen."""
    refuse_x(x)
    table = stability.table.head(MOST_TERMS)
    groups = ((True, BLUE, "Chosen on all rows"), (False, FAINT, "Not chosen on all rows"))
    for selected, colour, label in groups:
        rows = np.flatnonzero(table["selected"] == selected)
        if len(rows):
            ax.barh(rows, table["frequency"].iloc[rows], 0.7, color=colour, label=label)
    name_rows(ax, table.index)
    ax.set_xlim(0, 1)
    if len(table):
        legend(ax, loc="lower right")
    title = f"The {len(table)} most often chosen of {len(stability.table):,} terms"
    label = f"Share of {len(stability.choices):,} resamples in which it is chosen"
    label_axes(ax, label, title=title if len(table) < len(stability.table) else "")


def parts(result: BiasVariance, x: str | None, ax: Axes) -> None:
    """Each procedure's error as a bar in three parts; a path's, at its best position."""
    refuse_x(x)
    table, left = result.best, np.zeros(len(result.curves))
    for part, colour in (("noise", FAINT), ("squared_bias", RED), ("variance", BLUE)):
        ax.barh(range(len(table)), table[part], 0.6, left, color=colour, label=PARTS[part])
        left = left + table[part].to_numpy()
    name_rows(ax, table.index)
    ax.locator_params(axis="x", nbins=5)
    legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    label_axes(ax, "Mean squared prediction error")


def curves(result: BiasVariance, x: str | None, ax: Axes) -> None:
    """The parts along every path that has the axis ``x``, and a single model's error as a level."""
    paths = {name: curve for name, curve in result.curves.items() if len(curve) > 1}
    axis = Horizontal.of(result.table if x else next(iter(paths.values())), x).name
    paths = {name: c for name, c in paths.items() if axis.replace("log_lambda", "lam") in c}
    lines, names = [], []
    for k, (name, curve) in enumerate(paths.items()):
        horizontal = Horizontal.of(curve, axis)
        horizontal.apply(ax)
        for part, dashes in (("mse", DASHES[0]), ("squared_bias", "--"), ("variance", "-.")):
            colour = PART_COLOURS[part] if len(paths) == 1 else line_style(k)["color"]
            lines += ax.plot(horizontal.values, curve[part], color=colour, linestyle=dashes)
            names.append(f"{short(name)}: {PARTS[part]}")
        best = curve["mse"].argmin()
        ax.plot(horizontal.values[best], curve["mse"].min(), "o", color=lines[-3].get_color())
    levels = [(name, c["mse"].item()) for name, c in result.curves.items() if len(c) == 1]
    for k, (name, level) in enumerate(levels, max(len(paths), 3)):
        lines.append(ax.axhline(level, linewidth=1, **line_style(k)))
        names.append(f"{short(name)}: MSPE")
    lines.append(ax.axhline(curve["noise"].iloc[0], color=GREY, linestyle=":", linewidth=1))
    legend(ax, lines, [*names, "Noise"])
    ax.set_ylabel("Mean squared prediction error, and its parts")
    ax.set_ylim(bottom=0)
