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
    """How far one coefficient, with this standard error, may go down and up.

    Under separation a limit is infinite, or NaN if it cannot be found.
    """
    from scipy.linalg import null_space

    likelihood, optimum = solution.likelihood, solution.optimum
    gradient = solution.linear.whitener[which]
    others, along = null_space(gradient[None, :]), gradient / (gradient @ gradient)
    rest = replace(likelihood, basis=likelihood.basis @ others, offset=optimum.link)
    column, escaping = likelihood.basis @ along, 0.0
    if optimum.escape is not None:
        cosine = (
            gradient @ optimum.escape / np.linalg.norm(gradient) / np.linalg.norm(optimum.escape)
        )
        escaping, error = np.sign(cosine) * (abs(cosine) > 1e-4), 1 / np.abs(column).max()
    z = float(special.ndtri((1 + level) / 2))

    def limit(sign: int) -> float:
        if sign == escaping:
            return np.inf
        try:
            return _Profile(rest, sign * column, optimum.deviance, z).limit(z * error)
        except FloatingPointError:
            return np.nan

    return np.array([-limit(-1), limit(1)])


class _Profile:
    """The likelihood as one coefficient is pushed one way from its estimate."""

    def __init__(self, rest: Likelihood, column: Floats, deviance: float, z: float) -> None:
        self.rest, self.column, self.deviance, self.z = rest, column, deviance, z
        #: The other coefficients at each distance tried, from which to start the next.
        self.tried = {0.0: np.zeros(rest.basis.shape[1])}

    def excess(self, distance: float) -> float:
        if distance == 0:
            return -self.z
        pushed = replace(self.rest, offset=self.rest.offset + distance * self.column)
        nearest = min(self.tried.keys() - {0.0} or {0.0}, key=lambda tried: abs(tried - distance))
        optimum = pushed.maximize(self.tried[nearest] * (distance / nearest if nearest else 0))
        if not optimum.converged:
            raise FloatingPointError
        self.tried[distance] = optimum.position
        return float(np.sqrt(np.clip(optimum.deviance - self.deviance, 0, 1e12))) - self.z

    def limit(self, guess: float) -> float:
        from scipy.optimize import brentq

        near, far = 0.0, 1.05 * guess
        while self.excess(far) < 0:
            near, far = far, 1.5 * far
            if far * np.abs(self.column).max() > FURTHEST:
                return np.inf
        return float(brentq(self.excess, near, far, xtol=1e-8 * guess))
