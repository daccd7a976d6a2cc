"""What a model matrix's rows and columns stand for, and how to build it again on new data."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rselect.errors import RselectError, did_you_mean
from rselect.types import Floats, Ints, Matrix

INTERCEPT = "(Intercept)"


@dataclass(frozen=True)
class Response:
    """The left side of a formula, before a family gives it a meaning."""

    label: str
    #: One number a row; a column each for ``cbind()``; codes from 0 if there are levels.
    values: Floats
    #: The levels of a text, factor or logical response, as the data holds them, in R's order.
    levels: tuple[Any, ...] | None = None


@dataclass(frozen=True)
class Rows:
    """Which of the user's rows the matrix holds."""

    n_input: int
    #: The data's own index, over all input rows; None to count from 0.
    labels: pd.Index | None = None
    #: Positions of the rows kept; None for all.
    kept: Ints | None = None
    #: For each variable that cost rows, how many values it lacks.
    missing: Mapping[str, int] = field(default_factory=dict)

    @property
    def index(self) -> pd.Index:
        """The labels of the rows kept."""
        labels = pd.RangeIndex(self.n_input) if self.labels is None else self.labels
        return labels if self.kept is None else labels[self.kept]

    @property
    def n_dropped(self) -> int:
        """How many input rows were incomplete."""
        return 0 if self.kept is None else self.n_input - len(self.kept)


@dataclass(frozen=True)
class NewRows:
    """New data as numbers: every input row, with NaN where a value is missing."""

    x: Matrix
    offset: Floats | None
    index: pd.Index


class Schema(ABC):
    """The columns and terms of a model matrix. It holds none of the training rows.

    Columns and terms are numbered from 0 and leave out the intercept. A term's columns are
    adjacent. Names are made on request, because a wide fit seldom needs them.
    """

    intercept: bool
    n_columns: int
    #: Whether the offset came as an array, so that new data needs one too.
    needs_offset: bool

    @property
    @abstractmethod
    def names(self) -> Sequence[str]:
        """R's name for each column."""

    @property
    @abstractmethod
    def terms(self) -> Sequence[str]:
        """R's label for each term."""

    @property
    @abstractmethod
    def assign(self) -> Ints:
        """The term that each column belongs to."""

    @cached_property
    def coefficient_names(self) -> pd.Index:
        """The intercept's name, if there is one, and then every column's."""
        return pd.Index([INTERCEPT] * self.intercept + list(self.names))

    @property
    def margins(self) -> Mapping[int, tuple[int, ...]]:
        """For each interaction that has any, the other terms that it contains."""
        return {}

    @abstractmethod
    def formula(self, terms: Iterable[int] | None = None) -> str:
        """A formula for these terms that can be fitted again; by default, the one given."""

    @abstractmethod
    def encode(self, new: Any, columns: Ints) -> NewRows:
        """The given columns, in that order, on new data, which need hold only their variables."""

    @abstractmethod
    def encode_response(self, new: Any, y: Any = None) -> Response:
        """The response on new data, or from ``y``, in the training levels; NaN where missing."""

    def terms_of(self, columns: Ints) -> Ints:
        """The terms that have any of these columns, in order."""
        return np.unique(self.assign[columns])

    def find_term(self, label: str) -> int | None:
        """The number of the term with this label, if there is one."""
        return self.terms.index(label) if label in self.terms else None

    def find_columns(self, name: Any, option: str) -> Ints:
        """The columns that the user means by a term or column name given in ``option=``."""
        if not isinstance(name, str):
            raise RselectError(f"{option} takes the names of terms or columns, not {name!r}.")
        term = self.find_term(name)
        if term is not None:
            return np.flatnonzero(self.assign == term)
        if name in self.names:
            return np.array([self.names.index(name)])
        hint = did_you_mean(name, [*self.terms, *self.names])
        raise RselectError(f"{option} names {name!r}, which is not a term or a column.{hint}")


@dataclass(frozen=True)
class Frame:
    """The user's input as finite numbers, before a family is applied: R's model frame."""

    x: Matrix
    response: Response
    weights: Floats | None
    offset: Floats | None
    schema: Schema
    rows: Rows
