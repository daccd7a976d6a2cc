"""The subsets that a search found, as a Path's candidates."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.display.summary import Block, Note, Table
from rselect.errors import RselectError, listing
from rselect.inference.glm import fit_glm
from rselect.inference.least_squares import least_squares
from rselect.methods.search.progress import Progress
from rselect.methods.search.recoding import own_columns
from rselect.methods.search.units import Units
from rselect.methods.subsets import searching
from rselect.methods.subsets.records import BestOfEachSize, Subset
from rselect.options import whole
from rselect.results.call import Call
from rselect.results.candidates import Candidates
from rselect.results.coefficients import Coefficients
from rselect.results.criteria import criteria_for
from rselect.results.fit import Fit
from rselect.results.fitting import fit_columns
from rselect.types import Bools, Floats, Ints

TITLES = {"exhaustive": "Best subsets", "forward": "Forward", "backward": "Backward"}
TABULATED = ("cp", "adj_r2", "aic", "bic", "leaps_bic")
HEADINGS = {"cp": "Cp", "adj_r2": "Adj. R2", "aic": "AIC", "bic": "BIC"}
MOST_PRINTED = 60


class SubsetCandidates(Candidates):
    """Unpenalized models, by size and then by deviance."""

    positions = ("size", "step")

    def __init__(self, design: Design, call: Call, units: Units, max_size: int) -> None:
        self.design, self.call, self.units, self.max_size = design, call, units, max_size
        self.method: str = call.options["method"]
        self.title = TITLES[self.method]
        with Progress("models") as progress:
            found = self._search(design, call.options["n_best"], progress)
        self._deviance, self._size, self.models = map(np.array, zip(*found, strict=True))
        self._deviance[self._size == 0] = design.null_deviance
        #: The row of the best model of each size.
        self.leaders = np.unique(self._size, return_index=True)[1]

    def _search(self, design: Design, n_best: int | None, progress: Progress) -> list[Subset]:
        max_size = searching.largest_size(design, self.units, self.max_size)
        if self.method != "exhaustive":
            walk = searching.forward if self.method == "forward" else searching.backward
            return walk(design, self.units, max_size, progress)
        record = BestOfEachSize(design, max_size, n_best)
        searching.exhaustive(design, self.units, record, progress)
        return record.subsets

    def _solve(self, design: Design, models: Iterable[Bools]) -> Coefficients:
        solve = least_squares if design.family.name == "gaussian" else fit_glm
        parts = [solve(design, own_columns(model, self.units)).coefficients for model in models]
        return Coefficients.stack(parts)

    @cached_property
    def coefficients(self) -> Coefficients:
        """Every candidate's coefficients."""
        self.design.verify_on_reading()
        return self._solve(self.design, self.models)

    @property
    def deviance(self) -> Floats:
        """Every candidate's deviance."""
        return self._deviance

    @property
    def size(self) -> Ints:
        """Every candidate's columns that are not aliased."""
        return self._size

    @property
    def df(self) -> Floats:
        """Every candidate's coefficients, the intercept included."""
        return self._size + self.design.intercept

    @property
    def can_interpolate(self) -> bool:
        """Whether only the number of rows stopped the models from growing."""
        return super().can_interpolate and self.df.max() >= self.design.n - 1

    @property
    def included(self) -> pd.DataFrame:
        """Which candidate holds which term, or column."""
        return pd.DataFrame(self.models, columns=pd.Index(self.units.labels))

    def leave_one_out(self) -> Floats:
        """Every candidate's exact leave-one-out error."""
        fits = (least_squares(self.design, self.units.columns(model)) for model in self.models)
        return np.array([fit.leave_one_out(self.design) for fit in fits])

    def _criteria(self) -> dict[str, Floats]:
        """The usual criteria for the family."""
        suitable = criteria_for(self.design.family)
        return {
            name: self.criterion_or_nan(suitable[name]) for name in TABULATED if name in suitable
        }

    def trailing_columns(self) -> Mapping[str, Any]:
        """The criteria, and each candidate's terms."""
        labels = self.units.labels
        terms = [[labels[unit] for unit in model.nonzero()[0].tolist()] for model in self.models]
        return {**self._criteria(), "terms": terms}

    def facts(self) -> list[tuple[str, str]]:
        """What was searched."""
        measure = "RSS" if self.design.family.name == "gaussian" else "deviance"
        unit = self.call.options["unit"][:-1]
        searches = {
            "exhaustive": f"the least {measure} at each size, over all sets of {unit}s",
            "forward": f"add the most significant {unit} at each step",
            "backward": f"remove the least significant {unit} at each step",
        }
        kept = [self.units.labels[unit] for unit in np.flatnonzero(self.units.kept).tolist()]
        facts = [("Search", searches[self.method])]
        return [*facts, ("Kept", listing(kept, 20))] if kept else facts

    def blocks(self) -> list[Block]:
        """The criteria, beside a star for each unit that a model holds."""
        rows = slice(0, MOST_PRINTED) if len(self.leaders) == len(self.df) else self._best_rows()
        criteria = {
            name: values
            for name, values in self._criteria().items()
            if name in HEADINGS and not np.isnan(values[0])
        }
        measure = "RSS" if self.design.family.name == "gaussian" else "Deviance"
        every = pd.DataFrame({"size": self.size, "deviance": self.deviance, **criteria})
        numbers = every.iloc[rows]
        numbers.columns = pd.Index(["Size", measure, *(HEADINGS[name] for name in criteria)])
        shown = np.flatnonzero(self.models[rows].any(axis=0) | (len(self.units) <= MOST_PRINTED))
        stars = pd.DataFrame(
            np.where(self.models[rows][:, shown], "*", ""),
            index=numbers.index,
            columns=pd.Index([self.units.labels[unit] for unit in shown.tolist()]),
        )
        table = pd.concat([numbers, stars], axis=1)
        blocks: list[Block] = [Table(table, decimals={"Cp": 2, "Adj. R2": 4})]
        if len(numbers) < len(self.df):
            blocks.append(Note(f"{len(numbers)} of {len(self.df):,} models; all are in table."))
        return blocks

    def _best_rows(self) -> Ints:
        """As many of the best at each size as can be printed."""
        place = np.arange(len(self.size)) - np.searchsorted(self.size, self.size)
        return np.sort(np.argsort(place, kind="stable")[:MOST_PRINTED])

    def columns(self, row: int) -> Ints:
        """One candidate's columns."""
        return own_columns(self.models[row], self.units)

    def fit(self, row: int) -> Fit:
        """A new Fit for one candidate."""
        fit = fit_columns(self.design, self.call, self.columns(row))
        fit.position = ("size", int(self.size[row])) if row in self.leaders else ("step", int(row))
        return fit

    def at(self, name: str, value: Any) -> Fit:
        """The best model of a size, or the model in a row."""
        if name == "step":
            return self.fit(whole("step", value, 0, len(self.size) - 1))
        rows = np.flatnonzero(self.size == whole("size", value))
        if len(rows) == 0:
            sizes = listing(self.size[self.leaders].tolist(), 30)
            raise RselectError(f"No model on this path has {value} columns. Its sizes are {sizes}.")
        return self.fit(int(rows[0]))

    @property
    def refit_work(self) -> float:
        """Only a large exhaustive search spends its time outside Python, where threads help."""
        return 1e8 if self.method == "exhaustive" and self.design.p > 45 else 0.0

    def cv_grid(self) -> Mapping[str, Any]:
        """Folds are compared by size, since each finds its own best model of that size."""
        return {"size": self.size[self.leaders]}

    def refit(self, train: Design) -> Coefficients:
        """The search on a fold. For a size that it lacks, its next smaller model stands in."""
        found = self._search(train, 1, Progress("models", quiet=True))
        sizes = [subset.size for subset in found]
        rows = np.searchsorted(sizes, self.size[self.leaders], side="right") - 1
        return self._solve(train, [found[max(row, 0)].model for row in rows])

    def cv_fit(self, point: int) -> Fit:
        """The best model, on all rows, of one size."""
        return self.fit(int(self.leaders[point]))
