"""Exhaustive search by least squares: which compiled tree takes which part of the problem.

The drop tree prunes hard, but needs well-conditioned columns. The add tree takes any columns, but
visits every subset. A problem that suits neither is split on one of the terms that spoil its
conditioning: the models without that term, and the models with it.
"""

from itertools import chain

import numpy as np
from scipy import special

from rselect._kernels import add_tree, drop_tree
from rselect.design.design import Design
from rselect.inference.least_squares import Reduced, reduce
from rselect.memory import require_memory
from rselect.methods.search.progress import Progress
from rselect.methods.search.units import Units
from rselect.methods.subsets.records import Record
from rselect.types import Bools, Floats, Ints

#: The drop tree works on cross-products. With no eigenvalue of their correlations under this,
#: it keeps nine digits.
LEAST_EIGENVALUE = 1e-6

#: Up to this many subsets, visiting them all is quicker than splitting, or than pruning.
TOO_FEW_TO_SPLIT = 20_000
TOO_FEW_TO_PRUNE = 64

#: Counts stop here, so that they cannot overflow.
COUNTLESS = 1e100


def count_subsets(widths: Ints, budget: int) -> float:
    """How many sets of units of these widths have at most ``budget`` columns."""
    ways = np.ones(1)
    for width, count in zip(*np.unique(widths, return_counts=True), strict=True):
        own = np.zeros(min(count, budget // width) * width + 1)
        own[::width] = np.minimum(special.binom(count, np.arange(len(own[::width]))), COUNTLESS)
        ways = np.minimum(np.convolve(ways, own)[: budget + 1], COUNTLESS)
    return float(ways.sum() * (1 - 1e-12))  # never past the true count by rounding


def search(design: Design, units: Units, record: Record, progress: Progress) -> None:
    """Offer the record every model that can matter to it."""
    problem, pending = reduce(design), [(units.kept, ~units.kept)]
    while pending:
        progress(0)
        fixed, free = pending.pop()
        part = _Part(problem, units, record, fixed, free)
        unit = part.search(progress)
        if unit is not None:
            taken, barred = units.with_margins(unit), units.with_needers(unit)
            pending += [(fixed | taken, free & ~taken), (fixed, free & ~barred)]


class _Part:
    """The models that hold all the fixed units and any of the free ones."""

    def __init__(
        self, problem: Reduced, units: Units, record: Record, fixed: Bools, free: Bools
    ) -> None:
        self.units, self.record, self.fixed, self.free = units, record, fixed, free
        factorization = problem.factorization()
        factorization.enter(units.columns(fixed))
        self.base, columns = factorization.rank, units.columns(free)
        rest = factorization.matrix[self.base :]
        #: The free columns and the response, as residuals on the fixed columns.
        self.problem = Reduced(rest, problem.centre, problem.tolerance).take(columns)
        self.owner = units.of_column[columns]
        self.budget = min(record.max_size - self.base, len(columns))

    def search(self, progress: Progress) -> int | None:
        """Search the part; or return a unit on which to split it."""
        if self.budget < 0:
            return None
        count = count_subsets(self.units.widths[self.free], self.budget)
        height, p = len(self.problem.matrix), len(self.owner)
        shallow = self.budget <= 2 or (8 * self.budget <= p and count * height < 2e7)
        if count <= TOO_FEW_TO_PRUNE or shallow or p >= 1.5 * height:
            self._enumerate(progress)
            return None
        length = np.linalg.norm(self.problem.matrix[:, :-1], axis=0)
        live = length > self.problem.tolerance  # the others are aliased in every model here
        x = self.problem.matrix[:, :-1][:, live] / length[live]
        culprit = self._culprit(x, live, (self.problem.tolerance[live] / length[live]))
        if culprit is None:
            self._prune(x, self.problem.matrix[:, -1], self.owner[live], progress)
        elif count <= TOO_FEW_TO_SPLIT:
            self._enumerate(progress)
        elif self._can_matter():
            return culprit
        return None

    def _culprit(self, x: Floats, live: Bools, tolerance: Floats) -> int | None:
        """A unit that keeps the drop tree from taking these columns, which have length 1."""
        owner = self.owner[live]
        if len(idle := set(self.owner.tolist()) - set(owner.tolist())):
            return max(idle)
        values, vectors = np.linalg.eigh(x.T @ x)
        if values[0] > max(LEAST_EIGENVALUE, tolerance.max() ** 2):
            return None
        involved = np.abs(vectors[:, 0])
        return int(owner[involved > 0.3 * involved.max()][-1])

    def _can_matter(self) -> bool:
        """Whether the RSS with every free unit is under any limit."""
        factorization = self.problem.factorization()
        factorization.enter(np.arange(len(self.owner)))
        return factorization.rss < self.record.limits[self.base :][: factorization.rank + 1].max()

    def _enumerate(self, progress: Progress) -> None:
        units, free = self.units, np.flatnonzero(self.free)
        require_memory((self.budget + 1) * self.problem.matrix.size, "The search")
        margins = [[m for m in units.margins.get(u, ()) if self.free[m]] for u in free.tolist()]

        def offer(inside: Bools, rank: int, rss: float) -> None:
            model = self.fixed.copy()
            model[free] = inside
            self.record.offer(model, self.base + rank, rss)

        add_tree.search(
            self.problem.matrix,
            self.problem.tolerance,
            np.append(0, units.widths[free].cumsum()),
            np.cumsum([0, *map(len, margins)], dtype=np.intp),
            np.searchsorted(free, list(chain.from_iterable(margins))),
            self.record.limits[self.base : self.record.max_size + 1][: len(self.owner) + 2],
            offer,
            progress,
        )

    def _prune(self, x: Floats, y: Floats, owner: Ints, progress: Progress) -> None:
        require_memory(len(owner) ** 3, "The search")
        triangle = np.asarray(np.linalg.qr(np.column_stack([x, y]), mode="r"))
        root = np.linalg.inv(triangle[: len(owner), :-1])
        inverse, slopes = root @ root.T, root @ triangle[: len(owner), -1]
        rss, whole = float(np.square(triangle[len(owner) :, -1]).sum()), self.fixed | self.free

        def offer(dropped: Ints, rss: float) -> None:
            model = whole.copy()
            model[owner[dropped]] = False
            self.record.offer(model, self.base + len(owner) - len(dropped), rss)

        limits = self.record.limits[self.base :]
        needs = self._needs(owner)
        drop_tree.search(inverse, slopes, rss, ceiling, needs, limits, offer, progress)

    def _needs(self, owner: Ints) -> np.ndarray | None:
        """Which columns cannot stay without which: those of their own term and of its margins."""
        needs = np.eye(len(self.units), dtype=np.uint8)
        needs[self.units.needers, self.units.needed] = 1
        needs = needs[np.ix_(owner, owner)]
        return None if np.count_nonzero(needs) == len(owner) else needs


def ceiling(inverse: Floats) -> Floats:
    """A diagonal that exceeds a positive definite matrix by a semidefinite one.

    Any diagonal will do once it is scaled up enough. The larger a column's squared correlations
    with the others, the more it is given, so that one tangle of columns does not cost them all.
    """
    scale = np.sqrt(inverse.diagonal())
    correlation = inverse / scale / scale[:, None]
    shape = 1 + np.sqrt(np.maximum(np.square(correlation).sum(axis=0) - 1, 0))
    largest = np.linalg.eigvalsh(correlation / np.sqrt(np.outer(shape, shape)))[-1]
    return largest * (1 + 1e-9) * shape * scale**2
