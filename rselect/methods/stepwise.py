"""Stepwise selection: add or remove one term at a time, for as long as that helps."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from rselect.design.build import build_design
from rselect.design.design import Design
from rselect.errors import RselectError, warn
from rselect.formula.schema import FormulaSchema
from rselect.methods.search.glm_walker import walker_for
from rselect.methods.search.history import History
from rselect.methods.search.progress import Progress
from rselect.methods.search.recoding import Build, coded_for
from rselect.methods.search.rules import (
    TIE,
    Loss,
    best_move,
    redundant,
    require_spare_rows,
    strongest,
    weakest,
)
from rselect.methods.search.units import Units, names_in
from rselect.methods.search.walkers import LeverageWalker, Walker
from rselect.options import choice, choice_in_any_case, number, public, whole
from rselect.results.call import Call
from rselect.results.criteria import CRITERIA
from rselect.results.fitting import fit_columns
from rselect.results.unpenalized import UnpenalizedFit
from rselect.types import Bools, Floats

MOVES = {"both": "adding or removing", "forward": "adding", "backward": "removing"}


@public
def stepwise(
    formula: Any,
    data: Any,
    *,
    family: str = "gaussian",
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
    direction: str = "both",
    by: str = "aic",
    start: str | None = None,
    keep: Any = (),
    enter: float = 0.05,
    remove: float | None = None,
    sigma2: float | None = None,
    max_steps: int | None = None,
) -> UnpenalizedFit:
    """Choose terms one at a time, as R's ``step`` does, or by F-tests.

    Terms move whole, and an interaction is never in the model without its margins.

    Parameters
    ----------
    formula, data, family, weights, offset, intercept, context
        As in ``glm``. The formula is the largest model.
    direction : {"both", "forward", "backward"}
    by : str
        A criterion, such as ``"aic"``, ``"bic"``, ``"cp"`` or ``"loo"``; or ``"pvalue"`` for the
        partial F-test, which in a GLM is the likelihood-ratio test.
    start : {"empty", "full"} or formula, optional
        By default a forward search starts empty, as does one both ways by p-value.
    keep : str or list of str
        Terms that are always in the model.
    enter, remove : float
        With ``by="pvalue"``, a term enters below the one and leaves above the other, which by
        default is the same.
    sigma2 : float, optional
        The error variance, if it is known.
    max_steps : int, optional
        Stop after this many moves.

    Returns
    -------
    Fit
        Its ``steps`` lists the moves.

    Examples
    --------
    >>> import rselect as rs
    >>> fit = rs.stepwise("mpg ~ .", rs.datasets.load("mtcars"), direction="forward")
    >>> fit.steps["action"].tolist()
    ['', '+ wt', '+ cyl', '+ hp']
    """
    choice("direction", direction, MOVES)
    by = choice_in_any_case("by", by, [*CRITERIA, "pvalue"])
    levels = _levels(by, direction, enter, remove, sigma2)
    most_steps = math.inf if max_steps is None else whole("max_steps", max_steps)
    keep = names_in(keep)
    build = partial(
        build_design,
        formula,
        data,
        family=family,
        weights=weights,
        offset=offset,
        intercept=intercept,
        context=context,
    )
    design = build()
    options = {"direction": direction, "by": by, "start": start, "keep": keep, "enter": enter}
    options |= {"remove": remove, "sigma2": sigma2, "max_steps": max_steps}
    start = default_start(direction, by) if start is None else start
    units = Units(design.schema, keep=keep)
    loss = None if by == "pvalue" else Loss(design, by, sigma2)
    model = _starting_model(design, units, start)
    design = coded_for(model, units, design, build)
    make_walker = LeverageWalker if by == "loo" else walker_for
    walker = make_walker(design, units.on(design.schema), model)
    if walker.rank >= design.n:
        raise RselectError(
            f"The starting model fits all {design.n:,} rows exactly. Put fewer terms in start= "
            "and keep=, and use direction='forward'."
        )
    history = History(walker, loss, f"the {start} model" if start in ("empty", "full") else start)
    if loss is None:
        moves = partial(_by_tests, direction, *levels)
        rule = f"p-value (enter below {levels[0]:g}, remove above {levels[1]:g})"
    else:
        moves, rule = partial(_by_criterion, direction, loss), loss.criterion.label
    walker = _walk(walker, moves, build, history, most_steps)
    history.reason = history.reason or _at_rest(walker, direction, loss)
    fit = fit_columns(walker.design, Call(stepwise, options), walker.units.columns(walker.model))
    fit.selection = history
    fit.chosen_by = f"stepwise search ({direction.replace('both', 'both ways')}) by {rule}"
    return fit


def default_start(direction: str, by: str) -> str:
    """Where a search starts unless it is told: "empty" or "full"."""
    return "empty" if direction == "forward" or (direction, by) == ("both", "pvalue") else "full"


def _levels(
    by: str, direction: str, enter: float, remove: float | None, sigma2: float | None
) -> tuple[float, float]:
    """The p-values at which a term enters and leaves, if the options agree with each other."""
    enter = number("enter", enter, 0, 1)
    if by != "pvalue" and (enter != 0.05 or remove is not None):
        raise RselectError(f"enter= and remove= are levels for by='pvalue', not for by={by!r}.")
    if by == "pvalue" and sigma2 is not None:
        raise RselectError("sigma2= is for a criterion; by='pvalue' estimates the variance.")
    remove = enter if remove is None else number("remove", remove, 0, 1)
    if direction == "both" and remove < enter:
        raise RselectError(
            f"remove ({remove:g}) must be at least enter ({enter:g}), or a term could enter and "
            "leave for ever."
        )
    return enter, remove


def _starting_model(design: Design, units: Units, start: str) -> Bools:
    if isinstance(start, str) and "~" in start:
        if not isinstance(design.schema, FormulaSchema):
            raise RselectError("start= can be a formula only with a data frame. See keep=.")
        return units.with_margins(design.schema.terms_in(start)) | units.kept
    if choice("start, unless it is a formula,", start, ("empty", "full")) == "empty":
        return units.kept
    require_spare_rows(design, "Use direction='forward', or start='empty'.")
    return np.ones(len(units), dtype=bool)


def _walk(
    walker: Walker,
    moves_from: Callable[[Walker], Iterator[int]],
    build: Build,
    history: History,
    most_steps: float,
) -> Walker:
    """Make the moves, and return the walker at their end. If cut short, the history says why."""
    seen, moves = {walker.model.tobytes()}, moves_from(walker)
    with Progress("steps") as progress:
        while (unit := next(moves, None)) is not None:
            if len(history.rows) > most_steps:
                history.reason = f"max_steps is {most_steps}"
                break
            following = walker.model.copy()
            following[unit] ^= True
            if following.tobytes() in seen:
                history.reason = "the next step would return to an earlier model"
                break
            seen.add(following.tobytes())
            design = coded_for(following, walker.units, walker.design, build)
            if design is walker.design:
                walker.move(unit)
            else:
                walker = type(walker)(design, walker.units.on(design.schema), following)
                moves = moves_from(walker)
            history.add(walker, unit)
            progress()
    return walker


def _by_criterion(direction: str, loss: Loss, walker: Walker) -> Iterator[int]:
    """The best move, for as long as it lowers the loss. Removals win ties."""
    units, nothing = walker.units, np.empty(0, dtype=np.intp)

    def losses() -> Floats:
        useful = (outlook.rank != walker.rank) & (outlook.rank < walker.design.n)
        return np.where(useful, loss(outlook.deviance, outlook.rank, outlook.loo), np.inf)

    current = loss(
        np.array([walker.deviance]), np.array([walker.rank]), np.array([walker.loo])
    ).item()
    while True:
        leaving = nothing if direction == "forward" else units.removable(walker.model)
        entering = nothing if direction == "backward" else units.addable(walker.model)
        outlook = walker.look(np.concatenate([leaving, entering]))
        unit = redundant(walker, outlook)
        if unit is None and walker.is_exact:
            return
        if unit is None:
            to_beat = current - TIE * abs(current) if math.isfinite(current) else current
            best = best_move(walker, outlook, losses, to_beat)
            if best is None:
                return
            unit, current = int(outlook.units[best]), float(losses()[best])
        yield unit


def _by_tests(direction: str, enter: float, remove: float, walker: Walker) -> Iterator[int]:
    """Remove all that can go, then add the strongest, and repeat."""
    log_enter, log_remove = (math.log(level) if level else -math.inf for level in (enter, remove))
    while True:
        unit = None if direction == "forward" else weakest(walker, log_remove)
        if unit is None and direction != "backward":
            unit = strongest(walker, walker.design.n - 1, log_enter)
        if unit is None:
            return
        yield unit


def _at_rest(walker: Walker, direction: str, loss: Loss | None) -> str:
    """Why no move was left."""
    design, model = walker.design, walker.model
    if direction != "backward" and walker.rank == design.n - 1 and not model.all():
        if loss is not None and design.p + design.intercept >= design.n:
            warn(
                f"The search went on until only one of {design.n:,} rows was spare: with this many "
                f"columns, {loss.criterion.label} always overfits. Use by='ric', max_steps=, or "
                "subsets(method='forward').cv()."
            )
        return "another term would leave no residual degree of freedom"
    if walker.is_exact:
        return "the model fits every row exactly"
    if direction == "forward" and model.all():
        return "every term is in the model"
    if direction == "backward" and (model == walker.units.kept).all():
        return "no term is left to remove"
    if loss is None:
        return f"no term passes the test for {MOVES[direction]} it"
    return f"{MOVES[direction]} any one term would not improve {loss.criterion.label}"
