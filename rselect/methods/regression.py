"""lm and glm: the model that the formula names, with no selection."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rselect.design.build import build_design
from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.options import public
from rselect.results.call import Call
from rselect.results.fitting import fit_columns
from rselect.results.unpenalized import UnpenalizedFit


@public
def lm(
    formula: Any,
    data: Any,
    *,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
) -> UnpenalizedFit:
    """Fit a linear model by least squares, as R's ``lm`` does.

    Parameters
    ----------
    formula, data
        An R formula and a data frame; or a matrix X and a response y.
    weights : str or array, optional
        Inverse variances. A row of weight zero is not counted.
    offset : array, optional
        A known part of the linear predictor. In a formula, write ``offset()``.
    intercept : bool
        Whether a model of ``(X, y)`` has an intercept.
    context : mapping, optional
        Constants and functions that the formula may name.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import rselect as rs
    >>> rs.lm("mpg ~ wt + hp", rs.datasets.load("mtcars")).coef.round(3).to_dict()
    {'(Intercept)': 37.227, 'wt': -3.878, 'hp': -0.032}
    """
    design = build_design(
        formula, data, weights=weights, offset=offset, intercept=intercept, context=context
    )
    return full_fit(design, Call(lm, {}))


@public
def glm(
    formula: Any,
    data: Any,
    *,
    family: str | None = None,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
) -> UnpenalizedFit:
    """Fit a generalized linear model by maximum likelihood, as R's ``glm`` does.

    Parameters
    ----------
    formula, data, weights, offset, intercept, context
        As in ``lm``.
    family : {"binomial", "poisson", "gaussian"}
        A binomial response is two levels (the second is the event), 0 and 1, proportions with
        the trials as weights, or ``cbind(successes, failures)``.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import rselect as rs
    >>> rs.glm("am ~ wt", rs.datasets.load("mtcars"), family="binomial").coef.round(3).tolist()
    [12.04, -4.024]
    """
    if family is None:
        raise RselectError("glm() needs family='binomial', 'poisson' or 'gaussian'.")
    design = build_design(
        formula,
        data,
        family=family,
        weights=weights,
        offset=offset,
        intercept=intercept,
        context=context,
    )
    return full_fit(design, Call(glm, {}))


def full_fit(design: Design, call: Call) -> UnpenalizedFit:
    """The fit on every column."""
    fit = fit_columns(design, call, np.arange(design.p))
    fit.selected = False
    return fit
