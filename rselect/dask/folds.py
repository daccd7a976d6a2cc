"""Folds of a Dask DataFrame, as rounds that the one cross-validation engine can run.

Data small enough to hold in memory gets R's folds, at the cost of another pass. For larger data
the folds are made of the cells into which the first pass dealt each partition, and cost nothing.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from rselect.dask.design import Groups, PartitionedDesign, needs_rows
from rselect.dask.source import FOLDS, Piece, Source
from rselect.dask.tally import Labeller, dealer, read_tally
from rselect.design.design import Design
from rselect.design.moments import Parts
from rselect.errors import RselectError
from rselect.options import flag, whole
from rselect.results.folds import MOST_REPEATS, Draw, Folds, Round, make_folds
from rselect.results.resampling import RowScorer, Scores
from rselect.types import Ints

#: A model matrix of up to this many cells is cross-validated on the folds that R would draw.
R_FOLDS_UP_TO = 25_000_000

MOST_FOLDS = 100


class PartitionedRound(Round):
    """One division of the rows, which is labelled a partition at a time."""

    groups: Groups
    labels: Ints | None

    def __init__(self, groups: Groups, labels: Ints | None = None) -> None:
        vars(self).update(groups=groups, labels=labels, count=groups.n_folds)

    @property
    def fold(self) -> Ints:
        """Each row's fold, if they were drawn or given as one array."""
        return needs_rows("The list of each row's fold") if self.labels is None else self.labels

    @property
    def is_tiny(self) -> bool:
        """Whether folds have under three rows."""
        return sum(self.groups.tally.n_kept) < 3 * self.count

    def training_rows(self, fold: int) -> Any:
        """Nothing: the moments say all."""

    def moments(self, design: Design) -> Groups:
        """Each fold's moments."""
        return self.groups

    def score(self, design: Design, fold: int, scorer: RowScorer) -> Scores:
        """Score the rows that a fold holds out, by a pass over the data."""
        function = partial(_score, fold=fold, scorer=scorer)
        found = self.groups.source.reduce(function, list.__add__, self.groups.labeller)
        values = np.concatenate([scores.values for scores in found])
        weights = np.concatenate([scores.weights for scores in found])
        if scorer.by_row:
            return Scores(values, weights)
        mean = weights[weights > 0] @ values[weights > 0] / (weights.sum() or np.nan)
        return Scores(mean[None, :], weights.sum(keepdims=True))


def _score(piece: Piece, label: Labeller, fold: int, scorer: RowScorer) -> list[Scores]:
    if piece.design is None:
        return []
    return [scorer(piece.design, np.flatnonzero(label(piece) == fold))]


@make_folds.register
def _make_folds(
    design: PartitionedDesign,
    folds: Any,
    seed: int = 1,
    repeats: int = 1,
    groups: Any = None,
    stratify: bool = False,
    lars_style: bool = False,
) -> Folds:
    repeats, first = whole("repeats", repeats, 1, MOST_REPEATS), design.groups
    assert first is not None
    if groups is not None or flag("stratify", stratify):
        _refuse("stratify=" if groups is None else "groups=")
    if hasattr(folds, "get_n_splits") or (isinstance(folds, str) and folds == "loo"):
        _refuse("folds='loo'" if isinstance(folds, str) else "A splitter")
    if not isinstance(folds, int | float | np.number):
        if repeats > 1:
            raise RselectError("repeats= needs a number of folds to draw.")
        round_ = _given_round(first, folds)
        return Folds([round_], f"{round_.count} given folds")

    n = sum(first.tally.n_kept)
    count = whole("folds", folds, 2, min(n, MOST_FOLDS))
    if n * (design.p + 1) <= R_FOLDS_UP_TO:
        plan = Draw(design, count, seed, repeats, None, lars_style).folds(stratify=False)
        return replace(plan, rounds=[_labelled_round(first, r.fold, count) for r in plan])
    seed = whole("seed", seed, -(2**31) + 1, 2**31 - 1)
    rounds = [_dealt_round(first, count, (seed % 2**32, repeat)) for repeat in range(repeats)]
    description = f"{count} folds drawn within partitions from seed {seed}"
    return Folds(rounds, description + f", repeated {repeats} times" * (repeats > 1))


