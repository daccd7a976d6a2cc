import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rselect as rs

random = np.random.default_rng(0)
DATA = pd.DataFrame(random.normal(size=(3000, 12))).add_prefix("x")
DATA["g"] = random.choice(["a", "b", "c"], len(DATA))
DATA["y"] = (DATA["x0"] + DATA["x1"] + random.normal(size=len(DATA)) > 0) * 1.0
DATA = DATA.rename(columns={"x0": "z"})
FORMULA = "y ~ . - z + poly(z, 2) + g:x1"

PATHS = [
    *((name, {}) for name in ("lasso", "ridge", "elastic_net", "lars", "subsets", "pcr", "pls")),
    ("lasso", {"family": "binomial"}),
]
FITS = [
    *((name, {}) for name in ("lm", "stepwise", "significant", "best_subset")),
    ("glm", {"family": "binomial"}),
]


def copied(result):
    return pickle.loads(pickle.dumps(result))


def check_fit(fit):
    summary = str(fit.summary())
    sent = pickle.dumps(fit)
    assert len(sent) < 5 * 8 * len(DATA)  # a few numbers a row, where the matrix has 17
    back = pickle.loads(sent)
    pd.testing.assert_series_equal(back.predict(DATA[:9]), fit.predict(DATA[:9]))
    pd.testing.assert_series_equal(copied(back).fitted, fit.fitted)
    pd.testing.assert_frame_equal(back.table, fit.table)
    assert str(back.summary()) == summary
    assert back.criterion("aic") == pytest.approx(fit.criterion("aic"))


@pytest.mark.parametrize(("name", "options"), FITS)
def test_fit_travels_without_its_matrix(name, options):
    check_fit(getattr(rs, name)(FORMULA, DATA, **options))


@pytest.mark.parametrize(("name", "options"), PATHS)
def test_path_and_cross_validation_keep_working(name, options):
    path = getattr(rs, name)(FORMULA, DATA, **options)
    cv = path.cv(folds=3)
    pd.testing.assert_frame_equal(copied(path).table, path.table)
    pd.testing.assert_frame_equal(copied(path).cv(folds=3).table, cv.table)
    assert_allclose(copied(cv).select().coef, cv.select().coef)
    check_fit(cv.select())


def test_fit_predicts_in_another_process():
    fit = rs.lars(FORMULA, DATA).select("cp")
    code = (
        "import pickle, sys; fit, new = pickle.load(sys.stdin.buffer); print(fit.predict(new)[0])"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", code], input=pickle.dumps((fit, DATA[:1]))
    )
    assert float(printed) == pytest.approx(fit.fitted[0])


def test_what_needs_the_matrix_says_so():
    with pytest.raises(rs.RselectError, match="leaves behind"):
        copied(rs.lars(FORMULA, DATA)[3]).refit()
