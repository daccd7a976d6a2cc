"""The public function: ``lars``."""

from collections.abc import Mapping
from typing import Any

from rselect.design.build import build_design
from rselect.errors import warn
from rselect.methods.lars.candidates import LarsCandidates
from rselect.methods.lars.state import METHODS
from rselect.options import choice, flag, public, whole
from rselect.results.call import Call
from rselect.results.path import Path


@public
def lars(
    formula: Any,
    data: Any,
    *,
    method: str = "lasso",
    standardize: bool = True,
    max_steps: int | None = None,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
) -> Path:
    """The exact piecewise-linear path of the lasso or a relative, as R's ``lars`` gives it.

    The lasso minimises ``RSS / 2 + lambda * sum(|b|)``, with ``b`` on columns of unit length.

    Parameters
    ----------
    formula, data
        An R formula and a data frame, or a matrix X and a response y.
    method : {"lasso", "lar", "stagewise", "stepwise"}
        The lasso; least angle regression, in which no column leaves; infinitesimal forward
        stagewise; or adding the column most correlated with the residual, then refitting.
    standardize : bool
        Whether columns are scaled to unit length. Coefficients are on the data's scale either way.
    max_steps : int, optional
        Where to stop. By default the path runs to least squares, or to an exact fit.
    weights : str or array, optional
        Each row's weight in the RSS.
    offset : array, optional
        A known part of the response. In a formula, write ``offset()``.
    intercept : bool
        With (X, y), whether to fit one. In a formula, write ``- 1``.
    context : mapping, optional
        Constants and functions that the formula may name.

    Returns
    -------
    Path
        A row per knot, from the null model. ``at`` takes ``step``, ``lam``, ``fraction``,
        ``norm`` or ``size``.

    Examples
    --------
    >>> import rselect as rs
    >>> path = rs.lars("y ~ .", rs.datasets.load("diabetes"))
    >>> path.table["action"].tolist()[-3:]
    ['+ age', '- hdl', '+ hdl']
    >>> path.select("cp").size
    7
    """
    options = {
        "method": choice("method", method, METHODS),
        "standardize": flag("standardize", standardize),
        "max_steps": None if max_steps is None else whole("max_steps", max_steps),
    }
    design = build_design(
        formula, data, weights=weights, offset=offset, intercept=intercept, context=context
    )
    candidates = LarsCandidates(design, Call(lars, options))
    if candidates.skipped:
        warn(f"lars() skipped {candidates.skipped}.")
    return Path(candidates)
