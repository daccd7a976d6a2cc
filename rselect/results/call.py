"""The record of how a result was asked for, and the lines that open every summary."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rselect.design.design import Design
from rselect.errors import listing


@dataclass(frozen=True)
class Call:
    """A public function with the values of its own options, which it must not share."""

    function: Callable[..., Any]
    options: Mapping[str, Any]

    @property
    def name(self) -> str:
        """The function's name."""
        return self.function.__name__

    def text(self, design: Design) -> str:
        """The call as it might be typed, without the options left at their defaults."""
        defaults = getattr(self.function, "__wrapped__", self.function).__kwdefaults__ or {}
        given = {"family": design.family.name, **self.options}
        words = [_shorten(repr(design.schema.formula()))]
        for name, value in given.items():
            default = defaults.get(name, "gaussian" if name == "family" else None)
            if name == "family" and self.name == "glm":
                default = None
            if _brief(value) != _brief(default):
                words.append(f"{name}={_brief(value)}")
        return f"{self.name}({', '.join(words)})"


def _shorten(text: str, most: int = 400) -> str:
    return text if len(text) <= most else f"{text[: most - 40]} ... {text[-35:]}"


def _brief(value: object) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{listing([_brief(item) for item in value], 4)}]"
    if isinstance(value, Mapping):
        return "{" + listing([f"{key!r}: {_brief(item)}" for key, item in value.items()], 4) + "}"
    if isinstance(value, float | np.number):
        return f"{value:.6g}"
    return repr(value)


def opening_facts(design: Design, call: Call) -> list[tuple[str, str]]:
    """The call, the rows used and dropped, and the event level."""
    rows = design.rows
    used = f"{design.n:,} used"
    if rows.n_dropped:
        worst_first = sorted(rows.missing.items(), key=lambda cause: -cause[1])
        causes = listing([f"{name} ({count:,})" for name, count in worst_first])
        used += f", {rows.n_dropped:,} dropped for missing values in {causes}"
    weightless = rows.n_input - rows.n_dropped - design.n
    if weightless:
        used += f", {weightless:,} of weight zero"
    facts = [("Call", call.text(design)), ("Rows", used)]
    if design.levels is None:
        return facts
    if design.trials is not None:
        return [*facts, ("Event", f"the first column of {design.response}")]
    if design.family.name == "binomial":
        return [*facts, ("Event", f"{design.response} = {design.levels[1]}")]
    return [*facts, ("Classes", listing(design.levels, 10))]
