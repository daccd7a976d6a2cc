"""What must hold for several procedures' errors to be comparable: one response, the same rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from rselect.design.design import Design
from rselect.design.schema import Rows
from rselect.errors import RselectError, listing
from rselect.formula.evaluator import Evaluator
from rselect.formula.schema import FormulaSchema
from rselect.formula.tables import read_table
from rselect.procedures.running import blaming, complete_rows, has_rows_of
from rselect.results.fit import Fit
from rselect.results.metrics import METRICS, find_metric
from rselect.results.path import Path
from rselect.results.prediction import is_known, read_truth
from rselect.types import Floats, Ints


def truth_of(fit: Fit | Path, data: Any) -> tuple[Floats, Floats]:
    """The response as the fit reads it from each row of ``data``, and each row's trials."""
    design, y = fit.design, None
    if isinstance(design.schema, FormulaSchema) and design.schema.text is None:
        columns = nw.from_native(data, eager_only=True)
        if design.response not in columns.columns:
            raise RselectError("Its y is not a column of the data. Fit with a formula.")
        y = columns[design.response].to_native()
    return read_truth(design, data, y)


def link_of(fit: Fit, data: Any) -> Floats:
    """The linear predictor for each row of ``data``; NaN where an input is missing."""
    return fit.predict(data, "link").to_numpy()


def require_untransformed(fit: Fit, data: Any) -> None:
    """Raise if the procedure changed a column before fitting, as the fit cannot on new rows.

    Changing a minority of values, as filling gaps or trimming outliers does, is allowed.
    """
    if not has_rows_of(fit, data):
        return
    rows = complete_rows(fit, data)
    pairs = {
        "the response": (fit.design.y, truth_of(fit, data)[0][rows]),
        "a predictor": (fit.training_link, link_of(fit, data)[rows]),
    }
    for what, (fitted, raw) in pairs.items():
        differs = np.abs(fitted - raw) > 1e-6 * np.abs(fitted).max()
        if differs.reshape(len(differs), -1).any(axis=1).mean() > 0.5:
            raise RselectError(
                f"It changed {what} before fitting, so its model does not apply to the rows that "
                "are held out. Write the transformation in the formula, or apply it beforehand."
            )


def common_truth(fits: Mapping[Any, Fit], data: Any) -> tuple[Floats, Floats]:
    """``truth_of``, which must be the same for every fit. Any that counts trials gives them."""
    truths = {}
    for name, fit in fits.items():
        with blaming(f"Procedure {name!r}"):
            truths[name] = truth_of(fit, data)
    first = next(iter(fits))
    y = truths[first][0]
    for name, (other, _) in truths.items():
        if other.shape != y.shape or (np.abs(other - y) > 1e-12 * np.abs(y)).any():
            one, two = (fits[key].design for key in (first, name))
            raise RselectError(
                f"Procedure {first!r} predicts {one.response} ({one.family.name}) but {name!r} "
                f"predicts {two.response} ({two.family.name}). Errors on different scales cannot "
                "be compared: give every procedure the same response."
            )
    counting = (name for name, fit in fits.items() if fit.design.trials is not None)
    return truths[next(counting, first)]


def common_metric(fits: Mapping[Any, Fit], metric: str | None) -> str:
    """The metric's name, if it means the same for every fit."""
    families = {fit.design.family.name: fit.design.family for fit in fits.values()}
    if metric is None:
        metric = "mse" if "gaussian" in families or len(families) > 1 else "deviance"
    for family in families.values():
        find_metric(metric, family)
    if METRICS[metric] is METRICS["deviance"] and len(families) > 1:
        raise RselectError(
            f"The deviances of different families ({listing(list(families))}) cannot be "
            "compared. Use metric='mse' or 'mae'."
        )
    return metric


def common_rows(fits: Mapping[Any, Fit], data: Any, y: Floats, trials: Floats) -> Design:
    """The rows that every procedure could use, as a Design that folds can be drawn for."""
    kept = np.flatnonzero(is_known(y))
    for fit in fits.values():
        kept = np.intersect1d(kept, complete_rows(fit, data), assume_unique=True)
    if len(kept) == 0:
        raise RselectError("No row is complete for every procedure.")
    design = next(iter(fits.values())).design.without_matrix()
    rows = Rows(len(y), getattr(data, "index", None), kept)
    return replace(design, y=y[kept], weights=trials[kept], offset=None, trials=None, rows=rows)


def factor_codes(fits: Mapping[Any, Fit], data: Any) -> list[Ints]:
    """Each row's level of every factor that any of the formulas has."""
    codes = {}
    for fit in fits.values():
        schema = fit.design.schema
        assert isinstance(schema, FormulaSchema)
        evaluator = Evaluator(read_table(data), dict(schema.state), schema.context, training=False)
        for part in (part for parts in schema.coded.values() for part in parts):
            if part.coding != "numbers" and part.node not in codes:
                try:
                    values = evaluator.variable(part.node).data
                except RselectError:
                    continue  # the procedure made this column itself
                codes[part.node] = np.unique(values, return_inverse=True)[1]
    return list(codes.values())


def without_new_levels(train: Ints, test: Ints, factors: list[Ints]) -> tuple[Ints, Ints]:
    """A fold whose test rows have only levels that its training rows have.

    The others go unscored. If a factor would be left with one level, they are trained on.
    """
    for codes in factors:
        seen = np.unique(codes[train])
        is_new = ~np.isin(codes[test], seen)
        if len(seen) == 1:
            train = np.union1d(train, test[is_new])
        test = test[~is_new]
    return train, test
