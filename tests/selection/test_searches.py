"""The searches against brute force, with NumPy's least squares and plain refits as the judges."""

import itertools
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rselect as rs
from rselect.inference.glm import fit_glm
from rselect.methods.search.glm_walker import GlmWalker
from rselect.methods.search.units import Units
from rselect.methods.subsets import gaussian

pytestmark = pytest.mark.filterwarnings("ignore::rselect.RselectWarning")

RIGHT_SIDES = [
    "x0 + x1 + x2 + x3 + x4 + x5 + x6 + x7",
    "a + b + x0 + x1 + x2 + x3 + x4 + poly(x5, 2)",
    "(a + x0 + x1)^2 + x2 + x3 + x4",
    "a * b * x0 + x1 + x2 + x3",
    "x0 + x1 + I(x0 - x1) + I(2 * x2) + x2 + a + I(a == 'p') + x3",
    "x0 + x1 + x2 + x3 + x4 + x5 + x6 - 1",
]
CRITERIA = ["aic", "aicc", "kic", "bic", "ric", "cp", "adj_r2", "gcv", "loo"]
seeds, sides = st.integers(0, 10**6), st.sampled_from(RIGHT_SIDES)


def quick(examples):
    return settings(max_examples=examples, deadline=None, derandomize=True, database=None)


def simulate(seed, n=50, family="gaussian"):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 8)) @ (np.eye(8) + rng.choice([0, 0.5, 3]) * rng.normal(size=(8, 8)))
    d = pd.DataFrame(x / x.std(), columns=[f"x{j}" for j in range(8)])
    d["a"], d["b"] = rng.permutation(np.resize(list("pqr"), n)), np.resize(list("uv"), n)
    if seed % 3 == 0:
        d.loc[d.a == "r", "b"] = "u"
    d["w"] = rng.uniform(0.5, 2, n) if seed % 2 else 1.0
    link = d.iloc[:, :8] @ (rng.normal(size=8) * rng.choice([0, 0.1, 0.5], 8)) + (d.a == "q") / 2
    draws = {
        "gaussian": link + rng.normal(size=n),
        "binomial": rng.random(n) < 1 / (1 + np.exp(-link)),
        "poisson": rng.poisson(np.exp(link / 2)),
    }
    return d.assign(y=draws[family])


def every_model(full, keep=()):
    """Each set of terms that holds its margins, with its rank and deviance."""
    design, terms = full.design, full.terms
    parts = [set(term.split(":")) for term in terms]
    root = np.sqrt(design.row_weights)
    for mask in itertools.product([False, True], repeat=len(terms)):
        inside = [part for part, chosen in zip(parts, mask, strict=True) if chosen]
        if any(a < b and a not in inside for a in parts for b in inside):
            continue
        if any({name} not in inside for name in keep):
            continue
        columns = np.flatnonzero(np.isin(design.schema.assign, np.flatnonzero(mask)))
        x = np.column_stack([np.ones((design.n, int(design.intercept))), design.x[:, columns]])
        slopes, _, rank, _ = np.linalg.lstsq(x * root[:, None], design.y * root, rcond=1e-10)
        if design.family.name == "gaussian":
            deviance = design.row_weights @ (design.y - x @ slopes) ** 2
        else:
            deviance = fit_glm(design, columns).deviance
        yield [t for t, chosen in zip(terms, mask, strict=True) if chosen], rank, deviance


def best_of_each_size(full, n_best, max_size, keep=()):
    models = pd.DataFrame(every_model(full, keep), columns=["terms", "rank", "deviance"])
    models = models[models["rank"] <= min(max_size + full.design.intercept, full.nobs - 1)]
    return models.sort_values(["rank", "deviance"]).groupby("rank").head(n_best or len(models))


def refitted(full, d, terms):
    ending = "" if full.design.intercept else " - 1"
    formula = f"y ~ {' + '.join(['1', *terms])}{ending}"
    return rs.glm(formula, d, family=full.design.family.name, weights="w")


def loss(full, fit, name):
    """A submodel's criterion, on the scale that the full model sets for Cp and RIC."""
    if name == "ric":
        return fit.criterion("aic") + (2 * np.log(full.design.p) - 2) * (fit.df + 1)
    value = fit.criterion(name, full.sigma**2 if name == "cp" else None)
    return -value if name == "adj_r2" else value


