"""Predicting and scoring a Dask DataFrame, a partition at a time."""

from typing import Any

import dask
import pandas as pd
from dask.dataframe.utils import make_meta

from rselect.dask.reduction import reduce_tree
from rselect.errors import RselectError
from rselect.results import prediction
from rselect.results.metrics import metrics_for


def predict(model: Any, new: Any, kind: str = "response", *args: Any, **options: Any) -> Any:
    """A lazy Series or DataFrame, partitioned as ``new`` is."""
    _refuse_arrays(offset=options.get("offset"))
    shared = (model, kind, args, options)
    meta = _predict(make_meta(new), shared)
    return new.map_partitions(_predict, dask.delayed(shared, traverse=False), meta=meta)


def _predict(part: pd.DataFrame, shared: tuple[Any, str, Any, Any]) -> Any:
    """Dask needs one dtype for all partitions, so classes get one that can hold a missing value."""
    model, kind, args, options = shared
    predicted = model.predict(part, kind, *args, **options)
    if kind != "class":
        return predicted
    return predicted.astype(pd.array(list(model.design.levels)).dtype)


def evaluate(model: Any, new: Any, y: Any = None, **options: Any) -> Any:
    """The scores that are means over rows. A ranking, such as the AUC, is left out."""
    _refuse_arrays(y=y, offset=options.get("offset"))
    coefficients = getattr(model, "candidates", model).coefficients
    shared = (model.design.without_matrix(), coefficients, options.get("threshold", 0.5))
    task, shared = dask.delayed(_sums), dask.delayed(shared, traverse=False)
    found: list[Any] = reduce_tree([task(part, shared) for part in new.to_delayed()], list.__add__)
    if not found:
        raise prediction.NothingToScore("No partition has a complete row to score.")
    sums, weights = map(sum, zip(*found, strict=True))
    scores: Any = sums / weights
    return scores if hasattr(model, "candidates") else scores.iloc[0].rename(None)


def _sums(part: pd.DataFrame, shared: tuple[Any, Any, float]) -> list[tuple[pd.DataFrame, float]]:
    design, coefficients, threshold = shared
    try:
        made = prediction.test_predictions(design, coefficients, part, None, None, threshold)
    except prediction.NothingToScore:
        return []
    metrics = metrics_for(design.family).items()
    sums = {name: made.weights @ m.row_loss(made) for name, m in metrics if m.row_loss}
    return [(pd.DataFrame(sums), made.weights.sum())]


def _refuse_arrays(**given: Any) -> None:
    for name, values in given.items():
        if values is not None:
            raise RselectError(f"{name}= cannot go with a Dask DataFrame. Fit with a formula.")
