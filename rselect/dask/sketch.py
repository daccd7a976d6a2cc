"""Small summaries of a variable that can be merged across partitions.

Source: Golub and Welsch (1969), Calculation of Gauss quadrature rules.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rselect.errors import RselectError
from rselect.formula import vectors
from rselect.formula.vectors import Vector
from rselect.types import Floats

MOST_LEVELS = 10_000


@dataclass(frozen=True)
class Sketch:
    """Numbers, as k weighted points that have the same moments up to order 2k - 1."""

    size: int
    points: Floats
    weights: Floats
    #: The least and greatest of the finite values, if there are any; then the distinct others.
    ends: Floats
    others: Floats

    @classmethod
    def of(cls, values: Floats, size: int) -> "Sketch":
        """The sketch of some numbers, in at most ``size`` points."""
        finite = np.isfinite(values)
        points = values[finite]
        whole = cls(size, points, np.ones(len(points)), _ends(points), np.unique(values[~finite]))
        return whole.compressed()

    def merge(self, other: "Sketch") -> "Sketch":
        """The sketch of both sets of numbers."""
        return Sketch(
            self.size,
            np.append(self.points, other.points),
            np.append(self.weights, other.weights),
            _ends(np.append(self.ends, other.ends)),
            np.union1d(self.others, other.others),
        ).compressed()

    def compressed(self) -> "Sketch":
        """With the points replaced by their Gauss quadrature rule."""
        if len(self.points) == 0:
            return self
        low, width = self.ends[0], np.ptp(self.ends) or 1.0
        centres, links = self.recurrence(low, width, self.size)
        roots, basis = np.linalg.eigh(np.diag(centres) + np.diag(links, -1))
        return replace(self, points=low + width * roots, weights=self.weights.sum() * basis[0] ** 2)

    def recurrence(self, origin: float, unit: float, most: int) -> tuple[Floats, Floats]:
        """The three-term recurrence of the first orthonormal polynomials, by Lanczos's method."""
        z = (self.points - origin) / unit
        basis, centres, links = np.empty((most, len(z))), [], []
        basis[0] = np.sqrt(self.weights / self.weights.sum())
        for k in range(1, most + 1):
            following = z * basis[k - 1]
            centres.append(following @ basis[k - 1])
            for _ in range(2):
                following -= (basis[:k] @ following) @ basis[:k]
            link = np.linalg.norm(following)
            if k == most or link < 1e-9:  # there are only k distinct values
                break
            links.append(link)
            basis[k] = following / link
        return np.array(centres), np.array(links)

    def same_spread(self) -> Floats:
        """Three numbers with the same mean and standard deviation."""
        if len(self.points) == 0:
            return self.points
        count, mean = self.weights.sum(), np.average(self.points, weights=self.weights)
        variance = self.weights @ (self.points - mean) ** 2 / max(count - 1, 1)
        return mean + np.sqrt(variance) * np.array([-1.0, 0.0, 1.0])


def _ends(values: Floats) -> Floats:
    return np.array([values.min(), values.max()]) if len(values) else values


def each_level_once(vector: Vector) -> Vector:
    """A vector with one row for each level that occurs."""
    return replace(vector, data=np.flatnonzero(vectors.level_counts(vector)))


def distinct_rows(columns: list[Vector], label: str) -> list[Vector]:
    """The same columns with each combination of their values once."""
    first = ~pd.DataFrame({j: column.data for j, column in enumerate(columns)}).duplicated()
    if first.sum() > MOST_LEVELS:
        raise _too_many(label)
    return [column.take(np.flatnonzero(first)) for column in columns]


def stacked(first: Vector, second: Vector, label: str) -> Vector:
    """One variable in two partitions, end to end. New categories go last, as Dask puts them."""
    if first.kind != second.kind:
        if first.missing.all():
            return _padded(second, len(first), 0)
        if second.missing.all():
            return _padded(first, 0, len(second))
        raise RselectError(
            f"{label} holds {first.kind} values in one partition and {second.kind} values in "
            "another. Give it one type with astype()."
        )
    if not first.has_levels:
        unit = min(first.unit, second.unit)
        return replace(first, data=np.append(first.data, second.data), unit=unit)
    levels = tuple(dict.fromkeys([*first.levels, *second.levels]))
    if len(levels) > MOST_LEVELS:
        raise _too_many(label)
    codes = np.append(first.data, vectors.recode(second, levels, None).data)
    if first.kind == "text":
        return vectors.text(codes, levels)
    return replace(first, data=codes, levels=levels)


def _padded(vector: Vector, before: int, after: int) -> Vector:
    missing = -1 if vector.has_levels else np.nan
    return replace(vector, data=np.pad(vector.data, (before, after), constant_values=missing))


def _too_many(label: str) -> RselectError:
    return RselectError(
        f"{label} has more than {MOST_LEVELS:,} levels, which is the limit with Dask. If it "
        "names the rows, leave it out of the formula."
    )
