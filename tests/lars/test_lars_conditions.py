import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from differential.lars import KINDS, LARS, random_data, violation
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy import sparse

import rselect as rs
from rselect.methods.lars import knots, screening

pytestmark = pytest.mark.filterwarnings("ignore::rselect.RselectWarning")
quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)
seeds, methods = st.integers(0, 10**6), st.sampled_from(LARS)


def data(n, p, kind="correlated", seed=0):
    return random_data(np.random.default_rng(seed), n, p, kind)


def checked(x, y, method="lasso", **options):
    path = rs.lars(x, y, method=method, **options)
    slopes = path.coef.to_numpy()[:, -x.shape[1] :]
    assert violation(x, y, slopes, path.lambdas, method, **options) < 1e-9
    assert method == "stepwise" or (np.diff(path.lambdas) <= 0).all()
    return path


@quick
@given(seeds, methods, st.sampled_from(KINDS), st.booleans(), st.booleans(), st.booleans())
def test_conditions_hold_at_every_knot(seed, method, kind, standardize, intercept, weighted):
    random = np.random.default_rng(seed)
    x, y = random_data(random, random.integers(5, 40), random.choice([1, 3, 12, 40, 900]), kind)
    weights = random.exponential(size=len(y)) if weighted else None
    path = checked(x, y, method, standardize=standardize, intercept=intercept, weights=weights)
    squares = (y[:, None] - path.predict(x).to_numpy()) ** 2
    rss = squares.sum(axis=0) if weights is None else weights @ squares
    assert_allclose(path.table["deviance"], rss, atol=1e-9 * rss[0])


@quick
@given(arrays(int, (7, 9), elements=st.integers(-1, 1), fill=st.nothing()), methods, st.booleans())
def test_conditions_hold_among_exact_ties(cells, method, standardize):
    assume(np.ptp(cells[:, 0]) > 0)
    checked(cells[:, 1:] * 1.0, cells[:, 0] * 1.0, method, standardize=standardize)


@settings(quick, max_examples=25)
@given(seeds, st.sampled_from([(40, 8), (15, 30)]), st.floats(0.02, 0.98))
def test_agrees_with_lasso_between_knots(seed, shape, share):
    x, y = data(*shape, seed=seed)
    path = rs.lars(x, y)
    lam = share**2 * path.lambdas[0]
    expected = rs.lasso(x, y).at(lam=lam / np.sqrt(len(y)))
    assert_allclose(path.at(lam=lam).coef, expected.coef, atol=1e-7)


def test_tied_columns_enter_at_one_knot():
    x = np.array(list(product([-1.0, 1.0], repeat=4)))
    path = checked(x, x @ [2, 2, 2, 1])
    assert path.table["action"].tolist() == ["", "+ V1, + V2, + V3", "+ V4"]
    assert_allclose(path.lambdas, [8, 4, 0])
    with pytest.raises(rs.RselectError, match="enter together"):
        path.at(size=2)


def test_twin_columns_leave_at_one_knot():
    diabetes = rs.datasets.load("diabetes")
    x, y = diabetes.drop(columns="y").to_numpy(), diabetes["y"].to_numpy()
    path = checked(np.kron(np.eye(2), x), np.tile(y - y.mean(), 2), intercept=False)
    assert len(path) == 13
    assert path.table["action"][11] == "- V7, - V17"


@pytest.mark.parametrize("method", LARS)
@pytest.mark.parametrize("n", [30, 6])
def test_redundant_columns_are_named(method, n):
    x, y = data(n, 5)
    frame = pd.DataFrame(x, columns=list("abcde")).assign(twin=-2 * x[:, 0], flat=0.1, y=y)
    frame["y"] += 9 * x[:, 0]
    with pytest.warns(rs.RselectWarning, match=r"flat \(constant\); twin \(collinear"):
        path = rs.lars("y ~ .", frame, method=method)
    assert_allclose(path.coef.iloc[:, :6], rs.lars(x, frame["y"], method=method).coef, atol=1e-8)
    assert "twin" in str(path.summary())


@pytest.mark.parametrize("method", LARS)
@pytest.mark.parametrize("degree", [7, 11])
def test_ill_conditioned_path_ends_at_least_squares(method, degree):
    t = np.linspace(0, 1, 200)
    x, y = t[:, None] ** np.arange(degree + 1), np.sin(7 * t) + np.cos(300 * t) / 10
    q, r = np.linalg.qr(x)
    expected = np.linalg.solve(r, q.T @ y)
    end = rs.lars(x[:, 1:], y, method=method).coef.iloc[-1]
    assert_allclose(end, expected, atol=1e-15 * np.linalg.cond(x) * abs(expected).max())


