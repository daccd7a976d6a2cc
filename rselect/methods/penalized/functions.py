"""The public functions: ``lasso``, ``ridge`` and ``elastic_net``."""

import copy
from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping
from typing import Any

from rselect.design.build import build_design
from rselect.errors import RselectError
from rselect.families import FAMILIES
from rselect.methods.penalized.path import PenalizedPath
from rselect.methods.penalized.penalty import Grid, Penalty
from rselect.methods.penalized.ratios import RatioPaths
from rselect.methods.penalized.relaxed import RelaxedPath
from rselect.options import flag, public
from rselect.results.call import Call
from rselect.results.path import Path


@public
def elastic_net(
    formula: Any,
    data: Any,
    *,
    l1_ratio: float | Iterable[float] = 0.5,
    family: str = "gaussian",
    lambdas: Any = None,
    n_lambdas: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_scale: str = "glmnet",
    standardize: bool = True,
    keep: Iterable[str] = (),
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    group_lasso: bool = False,
    relax: bool = False,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
) -> Path:
    """The elastic-net path: glmnet's numbers, solved to the optimum.

    At each lambda it minimises ``deviance / 2n + lambda * sum(a |b| + (1 - a) b^2 / 2)``, where
    ``a`` is ``l1_ratio``. As in glmnet, a Gaussian response's ridge part is divided by sd(y).

    Parameters
    ----------
    formula, data
        An R formula and a data frame; or X (an array, data frame or sparse matrix) and y.
    l1_ratio : float or list of float
        The lasso's share of the penalty: glmnet's ``alpha``. With a list, the path holds every
        ratio's rows, and ``cv`` compares them all on the same folds.
    family : {"gaussian", "binomial", "poisson", "multinomial"}
    lambdas : array, optional
        The penalties to fit, in any order. By default, glmnet's grid.
    n_lambdas : int
        The length of the default grid, which ends early once the fit stops improving.
    lambda_min_ratio : float, optional
        Its smallest lambda over its largest: 1e-4, or 0.01 with more columns than rows.
    lambda_scale : {"glmnet", "rss"}
        With ``"rss"`` the objective is the textbook's ``RSS + lambda * sum(a |b| + (1 - a) b^2)``.
    standardize : bool
        Whether the penalty is on columns scaled by their standard deviations. Coefficients are
        reported on the data's scale either way.
    keep : list of str
        Terms or columns that are not penalized.
    penalty_factor : mapping or array, optional
        Multiplies the penalty of each term or column. The factors are rescaled to average 1;
        an infinite one leaves its column out.
    lower, upper : float, mapping or array, optional
        Bounds on the coefficients, on the data's scale. They must allow 0.
    group_lasso : bool
        Whether each term's columns enter and leave together.
    relax : bool
        Whether ``at(gamma=)`` and ``cv`` also consider blends with the unpenalized refit.
    weights : str or array, optional
        A column's name, or a weight for each row.
    offset : array, optional
        Added to the linear predictor. In a formula, write ``offset()``.
    intercept : bool
        For ``(X, y)``. In a formula, write ``- 1``.
    context : mapping, optional
        Constants and functions that the formula may name.

    Returns
    -------
    Path

    Examples
    --------
    >>> import rselect as rs
    >>> cars = rs.datasets.load("mtcars")
    >>> rs.elastic_net("mpg ~ .", cars, l1_ratio=0.9).at(lam=2).terms
    ['cyl', 'hp', 'wt']
    """
    return _penalized(elastic_net, dict(locals()), l1_ratio)


@public
def lasso(
    formula: Any,
    data: Any,
    *,
    family: str = "gaussian",
    lambdas: Any = None,
    n_lambdas: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_scale: str = "glmnet",
    standardize: bool = True,
    keep: Iterable[str] = (),
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    group_lasso: bool = False,
    relax: bool = False,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
) -> Path:
    """The lasso path, which minimises ``deviance / 2n + lambda * sum |b|``.

    The arguments are those of ``elastic_net``.

    Returns
    -------
    Path

    Examples
    --------
    >>> import rselect as rs
    >>> path = rs.lasso("price ~ . - tax", rs.datasets.load("housing"))
    >>> path.at(size=3).terms
    ['rm', 'ptratio', 'lstat']
    """
    return _penalized(lasso, dict(locals()), 1.0)


@public
def ridge(
    formula: Any,
    data: Any,
    *,
    family: str = "gaussian",
    lambdas: Any = None,
    n_lambdas: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_scale: str = "glmnet",
    standardize: bool = True,
    keep: Iterable[str] = (),
    penalty_factor: Any = None,
    lower: Any = None,
    upper: Any = None,
    group_lasso: bool = False,
    relax: bool = False,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
) -> Path:
    """The ridge path, which minimises ``deviance / 2n + lambda * sum b^2 / 2``.

    The arguments are those of ``elastic_net``. With ``lambda_scale="rss"``, lambda is that of
    R's ``lm.ridge``.

    Returns
    -------
    Path

    Examples
    --------
    >>> import rselect as rs
    >>> path = rs.ridge("mpg ~ .", rs.datasets.load("mtcars"), lambda_scale="rss")
    >>> round(path.at(df=5).df, 6)
    5.0
    """
    return _penalized(ridge, dict(locals()), 0.0)


def _penalized(function: Callable[..., Path], options: dict[str, Any], l1_ratio: Any) -> Path:
    design = build_design(
        options.pop("formula"),
        options.pop("data"),
        **{
            name: options.pop(name)
            for name in ("family", "weights", "offset", "intercept", "context")
        },
        families=FAMILIES,
        sparse=options["group_lasso"] is False,
    )
    if design.p == 0:
        raise RselectError("There is no column to penalize. For the intercept alone, use lm().")
    call = Call(function, {name: _private(value) for name, value in options.items()})
    grid = Grid.of(design, call.options)
    kind = RelaxedPath if flag("relax", options["relax"]) else PenalizedPath

    def path(ratio: Any) -> PenalizedPath:
        return kind(design, call, Penalty.of(design.schema, call.options, ratio), grid)

    if getattr(l1_ratio, "ndim", None) == 0:
        l1_ratio = l1_ratio.item()
    if not isinstance(l1_ratio, Iterable) or isinstance(l1_ratio, str):
        return Path(path(l1_ratio))
    ratios = list(call.options["l1_ratio"])
    if not ratios:
        raise RselectError("l1_ratio must be a number, or a list of at least one.")
    return Path(RatioPaths([path(ratio) for ratio in ratios]))


def _private(value: Any) -> Any:
    """An option's value, safe from later edits."""
    if value is None or isinstance(value, int | float | str | tuple):
        return value
    return list(value) if isinstance(value, Iterator | KeysView) else copy.copy(value)
