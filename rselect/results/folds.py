"""Dividing rows into folds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import singledispatch
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rselect.design.design import Design, FoldMoments
from rselect.design.schema import Rows
from rselect.errors import RselectError, listing, warn
from rselect.formula import check_alignment
from rselect.inference.least_squares import is_wide
from rselect.memory import require_memory
from rselect.options import flag, whole
from rselect.sampling import RGenerator
from rselect.types import Bools, Floats, Ints

if TYPE_CHECKING:
    from rselect.results.resampling import RowScorer, Scores

MOST_REPEATS = 1000


@dataclass(frozen=True)
class Round:
    """One division of the rows into folds."""

    #: Each row's fold, from 0; -1 for a row that a splitter never holds out.
    fold: Ints
    count: int
    #: A splitter's (training, test) rows, unless each fold simply trains on all the others.
    splits: list[tuple[Ints, Ints]] | None = None

    @property
    def is_tiny(self) -> bool:
        """Whether folds have under three rows, so that errors are taken over rows."""
        return len(self.fold) < 3 * self.count and self.splits is None

    def test_rows(self, fold: int) -> Ints:
        """The positions of the rows that a fold holds out."""
        return np.flatnonzero(self.fold == fold) if self.splits is None else self.splits[fold][1]

    def training_rows(self, fold: int) -> Bools:
        """Which rows a fold trains on."""
        if self.splits is None:
            return self.fold != fold
        return np.isin(np.arange(len(self.fold)), self.splits[fold][0])

    def moments(self, design: Design) -> FoldMoments | None:
        """One set of moments for each fold, if a Gaussian design's folds are best served so."""
        cells = self.count * (design.p + 1) ** 2
        fits = cells <= 1 << 24 or (cells <= design.n * design.p and not design.is_sparse)
        tall = design.family.name == "gaussian" and not is_wide(design)
        if tall and fits and self.splits is None:
            return FoldMoments(design, self.fold, self.count)
        return None

    def score(self, design: Design, fold: int, scorer: "RowScorer") -> "Scores":
        """Score the rows that a fold holds out."""
        return scorer(design, self.test_rows(fold))


@dataclass(frozen=True)
class Folds:
    """One or more rounds, and how they were made."""

    rounds: list[Round]
    description: str
    #: The seed, if R draws the same folds from it.
    seed: int | None = None

    def __iter__(self) -> Iterator[Round]:
        return iter(self.rounds)

    @property
    def labels(self) -> Ints:
        """Each row's fold, from 1; a row of labels for each repeat, if there are several."""
        labels = np.array([round_.fold + 1 for round_ in self.rounds])
        return labels[0] if len(labels) == 1 else labels


@singledispatch
def make_folds(
    design: Design,
    folds: Any,
    seed: int = 1,
    repeats: int = 1,
    groups: Any = None,
    stratify: bool = False,
    lars_style: bool = False,
) -> Folds:
    """The folds that ``Path.cv``'s arguments ask for, each of which can be trained on."""
    repeats, stratify = whole("repeats", repeats, 1, MOST_REPEATS), flag("stratify", stratify)
    n = design.rows.n_input - design.rows.n_dropped
    group = None if groups is None else _row_labels(groups, "groups", design.rows)
    if not isinstance(folds, int | float | np.number):
        if repeats > 1 or stratify:
            raise RselectError("repeats= and stratify= need a number of folds to draw.")
        plan = _given_folds(design, folds, group, n)
    else:
        units = n if group is None else int(group.max()) + 1
        count = whole("folds", folds, low=2)
        if count > units:
            what = "rows" if group is None else "groups"
            raise RselectError(f"folds is {count:,}, but there are only {units:,} {what}.")
        require_memory(n * repeats, "Keeping the folds of every repeat")
        draw = Draw(design, count, seed, repeats, group, lars_style)
        plan = draw.folds(stratify)
        if not stratify and design.levels is not None and _untrainable(design, plan):
            plan = draw.folds(stratify=True)
            if not _untrainable(design, plan):
                warn("A training set would have lacked a class, so the folds were stratified.")
    fault = _untrainable(design, plan)
    if fault:
        raise RselectError(fault)
    return plan


@dataclass
class Draw:
    """Random folds, as R draws them."""

    design: Design
    count: int
    seed: int
    repeats: int
    group: Ints | None
    lars_style: bool

    def folds(self, stratify: bool) -> Folds:
        """Every round."""
        generator = RGenerator(self.seed)
        strata = self.strata() if stratify else None
        rounds = [Round(self.one(generator, strata), self.count) for _ in range(self.repeats)]
        kinds = ["stratified"] * stratify + ["grouped"] * (self.group is not None)
        description = f"{' '.join([str(self.count), *kinds])} folds from seed {self.seed}"
        if self.repeats > 1:
            description += f", repeated {self.repeats} times"
        return Folds(rounds, description, None if kinds else self.seed)

    def strata(self) -> Floats:
        """A value for each row or group; folds take turns through them in sorted order."""
        y = self.design.y
        if y.ndim == 2:  # number the classes from the commonest
            y = np.argsort(np.argsort(-y.sum(axis=0)))[y.argmax(axis=1)].astype(float)
        y = np.where(self.design.row_weights > 0, y, y.min() - 1)
        return y if self.group is None else np.bincount(self.group, y) / np.bincount(self.group)

    def one(self, generator: RGenerator, strata: Floats | None) -> Ints:
        """Each row's fold in one round."""
        rows = self.design.rows
        units = rows.n_input - rows.n_dropped if self.group is None else int(self.group.max()) + 1
        order = generator.sample(units)
        if strata is not None:
            order = order[np.argsort(strata[order], kind="stable")]
        if strata is not None or self.lars_style:
            fold = np.empty(units, dtype=np.intp)
            fold[order] = np.arange(units) % self.count
        else:
            fold = order % self.count
        return fold if self.group is None else fold[self.group]


