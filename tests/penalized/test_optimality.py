"""Every route through the solver must end at the optimum."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from optimality import path_violation
from random_problems import FAMILIES, problem, response
from scipy import sparse

import rselect as rs

#: Wide problems with dependent columns, in which a Newton step can be enormous.
DEPENDENT = [38, 176, 474, 513, 872, 1162, 1325, 1445]


def limit(family):
    return 1e-9 if family == "gaussian" else 1e-6


@pytest.mark.parametrize("seed", [*range(1000, 1200), *DEPENDENT])
def test_random_problems(seed):
    q = problem(seed)
    path = rs.elastic_net(q.x, q.y, **q.options)
    assert path_violation(q.x, q.y, path, **q.options) <= limit(q.options["family"])
    assert (np.diff(path.lambdas) < 0).all()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shape", [(40_000, 40), (150, 3000), (700, 200)])
@pytest.mark.parametrize("order", "CF")
def test_large_enough_for_threads_and_sketches(family, shape, order):
    rng = np.random.default_rng(shape[1])
    x = np.asarray(rng.normal(size=shape) + rng.normal(size=(shape[0], 1)), order=order)
    y = response(rng, family, x)
    path = rs.lasso(x, y, family=family, n_lambdas=25, lambda_min_ratio=0.02)
    assert path_violation(x, y, path, family=family) <= limit(family)


@pytest.mark.parametrize("family", FAMILIES)
def test_sparse_and_too_large_to_make_dense(family):
    rng = np.random.default_rng(0)
    x = sparse.random_array((30_000, 400_000), density=5e-6, format="csc", rng=rng)
    x = sparse.hstack([sparse.csc_array(rng.normal(10, size=(30_000, 1))), x], format="csc")
    y = response(rng, family, x[:, :1].toarray())
    path = rs.lasso(x, y, family=family, n_lambdas=4, lambda_min_ratio=0.1)
    assert path_violation(x, y, path, family=family) <= limit(family)


def factor_data(n, family):
    rng = np.random.default_rng(n)
    data = pd.DataFrame({f"g{j}": rng.choice(list("abcde"), n) for j in range(12)})
    data["x"] = rng.normal(size=n)
    effects = np.column_stack([data.g0 == "b", data.g1 == "c", data.x]) * 1.0
    return data.assign(y=response(rng, family, effects))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("n", [40, 1500])
@pytest.mark.parametrize("l1_ratio", [1, 0.4])
def test_group_lasso(family, n, l1_ratio):
    data, options = factor_data(n, family), {"family": family, "l1_ratio": l1_ratio}
    formula = "y ~ . - x + poly(x, 3, raw = TRUE)"
    path = rs.elastic_net(formula, data, group_lasso=True, **options)
    x, groups = rs.model_matrix(formula, data).to_numpy()[:, 1:], path.design.schema.assign
    assert path_violation(x, data.y.to_numpy(), path, groups=groups, **options) <= limit(family)


def test_group_lasso_ignores_the_reference_level():
    data = factor_data(200, "gaussian")
    first, second = (
        rs.lasso(f"y ~ relevel(factor(g0), ref = '{level}') + g1 + g2 + x", data, group_lasso=True)
        for level in "ad"
    )
    assert_allclose(first.lambdas, second.lambdas)
    assert_allclose(first.predict(data), second.predict(data), atol=1e-8)
    assert set((first.coef.filter(like="g1") != 0).sum(axis=1)) == {0, 4}


def test_group_lasso_with_a_redundant_column():
    data = factor_data(100, "gaussian")
    plain = rs.lasso("y ~ g0 + cbind(x, x^2)", data, group_lasso=True)
    padded = rs.lasso("y ~ g0 + cbind(x, x^2, x + x^2)", data, group_lasso=True)
    assert_allclose(padded.predict(data), plain.predict(data), atol=1e-8)


def test_factor_with_thousands_of_levels_stays_sparse():
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"id": pd.Categorical(rng.integers(3000, size=20_000))})
    data["x"] = rng.normal(size=len(data))
    data["y"] = data.x + data.id.cat.codes % 3 + rng.normal(size=len(data))
    path = rs.lasso("y ~ .", data, n_lambdas=10)
    assert path.design.is_sparse
    assert path_violation(path.design.x, data.y.to_numpy(), path) <= 1e-9
