"""What the plots share: colours, and text that is never read as mathematics."""

from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes

from rselect.display.blocks import plain
from rselect.errors import RselectError

#: Okabe and Ito's colours, which stay apart under colour blindness, less their faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, RED, GREEN = COLOURS[:3]
GREY, FAINT = "#666666", "#CCCCCC"
DASHES = ("-", "--", "-.", ":")

#: Keywords for any Text that may hold the user's words.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}

#: More points than this go into a vector file as an image.
MOST_VECTORS = 5000


def line_style(number: int) -> dict[str, Any]:
    """A colour and dashes for one of many lines."""
    lap, place = divmod(number, len(COLOURS))
    return {"color": COLOURS[place], "linestyle": DASHES[lap % len(DASHES)]}


def short(name: object, most: int = 28) -> str:
    """A name that leaves room for the plot."""
    text = plain(name)
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def sentence(text: str) -> str:
    """The text with a capital first letter."""
    return text[:1].upper() + text[1:]


def label_axes(ax: Axes, x: str, y: str = "", title: str = "") -> None:
    """Name the axes, and say what the plot leaves out, if anything."""
    ax.set_xlabel(x, **LITERAL)
    ax.set_ylabel(y, **LITERAL)
    if title:
        ax.set_title(title, fontsize="medium", **LITERAL)


def name_rows(ax: Axes, names: Iterable[object]) -> None:
    """Put a name at each of 0, 1, 2, ... down the vertical axis."""
    labels = [short(name) for name in names]
    size = "small" if len(labels) > 15 else "medium"
    ax.set_yticks(range(len(labels)), labels, fontsize=size, **LITERAL)
    ax.set_ylim(max(len(labels), 1) - 0.5, -0.5)


def legend(
    ax: Axes, handles: Sequence[Any] = (), names: Sequence[object] = (), **where: Any
) -> None:
    """A legend of the labelled artists, or of ``handles`` under the user's ``names``."""
    given = (handles, ["name"] * len(names)) if handles else ()
    texts = ax.legend(
        *given, fontsize="small", edgecolor="none", framealpha=0.9, **where
    ).get_texts()
    for text, name in zip(texts, names, strict=False):
        text.set(text=short(name, 44), **LITERAL)  # matplotlib might skip a leading underscore


def refuse_x(x: str | None) -> None:
    """For plots with only one possible horizontal axis."""
    if x is not None:
        raise RselectError("This plot has no choice of horizontal axis, so leave out x=.")
