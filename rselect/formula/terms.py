"""The algebra of Wilkinson and Rogers (1973): from a formula's tree to its terms, in R's order.

Variables are numbered. A column of the data has its position; any other variable, such as
``log(x)``, has a number past the last column. So ``.`` is a range, however wide the data.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from rselect.errors import RselectError, warn
from rselect.formula.parser import Formula
from rselect.formula.syntax import Node, name_node
from rselect.types import Ints

MAX_INTERACTIONS = 250_000
#: The most terms, repeats included, that expanding one formula may pass through.
MAX_STEPS = 5_000_000

#: A main effect is its variable's number; an interaction is the set of them.
Term: TypeAlias = int | frozenset[int]
#: An ordered set of terms.
TermSet: TypeAlias = dict[Term, None]

FORMULA_OPERATORS = {"+", "-", "*", "/", ":", "^", "%in%"}


@dataclass(frozen=True)
class Terms:
    """An expanded formula: main effects first, then interactions by degree."""

    columns: Sequence[str]
    #: The variables that are not columns, numbered on from them.
    expressions: Sequence[Node]
    response: Node | None
    intercept: bool
    mains: Ints
    #: Each with its variables in the order that the formula first mentions them.
    interactions: Sequence[tuple[int, ...]]
    offsets: Sequence[Node]
    #: Every variable on the right, even if subtracted: R drops the rows that lack any.
    mentioned: Ints
    #: The columns that are terms only because of ``.``, among the first hundred.
    swept: Sequence[int]

    def __len__(self) -> int:
        return len(self.mains) + len(self.interactions)

    def node(self, variable: int) -> Node:
        """The expression for a variable."""
        if variable < len(self.columns):
            return name_node(self.columns[variable])
        return self.expressions[variable - len(self.columns)]

    def variables_of(self, term: int) -> tuple[int, ...]:
        """The variables that a term multiplies."""
        if term < len(self.mains):
            return (int(self.mains[term]),)
        return self.interactions[term - len(self.mains)]


def expand(formula: Formula, columns: Sequence[str], find: Callable[[str], int | None]) -> Terms:
    """The terms of a formula on data with these columns. ``find`` gives a name's position."""
    expander = Expander(formula.left, columns, find)
    found = expander.terms(formula.right, adding=True)
    response = -1 if formula.left is None else expander.response(formula.left)
    if formula.left is not None and response in found:
        del found[response]
        warn(f"The response {formula.left.text} is also on the right side, where it is left out.")
    offsets = {v: node for node, v in expander.numbers.items() if node.calls("offset")}
    for variable in offsets:
        found.pop(variable, None)
    interactions: list[tuple[int, ...]] = []
    mains = found
    if expander.crossed:
        mains, interactions = _by_degree(found, {response: None} | expander.mentioned)
    if offsets and any(v in offsets for term in interactions for v in term):
        raise RselectError("An offset() cannot be part of an interaction. Add it with +.")
    return Terms(
        columns=columns,
        expressions=list(expander.numbers),
        response=formula.left,
        intercept=expander.intercept,
        mains=np.fromiter(mains, np.intp, len(mains)),
        interactions=interactions,
        offsets=list(offsets.values()),
        mentioned=np.fromiter(expander.mentioned, np.intp, len(expander.mentioned)),
        swept=[j for j in range(min(100, len(columns))) if j in found and j not in expander.named],
    )


def _by_degree(
    found: TermSet, mentioned: Mapping[Term, None]
) -> tuple[TermSet, list[tuple[int, ...]]]:
    rank = {variable: place for place, variable in enumerate(mentioned)}
    products = sorted((term for term in found if isinstance(term, frozenset)), key=len)
    mains: TermSet = {term: None for term in found if isinstance(term, int)}
    return mains, [tuple(sorted(term, key=rank.__getitem__)) for term in products]


def _members(term: Term) -> frozenset[int]:
    return term if isinstance(term, frozenset) else frozenset((term,))


def _joined(terms: Iterable[Term]) -> list[Term]:
    """The one term that holds all of these terms' variables."""
    return [frozenset().union(*map(_members, terms))]


