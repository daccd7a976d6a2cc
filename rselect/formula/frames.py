"""The ways in: a formula with its data, or a table with a response."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.schema import INTERCEPT, Frame
from rselect.errors import RselectError, warn
from rselect.formula.builder import Builder
from rselect.formula.calls import State
from rselect.formula.coding import Indicators
from rselect.formula.columns import read_vector
from rselect.formula.evaluator import Evaluator
from rselect.formula.parser import Formula, parse_formula
from rselect.formula.response import check_alignment, check_length, label_of_array
from rselect.formula.syntax import name_node
from rselect.formula.tables import read_table
from rselect.formula.terms import expand
from rselect.options import flag, public


def formula_frame(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    offset: Any = None,
    context: Mapping[str, Any] | None = None,
    sparse: bool = False,
    known: State | None = None,
    indicators: Indicators | None = None,
) -> Frame:
    """The complete rows of the data, as the formula's matrix and response.

    ``known`` holds entries of a schema's ``state`` to use in place of learning them from these
    rows, for a caller that sees the data a piece at a time. ``indicators`` replaces R's rule for
    coding factors, for a search that has left some terms out.
    """
    parsed = parse_formula(formula)
    if parsed.left is None:
        raise RselectError(f"The formula needs a response on the left, as in 'y {formula[:60]}'.")
    return _from_formula(formula, parsed, data, weights, offset, context, sparse, known, indicators)


def _from_formula(
    text: str,
    parsed: Formula,
    data: Any,
    weights: Any,
    offset: Any,
    context: Mapping[str, Any] | None,
    sparse: bool = False,
    known: State | None = None,
    indicators: Indicators | None = None,
) -> Frame:
    if context is not None and not isinstance(context, Mapping):
        raise RselectError(f"context must be a dict of names, not {type(context).__name__}.")
    table = read_table(data)
    evaluator = Evaluator(table, dict(known or {}), context or {}, training=True)
    response = None if parsed.left is None else evaluator.variable(parsed.left)
    builder = Builder(expand(parsed, table.names, table.find), evaluator, response, indicators)
    return builder.frame(text, weights, offset, sparse)


def table_frame(
    x: Any,
    y: Any,
    *,
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    sparse: bool = False,
    indicators: Indicators | None = None,
) -> Frame:
    """Every column of a table as a predictor of ``y``. Missing values are refused."""
    table = read_table(x)
    if y is None or pd.api.types.is_scalar(y):
        raise RselectError(
            f"y must have one value for each row, not be {y!r:.60}. To name a column of the data "
            "as the response, give a formula first: 'y ~ .', data."
        )
    check_alignment(y, "y", table.labels)
    response = read_vector(y, "y")
    check_length(len(response), "y", table)
    position = table.find(label_of_array(y))
    if position is not None and np.array_equal(table.column(position).data, response.data):
        warn(f"X holds the response, {table.names[position]!r}, as one of its columns. Drop it.")
    terms = expand(parse_formula("~ ."), table.names, table.find)
    terms = replace(
        terms, response=name_node(label_of_array(y)), intercept=flag("intercept", intercept)
    )
    builder = Builder(terms, Evaluator(table, {}, {}, training=True), response, indicators)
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
    names = list(frame.schema.names)
    x = np.add(frame.x, 0.0, out=frame.x)  # or an indicator times -2 would print as -0.0
    table = pd.DataFrame(x, index=frame.rows.index, columns=names, copy=False)
    if frame.schema.intercept:
        table.insert(0, INTERCEPT, 1.0)
    return table
