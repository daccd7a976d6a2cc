import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rselect as rs

CASES = json.loads((Path(__file__).parents[1] / "reference" / "lars.json").read_text())


def fit(case):
    data = rs.datasets.load(case["data"])[: case["rows"]]
    return rs.lars(case["formula"], data, method=case["method"], standardize=case["standardize"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['method']} {case['formula']}")
def test_knots(case):
    path = fit(case)
    lam = np.array(case["lam"])
    rows = np.append(~np.isclose(lam[1:], lam[:-1], rtol=1e-9, atol=0), True)  # R repeats some
    slopes = np.array(case["slopes"])[rows]
    assert_allclose(path.coef.iloc[:, -slopes.shape[1] :], slopes, atol=1e-8 * abs(slopes).max())
    assert_allclose(path.lambdas, lam[rows], rtol=1e-7)
    assert_allclose(path.table["deviance"], np.array(case["rss"])[rows], atol=1e-9 * case["rss"][0])
    if rows.all():
        assert path.table["df"].tolist() == case["df"]
        assert_allclose(path.table["cp"], np.array(case["cp"], dtype=float), rtol=1e-8)


@pytest.mark.parametrize("case", [c for c in CASES if "cv" in c], ids=lambda case: case["formula"])
def test_positions_and_cross_validation(case):
    path = fit(case)
    for at in case["at"]:
        model = path.at(**{at["name"]: at["value"]})
        assert_allclose(model.coef[-len(at["slopes"]) :], at["slopes"], rtol=1e-7, atol=1e-9)
        assert model.position == (at["name"], at["value"])
    cv = path.cv(folds=4, seed=7)
    assert_allclose(cv.table[["mean", "se"]], case["cv"], rtol=1e-7)
    best = np.argmin(np.array(case["cv"])[:, 0])
    assert_allclose(cv.select("min").coef, path.at(fraction=best / 99).coef, atol=1e-9)


def test_actions_are_those_of_the_paper():
    diabetes = rs.datasets.load("diabetes")
    path = rs.lars("y ~ .", diabetes)
    actions = path.table["action"].tolist()
    assert actions[:3] + actions[-3:] == ["", "+ bmi", "+ ltg", "+ age", "- hdl", "+ hdl"]
    assert all(word in str(path.summary()) for word in ("- hdl", "Df", "RSS", "Cp", "RSS / 2"))
    assert path.select("cp").position == ("step", 7)
    stagewise = rs.lars("y ~ .", diabetes, method="stagewise")
    assert stagewise.table["action"][8] == "+ tch, - bmi, - hdl"
