import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, KFold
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
