import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rselect.display.blocks import plain
from rselect.display.numbers import format_numbers, format_p_value, stars
from rselect.display.summary import Facts, Note, Summary, Table
from rselect.display.text import WIDTH

quick = settings(derandomize=True, max_examples=100, deadline=None)
odd_text = st.text("ab <>&$_%#{}[]\\|*`~^'\"-\n\x1bé", min_size=1, max_size=12)


def everywhere(text):
    frame = pd.DataFrame({text: [text], "number": [1.5]}, index=[text])
    return Summary(text, [Facts([(text, text)]), Table(frame, text), Note(text)])


@pytest.mark.parametrize(
    ("values", "as_r_prints"),  # format(values, digits = 4)
    [
        ([37.28512617, -5.34447157], ["37.285", "-5.344"]),
        ([1.0, 2.0, 10.0], ["1", "2", "10"]),
        ([0.5, 0.25, 0.0], ["0.50", "0.25", "0.00"]),
        ([1.23456e-12, 1.2346e-9], ["1.235e-12", "1.235e-09"]),
        ([1.23456e20, np.inf], ["1.235e+20", "Inf"]),
    ],
)
def test_a_column_shares_its_format(values, as_r_prints):
    assert format_numbers(values) == as_r_prints


def test_rounding_error_does_not_spoil_its_column():
    assert format_numbers([-5.218e-14, 0.31892]) == ["-5.218e-14", "0.3189"]


def test_near_ties_get_the_digits_that_part_them():
    assert format_numbers([3035.51, 3035.54, 3100.0]) == ["3035.51", "3035.54", "3100.00"]


@quick
@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=6))
def test_every_number_keeps_three_digits(values):
    for value, text in zip(values, format_numbers(values), strict=True):
        assert float(text) == pytest.approx(value, rel=5.1e-3, abs=1e-320)
        assert len(text) <= 13


def test_p_values_and_stars_are_rs():
    p_values = [1e-20, 1.294e-10, 0.00145, 0.0471, 0.08, 0.5]
    texts = ["< 2e-16", "1.29e-10", "0.00145", "0.0471", "0.0800", "0.500"]
    assert [format_p_value(p) for p in p_values] == texts
    assert [stars(p) for p in p_values] == ["***", "***", "**", "*", ".", ""]


def test_text_layout():
    frame = pd.DataFrame(
        {"b": [37.28513, np.nan, -5.34447], "p": [1e-20, np.nan, np.nan]}, index=["a", "bb", "c"]
    )
    summary = Summary("Title", [Facts([("Rows", "32"), ("Df", "2")]), Table(frame, "B", {}, "p")])
    assert str(summary).splitlines()[:10] == [
        "Title",
        "",
        "Rows:  32",
        "Df:    2",
        "",
        "B:",
        "         b        p",
        "a   37.285  < 2e-16  ***",
        "bb      NA       NA",
        "c   -5.344",
    ]
    assert "Signif. codes" in repr(summary)


def test_wide_tables_and_long_text_are_wrapped_and_lose_nothing():
    frame = pd.DataFrame(np.arange(60).reshape(2, 30) + 0.5).add_prefix("column")
    frame["terms"] = " + ".join(f"term{j}" for j in range(40))
    text = str(Summary("", [Facts([("Call", "word " * 60)]), Table(frame), Note("word " * 60)]))
    assert max(map(len, text.splitlines())) <= WIDTH
    assert text.count("word") == 120
    assert all(f"{j}.5" in text for j in range(60))
    assert text.count("term39") == 2


def test_a_wide_latex_table_is_split_to_fit_the_page():
    frame = pd.DataFrame(np.ones((1, 20))).add_prefix("column")
    assert Summary("", [Table(frame)]).to_latex().count(r"\begin{tabular}") == 3


def test_long_tables_leave_out_their_middle():
    text = str(Summary("", [Table(pd.DataFrame({"x": range(1000)}), most_rows=4)]))
    assert re.findall(r"^\S+", text, re.M)[:5] == ["0", "1", "...", "998", "999"]
    assert "996 of 1,000 rows are not shown" in text


@pytest.mark.parametrize(
    "frame", [pd.DataFrame(), pd.DataFrame({"x": []}), pd.DataFrame(index=[1])]
)
@pytest.mark.parametrize("show_index", [True, False])
def test_empty_tables_render(frame, show_index):
    summary = Summary("Title", [Table(frame, show_index=show_index)])
    for text in (str(summary), summary.to_html(), summary.to_markdown(), summary.to_latex()):
        assert "Title" in text


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags += [tag] * (tag != "span")

    def handle_data(self, data):
        self.text += data


@quick
@given(odd_text)
def test_names_stay_text_in_html(text):
    page = Page(everywhere(text)._repr_html_())
    assert page.tags == Page(everywhere("x").to_html()).tags
    assert page.text.count(plain(text)) >= 8


@quick
@given(odd_text)
def test_names_stay_text_in_markdown(text):
    def markup(source):
        return re.findall(r"[|*`_<>$\[\]\n]", re.sub(r"\\.", "", source))

    assert markup(everywhere(text).to_markdown()) == markup(everywhere("x").to_markdown())


@quick
@given(odd_text)
def test_names_stay_text_in_latex(text):
    def markup(source):
        escapes = r"\\[&%$#_{}]|\\text\w+\{\}|\\texttt\{\\char34\}|\{[][*-]\}"
        return re.findall(r"[\\&%$#_{}~^<>|\[\n]", re.sub(r"(\\\\)|" + escapes, r"\1", source))

    short = text[:4]  # a long cell would rightly change its column's type
    assert markup(everywhere(short).to_latex()) == markup(everywhere("x").to_latex())


def test_control_characters_never_reach_the_terminal():
    assert "\x1b" not in str(everywhere("a\x1b[2Jb"))
