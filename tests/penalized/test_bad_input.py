"""Bad input is refused with its cause."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import rselect as rs

X = np.random.default_rng(0).normal(size=(20, 3))
Y = X[:, 0] + np.sin(np.arange(20))


def changed(values, place, value):
    values = values.copy()
    values[place] = value
    return values


@pytest.mark.parametrize(
    "x, y, words",
    [
        (changed(X, (4, 1), np.nan), Y, "missing value.*row 4, column 1"),
        (changed(X, (19, 2), -np.inf), Y, "-inf in row 19"),
        (changed(X, (0, 0), 1e200), Y, "smaller than"),
        (sparse.csr_array(changed(X, (4, 1), np.nan)), Y, "row 4, column 1"),
        (np.ma.masked_greater(X, 1), Y, "missing"),
        (X, changed(Y, 3, np.nan), "y.*row 3"),
        (X, Y[1:], "20 rows but y has 19"),
        (X[:0], Y[:0], "no rows"),
        (X[:, :0], Y, "no column"),
        (X, np.ones(20), "constant"),
        (X.astype(str), Y, "numbers only"),
        (X * 1j, Y, "numbers only"),
        (X[:, :, None], Y, "3 dimensions"),
        ([[1, 2], [3]], [1, 2], "numbers only"),
        (X, np.array(["a", "b"] * 10), "binomial"),
        (pd.DataFrame(X), "y ~ .", "formula first"),
    ],
)
def test_data(x, y, words):
    with pytest.raises(rs.RselectError, match=words):
        rs.lasso(x, y)


@pytest.mark.parametrize(
    "options, words",
    [
        ({"alpha": 0.5}, "l1_ratio"),
        ({"standardise": True}, "standardize"),
        ({"standardize": "no"}, "True or False"),
        ({"family": "binomal"}, "Did you mean 'binomial'"),
        ({"family": "binomial"}, "between 0 and 1"),
        ({"family": "poisson"}, "negative"),
        ({"l1_ratio": 2}, "l1_ratio"),
        ({"l1_ratio": []}, "l1_ratio"),
        ({"lambdas": [1, -1]}, "negative"),
        ({"lambdas": [np.nan]}, "finite"),
        ({"lambdas": []}, "lambdas"),
        ({"n_lambdas": 10**9}, "n_lambdas"),
        ({"lambda_min_ratio": 1}, "lambda_min_ratio"),
        ({"lambda_scale": "lars"}, "lambda_scale"),
        ({"weights": -np.ones(20)}, "negative"),
        ({"weights": np.zeros(20)}, "zero"),
        ({"weights": np.ones(3)}, "20 rows"),
        ({"offset": np.full(20, np.inf)}, "offset"),
        ({"keep": "v1"}, "Did you mean 'V1'"),
        ({"keep": ["V1", "V2", "V3"]}, "no column to penalize"),
        ({"penalty_factor": [1, -1, 1]}, "negative; see V2"),
        ({"penalty_factor": [1, 1]}, "3 columns"),
        ({"lower": 1}, "at most 0"),
        ({"upper": {"V3": -1}}, "at least 0.*V3"),
    ],
)
def test_options(options, words):
    with pytest.raises(rs.RselectError, match=words):
        rs.elastic_net(X, Y, **options)


@pytest.mark.parametrize(
    "use, words",
    [
        (lambda path: path.at(), "one of lam="),
        (lambda path: path.at(lam=1, df=2), "one of lam="),
        (lambda path: path.at(lam=-1), "at least 0"),
        (lambda path: path.at(df=0.5), "df below 1"),
        (lambda path: path.at(lam=1, gamma=0), "relax=True"),
        (lambda path: path.select("loo"), "folds='loo'"),
        (lambda path: path.select("aik"), "Did you mean"),
        (lambda path: path.cv(folds=1), "at least 2"),
        (lambda path: path.cv(folds=21), "20 rows"),
        (lambda path: path.cv(folds=[1, 2]), "one label for each"),
        (lambda path: path.cv(folds=[1] * 20), "two folds"),
        (lambda path: path.cv(metric="auc"), "gaussian"),
        (lambda path: path.cv().select("best"), "1se"),
        (lambda path: path.predict(X[:, :2]), "2 columns"),
        (lambda path: path.evaluate(X), "new y"),
        (lambda path: path[3].predict(X, kind="class"), "classes"),
        (lambda path: path[3].confint(), "refit"),
    ],
)
def test_uses_of_a_path(use, words):
    with pytest.raises(rs.RselectError, match=words):
        use(rs.lasso(X, Y))


def test_separation_is_explained():
    path = rs.lasso(X, X[:, 0] > 0, family="binomial")
    assert np.isfinite(path.coef.to_numpy()).all()
    assert "separated" in str(path.summary())


def test_a_very_wide_path_prints_briefly():
    x = np.random.default_rng(0).normal(size=(100, 20_000))
    path = rs.lasso(x, x[:, 0] + x[:, 1:99].sum(axis=1))
    assert len(str(path.summary()).splitlines()) < 40
    assert len(str(path[-1].summary()).splitlines()) < 60
