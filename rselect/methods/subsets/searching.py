"""Running a search for subsets, or refusing one that could never end."""

import numpy as np

from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.inference.least_squares import least_squares
from rselect.methods.search.glm_walker import walker_for
from rselect.methods.search.progress import Progress
from rselect.methods.search.rules import require_spare_rows, strongest, weakest
from rselect.methods.search.units import Units
from rselect.methods.search.walkers import Walker
from rselect.methods.subsets import gaussian, generalized
from rselect.methods.subsets.records import Record, Subset, require_listable

#: The most subsets that a search may face: if it must visit them all, if it can prune at each size,
#: and if it can prune by a criterion. The first Gaussian figure is subsets times rows.
MOST_GAUSSIAN = (2e11, 2.0**80, 2.0**120)
MOST_GENERALIZED = (1e6, 2.0**40, 2.0**50)


def largest_size(design: Design, units: Units, max_size: int | None) -> int:
    """The most columns that a model may have. It must leave a residual degree of freedom."""
    most = min(
        design.p, design.n - 1 - design.intercept, design.p if max_size is None else max_size
    )
    if units.widths @ units.kept > most:
        kept = len(least_squares(design, units.columns(units.kept)).independent)
        if kept > most:
            cause = "max_size" if most == max_size else f"having only {design.n:,} rows"
            raise RselectError(f"keep= holds {kept:,} columns, but {cause} allows {most:,}.")
    return most


def require_feasible(
    design: Design, units: Units, max_size: int, n_best: int | None, by_criterion: bool = False
) -> None:
    """Refuse a search that is too large to finish, or to list."""
    budget = max(max_size - int(units.widths @ units.kept), 0)
    count = gaussian.count_subsets(units.widths[~units.kept], budget)
    if not units.margins:
        require_listable(min(count, (n_best or np.inf) * (budget + 1)))
    is_gaussian = design.family.name == "gaussian"
    unpruned, by_size, by_loss = MOST_GAUSSIAN if is_gaussian else MOST_GENERALIZED
    if design.p + design.intercept > design.n:
        by_size = by_loss = unpruned / design.n if is_gaussian else unpruned
    if count > (by_loss if by_criterion else by_size):
        hint = " For one model, best_subset() reaches further." if count <= by_loss else ""
        raise RselectError(
            f"An exact search of {design.p:,} columns on {design.n:,} rows, for models of up to "
            f"{max_size:,} columns, would not finish. Lower max_size, or use "
            f"subsets(method='forward'), stepwise() or lasso().{hint}"
        )


def exhaustive(design: Design, units: Units, record: Record, progress: Progress) -> None:
    """Offer the record every model that can matter to it."""
    method = gaussian if design.family.name == "gaussian" else generalized
    method.search(design, units, record, progress)


def forward(design: Design, units: Units, max_size: int, progress: Progress) -> list[Subset]:
    """From the kept units, add the most significant one again and again."""
    walker = walker_for(design, units, units.kept)
    found = [_current(walker)]
    while (unit := strongest(walker, max_size + design.intercept)) is not None:
        walker.move(unit)
        found.append(_current(walker))
        progress()
    return found


def backward(design: Design, units: Units, max_size: int, progress: Progress) -> list[Subset]:
    """From the full model, remove the least significant unit again and again."""
    require_spare_rows(design, "Use method='forward'.")
    walker = walker_for(design, units, np.ones(len(units), dtype=bool))
    found = [_current(walker)]
    while (unit := weakest(walker)) is not None:
        walker.move(unit)
        found.append(_current(walker))
        progress()
    by_size = {subset.size: subset for subset in found if subset.size <= max_size}
    return list(by_size.values())[::-1]


def _current(walker: Walker) -> Subset:
    return Subset(walker.deviance, walker.rank - walker.design.intercept, walker.model.copy())
