"""The constraint form: finding the lambda at which a norm, a size or a df reaches a limit."""

from collections.abc import Callable

import numpy as np

from rselect.errors import RselectError
from rselect.methods.penalized.problem import Solutions
from rselect.types import Floats

#: Lambdas are searched within this factor of the largest that matters, and at zero.
REACH = 1e14


def last_within(
    name: str,
    limit: float,
    measure: Callable[[Solutions], Floats],
    solve: Callable[[float], Solutions],
    grid: Solutions,
) -> Solutions:
    """Going down the path, the last solution before ``measure`` first passes ``limit``."""
    from scipy.optimize import brentq

    slack = 1e-12 * max(limit, name != "norm")
    best = {}

    def excess(lam: float) -> float:
        solution = solve(lam)
        over = float(measure(solution)[0]) - limit
        if np.isnan(over):
            raise RselectError(f"This model is too large for its {name} to be computed.")
        if over <= slack:
            best[lam] = solution
        # A count stays at the limit for a while; its end is wanted, so that is not yet the root.
        return -1.0 if over == 0 and name in ("size", "df") else over - slack

    top = grid.largest or 1.0
    passed = np.flatnonzero(measure(grid) > limit + slack)
    row = int(passed[0]) if len(passed) else len(grid.lambdas)
    high = float(grid.lambdas[row - 1]) if row else max(float(grid.lambdas[0]), top)
    low = float(grid.lambdas[row]) if len(passed) else high
    while excess(high) > 0:
        if high > REACH * top:
            least = float(measure(solve(high))[0])
            if least > limit + 1e-9 * max(float(measure(grid).max()), 1.0):
                raise RselectError(f"No model on this path has {name} below {least:.6g}.")
            return solve(high)
        low, high = high, high * 100
    if not len(passed):
        if excess(0.0) <= 0:
            return best[0.0]
        while low > top / REACH and excess(low) <= 0:
            low, high = low / 4, low
    if excess(low) > 0:
        brentq(excess, low, high, xtol=top / REACH**2, rtol=1e-13, maxiter=300)
    return best[min(best)]
