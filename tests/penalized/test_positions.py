"""at(), degrees of freedom and criteria, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

import rselect as rs


def data(n, p, seed=0):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))) * rng.uniform(0.5, 3, p)
    return x, x[:, :3] @ [1, -1, 0.5] + rng.normal(size=n)


def with_ones(x):
    return np.column_stack([np.ones(len(x)), x])


SHAPES = pytest.mark.parametrize("shape", [(50, 8), (20, 40)])


@SHAPES
@pytest.mark.parametrize("fraction", [0, 0.01, 0.4, 0.999, 1])
def test_constraint_form_agrees_with_lars(shape, fraction):
    x, y = data(*shape)
    ours, exact = rs.lasso(x, y).at(fraction=fraction), rs.lars(x, y).at(fraction=fraction)
    assert_allclose(ours.coef, exact.coef, atol=1e-6)


@pytest.mark.parametrize("method, order", [(rs.lasso, 1), (rs.elastic_net, 1), (rs.ridge, 2)])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_norm(method, order, family):
    x, y = data(60, 8)
    fit = method(x, y if family == "gaussian" else y > 0, family=family).at(norm=1.3)
    assert_allclose(np.linalg.norm(fit.coef[1:] * x.std(axis=0), order), 1.3, rtol=1e-7)


def test_size_ends_at_the_next_knot():
    x, y = data(50, 8)
    knot = rs.lars(x, y).lambdas[2] / np.sqrt(50)
    for fit in rs.lasso(x, y).at(size=2), rs.lasso(x, y).at(df=3):
        assert fit.size == 2
        assert_allclose(fit.lam, knot, rtol=1e-8)


@SHAPES
@pytest.mark.parametrize("keep", [(), ("V2", "V5")])
def test_ridge_df_and_loo_by_brute_force(shape, keep):
    x, y = data(*shape)
    weights = np.arange(len(y)) % 4 * 1.0
    path = rs.ridge(x, y, weights=weights, keep=keep, lambda_scale="rss")
    fit = path.at(df=6.5)
    factor = np.array([f"V{j + 1}" not in keep for j in range(shape[1])]) * 1.0
    variance = np.cov(x.T, aweights=weights, ddof=0).diagonal()
    penalty = np.diag([0, *(fit.lam * factor / factor.mean() * variance)])
    z = with_ones(x)

    def solve(w, right):
        return np.linalg.solve(z.T * w @ z + penalty, z.T * w @ right)

    assert_allclose(np.trace(solve(weights, z)), 6.5)
    assert_allclose(fit.coef, solve(weights, y), atol=1e-9)
    left_out = [y[i] - z[i] @ solve(weights * (np.arange(len(y)) != i), y) for i in range(len(y))]
    assert_allclose(fit.criterion("loo"), np.average(np.square(left_out), weights=weights))


@pytest.mark.parametrize("shape", [(50, 8), (20, 90)])
@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_elastic_net_df_is_the_hat_matrix_trace(shape, family):
    x, y = data(*shape)
    y = {"gaussian": y, "binomial": y > 0, "multinomial": np.digitize(y, [-1, 1])}[family]
    fit = rs.elastic_net(x, y, family=family, l1_ratio=0.02).at(lam=0.3)
    z, coef = with_ones(x), np.asarray(fit.coef).reshape(shape[1] + 1, -1)
    if family == "multinomial":
        chances = special.softmax(z @ coef, axis=1)
        curvature = [np.diag(p) - np.outer(p, p) for p in chances]
    else:
        p = special.expit(z @ coef)[:, :, None]
        curvature = p * (1 - p) if family == "binomial" else np.ones_like(p)
    hessian = sum(np.kron(np.outer(row, row), c) for row, c in zip(z, curvature, strict=True))
    ridge = len(y) * 0.3 * 0.98 * np.append(0, x.var(axis=0)).repeat(coef.shape[1])
    active = np.ix_(*[coef.ravel() != 0] * 2)
    system = hessian + np.diag(ridge / (y.std() if family == "gaussian" else 1))
    assert_allclose(fit.df, np.trace(np.linalg.pinv(system[active], 1e-12) @ hessian[active]))


@pytest.mark.parametrize("method", [rs.lasso, rs.ridge])
def test_no_penalty_is_as_accurate_as_qr(method):
    x = np.linspace(1, 3, 40)[:, None] ** np.arange(1, 8)
    assert_allclose(method(x, 1 + x.sum(axis=1)).at(lam=0).coef, 1, rtol=1e-6)


def test_wide_ridge_without_a_penalty_is_the_shortest_solution():
    x, y = data(10, 30)
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    shortest = np.linalg.pinv(z, 1e-10) @ (y - y.mean()) / x.std(axis=0)
    assert_allclose(rs.ridge(x, y).at(lam=0).coef[1:], shortest)


def test_criteria_with_a_known_variance():
    x, y = data(20, 40)
    path = rs.lasso(x, y)
    rss, d = ((path.predict(x).to_numpy() - y[:, None]) ** 2).sum(axis=0), path.table["size"] + 1
    assert_allclose(path.criterion("cp", sigma2=2), rss / 2 - 20 + 2 * d)
    assert_allclose(path.criterion("aic", sigma2=2), rss / 2 + 20 * np.log(4 * np.pi) + 2 * d)


def test_relaxed_end_is_least_squares():
    x, y = data(50, 8)
    fit = rs.lasso(x, y, relax=True).at(lam=0.4, gamma=0)
    chosen = np.flatnonzero(rs.lasso(x, y).at(lam=0.4).coef)
    solution, rss = np.linalg.lstsq(with_ones(x)[:, chosen], y)[:2]
    assert_allclose(fit.coef.iloc[chosen], solution)
    assert_allclose(fit.deviance, rss)


def test_several_ratios_share_their_folds():
    x, y = data(50, 8)
    cv = rs.elastic_net(x, y, l1_ratio=[0, 0.5, 1]).cv(folds=5)
    alone = {a: rs.elastic_net(x, y, l1_ratio=a).cv(folds=5) for a in (0, 0.5, 1)}
    assert_allclose(cv.table["mean"], pd.concat([one.table["mean"] for one in alone.values()]))
    best = min(alone, key=lambda a: alone[a].table["mean"].min())
    assert cv.select("min").l1_ratio == best
    assert_allclose(cv.select("min").coef, alone[best].select("min").coef)


def test_infinite_factor_leaves_a_column_out():
    x, y = data(50, 4)
    for method in rs.lasso, rs.ridge:
        without = method(x[:, 1:], y).at(lam=0.1).coef
        fit = method(x, y, penalty_factor={"V1": np.inf}).at(lam=0.1)
        assert fit.coef["V1"] == 0
        assert_allclose(fit.coef.drop("V1"), without)


@pytest.mark.parametrize("options", [{}, {"keep": "V6"}, {"upper": 50}])
def test_a_relaxed_multinomial_refits_each_column_in_every_class(options):
    x, score = data(200, 8)
    y = np.digitize(score, [-1, 1])
    path = rs.lasso(x, y, family="multinomial", relax=True, n_lambdas=10, **options)
    used = path.at(lam=0.05).coef.to_numpy() != 0
    chosen = used.any(axis=1)
    assert not used[chosen].all() and not chosen.all()
    fit = path.at(lam=0.05, gamma=0)
    gradient = with_ones(x).T @ (np.eye(3)[y] - fit.predict(x).to_numpy()) / 200
    assert_allclose(gradient[chosen], 0, atol=1e-6)
    assert not fit.coef.to_numpy()[~chosen].any()
    assert fit.df == 2 * chosen.sum()


@pytest.mark.parametrize("gamma", [0, 0.25])
def test_relaxed_df_is_the_trace_of_the_blended_hat_matrix(gamma):
    x, y = data(20, 4)
    options = {"lambdas": [30], "lambda_scale": "rss", "relax": True}

    def fit(response):
        return rs.ridge(x, response, **options).at(lam=30, gamma=gamma)

    trace = sum(fit(y + unit).fitted[i] - fit(y).fitted[i] for i, unit in enumerate(np.eye(20)))
    assert_allclose(fit(y).df, trace, rtol=1e-7)


def test_a_ratio_is_found_despite_rounding():
    x, y = data(50, 8)
    path = rs.elastic_net(x, y, l1_ratio=np.linspace(0, 1, 11), n_lambdas=3)
    alone = rs.elastic_net(x, y, l1_ratio=0.3)
    assert_allclose(path.at(lam=0.1, l1_ratio=0.3).coef, alone.at(lam=0.1).coef)
