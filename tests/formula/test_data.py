"""Data of every dtype and library, and as pd.read_csv leaves it."""

import io
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rselect import RselectWarning, model_matrix
from rselect.formula import formula_frame, read_response, table_frame

pytestmark = pytest.mark.filterwarnings("error")

CONVERSIONS = {
    "same": lambda f: f,
    "nullable": lambda f: f.convert_dtypes(),
    "arrow dtypes": lambda f: f.convert_dtypes(dtype_backend="pyarrow"),
    "object": lambda f: f.astype(object),
    "category": lambda f: f.astype({"g": pd.CategoricalDtype(["north", "x", "south", "West"])}),
    "sparse": lambda f: f.astype({"x": "Sparse[float]"}),
    "decimal": lambda f: f.assign(k=f.k.map(Decimal)),
    "repeated index": lambda f: f.set_axis([0, 1] * 15),
    "polars": pl.from_pandas,
    "polars categorical": lambda f: pl.from_pandas(f).cast({"g": pl.Categorical}),
    "polars enum": lambda f: pl.from_pandas(f).cast({"g": pl.Enum(["north", "south", "West"])}),
    "polars decimal": lambda f: pl.from_pandas(f).cast({"k": pl.Decimal(5, 0)}),
    "arrow": pa.Table.from_pandas,
    "dict": lambda f: f.to_dict("list"),
    "records": lambda f: f.to_dict("records"),
}


@pytest.mark.parametrize("convert", CONVERSIONS.values(), ids=CONVERSIONS)
def test_every_container_gives_the_same_matrix(d, convert):
    d = d.astype({"flag": object})
    d.loc[1, "x"], d.loc[2, "g"], d.loc[4, "flag"] = np.nan, None, None
    whole = d.dropna()
    expected = np.column_stack(
        [whole.x, whole.k, whole.g == "south", whole.g == "West", whole.flag, whole.k**2]
    ).astype(float)
    frame = formula_frame("y ~ . + I(k^2)", convert(d))
    assert frame.schema.names == ["x", "k", "gsouth", "gWest", "flagTRUE", "I(k^2)"]
    assert_array_equal(frame.x, expected)
    assert frame.rows.missing == {"x": 1, "g": 1, "flag": 1}
    for schema, new in [(frame.schema, d), (formula_frame("y ~ . + I(k^2)", d).schema, convert(d))]:
        x = schema.encode(new, np.arange(6)).x
        assert_array_equal(x[frame.rows.kept], expected)
        assert list(np.flatnonzero(np.isnan(x).any(axis=1))) == [1, 2, 4]


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f,
        lambda f: f.assign(t=f.t.dt.date),
        lambda f: f.assign(t=f.t.dt.to_period("D")),
        lambda f: f.assign(t=f.t - pd.Timestamp(0)),
        lambda f: pl.from_pandas(f).cast({"t": pl.Date}),
        lambda f: pa.Table.from_pandas(f.assign(t=f.t.dt.date)),
    ],
)
def test_dates_count_days(convert):
    data = pd.DataFrame({"t": pd.to_datetime(["1970-01-03", None, "1971-01-01"])})
    assert model_matrix("~ t", convert(data))["t"].to_dict() == {0: 2, 2: 365}


def test_times_count_seconds_and_keep_their_unit():
    data = pd.DataFrame({"y": [1, 2], "day": pd.to_datetime(["1970-01-02", "1970-01-03"])})
    data["time"] = data.day + pd.Timedelta(hours=1)
    frame = formula_frame("y ~ time + I(time - day)", data)
    assert_array_equal(frame.x, [[90000, 3600], [176400, 3600]])
    assert frame.schema.encode({"time": data.day[:1]}, [0]).x == 86400


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_integers_past_double_precision_are_rounded(table):
    x = model_matrix("~ 0 + n + log2(n)", table({"n": [2**60 + 1, 2]}))
    assert_allclose(x, [[2.0**60, 60], [2, 1]])


def test_labels_that_are_not_text():
    data = pd.DataFrame([[1.0, 2, 3], [4, 5, 7]])
    assert list(model_matrix("`2` ~ .", data)) == ["(Intercept)", "`0`", "`1`"]


def test_a_repeated_name_matters_only_if_used(d, refused):
    d.columns = ["y", "x", "k", "k", "flag"]
    assert formula_frame("y ~ x + flag", d).schema.names == ["x", "flagTRUE"]
    with refused("several columns named 'k'"):
        formula_frame("y ~ .", d)


@pytest.mark.parametrize("cells", [[[1], [2]], [1j, 2j], [b"a", b"b"], [{}, {}]])
def test_cells_that_are_not_values(refused, cells):
    with refused("'odd'"):
        model_matrix("~ odd", pd.DataFrame({"odd": cells}))