@quick(70)
@given(
    seeds,
    sides,
    st.sampled_from([1, 3, None]),
    st.sampled_from([2, 4, 99]),
    st.sampled_from([(), ("x1",)]),
    st.sampled_from([9, 50, 50]),
    st.booleans(),
)
def test_subsets_equal_brute_force(seed, right, n_best, max_size, keep, n, always_split):
    d, formula = simulate(seed, n), f"y ~ {right}"
    expected = best_of_each_size(rs.lm(formula, d, weights="w"), n_best, max_size, keep)
    few = {"TOO_FEW_TO_SPLIT": 1 if always_split else 10**6, "TOO_FEW_TO_PRUNE": 1}
    with mock.patch.multiple(gaussian, **few):
        path = rs.subsets(formula, d, weights="w", n_best=n_best, max_size=max_size, keep=keep)
    assert path.table["df"].tolist() == expected["rank"].tolist()
    assert_allclose(path.table["deviance"], expected["deviance"], rtol=1e-7)
    assert_allclose(path[len(path) // 2].deviance, path.table["deviance"][len(path) // 2])
    assert len(path.candidates.included.drop_duplicates()) == len(path)


@quick(10)
@given(seeds, sides, st.sampled_from(["binomial", "poisson"]), st.sampled_from([2, 5, 99]))
def test_glm_subsets_equal_brute_force(seed, right, family, max_size):
    d, formula = simulate(seed, 150, family), f"y ~ {right}"
    options = {"family": family, "weights": "w", "max_size": max_size}
    expected = best_of_each_size(rs.glm(formula, d, family=family, weights="w"), 2, max_size)
    found = rs.subsets(formula, d, n_best=2, **options).table
    assert_allclose(found["deviance"], expected["deviance"], rtol=1e-7)
    best = rs.best_subset(formula, d, by="aic", **options)
    assert_allclose(best.deviance + 2 * best.df, min(expected["deviance"] + 2 * expected["rank"]))


@quick(40)
@given(seeds, sides, st.sampled_from(CRITERIA))
def test_best_subset_is_the_best_of_all(seed, right, by):
    d, formula = simulate(seed), f"y ~ {right}"
    expected = rs.subsets(formula, d, weights="w", n_best=None).select(by)
    found = rs.best_subset(formula, d, weights="w", by=by)
    assert_allclose(found.criterion(by), expected.criterion(by), rtol=1e-9, atol=1e-12)


def test_pruning_at_scale_equals_visiting_every_subset():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 17)).cumsum(axis=1)
    x[:, 9] = x[:, 2] - x[:, 4]
    y = x[:, :3].sum(axis=1) + 3 * rng.normal(size=40)
    with mock.patch.object(gaussian, "TOO_FEW_TO_PRUNE", 10**9):
        expected = rs.subsets(x, y, n_best=2).table
    assert_allclose(rs.subsets(x, y, n_best=2).table["deviance"], expected["deviance"], rtol=1e-8)


def test_ceilings_of_subtrees_cut_no_winner():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(50, 36)), rng.normal(size=50)
    found = rs.subsets(x, y, n_best=3).table["deviance"]
    with mock.patch.object(gaussian, "ceiling", lambda inverse: np.full(len(inverse), np.inf)):
        assert_allclose(found, rs.subsets(x, y, n_best=3).table["deviance"], rtol=1e-9)


@quick(30)
@given(seeds, sides, st.sampled_from(CRITERIA), st.sampled_from(["empty", "full"]))
def test_stepwise_ends_where_no_neighbour_is_better(seed, right, by, start):
    d, formula = simulate(seed, 60), f"y ~ {right}"
    full = rs.lm(formula, d, weights="w")
    fit = rs.stepwise(formula, d, weights="w", by=by, start=start)
    assert_allclose(fit.steps[by].iloc[-1], fit.criterion(by), atol=1e-12)
    own = loss(full, refitted(full, d, fit.terms), by)
    for terms, _, _ in every_model(full):
        if len(set(terms) ^ set(fit.terms)) == 1:
            assert loss(full, refitted(full, d, terms), by) >= own - 1e-9


@quick(25)
@given(seeds, sides, st.sampled_from(["binomial", "poisson"]), st.sampled_from([60, 2000]))
def test_glm_bounds_never_exceed_the_refitted_deviance(seed, right, family, n):
    design = rs.glm(f"y ~ {right}", simulate(seed, n, family), family=family, weights="w").design
    units = Units(design.schema)
    model = np.random.default_rng(seed).random(len(units)) < 0.6
    walker = GlmWalker(design, units, model)
    outlook = walker.look(np.arange(len(units)))
    bounds = outlook.deviance.copy()
    for place in range(len(units)):
        walker.settle(outlook, place)
    assert (bounds <= outlook.deviance + 1e-7).all()


@pytest.mark.parametrize("method", ["exhaustive", "forward", "backward"])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_cross_validation_repeats_the_search(method, family):
    d, folds = simulate(5, 90, family), np.arange(90) % 3
    options = {"formula": "y ~ x0 + x1 + x2 + x3 + x4", "method": method, "family": family}
    errors = [
        rs.subsets(data=d[folds != k], **options).evaluate(d[folds == k])["mse"] for k in range(3)
    ]
    cv = rs.subsets(data=d, **options).cv(folds=folds, metric="mse")
    assert_allclose(cv.table["mean"], np.mean(errors, axis=0), rtol=1e-7)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_units_and_shifts_change_no_choice(scale):
    d = simulate(4).drop(columns="w")
    moved = d.assign(x0=d.x0 * scale, x1=d.x1 + 1e8, y=d.y / scale)
    assert rs.stepwise("y ~ .", moved).terms == rs.stepwise("y ~ .", d).terms
    assert rs.best_subset("y ~ .", moved).terms == rs.best_subset("y ~ .", d).terms
    pd.testing.assert_frame_equal(
        *(rs.subsets("y ~ .", frame).candidates.included for frame in (d, moved))
    )
