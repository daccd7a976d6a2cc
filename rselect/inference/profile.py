"""Profile-likelihood intervals: where the deviance, minimized over the rest, rises by z squared.

Source: Venables and Ripley (2002), Modern Applied Statistics with S, section 8.4.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from rselect.inference.glm import GlmSolution, Likelihood
from rselect.types import Floats

#: The search for a limit gives up once it has moved some row's linear predictor this far.
FURTHEST = 1e4


def profile_limits(solution: GlmSolution, which: int, error: float, level: float) -> Floats:
    """How far one coefficient, with this standard error, may go down and up; maybe infinitely."""
    from scipy.linalg import null_space

    likelihood, optimum = solution.likelihood, solution.optimum
    gradient = solution.linear.whitener[which]
    others, along = null_space(gradient[None, :]), gradient / (gradient @ gradient)
    rest = replace(likelihood, basis=likelihood.basis @ others, offset=optimum.link)
    column = likelihood.basis @ along
    start = np.zeros(others.shape[1])
    if solution.separated:  # start afresh from the null model, not from near infinity
        start, error = -optimum.position @ others, 1 / np.abs(column).max()
    z = float(special.ndtri((1 + level) / 2))
    profiles = (_Profile(rest, sign * column, start, optimum.deviance, z) for sign in (-1, 1))
    return np.array([profile.limit(z * error) for profile in profiles]) * [-1, 1]


class _Profile:
    """The likelihood as one coefficient is pushed one way from its estimate."""

    def __init__(
        self, rest: Likelihood, column: Floats, start: Floats, deviance: float, z: float
    ) -> None:
        self.rest, self.column, self.start, self.deviance, self.z = rest, column, start, deviance, z

    def excess(self, distance: float) -> float:
        if distance == 0:
            return -self.z
        pushed = replace(self.rest, offset=self.rest.offset + distance * self.column)
        optimum = pushed.maximize(self.start)
        if optimum.converged and optimum.escape is None:
            self.start = optimum.position
        return float(np.sqrt(np.clip(optimum.deviance - self.deviance, 0, 1e12))) - self.z

    def limit(self, guess: float) -> float:
        from scipy.optimize import brentq

        near, far = 0.0, 1.05 * guess
        while self.excess(far) < 0:
            near, far = far, 1.5 * far
            if far * np.abs(self.column).max() > FURTHEST:
                return np.inf
        return float(brentq(self.excess, near, far, xtol=1e-8 * guess))
