"""The values that expressions have: R's vectors, each with a way to be missing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rselect.errors import RselectError, did_you_mean, listing
from rselect.formula.collation import sort_key
from rselect.formula.syntax import write_number
from rselect.types import Bools, Floats, Ints

DAY = 86400.0


@dataclass(slots=True)
class Vector:
    """A column, a constant or a matrix. It may view the user's data, so is never changed.

    ``kind`` is "number", "logical" or "time", with float ``data`` that is NaN where missing; or
    "text", "factor" or "ordered", with ``data`` counting into ``levels`` and -1 where missing.
    """

    kind: str
    data: Any
    #: The data's own values, in R's order.
    levels: tuple[Any, ...] = ()
    #: The names of a matrix's columns, if it has any.
    names: tuple[str, ...] = ()
    #: A time is held in seconds, and counts in this many of them.
    unit: float = 1.0
    #: The contrasts that ``C()`` asked for.
    contrasts: str = ""
    #: Whether R reads the same values back from a CSV file: it cannot with spans or time zones.
    portable: bool = True

    def __len__(self) -> int:
        return len(self.data)

    @property
    def has_levels(self) -> bool:
        """Whether the data are codes."""
        return self.kind in ("text", "factor", "ordered")

    @property
    def labels(self) -> list[str]:
        """The levels as R writes them."""
        return list(self.levels) if self.kind == "text" else list(map(label_of, self.levels))

    @property
    def missing(self) -> Bools:
        """The rows that lack a value."""
        if self.has_levels:
            return self.data < 0
        return np.isnan(self.data) if self.data.ndim == 1 else np.isnan(self.data).any(axis=1)

    def take(self, rows: Ints | slice | None) -> "Vector":
        """These rows; all, given None."""
        return self if rows is None else self.holding(self.data[rows], self.levels)

    def holding(self, data: Any, levels: tuple[Any, ...]) -> "Vector":
        """A vector of the same kind with other contents."""
        return Vector(self.kind, data, levels, self.names, self.unit, self.contrasts)

    def relabel(self, codes: Iterable[int] | Ints, levels: Iterable[Any]) -> "Vector":
        """The same rows with new levels, given the new code of each old level."""
        lookup = np.array([*codes, -1], dtype=np.intp)
        return self.holding(lookup.take(self.data), tuple(levels))

    def by_level(self, values: Sequence[Any]) -> Floats:
        """For each row, the number given for its level."""
        return np.array([*values, np.nan], dtype=np.float64).take(self.data)


def number(values: Any, names: Iterable[str] = ()) -> Vector:
    """A vector or matrix of numbers."""
    return Vector("number", np.atleast_1d(np.asarray(values, dtype=float)), names=tuple(names))


def logical(truth: Any, missing: Any = None) -> Vector:
    """A logical vector."""
    values = truth if missing is None else np.where(missing, np.nan, truth)
    return Vector("logical", np.atleast_1d(np.asarray(values, dtype=float)))


def text(codes: Ints, labels: Sequence[str]) -> Vector:
    """Text, from codes into labels that may repeat and be in any order."""
    levels = sorted(set(labels), key=sort_key)
    place = {label: code for code, label in enumerate(levels)}
    return Vector("text", codes).relabel([place[label] for label in labels], levels)


def scalar(value: bool | float | str) -> Vector:
    """A vector of one value."""
    if isinstance(value, str):
        return Vector("text", np.zeros(1, dtype=np.intp), (value,))
    return logical(value) if isinstance(value, bool) else number(value)


def label_of(level: Any) -> str:
    """A level as it appears in a column's name."""
    if isinstance(level, str):
        return level
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    if isinstance(level, float | np.floating):
        whole = float(level).is_integer() and abs(float(level)) <= 2**53
        return str(int(level)) if whole else write_number(float(level))
    return str(level).removesuffix(" 00:00:00")


def numbers_in(vector: Vector) -> Floats:
    """The values of a vector that has no levels."""
    return vector.data / vector.unit if vector.kind == "time" else vector.data


def as_factor(vector: Vector) -> Vector:
    """The vector with a level for each distinct value. A logical always has both of its own."""
    if vector.has_levels:
        return vector
    data = vector.data.ravel()
    if vector.kind == "logical":
        return Vector("factor", np.where(np.isnan(data), -1, data).astype(np.intp), (False, True))
    codes, distinct = pd.factorize(data, sort=True)
    if vector.kind == "time":
        return Vector("factor", codes, tuple(pd.to_datetime(pd.Index(distinct), unit="s")))
    values = [int(v) if v.is_integer() and abs(v) <= 2**53 else v for v in distinct.tolist()]
    return merge_levels(Vector("factor", codes), values)


def merge_levels(vector: Vector, levels: Sequence[Any]) -> Vector:
    """Give the codes these levels, making one of any that R writes alike."""
    if set(map(type, levels)) == {str} and len(set(levels)) == len(levels):
        return vector.holding(vector.data, tuple(levels))
    first: dict[str, tuple[int, Any]] = {}
    codes = [first.setdefault(label_of(level), (len(first), level))[0] for level in levels]
    if len(first) == len(levels):
        return vector.holding(vector.data, tuple(levels))
    return vector.relabel(codes, [level for _, level in first.values()])


def as_text(vector: Vector) -> Vector:
    """R's ``as.character``."""
    if vector.kind == "text":
        return vector
    coded = as_factor(vector)
    return text(coded.data, coded.labels)


def level_counts(vector: Vector) -> Ints:
    """How many rows have each level."""
    return np.bincount(vector.data + 1, minlength=len(vector.levels) + 1)[1:]


def used_levels(vector: Vector) -> tuple[Any, ...]:
    """The levels that occur."""
    counts = level_counts(vector).tolist()
    if all(counts):
        return vector.levels
    return tuple(level for level, count in zip(vector.levels, counts, strict=True) if count)


def recode(vector: Vector, levels: tuple[Any, ...], what: str | None) -> Vector:
    """The vector coded in these levels.

    Another value is refused in the name of ``what``, or is missing if that is None.
    """
    vector = as_factor(vector)
    if vector.levels is levels or (vector.kind == "text" and vector.levels == levels):
        return vector
    wanted, labels = list(map(label_of, levels)), vector.labels
    if labels == wanted:
        return vector.holding(vector.data, levels)
    place = {label: code for code, label in enumerate(wanted)}
    codes = [place.get(label, -1) for label in labels]
    if what is not None and -1 in codes:
        counts = level_counts(vector)
        unseen = [label for k, label in enumerate(labels) if codes[k] < 0 and counts[k]]
        if unseen:
            raise RselectError(
                f"{what} has the level {listing([repr(label) for label in unseen])}, which the "
                f"model was not fitted on. Its levels are {listing(wanted, 8)}."
                f"{did_you_mean(unseen[0], wanted)} Correct those rows, or leave them out."
            )
    return vector.relabel(codes, levels)
