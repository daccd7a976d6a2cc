"""The one renderer: a summary is a title and blocks, shown as text, HTML, Markdown or LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass

from rselect.display.blocks import Block, Facts, Note, Table
from rselect.display.markup import Html, Latex, Markdown
from rselect.display.text import Text

__all__ = ["Block", "Facts", "Note", "Summary", "Table"]


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """What ``summary()`` returns. It prints as text, and a notebook shows it as HTML.

    Examples
    --------
    >>> import rselect as rs
    >>> summary = rs.lm("mpg ~ wt", rs.datasets.load("mtcars")).summary()
    >>> "(Intercept)" in str(summary)
    True
    """

    title: str
    blocks: Sequence[Block]

    def to_html(self) -> str:
        """The summary as a fragment of HTML.

        Examples
        --------
        >>> import rselect as rs
        >>> "<td" in rs.datasets.describe("pima").to_html()
        True
        """
        return self._render(Html())

    def to_markdown(self) -> str:
        """The summary as Markdown, with pipe tables.

        Examples
        --------
        >>> import rselect as rs
        >>> "| npreg | pregnancies |" in rs.datasets.describe("pima").to_markdown()
        True
        """
        return self._render(Markdown())

    def to_latex(self) -> str:
        """The summary as a fragment of LaTeX that needs no package.

        Examples
        --------
        >>> import rselect as rs
        >>> "npreg & pregnancies" in rs.datasets.describe("pima").to_latex()
        True
        """
        return self._render(Latex())

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return self._render(Text())

    def _render(self, style: Text | Html | Markdown | Latex) -> str:
        parts = []
        for block in self.blocks:
            if isinstance(block, Table):
                parts.append(style.table(block))
            else:
                parts.append(style.facts(block) if isinstance(block, Facts) else style.note(block))
        return style.document(self.title, parts)
