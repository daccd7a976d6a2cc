"""A formula on a Dask DataFrame: each partition as a model matrix, and passes over them all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.utils import make_meta

from rselect.dask.reduction import reduce_tree
from rselect.dask.sketch import each_level_once
from rselect.dask.survey import Survey, refuse
from rselect.design.build import apply_family
from rselect.design.design import Design
from rselect.errors import RselectError
from rselect.formula import vectors
from rselect.formula.builder import Builder
from rselect.formula.calls import State
from rselect.formula.evaluator import Evaluator
from rselect.formula.parser import parse_formula
from rselect.formula.response import read_per_row
from rselect.formula.syntax import Node
from rselect.formula.tables import read_table
from rselect.formula.terms import Terms, expand
from rselect.formula.vectors import Vector

T = TypeVar("T")

#: Columns that travel with a partition, but are no part of the formula's data.
WEIGHTS, FOLDS = "(weights)", "(folds)"


@dataclass
class Piece:
    """What a formula makes of one partition."""

    n_input: int
    n_kept: int = 0
    missing: Mapping[str, int] = field(default_factory=dict)
    #: Each factor, with one row for each level that complete rows have.
    levels: Mapping[Node, Vector] = field(default_factory=dict)
    #: None if no row counts, or if the levels were not those expected.
    design: Design | None = None
    #: The fold column, over all of the partition's rows.
    labels: pd.Series | None = None


@dataclass(frozen=True)
class Recipe:
    """All that a worker needs to turn a partition into a Piece."""

    formula: str
    terms: Terms
    context: Mapping[str, Any]
    state: State

    def apply(self, part: pd.DataFrame) -> Piece:
        """Evaluate the formula on one partition."""
        if len(part) == 0:
            return Piece(0)
        extra = {name: part[name] for name in (WEIGHTS, FOLDS) if name in part}
        table = read_table(part.iloc[:, : part.shape[1] - len(extra)])  # they come last
        if list(table.names) != list(self.terms.columns):
            raise RselectError("The partitions do not all have the same columns, in one order.")
        evaluator = Evaluator(table, dict(self.state), self.context, training=True)
        assert self.terms.response is not None
        builder = Builder(self.terms, evaluator, evaluator.variable(self.terms.response))
        weights = read_per_row(extra[WEIGHTS], "weights", table) if WEIGHTS in extra else None
        gaps = builder.gaps({} if weights is None else {"weights": weights})
        missing = {label: int(mask.sum()) for label, mask in gaps.items()}
        kept = np.flatnonzero(~np.any(list(gaps.values()), axis=0))
        piece = Piece(len(part), len(kept), missing, labels=extra.get(FOLDS))
        if len(kept) == 0:
            return piece
        used = used_variables(self.terms)
        factors = {builder.nodes[v]: builder.values[v] for v in builder.values.keys() & used}
        piece.levels = {
            node: each_level_once(vector.take(kept))
            for node, vector in factors.items()
            if vector.has_levels
        }
        if all(self.expects(node, vector) for node, vector in piece.levels.items()):
            builder.block = builder.block._replace(is_private=True)  # read once, so need no copy
            frame = builder.frame(self.formula, weights, None, sparse=False)
            self.refuse_local_learning(evaluator)
            if frame.weights is None or frame.weights.any():
                piece.design = apply_family(frame, "gaussian")
        return piece

    def expected(self, node: Node) -> tuple[Any, ...]:
        """The levels that a factor is coded in."""
        learned = self.state.get(("used levels", node.text))
        return () if learned is None else learned.value

    def expects(self, node: Node, vector: Vector) -> bool:
        """Whether a factor can be coded."""
        levels = self.expected(node)
        return len(levels) > 1 and set(vectors.used_levels(vector)) <= set(levels)

    def refuse_local_learning(self, evaluator: Evaluator) -> None:
        """Refuse whatever a partition has learned from its own rows alone."""
        for key in evaluator.state.keys() - self.state.keys():
            kind, node, _ = evaluator.state[key]
            reads_rows = any(name in evaluator.table.positions for name in node.names())
            if reads_rows and kind not in ("column", "used levels"):
                refuse(node)


def used_variables(terms: Terms) -> set[int]:
    """The variables of the terms, without those that are only subtracted."""
    return {*terms.mains.tolist(), *(v for term in terms.interactions for v in term)}


@dataclass(frozen=True)
class Source:
    """The user's data, cut down to what a formula needs."""

    #: All of the data, and the columns that passes read.
    whole: Any
    data: Any
    recipe: Recipe

    @classmethod
    def of(cls, formula: str, whole: Any, weights: Any, context: Mapping[str, Any]) -> "Source":
        """Check the formula against the columns, and learn its levels and bases."""
        parsed = parse_formula(formula)
        if parsed.left is None:
            raise RselectError(f"The formula needs a response, as in 'y {formula[:60]}'.")
        empty = make_meta(whole)
        table = read_table(empty)
        terms = expand(parsed, table.names, table.find)
        n_columns = len(table.names)
        nodes = [parsed.left, *terms.offsets]
        nodes += [terms.node(v) for v in terms.mentioned.tolist() if v >= n_columns]
        named = {table.find(name) for node in nodes for name in node.names()}
        named |= set(terms.mentioned.tolist())
        nodes += [terms.node(v) for v in sorted(used_variables(terms)) if v < n_columns]
        state = Survey(whole, empty, context).learn(nodes)

        read = [j for j in range(n_columns) if j in named]
        data = whole
        if len(read) < n_columns:
            data = whole[empty.columns[read].tolist()]
            fewer = read_table(make_meta(data))
            terms = expand(parsed, fewer.names, fewer.find)
        source = cls(whole, data, Recipe(formula, terms, context, state))
        return source if weights is None else source.carrying(WEIGHTS, weights, "weights")

    def carrying(self, name: str, values: Any, option: str) -> "Source":
        """With one more column, given by its name in the data or as a Dask Series."""
        if isinstance(values, str):
            if values not in self.whole.columns:
                raise RselectError(f"{option} names {values!r}, which is not a column of the data.")
            values = self.whole[values]
        if not isinstance(values, dd.Series):
            raise RselectError(f"With Dask, {option} must be a column's name or a Dask Series.")
        return replace(self, data=self.data.assign(**{name: values}))

    def reduce(
        self,
        function: Callable[[Piece, Any], T],
        merge: Callable[[T, T], T],
        argument: Callable[[int], Any],
    ) -> T:
        """One pass: merge ``function(piece, argument(partition's number))`` over all partitions."""
        shared = dask.delayed((self.recipe, function), traverse=False)
        parts: Sequence[Any] = self.data.to_delayed()
        task = dask.delayed(_visit)
        return reduce_tree([task(part, shared, argument(k)) for k, part in enumerate(parts)], merge)


def _visit(part: pd.DataFrame, shared: tuple[Recipe, Callable[..., T]], argument: Any) -> T:
    recipe, function = shared
    return function(recipe.apply(part), argument)
