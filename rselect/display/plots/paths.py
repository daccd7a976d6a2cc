"""Plots along a path: coefficients, criteria and cross-validated scores."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import SymmetricalLogLocator

from rselect.display.plots.horizontal import Horizontal
from rselect.display.plots.line_ends import label_line_ends
from rselect.display.plots.style import (
    BLUE,
    FAINT,
    GREY,
    MOST_VECTORS,
    RED,
    legend,
    line_style,
    sentence,
    short,
)
from rselect.errors import RselectError
from rselect.results.criteria import CRITERIA, best_row
from rselect.results.cross_validation import CrossValidation
from rselect.results.path import Path
from rselect.types import Floats, Ints

MOST_NAMED = 20
#: Past the named lines and this many grey ones, the rest are drawn as the band that they fill.
MOST_GREY = 300
MOST_KNOTS = 60
#: The columns that tell apart the curves of a path with more than one dimension.
BRANCHES = ("l1_ratio", "gamma")


def scaled_slopes(path: Path) -> tuple[Floats, str]:
    """The slopes on the scale that the method works on, a class after another, and a label."""
    coefficients = path.candidates.coefficients
    scale = getattr(path.candidates, "scale", None)
    scale = np.ones(path.design.p) if scale is None else scale
    slopes = np.moveaxis(coefficients.slopes, 1, -1) * scale[coefficients.columns]
    label = "Coefficient" if (scale == 1).all() else "Standardized coefficient"
    return slopes.reshape(len(path), -1), label


def positions(path: Path) -> pd.DataFrame:
    """The path's table, with every measure of progress that a horizontal axis can show."""
    norm = np.abs(scaled_slopes(path)[0]).sum(axis=1)
    extra = {"norm": norm, "fraction": norm / (norm[-1] or 1), "step": np.arange(len(path))}
    return path.table.assign(**extra)


def branches(table: pd.DataFrame) -> Iterator[tuple[str, Ints]]:
    """The rows of each curve, and its name; one nameless curve for most paths."""
    keys = [key for key in BRANCHES if key in table and table[key].nunique() > 1]
    if not keys:
        yield "", np.arange(len(table))
        return
    for values, part in table.reset_index(drop=True).groupby(keys, sort=False):
        name = ", ".join(f"{key} = {value:g}" for key, value in zip(keys, values, strict=True))
        yield name, part.index.to_numpy()


