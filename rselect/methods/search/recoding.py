"""Models whose own formula codes a factor differently from the full formula.

R gives a factor contrasts or indicators according to the terms before it. In ``0 + a + b``, b
takes contrasts, but in ``0 + b`` indicators; likewise in ``a:x + b:x``. So a search through such a
formula needs columns that the full formula's matrix lacks.
"""

from collections.abc import Callable
from itertools import chain
from typing import TypeGuard

import numpy as np

from rselect.design.design import Design
from rselect.design.schema import Schema
from rselect.errors import RselectError
from rselect.formula.coding import Indicators, indicator_factors
from rselect.formula.schema import FormulaSchema
from rselect.methods.search.units import Units
from rselect.types import Bools, Ints

#: ``build_design`` on the user's arguments, still open to ``indicators=``.
Build = Callable[..., Design]


def coded_for(model: Bools, units: Units, design: Design, build: Build) -> Design:
    """A design in which the model has the columns of its own formula; if possible, this one."""
    schema = units.schema
    if not (units.by_term and _may_recode(schema)):
        return design
    present = _present_coding(schema)
    wanted = present | _own_coding(schema, model)
    return design if wanted == present else build(indicators=wanted)


def spanning(units: Units, design: Design, build: Build) -> Design:
    """A design in which any model's terms span what they do in its own formula.

    Each term is coded as in its smallest model, where it has the most indicators. In larger
    models the extra columns are aliased, so they change neither the deviance nor the size.
    """
    schema = units.schema
    if not (units.by_term and _may_recode(schema)):
        return design
    present = _present_coding(schema)
    wanted = {t: _own_coding(schema, units.with_margins(t) | units.kept)[t] for t in present}
    for term, factors in wanted.items():
        for factor in factors - present[term]:
            _require_aliasing(schema, term, factor)
    return design if wanted == present else build(indicators=wanted)


def own_columns(model: Bools, units: Units) -> Ints:
    """A model's columns in a spanning design, without the baselines that its formula leaves out."""
    schema, columns = units.schema, units.columns(model)
    if not (units.by_term and _may_recode(schema)):
        return columns
    baselines = []
    for term, factors in _own_coding(schema, model).items():
        parts = schema.coded[term]
        spare = [p.coding == "indicators" and p.variable not in factors for p in parts]
        if any(spare):
            # A column's level of each variable; the first variable varies fastest.
            levels = np.indices([part.width for part in parts]).reshape(len(parts), -1, order="F")
            baselines += units.span(term)[(levels[spare] == 0).any(axis=0)].tolist()
    return np.setdiff1d(columns, baselines) if baselines else columns


def is_recoded(schema: Schema) -> bool:
    """Whether a search has changed the columns that the full formula gives."""
    if not _may_recode(schema):
        return False
    return _present_coding(schema) != _own_coding(schema, np.ones(len(schema.terms), dtype=bool))


def _may_recode(schema: Schema) -> TypeGuard[FormulaSchema]:
    if not isinstance(schema, FormulaSchema) or not schema.coded:
        return False
    return not schema.intercept or bool(schema.expanded.interactions)


def _factors(schema: FormulaSchema) -> set[int]:
    parts = chain.from_iterable(schema.coded.values())
    return {part.variable for part in parts if part.coding != "numbers"}


def _present_coding(schema: FormulaSchema) -> Indicators:
    return {
        term: frozenset(part.variable for part in parts if part.coding == "indicators")
        for term, parts in schema.coded.items()
    }


def _own_coding(schema: FormulaSchema, model: Bools) -> Indicators:
    terms = [term for term in schema.coded if model[term]]
    mains = schema.expanded.mains[model[: len(schema.expanded.mains)]]
    return indicator_factors(schema.expanded, terms, _factors(schema), mains)


def _require_aliasing(schema: FormulaSchema, term: int, factor: int) -> None:
    """Refuse where R takes contrasts although the baseline's column is not aliased."""
    rest, factors = set(schema.expanded.variables_of(term)) - {factor}, _factors(schema)
    for earlier in range(term) if rest else ():
        variables = set(schema.expanded.variables_of(earlier))
        if rest < variables and not variables - rest <= factors:
            margin = ":".join(schema.expanded.node(variable).text for variable in sorted(rest))
            raise RselectError(
                f"R gives {schema.terms[term]} one meaning with {schema.terms[earlier]} and "
                f"another without it, so their subsets are not nested. Add {margin} to the formula."
            )
