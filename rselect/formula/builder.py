"""Learning a schema from training rows, and building their matrix."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rselect.design.schema import Frame, Response
from rselect.errors import RselectError
from rselect.formula import diagnosis, matrix, variables, vectors
from rselect.formula.calls import learn
from rselect.formula.coding import Indicators, Part, code_terms, width_of
from rselect.formula.evaluator import Evaluator
from rselect.formula.response import as_response, read_per_row
from rselect.formula.schema import FormulaSchema
from rselect.formula.syntax import Node, name_node
from rselect.formula.tables import Table
from rselect.formula.terms import Terms
from rselect.formula.vectors import Vector
from rselect.types import Bools, Floats, Ints, Matrix

MAX_COLUMNS = 10_000_000


class Builder:
    """Evaluates a formula's variables on all rows, then builds the matrix of the complete ones."""

    def __init__(
        self,
        terms: Terms,
        evaluator: Evaluator,
        response: Vector | None,
        indicators: Indicators | None = None,
    ) -> None:
        self.terms = terms
        self.indicators = indicators
        self.evaluator = evaluator
        self.table: Table = evaluator.table
        self.response = response
        if self.table.has_repeats:
            for variable in terms.mentioned[terms.mentioned < len(terms.columns)].tolist():
                self.table.find(terms.columns[variable])
        is_plain = np.concatenate([self.table.numeric, np.zeros(len(terms.expressions), bool)])
        plain = terms.mentioned[is_plain[terms.mentioned]]
        #: The numeric columns mentioned, read at once.
        self.block = self.table.block(plain)
        #: Where each variable is in that block; -1 for the others.
        self.places = np.full(len(is_plain), -1)
        self.places[plain] = self.block.taken
        #: Those of them that may not be all finite.
        self.suspects: list[int] = plain[variables.suspect_columns(self.block)].tolist()
        others = terms.mentioned[~is_plain[terms.mentioned]].tolist()
        self.nodes = {variable: terms.node(variable) for variable in others}
        self.values = {v: evaluator.variable(node) for v, node in self.nodes.items()}

    def frame(self, text: str | None, weights: Any, offset: Any, sparse: bool) -> Frame:
        """The frame. With no formula ``text``, missing values are refused rather than dropped."""
        terms, table = self.terms, self.table
        given = {"weights": weights, "offset": offset}
        extras = {k: read_per_row(v, k, table) for k, v in given.items() if v is not None}
        offsets = variables.offsets(terms, self.evaluator)
        gaps = self.gaps(extras)
        if text is None:
            variables.refuse_gaps(gaps, table)
        rows = variables.complete_rows(gaps, table)
        diagnosis.check_swept(terms.swept, table)
        response = self.kept_response(rows.kept)
        extras = {k: self.finite(k, values, rows.kept) for k, values in (offsets | extras).items()}
        kept_weights = extras.pop("weights", None)
        x, coded, starts = self.model_matrix(rows.kept, sparse)
        schema = FormulaSchema(
            text=text,
            expanded=terms,
            coded=coded,
            starts=starts,
            state=self.evaluator.state,
            context=self.evaluator.used,
            response=Response(response.label, response.values[:0].copy(), response.levels),
            needs_offset=offset is not None,
            sparse=not isinstance(x, np.ndarray),
        )
        return Frame(x, response, kept_weights, variables.total(extras.values()), schema, rows)

    def model_matrix(
        self, kept: Ints | None, sparse: bool
    ) -> tuple[Matrix, dict[int, tuple[Part, ...]], Ints]:
        """The matrix, the parts of the terms that are not just copied, and where terms start."""
        terms = self.terms
        is_copied = self.places[terms.mains] >= 0
        copied = is_copied.nonzero()[0]
        if self.suspects:
            for variable in np.intersect1d(self.suspects, terms.mains).tolist():
                self.kept_value(variable, kept)  # refuses any that is infinite or huge
        numbers = [*(~is_copied).nonzero()[0].tolist(), *range(len(terms.mains), len(terms))]
        used = dict.fromkeys(v for term in numbers for v in terms.variables_of(term))
        values = {variable: self.kept_value(variable, kept) for variable in used}
        coded = code_terms(terms, numbers, values, self.indicators) if numbers else {}
        starts = _starts(len(terms), {term: width_of(parts) for term, parts in coded.items()})

        shape = (self.table.n_rows if kept is None else len(kept), int(starts[-1]))
        block = self.block._replace(taken=self.places[terms.mains[copied]])
        placed = [(int(starts[term]), parts) for term, parts in coded.items()]
        x = matrix.build(shape, matrix.Plain(block, starts[copied], kept), placed, values, sparse)
        return x, coded, starts

    def column(self, variable: int) -> Floats:
        """One of the block's columns."""
        return self.block.source[:, self.places[variable]]

    def gaps(self, extras: Mapping[str, Floats]) -> dict[str, Bools]:
        """The rows that each variable lacks, by its label."""
        found = []
        if self.response is not None and self.terms.response is not None:
            found.append((_label(self.terms.response), self.response.missing))
        found += [(self.terms.columns[v], np.isnan(self.column(v))) for v in self.suspects]
        found += [(_label(self.nodes[v]), vector.missing) for v, vector in self.values.items()]
        found += [(option, np.isnan(values)) for option, values in extras.items()]
        gaps: dict[str, Bools] = {}
        for label, mask in found:
            gaps[label] = gaps[label] | mask if label in gaps else mask
        return gaps

    def finite(self, label: str, values: Floats, kept: Ints | None) -> Floats:
        """A copy of the rows kept, none of them infinite."""
        values = values.copy() if kept is None else values[kept]
        variables.refuse_huge(label, values, self.table, kept)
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
            variables.refuse_huge(node.text, vector.data, self.table, kept)
            return as_response(vector, _label(node))
        levels = self.levels(node, vector)
        return as_response(vector, _label(node), Response("", np.zeros(0), levels))

    def kept_value(self, variable: int, kept: Ints | None) -> Vector:
        """A variable in the rows kept: finite numbers, or a factor with no unused level."""
        if variable in self.values:
            node, vector = self.nodes[variable], self.values[variable]
        else:
            node = self.terms.node(variable)
            vector = Vector("number", self.column(variable))
        if vector.kind == "text" and node.kind == "name":
            diagnosis.check_text(node.value, vector, self.table)
        elif vector.kind == "text":
            for name in map(name_node, node.names()):
                if name in self.evaluator.cache:
                    self.evaluator.diagnose(self.evaluator.cache[name])
        vector = vector.take(kept)
        if vector.kind == "logical":
            if vector.data.ndim > 1:
                raise RselectError(f"{node.text} is a logical matrix. Multiply it by 1 in I().")
            return vectors.as_factor(vector)
        if not vector.has_levels:
            variables.refuse_huge(node.text, vector.data, self.table, kept)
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
