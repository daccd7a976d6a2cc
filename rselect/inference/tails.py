"""Logarithms of p-values, by which a search ranks its moves even when they underflow.

Far in the tail, each is the leading factor of its continued fraction (Abramowitz and Stegun,
6.5.31 and 26.5.8), over the fraction itself, which there settles within a few terms.
"""

import numpy as np
from scipy import special

from rselect.types import Floats

TINY = 1e-280
DEPTH = 30


def log_chi2_tail(statistic: Floats, df: Floats) -> Floats:
    """The logarithm of P(chi-squared > statistic)."""
    tail = special.chdtrc(df, statistic)
    logs, far = np.log(np.maximum(tail, TINY)), tail < TINY
    if far.any():
        a, x = df[far] / 2, statistic[far] / 2
        fraction = x
        for m in range(DEPTH, 0, -1):
            fraction = x + (m - a) / (1 + m / fraction)
        logs[far] = a * np.log(x) - x - special.gammaln(a) - np.log(fraction)
    return logs


def log_f_tail(statistic: Floats, df: Floats, residual_df: Floats) -> Floats:
    """The logarithm of P(F > statistic)."""
    tail = special.fdtrc(df, residual_df, statistic)
    logs, far = np.log(np.maximum(tail, TINY)), tail < TINY
    if far.any():
        a, b = residual_df[far] / 2, df[far] / 2
        x = a / (a + b * statistic[far])
        fraction = np.ones(len(x))
        for m in range(DEPTH, -1, -1):
            even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
            odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
            fraction = 1 + odd / (1 + even / fraction)
        logs[far] = a * np.log(x) + b * np.log1p(-x) - special.betaln(a, b) - np.log(a * fraction)
    return logs
