"""The record of a stepwise search."""

from functools import cached_property

import numpy as np
import pandas as pd

from rselect.display.summary import Block, Facts, Table
from rselect.inference.significance import nested_test
from rselect.methods.search.rules import Loss
from rselect.methods.search.walkers import Walker
from rselect.results.term_tests import extract_aic

MOST_PRINTED = 60


class History:
    """Each model that the search stood on. ``loss`` is None in a search by p-value."""

    def __init__(self, walker: Walker, loss: Loss | None, start: str) -> None:
        self.design, self.loss, self.start = walker.design, loss, start
        self.rows = [("", walker.deviance, walker.rank, walker.loo)]
        #: Why it stopped.
        self.reason = ""

    def add(self, walker: Walker, unit: int) -> None:
        """Note that the walker has just moved this unit."""
        action = f"{'+' if walker.model[unit] else '-'} {walker.units.labels[unit]}"
        self.rows.append((action, walker.deviance, walker.rank, walker.loo))

    @cached_property
    def steps(self) -> pd.DataFrame:
        """The start, then a row for each move, with the test between it and the row before."""
        design, loss = self.design, self.loss
        actions, *numbers = zip(*self.rows, strict=True)
        deviance, rank, loo = map(np.array, numbers)
        before = np.maximum(np.arange(len(rank)) - 1, 0)
        df = np.abs(rank - rank[before])
        larger = np.minimum(deviance, deviance[before]), np.maximum(rank, rank[before])
        penalty = loss.criterion.penalty(design) if loss and loss.criterion.penalty else 2.0
        table = {
            "action": list(actions),
            "df": np.append(np.nan, df[1:]),
            "size": rank - design.intercept,
            "deviance": deviance,
            **({loss.name: loss.value(deviance, rank, loo)} if loss else {}),
            "extract_aic": extract_aic(design, deviance, rank, penalty),
            **nested_test(design, np.abs(deviance - deviance[before]), df, *larger),
        }
        frame = pd.DataFrame(table)
        frame.attrs["stopped"] = self.reason
        return frame

    def blocks(self) -> list[Block]:
        """Its part of the summary."""
        gaussian = self.design.family.name == "gaussian"
        headings = {"action": "Step", "df": "Df", "size": "Size", "extract_aic": "extractAIC"}
        headings |= {"deviance": "RSS" if gaussian else "Deviance"}
        headings |= {"statistic": "F" if gaussian else "LRT", "p_value": "p-value"}
        if self.loss:
            headings[self.loss.name] = self.loss.criterion.label
        return [
            Table(self.steps, "Steps", headings, "p_value", most_rows=MOST_PRINTED),
            Facts([("Started from", self.start), ("Stopped because", self.reason)]),
        ]

    def __getstate__(self) -> dict[str, object]:
        """Without the training matrix."""
        design, loss = self.design.without_matrix(), self.loss
        return {
            **vars(self),
            "design": design,
            "loss": loss and Loss(design, loss.name, loss.sigma2),
        }
