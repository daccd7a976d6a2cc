"""Makes each term's columns orthonormal, for the group lasso.

The penalty on a term is then the standard deviation of its effect, which does not depend on how
the term is coded: on a factor's reference level, say (Simon and Tibshirani 2012).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rselect.design.design import Design
from rselect.design.moments import Moments
from rselect.design.spread import column_spread
from rselect.memory import require_memory
from rselect.methods.scaling import CONSTANT
from rselect.types import Bools, Floats, Ints, Matrix

#: A direction within a term that has less than this share of its variance is rounding error.
NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Whitening:
    """The whitened columns are (x - centre) @ matrix."""

    centre: Floats
    #: The original columns' standard deviations.
    deviation: Floats
    #: Block-diagonal and sparse. A term's redundant directions are columns of zeros, and last.
    matrix: Matrix
    #: Which columns belong to a term of several, and how many directions their term has.
    grouped: Bools
    rank: Ints

    @classmethod
    def of(cls, design: Design, groups: Ints, moments: Moments | None) -> "Whitening":
        """Measure each term, from the moments if they are given. Terms of one width go together."""
        if moments is None:
            mean, deviation, _ = column_spread(design.x, design.weights)
        else:
            mean = moments.mean[:-1]
            deviation = np.sqrt(moments.scatter.diagonal()[:-1] / moments.total)
        centre = mean * design.intercept
        size = np.hypot(deviation, mean - centre)
        shrink = np.divide(1, size, np.zeros(design.p), where=size > CONSTANT * np.abs(mean))

        width, rank = np.bincount(groups)[groups], np.ones(design.p, dtype=np.intp)
        matrix = sparse.diags_array((width == 1).astype(float), format="csc")
        for each in np.unique(width[width > 1]):
            terms = np.flatnonzero(width == each).reshape(-1, each)
            products = _mean_products(design, moments, terms, centre)
            correlation = products * shrink[terms][:, :, None] * shrink[terms][:, None, :]
            variances, directions = np.linalg.eigh(correlation)
            variances, directions = variances[:, ::-1], directions[:, :, ::-1]
            real = variances > NEGLIGIBLE * each
            stretch = real / np.sqrt(np.where(real, variances, 1.0))
            blocks = shrink[terms][:, :, None] * directions * stretch[:, None, :]
            rank[terms] = real.sum(axis=1)[:, None]
            places = (np.repeat(terms, each, axis=1).ravel(), np.tile(terms, each).ravel())
            matrix = matrix + sparse.csc_array((blocks.ravel(), places), shape=matrix.shape)
        return cls(centre, deviation, matrix, width > 1, rank)

    def of_moments(self, moments: Moments) -> Moments:
        """The Moments of the whitened columns."""
        matrix = sparse.block_diag([self.matrix, [[1.0]]], format="csc")
        mean = (moments.mean - np.append(self.centre, 0.0)) @ matrix
        return Moments(moments.total, mean, matrix.T @ moments.scatter @ matrix)

    def of_rows(self, design: Design) -> Floats:
        """The whitened columns."""
        require_memory(3 * len(design.y) * design.p, "The group lasso")
        return (design.dense() - self.centre) @ self.matrix


def _mean_products(design: Design, moments: Moments | None, terms: Ints, centre: Floats) -> Floats:
    """For each row of ``terms``, the mean products of those columns about ``centre``."""
    if moments is not None:
        products = moments.products(design.intercept)
        return products[terms[:, :, None], terms[:, None, :]] / moments.total
    columns = design.dense(terms.ravel()).T - centre[terms.ravel(), None]
    columns *= np.sqrt(design.row_weights / design.total_weight)
    columns = columns.reshape(*terms.shape, -1)
    return columns @ columns.transpose(0, 2, 1)
