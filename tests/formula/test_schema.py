"""A schema on new data, and what it tells the methods about its terms."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rselect.formula import formula_frame


def test_any_columns_in_any_order_need_only_their_variables(d):
    frame = formula_frame("y ~ k + g * poly(x, 2) + flag", d)
    assert_array_equal(frame.schema.encode(d[["g", "k"]], [2, 0]).x, frame.x[:, [2, 0]])
    assert frame.schema.encode(d[[]], []).x.shape == (30, 0)
    rng = np.random.default_rng(0)
    for size in range(1, 11):
        columns = rng.permutation(10)[:size]
        assert_allclose(frame.schema.encode(d.iloc[:, ::-1], columns).x, frame.x[:, columns])


@pytest.mark.parametrize(
    "right",
    [
        "I(x - mean(x)) + I(x / x[1])",
        "scale(log(x)) + ns(x, 3) + bs(x, 4)",
        "poly(x, k) + I(poly(x, 2) * 2)",
        "cut(x, 3) + cut(x, quantile(x), include.lowest = TRUE)",
        "as.numeric(factor(k)) + as.numeric(g)",
        "relevel(g, 'south') + interaction(g, flag) + ordered(k)",
        "factor(g, labels = 1:3) + I(x / largest(x))",
        ".",
    ],
)
def test_one_row_is_encoded_as_it_was_among_all(d, right):
    frame = formula_frame("y ~ " + right, d, context={"largest": np.max})
    every = np.arange(frame.schema.n_columns)
    for new in (d[4:5], d.iloc[4], d.iloc[4].to_dict()):
        assert_allclose(frame.schema.encode(new, every).x, frame.x[4:5], atol=1e-14)
    assert frame.schema.encode(d[:0], every).x.shape == (0, len(every))


def test_new_rows_keep_their_index_and_their_gaps(d):
    new = pd.DataFrame({"x": [1, None, 3], "g": ["West", "north", None]}, index=list("pqr"))
    rows = formula_frame("y ~ x + g + offset(x)", d).schema.encode(new, [0, 1, 2])
    assert list(rows.index) == ["p", "q", "r"]
    assert_array_equal(rows.x, [[1, 0, 1], [np.nan, 0, 0], [3, np.nan, np.nan]])
    assert_array_equal(rows.offset, [1, np.nan, 3])


@pytest.mark.parametrize("name", ["x", "g", "flag"])
@pytest.mark.parametrize("gap", [None, np.nan])
def test_a_new_column_may_be_wholly_missing(d, name, gap):
    schema = formula_frame(f"y ~ {name}", d).schema
    assert np.isnan(schema.encode(d.assign(**{name: gap}), [0]).x).all()


@pytest.mark.parametrize(
    ("change", "pieces"),
    [
        (lambda d: d.assign(g="west"), ["g has the level 'west'", "'West'"]),
        (lambda d: d.assign(k=7), ["factor(k) has the level '7'"]),
        (lambda d: d.drop(columns="x"), ["no column 'x'"]),
        (lambda d: d.drop(columns="g"), ["no column 'g'"]),
        (lambda d: d.assign(x="high"), ["'x' held numbers"]),
        (lambda d: d.assign(g=1), ["'g' held text"]),
        (lambda d: d.assign(flag=2), ["'flag' held True or False"]),
        (lambda d: d.assign(x=np.inf), ["x is infinite"]),
        (lambda d: d.to_numpy(), ["named columns"]),
    ],
)
def test_new_data_is_refused_by_name(d, refused, change, pieces):
    schema = formula_frame("y ~ x + g + factor(k) + flag", d).schema
    with refused(*pieces):
        schema.encode(change(d), np.arange(schema.n_columns))


def test_the_response_on_new_data(d):
    schema = formula_frame("scale(y) ~ x", d).schema
    assert_allclose(schema.encode_response(d[:2]).values, (d.y[:2] - d.y.mean()) / d.y.std())
    schema = formula_frame("g ~ x", d).schema
    response = schema.encode_response({"g": ["West", None]})
    assert response.levels == ("north", "south", "West")
    assert_array_equal(response.values, [2, np.nan])


def test_terms_are_found_however_they_are_written(d, refused):
    d["lot size"] = d["a-b"] = d.x
    schema = formula_frame("y ~ poly(x, 2) + `a-b` + g * `lot size`", d).schema
    spellings = {
        0: ["poly(x,2)", " poly( `x`, 2.0 )"],
        1: ["a-b", "`a-b`"],
        3: ["lot size", "`lot size`"],
        4: ["`lot size` : g", "lot size:g"],
        None: ["x", "g + k", ".", "1", "(", ""],
    }
    for term, labels in spellings.items():
        assert [schema.find_term(label) for label in labels] == [term] * len(labels)
    assert schema.terms_in("~ `lot size` * g") == schema.terms_in(". ~ g * `lot size`") == [2, 3, 4]
    assert schema.terms_in("y ~ 1") == []
    with refused("term k"):
        schema.terms_in("~ k")
    with refused("response x"):
        schema.terms_in("x ~ g")


def test_margins_and_smaller_formulas(d):
    schema = formula_frame("log(y + 9) ~ 0 + x * k * g - x:g + offset(k)", d).schema
    assert schema.terms == ["x", "k", "g", "x:k", "k:g", "x:k:g"]
    assert schema.margins == {3: (0, 1), 4: (1, 2), 5: (0, 1, 2, 3, 4)}
    assert schema.formula([0, 4]) == "log(y + 9) ~ x + k:g + offset(k) - 1"
    assert schema.formula([]) == "log(y + 9) ~ 1 + offset(k) - 1"
    assert schema.levels == {"g": ("north", "south", "West")}


def test_a_schema_holds_no_rows(d):
    formula = "y ~ . + ns(x, 3) + scale(x) + I(x - mean(x)) + factor(k)"
    small, large = (formula_frame(formula, data).schema for data in (d, pd.concat([d] * 100)))
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 100


def test_state_from_all_rows_encodes_a_part_alike(d):
    formula = "g ~ I(x - mean(x)) + factor(k) + poly(x, 2)"
    whole = formula_frame(formula, d)
    part = formula_frame(formula, d[:2], known=whole.schema.state)
    assert_allclose(part.x, whole.x[:2])
    assert_array_equal(part.response.values, whole.response.values[:2])


def test_sparse_equals_dense():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(900, 3)), columns=["y", "x", "z"])
    data["shop"] = [f"s{i % 150}" for i in range(900)]
    data.loc[3, "x"], data.loc[5, "shop"] = np.nan, None
    formula = "y ~ x + shop * poly(z, 2)"
    dense, sparse = formula_frame(formula, data), formula_frame(formula, data, sparse=True)
    assert sparse.x.format == "csc"
    assert_array_equal(sparse.x.toarray(), dense.x)
    for columns in (np.arange(sparse.schema.n_columns), np.array([200, 7, 0, 440])):
        x = sparse.schema.encode(data, columns).x.toarray()
        assert list(np.flatnonzero(np.isnan(x).any(axis=1))) == [3, 5]
        assert_allclose(x[dense.rows.kept], dense.x[:, columns])


def test_thousands_of_levels_are_never_dense():
    data = pd.DataFrame({"y": np.arange(15000.0), "shop": np.arange(15000) % 5000})
    formula_frame("y ~ factor(shop %% 300)", data, sparse=True)  # imports what it needs
    tracemalloc.start()
    frame = formula_frame("y ~ factor(shop)", data, sparse=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frame.x.shape == (15000, 4999)
    assert frame.x.nnz == 3 * 4999
    assert peak < 10e6
