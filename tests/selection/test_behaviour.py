"""Degenerate data, bad options, pickling, progress and interruption."""

import _thread
import pickle
import threading
import time

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

import rselect as rs
from rselect.methods.search import progress

CARS = rs.datasets.load("mtcars")
SEARCHES = [rs.stepwise, rs.best_subset, rs.significant]


def noise(n, p, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, p)), rng.normal(size=n)


@pytest.mark.parametrize(
    "formula", ["am ~ 1", "am ~ 0", "am ~ 0 + offset(wt / 9)", "am ~ I(0 * wt)"]
)
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("function", [rs.glm, *SEARCHES])
def test_models_with_nothing_to_estimate(formula, family, function):
    fit = function(formula, CARS, family=family)
    assert_allclose(fit.deviance, fit.design.null_deviance)
    aliased = (
        ["I(0 * wt)"] if "I(" in formula and function is rs.glm and family != "gaussian" else []
    )
    assert fit.anova().index.tolist() == [*aliased, "Residuals"]
    assert not fit.anova()["df"][aliased].any()
    assert fit.drop1()["p_value"].isna().all()
    assert len(fit.confint()) == len(fit.coef)
    assert "AIC" in str(fit.summary())
    assert len(rs.subsets(formula, CARS, family=family).table) == 1


def test_saturated_model_has_estimates_but_no_tests():
    fit = rs.lm("mpg ~ wt + hp + qsec + disp", CARS[2:6])
    assert_allclose(fit.fitted, CARS.mpg[2:6])
    assert fit.coef.isna().sum() == 1
    assert fit.table["p_value"].isna().all()
    assert "exactly" in str(fit.summary())


@pytest.mark.parametrize("by", ["aic", "bic", "pvalue", "loo", "adj_r2"])
def test_exact_fit_keeps_only_the_true_columns(by):
    x = noise(60, 30)[0]
    y = x[:, 3] - 2 * x[:, 17]
    for direction in ("forward", "backward", "both"):
        assert rs.stepwise(x, y, by=by, direction=direction).terms == ["V4", "V18"]
    if by != "pvalue":
        assert rs.best_subset(x, y, by=by).terms == ["V4", "V18"]
    assert rs.subsets(x, y).select("bic").terms == ["V4", "V18"]


def test_of_duplicates_the_earlier_is_chosen():
    x, y = noise(80, 20)
    x[:, 15] = x[:, 2]
    y += 3 * x[:, 2]
    assert rs.subsets(x, y).at(size=1).terms == ["V3"]
    for function in (rs.stepwise, rs.best_subset):
        assert {"V3", "V16"} & set(function(x, y).terms) == {"V3"}


def test_p_values_that_underflow_are_still_ranked():
    x, e = noise(20000, 3)
    fit = rs.stepwise(x, x @ [1, 1.2, 1.1] + e, by="pvalue")
    assert fit.steps["action"].tolist() == ["", "+ V2", "+ V3", "+ V1"]
    assert (fit.steps["p_value"][1:] == 0).all()


def test_wide_forward_search():
    x, e = noise(40, 3000)
    y = 5 * x[:, 7] - 4 * x[:, 2000] + e
    assert rs.stepwise(x, y, direction="forward", max_steps=2).terms == ["V8", "V2001"]
    assert rs.subsets(x, y, max_size=1).at(size=1).terms == ["V8"]
    with pytest.warns(rs.RselectWarning, match="overfits"):
        assert rs.stepwise(x, y, direction="forward").residual_df >= 1
    path = rs.subsets(x, y, method="forward")
    assert path.table["size"].max() <= 38
    assert {"V8", "V2001"} <= set(path.cv(folds=5).select("min").terms)
    with pytest.raises(rs.RselectError, match="sigma2"):
        path.select("bic")


def test_sparse_matrix_gives_the_dense_answer():
    x, e = noise(80, 9)
    x[np.abs(x) < 1] = 0
    for family, y in (("gaussian", x[:, 0] + e), ("binomial", x[:, 0] + 2 * e > 0)):
        for function in SEARCHES:
            dense, thin = (function(m, y, family=family) for m in (x, sparse.csr_array(x)))
            pd.testing.assert_frame_equal(dense.table, thin.table)


def test_start_and_keep_bring_their_margins():
    fit = rs.stepwise("mpg ~ drat * vs + wt + hp", CARS, keep="drat:vs", start="~ hp", max_steps=0)
    assert fit.terms == ["drat", "vs", "hp", "drat:vs"]
    assert "max_steps" in fit.steps.attrs["stopped"]
    assert rs.lm(fit.formula, CARS).deviance == pytest.approx(fit.deviance)


def test_separation_names_the_term_and_spares_the_rest():
    d = CARS.assign(g=np.where(CARS.gear == 5, "five", "other"))
    with pytest.warns(rs.RselectWarning, match="Separation: g can"):
        fit = rs.glm("am ~ g + mpg", d, family="binomial")
    rest = rs.glm("am ~ mpg", d[d.gear != 5], family="binomial")
    assert_allclose(fit.table.loc["mpg"], rest.table.loc["mpg"], rtol=1e-5)
    limits = fit.confint()
    assert_allclose(limits.loc["mpg"], rest.confint().loc["mpg"], rtol=1e-5)
    assert limits.loc["gother", "lower"] == -np.inf
    assert np.isfinite(limits.loc["gother", "upper"])


