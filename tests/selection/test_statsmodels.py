"""``Fit.statsmodels`` where statsmodels, left to itself, would differ from R."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import stats

import rselect as rs

DOSES = pd.DataFrame(
    {"x": np.arange(6.0), "dead": [1, 4, 9, 13, 18, 20], "n": [20, 21, 22, 20, 25, 20]}
)


def test_weights_of_proportions_are_trials():
    results = rs.glm("I(dead / n) ~ x", DOSES, family="binomial", weights="n").statsmodels
    expected = stats.binom.logpmf(DOSES["dead"], DOSES["n"], results.fittedvalues).sum()
    assert_allclose(results.llf, expected)


def test_a_large_mean_changes_neither_the_rank_nor_the_slopes_error():
    results = rs.lm("dead ~ I(x + 1e9)", DOSES).statsmodels
    line = stats.linregress(DOSES["x"], DOSES["dead"])
    assert (results.df_model, results.df_resid) == (1, 4)
    assert_allclose(results.params.iloc[1], line.slope, rtol=1e-5)
    assert_allclose(results.bse.iloc[1], line.stderr, rtol=1e-5)
    assert results.conf_int().index.tolist() == ["(Intercept)", "I(x + 1e+09)"]


def test_a_large_mean_does_not_change_a_glms_rank():
    many = pd.concat([DOSES] * 100)
    assert rs.glm("dead ~ I(x + 1e7)", many, family="poisson").statsmodels.df_resid == 598
