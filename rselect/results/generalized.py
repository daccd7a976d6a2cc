"""A binomial or Poisson fit."""

from functools import cached_property
from typing import Any

import numpy as np

from rselect.design.design import Design
from rselect.errors import listing, warn
from rselect.inference.glm import GlmSolution, fit_glm
from rselect.inference.profile import profile_limits
from rselect.results.call import Call
from rselect.results.unpenalized import UnpenalizedFit
from rselect.types import Floats, Ints

TITLES = {"binomial": "Logistic regression", "poisson": "Poisson regression"}


class GeneralizedFit(UnpenalizedFit):
    """A generalized linear model with its canonical link."""

    letter = "z"

    def __init__(self, design: Design, call: Call, columns: Ints) -> None:
        solution = fit_glm(design, columns).checked()
        super().__init__(design, call, solution.coefficients, solution.deviance, solution.linear)
        self.title, self.solution = TITLES[design.family.name], solution
        #: The terms whose coefficients have no finite estimate.
        self.separating = self._separating_terms()
        for caution in self.cautions():
            warn(caution)

    @cached_property
    def solution(self) -> GlmSolution:
        """The solver's state. It holds rows, so a pickle leaves it behind."""
        return fit_glm(self.design, self.columns, self.coefficients)

    @cached_property
    def covariance_root(self) -> Floats:
        """A matrix whose product with its transpose is the estimated coefficients' covariance."""
        likelihood = self.solution.likelihood
        curvature = likelihood.curvature(likelihood.family.mean(self.solution.optimum.link))
        values, vectors = np.linalg.eigh(likelihood.hessian(curvature))
        least = 1e-16 * values.max(initial=1e-100)  # separation leaves some at zero
        return self.linear.whitener @ vectors / np.sqrt(np.maximum(values, least))

    def cautions(self) -> list[str]:
        """Reasons not to trust the estimates."""
        if not self.separating:
            return []
        rows = "one class from the other" if self.design.levels else "zero counts from the rest"
        return [
            f"Separation: {listing(self.separating)} can tell {rows} exactly, on some rows or on "
            "all. Those coefficients have no finite estimate, so their size and their Wald tests "
            "mean nothing. Merge rare levels, drop the term, or use ridge() or lasso()."
        ]

    def _separating_terms(self) -> list[str]:
        """The terms that move the linear predictor most on its way to infinity."""
        escape, schema = self.solution.optimum.escape, self.design.schema
        if escape is None:
            return []
        spread = np.linalg.norm(self.linear.problem.matrix[:, :-1], axis=0)
        effect = np.abs(self.solution.on_data_scale(escape).slopes[0]) * spread
        order = np.argsort(-effect)
        columns = self.columns[order[effect[order] >= 0.1 * effect.max(initial=0)]]
        terms = dict.fromkeys(schema.terms[term] for term in schema.assign[columns])
        return list(terms) or ["the intercept"]

    def _limits(self, level: float) -> Floats:
        errors = enumerate(self._errors)
        reach = [profile_limits(self.solution, j, error, level) for j, error in errors]
        return self._estimates[:, None] + np.reshape(reach, (-1, 2))

    def _measures(self) -> list[tuple[str, str]]:
        null, null_df = self.design.null_deviance, self.design.n - self.design.intercept
        own = f"{self.deviance:.2f} on {self.residual_df:,} degrees of freedom"
        return [
            ("Null deviance", f"{null:.2f} on {null_df:,} degrees of freedom"),
            ("Residual deviance", own),
        ]

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__() | {"covariance_root": self.covariance_root}
        state.pop("solution", None)
        state.pop("statsmodels", None)
        return state
