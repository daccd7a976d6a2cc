import io
import itertools

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.metrics import roc_curve

import rselect as rs
from rselect.display.plots.line_ends import EndLabel, spread

CARS, PIMA, HITTERS = map(rs.datasets.load, ["mtcars", "pima", "hitters"])
#: Read as mathematics, this would fail to draw.
ODD = r"$\oops{_$"
ODD_CARS = CARS.rename(columns={"wt": ODD}, index={"Fiat 128": ODD})


def drawn(result, kind=None, x=None, size=(6, 4), **options):
    figure = Figure(size, dpi=40)
    FigureCanvasAgg(figure)
    ax = figure.subplots()
    assert result.plot(kind, x, ax, **options) is ax
    figure.canvas.draw()
    return ax


def texts(ax):
    return [text.get_text() for text in ax.findobj(Text)]


def points(ax):
    return max((line.get_xydata() for line in ax.lines), key=len)


def simulate(rng):
    return CARS.assign(mpg=37 - 5 * CARS.wt + rng.normal(size=32))


def simulation():
    rivals = {
        ODD: lambda d: rs.ridge("mpg ~ .", d, n_lambdas=5),
        "_lm": lambda d: rs.lm("mpg ~ .", d),
    }
    return rs.bias_variance(rivals, simulate, lambda d: 37 - 5 * d.wt, repeats=3)


@pytest.mark.parametrize(
    ("make", "kinds"),
    [
        (lambda: rs.lasso("mpg ~ .", ODD_CARS), ["coefficients"]),
        (lambda: rs.lars("mpg ~ .", ODD_CARS).cv(), ["coefficients"]),
        (lambda: rs.lasso("factor(gear) ~ .", ODD_CARS, family="multinomial", n_lambdas=9), [None]),
        (lambda: rs.subsets("mpg ~ .", ODD_CARS), ["subsets", "coefficients"]),
        (lambda: rs.lm("mpg ~ .", ODD_CARS), ["residuals", "qq", "scale_location", "coefficients"]),
        (lambda: rs.stepwise("mpg ~ .", ODD_CARS, by="pvalue"), ["steps"]),
        (lambda: rs.compare({ODD: lambda d: rs.lm("mpg ~ hp", d)}, CARS), [None, "differences"]),
        (lambda: rs.stability(lambda d: rs.lm("mpg ~ .", d), ODD_CARS, resamples=3), [None]),
        (simulation, ["curves", "parts"]),
    ],
)
def test_odd_names_stay_text(make, kinds):
    result = make()
    for kind in kinds:
        assert any("oops" in text for text in texts(drawn(result, kind)))


@pytest.mark.parametrize("size", [(6, 4), (4, 1.5)])
def test_names_at_line_ends_do_not_overlap(size):
    ax = drawn(rs.ridge("Salary ~ .", HITTERS), size=size)
    boxes = [Text.get_window_extent(label) for label in ax.findobj(EndLabel)]
    assert len(boxes) == 19
    middles = np.sort([(box.y0 + box.y1) / 2 for box in boxes])
    assert np.diff(middles).min() >= ax.findobj(EndLabel)[0].get_fontsize() * 40 / 72
    assert ax.bbox.y0 <= middles[0] and middles[-1] <= ax.bbox.y1


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(-1, 2), min_size=1, max_size=20))
def test_spreading_keeps_the_order_the_gap_and_the_bounds(wanted):
    places = spread(np.array(wanted), 0.05)
    for i, j in itertools.combinations(np.argsort(wanted, kind="stable"), 2):
        assert places[j] - places[i] > 0.05 - 1e-12
    assert places.min() > 0 and places.max() < 1


@pytest.mark.parametrize("x", ["lam", "log_lambda", "fraction", "norm", "df", "step", "dev_ratio"])
def test_lines_end_at_the_standardized_coefficients(x):
    path = rs.lasso("mpg ~ .", CARS)
    ends = {label.get_text(): label.xy[1] for label in drawn(path, x=x).findobj(EndLabel)}
    expected = (path.coef.iloc[-1] * CARS.std(ddof=0)).dropna()
    assert ends == pytest.approx(expected.to_dict())


def test_twenty_thousand_columns_stay_readable():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 20_000))
    ax = drawn(rs.ridge(x, x[:, 0] + rng.normal(size=40), n_lambdas=10))
    assert len(ax.findobj(EndLabel)) == 10
    assert "of 20,000" in ax.get_title()


def test_the_cv_curve_marks_both_choices():
    cv = rs.lasso("mpg ~ .", CARS).cv()
    ax = drawn(cv)
    marks = {line.get_label()[:3]: line.get_xdata()[0] for line in ax.lines}
    assert (marks["min"], marks["1se"]) == (cv.lambda_min, cv.lambda_1se)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), cv.table[["lam", "mean"]])


