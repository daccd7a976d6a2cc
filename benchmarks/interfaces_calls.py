"""The calls that interfaces.py times, each beside the R code that does the same job."""

import io
from functools import partial

from matplotlib.figure import Figure

import rselect as rs
from rselect.sklearn import (
    PenalizedClassifier,
    PenalizedRegressor,
    StepwiseRegressor,
    SubsetRegressor,
)

#: Run after x and y have been read. `e` is a two-class response, and `de` its data frame.
R_FRAMES = "d <- data.frame(x, y); e <- as.numeric(y > 0); de <- data.frame(x, y = e)"

R_MODELS = """
path <- glmnet(x, y); cv <- cv.glmnet(x, y); s <- path$lambda[30] * 0.99
logistic <- glmnet(x, e, "binomial"); ols <- lm(y ~ ., d)
"""


def _cross_validated(method, **options):
    return lambda *data: method(*data, **options).cv().select()


def _table(method, **options):
    return lambda *data: method(*data, **options).table


#: A name, a function of (formula, data) or (X, y), any estimator that does the same, and R's call.
#: Names that start with "logistic" get a response of two classes.
FUNCTIONS = [
    ("lm, with tests", _table(rs.lm), None, "summary(lm(y ~ ., d))"),
    ("logistic glm, with tests", _table(rs.glm, family="binomial"), None,
     "summary(glm(y ~ ., binomial, de))"),
    ("stepwise", rs.stepwise, StepwiseRegressor(), "step(lm(y ~ ., d), trace = 0)"),
    ("significant", rs.significant, None,
     "{p <- p.adjust(coef(summary(lm(y ~ ., d)))[-1, 4], 'bonferroni'); lm(y ~ x[, p < 0.05])}"),
    ("subsets, by BIC", lambda *data: rs.subsets(*data).select("bic"), SubsetRegressor(),
     "summary(regsubsets(x, y, nvmax = ncol(x)))"),
    ("best_subset", rs.best_subset, None, "summary(regsubsets(x, y, nvmax = ncol(x)))"),
    ("lasso", rs.lasso, None, "glmnet(x, y)"),
    ("ridge", rs.ridge, None, "glmnet(x, y, alpha = 0)"),
    ("elastic_net", rs.elastic_net, None, "glmnet(x, y, alpha = 0.5)"),
    ("lasso, by cv", _cross_validated(rs.lasso), PenalizedRegressor(), "cv.glmnet(x, y)"),
    ("logistic lasso, by cv", _cross_validated(rs.lasso, family="binomial"),
     PenalizedClassifier(), "cv.glmnet(x, e, family = 'binomial')"),
    ("lars", rs.lars, None, "lars(x, y)"),
    ("lars, by cv", _cross_validated(rs.lars), None, "cv.lars(x, y, plot.it = FALSE)"),
    ("pcr, by cv", _cross_validated(rs.pcr), None,
     "pcr(y ~ ., data = d, scale = TRUE, validation = 'CV')"),
    ("pls, by cv", _cross_validated(rs.pls), None,
     "plsr(y ~ ., data = d, scale = TRUE, validation = 'CV')"),
]  # fmt: skip


def drawn(result):
    """Plot a result, as far as the bytes of a PDF file."""
    figure = Figure()
    result.plot(ax=figure.subplots())
    figure.savefig(io.BytesIO(), format="pdf")


def members(source, classes, test, test_classes):
    """What is asked of results: each name with a call and R's. The arguments are tuples."""
    path, ols = rs.lasso(*source), rs.lm(*source)
    logistic, cv = rs.lasso(*classes, family="binomial"), path.cv()
    lam, new = path.lambdas[29] * 0.99, test[0]
    fit = path.at(lam=lam)
    return {
        "path.coef": (lambda: path.coef, "coef(path)"),
        "path.table": (lambda: rs.Path(path.candidates).table, None),
        "path.summary": (lambda: str(path.summary()), "capture.output(print(path))"),
        "path.select": (lambda: path.select("bic"), None),
        "path.at": (lambda: path.at(lam=lam), "coef(path, s, exact = TRUE, x = x, y = y)"),
        "path.predict": (lambda: path.predict(new), "predict(path, x)"),
        "path.evaluate": (lambda: path.evaluate(*test), "assess.glmnet(path, x, y)"),
        "logistic path.evaluate": (
            lambda: logistic.evaluate(*test_classes),
            "assess.glmnet(logistic, x, e)",
        ),
        "path.plot": (partial(drawn, path), "pdf('plot.pdf'); plot(path); invisible(dev.off())"),
        "cv.summary": (lambda: str(cv.summary()), "capture.output(print(cv))"),
        "cv.plot": (partial(drawn, cv), "pdf('plot.pdf'); plot(cv); invisible(dev.off())"),
        "fit.coef": (lambda: fit.coef, "coef(path, s)"),
        "fit.predict": (lambda: fit.predict(new), "predict(path, x, s)"),
        "fit.evaluate": (lambda: fit.evaluate(*test), "assess.glmnet(path, x, y, s = s)"),
        "fit.refit": (fit.refit, "lm(y ~ x[, which(coef(path, s)[-1] != 0)])"),
        "lm summary": (lambda: str(ols.summary()), "capture.output(summary(ols))"),
        "lm drop1": (ols.drop1, "drop1(ols, test = 'F')"),
        "lm intervals": (
            lambda: ols.predict(new, interval="prediction"),
            "predict(ols, d, interval = 'prediction')",
        ),
    }


