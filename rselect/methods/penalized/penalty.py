"""The penalty and the grid of lambdas, as the user has asked for them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rselect.design.arrays import as_floats
from rselect.design.design import Design
from rselect.design.schema import Schema
from rselect.errors import RselectError
from rselect.options import choice, flag, number, whole
from rselect.types import Floats, Ints

MOST_LAMBDAS = 100_000

#: When a default grid ends: the lag, the least gain in deviance explained, whether it is relative.
ENDINGS = {
    "gaussian": (1, 1e-5, True),
    "binomial": (1, 1e-5, False),
    "multinomial": (1, 1e-5, False),
    "poisson": (4, 1e-4, True),
}


@dataclass(frozen=True)
class Penalty:
    """Everything about the penalty but lambda. The arrays have a value for each column."""

    l1_ratio: float
    standardize: bool
    lambda_scale: str
    #: Rescaled to sum to p. A column with an infinite factor has bounds of 0 instead.
    factor: Floats
    #: On the data's scale.
    lower: Floats
    upper: Floats
    is_bounded: bool
    #: For the group lasso, each column's term; None if no term has several columns.
    groups: Ints | None

    @classmethod
    def of(cls, schema: Schema, options: Mapping[str, Any], l1_ratio: Any) -> "Penalty":
        """Check the options of ``elastic_net``."""
        factor = _by_column(schema, options["penalty_factor"], "penalty_factor", 1.0)
        lower = _by_column(schema, options["lower"], "lower", -np.inf)
        upper = _by_column(schema, options["upper"], "upper", np.inf)
        is_bounded = options["lower"] is not None or options["upper"] is not None
        if is_bounded:
            _require(schema, lower <= 0, "lower must be at most 0, since the path starts at 0")
            _require(schema, upper >= 0, "upper must be at least 0, since the path starts at 0")
        kept = _names(options["keep"])
        for name in kept:
            factor[schema.find_columns(name, "keep")] = 0.0
        if kept or options["penalty_factor"] is not None:
            _require(schema, factor >= 0, "penalty_factor must not be negative")
            excluded = np.isinf(factor)
            lower[excluded], upper[excluded], factor[excluded] = 0.0, 0.0, 1.0
            if not factor[~excluded].any():
                raise RselectError("keep= and penalty_factor= leave no column to penalize.")
            factor *= len(factor) / factor.sum()

        groups = None
        if flag("group_lasso", options["group_lasso"]) and len(schema.terms) < schema.n_columns:
            groups = schema.assign
            first = np.searchsorted(groups, groups)
            grouped = np.bincount(groups)[groups] > 1
            same = (factor == factor[first]) & (lower == lower[first])
            _require(schema, same, "With group_lasso, a term's columns share one penalty")
            unbounded = ~grouped | (lower == upper) | (np.isinf(lower) & np.isinf(upper))
            _require(schema, unbounded, "With group_lasso, a term of several columns has no bounds")
        return cls(
            number("l1_ratio", l1_ratio, 0, 1),
            flag("standardize", options["standardize"]),
            choice("lambda_scale", options["lambda_scale"], ("glmnet", "rss")),
            factor,
            lower,
            upper,
            is_bounded,
            groups,
        )

    def strengths(self, design: Design, null_deviance: float) -> tuple[float, float]:
        """What lambda |b| and lambda b^2 / 2 are multiplied by, against half the mean deviance.

        The mixing ratio is not included.
        """
        if self.lambda_scale == "rss":
            return 0.5 / design.total_weight, 1 / design.total_weight
        if design.family.name == "gaussian" and null_deviance > 0:
            return 1.0, (design.total_weight / null_deviance) ** 0.5  # glmnet scales y as well
        return 1.0, 1.0

    def objective(self, design: Design) -> str:
        """What is minimised, in symbols."""
        gaussian, a = design.family.name == "gaussian", self.l1_ratio
        loss = "RSS" if gaussian else "deviance"
        absolute, square = "sum |b|", "sum b^2"
        if self.groups is not None:
            absolute = "sum over terms of sqrt(columns) * sd(the term's effect)"
        if self.lambda_scale == "glmnet":
            loss += " / 2n"
            square += " / (2 sd(y))" if gaussian else " / 2"
        mixed = f"({a:g} * {absolute} + {1 - a:g} * {square})"
        penalty = absolute if a == 1 else square if a == 0 else mixed
        notes = ["on standardized columns" if self.standardize else "on the data's scale"]
        if (self.factor != 1).any():
            notes.append("each times its penalty factor")
        if self.is_bounded:
            notes.append("within bounds")
        return f"{loss} + lambda * {penalty}, {', '.join(notes)}"


@dataclass(frozen=True)
class Grid:
    """Either the lambdas themselves, or how to space them from the largest that matters."""

    given: Floats | None
    count: int = 0
    least_ratio: float = 0.0
    #: Where to start, if not at the lambda at which the first column enters.
    largest: float | None = None

    @classmethod
    def of(cls, design: Design, options: Mapping[str, Any]) -> "Grid":
        """Check ``lambdas``, ``n_lambdas`` and ``lambda_min_ratio``."""
        count = whole("n_lambdas", options["n_lambdas"], 1, MOST_LAMBDAS)
        ratio = options["lambda_min_ratio"]
        if ratio is None:
            ratio = 0.01 if design.rows.n_input - design.rows.n_dropped < design.p else 1e-4
        elif number("lambda_min_ratio", ratio, 0, 1) in (0, 1):
            raise RselectError("lambda_min_ratio must lie strictly between 0 and 1.")
        if options["lambdas"] is None:
            return cls(None, count, float(ratio))
        given = np.atleast_1d(as_floats(options["lambdas"], "lambdas"))
        if given.ndim != 1 or not 0 < len(given) <= MOST_LAMBDAS:
            raise RselectError(f"lambdas must be a list of 1 to {MOST_LAMBDAS:,} numbers.")
        bad = given[~((given >= 0) & (given < np.inf))]
        if len(bad):
            raise RselectError(f"lambdas must be finite and not negative, but one is {bad[0]:g}.")
        return cls(-np.sort(-given))

    def lambdas(self, largest: float) -> Floats:
        """The grid, given the lambda at which the first column enters."""
        if self.given is not None:
            return self.given
        largest = largest if self.largest is None else self.largest
        if largest == 0:  # no column is correlated with the response, so every lambda is alike
            return np.zeros(1)
        return largest * self.least_ratio ** (np.arange(self.count) / max(self.count - 1, 1))

    def ending(self, design: Design) -> tuple[int, float, bool] | None:
        """The rule by which the path may end early. A given grid is fitted whole."""
        return ENDINGS[design.family.name] if self.given is None else None


def _names(keep: Any) -> list[Any]:
    if keep is None:
        return []
    return list(keep) if isinstance(keep, Iterable) and not isinstance(keep, str) else [keep]


def _by_column(schema: Schema, given: Any, option: str, default: float) -> Floats:
    """A number, a value for each column or a mapping by name, as a value for each column."""
    values = np.full(schema.n_columns, default)
    if given is None:
        return values
    if isinstance(given, pd.Series) and given.index.inferred_type == "string":
        given = given.drop("(Intercept)", errors="ignore").to_dict()
    if isinstance(given, Mapping):
        positions = {name: j for j, name in enumerate(schema.names)} if len(given) > 10 else {}
        for name, value in given.items():
            columns = positions[name] if name in positions else schema.find_columns(name, option)
            value = as_floats(value, option)
            if value.ndim:
                raise RselectError(f"{option} takes one number for each name, and {name} has more.")
            values[columns] = value
    else:
        array = as_floats(given, option)
        if array.shape not in ((), values.shape):
            raise RselectError(
                f"{option} has shape {array.shape}, but needs one number, one for each of the "
                f"{len(values):,} columns (without the intercept), or a mapping by name."
            )
        values[:] = array
    _require(schema, ~np.isnan(values), f"{option} must not be missing")
    return values


def _require(schema: Schema, holds: Any, rule: str) -> None:
    if not holds.all():
        raise RselectError(f"{rule}; see {schema.names[holds.argmin()]}.")
