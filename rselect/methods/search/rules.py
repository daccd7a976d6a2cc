"""How a search ranks its moves: by a criterion, or by a test."""

from collections.abc import Callable

import numpy as np

from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.inference.least_squares import residual_variance, saturates
from rselect.inference.significance import nested_statistic
from rselect.inference.tails import log_chi2_tail, log_f_tail
from rselect.methods.search.walkers import Outlook, Walker
from rselect.results.criteria import Models, checked_variance, find_criterion
from rselect.types import Floats, Ints

#: Values this close, relative to their size, differ only by rounding.
TIE = 1e-11


class _Compared(Models):
    """Models that are only compared with each other, so a GLM's constant need not be found."""

    @property
    def misfit(self) -> Floats:
        return super().misfit if self.design.family.name == "gaussian" else self.deviance


class Loss:
    """A criterion from the one table, signed so that less is better."""

    def __init__(self, design: Design, name: str, sigma2: float | None) -> None:
        self.design, self.criterion = design, find_criterion(name, design, "by")
        self.name, self.sigma2 = name.lower(), checked_variance(sigma2, design)
        if self.name == "cp" and self.sigma2 is None:
            self.sigma2 = residual_variance(design)

    def __call__(self, deviance: Floats, rank: Ints, loo: Floats | None = None) -> Floats:
        """The loss of models with these deviances and numbers of coefficients."""
        value = self.value(deviance, rank, loo, _Compared)
        return -value if self.criterion.larger_is_better else value

    def value(
        self, deviance: Floats, rank: Ints, loo: Floats | None, kind: type[Models] = Models
    ) -> Floats:
        """The criterion as it is reported."""
        errors = None if loo is None else loo.copy
        return self.criterion.value(
            kind(self.design, deviance, rank.astype(float), self.sigma2, errors)
        )


def log_p_values(walker: Walker, outlook: Outlook) -> Floats:
    """The partial F or likelihood-ratio test of each move; 0 if it changes no rank."""
    design, df = walker.design, np.abs(outlook.rank - walker.rank)
    gain = (walker.deviance - outlook.deviance) * np.sign(outlook.rank - walker.rank)
    deviance = np.minimum(outlook.deviance, walker.deviance)
    rank = np.maximum(outlook.rank, walker.rank)
    statistic = nested_statistic(design, gain, df, deviance, rank)
    if design.family.name == "gaussian":
        logs = log_f_tail(statistic, df.astype(float), design.n - rank.astype(float))
    else:
        logs = log_chi2_tail(statistic, df.astype(float))
    return np.where(np.isnan(logs), 0.0, logs)


def best_move(
    walker: Walker, outlook: Outlook, loss: Callable[[], Floats], to_beat: float
) -> int | None:
    """The place in ``outlook`` of the least loss, if it is under ``to_beat``. Ties go first.

    A loss must rise with the deviance, so that a bound on one is a bound on the other.
    """
    while len(outlook.units):
        losses = loss()
        least = float(losses.min())
        if not least < to_beat:
            break
        best = int((losses <= least + TIE * abs(least)).argmax())
        if not walker.settle(outlook, best):
            return best
    return None


def redundant(walker: Walker, outlook: Outlook) -> int | None:
    """The last unit of the model that adds nothing to the others, which R's step drops first."""
    free = outlook.rank == walker.rank
    if walker.is_exact:
        free |= outlook.deviance <= walker.floor
    idle = outlook.units[free & walker.model[outlook.units]]
    return int(idle[-1]) if len(idle) else None


def weakest(walker: Walker, log_level: float = -np.inf) -> int | None:
    """The unit to remove: a redundant one, or the one whose p-value is furthest above a level."""
    outlook = walker.look(walker.units.removable(walker.model))
    if (unit := redundant(walker, outlook)) is not None:
        return unit
    best = best_move(walker, outlook, lambda: -log_p_values(walker, outlook), -log_level)
    return None if best is None else int(outlook.units[best])


def strongest(walker: Walker, most_rank: int, log_level: float = np.inf) -> int | None:
    """The unit to add: the one whose p-value is furthest below a level."""
    if walker.rank >= most_rank:
        return None
    outlook = walker.look(walker.units.addable(walker.model))
    allowed = (outlook.rank > walker.rank) & (outlook.rank <= most_rank)

    def loss() -> Floats:
        return np.where(allowed, log_p_values(walker, outlook), np.inf)

    best = best_move(walker, outlook, loss, log_level)
    return None if best is None else int(outlook.units[best])


def require_spare_rows(design: Design, advice: str) -> None:
    """Refuse to start from a full model that fits every row whatever the response."""
    if saturates(design):
        raise RselectError(
            f"The full model has {design.p:,} columns for {design.n:,} rows, so it leaves no "
            f"residual degree of freedom. {advice}"
        )
