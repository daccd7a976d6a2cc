"""The cross-validation engine, against fitting each fold separately."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from random_problems import FAMILIES, response
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, TimeSeriesSplit

import rselect as rs

LAMBDAS = [0.3, 0.1, 0.03]


def data(n=60, p=5, family="gaussian"):
    rng = np.random.default_rng(p)
    x = rng.normal(size=(n, p))
    return x, response(rng, family, x)


def held_out_error(x, y, train, test, metric="mse", **options):
    path = rs.elastic_net(x[train], y[train], lambdas=LAMBDAS, **options)
    return path.evaluate(x[test], y[test])[metric]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("p", [5, 50, 2000])
@pytest.mark.parametrize("l1_ratio", [1, 0])
def test_folds_equal_separate_fits(family, p, l1_ratio):
    (x, y), fold = data(60, p, family), np.arange(60) % 3
    x[0, 1] = 1e3 if family == "gaussian" else 8
    options = {"family": family, "l1_ratio": l1_ratio}
    errors = [held_out_error(x, y, fold != k, fold == k, **options) for k in range(3)]
    table = rs.elastic_net(x, y, lambdas=LAMBDAS, **options).cv(fold, metric="mse").table
    assert_allclose(table["mean"], np.mean(errors, axis=0), rtol=1e-4)
    assert_allclose(table["se"], np.std(errors, axis=0, ddof=1) / 3**0.5, rtol=1e-3)


def test_leave_one_out():
    (x, y), rows = data(25), np.arange(25)
    errors = [held_out_error(x, y, rows != i, [i]) for i in rows]
    table = rs.elastic_net(x, y, lambdas=LAMBDAS).cv("loo").table
    assert_allclose(table["mean"], np.mean(errors, axis=0))
    assert_allclose(table["se"], np.std(errors, axis=0, ddof=1) / 5)


@pytest.mark.parametrize("splitter", [KFold(4, shuffle=True, random_state=0), TimeSeriesSplit(3)])
def test_splitters(splitter):
    x, y = data()
    errors = [held_out_error(x, y, train, test) for train, test in splitter.split(x)]
    cv = rs.elastic_net(x, y, lambdas=LAMBDAS).cv(splitter)
    assert_allclose(cv.table["mean"], np.mean(errors, axis=0))


@pytest.mark.parametrize("folds", [4, "loo", GroupKFold(3)])
def test_groups_stay_together(folds):
    groups = np.array(list("abcdefghijkl") * 5)
    labels = rs.lasso(*data()).cv(folds, groups=groups).folds
    assert all(len(set(labels[groups == group])) == 1 for group in groups)


def test_repeats_average():
    path = rs.lasso(*data())
    cv = path.cv(folds=5, repeats=3)
    assert_allclose(cv.table["mean"], np.mean([path.cv(f).table["mean"] for f in cv.folds], axis=0))


def test_an_almost_exact_fit_keeps_its_digits():
    (x, _), fold = data(200), np.arange(200) % 2
    y = x[:, 0] + 1e-7 * np.sin(np.arange(200))
    cv = rs.ridge(x, y, lambdas=[0]).cv(fold)
    errors = [
        rs.lm(x[fold != k], y[fold != k]).evaluate(x[fold == k], y[fold == k]) for k in (0, 1)
    ]
    assert_allclose(cv.table["mean"], np.mean([error["mse"] for error in errors]), rtol=1e-5)


def test_a_rare_class_is_stratified():
    x, _ = data()
    together = np.flatnonzero(rs.r_sample(60, seed=1) % 3 == 0)[:2]
    path = rs.lasso(x, np.isin(np.arange(60), together), family="binomial")
    with pytest.warns(rs.RselectWarning, match="stratified"):
        cv = path.cv(folds=3, seed=1)
    assert len(set(cv.folds[together])) == 2
    assert np.isfinite(cv.table["mean"]).all()


def test_a_class_of_one_row_is_refused():
    path = rs.lasso(data()[0], np.arange(60) == 3, family="binomial")
    with pytest.raises(rs.RselectError, match="class True"):
        path.cv()


def test_a_fold_may_have_a_constant_response():
    x, _ = data(12)
    y = (np.arange(12) == 0) * 1.0
    for method in rs.lasso, rs.ridge, rs.elastic_net:
        assert_allclose(method(x, y, lambdas=[1e12]).cv("loo").table["mean"], (1 + 1 / 11) / 12)


@pytest.mark.parametrize("option", ["folds", "groups"])
def test_labels_in_another_order_are_refused(option):
    hitters = rs.datasets.load("hitters")
    path = rs.lasso("Salary ~ .", hitters, lambdas=LAMBDAS)
    for years in (hitters["Years"], hitters.dropna()["Years"]):
        path.cv(**{option: years})
        with pytest.raises(rs.RselectError, match=f"{option} has the data's index labels in"):
            path.cv(**{option: years.sort_values()})


def test_predefined_splits_follow_the_dropped_rows():
    cars, fold = rs.datasets.load("mtcars"), np.arange(32) % 4
    cars.loc[cars.index[[1, 6]], "wt"] = np.nan
    path = rs.lasso("mpg ~ .", cars, lambdas=LAMBDAS)
    assert_allclose(path.cv(PredefinedSplit(fold)).mean, path.cv(fold).mean)
    with pytest.raises(rs.RselectError, match="one label for each of the 32 rows"):
        path.cv(PredefinedSplit(fold[:20]))


@pytest.mark.parametrize("folds", [KFold, list(KFold(3).split(np.arange(60)))])
def test_what_only_resembles_a_splitter_is_refused(folds):
    with pytest.raises(rs.RselectError, match="folds needs"):
        rs.lasso(*data()).cv(folds)
