"""What a search moves, whole terms or single columns, and the rules for moving them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from rselect.design.schema import Schema
from rselect.options import choice
from rselect.types import Bools, Ints


def names_in(keep: Any) -> tuple[Any, ...]:
    """The option ``keep=`` as a tuple; a lone name is one item."""
    if keep is None:
        return ()
    return tuple(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else (keep,)


class Units:
    """Runs of adjacent columns. A model is a mask over them, and a margin precedes its term."""

    def __init__(self, schema: Schema, unit: str = "terms", keep: Sequence[Any] = ()) -> None:
        self.schema, self.by_term = schema, choice("unit", unit, ("terms", "columns")) == "terms"
        #: Each column's unit.
        self.of_column = schema.assign if self.by_term else np.arange(schema.n_columns)
        self.widths = np.bincount(self.of_column)
        #: Each unit's first column, then the number of columns.
        self.edges = np.concatenate([[0], self.widths.cumsum()])
        self.margins: Mapping[int, tuple[int, ...]] = schema.margins if self.by_term else {}
        pairs = [(term, margin) for term, margins in self.margins.items() for margin in margins]
        #: Pairs in which the first cannot be in a model without the second.
        self.needers, self.needed = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        kept = [self.of_column[j] for name in keep for j in schema.find_columns(name, "keep")]
        #: The units that are in every model.
        self.kept = self.with_margins(kept)

    def __len__(self) -> int:
        return len(self.widths)

    @property
    def labels(self) -> Sequence[str]:
        """Each unit's name."""
        return self.schema.terms if self.by_term else self.schema.names

    def with_margins(self, units: int | Sequence[int] | Ints | Bools) -> Bools:
        """The smallest model that holds these units."""
        model = np.zeros(len(self), dtype=bool)
        model[units] = True
        model[self.needed[model[self.needers]]] = True
        return model

    def with_needers(self, unit: int) -> Bools:
        """A unit, and all that cannot be in a model without it."""
        units = np.zeros(len(self), dtype=bool)
        units[unit] = units[self.needers[self.needed == unit]] = True
        return units

    def columns(self, model: Bools) -> Ints:
        """A model's columns."""
        return model[self.of_column].nonzero()[0]

    def span(self, unit: int) -> Ints:
        """One unit's columns."""
        return np.arange(self.edges[unit], self.edges[unit + 1])

    def removable(self, model: Bools) -> Ints:
        """The units that may leave: neither kept, nor a margin of another in the model."""
        free = model & ~self.kept
        if self.margins:
            free[self.needed[model[self.needers]]] = False
        return free.nonzero()[0]

    def addable(self, model: Bools) -> Ints:
        """The units that may enter: those whose margins are all in."""
        free = ~model
        if self.margins:
            free[self.needers[~model[self.needed]]] = False
        return free.nonzero()[0]

    def on(self, schema: Schema) -> "Units":
        """The same units, and the same ones kept, in another coding of the terms."""
        if schema is self.schema:
            return self
        units = Units(schema)
        units.kept = self.kept
        return units
