"""Mistakes that still give a result are warned of, and R's habits get a clear error."""

import warnings

import numpy as np
import pandas as pd
import pytest

import rselect as rs

CARS = rs.datasets.load("mtcars")
SHARES = CARS.assign(share=CARS.gear / (CARS.gear + CARS.carb), trials=CARS.gear + CARS.carb)
DAYS = pd.DataFrame(
    {"y": np.sin(np.arange(90)), "day": [f"2020-01-{d:02}" for d in range(1, 31)] * 3}
)
SEPARATED = CARS.assign(heavy=CARS.wt > 3.3)


def logistic_lasso(formula, data, **options):
    return rs.lasso(formula, data, family="binomial", **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.glm("share ~ wt", SHARES, family="binomial"), "trials as weights"),
        (lambda: rs.stepwise("mpg ~ wt", CARS, family="poisson"), "not whole counts"),
        (lambda: rs.lm("y ~ .", DAYS), "pd.to_datetime"),
        (
            lambda: rs.lm("mpg ~ wt", CARS, weights="hp").predict(CARS, interval="prediction"),
            "weight 1",
        ),
        (lambda: logistic_lasso("heavy ~ wt + hp", SEPARATED).at(lam=0), "Separation"),
        (
            lambda: logistic_lasso("heavy ~ wt + hp", SEPARATED, relax=True).at(lam=0.1, gamma=0),
            "Separation",
        ),
    ],
)
def test_a_doubtful_result_is_warned_of(call, message):
    with pytest.warns(rs.RselectWarning, match=message):
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: rs.glm("share ~ wt", SHARES, family="binomial", weights="trials"),
        lambda: rs.glm("am ~ hp", CARS, family="binomial", weights="wt"),
        lambda: rs.lasso("mpg ~ wt + hp", CARS, family="poisson"),
        lambda: rs.lm("y ~ factor(day)", DAYS),
        lambda: logistic_lasso("am ~ wt + hp", CARS).at(lam=0),
    ],
)
def test_a_sound_result_is_not(call):
    with warnings.catch_warnings(action="error"):
        assert call().nobs > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: rs.glm("am ~ wt", "binomial", CARS), r"glm\(formula, data, family="),
        (lambda fit: fit.anova(fit), r"anova\(\)"),
        (lambda fit: rs.stepwise(fit, CARS), "in place of a fitted model"),
        (lambda fit: rs.lasso("mpg ~ .", CARS).at(0.1), r"at\(lam="),
        (lambda fit: rs.lasso("mpg ~ .", CARS).cv(3, groups="cyl"), r"data\['cyl'\]"),
    ],
)
def test_a_habit_from_r_is_corrected(call, message):
    with pytest.raises(rs.RselectError, match=message):
        call(rs.lm("mpg ~ wt", CARS))


def test_the_commonest_cause_of_dropped_rows_comes_first():
    data = CARS.astype(float)
    data.iloc[0, 1:] = data.iloc[:9, -1] = np.nan
    assert "missing values in carb (9)" in str(rs.lm("mpg ~ .", data).summary())


def test_a_context_column_must_be_in_the_datas_order():
    fit = rs.lm("mpg ~ z", CARS, context={"z": CARS.wt})
    np.testing.assert_allclose(fit.coef, np.polyfit(CARS.wt, CARS.mpg, 1)[::-1])
    with pytest.raises(rs.RselectError, match="in another order"):
        rs.lm("mpg ~ z", CARS, context={"z": CARS.wt.sort_values()})
