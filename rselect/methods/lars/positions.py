"""Places on a piecewise-linear path, as fractional steps: 2.5 is halfway from knot 2 to knot 3."""

from typing import Any

import numpy as np

from rselect.types import Floats


def between(values: Floats, steps: Any) -> Any:
    """Rows of ``values``, interpolated at fractional steps."""
    start, end = np.floor(steps).astype(np.intp), np.ceil(steps).astype(np.intp)
    return (values[start].T + (steps - start) * (values[end] - values[start]).T).T


def first_reaching(values: Floats, goals: Any) -> Any:
    """Where ``values`` first rises to each goal; the end if it never does."""
    end = np.minimum(np.searchsorted(np.maximum.accumulate(values), goals), len(values) - 1)
    rise = values[end] - values[np.maximum(end - 1, 0)]
    beyond = np.maximum(values[end] - goals, 0)
    return end - beyond * (rise > 0) / np.where(rise > 0, rise, 1)


def at_norms(betas: Floats, goals: Any) -> Any:
    """Where the L1 norm first reaches each goal.

    Outside the lasso a coefficient may cross zero within a step, so the norm is not linear there.
    But it is convex, so Newton's method from the step's end is exact after a few corners.
    """
    norms = np.abs(betas).sum(axis=1)
    end = np.minimum(np.searchsorted(np.maximum.accumulate(norms), goals), len(norms) - 1)
    move = betas[end] - betas[np.maximum(end - 1, 0)]
    back = np.zeros(np.shape(goals))
    for _ in range(betas.shape[1] + 1):
        here = betas[end] - back[..., None] * move
        excess = np.abs(here).sum(axis=-1) - goals
        unsettled = excess > 1e-14 * norms[end]
        if not unsettled.any():
            break
        slope = np.where(here == 0, -np.abs(move), np.sign(here) * move).sum(axis=-1)
        back += np.divide(excess, slope, np.zeros(back.shape), where=unsettled & (slope > 0))
    return end - np.minimum(back, 1)


def at_fractions(betas: Floats, fractions: Any) -> Any:
    """As ``at_norms``, in shares of the last norm; 1 is the end even if a larger came before."""
    steps = at_norms(betas, fractions * np.abs(betas[-1]).sum())
    return np.where(fractions == 1, len(betas) - 1, steps)
