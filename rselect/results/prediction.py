"""Predicting and scoring new data, for one model or for many at once."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd
from narwhals.dependencies import is_dask_dataframe

from rselect.design.arrays import ArraySchema, per_row
from rselect.design.design import Design
from rselect.design.schema import NewRows
from rselect.errors import RselectError
from rselect.families import as_classes
from rselect.options import choice, number
from rselect.results.coefficients import Coefficients
from rselect.results.metrics import Predictions, metrics_for
from rselect.types import Bools, Floats, Ints

P = ParamSpec("P")
R = TypeVar("R")


class NothingToScore(RselectError):
    """No row of the test data is complete."""


def by_partition(method: Callable[P, R]) -> Callable[P, R]:
    """Let ``predict`` or ``evaluate`` take a Dask DataFrame as its new data."""

    @functools.wraps(method)
    def dispatch(*args: P.args, **kwargs: P.kwargs) -> R:
        if not is_dask_dataframe(args[1] if len(args) > 1 else kwargs.get("new")):
            return method(*args, **kwargs)
        from rselect.dask import applying

        return getattr(applying, method.__name__)(*args, **kwargs)

    return dispatch


def new_rows(design: Design, columns: Ints, new: Any, offset: Any) -> NewRows:
    """New data as numbers, with the formula's offsets and the given one added together."""
    rows = design.schema.encode(new, columns)
    if design.schema.needs_offset != (offset is not None):
        raise RselectError(
            "This model was fitted with offset=, so pass offset= for the new rows too."
            if offset is None
            else "This model was fitted without offset=, so it cannot take one for new rows."
        )
    given = per_row(offset, "offset", rows.x.shape[0])
    if given is None:
        return rows
    return replace(rows, offset=given if rows.offset is None else rows.offset + given)


def new_link(
    design: Design, coefficients: Coefficients, new: Any, offset: Any
) -> tuple[Floats, pd.Index]:
    """The linear predictors on new data, a column per model, and the rows' labels."""
    if isinstance(design.schema, ArraySchema):  # so new data has every column, ready to use
        coefficients = coefficients.widened(design.p)
    rows = new_rows(design, coefficients.columns, new, offset)
    return coefficients.link(rows.x, rows.offset), rows.index


def on_scale(design: Design, link: Floats, kind: str, threshold: float) -> np.ndarray:
    """Linear predictors as the ``kind`` of prediction that was asked for."""
    if choice("kind", kind, ("response", "link", "class")) == "link":
        return link
    if kind == "response":
        return design.family.mean(link)
    if design.levels is None:
        raise RselectError(f"kind='class' needs classes, but the family is {design.family.name}.")
    if design.family.name == "multinomial":
        codes, missing = link.argmax(axis=-1), np.isnan(link[..., 0])
    else:
        called = design.family.mean(link) > number("threshold", threshold, 0, 1)
        codes, missing = called.astype(int), np.isnan(link)
    classes = pd.Index(design.levels).to_numpy()[codes]
    return np.where(missing, np.nan, classes.astype(object)) if missing.any() else classes


def read_truth(design: Design, new: Any, y: Any) -> tuple[Floats, Floats]:
    """The response on new data as the family reads it, and each row's trials (or 1)."""
    response = design.schema.encode_response(new, y)
    if design.family.name == "multinomial":
        response = as_classes(response, design.levels)
    truth, trials = design.family.read(response)
    return truth, np.ones(len(truth)) if trials is None else trials


def test_predictions(
    design: Design, coefficients: Coefficients, new: Any, y: Any, offset: Any, threshold: float
) -> Predictions:
    """Predictions beside the truth, on the rows of new data where both are known."""
    link = new_link(design, coefficients, new, offset)[0]
    truth, weights = read_truth(design, new, y)
    if len(truth) != len(link):
        raise RselectError(f"The new X has {len(link):,} rows but y has {len(truth):,}.")
    known = is_known(link) & is_known(truth)
    if not known.any():
        raise NothingToScore("The new data has no complete row to score.")
    threshold = number("threshold", threshold, 0, 1)
    if not known.all():
        truth, link, weights = truth[known], link[known], weights[known]
    return Predictions(design.family, truth[:, None], link, weights, threshold)


def is_known(values: Floats) -> Bools:
    """Which rows have no NaN."""
    return np.logical_not(np.isnan(values).any(axis=tuple(range(1, values.ndim))))


def scores(predictions: Predictions) -> pd.DataFrame:
    """Every metric that suits the family: a row per model."""
    metrics = metrics_for(predictions.family)
    values = np.column_stack([metric.score(predictions) for metric in metrics.values()])
    return pd.DataFrame(values, columns=list(metrics), copy=False)
