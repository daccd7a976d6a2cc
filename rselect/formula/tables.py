"""One view of the user's data, whichever library holds it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sized
from functools import cached_property
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from rselect.errors import RselectError, listing
from rselect.formula.columns import read_series, read_vector
from rselect.formula.vectors import Vector
from rselect.types import Bools, Floats, Ints

#: A block of fewer numbers is copied again, rather than checked for being a copy already.
WORTH_REUSING = 100_000

#: Types of numbers that NumPy lacks.
NOT_IN_NUMPY = (nw.Decimal, nw.Int128, nw.UInt128)


class Block(NamedTuple):
    """Numeric columns, read together: ``source[:, taken]``."""

    source: Floats
    taken: Ints
    #: Whether the source is known to share no memory with the user's data.
    is_private: bool = False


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
    def matrix(self, positions: Ints | None) -> Floats:
        """These numeric columns, or given None all the columns. It may view the user's data."""

    def block(self, positions: Ints) -> Block:
        """These numeric columns. If they are most of a table of numbers, it is read whole."""
        if not len(positions):
            return Block(np.zeros((self.n_rows, 0)), positions)
        if 2 * len(positions) >= len(self.names) and self.numeric.all():
            source, taken = self.matrix(None), positions
        else:
            source, taken = self.matrix(positions), np.arange(len(positions))
        is_private = (
            source.size > WORTH_REUSING
            and source.flags.writeable
            and not np.may_share_memory(source, self.column(positions[0]).data)
        )
        return Block(source, taken, is_private)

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
        self.frame, self.reads = frame, 0
        self.keys = frame.columns.tolist()
        all_text = isinstance(frame.columns.dtype, pd.StringDtype) and not frame.columns.hasnans
        self.names = self.keys if all_text else list(map(str, self.keys))
        self.n_rows = len(frame)
        self.labels = frame.index
        dtypes = frame.dtypes.tolist()
        distinct = dtypes[:1] if len(dtypes) > 50 and dtypes[1:] == dtypes[:-1] else dtypes
        self.numeric = np.empty(len(dtypes), dtype=bool)
        self.numeric[:] = [dtype.kind in "fiu" for dtype in distinct]
        self.nullable = not all(isinstance(d, np.dtype) for d in distinct if d.kind in "fiu")

    def column(self, position: int) -> Vector:
        """One column."""
        name = self.names[position]
        # A name is quicker than a position, once pandas has been made to index all the names.
        self.reads += 1
        worth_indexing = len(self.keys) < 1000 * self.reads
        by_name = worth_indexing and self.keys is self.names and not self.has_repeats
        series = self.frame[name] if by_name else self.frame.iloc[:, position]
        return read_vector(series, f"The column {name!r}")

    def matrix(self, positions: Ints | None) -> Floats:
        """These numeric columns, or all the columns."""
        frame = self.frame if positions is None else self.frame.take(positions, axis=1)
        if self.nullable:
            return frame.to_numpy(dtype=np.float64, na_value=np.nan)
        return frame.to_numpy(dtype=np.float64)


class NarwhalsTable(Table):
    """A Polars frame, an Arrow table, or anything else that narwhals knows."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self.names = frame.columns
        self.n_rows = len(frame)
        types = _type_keys(frame)
        examples = dict(zip(types, self.names, strict=True))
        dtypes = {key: frame[name].dtype for key, name in examples.items()}
        is_numeric = {key: dtype.is_numeric() for key, dtype in dtypes.items()}
        self.numeric = np.fromiter(map(is_numeric.__getitem__, types), bool, len(types))
        self.needs_cast = any(dtype in NOT_IN_NUMPY for dtype in dtypes.values())

    def column(self, position: int) -> Vector:
        """One column."""
        name = self.names[position]
        return read_series(self.frame.get_column(name), f"The column {name!r}")

    def matrix(self, positions: Ints | None) -> Floats:
        """These numeric columns, or all the columns."""
        frame = self.frame if positions is None else self.frame[:, positions.tolist()]
        if self.needs_cast:
            matrix = np.array([read_series(column, "").data for column in frame.iter_columns()]).T
        elif frame.implementation.is_pyarrow():  # narwhals would transpose it, at twice the cost
            matrix = np.array([column.to_numpy() for column in frame.to_native().columns]).T
        else:
            matrix = frame.to_numpy()
        return matrix.astype(np.float64, copy=False)


def _type_keys(frame: Any) -> list[Any]:
    """A key for each column's type. Translating 20,000 types one by one would take too long."""
    if frame.implementation.is_polars():
        return list(map(type, frame.to_native().dtypes))
    if frame.implementation.is_pyarrow():
        return [dtype.id for dtype in frame.to_native().schema.types]
    return list(map(type, frame.schema.values()))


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
        sized = {k: v for k, v in columns.items() if np.iterable(v) and isinstance(v, Sized)}
        sizes = {len(values): f"{name!r} has {len(values)}" for name, values in sized.items()}
        raise RselectError(
            f"The dict's columns do not make a table ({error}): {listing(list(sizes.values()))}."
        ) from None
