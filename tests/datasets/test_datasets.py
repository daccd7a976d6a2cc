import pytest

import rselect as rs
from rselect.datasets.catalog import CATALOG


@pytest.mark.parametrize(
    ("name", "part", "shape", "column", "mean_in_r"),
    [
        ("housing", None, (506, 13), "price", 22.53281),
        ("diabetes", None, (442, 11), "y", 152.1335),
        ("hitters", None, (322, 20), "Salary", 535.9259),
        ("mtcars", None, (32, 11), "mpg", 20.09062),
        ("pima", None, (200, 8), "glu", 123.97),
        ("pima", "test", (332, 8), "glu", 119.259),
    ],
)
def test_data_is_rs(name, part, shape, column, mean_in_r):
    data = rs.datasets.load(name, part=part)
    assert data.shape == shape
    assert list(data) == list(CATALOG[name].columns)
    assert data[column].mean() == pytest.approx(mean_in_r, rel=1e-6)


def test_row_names_are_the_index():
    assert rs.datasets.load("mtcars").loc["Valiant", "mpg"] == 18.1
    assert rs.datasets.load("hitters").loc["-Alan Ashby", "Salary"] == 475


def test_each_load_is_a_new_copy():
    first = rs.datasets.load("mtcars")
    first.loc["Valiant", "mpg"] = 0
    assert rs.datasets.load("mtcars").loc["Valiant", "mpg"] == 18.1


@pytest.mark.parametrize("name", CATALOG)
def test_description_names_every_column_and_the_terms(name):
    text = str(rs.datasets.describe(name))
    assert "GPL" in text
    assert all(column in text for column in rs.datasets.load(name))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Hitters"], "Did you mean 'hitters'"),
        (["pima", "te"], "part"),
        (["mtcars", "test"], "no parts"),
    ],
)
def test_bad_names_are_refused(arguments, message):
    with pytest.raises(rs.RselectError, match=message):
        rs.datasets.load(*arguments)
