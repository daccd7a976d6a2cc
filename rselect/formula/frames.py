"""From a formula and its training data to a Frame: the one place where a schema is learned."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.schema import INTERCEPT, Frame, Response
from rselect.errors import RselectError
from rselect.formula import diagnosis, matrix, variables, vectors
from rselect.formula.calls import State, learn
from rselect.formula.coding import code_terms, width_of
from rselect.formula.columns import read_vector
from rselect.formula.evaluator import Evaluator
from rselect.formula.parser import Formula, parse_formula
from rselect.formula.response import (
    as_response,
    check_alignment,
    check_length,
    label_of_array,
    read_per_row,
)
from rselect.formula.schema import FormulaSchema
from rselect.formula.syntax import Node, name_node
from rselect.formula.tables import Table, read_table
from rselect.formula.terms import Terms, expand
from rselect.formula.vectors import Vector
from rselect.options import flag, public
from rselect.types import Bools, Floats, Ints

MAX_COLUMNS = 10_000_000


def formula_frame(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    offset: Any = None,
    context: Mapping[str, Any] | None = None,
    sparse: bool = False,
    known: State | None = None,
) -> Frame:
    """The complete rows of the data, as the formula's matrix and response.

    ``known`` holds entries of a schema's ``state`` to use in place of learning them from these
    rows, for a caller that sees the data a piece at a time.
    """
    parsed = parse_formula(formula)
    if parsed.left is None:
        raise RselectError(f"The formula needs a response on the left, as in 'y {formula[:60]}'.")
    return _from_formula(formula, parsed, data, weights, offset, context, sparse, known)


def _from_formula(
    text: str,
    parsed: Formula,
    data: Any,
    weights: Any,
    offset: Any,
    context: Mapping[str, Any] | None,
    sparse: bool = False,
    known: State | None = None,
) -> Frame:
    if context is not None and not isinstance(context, Mapping):
        raise RselectError(f"context must be a dict of names, not {type(context).__name__}.")
    table = read_table(data)
    evaluator = Evaluator(table, dict(known or {}), context or {}, training=True)
    response = None if parsed.left is None else evaluator.variable(parsed.left)
    builder = Builder(expand(parsed, table.names, table.find), evaluator, response)
    return builder.frame(text, weights, offset, sparse)


def table_frame(
    x: Any,
    y: Any,
    *,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    sparse: bool = False,
) -> Frame:
    """Every column of a table as a predictor of ``y``. Missing values are refused."""
    table = read_table(x)
    if y is None or pd.api.types.is_scalar(y):
        raise RselectError(
            f"y must have one value for each row, not be {y!r:.60}. To name a column of the data "
            "as the response, give a formula first: 'y ~ .', data."
        )
    check_alignment(y, "y", table)
    response = read_vector(y, "y")
    check_length(len(response), "y", table)
    terms = expand(parse_formula("~ ."), table.names, table.find)
    terms = replace(
        terms, response=name_node(label_of_array(y)), intercept=flag("intercept", intercept)
    )
    builder = Builder(terms, Evaluator(table, {}, {}, training=True), response)
    return builder.frame(None, weights, offset, sparse)


@public
def model_matrix(
    formula: str, data: Any, *, context: Mapping[str, Any] | None = None, weights: Any = None
) -> pd.DataFrame:
    """The design matrix of a formula, as R's ``model.matrix(lm(formula, data))`` gives it.

    Parameters
    ----------
    formula : str
        An R formula. The left side may be absent; if present, it only affects which rows are
        complete and what ``.`` stands for.
    data : DataFrame, Polars frame, Arrow table or dict of columns
        The variables.
    context : dict, optional
        Constants and functions that the formula may name.
    weights : str or array, optional
        A column's name, or a number for each row. Rows with a missing weight are dropped.

    Returns
    -------
    DataFrame
        R's columns under R's names. Its index holds the labels of the complete rows.

    Examples
    --------
    >>> import rselect as rs
    >>> data = {"dose": [1, 2, None, 4], "group": ["a", "b", "a", "b"]}
    >>> rs.model_matrix("~ group * dose", data)
       (Intercept)  groupb  dose  groupb:dose
    0          1.0     0.0   1.0          0.0
    1          1.0     1.0   2.0          2.0
    3          1.0     1.0   4.0          4.0
    """
    parsed = parse_formula(formula)
    frame = _from_formula(formula, parsed, data, weights, None, context)
    names = frame.schema.names
    table = pd.DataFrame(frame.x, index=frame.rows.index, columns=names, copy=False)
    if frame.schema.intercept:
        table.insert(0, INTERCEPT, 1.0)
    return table


class Builder:
    """Evaluates a formula's variables on all rows, then builds the matrix of the complete ones."""

    def __init__(self, terms: Terms, evaluator: Evaluator, response: Vector | None) -> None:
        self.terms = terms
        self.evaluator = evaluator
        self.table: Table = evaluator.table
        self.response = response
        if self.table.has_repeats:
            for variable in terms.mentioned[terms.mentioned < len(terms.columns)].tolist():
                self.table.find(terms.columns[variable])
        is_plain = np.concatenate([self.table.numeric, np.zeros(len(terms.expressions), bool)])
        #: The numeric columns mentioned, which are read as one block.
        self.plain = terms.mentioned[is_plain[terms.mentioned]]
        self.source, taken = self.table.block(self.plain)
        #: Where each variable is in that block; -1 for the others.
        self.places = np.full(len(is_plain), -1)
        self.places[self.plain] = taken
        others = terms.mentioned[~is_plain[terms.mentioned]].tolist()
        self.nodes = {variable: terms.node(variable) for variable in others}
        self.values = {v: evaluator.variable(node) for v, node in self.nodes.items()}
        block = matrix.Block(self.source, taken, taken)
        self.suspects: list[int] = self.plain[variables.suspect_columns(block)].tolist()

    def frame(self, text: str | None, weights: Any, offset: Any, sparse: bool) -> Frame:
        """The frame. With no formula ``text``, missing values are refused rather than dropped."""
        terms, table = self.terms, self.table
        offsets = variables.offsets(terms, self.evaluator)
        given = {"weights": weights, "offset": offset}
        extras = {k: read_per_row(v, k, table) for k, v in given.items() if v is not None}
        gaps = self.gaps(extras)
        if text is None:
            variables.refuse_gaps(gaps, table)
        rows = variables.complete_rows(gaps, table)
        kept = rows.kept
        diagnosis.check_swept(terms.swept, table)
        response = self.kept_response(kept)
        extras = {k: self.finite(k, values, kept) for k, values in (offsets | extras).items()}
        kept_weights = extras.pop("weights", None)

        is_copied = self.places[terms.mains] >= 0
        copied = is_copied.nonzero()[0]
        numbers = [*(~is_copied).nonzero()[0].tolist(), *range(len(terms.mains), len(terms))]
        used = dict.fromkeys(v for term in numbers for v in terms.variables_of(term))
        values = {variable: self.kept_value(variable, kept) for variable in used}
        for variable in set(self.suspects).intersection(
            terms.mains.tolist() if self.suspects else ()
        ):
            self.kept_value(variable, kept)
        coded = code_terms(terms, numbers, values) if numbers else {}
        starts = _starts(len(terms), {term: width_of(parts) for term, parts in coded.items()})

        shape = (table.n_rows - rows.n_dropped, int(starts[-1]))
        block = matrix.Block(self.source, self.places[terms.mains[copied]], starts[copied], kept)
        placed = [(int(starts[term]), parts) for term, parts in coded.items()]
        sparse = sparse and matrix.prefers_sparse(shape[1], placed)
        x = (matrix.sparse_matrix if sparse else matrix.dense_matrix)(shape, block, placed, values)
        schema = FormulaSchema(
            text=text,
            expanded=terms,
            coded=coded,
            starts=starts,
            state=self.evaluator.state,
            context=self.evaluator.used,
            response=Response(response.label, response.values[:0].copy(), response.levels),
            needs_offset=offset is not None,
            sparse=sparse,
        )
        return Frame(x, response, kept_weights, variables.total(extras.values()), schema, rows)

    def gaps(self, extras: Mapping[str, Floats]) -> dict[str, Bools]:
        """The rows that each variable lacks, by its label."""
        gaps = {}
        if self.response is not None and self.terms.response is not None:
            gaps[_label(self.terms.response)] = self.response.missing
        found = [
            (v, self.terms.columns[v], np.isnan(self.source[:, self.places[v]]))
            for v in self.suspects
        ]
        found += [(v, _label(self.nodes[v]), vector.missing) for v, vector in self.values.items()]
        found += [(-1, option, np.isnan(values)) for option, values in extras.items()]
        for _, label, mask in found:
            gaps[label] = gaps[label] | mask if label in gaps else mask
        return gaps

    def finite(self, label: str, values: Floats, kept: Ints | None) -> Floats:
        """A copy of the rows kept, none of them infinite."""
        values = values.copy() if kept is None else values[kept]
        variables.refuse_infinite(label, values, self.table, kept)
        return values

    def kept_response(self, kept: Ints | None) -> Response:
        """The response in the rows kept; empty for a formula without one."""
        node, vector = self.terms.response, self.response
        if node is None or vector is None:
            return Response("", np.zeros(0))
        if vector.kind == "text" and node.kind == "name":
            diagnosis.check_text(node.value, vector, self.table)
        vector = vector.take(kept)
        if not vector.has_levels:
            variables.refuse_infinite(node.text, vector.data, self.table, kept)
            return as_response(vector, _label(node))
        levels = self.levels(node, vector)
        return as_response(vector, _label(node), Response("", np.zeros(0), levels))

    def kept_value(self, variable: int, kept: Ints | None) -> Vector:
        """A variable in the rows kept: finite numbers, or a factor with no unused level."""
        if variable in self.values:
            node, vector = self.nodes[variable], self.values[variable]
        else:
            node = self.terms.node(variable)
            vector = Vector("number", self.source[:, self.places[variable]])
        if vector.kind == "text" and node.kind == "name":
            diagnosis.check_text(node.value, vector, self.table)
        vector = vector.take(kept)
        if vector.kind == "logical":
            if vector.data.ndim > 1:
                raise RselectError(f"{node.text} is a logical matrix. Multiply it by 1 in I().")
            return vectors.as_factor(vector)
        if not vector.has_levels:
            variables.refuse_infinite(node.text, vector.data, self.table, kept)
            return vector
        is_given = ("used levels", node.text) in self.evaluator.state
        levels = self.levels(node, vector)
        if not is_given:
            diagnosis.check_levels(node, levels, len(vector))
        return vectors.recode(vector, levels, node.text)

    def levels(self, node: Node, vector: Vector) -> tuple[Any, ...]:
        """The levels that a whole variable has in the rows kept."""
        return learn(self.evaluator.state, "used levels", node, lambda: vectors.used_levels(vector))


def _label(node: Node) -> str:
    """A variable as R's model frame names it: a column without backticks."""
    return node.value if node.kind == "name" else node.text


def _starts(n_terms: int, widths: Mapping[int, int]) -> Ints:
    """Each term's first column, then the number of columns, given the widths other than 1."""
    if not widths:
        return np.arange(n_terms + 1)
    if (n_columns := sum(widths.values())) > MAX_COLUMNS:
        raise RselectError(
            f"The formula makes at least {min(n_columns, 10**18):,} columns; the limit is "
            f"{MAX_COLUMNS:,}. {matrix.ADVICE}"
        )
    steps = np.ones(n_terms + 1, dtype=np.intp)
    steps[0] = 0
    steps[1:][list(widths)] = list(widths.values())
    return steps.cumsum()
