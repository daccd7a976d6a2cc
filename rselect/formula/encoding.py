"""Applying a schema to new data. Nothing is learned here, and no row is dropped."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rselect.design.schema import NewRows, Response
from rselect.errors import RselectError
from rselect.formula import diagnosis, matrix, variables, vectors
from rselect.formula.coding import Part
from rselect.formula.evaluator import Evaluator
from rselect.formula.response import as_response, check_alignment, check_length, read_response
from rselect.formula.tables import Table, is_table, read_table
from rselect.formula.vectors import Vector
from rselect.types import Ints, Matrix

if TYPE_CHECKING:
    from rselect.formula.schema import FormulaSchema


def encode(schema: "FormulaSchema", new: Any, columns: Ints) -> NewRows:
    """The schema's given columns on new data."""
    table = _new_table(schema, new)
    evaluator = Evaluator(table, dict(schema.state), schema.context, training=False)
    owners = schema.assign[columns]
    needed = np.zeros(len(schema.expanded), dtype=bool)
    needed[owners] = True
    widths = (schema.starts[1:] - schema.starts[:-1]) * needed
    starts = widths.cumsum() - widths
    shape = (table.n_rows, int(widths.sum()))

    coded = {term: parts for term, parts in schema.coded.items() if needed[term]}
    needed[list(coded)] = False
    plain = needed.nonzero()[0]
    positions = _positions(schema, table, plain)
    is_numeric = table.numeric[positions]
    for term in plain[~is_numeric].tolist():  # objects, perhaps, or a change of type
        (variable,) = schema.expanded.variables_of(term)
        coded[term] = (Part(variable, schema.expanded.node(variable), "numbers", 1),)
    block = table.block(positions[is_numeric])
    for j in variables.suspect_columns(block).tolist():
        name = table.names[positions[is_numeric][j]]
        variables.refuse_huge(name, block.source[:, block.taken[j]], table)

    parts = {part.variable: part for term in coded.values() for part in term}
    values = {variable: _value(part, evaluator) for variable, part in parts.items()}
    placed = [(int(starts[term]), parts) for term, parts in coded.items()]
    copied = matrix.Plain(block, starts[plain[is_numeric]])
    x = matrix.build(shape, copied, placed, values, schema.sparse)
    chosen = columns - schema.starts[owners] + starts[owners]
    if len(chosen) != shape[1] or (chosen[1:] <= chosen[:-1]).any():
        x = np.asfortranarray(x[:, chosen]) if isinstance(x, np.ndarray) else x[:, chosen]

    gaps = {variable: mask for variable, v in values.items() if (mask := v.missing).any()}
    for term, term_parts in coded.items() if gaps else ():
        if masks := [gaps[part.variable] for part in term_parts if part.variable in gaps]:
            x = _blank(x, np.any(masks, axis=0).nonzero()[0], (owners == term).nonzero()[0])
    offsets = variables.offsets(schema.expanded, evaluator)
    for label, offset in offsets.items():
        variables.refuse_huge(label, offset, table)
    return NewRows(x, variables.total(offsets.values()), table.index)


def _new_table(schema: "FormulaSchema", new: Any) -> Table:
    """New data as a table; a bare array will do for a model fitted on a table of numbers."""
    is_array = isinstance(new, np.ndarray | list | tuple) and not is_table(new)
    if not is_array or schema.text is not None or schema.levels:
        return read_table(new)
    if isinstance(new, list) and new and isinstance(new[0], dict):
        return read_table(new)
    names = schema.expanded.columns
    array = new if isinstance(new, np.ndarray) else np.array(new, dtype=object)
    if array.ndim == 1:
        array = array[:, None] if len(names) == 1 else array[None, :]
    if array.ndim != 2 or array.shape[1] != len(names):
        raise RselectError(
            f"The new data has the shape {array.shape}, but the model was fitted on "
            f"{len(names):,} columns. Give them all, or a data frame with their names."
        )
    return read_table(pd.DataFrame(array, columns=list(names), copy=False))


def _positions(schema: "FormulaSchema", table: Table, terms: Ints) -> Ints:
    """Where the new table has the columns that these terms copy."""
    names, wanted = schema.expanded.columns, schema.expanded.mains[terms]
    if table.names == names:
        return wanted
    if table.names == schema.main_columns:
        return terms
    find = table.find if table.has_repeats else table.positions.get
    found = [find(names[j]) for j in wanted.tolist()]
    if None in found:
        raise diagnosis.unknown_name(names[wanted[found.index(None)]], table)
    return np.array(found, dtype=np.intp)


def _value(part: Part, evaluator: Evaluator) -> Vector:
    """A variable on new data, as it was coded in training."""
    vector = evaluator.variable(part.node)
    label = part.node.text
    if part.coding != "numbers":
        return vectors.recode(vector, part.levels, label)
    if vector.has_levels or vector.data.shape[1:] != (() if part.width == 1 else (part.width,)):
        raise RselectError(f"{label} must give {part.width} columns of numbers, as in training.")
    variables.refuse_huge(label, vector.data, evaluator.table)
    return vector


def _blank(x: Matrix, rows: Ints, columns: Ints) -> Matrix:
    """Mark a term as missing in these rows. In a sparse matrix, one NaN a row says so."""
    if isinstance(x, np.ndarray):
        x[np.ix_(rows, columns)] = np.nan
        return x
    places = (rows.astype(x.indices.dtype), np.full(len(rows), columns[0], dtype=x.indices.dtype))
    return x + type(x)((np.full(len(rows), np.nan), places), shape=x.shape)


def encode_response(schema: "FormulaSchema", new: Any, y: Any) -> Response:
    """The response from ``y`` if that is given, and otherwise from the new data."""
    node = schema.expanded.response
    if y is not None:
        response = read_response(y, like=schema.response)
        if new is not None:
            table = _new_table(schema, new)
            check_length(len(response.values), "y", table)
            if isinstance(new, pd.DataFrame):
                check_alignment(y, "y", table.labels)
        return response
    if schema.text is None or node is None:
        raise RselectError("The model was fitted from X and y, so give the new y as well.")
    evaluator = Evaluator(read_table(new), dict(schema.state), schema.context, training=False)
    vector = evaluator.variable(node)
    variables.refuse_huge(node.text, vector.data, evaluator.table)
    return as_response(vector, schema.response.label, schema.response)
