"""The knots of a LARS path, as a Path's candidates."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.display.summary import Block, Note, Table
from rselect.errors import RselectError, listing
from rselect.methods.lars.knots import find_knots
from rselect.methods.lars.positions import at_fractions, at_norms, between, first_reaching
from rselect.options import number, whole
from rselect.results.call import Call
from rselect.results.candidates import Candidates
from rselect.results.coefficients import Coefficients
from rselect.results.criteria import CRITERIA
from rselect.results.shrunken import ShrunkenFit
from rselect.types import Bools, Floats, Ints

#: Each method's title, and what it does.
DESCRIPTIONS = {
    "lasso": ("LARS lasso", "RSS / 2 + lambda * sum(|b|)"),
    "lar": ("Least angle regression", "RSS, keeping the active columns equally correlated"),
    "stagewise": ("Forward stagewise", "RSS, by vanishing steps on the most correlated column"),
    "stepwise": ("LARS stepwise", "RSS, adding the most correlated column and refitting"),
}

#: Where cross-validation compares the folds.
FRACTIONS = np.linspace(0, 1, 100)

MOST_PRINTED = 60


class LarsCandidates(Candidates):
    """The knots of a LARS path, and the straight lines between them."""

    positions = ("step", "lam", "fraction", "norm", "size")
    lars_folds = True

    def __init__(self, design: Design, call: Call) -> None:
        self.design, self.call, self.method = design, call, call.options["method"]
        self.title, self.objective = DESCRIPTIONS[self.method]
        self.knots = find_knots(design, **call.options)

    @property
    def scale(self) -> Floats:
        """What each column was divided by: slopes times this are the scaled coefficients."""
        return self.knots.scale

    @cached_property
    def norms(self) -> Floats:
        """The L1 norm of the scaled coefficients at each knot."""
        return np.abs(self.knots.betas).sum(axis=1)

    @cached_property
    def coefficients(self) -> Coefficients:
        """The coefficients at each knot."""
        return self.knots.coefficients(self.knots.betas)

    @property
    def deviance(self) -> Floats:
        """The RSS at each knot."""
        return self.knots.rss

    @cached_property
    def active(self) -> Bools:
        """Which of the path's columns move during the step that ends at each knot."""
        betas = self.knots.betas
        if self.method in ("lar", "stepwise"):
            return np.logical_or.accumulate(betas != 0)
        before = np.vstack([betas[:1], betas[:-1]])
        return betas != before if self.method == "stagewise" else (betas != 0) | (before != 0)

    @cached_property
    def df(self) -> Floats:
        """The active columns and the intercept."""
        return self.active.sum(axis=1) + self.design.intercept

    @cached_property
    def actions(self) -> list[str]:
        """The columns that enter or leave as each step starts."""
        names, active = self.design.schema.names, self.active
        moves: list[list[str]] = [[] for _ in active]
        for sign, changed in (("+", active[1:] > active[:-1]), ("-", active[1:] < active[:-1])):
            for step, column in zip(*np.nonzero(changed), strict=True):
                moves[step + 1].append(f"{sign} {names[self.knots.columns[column]]}")
        return [", ".join(move) for move in moves]

    @cached_property
    def cp(self) -> Floats:
        """Mallows's Cp at each knot; NaN if least squares leaves no error to estimate."""
        return self.criterion_or_nan(CRITERIA["cp"])

    @property
    def skipped(self) -> str:
        """The constant and collinear columns, in words; empty if there are none."""
        kinds = {
            "constant": np.flatnonzero(self.knots.scaling.length == 0),
            "collinear with other columns": self.knots.collinear,
        }
        return "; ".join(
            f"{listing([self.design.schema.names[j] for j in columns], 10)} ({kind})"
            for kind, columns in kinds.items()
            if len(columns)
        )

    def leading_columns(self) -> Mapping[str, Any]:
        """The step, its action and the lambda at its end."""
        steps = np.arange(len(self.deviance))
        return {"step": steps, "action": self.actions, "lam": self.knots.lambdas}

    def trailing_columns(self) -> Mapping[str, Any]:
        """Cp."""
        return {"cp": self.cp}

    def facts(self) -> list[tuple[str, str]]:
        """The objective, and any columns skipped."""
        columns = "unit-length" if self.call.options["standardize"] else "unscaled"
        facts = [("Objective", f"{self.objective}, on {columns} columns")]
        return [*facts, ("Skipped", self.skipped)] if self.skipped else facts

    def blocks(self) -> list[Block]:
        """Each step's action, Df, RSS and Cp."""
        frame = pd.DataFrame(
            {**self.leading_columns(), "Df": self.df, "RSS": self.deviance, "Cp": self.cp}
        )
        notes: list[Block] = []
        if np.isnan(self.cp).all():
            del frame["Cp"]
            notes.append(Note("Least squares fits exactly, so Cp needs sigma2=. Or use cv()."))
        if self.knots.lambdas[-1] > 0:
            notes.append(Note("The path was stopped by max_steps."))
        headings = {"step": "Step", "action": "Action", "lam": "Lambda"}
        return [Table(frame, headings=headings, show_index=False, most_rows=MOST_PRINTED), *notes]

    def fit(self, row: int) -> ShrunkenFit:
        """The model at a knot."""
        return self._fit(row, ("step", row))

    def at(self, name: str, value: Any) -> ShrunkenFit:
        """The model where the path first reaches a position."""
        lambdas, norms = self.knots.lambdas, self.norms
        if name == "step":
            step = number(name, value, 0, len(norms) - 1)
        elif name == "size":
            rows = np.flatnonzero(self.size == whole(name, value, 0, self.size.max()))
            if len(rows) == 0:
                raise RselectError(f"No knot has size {value}: columns that tie enter together.")
            step = rows[0]
        elif name == "lam":
            step = first_reaching(-lambdas, -number(name, value, low=lambdas[-1]))
        elif name == "fraction":
            step = at_fractions(self.knots.betas, number(name, value, 0, 1))
        else:
            bound = number(name, value, 0, np.inf if lambdas[-1] == 0 else norms.max())
            step = at_norms(self.knots.betas, bound)
        fit = self._fit(float(step), (name, value))
        if name == "lam":
            fit.lam = float(value)
        return fit

    def _fit(self, step: float, position: tuple[str, float]) -> ShrunkenFit:
        knots, start, end = self.knots, int(np.floor(step)), int(np.ceil(step))
        lam = float(between(knots.lambdas, step))
        # Along a step, the RSS is linear in the square of the active columns' gradient.
        left = end - step
        if self.method != "stepwise" and left:
            before, after = knots.lambdas[start], knots.lambdas[end]
            left *= (lam + after) / (before + after)
        else:
            left *= left
        fit = ShrunkenFit(
            self.design,
            self.call,
            knots.coefficients(between(knots.betas, np.array([step]))).take([0]),
            knots.rss[end] + left * (knots.rss[start] - knots.rss[end]),
            self.df[end],
            title=self.title,
            deviation=knots.scaling.deviation,
            lam=lam,
            facts=[*self.facts(), ("Step", f"{step:.6g} of {len(knots.rss) - 1:,}")],
        )
        fit.position = position
        return fit

    def cv_grid(self) -> Mapping[str, Any]:
        """100 fractions of the final L1 norm."""
        betas = between(self.knots.betas, at_fractions(self.knots.betas, FRACTIONS))
        return {"fraction": FRACTIONS.copy(), "size": np.count_nonzero(betas, axis=1)}

    def cv_order(self) -> Ints:
        """Fractions rise."""
        return np.arange(len(FRACTIONS))

    def refit(self, train: Design) -> Coefficients:
        """The fold's own path, at fractions of its own final norm."""
        knots = find_knots(train, **self.call.options)
        return knots.coefficients(between(knots.betas, at_fractions(knots.betas, FRACTIONS)))

    def cv_fit(self, point: int) -> ShrunkenFit:
        """The model at one of the fractions."""
        return self.at("fraction", float(FRACTIONS[point]))