def test_each_branch_of_a_path_gets_a_curve():
    cv = rs.elastic_net("mpg ~ .", CARS, l1_ratio=[0.2, 0.9], n_lambdas=10).cv()
    assert {"l1_ratio = 0.2", "l1_ratio = 0.9"} <= set(texts(drawn(cv)))
    assert "l1_ratio" in drawn(cv, "coefficients").get_title()
    assert "gamma = 0.5" in texts(drawn(rs.lasso("mpg ~ .", CARS, relax=True, n_lambdas=10).cv()))


def test_cp_is_drawn_for_all_512_models():
    ax = drawn(rs.subsets("mpg ~ . - carb", CARS, n_best=None))
    assert len(ax.collections[0].get_offsets()) == 512
    assert ax.get_ylabel() == "Cp"


def test_the_subset_grid_has_the_best_model_on_top():
    ax = drawn(rs.subsets("mpg ~ .", CARS), "subsets", "bic")
    names = np.array([label.get_text() for label in ax.get_xticklabels()])
    assert names[~ax.collections[0].get_array().mask[0]].tolist() == ["wt", "qsec", "am"]


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_leverage_and_residuals_are_those_of_statsmodels(family):
    import statsmodels.api as sm

    response = {"gaussian": "mpg", "binomial": "vs", "poisson": "carb"}[family]
    x, law = sm.add_constant(CARS[["wt", "drat"]]), getattr(sm.families, family.capitalize())
    influence = sm.GLM(CARS[response], x, law()).fit(tol=1e-13).get_influence()
    ax = drawn(rs.glm(f"{response} ~ wt + drat", CARS, family=family), "leverage")
    expected = np.column_stack([influence.hat_matrix_diag, influence.resid_studentized])
    np.testing.assert_allclose(ax.lines[1].get_xydata(), expected, rtol=1e-5)


def test_a_slope_of_exactly_zero_is_still_in_the_model():
    """In a two-level factorial design, every row's leverage is the coefficients over the rows."""
    data = {"a": [-1, 1] * 4, "b": [-1, -1, 1, 1] * 2, "y": [1, 3, 2, 6, 3, 1, 6, 2]}
    fit = rs.lm("y ~ a + b", data)
    np.testing.assert_allclose(fit.coef, [3, 0, 1], atol=1e-15)
    np.testing.assert_allclose(drawn(fit, "leverage").lines[1].get_xdata(), 3 / 8)
    assert [name.get_text() for name in drawn(fit, "coefficients").get_yticklabels()] == ["a", "b"]
    grid = drawn(rs.subsets("y ~ .", data), "subsets", "bic").collections[0].get_array()
    assert sorted(grid.count(axis=1)) == [0, 1, 2]


def test_the_roc_curve_is_scikit_learns():
    test, fit = rs.datasets.load("pima", part="test"), rs.glm("type ~ glu", PIMA, family="binomial")
    expected = roc_curve(test.type == "Yes", test.glu, drop_intermediate=False)[:2]
    np.testing.assert_allclose(points(drawn(fit, "roc", new=test)), np.column_stack(expected))


@pytest.mark.parametrize(
    ("make", "kinds"),
    [
        (lambda: rs.lasso("mpg ~ .", CARS, lambdas=[100]), [None, "aic"]),
        (lambda: rs.ridge("mpg ~ .", CARS, lambdas=[1, 0]), [None, "gcv"]),
        (lambda: rs.lm("mpg ~ 1", CARS), [None, "qq", "leverage", "coefficients"]),
        (
            lambda: rs.lm("mpg ~ factor(carb) + wt + I(2 * wt)", CARS),
            ["qq", "leverage", "coefficients"],
        ),
        (lambda: rs.lasso("mpg ~ .", CARS, weights="am").at(lam=1), [None, "qq", "coefficients"]),
        (lambda: rs.stepwise("mpg ~ wt", CARS), [None]),
    ],
)
def test_degenerate_results_draw(make, kinds):
    result = make()
    for kind in kinds:
        assert drawn(result, kind).get_xlabel()


def test_no_setting_changes_and_no_figure_is_left_after_an_error():
    from matplotlib import pyplot

    mpl.use("Agg")
    path, before = rs.lasso("mpg ~ .", CARS), dict(mpl.rcParams)
    ax = path.plot()
    ax.figure.savefig(io.BytesIO(), format="svg")
    pyplot.close("all")
    for options, message in [({"kind": "roc"}, "'coefficients'"), ({"x": "time"}, "'fraction'")]:
        with pytest.raises(rs.RselectError, match=message):
            path.plot(**options)
    assert pyplot.get_fignums() == []
    assert dict(mpl.rcParams) == before
