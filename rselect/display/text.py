"""A summary as plain text, laid out as R's console would."""

import textwrap
import unicodedata
from itertools import zip_longest

from rselect.display.blocks import Column, Facts, Note, Table, plain

WIDTH = 88
#: A column of text is wrapped, or a table split, rather than left with less room than this.
NARROWEST_TEXT = 36


class Text:
    """Fixed-width text."""

    def document(self, title: str, parts: list[str]) -> str:
        """The title and the rendered blocks, joined."""
        return "\n\n".join([plain(title), *parts])

    def note(self, note: Note) -> str:
        """A paragraph."""
        return "\n".join(_wrap(plain(note.text), WIDTH))

    def facts(self, facts: Facts) -> str:
        """Labels, then values that start in one column."""
        labels = Column("", [f"{plain(label)}:" for label, _ in facts.lines])
        values = Column("", [plain(value) for _, value in facts.lines])
        return _panel([labels, values], [_width(labels), max(WIDTH - _width(labels) - 2, 20)])

    def table(self, table: Table) -> str:
        """Aligned columns. A wide table goes on in further panels, each with the row labels."""
        panels = [_fit(panel) for panel in split_into_panels(table, WIDTH)]
        caption = _wrap(f"{plain(table.caption)}:", WIDTH) if table.caption else []
        footnotes = ["---", *table.footnotes()] if table.footnotes() else []
        return "\n".join([*caption, "\n\n".join(panels), *footnotes])


def _length(text: str) -> int:
    """How many character cells of a terminal the text takes."""
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(bool(unicodedata.combining(c)) for c in text)


def _width(column: Column) -> int:
    return max(map(_length, [column.heading, *column.cells]))


def _least_width(column: Column) -> int:
    return min(_width(column), max(NARROWEST_TEXT, _length(column.heading)))


def split_into_panels(table: Table, width: int) -> list[list[Column]]:
    """A table's columns in groups of about ``width`` characters, each led by the first column."""
    every = table.columns()
    labels, columns = every[:1], every[1:]
    start = sum(_least_width(column) + 2 for column in labels)
    panels, used = [list(labels)], start
    for column in columns:
        full = used + _least_width(column) > width and len(panels[-1]) > len(labels)
        if full and column.heading:  # stars, which have no heading, stay by their p-values
            panels.append(list(labels))
            used = start
        panels[-1].append(column)
        used += _least_width(column) + 2
    return panels


def _fit(columns: list[Column]) -> str:
    """One panel, with its spare room given to the text that would otherwise be wrapped."""
    widths = [_least_width(column) for column in columns]
    spare = max(WIDTH + 2 - sum(widths) - 2 * len(widths), 0)
    for j, column in enumerate(columns):
        extra = min(_width(column) - widths[j], spare)
        widths[j] += extra
        spare -= extra
    return _panel(columns, widths)


def _panel(columns: list[Column], widths: list[int]) -> str:
    lines = []
    for row in zip(*([column.heading, *column.cells] for column in columns), strict=True):
        for pieces in zip_longest(*map(_wrap, row, widths), fillvalue=""):
            line = ""
            for piece, width, column in zip(pieces, widths, columns, strict=True):
                padding = " " * (width - _length(piece))
                line += (padding + piece if column.numeric else piece + padding) + "  "
            lines.append(line.rstrip())
    return "\n".join(lines).lstrip("\n")


def _wrap(text: str, width: int) -> list[str]:
    return [text] if len(text) <= width else textwrap.wrap(text, width, break_on_hyphens=False)
