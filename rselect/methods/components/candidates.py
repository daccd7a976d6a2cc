"""The regression on each number of components, as a Path's candidates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.display.summary import Block, Note, Table
from rselect.errors import listing
from rselect.methods.components.directions import (
    Columns,
    Components,
    partial_least_squares,
    principal_components,
)
from rselect.options import whole
from rselect.results.call import Call
from rselect.results.candidates import Candidates
from rselect.results.coefficients import Coefficients
from rselect.results.shrunken import ShrunkenFit
from rselect.types import Floats, Ints

#: Each method's title, what its components maximise, and how it finds them.
METHODS = {
    "pcr": ("Principal components regression", "variance", principal_components),
    "pls": ("Partial least squares", "covariance with the response", partial_least_squares),
}

MOST_PRINTED = 40


class ComponentFit(ShrunkenFit):
    """A PCR or PLS model, with ``n_components`` components."""

    n_components: int


class ComponentCandidates(Candidates):
    """The regressions on 0, 1, 2, ... components."""

    positions = ("size", "step")

    def __init__(self, design: Design, call: Call, count: int | None = None) -> None:
        """With ``count``, there are that many components even if the last ones add nothing."""
        self.design, self.call = design, call
        self.title, _, find = METHODS[call.name]
        columns = Columns(design, call.options["standardize"])
        self.scaling, self.usable = columns.scaling, columns.usable
        #: What each column was divided by.
        self.scale = columns.scale

        limit = call.options["max_size"] if count is None else count
        most = min(design.n - design.intercept, len(self.usable))
        most = most if limit is None else min(most, limit)
        if most:
            found = find(columns, most)
        else:
            none = np.empty(0)
            found = Components(np.empty((0, len(self.usable))), none, none, design.null_deviance)
        #: How many components change the model. PLS can reach least squares before the last.
        self.n_found = len(found.effects)
        if count is None:
            count = most if call.name == "pls" else self.n_found

        # Scores are orthonormal, so each component adds its own slopes and explains its own share.
        moves = found.directions * found.effects[:, None] / self.scale[self.usable]
        slopes = np.zeros((count + 1, len(self.usable)))
        np.cumsum(moves, axis=0, out=slopes[1 : self.n_found + 1])
        slopes[self.n_found + 1 :] = slopes[self.n_found]
        self._coefficients = self.scaling.coefficients(self.usable, slopes)

        # The RSS is summed back from the last model, so that a small one loses no digits.
        self._rss = np.full(count + 1, found.rss)
        self._rss[: self.n_found] += np.cumsum(found.effects[::-1] ** 2)[::-1]
        self.x_ratio = np.append(0.0, np.full(count, np.nan))
        self.x_ratio[1 : self.n_found + 1] = np.cumsum(found.spread) / (columns.length**2).sum()

    @property
    def coefficients(self) -> Coefficients:
        """The coefficients with each number of components."""
        return self._coefficients

    @property
    def deviance(self) -> Floats:
        """The RSS with each number of components."""
        return self._rss

    @property
    def size(self) -> Ints:
        """The numbers of components."""
        return np.arange(len(self._rss))

    @property
    def df(self) -> np.ndarray:
        """The components and the intercept."""
        return self.size + self.design.intercept

    @property
    def can_interpolate(self) -> bool:
        """Whether the last candidate fits every row."""
        return bool(self.df[-1] >= self.design.n)

    @property
    def skipped(self) -> str:
        """The constant columns, in words; empty if there are none."""
        constant = np.flatnonzero(self.scaling.length == 0).tolist()
        names = [self.design.schema.names[j] for j in constant]
        return f"{listing(names, 10)} (constant)" if names else ""

    def trailing_columns(self) -> Mapping[str, Any]:
        """The share of the columns' variance that the components explain."""
        return {"x_ratio": self.x_ratio}

    def facts(self) -> list[tuple[str, str]]:
        """The objective, and any columns skipped."""
        columns = "standardized" if self.call.options["standardize"] else "unscaled"
        goal = METHODS[self.call.name][1]
        facts = [("Objective", f"RSS, on the components of {columns} columns with most {goal}")]
        return [*facts, ("Skipped", self.skipped)] if self.skipped else facts

    def blocks(self) -> list[Block]:
        """The percentages of variance explained."""
        explained = np.maximum(1 - self._rss / self._rss[0], 0)
        frame = pd.DataFrame({"size": self.size, "x": 100 * self.x_ratio, "y": 100 * explained})
        table = Table(
            frame.iloc[1:] if len(frame) > 1 else frame,
            "% variance explained",
            {"size": "Components", "x": "X", "y": self.design.response},
            show_index=False,
            most_rows=MOST_PRINTED,
            decimals={"x": 2, "y": 2},
        )
        if self.n_found == len(frame) - 1:
            return [table]
        return [table, Note(f"Least squares is reached at size {self.n_found}; more add nothing.")]

    def fit(self, row: int) -> ShrunkenFit:
        """The model with ``row`` components."""
        fit = ComponentFit(
            self.design,
            self.call,
            self.coefficients.take([row]),
            self._rss[row],
            self.df[row],
            title=self.title,
            deviation=self.scaling.deviation,
            facts=[*self.facts(), ("Components", str(row))],
        )
        fit.position, fit.n_components = ("size", row), row
        return fit

    def at(self, name: str, value: Any) -> ShrunkenFit:
        """The model with a number of components."""
        return self.fit(whole(name, value, 0, len(self._rss) - 1))

    def refit(self, train: Design) -> Coefficients:
        """Scale and find the components again."""
        return ComponentCandidates(train, self.call, len(self._rss) - 1).coefficients
