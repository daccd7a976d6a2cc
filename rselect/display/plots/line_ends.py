"""Names at the right ends of lines, moved apart just enough not to overlap."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Annotation
from scipy.optimize import isotonic_regression

from rselect.display.plots.style import LITERAL, short
from rselect.types import Floats

FONT_SIZE = 8.5
LINE_SPACING = 1.3


def spread(wanted: Floats, gap: float) -> Floats:
    """The places in [0, 1] nearest to those wanted, by least squares, at least ``gap`` apart."""
    order = np.argsort(wanted, kind="stable")
    stack = gap * np.arange(len(wanted))
    bottoms = isotonic_regression(wanted[order] - stack).x
    places = np.empty(len(wanted))
    places[order] = np.clip(bottoms, gap / 2, 1 - gap / 2 - stack[-1]) + stack
    return places


class EndLabel(Annotation):
    """Finds its place when it is drawn, so that resizing and zooming keep the names apart."""

    #: Every labelled line's last point, and which of them is this label's.
    ends: Floats
    number: int

    def update_positions(self, renderer: Any) -> None:
        """Called by matplotlib before it draws or measures the label."""
        ax = self.axes
        assert isinstance(ax, Axes)
        pixels = renderer.points_to_pixels(1)
        height = ax.bbox.height / pixels
        gap = min(FONT_SIZE * LINE_SPACING / height, 1 / len(self.ends))
        wanted = (ax.transData - ax.transAxes).transform(self.ends)[:, 1]
        self.set_fontsize(gap * height / LINE_SPACING)
        self.set_position((1 + 10 * pixels / ax.bbox.width, spread(wanted, gap)[self.number]))
        super().update_positions(renderer)


def label_line_ends(ax: Axes, ends: Floats, names: Sequence[str], colours: Sequence[str]) -> None:
    """Write each name to the right of the axes, joined to its line's last point."""
    for number, (name, colour) in enumerate(zip(names, colours, strict=True)):
        leader = {"arrowstyle": "-", "color": colour, "linewidth": 0.6, "relpos": (0, 0.5)}
        label = EndLabel(
            short(name, 38),
            tuple(ends[number]),
            (1, 0.5),
            textcoords="axes fraction",
            arrowprops={**leader, "shrinkA": 1, "shrinkB": 0, "patchA": None},
            verticalalignment="center",
            clip_on=False,
            **LITERAL,
        )
        label.ends, label.number = ends, number
        ax.add_artist(label)
