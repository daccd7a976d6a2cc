"""A point on a LARS path, from which the kernel can go on."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rselect._kernels.lars import advance
from rselect.memory import require_memory
from rselect.methods.scaling import COLLINEAR
from rselect.parallel import poll
from rselect.types import Floats, Ints

#: In the order of the kernel's ``Method``.
METHODS = ("lasso", "lar", "stagewise", "stepwise")

#: Gradients are taken to be exact to this share of the response's length times the column's.
ROUNDING = 1e-13


class IllConditioned(Exception):
    """Cross-products would lose too many digits on these columns."""


@dataclass(frozen=True)
class Steps:
    """Consecutive knots."""

    columns: Ints
    #: A row per knot: the scaled coefficients of ``columns``.
    betas: Floats
    lambdas: Floats
    rss: Floats
    #: A row per knot, if they were asked for.
    residuals: Floats | None


@dataclass(eq=False)
class State:
    """A knot, and the columns that the kernel watches from there, each in a slot."""

    method: int
    #: The rows less the intercept, and whether they outnumber the columns.
    rank: int
    tall: bool
    #: The rounding error in the gradient of a column of unit length.
    noise: float
    lam: float
    rss: float
    #: By column of the design: its scaled length, its coefficient, and whether it proved collinear.
    length: Floats
    beta: Floats
    skipped: NDArray[np.uint8]
    #: By slot: the design's column, its values and its gradient. The first ``size`` are active.
    members: Ints
    matrix: Floats
    gradient: Floats
    size: int
    #: None if ``matrix`` holds cross-products.
    residual: Floats | None
    #: By order of entry: the active columns' Cholesky factor, slots, signs and direction.
    lower: Floats
    place: Ints
    sign: Floats
    direction: Floats
    #: A column is skipped if the active ones leave no more than this share of its length.
    collinear: float = COLLINEAR

    @classmethod
    def start(
        cls,
        method: str,
        rank: int,
        length: Floats,
        members: Ints,
        matrix: Floats,
        target: Floats,
        rss: float | None = None,
    ) -> "State":
        """The null model. If ``rss`` is given, ``matrix`` and ``target`` are X'X and X'y."""
        residual, gradient = None, target
        if rss is None:
            residual, gradient, rss = target.copy(), target @ matrix, float(target @ target)
        noise = ROUNDING * rss**0.5
        steepness = np.abs(gradient)
        lam = float(steepness.max(initial=0.0, where=steepness > noise * length[members]))
        room = max(min(rank, len(members)), 1)
        return cls(
            method=METHODS.index(method),
            rank=rank,
            tall=rank > len(length),
            noise=noise,
            lam=lam,
            rss=rss,
            length=length,
            beta=np.zeros(len(length)),
            skipped=np.zeros(len(length), dtype=np.uint8),
            members=members.copy(),
            matrix=np.asfortranarray(matrix),
            gradient=gradient,
            size=0,
            residual=residual,
            lower=_empty_factor(room),
            place=np.empty(room, dtype=np.intp),
            sign=np.empty(room),
            direction=np.empty(room),
        )

    def watching(self, kept: Ints, added: Ints, values: Floats) -> "State":
        """A copy that keeps some slots, the active ones first, and adds more columns."""
        assert self.residual is not None
        room, size = min(self.rank, len(kept) + len(added)), self.size
        lower = _empty_factor(room)
        lower[:size, :size] = self.lower[:size, :size]
        return replace(
            self,
            beta=self.beta.copy(),
            skipped=self.skipped.copy(),
            members=np.concatenate([self.members[kept], added]),
            matrix=np.asfortranarray(np.concatenate([self.matrix.T[kept], values.T]).T),
            gradient=np.concatenate([self.gradient[kept], self.residual @ values]),
            residual=self.residual.copy(),
            lower=lower,
            place=np.resize(self.place, room),
            sign=np.resize(self.sign, room),
            direction=np.resize(self.direction, room),
        )

    def advance(self, most: int, with_residuals: bool = False) -> Steps:
        """Take up to ``most`` steps, in place."""
        columns = np.sort(self.members)
        require_memory(2 * most * len(columns), "The path", "Give a smaller max_steps.")
        betas, lambdas, rss = np.empty((most, len(columns))), np.empty(most), np.empty(most)
        residuals = np.empty((most, len(self.matrix))) if with_residuals else None
        taken = advance(self, columns, betas, lambdas, rss, residuals, poll)
        if taken < 0:
            raise IllConditioned
        residuals = None if residuals is None else residuals[:taken]
        return Steps(columns, betas[:taken], lambdas[:taken], rss[:taken], residuals)


def _empty_factor(room: int) -> Floats:
    require_memory(room**2, "The factor of the active columns", "Give a smaller max_steps.")
    return np.empty((room, room), order="F")
