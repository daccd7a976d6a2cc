"""The horizontal axis of a path. Whatever it measures, models grow from left to right."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from rselect.display.plots.style import GREY
from rselect.options import choice
from rselect.types import Floats, Ints

LABELS = {
    "lam": "λ",
    "log_lambda": "log λ",
    "fraction": "L1 norm, as a fraction of the last",
    "norm": "L1 norm of the scaled coefficients",
    "df": "Degrees of freedom",
    "step": "Step",
    "size": "Size",
    "dev_ratio": "Share of deviance explained",
}
SIZES = {"pcr": "Components", "pls": "Components", "subsets": "Columns"}
SYNONYMS = {"lambda": "lam", "dev": "dev_ratio"}
MOST_SIZES = 10


@dataclass(frozen=True)
class Horizontal:
    """One way to measure how far along its path each model is."""

    name: str
    #: NaN for a model that has no place on it: one with no penalty, on a log scale.
    values: Floats
    label: str
    log: bool

    @classmethod
    def of(cls, table: pd.DataFrame, x: str | None, method: str = "") -> "Horizontal":
        """The axis called ``x`` among a table's columns; by default, the usual for the method."""
        known = [name for name in LABELS if name.replace("log_lambda", "lam") in table]
        if x is None:
            usual = ["fraction"] if method == "lars" else ["lam", "size", "fraction"]
            x = next(name for name in usual if name in known)
        name = choice("x", SYNONYMS.get(x, x) if isinstance(x, str) else x, known)
        values = table[name.replace("log_lambda", "lam")].to_numpy(float)
        log = name == "lam" and method != "lars" and bool(values.any())
        if log or name == "log_lambda":
            values = np.where(values > 0, values, np.nan)
        label = SIZES.get(method, "Size") if name == "size" else LABELS[name]
        return cls(name, np.log(values) if name == "log_lambda" else values, label, log)

    def apply(self, ax: Axes) -> None:
        """Set the scale, direction and label."""
        ax.set_xlabel(self.label)
        if self.log:
            ax.set_xscale("log")
        if self.name in ("lam", "log_lambda"):
            ax.xaxis.set_inverted(True)
        elif np.array_equal(self.values, self.values.round()) and np.ptp(self.values) > 1:
            ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))

    def show_sizes(self, ax: Axes, sizes: ArrayLike, rows: Ints) -> None:
        """Write the size of some models along the top, where there is room."""
        values, sizes = self.values[rows], np.asarray(sizes)[rows]
        placed = ~np.isnan(values)
        values, sizes = values[placed], sizes[placed]
        if self.name == "size" or len(np.unique(sizes)) < 2 or np.ptp(values) == 0:
            return
        along = np.log(values) if self.log else values
        along = (along - along.min()) / np.ptp(along)
        shown: list[int] = []
        for row in np.argsort(along, kind="stable")[:: -1 if ax.xaxis.get_inverted() else 1]:
            if not shown or abs(along[row] - along[shown[-1]]) >= 1 / (MOST_SIZES + 2):
                shown.append(row)
        top = ax.secondary_xaxis("top")
        top.set_xticks(values[shown], [f"{size:,}" for size in sizes[shown]])
        top.minorticks_off()
        top.tick_params(labelsize="small", colors=GREY)
        top.set_xlabel("Columns in the model", fontsize="small", color=GREY)
