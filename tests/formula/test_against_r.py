"""Random formulas against R's model.matrix. FORMULA_CASES names a larger run of formula.R."""

import json
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rselect.formula import formula_frame
from rselect.formula.collation import sort_key

STORED = Path(__file__).parents[1] / "reference" / "formula.json"
R = json.loads(Path(os.environ.get("FORMULA_CASES", STORED)).read_text(encoding="utf-8"))
pytestmark = pytest.mark.filterwarnings("ignore::rselect.RselectWarning")


def as_frame(columns):
    frame = pd.DataFrame(columns)
    return frame.assign(
        f=pd.Categorical(frame.f, ["w", "unused", "u", "v"]),
        o=pd.Categorical(frame.o, ["lo", "mid", "hi"], ordered=True),
        day=pd.to_datetime(frame.day),
    )


DATA = [as_frame(columns) for columns in R["data"]]


def assert_probe(x, expected):
    x = x if x.ndim == 2 else x[:, None]
    scale = np.abs(x).sum(axis=0) + 1e-4 * np.abs(x).max(initial=100)
    assert_allclose(np.sin(np.arange(1, len(x) + 1)) @ x / scale, expected / scale, atol=1e-9)


@pytest.mark.parametrize("case", R["cases"], ids=lambda case: case["formula"][:150])
def test_matrix_rows_names_and_new_data(case):
    train, new = DATA[case["data"]][:40], DATA[case["data"]][40:]
    frame = formula_frame(case["formula"], train)
    schema = pickle.loads(pickle.dumps(frame.schema))
    first = int(schema.intercept)
    assert ["(Intercept)"] * first + list(schema.names) == case["names"]
    assert list(schema.terms) == case["terms"]
    assert list(schema.assign + 1) == case["assign"][first:]
    assert list(train.index.difference(frame.rows.index)) == case["dropped"]
    assert_probe(frame.x, case["x"][first:])
    assert_probe(frame.response.values, case["y"])
    assert (frame.offset is not None) == ("offset" in case)
    if "offset" in case:
        assert_probe(frame.offset, case["offset"])

    every = np.arange(schema.n_columns)
    again = schema.encode(train.loc[frame.rows.index[3:6]], every).x
    assert_allclose(again, frame.x[3:6], rtol=1e-10, atol=1e-12)
    if "new" in case:
        x = schema.encode(new, every).x
        incomplete = np.isnan(x).any(axis=1)
        assert list(np.flatnonzero(incomplete)) == case["new"]["incomplete"]
        assert_probe(x[~incomplete], case["new"]["x"][first:])


def test_text_sorts_as_in_an_english_locale():
    by_code_point = sorted(R["sorted"])
    assert sorted(by_code_point, key=sort_key) == R["sorted"]