def _given_folds(design: Design, folds: Any, group: Ints | None, n: int) -> Folds:
    if isinstance(folds, str):
        if folds != "loo":
            raise RselectError(
                f"folds must be a number, 'loo', a label for each row or a splitter, not {folds!r}."
            )
        fold = np.arange(n) if group is None else group
        description = "leave-one-out" if group is None else "leave one group out"
    elif hasattr(folds, "get_n_splits"):
        return Folds([_splitter_round(design, folds, group, n)], type(folds).__name__)
    elif group is not None:
        raise RselectError("groups= has no effect when folds gives each row's label. Pass one.")
    else:
        fold = _row_labels(folds, "folds", design.rows)
        description = f"{fold.max() + 1} given folds"
    if fold.max() < 1:
        raise RselectError("Cross-validation needs at least two folds.")
    return Folds([Round(fold, int(fold.max()) + 1)], description)


def _splitter_round(design: Design, splitter: Any, group: Ints | None, n: int) -> Round:
    if isinstance(splitter, type):
        raise RselectError(f"folds needs a splitter, not its class: call {splitter.__name__}().")
    y = design.y if design.y.ndim == 1 else design.y.argmax(axis=1)
    if hasattr(splitter, "test_fold"):  # PredefinedSplit, which ignores the rows that it is given
        splitter = type(splitter)(_of_kept_rows(splitter.test_fold, "folds", design.rows))
    try:
        splits = list(splitter.split(np.empty((n, 0)), y, group))
    except ValueError as error:
        raise RselectError(f"The splitter given as folds failed: {error}") from error
    if len(splits) < 2:
        raise RselectError("Cross-validation needs at least two folds. For one, use evaluate().")
    fold = np.full(n, -1)
    for number, (_, test) in enumerate(splits):
        fold[test] = number
    partition = fold.min() == 0 and sum(len(test) for _, test in splits) == n
    if partition and all(len(train) + len(test) == n for train, test in splits):
        return Round(fold, len(splits))
    return Round(fold, len(splits), splits)


def _of_kept_rows(labels: Any, option: str, rows: Rows) -> Any:
    """The labels of the rows that were kept, from one for each of those or for each input row."""
    if isinstance(labels, str):
        raise RselectError(f"{option} needs the labels themselves: pass data[{labels!r}].")
    try:
        values = np.asarray(labels)
    except ValueError:
        raise RselectError(f"{option} needs one label for each row, not lists of rows.") from None
    if values.shape not in ((rows.n_input,), (rows.n_input - rows.n_dropped,)):
        raise RselectError(
            f"{option} needs one label for each of the {rows.n_input:,} rows, "
            f"but has shape {values.shape}."
        )
    every = len(values) == rows.n_input
    if rows.labels is not None:
        check_alignment(labels, option, rows.labels if every else rows.index)
    return values[rows.kept] if every and rows.kept is not None else values


def _row_labels(labels: Any, option: str, rows: Rows) -> Ints:
    """Number the user's labels from 0, in sorted order, over the rows that were kept."""
    codes = pd.factorize(_of_kept_rows(labels, option, rows), sort=True)[0]
    if codes.min() < 0:
        raise RselectError(f"{option} has no label for row {rows.index[int(codes.argmin())]}.")
    return codes


def _training_needs(design: Design) -> dict[str, Floats]:
    """What every training set must have some of, and how much of it each row holds."""
    if design.levels is not None:
        shares = design.y.T if design.y.ndim == 2 else [1 - design.y, design.y]
        names = (f"rows of class {level!r}" for level in design.levels)
        return dict(zip(names, shares, strict=True))
    if design.family.name == "poisson":
        return {"non-zero counts": design.y}
    return {"rows of non-zero weight": np.ones(len(design.y))}


def _untrainable(design: Design, plan: Folds) -> str | None:
    """Why some fold cannot be trained on, if it cannot."""
    if design.family.name == "gaussian" and design.weights is None:
        return None
    needs = _training_needs(design)
    for round_ in plan:
        for name, amount in needs.items():
            present = amount * design.row_weights > 0
            if round_.splits is None:
                held_out = np.bincount(round_.fold[present], minlength=round_.count)
                lacking = np.flatnonzero(held_out == present.sum()).tolist()
            else:
                lacking = [
                    k for k, split in enumerate(round_.splits) if not present[split[0]].any()
                ]
            if lacking:
                return (
                    f"Fold {listing([k + 1 for k in lacking])} would be trained with no {name}: "
                    f"the data has {present.sum():,}, and two folds must each hold one."
                )
    return None
