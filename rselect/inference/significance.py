"""The tests, intervals and adjustments that are reported. They come from statsmodels.

It is handed statistics that were computed to R's conventions: aliased columns and rows of weight
zero count for nothing, and the event is the second level.
"""

from typing import Any

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.design.schema import INTERCEPT
from rselect.errors import RselectError
from rselect.inference.least_squares import least_squares
from rselect.types import Floats, Ints

ADJUSTMENTS = {"bonferroni": "bonferroni", "holm": "holm", "bh": "fdr_bh", "none": None}


def _contrast(**arguments: Any) -> Any:
    from statsmodels.stats.contrast import ContrastResults

    return ContrastResults(**arguments)


def wald_test(estimate: Floats, error: Floats, residual_df: int | None) -> tuple[Floats, Floats]:
    """The t statistics and their p-values; z, if ``residual_df`` is None."""
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = estimate / error
    if residual_df is None:
        test = _contrast(statistic=statistic, distribution="norm")
    else:
        test = _contrast(t=statistic, df_denom=residual_df)
    return statistic, np.atleast_1d(test.pvalue)


def t_interval(estimate: Floats, error: Floats, residual_df: int, level: float) -> Floats:
    """Two columns: the lower and the upper limits."""
    test = _contrast(t=np.zeros(1), df_denom=residual_df)
    test.effect, test.sd = estimate, error
    return test.conf_int(1 - level)


def nested_statistic(design: Design, gain: Any, df: Any, deviance: Any, rank: Any) -> Floats:
    """F, or the likelihood ratio, for ``df`` columns that lower the deviance by ``gain``.

    ``deviance`` and ``rank`` are those of the model that estimates the error variance.
    """
    statistic = np.maximum(gain, 0.0)
    if design.family.name == "gaussian":
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = statistic / df * (design.n - rank) / deviance
    return np.where(df > 0, statistic, np.nan)


def nested_test(design: Design, gain: Any, df: Any, deviance: Any, rank: Any) -> dict[str, Floats]:
    """The columns ``statistic`` and ``p_value``. The arguments are ``nested_statistic``'s."""
    statistic = nested_statistic(design, gain, df, deviance, rank)
    if design.family.name == "gaussian":
        test = _contrast(F=statistic, df_num=df, df_denom=design.n - rank)
    else:
        test = _contrast(statistic=statistic, distribution="chi2", df_denom=df)
    return {"statistic": statistic, "p_value": np.atleast_1d(test.pvalue)}


def adjusted(p_values: Floats, adjust: str) -> Floats:
    """As R's ``p.adjust``: a missing p-value is not counted as a test."""
    result, tested = p_values.copy(), ~np.isnan(p_values)
    if ADJUSTMENTS[adjust] and tested.any():
        from statsmodels.stats.multitest import multipletests

        result[tested] = multipletests(p_values[tested], method=ADJUSTMENTS[adjust])[1]
    return result


def statsmodels_results(design: Design, columns: Ints, start: Floats) -> Any:
    """The fit of statsmodels on independent columns, over the rows of non-zero weight."""
    if not (len(columns) or design.intercept):
        raise RselectError("statsmodels cannot hold a model that has no coefficients.")
    used = design.row_weights > 0
    index = design.rows.index[used]
    names = [design.schema.names[j] for j in columns]
    x = pd.DataFrame(design.dense(columns)[used], index=index, columns=names)
    if design.intercept:
        x.insert(0, INTERCEPT, 1.0)
    if design.family.name == "gaussian":
        return _wls_results(design, x, least_squares(design, columns).whitener)
    return _glm_results(design, x, start)


def _wls_results(design: Design, x: pd.DataFrame, whitener: Floats) -> Any:
    """With our rank and covariance: those of statsmodels fail on columns with large means."""
    from statsmodels.regression import linear_model

    used = design.row_weights > 0
    target = pd.Series(design.target[used], index=x.index, name=design.response)
    model = linear_model.WLS(target, x, design.row_weights[used], hasconst=design.intercept)
    model.df_model, model.df_resid = x.shape[1] - design.intercept, len(x) - x.shape[1]
    estimates = model.fit(method="qr").params.to_numpy()
    results = linear_model.RegressionResults(model, estimates, whitener @ whitener.T)
    return linear_model.RegressionResultsWrapper(results)


def _glm_results(design: Design, x: pd.DataFrame, start: Floats) -> Any:
    """Proportions become counts: statsmodels' likelihood does not take weights to be trials."""
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    used, binomial = design.row_weights > 0, design.family.name == "binomial"
    weights = design.row_weights[used]
    y: Any = pd.Series(design.y[used], index=x.index, name=design.response)
    if binomial and (design.trials is not None or not y.isin((0, 1)).all()):
        trials = weights if design.trials is None else design.trials[used]
        y = pd.DataFrame({"successes": y * trials, "failures": (1 - y) * trials})
        weights = weights / trials
    family = families.Binomial() if binomial else families.Poisson()
    offset = None if design.offset is None else design.offset[used]
    model = GLM(y, x, family, offset, var_weights=weights)
    model.df_model, model.df_resid = x.shape[1] - 1, len(x) - x.shape[1]
    return model.fit(start_params=start)
