"""stability: how often a procedure chooses each term when the rows are resampled."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rselect.display.summary import Facts, Summary, Table
from rselect.errors import RselectError, warn
from rselect.options import choice, number, public, whole
from rselect.procedures import running
from rselect.procedures.running import Procedure, blaming, take
from rselect.results.fit import Fit
from rselect.results.result import Result
from rselect.sampling import RGenerator
from rselect.types import Ints

MOST_PRINTED = 25


@dataclass(eq=False, repr=False)
class Stability(Result):
    """The outcome of ``stability``.

    Attributes
    ----------
    fit : Fit
        The procedure's model on all of the data.
    choices : list of tuple
        The terms chosen in each resample.

    Examples
    --------
    >>> import rselect as rs
    >>> result = rs.stability(lambda d: rs.lm("mpg ~ wt", d), rs.datasets.load("mtcars"))
    >>> result.models.to_dict()
    {'wt': 1.0}
    """

    fit: Fit
    choices: list[tuple[str, ...]]
    description: str

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per term, the most often chosen first.

        ``se`` is the error in ``frequency`` that more resamples would remove; ``selected`` says
        whether the model on all of the data has the term.
        """
        counts = dict.fromkeys(self.fit.design.schema.terms, 0)
        counts |= Counter(term for terms in self.choices for term in terms)
        frequency = pd.Series(counts, dtype=float) / len(self.choices)
        columns = {
            "frequency": frequency,
            "se": np.sqrt(frequency * (1 - frequency) / len(self.choices)),
            "selected": frequency.index.isin(self.fit.terms),
        }
        table = pd.DataFrame(columns).rename_axis("term")
        return table.sort_values("frequency", ascending=False, kind="stable")

    @property
    def models(self) -> pd.Series:
        """How often each whole set of terms was chosen, the commonest first."""
        labels = pd.Series([" + ".join(terms) or "1" for terms in self.choices], name="model")
        return labels.value_counts(normalize=True).rename("frequency")

    def summary(self) -> Summary:
        """The resamples, and the terms and models that were chosen most often.

        Examples
        --------
        >>> import rselect as rs
        >>> result = rs.stability(lambda d: rs.lm("mpg ~ wt", d), rs.datasets.load("mtcars"))
        >>> "100 subsamples" in str(result.summary())
        True
        """
        sizes, models = [len(terms) for terms in self.choices], self.models
        facts = [
            ("Resamples", self.description),
            ("Terms chosen", f"{np.mean(sizes):.1f} on average, from {min(sizes)} to {max(sizes)}"),
            ("Distinct models", f"{len(models):,}"),
        ]
        terms = self.table.head(MOST_PRINTED)
        terms = terms.assign(selected=np.where(terms["selected"], "yes", ""))
        shortened = f"{len(terms)} of {len(self.table):,} terms (all are in table)"
        caption = shortened if len(terms) < len(self.table) else ""
        headings = {
            "frequency": "Frequency",
            "se": "SE",
            "selected": "On all rows",
            "model": "Model",
        }
        decimals = {"frequency": 3, "se": 3}
        commonest = models.head(3).reset_index()[["frequency", "model"]]
        blocks = (
            Facts(facts),
            Table(terms, caption, headings, decimals=decimals),
            Table(commonest, "The commonest models", headings, show_index=False, decimals=decimals),
        )
        return Summary("Stability of selection", blocks)

    def __repr__(self) -> str:
        usual = int((self.table["frequency"] > 0.5).sum())
        return (
            f"<Stability: {usual:,} of {len(self.table):,} terms chosen in most of "
            f"{len(self.choices):,} resamples>"
        )


@public
def stability(
    procedure: Procedure,
    data: Any,
    *,
    resamples: int = 100,
    method: str = "subsample",
    fraction: float | None = None,
    seed: int = 1,
    n_jobs: int | None = None,
) -> Stability:
    """Run a procedure on resamples of the rows, and count how often it chooses each term.

    Parameters
    ----------
    procedure : function
        From a data frame to a Fit.
    data : data frame
    resamples : int
    method : {"subsample", "bootstrap"}
        Draw rows without or with replacement. A bootstrap sample repeats rows, which makes
        tests, criteria and cross-validation all choose larger models.
    fraction : float, optional
        A resample's share of the complete rows: by default half, or all for the bootstrap.
    seed : int
        The resamples are R's ``set.seed(seed); replicate(resamples, sample(n, size, replace))``.
    n_jobs : int, optional
        Processes to use, as in joblib. The result does not depend on it.

    Returns
    -------
    Stability

    Examples
    --------
    >>> import rselect as rs
    >>> housing = rs.datasets.load("housing")
    >>> result = rs.stability(lambda d: rs.lasso("price ~ .", d).at(lam=1), housing, resamples=20)
    >>> print(result.table.loc["lstat", "frequency"])
    1.0
    """
    procedure, data = running.checked_procedure(procedure), running.checked_frame(data, "data")
    resamples = whole("resamples", resamples, 2, running.MOST_RUNS)
    replace = choice("method", method, ("subsample", "bootstrap")) == "bootstrap"
    if fraction is None:
        fraction = 1.0 if replace else 0.5
    fraction, generator = number("fraction", fraction, 0, 1), RGenerator(seed)
    with blaming("The procedure"):
        fit = running.run(procedure, take(data))
    rows = running.complete_rows(fit, data)
    size = int(fraction * len(rows) + 1e-9)
    if size < 2 or (size == len(rows) and not replace):
        raise RselectError(
            f"fraction={fraction:g} gives resamples of {size:,} of the {len(rows):,} rows. They "
            "need at least two rows, and a subsample must leave some out."
        )
    draws = (rows[generator.sample(len(rows), size, replace)] for _ in range(resamples))
    tasks = ((procedure, data, drawn) for drawn in draws)
    outcomes = list(running.run_all(_choose, tasks, resamples, n_jobs, "resample"))
    choices = [outcome for outcome in outcomes if isinstance(outcome, tuple)]
    kind = "bootstrap samples" if replace else "subsamples"
    description = f"{len(choices):,} {kind} of {size:,} rows from {len(rows):,}, seed {seed}"
    if failures := [outcome for outcome in outcomes if isinstance(outcome, str)]:
        fault = f"The procedure failed on {len(failures):,} of {resamples:,} resamples"
        if len(choices) < 2:
            raise RselectError(f"{fault}. The first error: {failures[0]}")
        warn(f"{fault}, which are left out. The first error: {failures[0]}")
        description += f"; it failed on {len(failures):,} more"
    return Stability(fit, choices, description)


def _choose(procedure: Procedure, data: Any, rows: Ints) -> tuple[str, ...] | str:
    """The terms chosen on these rows, or why they cannot be fitted: a class may be absent."""
    try:
        fit = running.run(procedure, take(data, rows))
        running.require_given_rows(fit, len(rows), data)
    except RselectError as error:
        return str(error)
    return tuple(fit.terms)