@pytest.mark.parametrize(("n", "p", "method"), [(500, 490, "lasso"), (150, 1500, "stagewise")])
def test_long_paths_do_not_drift(n, p, method):
    assert len(checked(*data(n, p), method)) > 1000


def test_wide_path_saturates():
    x, y = data(25, 2000)
    path = checked(x, y)
    assert path.table["size"].max() == 24
    assert_allclose(path[-1].fitted, y, atol=1e-9)
    assert path.table["cp"].isna().all()
    with pytest.raises(rs.RselectError, match="sigma2"):
        path.select("cp")


@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("method", LARS)
@pytest.mark.parametrize("intercept", [True, False])
def test_screening_changes_nothing(monkeypatch, layout, method, intercept):
    x, y = data(12, 120, "units")
    options = {"method": method, "intercept": intercept, "weights": np.arange(12) % 4}
    expected = rs.lars(x, y, max_steps=12, **options).coef
    monkeypatch.setattr(knots, "SCREEN_FROM", 0)
    monkeypatch.setattr(screening, "WATCHED", 2)  # so that most batches miss a column
    assert_allclose(rs.lars(layout(x), y, max_steps=12, **options).coef, expected, atol=1e-7)


def test_wide_data_with_repeated_rows_ends_short_of_an_exact_fit():
    x, y = data(10, 1000)
    path = checked(np.vstack([x, x]), np.append(y + 1, y - 1))
    assert_allclose(path.table["deviance"].iloc[-1], 20)


@pytest.mark.parametrize("p", [6, 40])
def test_weights_are_repeated_rows(p):
    (x, y), counts = data(20, p), np.arange(20) % 3
    weighted, repeated = (
        rs.lars(x, y, weights=counts),
        rs.lars(x.repeat(counts, 0), y.repeat(counts)),
    )
    assert_allclose(weighted.coef, repeated.coef, atol=1e-8)
    assert_allclose(weighted.lambdas, repeated.lambdas)


@pytest.mark.parametrize("p", [6, 900])
@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_units_and_offsets_do_not_matter(p, unit):
    x, y = data(20, p)
    units, offset = unit ** (np.arange(p) % 3 - 1), np.arange(20) * unit
    path, other = rs.lars(x, y), rs.lars((x + 100) * units, y * unit + offset, offset=offset)
    assert_allclose(other.coef.iloc[:, 1:] * units / unit, path.coef.iloc[:, 1:], atol=1e-7)


@pytest.mark.parametrize("method", LARS)
def test_fit_between_knots_knows_its_rss(method):
    path = rs.lars(*data(30, 6), method=method)
    fit = path.at(step=2.3)
    assert_allclose(fit.deviance, (fit.residuals**2).sum())
    assert fit.df == path.table["df"][3]


@pytest.mark.parametrize("method", LARS)
def test_norm_is_exact_where_a_coefficient_crosses_zero(method):
    path = rs.lars(*data(22, 20), method=method)
    scale, whole = path.candidates.scale, path.candidates.norms[-1]
    for fraction in np.linspace(0, 1, 41):
        for fit in (path.at(fraction=fraction), path.at(norm=fraction * whole)):
            assert_allclose(abs(fit.coef[1:]) @ scale, fraction * whole)


def test_max_steps_gives_the_start_of_the_path():
    x, y = data(30, 8)
    whole, start = rs.lars(x, y), rs.lars(x, y, max_steps=3)
    pd.testing.assert_frame_equal(start.table, whole.table[:4])
    assert len(rs.lars(x, y, max_steps=0)) == 1
    with pytest.raises(rs.RselectError, match="lam must be at least"):
        start.at(lam=0)


def test_positions_beyond_the_ends():
    path = rs.lars(*data(30, 4))
    assert path.at(lam=1e9).size == 0
    assert_allclose(path.at(norm=1e9).coef, path.coef.iloc[-1])
    assert_allclose(path.candidates.norms, abs(path.coef.iloc[:, 1:]) @ path.candidates.scale)


def test_nothing_to_enter():
    frame = pd.DataFrame({"x": [1, 1, -1, -1], "y": [1, -1, 1, -1]})
    for formula in ("y ~ 1", "y ~ x"):
        path = rs.lars(formula, frame)
        assert path.lambdas.tolist() == [0]
        assert path.at(fraction=0.5).size == 0
        assert len(path.cv(folds="loo").table) == 100


@pytest.mark.parametrize("options", [{"method": "lars"}, {"max_steps": -1}, {"standardize": 1}])
def test_bad_options(options):
    with pytest.raises(rs.RselectError, match=next(iter(options))):
        rs.lars(*data(9, 2), **options)


def test_pickles():
    path = rs.lars(*data(12, 900))
    assert_allclose(
        pickle.loads(pickle.dumps(path)).at(fraction=0.3).coef, path.at(fraction=0.3).coef
    )
