"""A Design whose rows stay in their partitions, and are known by their moments."""

import copy
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from rselect.dask.source import WEIGHTS, Piece, Source
from rselect.dask.tally import Labeller, Tally, dealer, read_tally
from rselect.design.design import Design, FoldMoments
from rselect.design.fingerprint import LARGEST
from rselect.design.schema import Rows
from rselect.design.triangle import triangle_from_rows
from rselect.errors import RselectError, listing
from rselect.families import FAMILIES
from rselect.formula import diagnosis, vectors
from rselect.formula.calls import Learned
from rselect.types import Floats

#: Folds run on several threads; the first to need the triangles reads the data for them all.
_triangles_lock = threading.Lock()


def needs_rows(what: str) -> NoReturn:
    """Refuse something that Dask data cannot give."""
    raise RselectError(
        f"{what} needs the rows in memory, but this model's data is a Dask DataFrame. For fitted "
        "values use predict(data), which stays lazy; or fit on data.compute()."
    )


class Groups(FoldMoments):
    """A division of the rows, with each group's Moments."""

    def __init__(self, source: Source, labeller: Callable[[int], Labeller], tally: Tally) -> None:
        assert tally.parts is not None
        self.source, self.labeller, self.n_folds = source, labeller, len(tally.parts.total)
        self.tally, self.parts = tally, tally.parts
        self._triangles: list[Floats] | None = None

    def triangles(self, centre: Floats) -> list[Floats]:
        """Each group's R factor of [1, X, target], weighted, the last two less ``centre``."""
        with _triangles_lock:
            if self._triangles is None:
                function = partial(_triangles, centre=centre, count=self.n_folds)
                self._triangles = self.source.reduce(function, _stack_triangles, self.labeller)
        return self._triangles


def _triangles(piece: Piece, label: Labeller, centre: Floats, count: int) -> list[Floats]:
    design = piece.design
    if design is None:
        return [np.zeros((1, len(centre) + 1))] * count
    rows = np.column_stack([np.ones(piece.n_kept), design.x, design.target])
    rows[:, 1:] -= centre
    rows *= np.sqrt(design.row_weights)[:, None]
    group, none = label(piece), np.zeros((1, rows.shape[1]))
    return [triangle_from_rows([np.vstack([none, rows[group == g]])]) for g in range(count)]


def _stack_triangles(first: list[Floats], second: list[Floats]) -> list[Floats]:
    return [triangle_from_rows([np.vstack(pair)]) for pair in zip(first, second, strict=True)]


@dataclass(frozen=True)
class CountedRows(Rows):
    """Rows of which only the numbers are known."""

    n_kept: int = 0

    @property
    def index(self) -> pd.Index:
        """Refused."""
        needs_rows("A value for each row")

    @property
    def n_dropped(self) -> int:
        """How many input rows were incomplete."""
        return self.n_input - self.n_kept


