"""Seeded penalized problems of every shape, family and option, awkward ones included."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

FAMILIES = ["gaussian", "binomial", "poisson", "multinomial"]
SHAPES = [
    (8, 3),
    (30, 1),
    (20, 60),
    (50, 49),
    (60, 8),
    (200, 30),
    (400, 6),
    (40, 400),
    (120, 900),
    (50, 50),
]


@dataclass
class Problem:
    x: object
    y: np.ndarray
    options: dict


def columns(rng, n, p):
    kind = rng.choice(["plain", "correlated", "chain", "binary", "sparse", "copies", "heavy"])
    x = rng.normal(size=(n, p))
    if kind == "correlated":
        x += rng.choice([1, 10]) * rng.normal(size=(n, 1))
    elif kind == "chain":
        x = x.cumsum(axis=1)
    elif kind == "binary":
        x = (x > rng.choice([0, 1])) * 1.0
    elif kind == "sparse":
        x *= rng.random((n, p)) < 0.2
    elif kind == "copies" and p > 2:
        x[:, -1], x[:, -2] = x[:, 0], 3.0
        x[:, p // 2] = x[:, 0] - x[:, 1]
    elif kind == "heavy":
        x = rng.standard_t(2, size=(n, p))
    x[:3, 0] = [0, 1, 2]
    return x, kind


def response(rng, family, x):
    n, p = x.shape
    z = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9)
    link = z[:, :5] @ rng.normal(size=(min(p, 5), 3)) * rng.choice([0.1, 1, 3])
    if family == "gaussian":
        return link[:, 0] + rng.choice([0.01, 1]) * rng.normal(size=n) + rng.choice([0, 100])
    if family == "multinomial":
        y = (link + rng.gumbel(size=(n, 3))).argmax(axis=1)
        y[:6] = [0, 1, 2, 2, 1, 0]
    elif family == "binomial":
        y = rng.random(n) < special.expit(link[:, 0])
        y[:4] = [0, 1, 1, 0]
    else:
        y = rng.poisson(np.exp(np.clip(link[:, 0], -4, 4) + rng.choice([0, 3])))
        y[:2] = [0, 2]
    return y * 1.0


def problem(seed):
    rng = np.random.default_rng(seed)
    n, p = SHAPES[rng.integers(len(SHAPES))]
    family = str(rng.choice(FAMILIES, p=[0.4, 0.3, 0.2, 0.1]))
    x, kind = columns(rng, n, p)
    y = response(rng, family, x)
    options = {"family": family, "l1_ratio": float(rng.choice([1, 1, 1, 0.5, 0.05, 0]))}

    def sometimes():
        return rng.random() < 0.2

    if sometimes():
        options["weights"] = np.append(np.ones(6), rng.choice([0, 0.3, 1, 5], n - 6))
    if sometimes() and family != "multinomial":
        options["offset"] = rng.normal(size=n) / 2
    if sometimes():
        options["standardize"] = False
    if sometimes():
        options["intercept"] = False
    if sometimes() and p > 1:
        options["penalty_factor"] = rng.uniform(0.2, 3, p)
        options["penalty_factor"][1] *= n < 20 or rng.random() < 0.5
    if sometimes():
        options["lower"] = float(rng.choice([0, -0.2]))
    if sometimes():
        options["upper"] = rng.choice([0.1, 1, np.inf], p)
    if sometimes():
        x = x * 10.0 ** rng.integers(-1, 2, p)
    if kind in ("sparse", "binary") and rng.random() < 0.6:
        x = sparse.csr_array(x)
    elif rng.random() < 0.5:
        x = np.asfortranarray(x)
    return Problem(x, y, options)
