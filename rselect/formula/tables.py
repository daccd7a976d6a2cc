"""One view of the user's data, whichever library holds it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from rselect.errors import RselectError, listing
from rselect.formula.columns import read_series, read_vector
from rselect.formula.vectors import Vector
from rselect.types import Bools, Floats, Ints


class Table(ABC):
    """Named columns of equal length."""

    names: list[str]
    n_rows: int
    #: The row labels, if the library has such a thing.
    labels: pd.Index | None = None
    #: Which columns have a dtype of plain numbers.
    numeric: Bools

    @abstractmethod
    def column(self, position: int) -> Vector:
        """One column."""

    @abstractmethod
    def block(self, positions: Ints) -> tuple[Floats, Ints]:
        """A matrix that holds these numeric columns, and where. It may view the user's data."""

    @property
    def index(self) -> pd.Index:
        """A label for each row."""
        return pd.RangeIndex(self.n_rows) if self.labels is None else self.labels

    @cached_property
    def positions(self) -> dict[str, int]:
        """Where each name is."""
        return dict(zip(self.names, range(len(self.names)), strict=True))

    @property
    def has_repeats(self) -> bool:
        """Whether any two columns have one name."""
        return len(self.positions) < len(self.names)

    def find(self, name: str) -> int | None:
        """The position of the column with this name, if there is one."""
        position = self.positions.get(name)
        if position is not None and self.has_repeats and self.names.index(name) != position:
            raise RselectError(f"The data has several columns named {name!r}. Rename them.")
        return position

    def row(self, position: int) -> str:
        """A row, for a message."""
        return f"row {self.index[position : position + 1].tolist()[0]!r}"


class PandasTable(Table):
    """A pandas data frame."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.keys = frame.columns.tolist()
        all_text = isinstance(frame.columns.dtype, pd.StringDtype) and not frame.columns.hasnans
        self.names = self.keys if all_text else list(map(str, self.keys))
        self.n_rows = len(frame)
        self.labels = frame.index
        dtypes = frame.dtypes.tolist()
        distinct = dtypes[:1] if len(dtypes) > 50 and _all_same(dtypes) else dtypes
        is_numeric = [dtype.kind in "fiu" for dtype in distinct]
        self.all_numeric = all(is_numeric)
        self.numeric = (
            np.ones(len(dtypes), bool) if self.all_numeric else np.resize(is_numeric, len(dtypes))
        )
        self.nullable = not all(isinstance(d, np.dtype) for d in distinct if d.kind in "fiu")

    def column(self, position: int) -> Vector:
        """One column."""
        name = self.names[position]
        by_name = self.keys is self.names and len(self.keys) < 1000 and not self.has_repeats
        series = self.frame[name] if by_name else self.frame.iloc[:, position]
        return read_vector(series, f"The column {name!r}")

    def block(self, positions: Ints) -> tuple[Floats, Ints]:
        """A matrix that holds these numeric columns, and where."""
        frame = self.frame
        if not self.all_numeric or 2 * len(positions) < len(self.names):
            frame, positions = frame.take(positions, axis=1), np.arange(len(positions))
        if self.nullable:
            return frame.to_numpy(dtype=np.float64, na_value=np.nan), positions
        return frame.to_numpy(dtype=np.float64), positions


def _all_same(items: list[Any]) -> bool:
    return items[1:] == items[:-1]


class NarwhalsTable(Table):
    """A Polars frame, an Arrow table, or anything else that narwhals knows."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        schema = frame.schema
        self.names = list(schema)
        self.n_rows = len(frame)
        self.numeric = np.array([dtype.is_numeric() for dtype in schema.values()], dtype=bool)

    def column(self, position: int) -> Vector:
        """One column."""
        name = self.names[position]
        return read_series(self.frame.get_column(name), f"The column {name!r}")

    def block(self, positions: Ints) -> tuple[Floats, Ints]:
        """A matrix that holds these numeric columns, and where."""
        matrix = self.frame[:, positions.tolist()].to_numpy()
        if matrix.dtype.kind not in "fiu":  # decimals
            matrix = np.array([self.column(j).data for j in positions.tolist()]).T
        return matrix.astype(np.float64, copy=False), np.arange(len(positions))


def is_table(data: Any) -> bool:
    """Whether the data has named columns: a data frame of any library, or a dict."""
    if isinstance(data, np.ndarray):
        return data.dtype.names is not None
    if isinstance(data, pd.DataFrame | Mapping):
        return True
    return isinstance(nw.from_native(data, pass_through=True), nw.DataFrame | nw.LazyFrame)


def read_table(data: Any) -> Table:
    """The user's data as a Table. A dict of single values, or a Series, is one row."""
    if isinstance(data, pd.DataFrame):
        return PandasTable(data)
    if isinstance(data, pd.Series):
        return PandasTable(data.to_frame().T)
    if isinstance(data, Mapping):
        return PandasTable(_frame_of(data))
    if isinstance(data, np.ndarray) and data.dtype.names:
        return PandasTable(pd.DataFrame(np.atleast_1d(data)))
    if isinstance(data, list) and data and all(isinstance(row, dict) for row in data):
        return PandasTable(pd.DataFrame(data))
    try:
        frame = nw.from_native(data, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise RselectError(f"The data's columns need distinct names. {error}") from None
    if isinstance(frame, nw.DataFrame):
        return NarwhalsTable(frame)
    advice = ""
    if isinstance(frame, nw.LazyFrame):
        advice = " Bring it into memory first, with .collect() or .compute()."
    elif isinstance(data, str) or hasattr(data, "__fspath__"):
        advice = " Read a file first, with pd.read_csv()."
    raise RselectError(
        "The data must have named columns (a pandas or Polars data frame, an Arrow table or a "
        f"dict), but it is of type {type(data).__name__}.{advice}"
    )


def _frame_of(columns: Mapping[Any, Any]) -> pd.DataFrame:
    one_row = all(pd.api.types.is_scalar(values) for values in columns.values())
    try:
        return pd.DataFrame(dict(columns), index=[0] if one_row else None, copy=False)
    except (ValueError, TypeError) as error:
        sizes = {
            len(v): f"{k!r} has {len(v)}"
            for k, v in columns.items()
            if np.iterable(v) and hasattr(v, "__len__")
        }
        raise RselectError(
            f"The dict's columns do not make a table ({error}): {listing(list(sizes.values()))}."
        ) from None
