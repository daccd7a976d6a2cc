"""The best models found so far, and the limits that they set for the rest of a search."""

import bisect
import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.inference.least_squares import EXACT, least_squares
from rselect.methods.search.rules import TIE, Loss
from rselect.methods.search.units import Units
from rselect.types import Bools, Floats

#: The most models that a path may list.
MOST_LISTED = 2**20


def require_listable(count: float) -> None:
    """Refuse a path of too many models."""
    if count > MOST_LISTED:
        raise RselectError(
            f"That would list over {MOST_LISTED:,} models, the limit. Lower n_best or max_size."
        )


class Subset(NamedTuple):
    """One model."""

    deviance: float
    #: Its columns that are not aliased.
    size: int
    model: Bools


def _simplicity(model: Bools) -> tuple[int, bytes]:
    """Of models that tie, the one with fewer units wins, and then the one with earlier units."""
    return int(np.count_nonzero(model)), (~model).tobytes()


class Record(ABC):
    """What a search reports to."""

    #: For each size, the deviance that a model must be under to matter. It only ever falls.
    limits: Floats

    def __init__(self, design: Design, max_size: int) -> None:
        self.max_size = max_size
        self.limits = np.full(design.p + 1, -np.inf)
        self.limits[: max_size + 1] = np.inf
        #: Below this deviance a fit is exact, and no other can beat it.
        self.floor = (EXACT if design.family.name == "gaussian" else 1e-8) * design.null_deviance

    @abstractmethod
    def offer(self, model: Bools, size: int, deviance: float) -> None:
        """Consider a model, which the record may keep. Each is offered once at most."""


class BestOfEachSize(Record):
    """The ``n_best`` models of least deviance at each size; all of them, if that is None."""

    def __init__(self, design: Design, max_size: int, n_best: int | None) -> None:
        super().__init__(design, max_size)
        self.n_best, self.count = n_best or math.inf, 0
        self.by_size: list[list[Subset]] = [[] for _ in range(max_size + 1)]

    def offer(self, model: Bools, size: int, deviance: float) -> None:
        """Consider a model."""
        if not deviance < self.limits[size]:
            return
        found, deviance = self.by_size[size], max(deviance, self.floor)
        place = bisect.bisect(found, deviance * (1 + TIE), key=lambda subset: subset.deviance)
        while place and self._displaces(model, deviance, found[place - 1]):
            place -= 1
        found.insert(place, Subset(deviance, size, model))
        if len(found) > self.n_best:
            found.pop()
        else:
            self.count += 1
            require_listable(self.count)
        if len(found) == self.n_best:
            worst = found[-1].deviance
            self.limits[size] = worst * (1 + TIE) if worst > self.floor else -np.inf

    @staticmethod
    def _displaces(model: Bools, deviance: float, other: Subset) -> bool:
        tied = other.deviance >= deviance * (1 - TIE)
        return tied and _simplicity(model) < _simplicity(other.model)

    @property
    def subsets(self) -> list[Subset]:
        """By size, and then by deviance."""
        return [subset for found in self.by_size for subset in found]


class BestByCriterion(Record):
    """The one model of least loss. Its loss sets a limit at every size."""

    def __init__(self, units: Units, max_size: int, loss: Loss) -> None:
        super().__init__(loss.design, max_size)
        self.design, self.units, self.loss = loss.design, units, loss
        self.model, self.least = units.kept, np.inf
        self.rank = np.arange(max_size + 1) + self.design.intercept
        #: Deviances are measured against this one.
        self.null = self.design.null_deviance

        # Every criterion is a straight line in the deviance or in its logarithm; for 'loo', the
        # line is a lower bound.
        one, two, three = (self._at(k * self.null) for k in (1, 2, 3))
        with np.errstate(invalid="ignore"):
            self.logarithmic = bool(three[0] - two[0] < 0.9 * (two[0] - one[0]))
            self.level, self.slope = one, np.where(np.isfinite(one), two - one, 1.0)

    def _at(self, deviance: float) -> Floats:
        """The loss at each size, for one deviance."""
        deviances = np.full(len(self.rank), deviance)
        return self.loss(deviances, self.rank, deviances / self.design.total_weight)

    def offer(self, model: Bools, size: int, deviance: float) -> None:
        """Consider a model."""
        if not deviance < self.limits[size]:
            return
        ratio = max(deviance, self.floor) / self.null
        along = math.log2(ratio) if self.logarithmic else ratio - 1
        loss = self.level[size] + self.slope[size] * along
        if self.loss.name == "loo":
            fit = least_squares(self.design, self.units.columns(model))
            loss = max(fit.leave_one_out(self.design), self.floor / self.design.total_weight)
        if loss == np.inf:
            return
        tied = math.isclose(loss, self.least, rel_tol=TIE)
        if not (_simplicity(model) < _simplicity(self.model) if tied else loss < self.least):
            return
        self.model, self.least = model, loss
        rise = (loss - self.level) / self.slope  # at each size, where the line reaches this loss
        limits = self.null * (np.exp2(np.minimum(rise, 100)) if self.logarithmic else 1 + rise)
        limits = limits * (1 + TIE) + (0 if self.logarithmic else 1e-15 * self.null)
        if deviance <= self.floor:
            limits[size:] = -np.inf
        np.minimum(self.limits[: len(limits)], limits, out=self.limits[: len(limits)])