def resampling(x, y, data):
    """Many small fits: each name with a call and R's."""

    def lasso(rows):
        return rs.lasso("y ~ .", rows).at(lam=0.1)

    def ols(rows):
        return rs.lm("y ~ .", rows)

    def simulate(rng):
        return data.assign(y=x[:, 0] + rng.standard_normal(len(y)))

    loo = "nfolds = nrow(x), grouped = FALSE"
    return {
        "leave-one-out lasso": (lambda: rs.lasso(x, y).cv("loo"), f"cv.glmnet(x, y, {loo})"),
        "leave-one-out logistic lasso": (
            lambda: rs.lasso(x, y > 0, family="binomial").cv("loo"),
            f"cv.glmnet(x, e, family = 'binomial', {loo})",
        ),
        "leave-one-out lars": (
            lambda: rs.lars(x, y).cv("loo"),
            "cv.lars(x, y, nrow(x), plot.it = FALSE)",
        ),
        "leave-one-out pcr": (
            lambda: rs.pcr(x, y).cv("loo"),
            "pcr(y ~ ., data = d, scale = TRUE, validation = 'LOO')",
        ),
        "leave-one-out lm, by compare": (
            lambda: rs.compare({"lm": ols}, data, folds="loo"),
            "for (i in seq_along(y)) predict(lm(y ~ ., d[-i, ]), d[i, ])",
        ),
        "1,000 folds: 100 repeats of 10": (
            lambda: rs.lasso(x, y).cv(repeats=100),
            "for (i in 1:100) cv.glmnet(x, y)",
        ),
        "stability, 1,000 lassos": (
            lambda: rs.stability(lasso, data, resamples=1000),
            "for (i in 1:1000) {r <- d[sample(nrow(d), nrow(d) / 2), ]; "
            "coef(glmnet(model.matrix(y ~ ., r)[, -1], r$y), 0.1)}",
        ),
        "bias_variance, 1,000 lms": (
            lambda: rs.bias_variance({"lm": ols}, simulate, lambda d: d["V1"], repeats=1000),
            "for (i in 1:1000) predict(lm(y ~ ., transform(d, y = V1 + rnorm(nrow(d)))), d)",
        ),
        "r_sample of a million": (lambda: rs.r_sample(10**6, seed=1), "sample(1e6)"),
        "model_matrix": (lambda: rs.model_matrix("y ~ .", data), "model.matrix(y ~ ., d)"),
    }


#: For each of ISLR2's data sets, its family and the R code that makes x and y.
REAL_DATA = {
    "Khan": ("multinomial", "x <- Khan$xtrain; y <- Khan$ytrain"),
    "NCI60": ("binomial", "x <- NCI60$data; y <- NCI60$labs == 'RENAL'"),
    "Caravan": ("binomial", "x <- as.matrix(Caravan[-86]); y <- Caravan$Purchase == 'Yes'"),
    "Bikeshare": (
        "poisson",
        "x <- model.matrix(~ mnth + hr + workingday + temp + weathersit, Bikeshare)[, -1]; "
        "y <- Bikeshare$bikers",
    ),
}

#: Each is timed at a size, at ten times the rows and at ten times the columns.
GROWING = {
    "lasso, tall": (rs.lasso, 20_000, 40),
    "lasso, wide": (rs.lasso, 100, 4000),
    "lasso by cv, tall": (_cross_validated(rs.lasso), 20_000, 40),
    "leave-one-out lasso": (lambda x, y: rs.lasso(x, y).cv("loo"), 500, 4),
    "ridge, wide": (rs.ridge, 100, 4000),
    "logistic lasso, tall": (lambda x, y: rs.lasso(x, y > 0, family="binomial"), 10_000, 20),
    "lars, tall": (rs.lars, 20_000, 40),
    "lm": (_table(rs.lm), 20_000, 40),
    "stepwise": (rs.stepwise, 20_000, 20),
}  # fmt: skip

#: A student's script, in parts that are each run with those before, in Python and in R.
SCRIPT = {
    "start, and read the data": (
        "import rselect as rs; d = rs.datasets.load('hitters').dropna()",
        "library(glmnet); library(leaps); d <- na.omit(ISLR2::Hitters)",
    ),
    "and lasso by cv": (
        "cv = rs.lasso('Salary ~ .', d).cv(); print(cv.select().summary())",
        "cv <- cv.glmnet(model.matrix(Salary ~ ., d)[, -1], d$Salary); print(coef(cv))",
    ),
    "and lm, stepwise, subsets": (
        "print(rs.lm('Salary ~ .', d).summary(), rs.stepwise('Salary ~ .', d).summary(), "
        "rs.subsets('Salary ~ .', d).select('bic').coef)",
        "m <- lm(Salary ~ ., d); print(summary(m)); print(summary(step(m))); "
        "b <- regsubsets(Salary ~ ., d, nvmax = 19); print(coef(b, which.min(summary(b)$bic)))",
    ),
    "and a plot": ("cv.plot().figure.savefig('cv.pdf')", "pdf('cv.pdf'); plot(cv); dev.off()"),
}