class PartitionedDesign(Design):
    """A Gaussian design on a Dask DataFrame. Whatever would read its rows is refused."""

    __repr__ = object.__repr__

    def __init__(self, groups: Groups) -> None:
        tally = groups.tally
        assert tally.schema is not None
        #: The groups of the first pass, or the folds if this is a training set. None once pickled.
        self.groups: Groups | None = groups
        self.held_out: int | None = None
        self.matrix = self.offset = None
        self.family, self.schema = FAMILIES["gaussian"], tally.schema
        self.response = vars(tally.schema)["response"].label
        missing = {label: count for label, count in tally.missing.items() if count}
        self.rows = CountedRows(sum(tally.n_input), missing=missing, n_kept=sum(tally.n_kept))
        self.is_weighted = WEIGHTS in groups.source.data.columns
        self.n, self.log_weight_sum = tally.n, tally.log_weight_sum
        self.centre = groups.parts.pooled().mean * self.intercept
        self._take_moments(groups)

    def _take_moments(self, groups: Groups) -> None:
        self.moments = groups.parts.pooled(without=self.held_out)
        self.means, self.total_weight = self.moments.mean, self.moments.total
        self.null_deviance = float(self.moments.products(self.intercept)[-1, -1])

    @property
    def x(self) -> NoReturn:
        """Refused."""
        needs_rows("This" if self.n > self.p + 1 else "A fit with about as many columns as rows")

    @property
    def y(self) -> NoReturn:  # type: ignore[override]
        """Refused."""
        needs_rows("This")

    @property
    def weights(self) -> None:  # type: ignore[override]
        """None, or refused."""
        if self.is_weighted:
            needs_rows("This")

    def centred_blocks(self) -> Iterator[Floats]:
        """One block with the same cross-products as the rows, from a QR of each partition."""
        if self.groups is None:
            needs_rows("This")
        triangles = self.groups.triangles(self.centre)
        factor = triangle_from_rows(r for g, r in enumerate(triangles) if g != self.held_out)
        yield factor[1:, 1:] if self.intercept else factor[:, 1:]  # the ones take out the means

    def training(self, rows: Any, fold_of: tuple[FoldMoments, int] | None = None) -> Design:
        """The design without one fold."""
        if fold_of is None or not isinstance(fold_of[0], Groups):
            needs_rows("Cross-validating this method")
        groups, train = fold_of[0], copy.copy(self)
        vars(train).pop("triangle", None)
        train.groups, train.held_out = groups, fold_of[1]
        train.n = self.n - int(groups.tally.group_sizes[fold_of[1]])
        if train.n == 0:
            raise RselectError(f"Fold {fold_of[1] + 1} would be trained with no rows.")
        train._take_moments(groups)
        return train

    def without_matrix(self) -> Design:
        """What a pickled Fit keeps: the moments, but no way back to the data."""
        light = copy.copy(self)
        light.groups = None
        return light


def partitioned_design(
    source: Any,
    data: Any,
    family: str,
    weights: Any,
    offset: Any,
    context: Mapping[str, Any] | None,
) -> Design:
    """The Design of a formula on a Dask DataFrame, from one pass if its levels were foreseen."""
    if not isinstance(source, str):
        raise RselectError("A Dask DataFrame needs a formula, as in ('y ~ .', data).")
    if family != "gaussian":
        raise RselectError(
            f"family={family!r} needs the rows in memory, so it cannot be used with Dask. "
            "Fit on data.compute(), or on a sample of it."
        )
    if offset is not None:
        raise RselectError("With Dask, write offset(column) in the formula in place of offset=.")
    if context is not None and not isinstance(context, Mapping):
        raise RselectError(f"context must be a dict of names, not {type(context).__name__}.")
    partitions = Source.of(source, data, weights, context or {})
    tally = read_tally(partitions, dealer, None)
    corrected = _with_levels_found(partitions, tally)
    if corrected is not None:
        partitions, tally = corrected, read_tally(corrected, dealer, None)
    if tally.parts is None:
        raise RselectError("All weights are zero, so there are no rows to fit.")
    design = PartitionedDesign(Groups(partitions, dealer, tally))
    if not (np.abs(design.moments.scatter.diagonal()) < LARGEST**2 * design.total_weight).all():
        raise RselectError(f"Values must be finite and smaller than {LARGEST:g}.")
    if design.moments.scatter[-1, -1] == 0:
        raise RselectError(f"The response {design.response} is constant: there is nothing to fit.")
    return design


def _with_levels_found(source: Source, tally: Tally) -> Source | None:
    """The source with the levels that complete rows really have, unless it has them already."""
    if not any(tally.n_kept):
        lacking = [f"{label} ({count:,})" for label, count in tally.missing.items() if count]
        raise RselectError(
            f"No rows are left, because each lacks a value of {listing(lacking)}."
            if lacking
            else "The data has no rows."
        )
    recipe, changed = source.recipe, {}
    for node, vector in tally.levels.items():
        levels = vectors.used_levels(vector)
        diagnosis.check_levels(node, levels, sum(tally.n_kept))
        if levels != recipe.expected(node):
            changed["used levels", node.text] = Learned("used levels", node, levels)
    if not changed:
        return None
    return replace(source, recipe=replace(recipe, state=recipe.state | changed))
