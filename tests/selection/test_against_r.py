"""Stored answers from R: random problems, and ill-conditioned ones."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rselect as rs
from rselect.inference.tails import log_chi2_tail, log_f_tail

TESTS = Path(__file__).parents[1]
PROBLEMS = json.loads((TESTS / "reference/selection_random.json").read_text())
R = json.loads((TESTS / "reference/selection.json").read_text())
compare = runpy.run_path(str(TESTS / "differential/selection.py"))["compare"]


@pytest.mark.filterwarnings("ignore::rselect.RselectWarning")
@pytest.mark.parametrize(("problem", "answer"), PROBLEMS, ids=[p["seed"] for p, _ in PROBLEMS])
def test_random_problem(problem, answer):
    assert [(name, details) for name, _, details in compare(problem, answer) if details] == []


@pytest.mark.parametrize("name", R["hard"])
def test_ill_conditioned_columns_keep_r_digits_and_aliases(name):
    case = R["hard"][name]
    table = rs.lm(case["formula"], pd.DataFrame(case["data"])).table
    assert_allclose(table["estimate"], pd.Series(case["coef"], dtype=float), rtol=case["rtol"])
    assert_allclose(table["std_error"].dropna(), case["se"], rtol=case["rtol"])


def test_summary_numbers():
    text = str(rs.lm("mpg ~ wt + hp - 1", rs.datasets.load("mtcars")).summary())
    for number in R["no_intercept"]:
        assert f"{number:.4g}" in text


@pytest.mark.parametrize("adjust", ["bonferroni", "holm", "BH", "none"])
@pytest.mark.parametrize("test", ["wald", "lrt"])
def test_adjusted_p_values(adjust, test):
    pima = rs.datasets.load("pima")
    pima = pima[: R["pima_rows"]]
    fit = rs.significant("type ~ .", pima, family="binomial", adjust=adjust, test=test)
    expected = pd.Series(R["adjusted"][test][adjust], index=fit.tests.index)
    assert_allclose(fit.tests["adjusted"], expected, rtol=1e-5)
    assert fit.terms == list(expected.index[expected < 0.05])
    assert fit.terms == list(expected.index[fit.tests["p_value"] < fit.selection.threshold])


@pytest.mark.parametrize("method", ["exhaustive", "forward", "backward"])
def test_leaps(method):
    path = rs.subsets("Salary ~ .", rs.datasets.load("hitters"), method=method, unit="columns")
    for name, values in R["leaps"][method].items():
        assert_allclose(path.table[name][1:], values, rtol=1e-8)


def test_tail_logarithms():
    statistic, df, residual_df, f, chi2 = (np.array(v, dtype=float) for v in R["tails"].values())
    assert_allclose(log_f_tail(statistic, df, residual_df), f, rtol=1e-9)
    assert_allclose(log_chi2_tail(statistic, df), chi2, rtol=1e-9, atol=1e-15)
