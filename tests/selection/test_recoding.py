"""Searches through formulas in which leaving out one term changes another's columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rselect as rs

FORMULAS = ["0 + a + b + x", "a:x + b:x + z", "0 + a + b + a:b + z", "a:b + a:c + x", "0 + a + o"]


@pytest.fixture
def data():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({name: rng.choice(list("pqr"), 120) for name in "abc"})
    frame = frame.assign(x=rng.normal(size=120), z=rng.normal(size=120))
    frame["o"] = pd.Categorical(frame.b, ordered=True)
    frame["y"] = frame.b.map({"p": 0.5, "q": 3, "r": 6}) * (1 + frame.x) + rng.normal(size=120)
    return frame.assign(count=rng.poisson(np.exp(frame.y / 10)))


def assert_is_its_own_formula(fit, data, family="gaussian", names=True):
    own = rs.glm(fit.formula, data, family=family)
    assert_allclose(fit.predict(data), own.fitted, rtol=1e-6, atol=1e-8)
    assert fit.criterion("aic") == pytest.approx(own.criterion("aic"))
    if names:
        pd.testing.assert_series_equal(fit.coef, own.coef, atol=1e-6)
    return own


@pytest.mark.parametrize(("left", "family"), [("y", "gaussian"), ("count", "poisson")])
@pytest.mark.parametrize("right", FORMULAS)
def test_every_subset_is_the_fit_of_its_own_formula(data, right, left, family):
    path = rs.subsets(f"{left} ~ {right}", data, family=family, n_best=None)
    fits = [path.at(step=row) for row in range(len(path.table))]
    own = [assert_is_its_own_formula(fit, data, family, "o" not in right) for fit in fits]
    assert_allclose(path.criterion("bic"), [fit.criterion("bic") for fit in own])
    best = rs.best_subset(f"{left} ~ {right}", data, family=family)
    assert best.criterion("bic") == pytest.approx(path.criterion("bic").min())
    assert_is_its_own_formula(best, data, family)


@pytest.mark.parametrize("by", ["bic", "pvalue", "loo"])
@pytest.mark.parametrize("direction", ["forward", "backward", "both"])
@pytest.mark.parametrize("right", FORMULAS)
def test_stepwise_ends_in_the_fit_of_its_own_formula(data, right, direction, by):
    fit = rs.stepwise(f"y ~ {right}", data, direction=direction, by=by)
    own = assert_is_its_own_formula(fit, data)
    assert fit.steps["deviance"].iloc[-1] == pytest.approx(own.deviance)


def test_significant_recodes_the_terms_that_pass(data):
    data["y"] -= data.y[data.b == "p"].mean()
    fit = rs.significant("y ~ 0 + a + b", data, alpha=0.01)
    assert list(fit.coef.index) == ["bp", "bq", "br"]
    assert_allclose(fit.coef, data.groupby("b").y.mean(), atol=1e-12)


def test_subsets_that_are_not_nested_are_refused(data):
    with pytest.raises(rs.RselectError, match="Add x to the formula"):
        rs.subsets("y ~ x:z + x:a", data)
