"""Stored answers from glmnet, MASS and sample; see reference/penalized.R."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import rselect as rs

R = json.loads((Path(__file__).parents[1] / "reference" / "penalized.json").read_text())
PATHS = pytest.mark.parametrize("case", R["paths"], ids=lambda case: str(case["options"]))


def fit(case, **more):
    data = rs.datasets.load(case["data"])
    if not case["sparse"]:
        return rs.elastic_net(case["formula"], data, **case["options"], **more)
    x = sparse.csr_matrix(rs.model_matrix(case["formula"], data).to_numpy()[:, 1:])
    return rs.elastic_net(x, data[case["formula"].split()[0]], **case["options"], **more)


def assert_same_coefficients(ours, theirs):
    size = np.abs(theirs).max(axis=0) + 1e-6
    assert_allclose(np.asarray(ours) / size, theirs / size, atol=1e-4)


@PATHS
def test_grid(case):
    path = fit(case)
    assert_allclose(path.lambdas[:6], case["grid"], rtol=1e-6)
    assert len(path) == case["length"]


@PATHS
def test_coefficients(case):
    path = fit(case, lambdas=case["lambdas"])
    assert_same_coefficients(path.coef, np.array(case["coef"]))
    assert_allclose(path.table["dev_ratio"], case["dev_ratio"], rtol=1e-5)


@PATHS
def test_off_the_grid(case):
    path = fit(case, n_lambdas=3)
    ours = [np.ravel(path.at(lam=lam).coef) for lam in case["lambdas"]]
    assert_same_coefficients(ours, np.array(case["coef"]))


@PATHS
def test_cross_validation(case):
    path = fit(case, lambdas=case["lambdas"])
    for metric, theirs in case["cv"].items():
        cv = path.cv(folds=4, seed=11, metric=metric)
        assert_allclose(cv.table["mean"], theirs["mean"], rtol=1e-5)
        assert_allclose(cv.table["se"], theirs["se"], rtol=1e-4)
        assert_allclose([cv.lambda_min, cv.lambda_1se], [theirs["min"], theirs["one_se"]])


@pytest.mark.parametrize("case", R["relaxed"], ids=lambda case: case["family"])
def test_relaxed(case):
    data, lambdas = rs.datasets.load(case["data"]), case["lambdas"]
    path = rs.lasso(case["formula"], data, family=case["family"], lambdas=lambdas, relax=True)
    half = [path.at(lam=lam, gamma=0.5).coef for lam in lambdas]
    assert_same_coefficients(half, np.array(case["half"]))
    cv = path.cv(folds=4, seed=5)
    assert_allclose(cv.table["mean"], case["mean"], rtol=1e-4)
    for rule, theirs in {"min": case["min"], "1se": case["one_se"]}.items():
        assert_allclose([cv.select(rule).lam, cv.select(rule).gamma], theirs)


def test_lm_ridge():
    housing = rs.datasets.load("housing")
    path = rs.ridge("price ~ .", housing, lambdas=[300, 5, 0], lambda_scale="rss")
    assert_allclose(path.coef, R["lm_ridge"], rtol=1e-8)


@pytest.mark.parametrize("case", R["samples"], ids=lambda case: str(case["n"]))
def test_r_sample(case):
    drawn = rs.r_sample(case["n"], case["size"], case["replace"], seed=case["seed"])
    assert (drawn + 1).tolist() == case["drawn"]


def test_repeats_continue_rs_stream():
    cv = rs.lasso("mpg ~ .", rs.datasets.load("mtcars")).cv(folds=5, seed=3, repeats=2)
    assert cv.folds.tolist() == R["folds"]
