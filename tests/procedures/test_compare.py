import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rselect as rs

CARS = rs.datasets.load("mtcars")
MODELS = {"small": ["wt"], "large": ["wt", "hp", "qsec"]}


def least_squares(formula):
    return lambda d: rs.lm(formula, d)


def logistic(formula):
    return lambda d: rs.glm(formula, d, family="binomial")


PROCEDURES = {name: least_squares("mpg ~ " + " + ".join(x)) for name, x in MODELS.items()}


def squared_errors(train, test):
    """By NumPy alone: a column for each of MODELS."""
    errors = []
    for columns in MODELS.values():
        x, new = (np.column_stack([np.ones(len(d)), d[columns]]) for d in (train, test))
        errors.append((test.mpg - new @ np.linalg.lstsq(x, train.mpg)[0]) ** 2)
    return np.column_stack(errors)


def test_folds_agree_with_brute_force():
    fold = np.arange(32) % 4
    scores = np.array(
        [squared_errors(CARS[fold != k], CARS[fold == k]).mean(axis=0) for k in range(4)]
    )
    excess = scores - scores[:, [scores.mean(axis=0).argmin()]]
    expected = [
        f(v)
        for v in (scores, excess)
        for f in (lambda v: v.mean(0), lambda v: v.std(0, ddof=1) / 2)
    ]
    table = rs.compare(PROCEDURES, CARS, folds=fold).table
    np.testing.assert_allclose(table, np.column_stack([*expected, [1, 3]]), atol=1e-10)


def test_a_test_set_agrees_with_brute_force():
    errors = squared_errors(CARS[:20], CARS[20:])
    table = rs.compare(PROCEDURES, CARS[:20], test=CARS[20:]).table
    np.testing.assert_allclose(table["mean"], errors.mean(axis=0))
    np.testing.assert_allclose(table["se"], errors.std(axis=0, ddof=1) / np.sqrt(12))
    paired = np.std(errors[:, 0] - errors[:, 1], ddof=1) / np.sqrt(12)
    assert table["difference_se"].max() == pytest.approx(paired)


def test_leave_one_out_is_the_press_statistic():
    x = np.column_stack([np.ones(32), CARS.wt])
    hat = x @ np.linalg.pinv(x)
    press = np.mean(((CARS.mpg - hat @ CARS.mpg) / (1 - hat.diagonal())) ** 2)
    result = rs.compare({"small": PROCEDURES["small"]}, CARS, folds="loo")
    assert result.table.loc["small", "mean"] == pytest.approx(press)


def test_the_folds_are_those_of_cv_when_rows_are_dropped():
    hitters, formula = rs.datasets.load("hitters"), "Salary ~ Hits + Walks + Years"
    cv = rs.pcr(formula, hitters).cv(folds=5, seed=4, repeats=2)
    result = rs.compare({"lm": least_squares(formula)}, hitters, folds=5, seed=4, repeats=2)
    np.testing.assert_allclose(result.table[["mean", "se"]], cv.table[["mean", "se"]][-1:])
    assert "263 used, 59 dropped" in str(result.summary())


def test_selection_inside_folds_finds_nothing_in_noise():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 200))).add_prefix("x")

    def screen(d):
        best = d.drop(columns="x0").corrwith(d.x0).abs().nlargest(5).index
        return rs.lm("x0 ~ " + " + ".join(best), d)

    leaked = least_squares(screen(noise).formula)
    procedures = {"honest": screen, "leaked": leaked, "mean": least_squares("x0 ~ 1")}
    mean = rs.compare(procedures, noise, folds=5).table["mean"]
    assert mean["leaked"] < mean["mean"] < mean["honest"]


def test_all_are_scored_on_the_rows_that_all_can_use():
    gappy = CARS.assign(hp=CARS.hp.mask(np.arange(32) < 5))
    expected = rs.compare(PROCEDURES, CARS[5:], folds=3).table
    pd.testing.assert_frame_equal(rs.compare(PROCEDURES, gappy, folds=3).table, expected)
    expected = rs.compare(PROCEDURES, CARS, test=CARS[5:]).table
    pd.testing.assert_frame_equal(rs.compare(PROCEDURES, CARS, test=gappy).table, expected)


@pytest.mark.parametrize(("term", "lost"), [("factor(carb)", 2), ("rare", 1), ("wt:rare", 1)])
def test_a_level_absent_from_training_costs_only_its_rows(term, lost):
    data = CARS.assign(rare=["yes"] + ["no"] * 31)
    procedures = {"with": least_squares(f"mpg ~ wt + {term}"), "without": PROCEDURES["small"]}
    with pytest.warns(rs.RselectWarning, match=f"{lost} of 32 rows went unscored"):
        result = rs.compare(procedures, data, folds="loo")
    assert np.isfinite(result.table.to_numpy()).all()


