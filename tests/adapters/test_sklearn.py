import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.model_selection import GridSearchCV, KFold, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import rselect as rs
from rselect.sklearn import (
    PenalizedClassifier,
    PenalizedRegressor,
    StepwiseRegressor,
    SubsetRegressor,
)

HITTERS = rs.datasets.load("hitters").dropna()
X, Y = HITTERS.drop(columns="Salary"), HITTERS["Salary"]
CARS = rs.datasets.load("mtcars")


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [PenalizedRegressor(), PenalizedClassifier(), StepwiseRegressor(), SubsetRegressor()]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_extras_are_not_imported():
    code = "import sys, rselect; print({'sklearn', 'dask', 'distributed'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("estimator", "direct"),
    [
        (PenalizedRegressor(by="1se"), lambda f, d: rs.lasso(f, d).cv().select("1se")),
        (PenalizedRegressor(by="bic"), lambda f, d: rs.lasso(f, d).select("bic")),
        (PenalizedRegressor(l1_ratio=0, lam=50), lambda f, d: rs.ridge(f, d).at(lam=50)),
        (StepwiseRegressor(by="bic"), lambda f, d: rs.stepwise(f, d, by="bic")),
        (SubsetRegressor(by="cp"), lambda f, d: rs.subsets(f, d).select("cp")),
    ],
)
def test_same_model_as_the_function(estimator, direct):
    expected = direct("Salary ~ .", HITTERS)
    assert_allclose(estimator.fit(X, Y).predict(X), expected.fitted)
    assert X.columns[estimator.get_support()].tolist() == expected.terms
    matrix = rs.model_matrix("~ .", X).to_numpy()[:, 1:]
    assert_allclose(matrix @ estimator.coef_ + estimator.intercept_, expected.fitted)


@pytest.mark.parametrize(
    "formula", ["~ log(Hits) * Division + Walks", "pay ~ log(Hits) * Division + Walks"]
)
def test_support_is_over_the_input_columns(formula):
    model = PenalizedRegressor(formula, lam=0.01).fit(X, Y)
    assert model.get_feature_names_out().tolist() == ["Hits", "Walks", "Division"]
    assert model.transform(X).shape == (len(X), 3)
    assert len(model.coef_) == 4


def test_formula_keeps_the_response_out_of_the_predictors():
    model = StepwiseRegressor("mpg ~ .").fit(CARS, CARS["mpg"])
    assert model.get_feature_names_out().tolist() == ["wt", "qsec", "am"]
    with pytest.raises(rs.RselectError, match="TransformedTargetRegressor"):
        StepwiseRegressor("log(mpg) ~ .").fit(CARS, CARS["mpg"])


def test_pipeline_and_grid_search():
    pipeline = make_pipeline(StandardScaler(), PenalizedRegressor("~ V1 * V2"))
    grid, folds = [0.01, 100.0], KFold(4, shuffle=True, random_state=0)
    search = GridSearchCV(
        pipeline, {"penalizedregressor__lam": grid}, cv=folds, scoring="neg_mean_squared_error"
    ).fit(CARS[["wt", "hp"]], CARS["mpg"])
    null = rs.lasso("mpg ~ wt * hp", CARS, lambdas=[100.0]).cv(folds)
    assert_allclose(-search.cv_results_["mean_test_score"][1], null.table["mean"][0])
    assert search.best_estimator_[-1].lam_ == 0.01


@pytest.mark.parametrize(("column", "family"), [("am", "binomial"), ("gear", "multinomial")])
def test_classifier(column, family):
    labels = "class " + CARS[column].astype(str)
    model = PenalizedClassifier("~ wt + hp", lam=0.02).fit(CARS, labels)
    expected = rs.lasso("label ~ wt + hp", CARS.assign(label=labels), family=family).at(lam=0.02)
    assert model.predict(CARS).tolist() == expected.predict(CARS, "class").tolist()
    last = np.column_stack([expected.predict(CARS)])[:, -1]
    assert_allclose(model.predict_proba(CARS)[:, -1], last, atol=1e-5)


NUMBERS, MPG = CARS[["wt", "hp", "qsec"]], CARS["mpg"].to_numpy()
GAPPED = NUMBERS.assign(wt=NUMBERS["wt"].mask(np.isin(np.arange(32), [1, 5])))
FOLD = np.arange(32) % 4


def least_squares(matrix):
    """The slopes, by NumPy."""
    return np.linalg.lstsq(np.column_stack([np.ones(32), matrix]), MPG)[0][1:]


