"""The parts of a summary, and a table's cells as plain strings, which every format shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rselect.display.numbers import STAR_LEGEND, format_numbers, format_p_value, stars


@dataclass(frozen=True)
class Facts:
    """Labelled lines, such as ``Rows: 263 used, 59 dropped``."""

    lines: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Note:
    """A sentence or two."""

    text: str


@dataclass(frozen=True)
class Column:
    """A table's column, formatted."""

    heading: str
    cells: list[str]
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    """A data frame, whose numbers the renderer formats."""

    frame: pd.DataFrame
    caption: str = ""
    #: Headings to print in place of the frame's column names.
    headings: Mapping[str, str] = field(default_factory=dict)
    #: The column to print as p-values, with R's stars and their legend.
    p_value: str | None = None
    show_index: bool = True
    #: Past this many rows, the middle ones are left out, and the table says so.
    most_rows: int | None = None
    #: Decimals for the columns that should not get them from their significant digits.
    decimals: Mapping[str, int] = field(default_factory=dict)

    @property
    def left_out(self) -> int:
        """How many rows are not shown."""
        return 0 if self.most_rows is None else max(len(self.frame) - self.most_rows, 0)

    def columns(self) -> list[Column]:
        """The cells. A missing number is blank, or NA if its row has no number at all."""
        frame, gap = self.frame, (len(self.frame) - self.left_out + 1) // 2
        if self.left_out:
            frame = pd.concat([frame.iloc[:gap], frame.iloc[gap + self.left_out :]])
        columns = []
        for name, values in frame.items():
            heading = plain(self.headings.get(str(name), name))
            if name == self.p_value:
                p_values = values.to_numpy(float, na_value=np.nan).tolist()
                columns.append(Column(heading, [format_p_value(p) for p in p_values], True))
                if marks := self._stars(p_values):
                    columns.append(Column("", marks))
            else:
                columns.append(_column(heading, values, self.decimals.get(str(name))))
        _mark_empty_rows([column.cells for column in columns if column.numeric])
        if self.show_index:
            columns.insert(0, Column("", [plain(label) for label in frame.index]))
        if self.left_out:
            for column in columns:
                column.cells.insert(gap, "..." if column.heading or column is columns[0] else "")
        return columns

    def footnotes(self) -> list[str]:
        """The lines that follow the table."""
        notes = []
        if self.p_value in self.frame and self._stars(self.frame[self.p_value].dropna().tolist()):
            notes.append(STAR_LEGEND)
        if self.left_out:
            notes.append(f"{self.left_out:,} of {len(self.frame):,} rows are not shown.")
        return notes

    @staticmethod
    def _stars(p_values: list[float]) -> list[str]:
        marks = [stars(p) for p in p_values]
        return marks if any(marks) else []


Block = Facts | Table | Note


def _column(heading: str, values: pd.Series, decimals: int | None) -> Column:
    if values.dtype == object:
        values = values.infer_objects()
    if values.dtype.kind not in "iuf":
        return Column(heading, [plain(value) for value in values.tolist()])
    numbers = values.to_numpy(float, na_value=np.nan).tolist()
    return Column(heading, format_numbers(numbers, decimals), numeric=True)


def _mark_empty_rows(columns: list[list[str]]) -> None:
    for row, cells in enumerate(zip(*columns, strict=True)):
        if not any(cells):
            for column in columns:
                column[row] = "NA"


def plain(value: object) -> str:
    """A label or cell as one line of text, with any control character spelled out."""
    if isinstance(value, list | tuple):
        return ", ".join(map(plain, value))
    if value is None or value is pd.NA or (isinstance(value, float) and np.isnan(value)):
        return ""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