def test_auc_is_maximised_and_has_a_standard_error():
    train, test = rs.datasets.load("pima"), rs.datasets.load("pima", part="test")
    procedures = {"bp": logistic("type ~ bp"), "glu": logistic("type ~ glu")}
    result = rs.compare(procedures, train, test=test, metric="auc")
    assert result.best == "glu"
    auc, se = result.table.loc["glu", ["mean", "se"]]
    assert auc == pytest.approx(roc_auc_score(test.type, test.glu))
    events, others = 109, 223  # Hanley and McNeil's (1982) approximation
    terms = (events - 1) * (auc / (2 - auc) - auc**2) + (others - 1) * (
        2 * auc**2 / (1 + auc) - auc**2
    )
    assert se == pytest.approx(np.sqrt((auc * (1 - auc) + terms) / events / others), rel=0.2)


def test_other_frames_and_x_y_fits_give_the_same():
    import polars as pl

    expected = rs.compare(PROCEDURES, CARS, folds=4).table
    for data in (pl.DataFrame(CARS.to_dict("list")), CARS.to_dict("list")):
        pd.testing.assert_frame_equal(rs.compare(PROCEDURES, data, folds=4).table, expected)
    by_columns = {name: lambda d, x=x: rs.lm(d[x], d.mpg) for name, x in MODELS.items()}
    pd.testing.assert_frame_equal(rs.compare(by_columns, CARS, folds=4).table, expected)


def test_a_procedure_cannot_change_the_data():
    def vandal(d):
        fit = rs.lm("mpg ~ wt", d)
        d.iloc[:, 0] = 0.0
        return fit

    data = CARS.copy()
    table = rs.compare({"vandal": vandal, "small": PROCEDURES["small"]}, data).table
    assert table["difference"].tolist() == [0, 0]
    pd.testing.assert_frame_equal(data, CARS)


def test_processes_change_nothing_and_results_pickle(capsys):
    one, two = (rs.compare(PROCEDURES, CARS, folds=4, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one.table, pickle.loads(pickle.dumps(two)).table)
    assert "large" in repr(two)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (least_squares("log(mpg) ~ wt"), "different scales"),
        (lambda d: rs.lm("mpg ~ wt", d.assign(mpg=np.log(d.mpg))), "changed the response"),
        (lambda d: rs.lm("mpg ~ wt", d.assign(wt=np.log(d.wt))), "changed a predictor"),
        (lambda d: rs.lm("mpg ~ wt", CARS), "ignored the rows"),
        (lambda d: rs.lars("mpg ~ .", d), "returned a Path.*select"),
        (lambda d: rs.lm(d[["wt"]].to_numpy(), d.mpg), "fitted an array"),
        (least_squares("mpg ~ weight"), "'other'.*weight"),
        ("mpg ~ wt", "must be a function"),
    ],
)
def test_unfair_procedures_are_refused(other, message):
    with pytest.raises(rs.RselectError, match=message):
        rs.compare({**PROCEDURES, "other": other}, CARS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 5, "test": CARS}, "not both"),
        ({"metric": "auc"}, "does not suit"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"test": CARS[:1]}, "two complete rows"),
        ({"test": CARS.to_numpy()}, "data frame"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(rs.RselectError, match=message):
        rs.compare(PROCEDURES, CARS, **options)


def test_families_share_mse_but_not_deviance():
    procedures = {
        "linear": least_squares("carb ~ hp"),
        "poisson": lambda d: rs.glm("carb ~ hp", d, family="poisson"),
    }
    result = rs.compare(procedures, CARS[:20], test=CARS[20:])
    errors = CARS.carb[20:] - result.fits["poisson"].predict(CARS[20:])
    assert result.table.loc["poisson", "mean"] == pytest.approx((errors**2).mean())
    with pytest.raises(rs.RselectError, match="different families"):
        rs.compare(procedures, CARS, metric="deviance")


def test_trials_count_whichever_procedure_comes_first():
    cars = rs.datasets.load("mtcars").assign(n=lambda d: d.carb + d.gear)
    procedures = {
        "shares": lambda d: rs.glm("carb / n ~ wt", d, family="binomial", weights="n"),
        "counts": lambda d: rs.glm("cbind(carb, gear) ~ wt", d, family="binomial"),
    }
    errors = procedures["counts"](cars).predict(cars) - cars.carb / cars.n
    expected = np.average(errors**2, weights=cars.n)
    for order in (procedures, dict(reversed(procedures.items()))):
        table = rs.compare(order, cars, test=cars, metric="mse").table
        np.testing.assert_allclose(table["mean"], expected)
