"""The schema of a formula: its columns' names, and the same columns on new data."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rselect.design.schema import NewRows, Response, Schema
from rselect.errors import RselectError, did_you_mean
from rselect.formula import encoding
from rselect.formula.calls import State
from rselect.formula.coding import Part, column_names
from rselect.formula.parser import parse_formula
from rselect.formula.syntax import Node, quote_name
from rselect.formula.terms import Terms, expand
from rselect.types import Ints


@dataclass(eq=False, repr=False)
class FormulaSchema(Schema):
    """What a formula came to mean on its training data."""

    #: The formula as it was given; None if a table was given without one.
    text: str | None
    expanded: Terms
    #: The parts of each term, but for those that are just a column of numbers.
    coded: Mapping[int, tuple[Part, ...]]
    #: Each term's first column, then the number of columns.
    starts: Ints
    state: State
    context: Mapping[str, Any]
    #: The response's label, levels and width, with no rows.
    response: Response
    #: Whether an array was given as ``offset=``, so that predicting needs one too.
    needs_offset: bool
    sparse: bool

    def __post_init__(self) -> None:
        self.intercept = self.expanded.intercept
        self.n_columns = int(self.starts[-1])

    @cached_property
    def _variable_labels(self) -> list[str]:
        expanded = self.expanded
        return [*map(quote_name, expanded.columns), *(node.text for node in expanded.expressions)]

    @cached_property
    def terms(self) -> Sequence[str]:
        """R's label for each term."""
        return self._join(self._variable_labels, range(len(self.expanded)))

    def _join(self, labels: list[str], terms: Iterable[int]) -> list[str]:
        every = [labels[variable] for variable in self.expanded.mains.tolist()]
        every += [":".join(labels[v] for v in term) for term in self.expanded.interactions]
        return [every[term] for term in terms]

    @cached_property
    def names(self) -> Sequence[str]:
        """R's name for each column."""
        names = []
        for term, label in enumerate(self.terms):
            names += column_names(self.coded[term]) if term in self.coded else [label]
        return names

    @cached_property
    def assign(self) -> Ints:
        """The term that each column belongs to."""
        return np.arange(len(self.expanded)).repeat(self.starts[1:] - self.starts[:-1])

    @cached_property
    def main_columns(self) -> list[str | None]:
        """For each main effect, the data's column if it is one: what new data often holds."""
        names = self.expanded.columns
        return [names[v] if v < len(names) else None for v in self.expanded.mains.tolist()]

    @cached_property
    def _numbers(self) -> dict[frozenset[int], int]:
        """Each term's number, by its variables."""
        variables = [*zip(self.expanded.mains.tolist()), *self.expanded.interactions]
        return {frozenset(term): number for number, term in enumerate(variables)}

    @cached_property
    def margins(self) -> Mapping[int, tuple[int, ...]]:
        """For each interaction that has any, the other terms that it contains."""
        margins = {}
        for number, term in enumerate(self.expanded.interactions, len(self.expanded.mains)):
            numbers, whole = self._numbers, frozenset(term)
            if 2 ** len(term) < len(numbers):
                sizes = range(1, len(term))
                subsets = (frozenset(s) for k in sizes for s in itertools.combinations(term, k))
                inside = sorted(numbers[subset] for subset in subsets if subset in numbers)
            else:
                inside = [other for subset, other in numbers.items() if subset < whole]
            if inside:
                margins[number] = tuple(inside)
        return margins

    @property
    def levels(self) -> dict[str, tuple[Any, ...]]:
        """The levels of each variable that enters as a factor, by its label."""
        parts = itertools.chain.from_iterable(self.coded.values())
        return {part.node.text: part.levels for part in parts if part.coding != "numbers"}

    def formula(self, terms: Iterable[int] | None = None) -> str:
        """A formula for these terms that can be fitted again; by default, the one given."""
        if terms is None and self.text is not None:
            return self.text
        expanded = self.expanded
        labels = self._variable_labels[: len(expanded.columns)]
        labels += map(_as_operand, expanded.expressions)
        pieces = self._join(labels, range(len(expanded)) if terms is None else terms) or ["1"]
        right = " + ".join([*pieces, *(node.text for node in expanded.offsets)])
        left = f"{expanded.response.text} " if expanded.response else ""
        return f"{left}~ {right}{'' if self.intercept else ' - 1'}"

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.expanded.columns)}

    def _match(self, other: Terms) -> list[int | None]:
        """For each term of another formula on the same columns, its number here."""
        first = len(self.expanded.columns)
        own = {node: first + k for k, node in enumerate(self.expanded.expressions)}
        same = {first + k: own.get(node, -1) for k, node in enumerate(other.expressions)}
        variables = (other.variables_of(term) for term in range(len(other)))
        return [self._numbers.get(frozenset(same.get(v, v) for v in term)) for term in variables]

    def find_term(self, label: str) -> int | None:
        """The number of this term, however it is spaced, ordered or backticked."""
        pieces = (quote_name(piece.strip()) for piece in label.split(":"))
        for spelling in (label, quote_name(label), ":".join(pieces)):
            try:
                parsed = parse_formula("~" + spelling)
                if not _is_one_term(parsed.right):
                    continue
                found = self._match(expand(parsed, self.expanded.columns, self._positions.get))
            except RselectError:
                continue
            if len(found) == 1 and found[0] is not None:
                return found[0]
        return super().find_term(label)

    def terms_in(self, formula: str) -> list[int]:
        """The numbers of a smaller formula's terms, in order. Its ``.`` is the data's columns."""
        parsed = parse_formula(formula)
        response = self.expanded.response
        if parsed.left is not None and parsed.left.kind != "dot" and parsed.left != response:
            raise RselectError(
                f"{formula!r} has the response {parsed.left.text}, but the model's is "
                f"{self.response.label}. Leave the left side out, as in '~ x'."
            )
        other = expand(parsed._replace(left=response), self.expanded.columns, self._positions.get)
        found = self._match(other)
        for term, number in enumerate(found):
            if number is None:
                label = ":".join(other.node(v).text for v in other.variables_of(term))
                raise RselectError(
                    f"{formula!r} has the term {label}, which the full formula lacks."
                    + did_you_mean(label, self.terms)
                )
        return sorted(number for number in found if number is not None)

    def encode(self, new: Any, columns: Ints) -> NewRows:
        """The given columns, in that order, on new data, which need hold only their variables.

        The offset is the sum of the ``offset()`` terms; the caller adds any ``offset=`` array.
        """
        return encoding.encode(self, new, np.asarray(columns, dtype=np.intp))

    def encode_response(self, new: Any, y: Any = None) -> Response:
        """The response on new data, or from ``y``, in the training levels; NaN where missing."""
        return encoding.encode_response(self, new, y)


def _is_one_term(node: Node) -> bool:
    if node.kind == "chain":
        return node.value[0] not in ("+", "-", "*", "/", "^")
    return node.kind != "dot"


def _as_operand(node: Node) -> str:
    """A variable's text, in parentheses if it is one like ``x > 3``."""
    return f"({node.text})" if node.kind in ("chain", "unary") else node.text