def test_profile_limits_raise_the_deviance_by_the_quantile():
    fit = rs.glm("carb ~ wt + hp", CARS, family="poisson")
    for limit in fit.confint(0.9).loc["wt"]:
        held = rs.glm("carb ~ hp", CARS, family="poisson", offset=limit * CARS.wt.to_numpy())
        assert held.deviance - fit.deviance == pytest.approx(stats.chi2.ppf(0.9, 1))


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("mpg ~ wt + I(2 * wt) + offset(hp / 50)", "gaussian"),
        ("cbind(carb, gear) ~ wt + I(2 * wt)", "binomial"),
        ("carb ~ wt + offset(log(hp))", "poisson"),
    ],
)
def test_statsmodels_agrees(formula, family):
    fit = rs.glm(formula, CARS, family=family, weights=np.arange(32) % 3)
    theirs, table = fit.statsmodels, fit.table.dropna()
    assert_allclose(table["estimate"], theirs.params)
    assert_allclose(table["p_value"], theirs.pvalues, rtol=1e-5)
    assert_allclose(fit.criterion("aic"), theirs.aic + 2 * (family == "gaussian"))


def test_refit_is_least_squares_on_the_selected_columns():
    shrunken = rs.lars("mpg ~ .", CARS).at(step=3)
    pd.testing.assert_frame_equal(shrunken.refit().table, rs.lm(shrunken.formula, CARS).table)
    assert "ignore the selection" in str(shrunken.refit().summary())
    assert "ignore the selection" not in str(rs.lm("mpg ~ wt", CARS).summary())


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("function", SEARCHES)
def test_pickled_fit_answers_without_the_matrix(family, function):
    x, e = noise(2000, 14)
    fit = function(x, np.exp(x[:, 0] / 2 + e / 4).round(), family=family)
    packed = pickle.dumps(fit)
    copy = pickle.loads(packed)
    assert len(packed) < x.nbytes / 2
    assert str(copy.summary()) == str(fit.summary())
    if family == "gaussian":
        for name in ("anova", "drop1", "confint"):
            pd.testing.assert_frame_equal(getattr(copy, name)(), getattr(fit, name)())
        assert [copy.criterion(c) for c in ("cp", "loo")] == [
            fit.criterion(c) for c in ("cp", "loo")
        ]
        assert_allclose(*(f.predict(x[:2], interval="prediction") for f in (copy, fit)))


def test_forward_search_refits_little_once_the_classes_are_separated(monkeypatch):
    from rselect.methods.search import glm_walker

    fits, fit_glm = [], glm_walker.fit_glm
    monkeypatch.setattr(glm_walker, "fit_glm", lambda *args: fits.append(1) or fit_glm(*args))
    x, _ = noise(20, 50)
    path = rs.subsets(x, x[:, 0] > 0, family="binomial", method="forward")
    assert path.table["deviance"][1:].max() < 1e-6
    assert len(fits) < 50 + 2 * len(path)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: rs.glm("am ~ wt", CARS), "family="),
        (lambda: rs.stepwise("mpg ~ .", CARS, enter=0.1), "pvalue"),
        (lambda: rs.stepwise("mpg ~ .", CARS, by="pvalue", remove=0.01), "at least enter"),
        (lambda: rs.stepwise("mpg ~ .", CARS, keep="wtt"), "Did you mean 'wt'"),
        (lambda: rs.stepwise("mpg ~ wt", CARS, start="~ hp"), "lacks"),
        (lambda: rs.stepwise("am ~ wt", CARS, family="binomial", by="cp"), "Gaussian"),
        (lambda: rs.stepwise(*noise(20, 5000)), "forward"),
        (lambda: rs.significant(*noise(20, 30)), "forward"),
        (lambda: rs.subsets(*noise(300, 100)), "best_subset"),
        (lambda: rs.subsets(*noise(50, 20000)), "max_size"),
        (lambda: rs.subsets(*noise(5000, 1000), max_size=900), "max_size"),
        (lambda: rs.subsets(*noise(60, 30), n_best=None), "n_best"),
        (lambda: rs.best_subset(*noise(12, 15)), "sigma2"),
        (lambda: rs.subsets("mpg ~ .", CARS, keep=["wt", "hp"], max_size=1), "keep="),
        (lambda: rs.subsets("mpg ~ factor(cyl)", CARS).at(size=1), "sizes are 0, 2"),
        (lambda: rs.lm("mpg ~ wt", CARS).confint(95), "level"),
        (lambda: rs.best_subset("mpg ~ wt + offset(mpg)", CARS), "less its offset"),
        (lambda: rs.lm("I(mpg * 1e-200) ~ wt", CARS), "Rescale"),
        (lambda: rs.glm("am ~ 0", CARS, family="binomial").statsmodels, "no coefficients"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(rs.RselectError, match=words):
        call()


def test_progress_shows_only_when_slow(capsys, monkeypatch):
    rs.stepwise("mpg ~ .", CARS)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "DELAY", 0)
    rs.stepwise("mpg ~ .", CARS)
    assert "Searching" in capsys.readouterr().err


@pytest.mark.parametrize(("shape", "max_size"), [((90, 80), None), ((30, 200), 5)])
def test_ctrl_c_stops_a_search(shape, max_size):
    timer = threading.Timer(0.2, _thread.interrupt_main)
    began = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            rs.subsets(*noise(*shape), max_size=max_size)
    finally:
        timer.cancel()
    assert time.monotonic() - began < 1.2


def test_a_glm_anova_lists_aliased_terms_as_r_does():
    cars = rs.datasets.load("mtcars")
    table = rs.glm("am ~ wt + I(2 * wt) + hp + I(wt + hp)", cars, family="binomial").anova()[:-1]
    assert table["df"].tolist() == [1, 0, 1, 0]
    assert table["p_value"].isna().tolist() == [False, True, False, True]
    np.testing.assert_allclose(table["deviance"], [24.0536485, 0.0, 9.1169743, 0.0], rtol=1e-6)
