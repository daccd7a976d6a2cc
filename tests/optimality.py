"""The optimality conditions of a penalized fit, checked from the data with NumPy alone."""

import numpy as np
from scipy import sparse, special

MEANS = {
    "gaussian": lambda link: link,
    "binomial": special.expit,
    "poisson": np.exp,
    "multinomial": lambda link: special.softmax(link, axis=-1),
}


def path_violation(x, y, path, **options):
    return violation(x, y, path.lambdas, path.coef.to_numpy(), **options)


def violation(
    x,
    y,
    lambdas,
    coef,
    *,
    family="gaussian",
    l1_ratio=1.0,
    weights=None,
    offset=None,
    standardize=True,
    intercept=True,
    penalty_factor=1.0,
    lower=-np.inf,
    upper=np.inf,
    groups=None,
):
    """The largest violation along a path, over the largest gradient at the null model.

    The options are the path's own, as arrays. ``groups`` labels each column's term.
    """
    n, p = x.shape
    w = np.full(n, 1 / n) if weights is None else weights / np.sum(weights)
    y = (y[:, None] == np.unique(y)) * 1.0 if family == "multinomial" else np.reshape(y, (n, 1))
    offset = np.zeros((n, 1)) if offset is None else offset[:, None]
    mean = w @ x
    if sparse.issparse(x):
        centre, deviation = mean * intercept, np.sqrt(np.abs(w @ x.power(2) - mean**2))
    else:
        deviation = np.sqrt(w @ (x - mean) ** 2)
        x, centre = x - mean * intercept, np.zeros(p)
    varies = deviation > 1e-12 * np.abs(mean)
    scale = np.where(varies & standardize, deviation, 1.0)[:, None]

    def slopes_of(link):
        residual = w[:, None] * (y - MEANS[family](link))
        total = residual.sum(axis=0)
        return (x.T @ residual - np.outer(centre, total)) / scale, total

    null = offset + np.zeros(y.shape)
    for _ in range(500 * intercept):  # crude but sure: the best intercepts
        observed, expected = w @ y, w @ MEANS[family](null)
        step = observed - expected if family == "gaussian" else np.log(observed / expected)
        null = null + step
        if np.abs(step).max() < 1e-6:
            break
    reference = np.abs(slopes_of(null)[0][varies]).max()
    ridge = (1 - l1_ratio) / (np.sqrt(w @ (y - null) ** 2) if family == "gaussian" else 1)
    factor = np.broadcast_to(penalty_factor, p)[:, None] * 1.0
    factor *= p / factor.sum()

    worst = 0.0
    for lam, row in zip(lambdas, coef.reshape(len(coef), p + intercept, -1), strict=True):
        b = row[int(intercept) :]
        used = np.flatnonzero(b.any(axis=1))
        constant = row[0] + (mean - centre) @ b if intercept else 0.0
        slope, total = slopes_of(
            (x @ b if len(used) > p / 8 else x[:, used] @ b[used]) + constant + offset
        )
        kink, rest = lam * l1_ratio * factor, slope - lam * ridge * factor * b * scale
        low, high = (np.broadcast_to(bound, p)[:, None] for bound in (lower, upper))
        if (b < low - 1e-12).any() or (b > high + 1e-12).any() or b[~varies].any():
            return np.inf
        up = np.where(b < high - 1e-12, rest - np.where(b >= 0, kink, -kink), 0)
        down = np.where(b > low + 1e-12, -rest - np.where(b <= 0, kink, -kink), 0)
        each = np.maximum(up, down).max(axis=1)
        for term in [] if groups is None else np.flatnonzero(np.bincount(groups) > 1):
            own = groups == term
            each[own] = _group_violation(
                x[:, own] * np.sqrt(w)[:, None],
                b[own],
                (slope * scale)[own],
                kink[own][0],
                (lam * ridge * factor)[own][0],
            )
        worst = max(worst, each[varies].max())
        if intercept and standardize:
            worst = max(worst, np.abs(total).max())
    return worst / reference


def _group_violation(rows, b, slope, kink, ridge):
    """The same in orthonormal coordinates, where the penalty is sqrt(rank) times the length."""
    _, values, right = np.linalg.svd(rows, full_matrices=False)
    real = values > 1e-7 * values[0]
    values, right = values[real, None], right[real]
    theta, slope, kink = values * (right @ b), right @ slope / values, kink * np.sqrt(real.sum())
    size = np.linalg.norm(theta, axis=0)
    moving = np.linalg.norm(slope - (ridge + kink / np.where(size, size, 1)) * theta, axis=0)
    return np.where(size > 0, moving, np.linalg.norm(slope, axis=0) - kink).max()
