"""Means and centred cross-products: all that a Gaussian method needs to know of the rows."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rselect._kernels.moments import accumulate, sparse_products
from rselect.design.spread import centre_full_columns, column_spread
from rselect.memory import require_memory
from rselect.parallel import poll, slices, workers
from rselect.types import Floats, Ints, Matrix

#: More parts than this are pooled in two stages when each in turn is left out.
MOST_POOLED = 64


@dataclass(frozen=True)
class Moments:
    """The weighted moments of the columns of X, then of the response less its offset."""

    #: The sum of the weights.
    total: float
    mean: Floats
    #: Weighted sums of products about the means. A constant column's are exactly 0.
    scatter: Floats

    def products(self, centred: bool) -> Floats:
        """Sums of products about the means, or about 0 for a model without an intercept."""
        if centred:
            return self.scatter
        return self.scatter + self.total * np.outer(self.mean, self.mean)


@dataclass(frozen=True)
class Parts:
    """The Moments of disjoint sets of rows, stacked along the first axis."""

    total: Floats
    mean: Floats
    scatter: Floats

    def __getitem__(self, part: int) -> Moments:
        return Moments(float(self.total[part]), self.mean[part], self.scatter[part])

    def pooled(self, without: int | None = None) -> Moments:
        """The Moments of all parts, or all but one. Nothing is subtracted, so nothing cancels."""
        if len(self.total) == 1:
            return self[0]
        counted = np.ones(len(self.total))
        if without is not None:
            counted[without] = 0.0
        totals = self.total * counted
        total = totals.sum()
        origin = self.mean[totals.argmax()]  # measuring from here keeps constants exact
        distance = self.mean - origin
        shift = totals @ distance / (total or 1.0)
        distance -= shift
        scatter = (distance.T * totals) @ distance
        scatter += (counted @ self.scatter.reshape(len(counted), -1)).reshape(scatter.shape)
        return Moments(float(total), origin + shift, scatter)

    def without(self, part: int) -> Moments:
        """``pooled(without=part)`` for each of k parts in turn, in root k steps each, not k."""
        if len(self.total) <= MOST_POOLED:
            return self.pooled(without=part)
        run, place = divmod(part, math.isqrt(len(self.total)))
        return self._runs[run].pooled(without=place)

    @cached_property
    def _runs(self) -> list["Parts"]:
        """Runs of root k parts, each followed by one part that pools all of the other runs."""
        count, length = len(self.total), math.isqrt(len(self.total))
        starts = range(0, count, length)
        runs = [[self[part] for part in range(count)[i : i + length]] for i in starts]
        pooled = Parts.of([Parts.of(run).pooled() for run in runs])
        return [Parts.of([*run, pooled.pooled(without=i)]) for i, run in enumerate(runs)]

    @classmethod
    def of(cls, parts: list[Moments]) -> "Parts":
        """Stack separate Moments."""
        return cls(
            np.array([part.total for part in parts]),
            np.array([part.mean for part in parts]),
            np.array([part.scatter for part in parts]),
        )


def group_moments(
    x: Matrix, y: Floats, weights: Floats | None, group: Ints | None = None, n_groups: int = 1
) -> Parts:
    """The Moments of each group of rows, from one pass over X. By default all are one group."""
    n, width = x.shape[0], x.shape[1] + 1
    require_memory(2 * n_groups * width**2, f"The cross-product of {width - 1:,} columns")
    if not isinstance(x, np.ndarray):
        weights = np.ones(n) if weights is None else weights
        members = [True] if group is None else (group == g for g in range(n_groups))
        x = x.tocsr()
        return Parts.of([_sparse_moments(x, y, weights * member) for member in members])

    # Each piece sums into its own matrices; together they stay under an eighth of X.
    pieces = slices(n, min(n / (8 * n_groups * width), n * width / 2e5))
    shape = (len(pieces), n_groups)
    total, mean = np.zeros(shape), np.zeros((*shape, width))
    scatter = np.zeros((*shape, width, width))

    def add(piece: int) -> None:
        start, stop = pieces[piece].start, pieces[piece].stop
        accumulate(
            x, y, weights, group, start, stop, total[piece], mean[piece], scatter[piece], poll
        )

    if len(pieces) == 1:
        add(0)  # BLAS shares the one wide product between the cores
        return Parts(total[0], mean[0], scatter[0])
    with workers(n * width**2) as run:
        run(add, range(len(pieces)))
        groups = (Parts(total[:, g], mean[:, g], scatter[:, g]) for g in range(n_groups))
        return Parts.of([part.pooled() for part in groups])


def _sparse_moments(x: Matrix, y: Floats, weights: Floats) -> Moments:
    """The Moments of the rows of non-zero weight, where x is stored by rows."""
    width, total = x.shape[1] + 1, float(weights.sum())
    mean, scatter = np.zeros(width), np.zeros((width, width))
    if total == 0:
        return Moments(total, mean, scatter)
    if not weights.all():
        rows = np.flatnonzero(weights)
        x, y, weights = x[rows], y[rows], weights[rows]
    x, shift = centre_full_columns(x, weights)
    x = x.tocsr()
    x.sum_duplicates()  # which also sorts each row
    layout = x.indices.astype(np.intp), x.indptr.astype(np.intp)
    sparse_products(x.data, *layout, weights, scatter, poll)

    y_shift = column_spread(y[:, None], weights)[0]
    y = y - y_shift
    weighted = weights * y
    scatter[-1] = scatter[:, -1] = np.append(weighted @ x, np.sum(weighted * y))
    mean = np.append(weights @ x, weighted.sum()) / total
    scatter -= total * np.outer(mean, mean)
    return Moments(total, mean + np.append(shift, y_shift), scatter)
