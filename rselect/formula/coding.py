"""Which columns each term has: R's rule for contrasts or indicators, and R's names."""

import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

from rselect.errors import RselectError
from rselect.formula.syntax import Node
from rselect.formula.terms import Terms
from rselect.formula.vectors import Vector, label_of
from rselect.types import Ints

#: Past this, polynomial contrasts cannot be computed accurately; R has the same limit.
MAX_ORDERED_LEVELS = 95
MAX_CONTRAST_LEVELS = 2000
#: The codings in which a row has a single 1 at most.
INDICATORS = ("indicators", "contr.treatment")

#: For each term, the factors in it that take an indicator for every level.
Indicators = dict[int, frozenset[int]]


@dataclass(frozen=True)
class Part:
    """One variable as it enters one term."""

    variable: int
    node: Node
    #: "numbers", "indicators", or R's name for the contrasts.
    coding: str
    width: int
    #: A factor's levels, or the names of a matrix's columns.
    levels: tuple[Any, ...] = ()

    @property
    def names(self) -> list[str]:
        """R's name for each of its columns."""
        numbered = [str(k + 1) for k in range(self.width)]
        if self.coding in INDICATORS:
            endings = [label_of(level) for level in self.levels[-self.width :]]
        elif self.coding == "contr.poly":
            endings = [".L", ".Q", ".C", *(f"^{k}" for k in numbered[3:])][: self.width]
        elif self.coding == "numbers":
            endings = [""] if self.width == 1 else list(self.levels) or numbered
        else:
            endings = numbered
        return [self.node.text + ending for ending in endings]


def column_names(parts: tuple[Part, ...]) -> list[str]:
    """The names of a term's columns. The first variable varies fastest."""
    combinations = itertools.product(*(part.names for part in reversed(parts)))
    return [":".join(reversed(names)) for names in combinations]


def width_of(parts: tuple[Part, ...]) -> int:
    """How many columns a term has."""
    return math.prod(part.width for part in parts)


def stored_per_row(parts: tuple[Part, ...]) -> int:
    """How many of a term's columns can be non-zero in one row."""
    return math.prod(part.width for part in parts if part.coding not in INDICATORS)


def indicator_factors(
    terms: Terms, numbers: list[int], factors: Container[int], mains: Ints
) -> Indicators:
    """R's coding of the terms with these numbers, in a model with these main effects.

    A factor takes contrasts if the rest of its term lies within an earlier term, and indicators
    for all its levels otherwise (Chambers and Hastie 1992, section 2.4.1). Without an intercept,
    the first factor takes indicators too.
    """
    singles = set(mains.tolist()) if terms.interactions else set()
    earlier: dict[int, list[frozenset[int]]] = defaultdict(list)
    seen: set[frozenset[int]] = set()

    def is_spanned(rest: frozenset[int]) -> bool:
        if not rest or rest in seen or (len(rest) == 1 and rest <= singles):
            return True
        return any(rest <= term for term in min((earlier[v] for v in rest), key=len))

    indicators = {}
    spans_constant = terms.intercept
    for number in numbers:
        variables = terms.variables_of(number)
        members, whole = frozenset(variables), set()
        for variable in variables:
            if variable in factors:
                if not (spans_constant and is_spanned(members - {variable})):
                    whole.add(variable)
                spans_constant = True
        indicators[number] = frozenset(whole)
        seen.add(members)
        for variable in variables:
            earlier[variable].append(members)
    return indicators


def code_terms(
    terms: Terms, numbers: list[int], values: Mapping[int, Vector], indicators: Indicators | None
) -> dict[int, tuple[Part, ...]]:
    """The parts of the terms with these numbers. By default they are coded by R's rule."""
    if indicators is None:
        factors = {variable for variable, vector in values.items() if vector.has_levels}
        indicators = indicator_factors(terms, numbers, factors, terms.mains)

    @functools.cache
    def part(variable: int, contrasted: bool) -> Part:
        return _part(variable, terms.node(variable), values[variable], contrasted)

    return {
        number: tuple(part(v, v not in indicators[number]) for v in terms.variables_of(number))
        for number in numbers
    }


def _part(variable: int, node: Node, vector: Vector, contrasted: bool) -> Part:
    if not vector.has_levels:
        width = 1 if vector.data.ndim == 1 else vector.data.shape[1]
        return Part(variable, node, "numbers", width, vector.names)
    n_levels = len(vector.levels)
    if not contrasted:
        return Part(variable, node, "indicators", n_levels, vector.levels)
    coding = vector.contrasts or ("contr.poly" if vector.kind == "ordered" else "contr.treatment")
    most = MAX_ORDERED_LEVELS if coding == "contr.poly" else MAX_CONTRAST_LEVELS
    if coding not in INDICATORS and n_levels > most:
        raise RselectError(
            f"{node.text} has {n_levels:,} levels, and {coding} is limited to {most:,}. Write "
            f"factor({node.text}, ordered = FALSE), or use it as a number."
        )
    return Part(variable, node, coding, n_levels - 1, vector.levels)
