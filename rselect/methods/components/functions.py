"""The public functions: ``pcr`` and ``pls``."""

from collections.abc import Callable, Mapping
from typing import Any

from rselect.design.build import build_design
from rselect.errors import warn
from rselect.methods.components.candidates import ComponentCandidates
from rselect.options import flag, public, whole
from rselect.results.call import Call
from rselect.results.path import Path


@public
def pcr(
    formula: Any,
    data: Any,
    *,
    standardize: bool = True,
    max_size: int | None = None,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
) -> Path:
    """Least squares on the first few principal components, as R's ``pls::pcr``.

    Parameters
    ----------
    formula, data
        An R formula and a data frame, or a matrix X and a response y.
    standardize : bool
        Whether columns are divided by their standard deviations: R's ``scale = TRUE``.
    max_size : int, optional
        The most components; by default, as many as the columns' rank.
    weights : str or array, optional
        Each row's weight, in the components as well as in the regression.
    offset : array, optional
        A known part of the response. In a formula, write ``offset()``.
    intercept : bool
        With (X, y), whether to fit one. Without one, columns are not centred.
    context : mapping, optional
        Constants and functions that the formula may name.

    Returns
    -------
    Path
        A row for each number of components, from 0. Its table's ``x_ratio`` and ``dev_ratio``
        are the shares of variance explained in the columns and in the response.

    Examples
    --------
    >>> import rselect as rs
    >>> path = rs.pcr("mpg ~ .", rs.datasets.load("mtcars"))
    >>> path.table["x_ratio"].round(3).tolist()[:4]
    [0.0, 0.576, 0.841, 0.901]
    >>> round(path.at(size=3).dev_ratio, 3)
    0.854
    """
    shared = {"weights": weights, "offset": offset, "intercept": intercept, "context": context}
    return _path(pcr, formula, data, standardize, max_size, shared)


@public
def pls(
    formula: Any,
    data: Any,
    *,
    standardize: bool = True,
    max_size: int | None = None,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
) -> Path:
    """Partial least squares, as R's ``pls::plsr``.

    Each component is the combination of columns that has the greatest covariance with the
    response among those uncorrelated with the earlier ones.

    Parameters
    ----------
    formula, data, standardize, max_size, weights, offset, intercept, context
        As in ``pcr``.

    Returns
    -------
    Path
        As from ``pcr``.

    Examples
    --------
    >>> import rselect as rs
    >>> path = rs.pls("mpg ~ .", rs.datasets.load("mtcars"), max_size=3)
    >>> path.table["dev_ratio"].round(4).tolist()
    [0.0, 0.8318, 0.8539, 0.8575]
    """
    shared = {"weights": weights, "offset": offset, "intercept": intercept, "context": context}
    return _path(pls, formula, data, standardize, max_size, shared)


def _path(
    function: Callable[..., Path],
    formula: Any,
    data: Any,
    standardize: bool,
    max_size: int | None,
    shared: dict[str, Any],
) -> Path:
    options = {
        "standardize": flag("standardize", standardize),
        "max_size": None if max_size is None else whole("max_size", max_size),
    }
    candidates = ComponentCandidates(build_design(formula, data, **shared), Call(function, options))
    if candidates.skipped:
        warn(f"{function.__name__}() skipped {candidates.skipped}.")
    return Path(candidates)
