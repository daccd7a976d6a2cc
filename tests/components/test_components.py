import json
from pathlib import Path

import numpy as np
import pytest
from differential.lars import KINDS, random_data
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import rselect as rs

CASES = json.loads((Path(__file__).parents[1] / "reference" / "components.json").read_text())
both = pytest.mark.parametrize("method", [rs.pcr, rs.pls])


def data(n, p, kind="correlated", seed=0):
    return random_data(np.random.default_rng(seed), n, p, kind)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["method"])
def test_matches_r(case):
    frame = rs.datasets.load(case["data"])[: case["rows"]]
    options = {"standardize": case["standardize"], "max_size": case["size"]}
    path = getattr(rs, case["method"])(case["formula"], frame, **options)
    slopes = np.array(case["slopes"])
    assert_allclose(path.coef.iloc[1:, -slopes.shape[1] :], slopes, rtol=1e-7)
    assert_allclose(path.table["deviance"][1:], case["rss"], rtol=1e-8)
    assert_allclose(path.table["x_ratio"][1:], case["x_ratio"], rtol=1e-8)
    cv = path.cv(folds=4, seed=7)
    assert_allclose(cv.table["mean"][1:], case["cv"], rtol=1e-7)
    assert cv.select("min").position == ("size", cv.table["mean"].idxmin())


def test_summary_prints_r_percentages():
    text = str(rs.pls("mpg ~ .", rs.datasets.load("mtcars")).summary())
    assert ["2", "67.65", "85.39"] in [line.split() for line in text.splitlines()]


@pytest.mark.filterwarnings("ignore::rselect.RselectWarning")
@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(st.integers(0, 10**6), st.sampled_from([rs.pcr, rs.pls]), st.sampled_from(KINDS))
def test_ends_at_the_shortest_least_squares_solution(seed, method, kind):
    random = np.random.default_rng(seed)
    x, y = random_data(random, random.integers(5, 70), random.choice([1, 4, 30, 200]), kind)
    path = method(x, y, standardize=False)
    expected = np.linalg.lstsq(x - x.mean(axis=0), y - y.mean(), rcond=1e-11)[0]
    assert_allclose(path.coef.iloc[-1, 1:], expected, atol=1e-8 * (1 + abs(expected).max()))
    rss = ((y[:, None] - path.predict(x)) ** 2).sum()
    assert_allclose(path.table["deviance"], rss, atol=1e-9 * rss[0])


@both
@pytest.mark.parametrize("p", [5, 40])
def test_weights_are_repeated_rows(method, p):
    (x, y), counts = data(24, p), np.arange(24) % 3
    weighted = method(x, y, weights=counts, max_size=5)
    repeated = method(x.repeat(counts, 0), y.repeat(counts), max_size=5)
    assert_allclose(weighted.coef, repeated.coef, atol=1e-9)
    assert_allclose(weighted.table["x_ratio"], repeated.table["x_ratio"])


@both
@pytest.mark.parametrize("p", [5, 40])
def test_units_and_storage_do_not_matter(method, p):
    x, y = data(24, p)
    units = 10.0 ** np.linspace(-12, 12, p)
    other = method(sparse.csr_array(x * units), y * 1e-9).coef.iloc[:, 1:] * units * 1e9
    assert_allclose(other, method(x, y).coef.iloc[:, 1:], atol=1e-9)


@both
def test_ill_conditioned_path_ends_at_least_squares(method):
    t = np.linspace(0, 1, 100)
    x, y = t[:, None] ** np.arange(9), np.sin(7 * t)
    q, r = np.linalg.qr(x)
    assert_allclose(method(x[:, 1:], y).coef.iloc[-1], np.linalg.solve(r, q.T @ y), atol=1e-6)


@both
def test_constant_column_is_named_and_left_out(method):
    x, y = data(20, 4, "constant")
    with pytest.warns(rs.RselectWarning, match="V2"):
        path = method(x, y)
    assert_allclose(path.coef.drop(columns="V2"), method(x[:, [0, 2, 3]], y).coef)


@both
def test_folds_with_fewer_components_repeat_their_last(method):
    path = method(*data(12, 30))
    error = path.cv(folds=3).table["mean"]
    assert len(error) == len(path) == 12
    assert_allclose(error[7:], error[7])


def test_pls_keeps_its_sizes_after_reaching_least_squares():
    x = np.linalg.qr(data(20, 4)[0])[0]
    path = rs.pls(x, x @ [1, 2, 3, 4], intercept=False, standardize=False)
    assert_allclose(path.coef[1:], [[1, 2, 3, 4]] * 4)
    assert "reached at size 1" in str(path.summary())


@both
def test_sizes(method):
    x, y = data(20, 4)
    assert_allclose(method(x, y, max_size=0)[0].fitted, y.mean())
    assert len(method(x, y, max_size=99)) == 5
    with pytest.raises(rs.RselectError, match="size must be from 0 to 4"):
        method(x, y).at(size=5)
