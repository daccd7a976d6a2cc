"""The Design: everything that a method fits on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rselect.design.fingerprint import fingerprint
from rselect.design.moments import Moments, Parts, group_moments
from rselect.design.schema import Rows, Schema
from rselect.design.spread import column_spread
from rselect.design.triangle import triangle_from_products, triangle_from_rows
from rselect.errors import RselectError
from rselect.families import Family
from rselect.memory import require_memory
from rselect.types import Bools, Floats, Ints, Matrix


@dataclass(eq=False)
class Design:
    """A model matrix with its response, weights and offset. Nothing may write to its arrays.

    Rows of weight zero stay in the matrix and count for nothing. A training fold is the same
    matrix with its held-out rows given weight zero.
    """

    #: The columns without the intercept. Read it through ``x``.
    matrix: Matrix | None
    #: Numbers; proportions of events if binomial; a 0/1 column per class if multinomial.
    y: Floats
    #: The user's weights times ``trials``; None if all are 1.
    weights: Floats | None
    offset: Floats | None
    family: Family
    schema: Schema
    rows: Rows
    #: The response's label, and its classes if it has any.
    response: str
    levels: tuple[Any, ...] | None = None
    #: Successes plus failures, for a ``cbind()`` response.
    trials: Floats | None = None
    #: Set when the matrix is the user's own array, which is too large to copy.
    borrowed: int | None = None
    #: Whether the user has had a chance to edit it since it was last checked.
    unverified: bool = False
    #: For a training fold: the Moments of all folds, and which of them is held out.
    fold_of: tuple["FoldMoments", int] | None = None

    @property
    def x(self) -> Matrix:
        """The model matrix, without the intercept's column."""
        if self.matrix is None:
            raise RselectError(
                "This needs the training data, which a Fit leaves behind when it is pickled. "
                "Fit the model again, or pickle the Path that it came from."
            )
        if self.unverified:
            self.verify()
        return self.matrix

    @property
    def p(self) -> int:
        """The number of columns, not counting the intercept."""
        return self.schema.n_columns

    @property
    def intercept(self) -> bool:
        """Whether models have an intercept."""
        return self.schema.intercept

    @property
    def is_sparse(self) -> bool:
        """Whether the matrix is a SciPy sparse array."""
        return self.matrix is not None and not isinstance(self.matrix, np.ndarray)

    @cached_property
    def n(self) -> int:
        """The number of rows of non-zero weight."""
        return len(self.y) if self.weights is None else int(np.count_nonzero(self.weights))

    @cached_property
    def row_weights(self) -> Floats:
        """The weights, as an array even if all are 1."""
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @cached_property
    def total_weight(self) -> float:
        """The sum of the weights."""
        return float(len(self.y) if self.weights is None else self.weights.sum())

    @cached_property
    def log_weight_sum(self) -> float:
        """The sum of the logarithms of the non-zero weights, for the Gaussian likelihood."""
        return 0.0 if self.weights is None else float(np.log(self.weights[self.weights > 0]).sum())

    @property
    def target(self) -> Floats:
        """What least squares fits: the response less the offset."""
        return self.y if self.offset is None else self.y - self.offset

    @cached_property
    def null_deviance(self) -> float:
        """The deviance with only the intercept (if any) and the offset."""
        link = self.family.null_link(self.y, self.row_weights, self.offset, self.intercept)
        return self.deviance(link)

    def deviance(self, link: Floats) -> float:
        """The deviance at a linear predictor, offset included, with one value a row."""
        used = slice(None) if self.weights is None else self.weights > 0
        return float(self.row_weights[used] @ self.family.unit_deviance(self.y[used], link[used]))

    @cached_property
    def moments(self) -> Moments:
        """Means and cross-products of [X, target]. They take p squared cells."""
        if self.fold_of is not None:
            folds, held_out = self.fold_of
            return folds.parts.without(held_out)
        return group_moments(self.x, self.target, self.weights)[0]

    @cached_property
    def triangle(self) -> Floats:
        """Upper-triangular R with R'R = ``moments.products(intercept)``, as accurate as QR.

        It has fewer rows than columns if the data has.
        """
        factor = None
        if self.n > self.p + 1:
            factor = triangle_from_products(self.moments.products(self.intercept))
        return triangle_from_rows(self.centred_blocks()) if factor is None else factor

    @cached_property
    def means(self) -> Floats:
        """The weighted means of [X, target], without forming cross-products of wide data."""
        if self.n > self.p + 1:
            return self.moments.mean
        return np.append(
            column_spread(self.x, self.weights)[0],
            column_spread(self.target[:, None], self.weights)[0],
        )

    def centred_blocks(self) -> Iterator[Floats]:
        """[X, target] times root weight, centred if there is an intercept, some rows at a time."""
        rows, target = np.flatnonzero(self.row_weights), self.target
        step = max(4 * self.p, 4096)
        require_memory(3 * min(step, len(rows)) * self.p, "Least squares on these columns")
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            x = self.x[some].toarray() if self.is_sparse else self.x[some]
            block = np.column_stack([x, target[some]])
            if self.intercept:
                block -= self.means
            if self.weights is not None:
                block *= np.sqrt(self.weights[some, None])
            yield block

    def dense(self, columns: Ints | None = None) -> Floats:
        """Some columns, or all, as a dense array, which may be the matrix itself."""
        x = self.x if columns is None else self.x[:, columns]
        if not self.is_sparse:
            return x
        require_memory(x.shape[0] * x.shape[1], "This method", "lasso() keeps sparse data sparse.")
        return x.toarray()

    def training(self, rows: Bools, fold_of: tuple["FoldMoments", int] | None = None) -> "Design":
        """The design on some of its rows."""
        weights = rows.astype(float) if self.weights is None else self.weights * rows
        train = replace(self, matrix=self.x, weights=weights, fold_of=fold_of, borrowed=None)
        if self.weights is None:  # counting a mask is far quicker than counting weights
            train.n = int(np.count_nonzero(rows))
            train.total_weight = float(train.n)
        return train

    def without_matrix(self) -> "Design":
        """What a pickled Fit keeps."""
        return replace(self, matrix=None, borrowed=None, unverified=False, fold_of=None)

    def verify(self) -> None:
        """Raise if the user has edited a borrowed matrix. This takes a pass over it."""
        if self.borrowed is None or self.matrix is None:
            return
        self.unverified = True
        if fingerprint(self.matrix)[1] != self.borrowed:
            raise RselectError(
                "X has been changed since it was fitted. An array this large is not copied, "
                "so fit it again, or pass X.copy() if you mean to edit it."
            )
        self.unverified = False

    def verify_on_reading(self) -> None:
        """Put off ``verify`` until ``x`` is next read, for work that may not need the rows.

        A result calls one of the two whenever the user has had control.
        """
        self.unverified = self.borrowed is not None


class FoldMoments:
    """The Moments of every fold, from one pass that is made when the first fold needs them."""

    def __init__(self, design: Design, fold: Ints, n_folds: int) -> None:
        self.design, self.fold, self.n_folds = design, fold, n_folds

    @cached_property
    def parts(self) -> Parts:
        """One set of Moments a fold."""
        design = self.design
        return group_moments(design.x, design.target, design.weights, self.fold, self.n_folds)