class Expander:
    """Walks the right side of a formula, numbering its variables as they come."""

    def __init__(
        self, left: Node | None, columns: Sequence[str], find: Callable[[str], int | None]
    ) -> None:
        self.left = left
        self.n_columns = len(columns)
        self.find = find
        self.numbers: dict[Node, int] = {}
        self.mentioned: TermSet = {}
        self.named: set[int] = set()
        self.intercept = True
        self.crossed = False
        self.steps = 0

    def response(self, node: Node) -> int:
        """The response's number if the right side could hold it, else -1."""
        position = self.find(node.value) if node.kind == "name" else None
        return self.numbers.get(node, -1) if position is None else position

    def terms(self, node: Node, adding: bool) -> TermSet:
        """The terms of an expression. ``adding`` is False under an odd number of minus signs."""
        if node.kind == "group":
            return self.terms(node.children[0], adding)
        if node.kind == "dot":
            return self.dot()
        if node.kind == "constant":
            return self.constant(node, adding)
        if node.kind == "unary" and node.value != "!":
            inner = self.terms(node.children[0], adding == (node.value == "+"))
            return inner if node.value == "+" else {}
        if node.kind != "chain" or node.value[0] not in FORMULA_OPERATORS:
            return self.variable(node)
        if node.value[0] in ("*", "/", ":") and any(c.text in ("0", "1") for c in node.children):
            raise RselectError(
                f"In {node.text[:60]}, {node.value[0]} joins terms and is not arithmetic. For "
                f"that write I({node.text[:60]})."
            )
        found = self.terms(node.children[0], adding)
        for operator, operand in zip(node.value, node.children[1:], strict=True):
            if operator == "^":
                found = self.power(found, operand, node)
            else:
                right = self.terms(operand, adding != (operator == "-"))
                found = self.combine(found, operator, right)
        return found

    def variable(self, node: Node) -> TermSet:
        """The main effect of a column or an expression."""
        if node.kind == "chain" and node.value[0] in ("|", "||"):
            raise RselectError(
                f"{node.text[:60]} looks like a random effect or a condition, which rselect does "
                "not fit. For a logical 'or', write it inside I()."
            )
        number = self.find(node.value) if node.kind == "name" else None
        if number is None:
            number = self.numbers.setdefault(node, self.n_columns + len(self.numbers))
        self.mentioned[number] = None
        self.named.add(number)
        return {number: None}

    def dot(self) -> TermSet:
        """Every column that the left side does not mention."""
        self.spend(self.n_columns)
        found: TermSet = dict.fromkeys(range(self.n_columns))
        for name in self.left.names() if self.left else ():
            if (position := self.find(name)) is not None:
                found.pop(position, None)
        for name in self.left.functions() if self.left else ():
            if (position := self.find(name)) is not None and position in found:
                del found[position]
                warn(
                    f"As in R, '.' leaves out the column {name!r}, because the left side calls a "
                    f"function of that name. To include it, rename it or add '+ {name}'."
                )
        self.mentioned.update(found)
        return found

    def constant(self, node: Node, adding: bool) -> TermSet:
        """No terms: 1 and 0 only switch the intercept."""
        if isinstance(node.value, str):
            spelling = name_node(node.value).text
            raise RselectError(f"{node.text} is text. To name a column, write {spelling}.")
        if node.value in (0, 1):
            self.intercept = adding == (node.value == 1)
        elif node.value is not None:
            raise RselectError(
                f"{node.text} cannot be a term. Put arithmetic inside I(), as in I(2 * x), and "
                f"a column's name that starts with a digit inside backticks: `{node.text}`."
            )
        return {}

    def combine(self, left: TermSet, operator: str, right: TermSet) -> TermSet:
        """Apply a binary operator, reusing ``left``."""
        if operator == "+":
            left.update(right)
        elif operator == "-":
            for term in right:
                left.pop(term, None)
        elif not left and operator in ("*", "/"):
            return left  # as in R
        elif operator == "*":
            left.update(right | self.cross(left, right))
        elif operator == "/":
            left.update(self.cross(_joined(left), right))
        elif operator == ":":
            return self.cross(left, right)
        elif operator == "%in%":
            return self.cross(left, _joined(right))
        else:
            raise RselectError(f"{operator} does not join terms. Put arithmetic inside I().")
        if self.crossed:
            self.limit(len(left) - len(self.mentioned))
        return left

    def cross(self, left: Iterable[Term], right: Iterable[Term]) -> TermSet:
        """Each term on the left interacted with each on the right."""
        firsts, seconds = list(map(_members, left)), list(map(_members, right))
        self.crossed = True
        self.spend((len(firsts) + 1) * (len(seconds) + 1))
        found: TermSet = {}
        for first in firsts:
            for second in seconds:
                term = first | second
                found[term if len(term) > 1 else min(term)] = None
            self.limit(len(found) - len(self.mentioned))
        return found

    def power(self, base: TermSet, exponent: Node, whole: Node) -> TermSet:
        """All interactions of the terms up to a degree."""
        degree = exponent.value if exponent.kind == "constant" else None
        text = whole.text[:60]
        if not isinstance(degree, float) or degree < 1 or not degree.is_integer():
            raise RselectError(
                f"In {text}, ^ crosses terms and takes a whole number. For a power write I({text})."
            )
        if len(base) == 1 and degree > 1:
            warn(f"{text} adds no power: in a formula ^ crosses terms. For that write I({text}).")
        degree = min(int(degree), len(base))
        n_mains = sum(isinstance(term, int) for term in base)
        self.limit(sum(math.comb(n_mains, k) for k in range(2, min(degree, 20) + 1)))
        found = base
        for _ in range(degree - 1):
            found = self.cross(base, found)
        return found

    def spend(self, steps: int) -> None:
        """Refuse an expansion that would take too long."""
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise RselectError(
                f"The formula passes through more than {MAX_STEPS:,} terms as it expands, which "
                "is the limit. Cross fewer variables, or lower the power."
            )

    def limit(self, interactions: int) -> None:
        """Refuse too many terms."""
        if interactions > MAX_INTERACTIONS:
            raise RselectError(
                f"The formula expands to at least {interactions:,} interaction terms; the limit "
                f"is {MAX_INTERACTIONS:,}. Cross fewer variables, or lower the power."
            )
