"""Principal components and partial least squares, as directions with orthonormal scores.

Tall data is read only through its cross-products, or its triangle, which has the same angles.

Source: Bjorck (2014), Stability of two direct methods for bidiagonalization and partial least
squares.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rselect.design.design import Design
from rselect.design.triangle import WELL_CONDITIONED
from rselect.memory import require_memory
from rselect.methods.scaling import COLLINEAR, CONSTANT, Scaling, is_tall
from rselect.parallel import interruptible, poll
from rselect.types import Floats

#: The relative error in a product of the columns with a vector.
ROUNDING = 1e-15


class Columns:
    """A design's usable columns, centred and scaled."""

    def __init__(self, design: Design, standardize: bool) -> None:
        self.design, self.scaling = design, Scaling.of(design)
        length = self.scaling.length
        self.usable = np.flatnonzero(length)
        self.scale = np.ones(design.p)
        if standardize:
            # R's sd(), even without an intercept, when a constant column keeps its own size.
            sd = self.scaling.deviation * np.sqrt(design.n / max(design.n - 1, 1))
            varies = sd > CONSTANT * np.abs(self.scaling.mean)
            self.scale[self.usable] = np.where(varies, sd, np.abs(self.scaling.mean))[self.usable]
        self.length = (length / self.scale)[self.usable]

    @cached_property
    def rows(self) -> tuple[Floats, Floats]:
        """The columns and the target, or a smaller pair with the same cross-products."""
        design, usable = self.design, self.usable
        if is_tall(design):
            return design.triangle[:, usable] / self.scale[usable], design.triangle[:, -1]
        return self.scaling.columns(design, usable, self.scale), self.scaling.target(design)


@dataclass(frozen=True)
class Components:
    """Directions in the scaled columns, a row each, whose scores are orthonormal."""

    directions: Floats
    #: The target's coefficient on each score.
    effects: Floats
    #: The columns' sum of squares along each score.
    spread: Floats
    #: The residual sum of squares with all of them.
    rss: float


def principal_components(columns: Columns, most: int) -> Components:
    """The directions of greatest variance: from cross-products if that is accurate, else by SVD."""
    x, y = columns.rows
    work = 10.0 * x.size * min(x.shape)
    require_memory(3 * x.size, "Principal components")
    wide = x.shape[0] < x.shape[1]
    values, vectors = interruptible(lambda: np.linalg.eigh(x @ x.T if wide else x.T @ x), work)
    spread, vectors = values[::-1][:most], vectors[:, ::-1][:, :most].T.copy()
    if spread[-1] > WELL_CONDITIONED * spread[0]:
        directions = vectors @ x / spread[:, None] if wide else vectors / np.sqrt(spread[:, None])
        effects = directions @ (y @ x)
        residual = y - x @ (effects @ directions)
    else:
        left, singular, right = interruptible(lambda: np.linalg.svd(x, full_matrices=False), work)
        real = singular > COLLINEAR * np.linalg.norm(right * columns.length, axis=1)
        kept = np.flatnonzero(real & (singular > 10 * ROUNDING * singular[0]))[:most]
        directions, spread = right[kept] / singular[kept, None], singular[kept] ** 2
        effects = y @ left[:, kept]
        residual = y - left[:, kept] @ effects
    return Components(directions, effects, spread, float(residual @ residual))


def partial_least_squares(columns: Columns, most: int) -> Components:
    """The directions of greatest covariance with the residual, until it has none left.

    Each new weight vector is the last score's loading, made orthogonal to all earlier ones.
    """
    x, y = columns.rows
    require_memory(3 * most * x.shape[1], "Partial least squares", "Give a smaller max_size.")
    weights, directions = np.empty((2, most, x.shape[1]))
    scores, (effects, spread) = np.empty((most, len(y))), np.empty((2, most))
    unit, total = float(columns.length.max()), float(np.linalg.norm(y)) or 1.0
    residual, effect, loading, count = y.copy(), total, y @ x / total, 0
    while count < most:
        poll()
        weight = _orthogonal(loading, weights[:count])[0]
        size = np.linalg.norm(weight)
        if size <= 100 * ROUNDING * unit or size * abs(effect) <= ROUNDING * unit * total:
            break
        weights[count] = weight / size
        score, overlap = _orthogonal(x @ weights[count], scores[:count])
        direction, size = weights[count] - overlap @ directions[:count], np.linalg.norm(score)
        if size <= COLLINEAR * np.linalg.norm(direction * columns.length):
            break
        scores[count], directions[count] = score / size, direction / size
        effects[count] = effect = scores[count] @ residual
        residual -= effect * scores[count]
        loading = scores[count] @ x
        spread[count] = loading @ loading
        count += 1
    found = directions[:count].copy(), effects[:count], spread[:count]
    return Components(*found, float(residual @ residual))


def _orthogonal(vector: Floats, basis: Floats) -> tuple[Floats, Floats]:
    """What orthonormal rows leave of a vector, and its coefficients on them. Twice is enough."""
    first = basis @ vector
    vector = vector - first @ basis
    second = basis @ vector
    return vector - second @ basis, first + second
