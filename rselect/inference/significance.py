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
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import WLS

    if not (len(columns) or design.intercept):
        raise RselectError("statsmodels cannot hold a model that has no coefficients.")
    used = design.row_weights > 0
    index, weights = design.rows.index[used], design.row_weights[used]
    names = [design.schema.names[j] for j in columns]
    x = pd.DataFrame(design.dense(columns)[used], index=index, columns=names)
    if design.intercept:
        x.insert(0, INTERCEPT, 1.0)
    if design.family.name == "gaussian":
        target = pd.Series(design.target[used], index=index, name=design.response)
        return WLS(target, x, weights, hasconst=design.intercept).fit(method="qr")
    y: Any = pd.Series(design.y[used], index=index, name=design.response)
    if design.trials is not None:
        trials = design.trials[used]
        y = pd.DataFrame({"successes": y * trials, "failures": (1 - y) * trials})
        weights = weights / trials
    family = families.Binomial() if design.family.name == "binomial" else families.Poisson()
    offset = None if design.offset is None else design.offset[used]
    return GLM(y, x, family, offset, var_weights=weights).fit(start_params=start)