def _refuse(what: str) -> None:
    raise RselectError(
        f"{what} needs the rows in memory, so it cannot be used with Dask. Give folds= a number, "
        "or the name of a column that holds each row's fold."
    )


def _read_groups(
    first: Groups, source: Source, labeller: Callable[[int], Labeller], count: int
) -> Groups:
    """Another pass, which must find the same data as the first."""
    tally = read_tally(source, labeller, count)
    before, now = first.parts.pooled(), tally.parts and tally.parts.pooled()
    margin = 1e-9 * np.sqrt(before.scatter.diagonal() / before.total) + 1e-13 * np.abs(before.mean)
    if now is None or tally.n != first.tally.n or (np.abs(now.mean - before.mean) > margin).any():
        raise RselectError("The data has changed since it was fitted. Fit it again.")
    return Groups(source, labeller, tally)


def _dealt_round(first: Groups, count: int, seed: tuple[int, int]) -> Round:
    cells = first.n_folds
    if cells % count or (cells == count and seed != (1, 0)):  # too few cells for seeds to matter
        labeller = partial(dealer, count=count, seed=seed)
        return PartitionedRound(_read_groups(first, first.source, labeller, count))
    fold = np.random.default_rng(seed).permutation(cells) % count
    members = [np.flatnonzero(fold == k).tolist() for k in range(count)]
    parts = Parts.of([Parts.of([first.parts[c] for c in some]).pooled() for some in members])
    sizes = np.bincount(fold, first.tally.group_sizes)
    tally = replace(first.tally, parts=parts, group_sizes=sizes)
    return PartitionedRound(Groups(first.source, partial(_regrouper, first, fold), tally))


def _regrouper(first: Groups, fold: Ints, partition: int) -> Labeller:
    return partial(_regrouped, first.labeller(partition), fold)


def _regrouped(cells: Labeller, fold: Ints, piece: Piece) -> Ints:
    return fold[cells(piece)]


def _labelled_round(first: Groups, labels: Ints, count: int) -> Round:
    """From a label for each complete row, or for each input row."""
    tally = first.tally
    complete = len(labels) == sum(tally.n_kept)
    shares = np.split(
        labels.astype(np.int8), np.cumsum(tally.n_kept if complete else tally.n_input)
    )
    groups = _read_groups(first, first.source, partial(_sharer, shares), count)
    return PartitionedRound(groups, labels if complete else None)


def _sharer(shares: list[Any], partition: int) -> Labeller:
    return partial(_of_complete_rows, shares[partition])


def _of_complete_rows(labels: Any, piece: Piece) -> Ints:
    assert piece.design is not None
    if len(labels) != piece.n_kept:
        if len(labels) != piece.n_input:
            raise RselectError("The data has changed since it was fitted. Fit it again.")
        labels = labels[piece.design.rows.kept]
    if labels.min() < 0:
        raise RselectError("folds lacks a label for some complete rows.")
    return labels.astype(np.intp)


def _given_round(first: Groups, folds: Any) -> Round:
    """From a column, or from an array."""
    if isinstance(folds, str) or hasattr(folds, "npartitions"):
        source = first.source.carrying(FOLDS, folds, "folds")
        distinct = pd.Index(source.data[FOLDS].dropna().unique(split_out=1).compute()).sort_values()
        count = whole("The number of distinct labels in folds", len(distinct), 2, MOST_FOLDS)
        return PartitionedRound(_read_groups(first, source, partial(_looker, distinct), count))
    values, n_input = np.asarray(folds), sum(first.tally.n_input)
    if values.shape not in ((n_input,), (sum(first.tally.n_kept),)):
        raise RselectError(
            f"folds needs one label for each of the {n_input:,} rows, but has shape {values.shape}."
        )
    labels, distinct = pd.factorize(values, sort=True)
    count = whole("The number of distinct labels in folds", len(distinct), 2, MOST_FOLDS)
    return _labelled_round(first, labels, count)


def _looker(distinct: pd.Index, partition: int) -> Labeller:
    return partial(_looked_up, distinct)


def _looked_up(distinct: pd.Index, piece: Piece) -> Ints:
    assert piece.labels is not None
    return _of_complete_rows(distinct.get_indexer(pd.Index(piece.labels)), piece)