def coefficients(path: Path, x: str | None, ax: Axes, ratio: float | None = None) -> Horizontal:
    """A line for each column that ever enters, named at its end."""
    table, method = positions(path), path.candidates.call.name
    horizontal = Horizontal.of(table, x, method)
    curves = list(branches(table))
    name, rows = next((c for c in curves if c[0] == f"l1_ratio = {ratio or 0:g}"), curves[-1])
    if method == "subsets":
        rows = best_of_each_size(table)
    rows = rows[~np.isnan(horizontal.values[rows])]
    if len(rows) == 0:
        raise RselectError("A path with only λ = 0 has no place on a log scale.")
    slopes, label = scaled_slopes(path)
    along, slopes = horizontal.values[rows], slopes[rows]
    horizontal.apply(ax)
    ax.set_ylabel(label)
    ax.axhline(0, color=GREY, linewidth=0.6)
    if method == "lars" and len(rows) <= MOST_KNOTS:
        ax.vlines(along, 0, 1, FAINT, linewidth=0.6, transform=ax.get_xaxis_transform(), zorder=0)

    reach = np.abs(slopes).max(axis=0)
    order = np.argsort(-reach, kind="stable")[: np.count_nonzero(reach)]
    named = order[: MOST_NAMED if len(order) <= 5 * MOST_NAMED else MOST_NAMED // 2]
    _grey_lines(ax, along, slopes[:, order[len(named) :]])
    named = named[np.argsort(-slopes[-1, named], kind="stable")]  # neighbours differ in colour
    marker = "." if len(rows) <= MOST_KNOTS / 2 else ""
    styles = [line_style(k) for k in range(len(named))]
    for line, style in zip(_from_entry(slopes[:, named]).T, styles, strict=True):
        ax.plot(along, line, marker=marker, markersize=4, linewidth=1.3, **style)
    ends = np.column_stack([np.full(len(named), along[-1]), slopes[-1, named]])
    label_line_ends(ax, ends, _line_names(path, named), [style["color"] for style in styles])
    ax.update_datalim([(along[0], 0)])
    ax.margins(x=0.01)
    horizontal.show_sizes(ax, table["size"], rows)
    notes = [name] if name else []
    if len(named) < len(order):
        notes.append(f"The {len(named)} largest of {len(order):,} are named")
    if notes:
        ax.set_title("; ".join(notes), fontsize="medium")
    return horizontal


def _from_entry(slopes: Floats) -> Floats:
    """NaN until the model before each column enters, so that the axis stays clear."""
    entered = np.logical_or.accumulate(slopes != 0)
    return np.where(np.vstack([entered[1:], entered[-1:]]), slopes, np.nan)


def _line_names(path: Path, lines: Ints) -> list[str]:
    columns, names = path.candidates.coefficients.columns, path.design.schema.names
    if path.design.family.name != "multinomial":
        return [names[column] for column in columns[lines]]
    levels = path.design.levels or ()
    places = (divmod(line, len(columns)) for line in lines)
    return [f"{short(names[columns[j]], 18)}: {short(levels[k], 18)}" for k, j in places]


def _grey_lines(ax: Axes, along: Floats, slopes: Floats) -> None:
    drawn, rest = slopes[:, :MOST_GREY], slopes[:, MOST_GREY:]
    lines = [np.column_stack([along, line]) for line in drawn.T]
    if lines:
        ax.add_collection(LineCollection(lines, colors=FAINT, linewidths=0.6, zorder=1))
    if rest.size:
        ax.fill_between(along, rest.min(axis=1), rest.max(axis=1), color=FAINT, linewidth=0)


def best_of_each_size(table: pd.DataFrame) -> Ints:
    """The rows of a table of subsets that have the least deviance for their size."""
    return table.groupby("size")["deviance"].idxmin().to_numpy()


def score_of(path: Path, name: str) -> tuple[Floats, str]:
    """Each candidate's criterion, deviance or share explained, and what to call it."""
    if name in CRITERIA:
        return path.criterion(name).to_numpy(), sentence(CRITERIA[name].label)
    gaussian = path.design.family.name == "gaussian"
    labels = ("RSS", "R-squared") if gaussian else ("Deviance", "Share of deviance explained")
    return path.table[name].to_numpy(), labels[name == "dev_ratio"]


def score(name: str, path: Path, x: str | None, ax: Axes) -> None:
    """A criterion along the path, with its choice marked."""
    values, label = score_of(path, name)
    table, method = positions(path), path.candidates.call.name
    horizontal = Horizontal.of(table, "step" if x is None and method == "lars" else x, method)
    along, curves = horizontal.values, list(branches(table))
    horizontal.apply(ax)
    ax.set_ylabel(label)
    if method == "subsets" and table["size"].duplicated().any():
        curves = [("Best of each size", best_of_each_size(table))]
        dots: dict[str, Any] = {"alpha": 0.5, "rasterized": len(table) > MOST_VECTORS}
        ax.scatter(along, values, 9, GREY, linewidths=0, label=f"{len(table):,} models", **dots)
    for k, (curve, rows) in enumerate(curves):
        ax.plot(along[rows], values[rows], marker=".", markersize=5, label=curve, **line_style(k))
    if name == "cp" and method == "subsets":
        rows = curves[0][1]
        ax.plot(
            along[rows], table["df"][rows], color=GREY, linestyle=":", label="Cp = coefficients"
        )
    if name == "cp" and np.nanmax(values) > 50 * max(np.nanmin(values), 1):
        # Or the null model would flatten all the others.
        linear = 1 if np.nanmin(values) >= 1 else 10
        ax.set_yscale("symlog", linthresh=linear)
        ax.yaxis.set_major_locator(SymmetricalLogLocator(None, (1, 2, 5), linear, 10))
        ax.yaxis.set_major_formatter("{x:,.10g}")
    if name in CRITERIA:
        best = best_row(values, table["df"].to_numpy(), CRITERIA[name].larger_is_better)
        words = f"Best: {values[best]:.5g}, at size {table['size'][best]:,}"
        ax.plot(along[best], values[best], "o", color=RED, fillstyle="none", ms=10, label=words)
    if name in CRITERIA or curves[0][0]:
        legend(ax)
    if len(curves) == 1:
        horizontal.show_sizes(ax, table["size"], curves[0][1])


def cv_curve(cv: CrossValidation, x: str | None, ax: Axes) -> None:
    """The score with bars of one standard error, and what both rules choose."""
    table, best = cv.table, cv.chosen_row("min")
    horizontal = Horizontal.of(table, x, cv.path.candidates.call.name)
    along, curves = horizontal.values, list(branches(table))
    horizontal.apply(ax)
    ax.set_ylabel(f"Cross-validated {cv.label}")
    for k, (name, rows) in enumerate(curves):
        style = line_style(k) | ({"linewidth": 1.3} if name else {"linewidth": 0.8, "marker": "."})
        ax.plot(along[rows], cv.mean[rows], label=name if len(curves) <= 12 else "", **style)
        if best in rows:
            bars: dict[str, Any] = {"ecolor": FAINT, "elinewidth": 1, "capsize": 1.5, "zorder": 1}
            ax.errorbar(along[rows], cv.mean[rows], cv.se[rows], fmt="none", **bars)
            horizontal.show_sizes(ax, table["size"], rows)
    _mark_choices(cv, horizontal, ax)


def cv_coefficients(cv: CrossValidation, x: str | None, ax: Axes) -> None:
    """The coefficient paths, with what both rules choose."""
    horizontal = Horizontal.of(cv.table, x, cv.path.candidates.call.name)
    ratio = cv.table["l1_ratio"][cv.chosen_row("min")] if "l1_ratio" in cv.table else None
    coefficients(cv.path, horizontal.name, ax, ratio)
    _mark_choices(cv, horizontal, ax)


def _mark_choices(cv: CrossValidation, horizontal: Horizontal, ax: Axes) -> None:
    for rule, colour, dashes in (("min", RED, "--"), ("1se", BLUE, ":")):
        row = cv.table.iloc[cv.chosen_row(rule)]
        words = [f"λ = {row['lam']:.3g}"] if "lam" in row else []
        words += [f"{key} = {row[key]:.3g}" for key in ("fraction", *BRANCHES) if key in row]
        label = f"{rule}: " + ", ".join([*words, f"size {int(row['size']):,}"])
        place = horizontal.values[cv.chosen_row(rule)]
        ax.axvline(place, color=colour, linestyle=dashes, linewidth=1.2, label=label)
    legend(ax)
