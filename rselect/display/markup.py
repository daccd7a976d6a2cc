"""A summary as HTML, Markdown or LaTeX. Every string passes through its format's ``escape``."""

import html
import re

from rselect.display.blocks import Column, Facts, Note, Table, plain
from rselect.display.text import split_into_panels


def _rows(columns: list[Column]) -> list[list[tuple[str, Column]]]:
    """The headings, then each row: every cell beside the column that it is in."""
    rows = zip(*([column.heading, *column.cells] for column in columns), strict=True)
    return [list(zip(row, columns, strict=True)) for row in rows]


class Html:
    """A fragment for a notebook or a page. It brings no style sheet, so it follows the theme."""

    def escape(self, text: str) -> str:
        """A dollar sign stands alone in an element, so that MathJax cannot pair it."""
        return html.escape(plain(text)).replace("$", "<span>$</span>")

    def document(self, title: str, parts: list[str]) -> str:
        """The title and the rendered blocks, joined."""
        opening = '<div class="rselect tex2jax_ignore mathjax_ignore">'
        return "\n".join([opening, f"<p><b>{self.escape(title)}</b></p>", *parts, "</div>"])

    def note(self, note: Note) -> str:
        """A paragraph."""
        return f"<p>{self.escape(note.text)}</p>"

    def facts(self, facts: Facts) -> str:
        """A table with a heading for each row."""
        rows = [self._cell("th", label) + self._cell("td", value) for label, value in facts.lines]
        return "\n".join(["<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>"])

    def table(self, table: Table) -> str:
        """A table, with numbers to the right."""
        head, *body = _rows(table.columns()) or [[]]
        lines = ["<table>"]
        if table.caption:
            lines.append(f'<caption style="text-align:left">{self.escape(table.caption)}</caption>')
        lines += [f"<thead>{self._row('th', head)}</thead>", "<tbody>"]
        lines += [*(self._row("td", row) for row in body), "</tbody>", "</table>"]
        lines += [f"<p><small>{self.escape(note)}</small></p>" for note in table.footnotes()]
        return "\n".join(lines)

    def _row(self, tag: str, row: list[tuple[str, Column]]) -> str:
        cells = (self._cell(tag, text, column.numeric) for text, column in row)
        return f"<tr>{''.join(cells)}</tr>"

    def _cell(self, tag: str, text: str, numeric: bool = False) -> str:
        side = "right" if numeric else "left"
        return f'<{tag} style="text-align:{side}">{self.escape(text)}</{tag}>'


class Markdown:
    """Markdown with pipe tables."""

    #: Not every dialect takes a backslash before these, but all take an entity.
    ENTITIES = str.maketrans(
        {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {c: f"&#{ord(c)};" for c in "$~^@"}
    )

    def escape(self, text: str) -> str:
        """Text that opens no emphasis, code, link, tag, formula or table cell."""
        return re.sub(r"([\\`*_\[\]{}|])", r"\\\1", plain(text)).translate(self.ENTITIES)

    def document(self, title: str, parts: list[str]) -> str:
        """The title and the rendered blocks, joined."""
        return "\n\n".join([f"**{self.escape(title)}**", *parts]) + "\n"

    def note(self, note: Note) -> str:
        """A paragraph, whose first characters start no heading or list."""
        return re.sub(r"^(\d*)([-+#.)])(?=[ #])", r"\1\\\2", self.escape(note.text).strip())

    def facts(self, facts: Facts) -> str:
        """A list."""
        return "\n".join(f"- **{self.escape(k)}:** {self.escape(v)}" for k, v in facts.lines)

    def table(self, table: Table) -> str:
        """A pipe table, with numbers to the right."""
        columns = table.columns()
        rows = [[self.escape(text) for text, _ in row] for row in _rows(columns)]
        rows.insert(1, ["--:" if column.numeric else ":--" for column in columns])
        body = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        caption = [self.note(Note(f"{table.caption}:"))] if table.caption else []
        return "\n\n".join([*caption, body, *map(self.escape, table.footnotes())])


class Latex:
    """A fragment that needs no package."""

    SPECIAL = str.maketrans(
        {c: "\\" + c for c in "&%$#_{}"}
        # A line break would take these as its own, or TeX would join them.
        | {c: f"{{{c}}}" for c in "[]*-"}
        | {
            "\\": r"\textbackslash{}",
            "~": r"\textasciitilde{}",
            "^": r"\textasciicircum{}",
            "<": r"\textless{}",
            ">": r"\textgreater{}",
            "|": r"\textbar{}",
            "`": r"\textasciigrave{}",
            "'": r"\textquotesingle{}",
            '"': r"\texttt{\char34}",
        }
    )

    #: A column of text with more characters than this is set as a paragraph.
    LONGEST_LINE = 40
    #: About as many characters as fit across a page.
    WIDTH = 72

    def escape(self, text: str) -> str:
        """Text in which no character is a command."""
        return plain(text).translate(self.SPECIAL)

    def document(self, title: str, parts: list[str]) -> str:
        """The title and the rendered blocks, joined."""
        parts = [rf"\textbf{{{self.escape(title)}}}", *parts]
        return "\n\n\\medskip\n".join(rf"\noindent {part}" for part in parts) + "\n"

    def note(self, note: Note) -> str:
        """A paragraph."""
        return self.escape(note.text)

    def facts(self, facts: Facts) -> str:
        """Two columns, of which the second wraps."""
        rows = [rf"{self.escape(k)} & {self.escape(v)} \\" for k, v in facts.lines]
        return "\n".join([r"\begin{tabular}{@{}lp{0.7\linewidth}@{}}", *rows, r"\end{tabular}"])

    def table(self, table: Table) -> str:
        """A ``tabular``, or several if one would run off the page."""
        panels = map(self._tabular, split_into_panels(table, self.WIDTH))
        caption = [self.escape(table.caption) + ":"] if table.caption else []
        footnotes = [rf"{{\footnotesize {self.escape(note)}}}" for note in table.footnotes()]
        return "\n\n\\smallskip\\noindent ".join([*caption, *panels, *footnotes])

    def _tabular(self, columns: list[Column]) -> str:
        rows = [" & ".join(self._cell(*cell) for cell in row) + r" \\" for row in _rows(columns)]
        opening = rf"\begin{{tabular}}{{{''.join(map(self._alignment, columns))}}}"
        lines = [opening, r"\hline", *rows[:1], r"\hline", *rows[1:], r"\hline", r"\end{tabular}"]
        return "\n".join(lines)

    def _cell(self, text: str, column: Column) -> str:
        negative = column.numeric and text.startswith("-")
        return "$-$" + self.escape(text[1:]) if negative else self.escape(text)

    def _alignment(self, column: Column) -> str:
        if column.numeric:
            return "r"
        long = any(len(cell) > self.LONGEST_LINE for cell in column.cells)
        return r"p{0.4\linewidth}" if long else "l"
