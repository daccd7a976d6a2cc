"""Exhaustive search in a binomial or Poisson model: branch and bound on the deviance.

The tree is that of ``csrc/drop_tree.pyx``, over units. Dropping a unit never lowers the deviance,
so a bound on one model's holds for all the models inside it, and most are cut without a fit.

Source: Lawless and Singhal (1978), Efficient screening of nonnormal regression models.
"""

import numpy as np

from rselect.design.design import Design
from rselect.inference.glm import GlmSolution, fit_glm
from rselect.inference.least_squares import least_squares
from rselect.methods.search.glm_walker import lower_bounds
from rselect.methods.search.progress import Progress
from rselect.methods.search.units import Units
from rselect.methods.subsets.gaussian import count_subsets
from rselect.methods.subsets.records import Record
from rselect.results.coefficients import Coefficients
from rselect.types import Bools


def is_shallow(design: Design, units: Units, max_size: int) -> bool:
    """Whether to build every model up from the smallest, rather than prune down from the full."""
    count = count_subsets(units.widths[~units.kept], max_size)
    return design.p + design.intercept >= design.n or (count <= design.p**2 and max_size < design.p)


def search(design: Design, units: Units, record: Record, progress: Progress) -> None:
    """Offer the record every model that can matter to it."""
    tree = _Tree(design, units, record, progress)
    if is_shallow(design, units, record.max_size):
        tree.grow(units.kept, 0, None)
    else:
        tree.prune(np.ones(len(units), dtype=bool), units.kept, None)


class _Tree:
    def __init__(self, design: Design, units: Units, record: Record, progress: Progress) -> None:
        self.design, self.units, self.record, self.progress = design, units, record, progress
        self.full_rank = design.p < design.n and self._rank(np.ones(len(units), bool)) == design.p

    def _rank(self, model: Bools) -> int:
        return len(least_squares(self.design, self.units.columns(model)).independent)

    def size(self, model: Bools) -> int:
        return int(self.units.widths @ model) if self.full_rank else self._rank(model)

    def fit(self, model: Bools, start: Coefficients | None) -> GlmSolution:
        self.progress()
        solution = fit_glm(self.design, self.units.columns(model), start).checked()
        self.record.offer(model, len(solution.independent), solution.deviance)
        return solution

    def grow(self, model: Bools, first: int, start: Coefficients | None) -> None:
        """Fit a model, and each that adds units from ``first`` on."""
        start = self.fit(model, start).coefficients
        if self.size(model) == self.record.max_size:
            return
        addable = self.units.addable(model)
        for unit in addable[addable >= first]:
            larger = model | self.units.with_margins(unit)
            if self.size(larger) <= self.record.max_size:
                self.grow(larger, unit + 1, start)

    def prune(self, model: Bools, fixed: Bools, start: Coefficients | None) -> None:
        """Fit a model, and search those inside it that hold the fixed units."""
        units, solution = self.units, self.fit(model, start)
        free = np.flatnonzero(model & ~fixed)
        if len(free) == 0:
            return
        bounds = lower_bounds(self.design, units, model, solution, free)
        start, children = solution.coefficients, []
        del solution  # it holds rows
        for place in np.argsort(-bounds, kind="stable"):
            unit = free[place]
            if not fixed[unit]:
                children.append((model & ~units.with_needers(unit), fixed, bounds[place]))
                fixed = fixed | units.with_margins(unit)
        for smaller, held, bound in reversed(children):
            if bound < self.record.limits[self.size(held) : self.size(smaller) + 1].max():
                self.prune(smaller, held, start)
