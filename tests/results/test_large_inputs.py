"""The shortcuts that only large inputs take, against the plain formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.metrics import log_loss, roc_auc_score

import rselect as rs


@pytest.mark.parametrize("n", [65, 100, 131])
def test_leave_one_out_over_many_folds_is_the_press_statistic(n):
    rng = np.random.default_rng(n)
    x, y = rng.normal(size=(n, 3)) + 1e4, rng.normal(size=n)
    basis = np.linalg.qr(np.column_stack([np.ones(n), x - x.mean(axis=0)]))[0]
    errors = (y - basis @ (basis.T @ y)) / (1 - (basis**2).sum(axis=1))
    assert_allclose(rs.pcr(x, y).cv("loo").table["mean"].iloc[-1], np.mean(errors**2), rtol=1e-9)


def test_scores_of_many_rows_with_ties():
    rng = np.random.default_rng(0)
    x = rng.integers(4, size=(20_000, 3)) * 1.0
    y = (x[:, 0] + 2 * rng.normal(size=len(x)) > 1) * 1.0
    path = rs.lasso(x, y, family="binomial", lambdas=[1, 0.01, 0.0001])
    chances = path.predict(x).to_numpy().T
    scores = path.evaluate(x, y)
    assert_allclose(scores["auc"], [roc_auc_score(y, chance) for chance in chances])
    assert_allclose(scores["deviance"], [2 * log_loss(y, chance) for chance in chances])
    assert_allclose(scores["mae"], np.abs(y - chances).mean(axis=1))


@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("size", [1, 5])
def test_a_missing_value_matters_only_in_a_column_that_is_used(form, size):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 20))
    fit = rs.lasso(x, x[:, :5] @ [5, 4, 3, 2, 1] + rng.normal(size=200)).at(size=size)
    expected = fit.coef.iloc[0] + x @ fit.coef.iloc[1:]
    x[0, fit.columns[0]] = expected[0] = x[1, 19] = np.nan
    x[2, 18] = np.inf
    assert_allclose(fit.predict(form(x)), expected)


def test_naming_the_index_of_coef_does_not_name_the_next():
    path = rs.lasso("mpg ~ .", rs.datasets.load("mtcars"))
    path.coef.columns.name = path[3].coef.index.name = "mine"
    assert path.coef.columns.name is None
