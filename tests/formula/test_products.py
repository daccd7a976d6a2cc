"""Factor and interaction columns against their definition, which is read from their names."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rselect as rs
from rselect.formula import formula_frame, products

pytestmark = pytest.mark.filterwarnings("ignore::rselect.RselectWarning")

FORMULAS = [
    "y ~ s + x",
    "y ~ 0 + x + s + log(u)",
    "y ~ x * s",
    "y ~ g * s + u",
    "y ~ g:s:h",
    "y ~ g:h:s:x + x:u",
    "y ~ s * two * x * u",
    "y ~ (g + s + h + x)^2",
]


@pytest.fixture(scope="module")
def shops():
    rng = np.random.default_rng(0)
    sizes = {"s": 220, "g": 3, "h": 4, "two": 2}
    factors = {k: [f"_{c}" for c in rng.permutation(500) % size] for k, size in sizes.items()}
    numbers = {"y": rng.normal(size=500), "x": rng.integers(-2, 3, 500), "u": rng.random(500)}
    return pd.DataFrame(numbers | factors)


def by_definition(names, data):
    pieces = {"x": data.x.to_numpy(), "u": data.u.to_numpy(), "log(u)": np.log(data.u.to_numpy())}
    for factor in ("s", "g", "h", "two"):
        values = data[factor].to_numpy()
        pieces |= {factor + level: values == level for level in set(values)}
    return np.array([np.prod([pieces[p] for p in name.split(":")], axis=0) for name in names]).T


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("sparse", [False, True])
def test_each_column_is_the_product_that_it_is_named_for(shops, formula, sparse, monkeypatch):
    monkeypatch.setattr(products, "batch_rows", lambda width: 230)
    frame = formula_frame(formula, shops, sparse=sparse)
    expected = by_definition(frame.schema.names, shops)
    if sparse:
        assert frame.x.has_canonical_format
        assert frame.x.nnz == np.count_nonzero(expected)
    assert_allclose(frame.x.toarray() if sparse else frame.x, expected, rtol=1e-14)
    for n_rows in (0, 1, 2, 219):  # shapes that broadcasting could mistake for one another
        x = frame.schema.encode(shops[:n_rows], np.arange(expected.shape[1])).x
        assert_allclose(x.toarray() if sparse else x, expected[:n_rows], rtol=1e-14)


def test_sparse_contrasts_and_bases_equal_dense(shops):
    formula = "y ~ ordered(g):s + s:poly(u, 2) + C(h, contr.sum) * x"
    sparse, dense = formula_frame(formula, shops, sparse=True), formula_frame(formula, shops)
    assert_allclose(sparse.x.toarray(), dense.x, rtol=1e-14)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(
    "term", ["x:u", "s:x:u", "x:u:I(x^2)", "cbind(1, x):u", "C(h, contr.helmert):x:u", "g * x * u"]
)
def test_a_product_is_refused_just_when_it_reaches_the_limit(shops, term, sparse, refused):
    formula = f"y ~ s + {term}"
    usual = formula_frame(formula, shops, sparse=sparse)
    # Each column that has u is proportional to it. Keep u itself well within the limit.
    shops = shops.assign(x=shops.x * 1e10)
    x = formula_frame(formula, shops).x[:, ["u" in name for name in usual.schema.names]]
    under, over = (shops.assign(u=shops.u * k * 1e140 / np.abs(x).max()) for k in (0.999, 1.001))
    columns = np.arange(usual.schema.n_columns)
    formula_frame(formula, under, sparse=sparse)
    usual.schema.encode(under, columns)
    with refused("reaches 1e+140", ":u"):
        formula_frame(formula, over, sparse=sparse)
    with refused("reaches 1e+140", ":u"):
        usual.schema.encode(pd.concat([over, over[:1].assign(x=np.nan)]), columns)


def test_large_values_that_never_meet_are_allowed():
    data = {"y": [1, 2, 4], "a": [1e100, 1, 2], "b": [1, 1e100, 3]}
    assert formula_frame("y ~ a:b", data).x.ravel().tolist() == [1e100, 1e100, 6]


@pytest.mark.parametrize("sparse", [False, True])
def test_a_product_that_overflows_on_the_way_is_refused(shops, sparse, refused):
    with refused("Rescale"):
        data = shops.assign(x=1e120, u=1e120, v=1e120, w=1e-300)
        formula_frame("y ~ s:x:u:v:w", data, sparse=sparse)


def test_crossing_large_factors_takes_memory_only_for_what_is_stored():
    rows = np.arange(50_000)
    data = pd.DataFrame({"y": rows, "a": rows % 401, "b": rows % 400})
    tracemalloc.start()
    frame = formula_frame("y ~ factor(a):factor(b)", data, sparse=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frame.x.shape == (50_000, 401 * 400)
    assert frame.x.nnz == 50_000
    assert peak < 30e6


def test_no_zero_prints_with_a_sign(shops):
    x = rs.model_matrix("~ g * x", shops).to_numpy()
    assert not np.signbit(x[x == 0]).any()
