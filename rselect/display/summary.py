"""The one renderer: a summary is a title and blocks, shown as text, HTML, Markdown or LaTeX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class Facts:
    """Labelled lines, such as ``Rows: 263 used, 59 dropped``."""

    lines: Sequence[tuple[str, str]]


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


@dataclass(frozen=True)
class Note:
    """A sentence or two."""

    text: str


Block = Facts | Table | Note


@dataclass(frozen=True)
class Summary:
    """What ``summary()`` returns."""

    title: str
    blocks: Sequence[Block]

    def __str__(self) -> str:
        return "\n".join([self.title, *map(str, self.blocks)])
