"""Reading one array-like, of any dtype, as a vector."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from rselect.errors import RselectError
from rselect.formula import vectors
from rselect.formula.vectors import DAY, Vector

NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}
TIMES = {"date", "datetime", "datetime64"}
SPANS = {"timedelta", "timedelta64"}


def read_vector(values: Any, what: str) -> Vector:
    """A series, array, list, frame of numbers or single value. ``what`` names it in errors."""
    if isinstance(values, pd.Series | pd.Index):
        plain = isinstance(values.dtype, np.dtype)
        return _read_array(values.to_numpy() if plain else values.array, what)
    if isinstance(values, np.ma.MaskedArray):
        values = np.array(values.tolist(), dtype=object)  # None where masked
    if isinstance(values, np.ndarray):
        return _read_dimensions(np.asarray(values), what)
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return _read_array(values, what)
    if isinstance(values, list | tuple | range):
        try:
            values = np.array(values, dtype=object)
        except ValueError as error:
            raise RselectError(f"{what} must hold one number or word a row: {error}.") from None
        return _read_dimensions(values, what)
    wrapped = nw.from_native(values, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.Series):
        return read_series(wrapped, what)
    if isinstance(wrapped, nw.DataFrame):
        return _bind([read_series(column, what) for column in wrapped.iter_columns()], what)
    return _read_dimensions(np.asarray(values), what)


def read_series(series: Any, what: str) -> Vector:
    """A narwhals series, such as a column from Polars or Arrow."""
    dtype = series.dtype
    if nw.dependencies.is_pandas_series(series.to_native()):
        return read_vector(series.to_native(), what)
    if series.implementation.is_pyarrow():
        return read_vector(series.to_native().to_pandas(), what)
    if dtype.is_numeric() or dtype == nw.Boolean:
        kind = "logical" if dtype == nw.Boolean else "number"
        return Vector(kind, series.cast(nw.Float64).to_numpy())
    if dtype == nw.Datetime and dtype.time_zone:
        return _read_times(series.to_list(), what)
    vector = read_vector(series.to_numpy(), what)
    if dtype == nw.Enum:
        vector = vectors.recode(vector, tuple(dtype.categories), None)
    if dtype in (nw.Enum, nw.Categorical) and vector.has_levels:
        return Vector("factor", vector.data, vector.levels)
    return vector


def _read_dimensions(array: np.ndarray, what: str) -> Vector:
    if array.ndim > 2:
        raise RselectError(f"{what} has {array.ndim} dimensions. Give one value for each row.")
    if array.ndim < 2:
        return _read_array(array.reshape(-1), what)
    return _bind([_read_array(column, what) for column in array.T], what)


def _bind(columns: list[Vector], what: str) -> Vector:
    if len(columns) == 1:
        return columns[0]
    if not columns or any(column.has_levels for column in columns):
        raise RselectError(f"{what} must be one column, or several columns of numbers.")
    return vectors.number(np.column_stack([vectors.numbers_in(column) for column in columns]))


def _read_array(array: Any, what: str) -> Vector:
    """A NumPy or pandas array of one dimension."""
    dtype = array.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        coded = Vector("ordered" if dtype.ordered else "factor", array.codes.astype(np.intp))
        return vectors.merge_levels(coded, dtype.categories.tolist())
    if dtype.kind in "fiub":
        kind = "logical" if dtype.kind == "b" else "number"
        if isinstance(array, np.ndarray):
            return Vector(kind, array.astype(np.float64, copy=False))
        return Vector(kind, array.to_numpy(dtype=np.float64, na_value=np.nan))
    if isinstance(dtype, pd.PeriodDtype):
        return _read_times(array.to_timestamp(), what)
    if dtype.kind == "M":
        return _read_times(array, what)
    if dtype.kind == "m":
        return _read_spans(array)
    if isinstance(dtype, pd.StringDtype):
        codes, distinct = array.factorize()
        return vectors.text(codes, distinct.tolist())
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        return read_vector(array.__arrow_array__().to_pandas(), what)
    return _read_objects(np.asarray(array, dtype=object), what)


def _read_objects(array: np.ndarray, what: str) -> Vector:
    """Python objects, by what they turn out to be."""
    present = ~pd.isna(array)
    found = pd.api.types.infer_dtype(array[present])
    if found in TIMES:
        return _read_times(array, what)
    if found in SPANS:
        return _read_spans(array)
    try:
        if found in NUMBERS or found == "boolean":
            data = np.full(len(array), np.nan)
            data[present] = array[present]
            return Vector("logical" if found == "boolean" else "number", data)
        codes, distinct = pd.factorize(array)
    except (TypeError, OverflowError) as error:
        raise RselectError(f"{what} must hold one number or word a row: {error}.") from None
    for value in () if found == "string" else distinct:
        if not isinstance(value, str | int | float | np.integer | np.floating | np.bool_):
            raise RselectError(
                f"{what} holds {type(value).__name__} values, which a model cannot use. Convert "
                "them to numbers or text."
            )
    return vectors.text(codes, [str(vectors.label_of(value)) for value in distinct])


def _read_times(array: Any, what: str) -> Vector:
    """Dates count days from 1970, like R's Date; times count seconds, like its POSIXct."""
    try:
        times = pd.DatetimeIndex(pd.to_datetime(array, utc=True)).tz_localize(None)
    except (ValueError, TypeError) as error:
        raise RselectError(f"{what} cannot be read as dates: {error}") from None
    seconds = (times.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    first = next((value for value in array if not pd.isna(value)), None)
    return _timed(seconds, portable=getattr(first, "tzinfo", None) is None)


def _read_spans(array: Any) -> Vector:
    return _timed(pd.TimedeltaIndex(array).to_numpy() / np.timedelta64(1, "s"), portable=False)


def _timed(seconds: np.ndarray, portable: bool) -> Vector:
    whole_days = not (seconds[~np.isnan(seconds)] % DAY).any()
    return Vector("time", seconds, unit=DAY if whole_days else 1.0, portable=portable)
