"""The scripts are run, all in one R session, and must give our numbers."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import rselect as rs
from rselect.results.cross_validation import CrossValidation
from rselect.results.fit import Fit

CARS, PIMA, HITTERS, DIABETES = map(rs.datasets.load, ["mtcars", "pima", "hitters", "diabetes"])
ODD = 'a"); stop("`\\\n#'
MIXED = CARS.assign(
    size=pd.Categorical(CARS.cyl, [8, 4, 6]),
    gears=pd.Categorical(
        CARS.gear.map({3: "few", 4: "NA", 5: "many"}), ["few", "NA", "many"], True
    ),
    code=CARS.vs.map({0: "b", 1: ODD}),
    manual=CARS.am == 1,
    day=pd.Timestamp("2020-01-01") + pd.to_timedelta(CARS.hp, "D"),
    row_weights=CARS.drat.mask(CARS.carb == 8),
    **{ODD: CARS.wt},
)
SOME = "Salary ~ Hits + poly(Years, 2) + Division + Walks + Errors + CRuns"
X, Y = CARS[["wt", "hp", "qsec"]], CARS.mpg
WEIGHTS = np.linspace(0.5, 2, 32)
ALIASED = PIMA.assign(gap=PIMA.bmi - PIMA.ped, other=0.1 * PIMA.bmi + PIMA.ped)
WORDS = CARS.assign(size=CARS.cyl.map({4: "small", 6: "Mid", 8: "big"}))
LOGISTIC = {"family": "binomial"}
FEW = {"n_lambdas": 8, "lambda_min_ratio": 0.01}

CASES = {
    "lm": (HITTERS, lambda d: rs.lm(SOME, d)),
    "lm, types": (MIXED, lambda d: rs.lm("mpg ~ size + gears + code + I(manual * wt) + day", d)),
    "lm, odd name": (MIXED[["mpg", ODD]], lambda d: rs.lm("mpg ~ .", d)),
    "lm, weights": (MIXED, lambda d: rs.lm("mpg ~ ns(wt, 2)", d, weights="row_weights")),
    "lm, context": (CARS, lambda d: rs.lm("mpg ~ I(wt^d) - 1", d, context={"d": 0.5})),
    "lm, array": (X.assign(y=Y), lambda d: rs.lm(X.to_numpy(), Y, offset=WEIGHTS)),
    "lm, table": (X.assign(response=Y), lambda d: rs.lm(X, Y, intercept=False)),
    "glm": (PIMA, lambda d: rs.glm("type ~ .", d, **LOGISTIC)),
    "glm, logical": (MIXED, lambda d: rs.glm("manual ~ wt", d, **LOGISTIC)),
    "glm, text": (CARS, lambda d: rs.glm("ifelse(mpg > 20, 'a', 'b') ~ qsec", d, **LOGISTIC)),
    "glm, counts": (CARS, lambda d: rs.glm("cbind(carb, gear) ~ wt", d, weights="cyl", **LOGISTIC)),
    "glm, offset": (CARS, lambda d: rs.glm("carb ~ hp + offset(log(wt))", d, family="poisson")),
    "glm, aliased": (ALIASED, lambda d: rs.glm("type ~ .", d, **LOGISTIC)),
    "step, aliased": (ALIASED, lambda d: rs.stepwise("type ~ .", d, **LOGISTIC)),
    "step, F, aliased": (
        ALIASED,
        lambda d: rs.stepwise("skin ~ .", d, by="pvalue", direction="backward"),
    ),
    "significant, aliased": (ALIASED, lambda d: rs.significant("skin ~ .", d)),
    "lm, relevel": (WORDS, lambda d: rs.lm("mpg ~ relevel(size, 'small') + wt", d)),
    "lm, contrasts": (WORDS, lambda d: rs.lm("mpg ~ C(size, contr.sum)", d)),
    "lm, codes": (WORDS, lambda d: rs.lm("mpg ~ as.numeric(size)", d)),
    "step": (HITTERS, lambda d: rs.stepwise(SOME, d)),
    "step, gaps": (MIXED, lambda d: rs.stepwise("mpg ~ poly(wt, 2) + row_weights + hp", d)),
    "step, forward": (
        PIMA,
        lambda d: rs.stepwise(
            "type ~ .", d, direction="forward", by="ric", keep=["bp"], **LOGISTIC
        ),
    ),
    "step, start": (CARS, lambda d: rs.stepwise("mpg ~ .", d, by="bic", start="mpg ~ hp")),
    "step, cp": (CARS, lambda d: rs.stepwise("mpg ~ .", d, by="cp")),
    "step, F": (CARS, lambda d: rs.stepwise("mpg ~ .", d, by="pvalue", enter=0.15)),
    "step, F back": (
        CARS,
        lambda d: rs.stepwise("mpg ~ .", d, by="pvalue", direction="backward", keep="hp"),
    ),
    "step, LRT": (
        PIMA,
        lambda d: rs.stepwise("type ~ .", d, by="pvalue", direction="forward", **LOGISTIC),
    ),
    "step, no search": (CARS, lambda d: rs.stepwise("mpg ~ .", d, by="loo")),
    "significant": (HITTERS, lambda d: rs.significant(SOME, d, adjust="bh")),
    "significant, Wald": (PIMA, lambda d: rs.significant("type ~ .", d, **LOGISTIC)),
    "best subset": (HITTERS, lambda d: rs.best_subset(SOME, d)),
    "best subset, recoded": (
        CARS,
        lambda d: rs.best_subset("mpg ~ 0 + factor(am) + factor(cyl) + wt", d),
    ),
    "subsets": (CARS, lambda d: rs.subsets("mpg ~ .", d, max_size=5)),
    "subsets, a zero slope": (
        pd.DataFrame({"a": [-1, 1] * 4, "b": [-1, -1, 1, 1] * 2, "y": [1, 3, 2, 6, 3, 1, 6, 2]}),
        lambda d: rs.subsets("y ~ .", d).at(size=2),
    ),
    "subsets, options": (
        CARS,
        lambda d: rs.subsets("mpg ~ .", d, n_best=2, keep=["hp"], weights=WEIGHTS),
    ),
    "subsets, all": (CARS, lambda d: rs.subsets("mpg ~ wt + hp + am + vs", d, n_best=None)),
    "subsets, columns": (HITTERS, lambda d: rs.subsets(SOME, d, unit="columns", method="forward")),
    "subsets, fit": (HITTERS, lambda d: rs.subsets(SOME, d, unit="columns").at(size=3)),
    "subsets, cv": (CARS, lambda d: rs.subsets("mpg ~ .", d).cv(folds=5, repeats=2)),
    "lars": (DIABETES, lambda d: rs.lars("y ~ .", d)),
    "lars, options": (
        CARS,
        lambda d: rs.lars("mpg ~ . - 1", d, method="stagewise", standardize=False, max_steps=4),
    ),
    "lars, step": (CARS, lambda d: rs.lars("mpg ~ .", d).select("cp")),
    "lars, lam": (CARS, lambda d: rs.lars("mpg ~ .", d).at(lam=3)),
    "lars, size": (CARS, lambda d: rs.lars("mpg ~ .", d).at(size=4)),
    "lars, cv": (HITTERS, lambda d: rs.lars(SOME, d).cv(folds=4, seed=2)),
    "lars, repeats": (CARS, lambda d: rs.lars("mpg ~ .", d, method="lar").cv(folds=3, repeats=2)),
    "lars, chosen": (HITTERS, lambda d: rs.lars(SOME, d).cv().select()),
    "lars, refit": (HITTERS, lambda d: rs.lars(SOME, d).at(size=3).refit()),
    "pcr": (HITTERS, lambda d: rs.pcr(SOME, d)),
    "pcr, cv": (CARS, lambda d: rs.pcr("mpg ~ .", d).cv(folds="loo", metric="mae")),
    "pls, fit": (CARS, lambda d: rs.pls("mpg ~ .", d, standardize=False).at(size=2)),
    "pcr, wide cv": (HITTERS.dropna().iloc[:12, :13], lambda d: rs.pcr("Hits ~ .", d).cv(4)),
    "lasso": (HITTERS, lambda d: rs.lasso(SOME, d)),
    "lasso, options": (
        CARS,
        lambda d: rs.lasso(
            "mpg ~ .",
            d,
            keep=["am"],
            lower={"wt": -2},
            penalty_factor={"hp": 3},
            weights=WEIGHTS,
            **FEW,
        ),
    ),
    "lasso, excluded": (
        CARS,
        lambda d: rs.lasso("mpg ~ .", d, penalty_factor={"wt": np.inf, "hp": 2}),
    ),
    "lasso, fraction": (CARS, lambda d: rs.lasso("mpg ~ .", d).at(fraction=0.4)),
    "lasso, cv": (HITTERS, lambda d: rs.lasso(SOME, d, **FEW).cv(folds=5, seed=3)),
    "lasso, auc": (
        PIMA,
        lambda d: rs.lasso("type ~ .", d, lambdas=[0.1, 0.01], **LOGISTIC).cv(
            metric="auc", stratify=True
        ),
    ),
    "lasso, mse": (
        PIMA,
        lambda d: rs.lasso("type ~ .", d, **FEW, **LOGISTIC).cv(metric="mse", repeats=2),
    ),
    "lasso, counts": (
        CARS,
        lambda d: rs.lasso("cbind(carb, gear) ~ wt + hp", d, **FEW, **LOGISTIC),
    ),
    "lasso, poisson": (
        CARS,
        lambda d: rs.lasso("carb ~ hp + am + offset(log(wt))", d, family="poisson", **FEW),
    ),
    "lasso, classes": (
        CARS,
        lambda d: rs.lasso(
            "factor(gear) ~ wt + hp + qsec", d, family="multinomial", lambdas=[0.1, 0.05]
        ),
    ),
    "lasso, relaxed": (CARS, lambda d: rs.lasso("mpg ~ .", d, relax=True).at(lam=1, gamma=0.25)),
    "lasso, relaxed cv": (HITTERS, lambda d: rs.lasso(SOME, d, relax=True, **FEW).cv(folds=4)),
    "ridge, df": (CARS, lambda d: rs.ridge("mpg ~ .", d, standardize=False).at(df=4)),
    "ridge, rss": (CARS, lambda d: rs.ridge("mpg ~ .", d, lambdas=[10, 1], lambda_scale="rss")),
    "net, rss": (
        CARS,
        lambda d: rs.elastic_net("mpg ~ .", d, lambda_scale="rss", weights=WEIGHTS, **FEW),
    ),
    "net, no intercept": (CARS, lambda d: rs.elastic_net("mpg ~ wt + hp + qsec - 1", d, **FEW)),
    "net, ratios": (CARS, lambda d: rs.elastic_net("mpg ~ .", d, l1_ratio=[0.2, 0.8], **FEW)),
    "net, ratios cv": (
        CARS,
        lambda d: rs.elastic_net("mpg ~ .", d, l1_ratio=[0.2, 0.8], **FEW).cv(folds=4),
    ),
    "net, chosen": (
        CARS,
        lambda d: rs.elastic_net("mpg ~ .", d, l1_ratio=[0.2, 0.8]).cv().select(),
    ),
}

RUN_ALL = """
packages <- c("glmnet", "lars", "leaps", "pls")
if (!all(sapply(packages, requireNamespace)) || packageVersion("glmnet") < "5") quit(status = 3)
lapply(list.files(pattern = "^case.*R$"), function(script) {
  own <- globalenv()
  rm(list = ls(own), envir = own)
  tryCatch({
    source(script, own, encoding = "UTF-8")
    numbers <- as.matrix(if (is.null(own$scores)) own$b else own$scores)
    write(format(t(numbers), digits = 17), paste0(script, ".numbers"), 1)
  }, error = function(e) writeLines(conditionMessage(e), paste0(script, ".error")))
})
"""


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if shutil.which("Rscript") is None:
        pytest.skip("Rscript is not on PATH")
    folder, outcomes = tmp_path_factory.mktemp("r"), {}
    for number, (name, (data, make)) in enumerate(CASES.items()):
        result, script = make(data), folder / f"case{number}.R"
        data.to_csv(folder / f"case{number}.csv", index=False)
        script.write_text(result.r_code(f"case{number}.csv"), encoding="utf-8")
        outcomes[name] = result, script
    (folder / "all.R").write_text(RUN_ALL)
    run = subprocess.run(["Rscript", "all.R"], cwd=folder, capture_output=True, check=False)
    if run.returncode == 3:
        pytest.skip("R lacks glmnet 5, lars, leaps or pls")
    assert run.returncode == 0, run.stderr
    return outcomes


@pytest.mark.parametrize("name", CASES)
def test_the_script_gives_our_numbers(name, outcomes):
    result, script = outcomes[name]
    error = script.with_suffix(".R.error")
    assert not error.exists(), error.read_text() + script.read_text(encoding="utf-8")
    theirs = np.array(
        script.with_suffix(".R.numbers").read_text().replace("NA", "nan").split(), float
    )
    frame = result.table[["mean", "se"]] if isinstance(result, CrossValidation) else result.coef
    ours = frame.to_numpy().ravel()
    if isinstance(result, Fit) and result.call.name == "stepwise":  # R lists terms as they enter
        ours, theirs = np.sort(ours), np.sort(theirs)
    np.testing.assert_allclose(theirs, ours, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: rs.lasso(SOME, HITTERS, group_lasso=True), "group lasso"),
        (lambda: rs.lm("mpg ~ own(wt)", CARS, context={"own": np.log}), "own from context"),
        (lambda: rs.lars("mpg ~ .", CARS, weights=WEIGHTS), "no weights"),
        (lambda: rs.lm("mpg ~ t", CARS.assign(t=pd.to_timedelta(CARS.hp, "h"))), "spans"),
        (lambda: rs.lm("mpg ~ t", CARS.assign(t=pd.to_datetime(CARS.hp, utc=True))), "zones"),
        (lambda: rs.subsets(SOME, HITTERS), "unit='columns'"),
        (lambda: rs.subsets("type ~ glu + bp", PIMA, **LOGISTIC), "least-squares"),
        (lambda: rs.lasso("type ~ .", PIMA, **LOGISTIC).cv(metric="sensitivity"), "sensitivity"),
    ],
)
def test_what_r_lacks_is_refused(make, reason):
    result = make()
    with pytest.raises(rs.RselectError, match=reason):
        result.r_code()


def test_names_are_quoted_and_the_formula_is_not_pasted_as_typed():
    script = rs.lm("mpg~.", MIXED[["mpg", ODD]]).r_code('x"y.csv')
    assert r'"a\"); stop(\"`\\\n#"' in script
    assert r'read.csv("x\"y.csv"' in script
    assert "f <- mpg ~ ." in script
