"""Elastic-net paths for several mixing ratios, which are then compared on the same folds."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rselect.design.design import Design
from rselect.errors import RselectError, listing
from rselect.methods.penalized.path import PenalizedPath
from rselect.options import number
from rselect.results.candidates import Candidates
from rselect.results.coefficients import Coefficients
from rselect.results.fit import Fit
from rselect.types import Floats, Ints


class RatioPaths(Candidates):
    """The rows of each ratio's path, one path after another."""

    title = "Elastic net"
    positions = PenalizedPath.positions

    def __init__(self, paths: Sequence[PenalizedPath]) -> None:
        self.paths, first = paths, paths[0]
        self.design, self.call, self.scale = first.design, first.call, first.scale
        self.uses_moments = first.uses_moments
        self.ratios = [path.penalty.l1_ratio for path in paths]

    @cached_property
    def coefficients(self) -> Coefficients:
        """A row for each ratio and lambda."""
        return Coefficients.stack([path.coefficients for path in self.paths])

    @property
    def deviance(self) -> Floats:
        """A value for each ratio and lambda."""
        return np.concatenate([path.deviance for path in self.paths])

    @property
    def df(self) -> Floats:
        """A value for each ratio and lambda."""
        return np.concatenate([path.df for path in self.paths])

    def _joined(self, tables: Sequence[Mapping[str, Any]]) -> Mapping[str, Any]:
        ratios = np.repeat(self.ratios, [len(table["lam"]) for table in tables])
        joined = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return {"l1_ratio": ratios, **joined}

    def _locate(self, row: int, lengths: Sequence[int]) -> tuple[PenalizedPath, int]:
        which = int(np.searchsorted(np.cumsum(lengths), row, side="right"))
        return self.paths[which], row - sum(lengths[:which])

    def leading_columns(self) -> Mapping[str, Any]:
        """The ratio and lambda."""
        return self._joined([path.leading_columns() for path in self.paths])

    def facts(self) -> list[tuple[str, str]]:
        """Each ratio's objective."""
        return [("Objective", path.penalty.objective(self.design)) for path in self.paths]

    def fit(self, row: int) -> Fit:
        """The model in one row."""
        path, row = self._locate(row, [len(path.deviance) for path in self.paths])
        return path.fit(row)

    def branch(self, gamma: float | None, l1_ratio: float | None) -> Candidates:
        """One ratio's path."""
        if l1_ratio is not None:
            distance = np.abs(np.array(self.ratios) - number("l1_ratio", l1_ratio))
            if distance.min() < 1e-12:  # np.linspace(0, 1, 11) holds 0.3 only to rounding
                return self.paths[distance.argmin()].branch(gamma, None)
        ratios = [round(ratio, 12) for ratio in self.ratios]
        raise RselectError(f"Say which l1_ratio= of this path: {listing(ratios, 20)}.")

    def at(self, name: str, value: Any) -> Fit:
        """Refused: a position belongs to one ratio's path."""
        return self.branch(None, None).at(name, value)

    def cv_grid(self) -> Mapping[str, Any]:
        """Every ratio's grid."""
        return self._joined([path.cv_grid() for path in self.paths])

    def cv_order(self) -> Ints:
        """Fewer columns first, and then larger lambdas."""
        grid = self.cv_grid()
        return np.lexsort((-grid.get("gamma", grid["lam"]), -grid["lam"], grid["size"]))

    def refit(self, train: Design) -> Coefficients:
        """A fold's solutions for every ratio."""
        return Coefficients.stack([path.refit(train) for path in self.paths])

    def cv_fit(self, point: int) -> Fit:
        """The model at one point of the grid."""
        path, point = self._locate(point, [len(path.cv_grid()["lam"]) for path in self.paths])
        return path.cv_fit(point)
