"""What a formula may say, and how the rest is refused."""

import contextlib
import pickle
import time

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rselect import RselectError, RselectWarning, model_matrix
from rselect.formula import formula_frame
from rselect.formula.calls import FUNCTIONS
from rselect.formula.parser import parse_formula
from rselect.formula.syntax import quote_name

QUICK = settings(derandomize=True, max_examples=200, deadline=None, database=None)
quiet = pytest.mark.filterwarnings("ignore::rselect.RselectWarning")
SMALL = pd.DataFrame(
    {
        "y": [3.0, 1, 4, 1, 5, 9, 2, 6],
        "x": [2.0, 7, 1, 8, 2, 8, 1, np.nan],
        "z": [1.0, 4, 1, 4, 2, 1, 3, 5],
        "g": list("abcabcab"),
        "lot size": [0, 1, 2, 3, 4, 5, 6, 7],
    }
)


@pytest.mark.parametrize(
    ("formula", "pieces"),
    [
        ("y ~ X", ["'X'", "Did you mean 'x'"]),
        ("y ~ . - falg", ["'falg'", "'flag'"]),
        ("y ~ treatment", ["no column 'treatment'"]),
        ("y ~ lgo(x)", ["'lgo'", "'log'"]),
        ("y ~ np.log(x)", ["Write log(x)"]),
        ("y ~ np.power(x, 2)", ["I(x^2)"]),
        ("y ~ poly(x, 2, raw=True)", ["TRUE"]),
        ("y ~ I(x > 1 and k > 1)", ["&"]),
        ("y ~ I(k % 2)", ["%%"]),
        ("y ~ I(not flag)", ["!"]),
        ("y ~ I(1 < x < 3)", ["a < x & x < b"]),
        ("y ~ I(x<-1)", ["leave a space"]),
        ("y ~ d$x", ["d$x"]),
        ("y = x", ["y ~ x"]),
        ("y", ["needs a ~"]),
        ("~ x", ["needs a response"]),
        ("y ~ lot size", ["backticks"]),
        ("y ~ log(x", ["closing )"]),
        ("y ~ `x", ["never closed"]),
        ("y \u223c x", ["plain ~"]),
        ("y ~ 'x'", ["is text"]),
        ("y ~ 2 * x", ["I(2 * x)"]),
        ("y ~ 1/x", ["I(1/x)"]),
        ("y ~ x^0.5", ["I(x^0.5)"]),
        ("y ~ x + (1 | g)", ["random effect"]),
        ("y ~ x:offset(k)", ["offset"]),
        ("y ~ log(.)", ["'.'"]),
        ("y ~ log(g)", ["log(g)", "numbers are needed"]),
        ("y ~ log(k)", ["log(k) is infinite in row 0"]),
        ("y ~ I(g == c('north', 'south'))", ["%in%"]),
        ("y ~ I(x:k)", ["product"]),
        ("y ~ mean(x)", ["length 1", "30 rows"]),
        ("y ~ x[30:1]", ["reordered"]),
        ("y ~ poly(k, 4)", ["distinct"]),
        ("y ~ ns(x, dof = 3)", ["'dof'", "'df'"]),
        ("y ~ relevel(g, 'west')", ["'West'"]),
        ("y ~ factor(k > 9)", ["only the level False"]),
        ("y ~ I(x * 1e120):I(k * 1e120):I(x * 2e120)", ["reaches 1e+140"]),
        ("y ~ I(__import__('os'))", ["no function '__import__'"]),
        (None, ["string"]),
    ],
)
def test_mistakes_are_named(d, refused, formula, pieces):
    with refused(*pieces):
        formula_frame(formula, d)


def test_a_syntax_error_points_at_its_place():
    with pytest.raises(RselectError) as error:
        parse_formula("y ~ x + * k")
    *_, line, pointer = str(error.value).splitlines()
    assert line[pointer.index("^")] == "*"


@pytest.mark.parametrize(
    ("formula", "piece", "names"),
    [
        ("y ~ x^2", r"I\(x\^2\)", ["x"]),
        ("y ~ x**2", r"I\(x\^2\)", ["x"]),
        ("y ~ y + x", "response", ["x"]),
        ("y ~ sqrt(k - 1)", "undefined in 8", ["sqrt(k - 1)"]),
    ],
)
def test_surprises_warn(d, formula, piece, names):
    with pytest.warns(RselectWarning, match=piece):
        assert formula_frame(formula, d).schema.names == names


def test_dot_leaves_out_a_column_named_like_the_responses_function(d):
    with pytest.warns(RselectWarning, match="'scale'"):
        assert formula_frame("scale(y) ~ .", d[["y", "x"]].assign(scale=d.k)).schema.names == ["x"]


