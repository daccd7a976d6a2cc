"""What must not matter, for every method."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from threadpoolctl import threadpool_limits

import rselect as rs


def logistic(method):
    return lambda x, y, **options: method(x, y > 0, family="binomial", **options)


#: Each gives one model; those that count rows come last, since weights do not repeat rows there.
BY_WEIGHT = {
    "lasso": lambda *data, **options: rs.lasso(*data, **options).at(lam=0.05),
    "ridge": lambda *data, **options: rs.ridge(*data, **options).at(df=3),
    "elastic net": lambda *data, **options: rs.elastic_net(*data, **options)[20],
    "logistic lasso": logistic(lambda *data, **options: rs.lasso(*data, **options).at(lam=0.03)),
    "lars": lambda *data, **options: rs.lars(*data, **options).at(step=3),
    "pcr": lambda *data, **options: rs.pcr(*data, **options).at(size=2),
    "pls": lambda *data, **options: rs.pls(*data, **options).at(size=2),
    "subsets": lambda *data, **options: rs.subsets(*data, method="forward", **options).at(size=3),
}
TALL_ONLY = {
    "lm": rs.lm,
    "glm": logistic(rs.glm),
    "stepwise": rs.stepwise,
    "logistic stepwise": logistic(rs.stepwise),
    "best subset": rs.best_subset,
}
CASES = [(name, p) for name in BY_WEIGHT for p in (6, 90)] + [(name, 6) for name in TALL_ONLY]
METHODS = BY_WEIGHT | TALL_ONLY

every_method = pytest.mark.parametrize("name, p", CASES)
quickly = partial(settings, max_examples=6, derandomize=True, deadline=None, database=None)
seeds = given(seed=st.integers(0, 10**6))


def data(seed, p, n=70):
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(n, p)) + rng.normal(size=(n, 1))).astype(np.float32).astype(float)
    return rng, x, x[:, :3] @ [1, -1, 0.5] + 2 * rng.normal(size=n)


def same(ours, theirs):
    assert_allclose(ours, theirs, atol=1e-6)


@every_method
@quickly()
@seeds
def test_order_of_rows_and_columns(name, p, seed):
    rng, x, y = data(seed, p)
    rows, columns = rng.permutation(len(y)), rng.permutation(p)
    shuffled = METHODS[name](x[rows][:, columns], y[rows])
    same(shuffled.fitted, METHODS[name](x, y).fitted[rows])


@every_method
@quickly()
@seeds
def test_units_and_shifts(name, p, seed):
    rng, x, y = data(seed, p)
    moved = (x + rng.choice([0, 1e6], p)) * 10.0 ** rng.integers(-12, 13, p)
    same(METHODS[name](moved, y).fitted, METHODS[name](x, y).fitted)


@pytest.mark.parametrize("name, p", [case for case in CASES if case[0] in BY_WEIGHT])
@quickly()
@seeds
def test_whole_weights_are_repeated_rows(name, p, seed):
    rng, x, y = data(seed, p)
    weights = rng.choice([0, 1, 1, 2], len(y))
    repeated = METHODS[name](x.repeat(weights, axis=0), y.repeat(weights))
    same(METHODS[name](x, y, weights=weights).coef, repeated.coef)


@every_method
def test_storage(name, p):
    _, x, y = data(0, p)
    frozen = x.copy()
    frozen.flags.writeable = False
    forms = [
        frozen,
        np.asfortranarray(x),
        x.astype(np.float32),
        x.astype(">f8"),
        x.astype(object),
        x.tolist(),
        np.repeat(x, 2, axis=1)[:, ::2],
        x[::-1].copy()[::-1],
        sparse.coo_matrix(x),
    ]
    for form in forms:
        same(METHODS[name](form, y).coef, METHODS[name](x, y).coef)


@pytest.mark.parametrize("shape", [(30_000, 60), (150, 14_000)])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_thread_count(shape, family):
    _, x, y = data(0, shape[1], shape[0])
    results = []
    for threads in 1, 2, 3:
        with threadpool_limits(threads):
            path = rs.lasso(x, y if family == "gaussian" else y > 0, family=family, n_lambdas=12)
            results.append(np.append(path.coef, path.cv(folds=3).table["mean"]))
    assert_allclose(results[1:], results[:2], rtol=1e-11, atol=1e-13)
