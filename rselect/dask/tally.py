"""What one pass finds in some partitions: their counts, levels, and moments by group of rows."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from rselect._kernels.moments import accumulate
from rselect.dask.sketch import each_level_once, stacked
from rselect.dask.source import Piece, Source
from rselect.design.design import Design
from rselect.design.moments import Parts
from rselect.design.schema import Schema
from rselect.errors import RselectError
from rselect.formula.syntax import Node
from rselect.formula.vectors import Vector
from rselect.memory import require_memory
from rselect.parallel import poll
from rselect.types import Ints

#: Gives each complete row of a partition its group.
Labeller: TypeAlias = Callable[[Piece], Ints]


def n_cells(n_columns: int) -> int:
    """How many groups the first pass makes: enough for the usual folds, if memory allows."""
    return 20 if n_columns <= 300 else 10 if n_columns <= 1000 else 1


@dataclass(frozen=True)
class Tally:
    """The findings of adjacent partitions."""

    #: Each partition's rows, and its complete ones.
    n_input: list[int]
    n_kept: list[int]
    missing: Mapping[str, int]
    levels: Mapping[Node, Vector]
    #: Each group's rows of non-zero weight, and the sum of the logarithms of all those weights.
    group_sizes: Any = 0
    log_weight_sum: float = 0.0
    #: None if no row counts.
    parts: Parts | None = None
    schema: Schema | None = None

    @classmethod
    def of(cls, piece: Piece, label: Labeller, count: int | None) -> "Tally":
        """One partition's, in ``count`` groups or in the first pass's cells."""
        counts, design = (
            ([piece.n_input], [piece.n_kept], piece.missing, piece.levels),
            piece.design,
        )
        if design is None:
            return cls(*counts)
        group, count = label(piece), count or n_cells(design.p)
        parts = _moments(design, group, count)
        sizes = np.bincount(group[design.row_weights > 0], minlength=count)
        return cls(*counts, sizes, design.log_weight_sum, parts, design.schema)

    @property
    def n(self) -> int:
        """The number of rows of non-zero weight."""
        return int(np.sum(self.group_sizes))

    def merge(self, other: "Tally") -> "Tally":
        """With the partitions that follow."""
        levels = {**other.levels, **self.levels}
        for node in self.levels.keys() & other.levels.keys():
            levels[node] = each_level_once(stacked(levels[node], other.levels[node], node.text))
        missing = Counter(self.missing)
        missing.update(other.missing)
        parts = self.parts or other.parts
        if self.parts and other.parts and self.schema and other.schema:
            if self.schema.names != other.schema.names:
                raise RselectError("A column's type differs between partitions. Use astype().")
            pairs = ([self.parts[g], other.parts[g]] for g in range(len(self.parts.total)))
            parts = Parts.of([Parts.of(pair).pooled() for pair in pairs])
        return Tally(
            self.n_input + other.n_input,
            self.n_kept + other.n_kept,
            missing,
            levels,
            self.group_sizes + other.group_sizes,
            self.log_weight_sum + other.log_weight_sum,
            parts,
            self.schema or other.schema,
        )


def _moments(design: Design, group: Ints, count: int) -> Parts:
    """As ``group_moments``, but on one thread: Dask already gives each core a partition."""
    width = design.p + 1
    require_memory(4 * count * width**2, f"The cross-product of {design.p:,} columns")
    sums = np.zeros(count), np.zeros((count, width)), np.zeros((count, width, width))
    accumulate(design.x, design.target, design.weights, group, 0, len(group), *sums, poll)
    return Parts(*sums)


def read_tally(source: Source, labeller: Callable[[int], Labeller], count: int | None) -> Tally:
    """One pass over the data. ``labeller`` takes a partition's number."""
    return source.reduce(partial(Tally.of, count=count), Tally.merge, labeller)


def dealer(partition: int, count: int | None = None, seed: Sequence[int] = ()) -> Labeller:
    """Deals a partition's rows at random into ``count`` equal groups, or the first pass's cells."""
    return partial(_dealt, count, (partition, *seed))


def _dealt(count: int | None, seed: Sequence[int], piece: Piece) -> Ints:
    assert piece.design is not None
    count, random = count or n_cells(piece.design.p), np.random.default_rng(seed)
    return ((random.permutation(piece.n_kept) + random.integers(count)) % count).astype(np.intp)