def test_unclass_gives_a_factors_codes_and_unique_drops_tied_breaks():
    dose = pd.Categorical(["20", "5", "20", "10"], ["5", "10", "20"], ordered=True)
    data = {"dose": dose, "x": [1, 1, 1, 5]}
    x = model_matrix("~ unclass(dose) + cut(x, unique(quantile(x)), include.lowest = TRUE)", data)
    assert x.columns[2].endswith("(2,5]")
    assert_array_equal(x, [[1, 3, 0], [1, 1, 0], [1, 3, 0], [1, 2, 1]])


@pytest.mark.parametrize(
    ("term", "advice"), [("s(x, 4)", "ns(x, df)"), ("lag(x)", "column"), ("Error(g)", "strata")]
)
def test_textbook_functions_that_are_absent_get_an_alternative(d, refused, term, advice):
    with refused(advice):
        model_matrix(f"y ~ {term}", d)


def test_integers_never_overflow():
    data = {"n": np.array([100, 120], dtype=np.int8), "m": [2**62, 3]}
    x = model_matrix("~ 0 + I(n^2) + I(m * m) + n:m", data)
    assert_allclose(x, [[1e4, 2.0**124, 100 * 2.0**62], [14400, 9, 360]])


def test_a_missing_value_in_a_summary_asks_for_na_rm(refused):
    with refused("mean(x)", "na.rm = TRUE"):
        formula_frame("y ~ I(x - mean(x))", SMALL)


def test_poly_passes_missing_values_through():
    assert model_matrix("y ~ poly(x, 2)", SMALL).equals(model_matrix("y ~ poly(x, 2)", SMALL[:7]))


@pytest.mark.parametrize(("unit", "shift"), [(1e-150, 0), (1e150, 0), (1, 1e7)])
def test_poly_ignores_units(d, unit, shift):
    moved = model_matrix("~ poly(x, 5)", d.assign(x=d.x * unit + shift))
    assert_allclose(moved, model_matrix("~ poly(x, 5)", d), atol=1e-8)


def hinge(values, at=0):
    values -= at
    return np.maximum(values, 0)


def test_context_gives_constants_and_functions_and_only_those_named_are_kept(d):
    cuts = np.array([0.0, 5, 10])
    context = {"hinge": hinge, "knot": 4, "cuts": cuts, "x": 0, "unused": lambda: 0}
    before = d.copy()
    frame = formula_frame("y ~ hinge(x, at = knot) + cut(x, cuts)", d, context=context)
    expected = np.column_stack([np.maximum(d.x - 4, 0), d.x > 5])
    assert_allclose(frame.x, expected)
    assert d.equals(before)
    cuts[1], context["knot"] = 2, 9
    schema = pickle.loads(pickle.dumps(frame.schema))
    assert set(schema.context) == {"hinge", "knot", "cuts"}
    assert_allclose(schema.encode(d[:1].assign(knot=1), [0, 1]).x, expected[:1])


def test_a_context_vector_of_the_datas_length_is_a_column(d, refused):
    schema = formula_frame("y ~ extra", d, context={"extra": np.arange(30)}).schema
    assert schema.encode({"extra": [7]}, [0]).x == 7
    with refused("'extra'"):
        schema.encode(d, [0])


@pytest.mark.parametrize(
    "function", [lambda x: x - x.mean(), np.cumsum, lambda x: np.where(x >= x.max(), "top", "rest")]
)
def test_a_function_that_looks_across_rows_is_not_recomputed(d, refused, function):
    schema = formula_frame("y ~ f(x)", d, context={"f": function}).schema
    with refused("f(x)", "other rows"):
        schema.encode(d[:5], [0])


@pytest.mark.parametrize("right", ["shift(x, mean(x))", "shift(x, centre(x))", "I(x - ends(x)[1])"])
def test_what_a_function_is_told_of_all_rows_is_frozen(d, right):
    context = {"shift": np.subtract, "centre": np.mean, "ends": lambda x: [x.mean(), x.max()]}
    schema = formula_frame(f"y ~ {right}", d, context=context).schema
    assert_allclose(schema.encode(d[:5], [0]).x[:, 0], (d.x - d.x.mean())[:5])


def test_ranges_and_row_sums(refused):
    data = {"y": [1, 2, 4], "a": [1, 3, 5], "b": [3, None, 1]}
    right = "I(a / diff(range(a))) + rowSums(cbind(a, b), TRUE) + rowMeans(cbind(a, b), TRUE)"
    assert_allclose(
        formula_frame(f"y ~ {right}", data).x, [[0.25, 4, 2], [0.75, 3, 3], [1.25, 6, 3]]
    )
    with refused("other rows"):
        formula_frame("y ~ c(0, diff(a))", data)


