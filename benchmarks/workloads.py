"""The data and the jobs that are timed, with the ratio that each aims at."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse, special

import rselect as rs

#: Columns in each term of a group lasso.
GROUP_WIDTH = 5


@dataclass(frozen=True)
class Job:
    name: str
    n: int
    p: int
    rho: float
    #: Which of CALLS is timed, and beside which peers.
    call: str
    peers: tuple[str, ...]
    #: The aim, against the fastest peer.
    target: float = 2
    family: str = "gaussian"
    l1_ratio: float = 1.0
    #: How columns are drawn, how many have an effect, and the signal's share of the variance.
    columns: str = "equicorrelated"
    true: int = 20
    signal: float = 0.75
    order: str = "F"
    dtype: str = "float64"
    weighted: bool = False
    folds: int = 10
    seed: int = 1
    #: Passed on to our call and to the peers'.
    options: dict = field(default_factory=dict)


def draw_columns(job, rng):
    n, p = job.n, job.p
    if job.columns == "sparse":
        return sparse.random_array(
            (n, p), density=job.rho, format="csc", rng=rng, data_sampler=rng.standard_normal
        )
    if job.columns == "genotypes":
        return (rng.random((n, p)) < rng.uniform(0.05, 0.5, p)) * 1.0
    if job.columns == "factors":
        return rng.integers(8, size=(n, p)) * 1.0
    x = rng.standard_normal((p, n)).T
    if job.columns == "autoregressive":
        for j in range(1, p):
            x[:, j] = job.rho * x[:, j - 1] + (1 - job.rho**2) ** 0.5 * x[:, j]
    else:
        x *= (1 - job.rho) ** 0.5
        x += job.rho**0.5 * rng.standard_normal((n, 1))
    return x


def draw(job):
    """X, y and the weights."""
    rng = np.random.default_rng(job.seed)
    x = draw_columns(job, rng)
    true = rng.choice(job.p, min(job.true, job.p), replace=False)
    link = x[:, true] @ rng.standard_normal((len(true), 3))
    link = (link - link.mean(axis=0)) / link.std(axis=0)
    strength = (job.signal / (1 - job.signal)) ** 0.5
    if job.family == "gaussian":
        y = strength * link[:, 0] + rng.standard_normal(job.n)
    elif job.family == "binomial":
        y = rng.random(job.n) < special.expit(strength * link[:, 0])
    elif job.family == "poisson":
        y = rng.poisson(np.exp(0.5 + 0.5 * link[:, 0]))
    else:
        y = (strength * link + rng.gumbel(size=link.shape)).argmax(axis=1)
    if not sparse.issparse(x):
        x = np.asarray(x, dtype=job.dtype, order=job.order)
    return x, y * 1.0, rng.uniform(0.2, 2, job.n) if job.weighted else None


def frame(job, x, y):
    data = pd.DataFrame(x, columns=[f"V{j}" for j in range(1, job.p + 1)])
    if job.columns == "factors":
        data = data.astype(int).astype("category")
    return data.assign(y=y)


def _path(job, x, y, weights):
    options = {"family": job.family, "l1_ratio": job.l1_ratio, "weights": weights, **job.options}
    return lambda: rs.elastic_net(x, y, **options)


def _cv(job, x, y, weights):
    path = _path(job, x, y, weights)
    return lambda: path().cv(folds=job.folds)


def _groups(job, x, y, weights):
    data = frame(job, x, y)
    starts = range(0, job.p, GROUP_WIDTH)
    terms = (", ".join(data.columns[j : j + GROUP_WIDTH]) for j in starts)
    formula = "y ~ " + " + ".join(f"cbind({term})" for term in terms)
    return lambda: rs.lasso(formula, data, family=job.family, group_lasso=True)


def _on_frame(function):
    def prepare(job, x, y, weights):
        data = frame(job, x, y)
        return lambda: function(job, data)

    return prepare


#: Each prepares a call to be timed.
CALLS = {
    "path": _path,
    "cv": _cv,
    "groups": _groups,
    "lars": lambda job, x, y, weights: lambda: rs.lars(x, y),
    "lars cv": lambda job, x, y, weights: lambda: rs.lars(x, y).cv(),
    "subsets": lambda job, x, y, weights: lambda: rs.subsets(x, y, **job.options).table,
    "best": lambda job, x, y, weights: lambda: rs.best_subset(x, y),
    "pcr": lambda job, x, y, weights: lambda: rs.pcr(x, y, max_size=20),
    "pls": lambda job, x, y, weights: lambda: rs.pls(x, y, max_size=20),
    "table": _on_frame(lambda job, data: rs.glm("y ~ .", data, family=job.family).table),
    "matrix": _on_frame(lambda job, data: rs.model_matrix("y ~ .", data)),
    "step": _on_frame(
        lambda job, data: rs.stepwise("y ~ .", data, family=job.family, **job.options).steps
    ),
}

ALL = ("glmnet", "adelie", "enet_path")
TWO = ("glmnet", "adelie")
ONE = ("glmnet",)
CV = ("cv.glmnet",)
LARS = ("lars", "lars_path")
BACKWARD = {"true": 8, "options": {"direction": "backward"}}
FORWARD = {"true": 8, "options": {"direction": "forward"}}

HEADLINE = [
    Job("lasso, small", 442, 10, 0.3, "path", ALL, 3),
    Job("lasso, tall", 100_000, 200, 0.5, "path", ALL, 2),
    Job("lasso, square", 5000, 1000, 0.5, "path", TWO, 8),
    Job("lasso, wide", 500, 20_000, 0.0, "path", TWO, 5),
    Job("lasso, wide, correlated", 500, 20_000, 0.7, "path", TWO, 5),
    Job("lasso, sparse", 20_000, 50_000, 0.001, "path", ONE, 2, columns="sparse"),
    Job("ridge", 5000, 1000, 0.5, "path", ONE, 6, l1_ratio=0.0),
    Job("10-fold lasso, tall", 100_000, 200, 0.5, "cv", (*CV, "LassoCV"), 15),
    Job("10-fold lasso, wide", 500, 20_000, 0.0, "cv", CV, 8),
    Job("logistic lasso, tall", 50_000, 200, 0.5, "path", TWO, 3, "binomial"),
    Job("logistic lasso, wide", 500, 20_000, 0.3, "path", TWO, 2, "binomial"),
    Job("LARS, tall", 5000, 500, 0.5, "lars", LARS, 3),
    Job("LARS, wide", 200, 5000, 0.5, "lars", LARS, 2),
    Job("backward AIC", 5000, 60, 0.5, "step", ("step",), 50, **BACKWARD),
    Job("logistic backward AIC", 5000, 30, 0.5, "step", ("step",), 20, "binomial", **BACKWARD),
    *(
        Job(f"all subsets, seed {s}", 1000, 40, 0.5, "subsets", ("leaps",), 300, true=8, seed=s)
        for s in range(1, 6)
    ),
]

WIDER = [
    Job(
        "lasso, sparse, weak signal",
        20_000,
        50_000,
        0.001,
        "path",
        ONE,
        columns="sparse",
        signal=0.2,
    ),
    Job("lasso, sparse, tall", 100_000, 1000, 0.01, "path", ONE, columns="sparse"),
    Job("lasso, sparse, tall, many", 100_000, 5000, 0.002, "path", ONE, columns="sparse"),
    Job("lasso, tiny", 24, 9, 0.5, "path", ALL),
    Job("lasso, saturated", 1000, 1000, 0.0, "path", TWO),
    Job("lasso, large square", 10_000, 3000, 0.0, "path", TWO, signal=0.95),
    Job("lasso, very tall", 1_000_000, 100, 0.5, "path", ("adelie", "enet_path"), order="C"),
    Job("lasso, very wide", 1000, 200_000, 0.2, "path", TWO),
    Job("lasso, wide, C order", 300, 30_000, 0.3, "path", TWO, order="C", signal=0.9),
    Job("lasso, float32", 30_000, 300, 0.3, "path", ALL, order="C", dtype="float32"),
    Job("lasso, autoregressive", 1000, 5000, 0.9, "path", TWO, columns="autoregressive"),
    Job("lasso, near-collinear", 2000, 300, 0.99, "path", TWO),
    Job("lasso, dense signal", 1500, 1200, 0.2, "path", TWO, true=1200),
    Job("lasso, genotypes", 1000, 20_000, 0, "path", TWO, columns="genotypes", signal=0.4),
    Job("lasso, weights", 400, 8000, 0.3, "path", ONE, weighted=True),
    Job("elastic net, square", 3000, 600, 0.5, "path", ONE, l1_ratio=0.5),
    Job("elastic net, wide", 300, 10_000, 0.3, "path", ONE, l1_ratio=0.3),
    Job("ridge, wide", 300, 10_000, 0.3, "path", ONE, l1_ratio=0.0),
    Job("10-fold lasso, small", 442, 10, 0.3, "cv", (*CV, "LassoCV")),
    Job("leave-one-out lasso", 200, 15, 0.3, "cv", CV, folds=200),
    Job("10-fold ridge", 2000, 200, 0.5, "cv", CV, l1_ratio=0.0),
    Job("logistic lasso, small", 200, 7, 0.3, "path", TWO, 2, "binomial"),
    Job("logistic lasso, square", 3000, 500, 0.3, "path", TWO, 2, "binomial"),
    Job("logistic lasso, sparse", 10_000, 20_000, 0.002, "path", ONE, 2, "binomial", 1, "sparse"),
    Job("logistic, sparse, tall", 50_000, 1000, 0.01, "path", ONE, 2, "binomial", 1, "sparse"),
    Job("logistic ridge, tall", 20_000, 100, 0.3, "path", ONE, 2, "binomial", 0.0),
    Job("logistic ridge, wide", 200, 5000, 0.3, "path", ONE, 2, "binomial", 0.0),
    Job("10-fold logistic lasso", 10_000, 100, 0.5, "cv", CV, 2, "binomial"),
    Job("Poisson lasso, tall", 50_000, 100, 0.5, "path", TWO, 2, "poisson"),
    Job("Poisson lasso, wide", 500, 10_000, 0.3, "path", TWO, 2, "poisson"),
    Job("multinomial lasso, tall", 10_000, 50, 0.3, "path", ONE, 2, "multinomial"),
    Job("multinomial lasso, wide", 200, 5000, 0.3, "path", ONE, 2, "multinomial"),
    Job("group lasso, tall", 20_000, 200, 0.3, "groups", ("adelie",)),
    Job("group lasso, wide", 500, 2500, 0.3, "groups", ("adelie",)),
    Job("LARS, small", 442, 10, 0.3, "lars", LARS),
    Job("10-fold LARS", 2000, 100, 0.3, "lars cv", ("cv.lars",)),
    Job("forward AIC", 2000, 100, 0.3, "step", ("step",), **FORWARD),
    Job("backward AIC, factors", 3000, 15, 0, "step", ("step",), columns="factors", **BACKWARD),
    Job("forward subsets", 5000, 200, 0.3, "subsets", ("leaps",), options={"method": "forward"}),
    Job("lm", 100_000, 100, 0.5, "table", ("lm",)),
    Job("glm", 100_000, 50, 0.5, "table", ("glm",), 2, "binomial"),
    Job("model matrix, factors", 100_000, 20, 0, "matrix", ("model.matrix",), 1, columns="factors"),
    Job("PCR", 5000, 300, 0.5, "pcr", ("pls",)),
    Job("PLS", 200, 10_000, 0.5, "pls", ("pls",)),
    *(Job(f"all subsets of {p}", 1000, p, 0.5, "subsets", (), true=8) for p in (50, 60)),
    *(Job(f"best subset of {p}", 1000, p, 0.5, "best", (), true=8) for p in (60, 80)),
]