def test_a_numpy_integer_is_a_number_of_folds():
    fold = rs.r_sample(32, seed=1) % 5  # R's sample(rep(1:5, length = 32))
    expected = PenalizedRegressor(cv=PredefinedSplit(fold)).fit(NUMBERS, MPG)
    assert PenalizedRegressor(cv=np.int64(5)).fit(NUMBERS, MPG).lam_ == expected.lam_


@pytest.mark.parametrize(
    "cv",
    [
        PredefinedSplit(FOLD),
        list(PredefinedSplit(FOLD).split()),
        [(k != FOLD, k == FOLD) for k in range(4)],
    ],
)
def test_fixed_splits_count_the_incomplete_rows(cv):
    complete = GAPPED.notna().all(axis=1).to_numpy()
    expected = PenalizedRegressor(cv=PredefinedSplit(FOLD[complete]))
    expected.fit(GAPPED[complete], MPG[complete])
    assert_allclose(PenalizedRegressor("~ .", cv=cv).fit(GAPPED, MPG).lam_, expected.lam_)


def test_splits_past_the_last_row_are_refused():
    with pytest.raises(rs.RselectError, match="positions of X's rows"):
        PenalizedRegressor(cv=list(KFold(4).split(range(40)))).fit(NUMBERS, MPG)


def test_a_class_with_no_complete_row_is_refused():
    labels = np.where(GAPPED["wt"].isna(), "absent", CARS["gear"].astype(str))
    with pytest.raises(rs.RselectError, match=r"No complete row has the class.*absent"):
        PenalizedClassifier("~ .", lam=0.02).fit(GAPPED, labels)


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table])
@pytest.mark.parametrize("formula", [None, "~ .", "mpg ~ wt + y"])
def test_text_in_polars_and_arrow(table, formula):
    kind = CARS["cyl"].map({4: "four", 6: "six", 8: "eight"})
    data = table({"wt": CARS["wt"].tolist(), "y": kind.tolist()})
    matrix = np.column_stack([CARS["wt"], kind == "four", kind == "six"])
    model = StepwiseRegressor(formula).fit(data, MPG)
    assert_allclose(model.coef_, least_squares(matrix))
    assert_allclose(model.predict(data), matrix @ model.coef_ + model.intercept_)
    assert model.get_support().all()


def test_polars_categories_that_look_like_numbers_stay_categories():
    data = pl.DataFrame({"cyl": pl.Series(CARS["cyl"].astype(str).tolist(), dtype=pl.Categorical)})
    matrix = np.column_stack([CARS["cyl"] == 6, CARS["cyl"] == 8])
    assert_allclose(StepwiseRegressor().fit(data, MPG).coef_, least_squares(matrix))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize(
    "new", [sparse.csr_array(NUMBERS), NUMBERS.astype(pd.SparseDtype(float, 0))]
)
def test_a_model_of_a_frame_predicts_sparse_rows(new):
    model = PenalizedRegressor(lam=0.1).fit(NUMBERS, MPG)
    assert_allclose(model.predict(new), NUMBERS @ model.coef_ + model.intercept_)


def test_a_large_frame_without_names_is_copied():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 100)))
    y = (frame[0] + frame[1]).to_numpy()
    model = PenalizedRegressor(lam=0.1).fit(frame, y)
    frame.iloc[5, 1] = 9.0
    assert_allclose(model.fit_.refit().fitted, y, atol=1e-9)


def test_a_fixed_lambda_still_chooses_among_ratios():
    scores = {a: rs.elastic_net(X, Y, l1_ratio=a, lambdas=[100]).cv().mean[0] for a in (1, 0.1)}
    best = min(scores, key=scores.get)
    for ratios in ([1, 0.1], [0.1, 1]):
        assert PenalizedRegressor(l1_ratio=ratios, lam=100).fit(X, Y).fit_.l1_ratio == best


@pytest.mark.parametrize(("cv", "fold"), [("loo", np.arange(32)), (FOLD, FOLD)])
def test_folds_are_given_as_to_a_path(cv, fold):
    expected = PenalizedRegressor(cv=PredefinedSplit(fold)).fit(NUMBERS, MPG)
    assert PenalizedRegressor(cv=cv).fit(NUMBERS, MPG).lam_ == expected.lam_


def test_a_missing_class_is_refused_by_position():
    with pytest.raises(rs.RselectError, match="no class at position 2"):
        PenalizedClassifier("~ wt").fit(CARS, pd.Series(["a", "b", None, "a"] * 8))
