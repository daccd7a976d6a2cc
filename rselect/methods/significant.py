"""Selection by testing every term in the full model, with an adjustment for their number."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.build import build_design
from rselect.display.numbers import format_p_value
from rselect.display.summary import Block, Facts, Table
from rselect.inference.significance import ADJUSTMENTS, adjusted
from rselect.methods.regression import full_fit
from rselect.methods.search.recoding import coded_for
from rselect.methods.search.rules import require_spare_rows
from rselect.methods.search.units import Units
from rselect.options import choice, choice_in_any_case, number, public
from rselect.results.call import Call
from rselect.results.fitting import fit_columns
from rselect.results.term_tests import coefficient_tests
from rselect.results.unpenalized import MOST_PRINTED, UnpenalizedFit

LABELS = {
    "bonferroni": "Bonferroni's adjustment",
    "holm": "Holm's adjustment",
    "bh": "Benjamini and Hochberg's adjustment",
    "none": "no adjustment",
}


@dataclass(frozen=True)
class TermTests:
    """The tests, and the level that they were held to."""

    tests: pd.DataFrame
    alpha: float
    adjust: str

    @property
    def threshold(self) -> float:
        """The level that an unadjusted p-value had to be under."""
        count = max(int(self.tests["p_value"].count()), 1)
        passed = int((self.tests["adjusted"] < self.alpha).sum())
        shares = {
            "bonferroni": 1 / count,
            "holm": 1 / max(count - passed, 1),
            "bh": max(passed, 1) / count,
            "none": 1.0,
        }
        return self.alpha * shares[self.adjust]

    def blocks(self) -> list[Block]:
        """Its part of the summary."""
        count = int(self.tests["p_value"].count())
        passed = self.tests["adjusted"] < self.alpha
        marks = np.where(passed, "yes", np.where(self.tests["kept"], "as a margin", ""))
        headings = {"df": "Df", "statistic": "Statistic", "p_value": "p-value"}
        headings |= {"adjusted": "Adjusted", "kept": "Kept"}
        table = self.tests.assign(adjusted=self.tests["adjusted"].map(format_p_value), kept=marks)
        chance = f"if no term mattered, {count * self.alpha:.3g} would pass at {self.alpha:g}"
        if self.adjust != "none":
            chance += f", and {count * self.threshold:.3g} at the threshold"
        facts = [
            ("Threshold", f"p < {self.threshold:.4g}, which {passed.sum()} of {count} terms pass"),
            ("By chance", chance),
        ]
        caption = "Tests in the full model"
        return [Table(table, caption, headings, "p_value", most_rows=MOST_PRINTED), Facts(facts)]


@public
def significant(
    formula: Any,
    data: Any,
    *,
    family: str = "gaussian",
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
    alpha: float = 0.05,
    adjust: str = "bonferroni",
    test: str = "wald",
) -> UnpenalizedFit:
    """Test each term in the full model, and refit with those that pass and their margins.

    Parameters
    ----------
    formula, data, family, weights, offset, intercept, context
        As in ``glm``.
    alpha : float
        The level that an adjusted p-value must be under.
    adjust : {"bonferroni", "holm", "bh", "none"}
        The first two bound the chance of any false term; ``"bh"`` bounds their expected share.
    test : {"wald", "lrt"}
        The summary's test, or the likelihood ratio. Both are the F-test if Gaussian.

    Returns
    -------
    Fit
        Its ``tests`` has a row for every term of the formula.

    Examples
    --------
    >>> import rselect as rs
    >>> rs.significant("mpg ~ wt + hp + drat", rs.datasets.load("mtcars")).terms
    ['wt', 'hp']
    """
    alpha = number("alpha", alpha, 0, 1)
    adjust = choice_in_any_case("adjust", adjust, ADJUSTMENTS)
    choice("test", test, ("wald", "lrt"))
    build = partial(
        build_design,
        formula,
        data,
        family=family,
        weights=weights,
        offset=offset,
        intercept=intercept,
        context=context,
    )
    design = build()
    if family == "gaussian" or design.p >= design.n:
        require_spare_rows(design, "Use stepwise(direction='forward') or lasso().")
    call = Call(significant, {"alpha": alpha, "adjust": adjust, "test": test})
    tests = coefficient_tests(full_fit(design, call), test)
    tests["adjusted"] = adjusted(tests["p_value"].to_numpy(), adjust)
    units = Units(design.schema)
    tests["kept"] = model = units.with_margins(tests["adjusted"].to_numpy() < alpha)
    design = coded_for(model, units, design, build)
    fit = fit_columns(design, call, units.on(design.schema).columns(model))
    fit.selection = TermTests(tests, alpha, adjust)
    name = "F" if family == "gaussian" else {"wald": "Wald", "lrt": "likelihood-ratio"}[test]
    fit.chosen_by = f"{name} tests at {alpha:g}, with {LABELS[adjust]}"
    return fit
