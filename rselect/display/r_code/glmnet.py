"""Scripts for the lasso, ridge and the elastic net, solved tightly at our own lambdas."""

from typing import Any

import numpy as np

from rselect.design.design import Design
from rselect.display.r_code import data
from rselect.display.r_code.language import call, literal, refuse, snippet, vector
from rselect.methods.penalized.path import PenalizedFit
from rselect.methods.penalized.penalty import Penalty
from rselect.results.cross_validation import CrossValidation
from rselect.results.path import Path
from rselect.results.shrunken import ShrunkenFit
from rselect.types import Floats

MEASURES = {"misclassification": "class"}

#: With fewer rows than this in a fold, cv.glmnet will not compute the AUC.
FEWEST_FOR_AUC = 10


def fit(result: ShrunkenFit) -> list[str]:
    """One model: glmnet solves at its very lambda, so nothing is interpolated."""
    assert isinstance(result, PenalizedFit) and result.lam is not None
    design, relaxed = result.design, result.gamma < 1
    lambdas = result.lam * np.array([2.0, 1.0] if relaxed else [1.0])  # it cannot relax just one
    solved = _glmnet("glmnet", design, result.penalty, lambdas, relaxed)
    coef = f"coef(fit, gamma = {literal(result.gamma)})" if relaxed else "coef(fit)"
    column = f"[{'' if design.intercept else -1}, {len(lambdas)}]"
    if design.family.name == "multinomial":
        read = f"b <- sapply({coef}, function(b) b{column})"
    else:
        read = f"b <- {coef}{column}"
    return [*_opening(design), f"fit <- {solved}", read]


def path(result: Path) -> list[str]:
    """Every candidate's coefficients, one ratio's path after another."""
    design = result.design
    rows = "t(as.matrix({}))" + "[, -1, drop = FALSE]" * (not design.intercept)
    read = rows.format("coef(fit)")
    lines = _opening(design)
    if design.family.name == "multinomial":
        read = "by_column(coef(fit))"
        lines += snippet(f"""
            by_column <- function(classes) {{
              b <- lapply(classes, function(b) {rows.format("b")})
              do.call(cbind, b)[, order(rep(1:ncol(b[[1]]), length(b)))]
            }}
        """)
    for number, (penalty, lambdas) in enumerate(_branches(result)):
        lines.append(f"fit <- {_glmnet('glmnet', design, penalty, lambdas)}")
        lines.append(f"b <- rbind(b, {read})" if number else f"b <- {read}")
    return lines


def cross_validation(cv: CrossValidation) -> list[str]:
    """``cv.glmnet``, given the lambdas so that each fold is solved at them."""
    design, options = cv.path.design, cv.path.candidates.call.options
    _require_cv_glmnet(cv)
    measure = literal(MEASURES.get(cv.metric, cv.metric))
    halved = " / 2" * (design.family.name == "binomial" and cv.metric in ("mse", "mae"))
    more = {"foldid": "foldid", "type_measure": measure}
    runs = [
        _glmnet("cv.glmnet", design, penalty, lambdas, options["relax"], **more)
        for penalty, lambdas in _branches(cv.path)
    ]
    scores = "data.frame(mean = cv$cvm, se = cv$cvsd)" + halved
    if len(runs) == 1 and not options["relax"]:
        body = [f"cv <- {runs[0]}", "print(cv)", scores]
    else:
        curves = ",\n".join(
            f"{run}$relaxed$statlist" if options["relax"] else f"list({run})" for run in runs
        )
        body = [f"curves <- c({curves})", f"do.call(rbind, lapply(curves, function(cv) {scores}))"]
    note = ["# cv.glmnet adds up this error over both classes, so it is halved."] * bool(halved)
    return [*_opening(design), *note, *data.over_folds(cv.plan, body)]


def _require_cv_glmnet(cv: CrossValidation) -> None:
    rows, count = len(cv.path.design.y), cv.plan.rounds[0].count
    if cv.path.candidates.call.options["lambda_scale"] == "rss":
        refuse("cv.glmnet cannot hold a lambda on the 'rss' scale fixed across folds.")
    if cv.metric in ("sensitivity", "specificity"):
        refuse(f"cv.glmnet does not measure {cv.metric}.")
    if cv.metric == "auc" and rows < FEWEST_FOR_AUC * count:
        refuse(f"cv.glmnet needs {FEWEST_FOR_AUC} rows in a fold to measure the AUC.")
    if count < 3 or any(len(lambdas) < 2 for _, lambdas in _branches(cv.path)):
        refuse("cv.glmnet needs at least three folds and two lambdas.")


def _branches(result: Path) -> list[tuple[Penalty, Floats]]:
    paths: Any = getattr(result.candidates, "paths", [result.candidates])
    return [(path.penalty, path.solutions.lambdas) for path in paths]


def _opening(design: Design) -> list[str]:
    if design.p < 2:
        refuse("glmnet needs at least two columns.")
    lines = data.matrix(design)
    if design.trials is not None:
        lines.append("y <- y[, 2:1]  # glmnet's event is the second column")
    elif design.family.name == "binomial" and not np.isin(design.y, (0, 1)).all():
        lines.append("y <- cbind(1 - y, y)")
    least = 1e-16 if design.family.name == "multinomial" else 1e-24  # tighter would not end
    return [
        *lines,
        "library(glmnet)  # version 5 or later",
        f"tight <- list(thresh = {least}, maxit = 1e8)  # by default it stops short of the optimum",
    ]


def _on_glmnet_scale(design: Design, penalty: Penalty, lambdas: Floats) -> tuple[float, Floats]:
    """The ``alpha`` and ``lambda`` that give the same penalty."""
    if penalty.lambda_scale == "glmnet":
        return penalty.l1_ratio, lambdas
    l1, l2 = penalty.strengths(design, design.null_deviance)
    if design.family.name == "gaussian":  # glmnet divides the ridge part by sd(y)
        l2 *= (design.null_deviance / design.total_weight) ** 0.5
    l1, l2 = l1 * penalty.l1_ratio, l2 * (1 - penalty.l1_ratio)
    return l1 / (l1 + l2), lambdas * (l1 + l2)


def _glmnet(
    function: str,
    design: Design,
    penalty: Penalty,
    lambdas: Floats,
    relax: bool = False,
    **more: str,
) -> str:
    if penalty.groups is not None:
        refuse("glmnet has no group lasso.")
    alpha, lambdas = _on_glmnet_scale(design, penalty, lambdas)
    excluded = penalty.lower == penalty.upper
    lower = np.where(excluded, -np.inf, penalty.lower)
    upper = np.where(excluded, np.inf, penalty.upper)
    factor = penalty.factor  # glmnet counts an excluded column's as 1 before it rescales them
    factor = factor / factor[excluded][0] if excluded.any() and factor[excluded][0] else factor
    return call(
        function,
        "x",
        "y",
        family=None if design.family.name == "gaussian" else literal(design.family.name),
        alpha=literal(alpha),
        weights="w" if "weights" in data.row_arguments(design) else None,
        offset=None if design.offset is None else "o",
        intercept=None if design.intercept else "FALSE",
        standardize=None if penalty.standardize else "FALSE",
        penalty_factor=vector(factor) if (factor != 1).any() else None,
        exclude=vector(np.flatnonzero(excluded) + 1) if excluded.any() else None,
        lower_limits=vector(lower) if np.isfinite(lower).any() else None,
        upper_limits=vector(upper) if np.isfinite(upper).any() else None,
        relax="TRUE" if relax else None,
        control="tight",
        **more,
        **{"lambda": vector(lambdas)},
    )
