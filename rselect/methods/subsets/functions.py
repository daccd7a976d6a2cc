"""The public functions: ``subsets`` and ``best_subset``."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from rselect.design.build import build_design
from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.methods.search.progress import Progress
from rselect.methods.search.recoding import Build, coded_for, spanning
from rselect.methods.search.rules import Loss, require_spare_rows
from rselect.methods.search.units import Units, names_in
from rselect.methods.subsets import searching
from rselect.methods.subsets.candidates import TITLES, SubsetCandidates
from rselect.methods.subsets.records import BestByCriterion
from rselect.options import choice, public, whole
from rselect.results.call import Call
from rselect.results.fitting import fit_columns
from rselect.results.path import Path
from rselect.results.unpenalized import UnpenalizedFit


@public
def subsets(
    formula: Any,
    data: Any,
    *,
    family: str = "gaussian",
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
    method: str = "exhaustive",
    max_size: int | None = None,
    n_best: int | None = 1,
    keep: Any = (),
    unit: str = "terms",
) -> Path:
    """Find the models of least deviance at each size, as leaps's ``regsubsets`` does.

    Parameters
    ----------
    formula, data, family, weights, offset, intercept, context
        As in ``glm``. The formula is the largest model.
    method : {"exhaustive", "forward", "backward"}
        An exact search by branch and bound, or one greedy sequence.
    max_size : int, optional
        The most columns in a model, not counting the intercept.
    n_best : int or None
        How many models of each size an exhaustive search lists; None for all.
    keep : str or list of str
        Terms that are in every model.
    unit : {"terms", "columns"}
        Whether terms move whole, with their margins, or each column alone as in leaps.

    Returns
    -------
    Path

    Examples
    --------
    >>> import rselect as rs
    >>> path = rs.subsets("mpg ~ .", rs.datasets.load("mtcars"))
    >>> path.at(size=2).terms
    ['cyl', 'wt']
    >>> path.select("cp").terms
    ['wt', 'qsec', 'am']
    """
    choice("method", method, TITLES)
    max_size = None if max_size is None else whole("max_size", max_size)
    n_best = None if n_best is None else whole("n_best", n_best, 1)
    if method != "exhaustive" and n_best != 1:
        raise RselectError(f"A {method} search has one model a size; n_best is for 'exhaustive'.")
    keep = names_in(keep)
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
    design, units = _searchable(build, unit, keep)
    most = searching.largest_size(design, units, max_size)
    if method == "exhaustive":
        searching.require_feasible(design, units, most, n_best)
    options = {"method": method, "max_size": max_size, "n_best": n_best, "keep": keep, "unit": unit}
    return Path(SubsetCandidates(design, Call(subsets, options), units, most))


@public
def best_subset(
    formula: Any,
    data: Any,
    *,
    family: str = "gaussian",
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
    by: str = "bic",
    keep: Any = (),
    unit: str = "terms",
    max_size: int | None = None,
    sigma2: float | None = None,
) -> UnpenalizedFit:
    """Find the one subset that is best by a criterion, exactly.

    It prunes by the criterion, so it reaches more columns than ``subsets`` does.

    Parameters
    ----------
    formula, data, family, weights, offset, intercept, context, keep, unit, max_size
        As in ``subsets``.
    by : str
        A criterion, such as ``"bic"``, ``"aic"`` or ``"cp"``.
    sigma2 : float, optional
        The error variance, if it is known.

    Returns
    -------
    Fit

    Examples
    --------
    >>> import rselect as rs
    >>> rs.best_subset("mpg ~ .", rs.datasets.load("mtcars")).terms
    ['wt', 'qsec', 'am']
    """
    max_size = None if max_size is None else whole("max_size", max_size)
    keep = names_in(keep)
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
    design, units = _searchable(build, unit, keep)
    most = searching.largest_size(design, units, max_size)
    searching.require_feasible(design, units, most, 1, by_criterion=True)
    loss = Loss(design, by, sigma2)
    overfits = family == "gaussian" and loss.criterion.needs_variance and loss.sigma2 is None
    if overfits and most == design.n - 1 - design.intercept:
        require_spare_rows(design, "Give a smaller max_size, or the error variance as sigma2=.")
    record = BestByCriterion(units, most, loss)
    with Progress("models") as progress:
        searching.exhaustive(design, units, record, progress)
    options = {"by": loss.name, "keep": keep, "unit": unit, "max_size": max_size, "sigma2": sigma2}
    design = coded_for(record.model, units, design, build)
    columns = units.on(design.schema).columns(record.model)
    fit = fit_columns(design, Call(best_subset, options), columns)
    fit.chosen_by = f"{loss.criterion.label}, over all sets of {unit}"
    return fit


def _searchable(build: Build, unit: str, keep: tuple[Any, ...]) -> tuple[Design, Units]:
    """A design that has the columns of every subset, and its units."""
    design = build()
    units = Units(design.schema, unit, keep)
    design = spanning(units, design, build)
    return design, units.on(design.schema)