@pytest.mark.parametrize("formula", ["y ~ big", "big ~ y", "y ~ exp(100 * y)", "y ~ offset(big)"])
def test_values_too_large_to_square_are_refused(refused, formula):
    with refused("too large"):
        formula_frame(formula, {"y": [1, 2, 4], "big": [1e200, -1e200, 0]})


def test_a_failing_function_is_named(d, refused):
    with refused("bad(x)", "ZeroDivisionError"):
        formula_frame("y ~ bad(x)", d, context={"bad": lambda x: 1 / 0})


@pytest.mark.parametrize(
    "right",
    [
        ".^5",
        ".^1000000000",
        ".:.:.",
        "*".join(f"v{j}" for j in range(1, 40)),
        "(" * 5000 + "v1" + ")" * 5000,
        "-" * 5000 + "v1",
        "I(v1" + "^v1" * 5000 + ")",
        "v1" + "[1]" * 5000,
        ":".join(f"factor(v{j})" for j in range(1, 60)),
        "I(v1 %in% 1:1e15)",
        "poly(v1, 1e9)",
        "bs(v1, 1e9)",
        "cut(v1, 1e12)",
    ],
    ids=lambda right: right[:20],
)
def test_limits_are_refused_quickly(right):
    data = pd.DataFrame(np.arange(4 * 500).reshape(4, 500)).add_prefix("v")
    start = time.process_time()
    with pytest.raises(RselectError, match=r"limit|nested|within|whole number from"):
        formula_frame("v0 ~ " + right, data)
    assert time.process_time() - start < 5


def test_a_formula_of_thousands_of_terms_is_not_nested():
    data = pd.DataFrame(np.arange(3 * 3000).reshape(3, 3000)).add_prefix("v")
    written = formula_frame("v0 ~ .", data).schema.formula(range(2999))
    assert_array_equal(formula_frame(written, data).x, data.iloc[:, 1:])


ATOMS = ["x", "z", "g", "`lot size`", "1", "2", "0.5", "NA", "NULL", "TRUE", "'a'", "."]
OPERATORS = ["+", "-", "*", "/", ":", "^", "%in%", "%%", "==", "<", "&", "|"]
expressions = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(OPERATORS), inner).map(" ".join),
        st.builds("{}({})".format, st.sampled_from(["", "-", "!", "I"]), inner),
        st.builds(
            "{}({})".format,
            st.sampled_from(sorted(FUNCTIONS)).map(quote_name),
            st.lists(inner, max_size=3).map(", ".join),
        ),
    ),
    max_leaves=6,
)


@quiet
@QUICK
@given(st.one_of(st.text(), st.text("xyz~+-*/:^()`'\"\\%,=.01 []#\n"), expressions))
@example("x #")
def test_any_text_gives_finite_numbers_or_an_rselect_error(text):
    for formula in (text, "y ~ " + text, f"y ~ I({text})"):
        with contextlib.suppress(RselectError):
            assert np.isfinite(formula_frame(formula, SMALL).x).all()


@QUICK
@given(expressions)
def test_a_label_parses_back_to_itself(text):
    with contextlib.suppress(RselectError):
        text = parse_formula("~" + text).right.text
        assert parse_formula("~" + text).right.text == text


terms = st.recursive(
    st.sampled_from(["x", "g", "`lot size`", "log(z)", "(z > 2)", "(!z > 1)", "poly(z, 2)"]),
    lambda inner: st.builds(
        "({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", ":", "%in%"]), inner
    ),
    max_leaves=6,
)


@quiet
@QUICK
@given(terms, st.sampled_from(["", " - 1", " + offset(z)"]))
def test_a_printed_formula_has_the_same_terms(right, extra):
    frame = formula_frame(f"log(y) ~ {right}{extra}", SMALL[:7])
    every = list(range(len(frame.schema.terms)))
    again = formula_frame(frame.schema.formula(every), SMALL[:7])
    assert len(again.schema.terms) == len(every)
    assert frame.schema.terms_in(again.schema.formula()) == every
    assert again.schema.intercept == frame.schema.intercept
    assert again.response.label == "log(y)"
    assert (again.offset is None) == (frame.offset is None)


@quiet
@QUICK
@given(st.one_of(st.text(), st.sampled_from(["if", "TRUE", ".", "...", "log", "1", "_a", "a\\"])))
def test_any_column_name_is_only_a_name(name):
    data = pd.DataFrame({"response": [1.0, 2, 4], name: [3.5, 1, 2]})
    written = formula_frame("response ~ .", data).schema.formula([0])
    assert_array_equal(formula_frame(written, data).x, [[3.5], [1], [2]])
