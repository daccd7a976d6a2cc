"""The coefficients of one or more models, stored over only the columns that any of them uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rselect.design.design import Design
from rselect.memory import require_memory
from rselect.types import Bools, Floats, Ints, Matrix


@dataclass(frozen=True)
class Coefficients:
    """A row per model, on the data's scale. Multinomial models add a last axis, of classes."""

    #: The design's columns that ``slopes`` covers, in increasing order.
    columns: Ints
    #: Shape (models, columns); 0 where a model leaves a column out.
    slopes: Floats
    #: Shape (models,); 0 without an intercept.
    intercepts: Floats

    def __len__(self) -> int:
        return len(self.intercepts)

    @property
    def used(self) -> Bools:
        """Which model uses which of ``columns``."""
        nonzero = self.slopes != 0
        return nonzero if nonzero.ndim == 2 else nonzero.any(axis=2)

    @property
    def sizes(self) -> Ints:
        """How many columns each model uses."""
        return self.used.sum(axis=1)

    def take(self, rows: Sequence[int] | Ints) -> "Coefficients":
        """Some of the models, over only the columns that they use."""
        some = Coefficients(self.columns, self.slopes[rows], self.intercepts[rows])
        needed = some.used.any(axis=0)
        return Coefficients(some.columns[needed], some.slopes[:, needed], some.intercepts)

    def over(self, columns: Ints) -> Floats:
        """The slopes over more columns, in increasing order."""
        slopes = np.zeros((len(self), len(columns), *self.slopes.shape[2:]))
        slopes[:, np.searchsorted(columns, self.columns)] = self.slopes
        return slopes

    @classmethod
    def stack(cls, parts: Sequence["Coefficients"]) -> "Coefficients":
        """The models of all parts, in order."""
        columns = np.unique(np.concatenate([part.columns for part in parts]))
        slopes = np.concatenate([part.over(columns) for part in parts])
        return cls(columns, slopes, np.concatenate([part.intercepts for part in parts]))

    def dense(self, design: Design) -> tuple[Floats, pd.Index]:
        """Every coefficient of every model, the intercept first, and their names."""
        first = int(design.intercept)
        shape = (len(self), first + design.p, *self.slopes.shape[2:])
        require_memory(np.size(self.intercepts) * shape[1], "The table of all coefficients")
        values = np.zeros(shape)
        if design.intercept:
            values[:, 0] = self.intercepts
        values[:, self.columns + first] = self.slopes
        return values, design.schema.coefficient_names.view()

    def link(self, x: Matrix, offset: Floats | None) -> Floats:
        """The linear predictors, shape (rows, models), given a matrix of just ``columns``.

        A missing value gives NaN only for the models that use its column.
        """
        require_memory(x.shape[0] * self.intercepts.size, "The table of predictions")
        by_column = self.slopes.swapaxes(0, 1).reshape(len(self.columns), self.intercepts.size)
        with np.errstate(invalid="ignore"):
            link = x @ by_column
        finite = np.isfinite(link[:, 0])
        if not finite.all():
            incomplete = np.flatnonzero(~finite)
            rows = x[incomplete] if isinstance(x, np.ndarray) else x[incomplete].toarray()
            missing = ~np.isfinite(rows)
            known = np.where(missing, 0.0, rows) @ by_column
            link[incomplete] = np.where(missing @ (by_column != 0), np.nan, known)
        link = link.reshape(x.shape[0], *self.intercepts.shape)
        link += self.intercepts
        if offset is not None:
            link += offset[:, None]
        return link

    def widened(self, p: int) -> "Coefficients":
        """Over all ``p`` columns, unless few are used: multiplying by zeros beats copying X."""
        if not p / 8 <= len(self.columns) < p:
            return self
        every = np.arange(p)
        return Coefficients(every, self.over(every), self.intercepts)

    def training_link(self, design: Design, rows: Ints | None = None) -> Floats:
        """The linear predictors on the design's own rows, or on some of them."""
        models, offset = self.widened(design.p), design.offset
        if rows is not None and offset is not None:
            offset = offset[rows]
        return models.link(_cells(design.x, rows, models.columns), offset)


def _cells(x: Matrix, rows: Ints | None, columns: Ints) -> Matrix:
    """Some rows (or all) of some columns, gathered along X's own order."""
    every = len(columns) == x.shape[1]
    if rows is None:
        return x if every else x[:, columns]
    if not isinstance(x, np.ndarray):
        return x[:, columns][rows]
    if not every:
        return x[rows[:, None], columns]
    return x.take(rows, axis=0) if x.flags.c_contiguous else x.T.take(rows, axis=1).T