@pytest.mark.parametrize(
    ("data", "piece"),
    [
        (np.ones((3, 2)), "named columns"),
        ("data.csv", "read_csv"),
        (pl.LazyFrame({"y": [1]}), "collect"),
        ({"y": [1, 2], "x": [1]}, "'x' has 1"),
        ({"y": [], "x": []}, "no rows"),
        ({"y": [1, None], "x": [None, 1]}, "y (1), x (1)"),
    ],
)
def test_data_that_cannot_be_used(refused, data, piece):
    with refused(piece):
        formula_frame("y ~ x", data)


@pytest.mark.parametrize("n_rows", [10, 30000])
@pytest.mark.parametrize("layout", ["C", "F", "blocks", "polars", "arrow"])
def test_nothing_shares_memory_with_the_data(layout, n_rows):
    array = np.asarray(
        np.random.default_rng(0).random((n_rows, 6)), order="C" if layout == "C" else "F"
    )
    columns = dict(zip("abcdwy", array.T, strict=True))
    data = {"blocks": dict, "polars": pl.DataFrame, "arrow": pa.table}.get(
        layout, lambda _: pd.DataFrame(array, columns=list(columns), copy=False)
    )(columns)
    frame = formula_frame("y ~ . + offset(a)", data, weights="w")
    assert_array_equal(frame.x, array[:, :5])
    assert frame.x.flags.c_contiguous or frame.x.flags.f_contiguous
    for values in (frame.x, frame.response.values, frame.weights, frame.offset):
        assert not np.may_share_memory(values, array)


def test_weights_and_offsets_follow_the_rows(d):
    d.loc[0, "x"] = np.nan
    weights, offset = np.arange(30.0), np.full(30, 0.5)
    weights[5] = offset[6] = np.nan
    frame = formula_frame("y ~ x + offset(k)", d, weights=weights, offset=offset)
    kept = np.delete(np.arange(30), [0, 5, 6])
    assert_array_equal(frame.weights, kept)
    assert_array_equal(frame.offset, kept % 4 + 0.5)
    assert frame.rows.missing == {"x": 1, "weights": 1, "offset": 1}
    assert frame.schema.needs_offset


def test_bad_weights(d, refused):
    for weights, piece in [("K", "'k'"), ("g", "numbers"), ([1], "30 rows"), (d.k[::-1], "order")]:
        with refused("weights", piece):
            formula_frame("y ~ x", d, weights=weights)


def test_an_infinite_value_matters_only_in_the_rows_and_terms_used(d, refused):
    d.loc[3, "x"] = np.inf
    assert len(formula_frame("y ~ . - x", d).x) == 30
    assert len(formula_frame("y ~ .", d.assign(y=d.y.drop(3))).x) == 29
    with refused("x is infinite in row 3"):
        formula_frame("y ~ .", d)


def read(text):
    return pd.read_csv(io.StringIO(text))


@pytest.mark.parametrize(
    ("spoil", "pieces"),
    [
        (lambda d: d.to_csv(index=False, sep=";"), ["sep=';'"]),
        (lambda d: d.to_csv(index=False, sep="\t"), ["sep='\\t'"]),
        (lambda d: d.to_csv(index=False, sep=";", decimal=","), ["sep=';'"]),
        (lambda d: d.to_csv(index=False, decimal=","), ["is text", "decimal=','"]),
        (
            lambda d: d.assign(x=(d.x * 1e3).map("{:,}".format)).to_csv(index=False),
            ["'x'", "thousands"],
        ),
        (
            lambda d: d.assign(x=d.x.drop(7)).to_csv(index=False, na_rep="?"),
            ["'x'", "'?' in row 7"],
        ),
        (lambda d: d.to_csv(index=False).replace(",", ", "), ["' x'", "skipinitialspace"]),
        (lambda d: "Survey\n" + d.to_csv(index=False), ["skiprows"]),
        (lambda d: "Survey,,,,\n" + d.to_csv(index=False), ["skiprows"]),
        (lambda d: d.assign(notes=None).to_csv(index=False), ["notes", "dropna"]),
    ],
)
@pytest.mark.parametrize("formula", ["y ~ x + .", "y ~ log(x) + . - x"])
def test_misread_files_name_the_cause(d, refused, formula, spoil, pieces):
    with refused(*pieces):
        formula_frame(formula, read(spoil(d)))


