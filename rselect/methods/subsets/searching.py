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
from rselect.methods.subsets.records import Record, Subset

#: The most models that a path may list.
MOST_LISTED = 2**20

#: The most subsets that a search may face, by family: when it must visit them all (if Gaussian,
#: times the rows), when it can prune at each size, and when it can prune by a criterion.
MOST_SUBSETS = {True: (2e12, 2.0**100, 2.0**150), False: (1e6, 2.0**40, 2.0**50)}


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


def require_hope(
    design: Design, units: Units, max_size: int, n_best: int | None, by_criterion: bool = False
) -> None:
    """Refuse a search that is too large to finish, or to list."""
    budget = max(max_size - int(units.widths @ units.kept), 0)
    count = gaussian.count_subsets(units.widths[~units.kept], budget)
    if not units.margins and min(count, (n_best or np.inf) * (budget + 1)) > MOST_LISTED:
        raise RselectError(
            f"That would list over {MOST_LISTED:,} models, which is the limit. Lower n_best or "
            "max_size."
        )
    least_squares_fit = design.family.name == "gaussian"
    unpruned, *pruned = MOST_SUBSETS[least_squares_fit]
    most = pruned[by_criterion]
    if design.p + design.intercept > design.n:
        most = unpruned / design.n if least_squares_fit else unpruned
    if count > most:
        raise RselectError(
            f"An exact search of {design.p:,} columns on {design.n:,} rows, for models of up to "
            f"{max_size:,}, faces over {most:.0e} subsets and would not finish. Lower max_size, or "
            "use subsets(method='forward'), stepwise() or lasso()"
            + (
                ". For one model, best_subset() reaches further."
                if count <= pruned[1] != most and design.p < design.n
                else "."
            )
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
