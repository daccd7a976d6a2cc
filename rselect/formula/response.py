"""The response, the weights and the offset: what comes with the rows besides the matrix."""

from typing import Any

import numpy as np
import pandas as pd

from rselect.design.schema import Response
from rselect.errors import RselectError
from rselect.formula import diagnosis, vectors
from rselect.formula.columns import read_vector
from rselect.formula.tables import Table, read_table
from rselect.formula.vectors import Vector
from rselect.types import Floats


def read_response(y: Any, label: str | None = None, like: Response | None = None) -> Response:
    """Any array-like as a response of its own memory, NaN where missing.

    With ``like``, it is coded in that response's levels, and must be of its kind.
    """
    if label is None:
        label = like.label if like is not None else label_of_array(y)
    is_plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "fiu"
    if is_plain and (like is None or (like.levels is None and like.values.ndim == 1)):
        return Response(label, y.astype(np.float64))
    if y is None or pd.api.types.is_scalar(y):
        raise RselectError(f"The response must have one value for each row, not be {y!r:.60}.")
    vector = read_vector(y, f"The response {label}")
    if like is None and vector.kind == "text":
        rows = y.index if isinstance(y, pd.Series) else pd.RangeIndex(len(vector))
        diagnosis.check_text(label, vector, read_table(pd.DataFrame(index=rows)))
    return as_response(vector, label, like)


def label_of_array(y: Any) -> str:
    """The name that a series or a frame of one column carries, or else "y"."""
    name = (
        y.columns[0]
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1
        else getattr(y, "name", None)
    )
    return name if isinstance(name, str) and name else "y"


def as_response(vector: Vector, label: str, like: Response | None = None) -> Response:
    """A vector as a response; with ``like``, in that response's levels."""
    if like is not None:
        vector, levels = _like(vector, label, like), like.levels
    elif vector.has_levels:
        levels = vectors.used_levels(vector)
    else:
        levels = (False, True) if vector.kind == "logical" and vector.data.ndim == 1 else None
    if levels is None:
        return Response(label, np.array(vectors.numbers_in(vector)))
    coded = vectors.recode(vector, levels, f"The response {label}")
    return Response(label, coded.by_level(range(len(levels))), levels)


def _like(vector: Vector, label: str, like: Response) -> Vector:
    """A new response as the kind of thing that the training one was."""
    if vector.data.shape[1:] != like.values.shape[1:]:
        raise RselectError(f"The response {label} must have as many columns as in training.")
    if like.levels is None and vector.has_levels:
        if vector.missing.all():
            return vectors.number(np.full(len(vector), np.nan))
        raise RselectError(
            f"The response {label} held numbers when the model was fitted, but now holds text "
            f"or categories, such as {vector.labels[0]!r}. Convert it to numbers."
        )
    was_logical = bool(like.levels) and all(isinstance(level, bool) for level in like.levels or ())
    if was_logical and not vector.has_levels and set(vector.data[~vector.missing]) <= {0, 1}:
        return vectors.logical(vector.data)
    return vector


def read_per_row(values: Any, option: str, table: Table) -> Floats:
    """Weights or an offset, given as a column's name or as a number for each row."""
    if isinstance(values, str):
        position = table.find(values)
        if position is None:
            raise RselectError(f"{option}: {diagnosis.unknown_name(values, table)}")
        vector = table.column(position)
        if vector.kind == "text":
            diagnosis.check_not_numbers(values, vector, table)
    else:
        check_alignment(values, option, table.labels)
        vector = read_vector(values, option)
    if vector.has_levels or vector.data.ndim != 1:
        raise RselectError(f"{option} must be one column of numbers, or the name of one.")
    check_length(len(vector), option, table)
    return vectors.numbers_in(vector)


def check_length(length: int, what: str, table: Table) -> None:
    """Refuse values that are not one for each row."""
    if length != table.n_rows:
        raise RselectError(
            f"{what} has length {length:,}, but the data has {table.n_rows:,} rows. Give one for "
            "each row, incomplete rows included."
        )


def check_alignment(values: Any, what: str, labels: pd.Index | None) -> None:
    """Refuse a pandas object whose rows are the data's rows, of these labels, in another order."""
    if labels is None or not isinstance(values, pd.Series | pd.DataFrame):
        return
    own = values.index
    if len(own) != len(labels) or own.equals(labels) or own.nlevels != labels.nlevels:
        return
    if own.isin(labels).all() and labels.isin(own).all():
        raise RselectError(
            f"{what} has the data's index labels in another order, so it is unclear which rows "
            "belong together. To match by label use .loc[data.index]; by position, .to_numpy()."
        )