@pytest.mark.parametrize(
    ("spoil", "piece"),
    [
        (lambda d: d.to_csv(), "Unnamed: 0"),
        (lambda d: d.assign(patient_id=np.arange(30) * 7).to_csv(index=False), "patient_id"),
        (lambda d: d.assign(name=[f"p{i}" for i in range(30)]).to_csv(index=False), "30 levels"),
        (lambda d: d.to_csv(index=False).replace("south", "South", 1), "case or spaces"),
        (lambda d: d.to_csv(index=False).replace("south", "south ", 1), "case or spaces"),
        (lambda d: d.to_csv(index=False).replace("south", "south.", 1), "easy to miss"),
        (lambda d: d.to_csv(index=False).replace("south", "\uff53outh\u200b", 1), "easy to miss"),
        (lambda d: d.assign(g=["\u00e9", "e\u0301", "a"] * 10).to_csv(index=False), "easy to miss"),
        (lambda d: d.assign(g=["1,5", "2,5", "?"] * 10).to_csv(index=False), "looks like numbers"),
        (lambda d: d.to_csv(index=False).replace("south", " south"), "spaces around"),
        (lambda d: d.assign(k=d.k.map("{},5".format)).to_csv(index=False), "decimal=','"),
    ],
)
def test_doubtful_columns_warn(d, spoil, piece):
    with pytest.warns(RselectWarning, match=piece):
        formula_frame("y ~ .", read(spoil(d)))


def test_empty_rows_change_nothing(d):
    spaced = read(d.to_csv(index=False).replace("\n", "\n,,,,\n", 3))
    formula = "y ~ . + factor(k)"
    assert list(model_matrix(formula, spaced)) == list(model_matrix(formula, d))
    assert_array_equal(model_matrix(formula, spaced), model_matrix(formula, d))


def test_number_like_levels_can_be_asked_for(d, refused):
    d["rooms"] = ["1", "2", "3+"] * 10
    with refused("factor(rooms)"):
        model_matrix("~ rooms", d)
    assert list(model_matrix("~ factor(rooms)", d))[1:] == ["factor(rooms)2", "factor(rooms)3+"]
    assert list(model_matrix("~ rooms", d.astype({"rooms": "category"})))[2] == "rooms3+"
    assert "rooms" not in model_matrix("y ~ . - rooms", d)
    with warnings.catch_warnings(action="ignore", category=RselectWarning):
        assert list(model_matrix("~ as.numeric(rooms)", d).iloc[:3, 1]) == [1, 2, 1]


@pytest.mark.parametrize(
    ("y", "values", "levels"),
    [
        (np.array([1, 2]), [1, 2], None),
        ([1, None], [1, np.nan], None),
        (np.array([[1.5], [2]]), [1.5, 2], None),
        (np.ma.array([1, 2], mask=[0, 1]), [1, np.nan], None),
        (pd.DataFrame({"a": [1, 2], "b": [3, 4]}), [[1, 3], [2, 4]], None),
        (np.array([True, True]), [1, 1], (False, True)),
        (np.array(["Yes", "no"]), [1, 0], ("no", "Yes")),
        (pd.Categorical([5, 3], categories=[5, 4, 3]), [0, 1], (5, 3)),
        (pl.Series(["b", None, "a"]), [1, np.nan, 0], ("a", "b")),
        (pa.array([False, True]), [0, 1], (False, True)),
    ],
)
def test_responses(y, values, levels):
    response = read_response(y)
    assert_array_equal(response.values, values)
    assert response.levels == levels


def test_a_new_response_is_coded_like_the_old(refused):
    words = read_response(pd.Series(["No", "Yes"], name="sick"))
    assert_array_equal(read_response(["Yes"], like=words).values, [1])
    assert_array_equal(read_response(np.ones(1), like=read_response([True])).values, [1])
    with refused("sick", "'yes'"):
        read_response(["yes"], like=words)
    with refused("held numbers"):
        read_response(["a"], like=read_response([1, 2]))


def test_a_table_and_a_response(d, refused):
    x = d.drop(columns="y")
    frame = table_frame(x, d.y, intercept=False)
    assert_array_equal(frame.x, formula_frame("y ~ . - 1", d).x)
    assert frame.schema.formula() == "y ~ x + k + g + flag - 1"
    assert_allclose(frame.schema.encode_response(x, d.y).values, d.y)
    with refused("missing values in x", "row 3", "formula"):
        table_frame(x.assign(x=d.x.drop(3)), d.y)
    with refused("another order"):
        table_frame(x, d.y[::-1])
    with refused("length 29"):
        table_frame(x, d.y[1:])
    with pytest.warns(RselectWarning, match="holds the response"):
        table_frame(d, d.y)


def test_a_table_of_numbers_predicts_from_an_array(d, refused):
    schema = table_frame(d[["x", "k"]], d.y).schema
    assert_array_equal(schema.encode([[1, 2], [3, 4]], [1]).x, [[2], [4]])
    with refused("2 columns"):
        schema.encode(np.ones((2, 3)), [1])
