import pickle

import numpy as np
import pandas as pd
import pytest

import rselect as rs

N, SLOPES = 40, np.array([2.0, -1.0, 0.5])
X = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 3)), columns=list("abc"))
FULL = {"full": lambda d: rs.lm("y ~ .", d)}


def truth(d):
    return d[list("abc")] @ SLOPES


def simulate(rng):
    return X.assign(y=truth(X) + 2 * rng.normal(size=N))


def theory(hat):
    """A linear smoother's squared bias and variance on its own rows, with noise 4."""
    return [np.mean((hat @ truth(X) - truth(X)) ** 2), 4 * np.trace(hat @ hat.T) / N]


def test_least_squares_follows_the_theory():
    result = rs.bias_variance(
        {**FULL, "a": lambda d: rs.lm("y ~ a", d)}, simulate, truth, repeats=300
    )
    for name, columns in {"full": list("abc"), "a": ["a"]}.items():
        x = np.column_stack([np.ones(N), X[columns]])
        expected = [*theory(x @ np.linalg.pinv(x)), 4]
        row = result.table.loc[name]
        np.testing.assert_allclose(row[:3], expected, rtol=0.15, atol=0.01)
        assert row["mse"] == pytest.approx(row[:3].sum())


def test_a_ridge_path_follows_the_theory():
    lambdas = [100, 10, 1]
    ridge = {"ridge": lambda d: rs.ridge("y ~ .", d, lambdas=lambdas, lambda_scale="rss")}
    result = rs.bias_variance(ridge, simulate, truth, test=X, noise=4, repeats=300)
    z = ((X - X.mean()) / X.std(ddof=0)).to_numpy()
    hats = [1 / N + z @ np.linalg.solve(z.T @ z + lam * np.eye(3), z.T) for lam in lambdas]
    table = result.table
    assert table["lam"].tolist() == lambdas
    np.testing.assert_allclose(
        table[["squared_bias", "variance"]], [theory(hat) for hat in hats], rtol=0.15, atol=0.015
    )
    assert result.best["mse"].item() == table["mse"].min()


@pytest.mark.parametrize(
    ("method", "position"),
    [("lasso", "lam"), ("lars", "fraction"), ("pcr", "size"), ("subsets", "size")],
)
def test_a_path_is_followed_at_the_same_positions_in_every_training_set(method, position):
    def path(d):
        return getattr(rs, method)("y ~ .", d)

    curve = rs.bias_variance({"path": path}, simulate, truth, repeats=4).curves["path"]
    row = len(curve) // 2
    one = {"one": lambda d: path(d).at(**{position: curve[position][row]})}
    expected = rs.bias_variance(one, simulate, truth, repeats=4).table
    np.testing.assert_allclose(curve.iloc[row, 1:], expected.iloc[0], atol=1e-9)


def test_processes_change_nothing_and_results_pickle():
    # Lambdas, since workers cannot import this module.
    world = (lambda rng: X.assign(y=X.a + rng.normal(size=N)), lambda d: d.a)
    one, two = (rs.bias_variance(FULL, *world, repeats=6, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.table, pickle.loads(pickle.dumps(two)).table)
    assert "Squared bias" in str(two.summary())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FULL, lambda rng: simulate(np.random.default_rng(1)), truth), "was the same"),
        ((FULL, simulate, lambda d: [1, 2]), "What truth returns"),
        ((FULL, lambda rng: (X, truth(X)), truth), "data frame"),
        ((FULL, X, truth), "must be functions"),
        (({**FULL, "half": lambda d: rs.lm("I(y / 2) ~ .", d)}, simulate, truth), "scales"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(rs.RselectError, match=message):
        rs.bias_variance(*arguments, repeats=3)
