"""The one table of scores for predictions, used on test data and in cross-validation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rselect.errors import RselectError
from rselect.families import Family
from rselect.options import choice
from rselect.types import Floats

#: Losses are summed over blocks of about this many predictions, which stay in the cache.
BLOCK = 1 << 15


@dataclass(eq=False)
class Predictions:
    """Several models' predictions of the same rows."""

    family: Family
    #: Shape (rows, 1), to broadcast against ``link``; multinomial adds an axis of classes.
    y: Floats
    #: Shape (rows, models).
    link: Floats
    weights: Floats
    threshold: float = 0.5
    #: How near to 0 or 1 a probability may come in the deviance.
    clip: float = 0.0

    @cached_property
    def mean(self) -> Floats:
        """The predicted response."""
        return self.family.mean(self.link)

    def blocks(self) -> Iterator["Predictions"]:
        """The same, some rows at a time."""
        if self.link.size <= BLOCK:
            yield self
            return
        step = max(BLOCK // self.link[0].size, 1)
        for start in range(0, len(self.link), step):
            rows = slice(start, start + step)
            yield replace(self, y=self.y[rows], link=self.link[rows], weights=self.weights[rows])

    @cached_property
    def called_event(self) -> Floats:
        """1 where the event is predicted, else 0."""
        return (self.mean > self.threshold).astype(float)

    def over_classes(self, values: Floats) -> Floats:
        """A multinomial's values summed over its classes."""
        return values.sum(axis=2) if values.ndim == 3 else values


def _deviance(p: Predictions) -> Floats:
    if p.clip and p.family.name == "multinomial":
        return -2 * np.log(np.clip((p.y * p.mean).sum(axis=2), p.clip, 1 - p.clip))
    if p.clip and p.family.name == "binomial":
        limit = np.log((1 - p.clip) / p.clip)
        return p.family.unit_deviance(p.y, np.clip(p.link, -limit, limit))
    return p.family.unit_deviance(p.y, p.link)


def _misclassification(p: Predictions) -> Floats:
    if p.link.ndim == 3:
        return (p.link.argmax(axis=2) != p.y.argmax(axis=2)).astype(float)
    return np.abs(p.y - p.called_event)


def _share(weights: Floats, values: Floats) -> Floats:
    total = weights.sum()
    return weights @ values / total if total > 0 else np.full(values.shape[1], np.nan)


def _auc(p: Predictions) -> Floats:
    """The chance that an event outranks a non-event, a tie counting half."""
    events, others = p.weights * p.y[:, 0], p.weights * (1 - p.y[:, 0])
    if not (events.any() and others.any()):
        return np.full(p.link.shape[1], np.nan)
    pairs = np.empty(p.link.shape[1])
    for model, column in enumerate(p.link.T):
        scores = np.ascontiguousarray(column)
        order = scores.argsort()
        ranked, below = scores[order], np.append(0.0, others[order].cumsum())
        starts = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))  # of each tied run
        outranked = (below[starts] + below[np.append(starts[1:], len(order))]) / 2
        pairs[model] = np.add.reduceat(events[order], starts) @ outranked
    return pairs / events.sum() / others.sum()


def confusion_counts(p: Predictions) -> Floats:
    """For one model, the weight of each predicted class (rows) and actual class (columns)."""
    if p.link.ndim == 3:
        called, actual = np.eye(p.link.shape[2])[p.link[:, 0].argmax(axis=1)], p.y[:, 0]
    else:
        called, actual = np.hstack([1 - p.called_event, p.called_event]), np.hstack([1 - p.y, p.y])
    return (called.T * p.weights) @ actual


@dataclass(frozen=True)
class Metric:
    """A row of the table: a loss for each row, or else a score for the rows as a whole."""

    label: str
    families: tuple[str, ...] | None = None
    row_loss: Callable[[Predictions], Floats] | None = None
    whole: Callable[[Predictions], Floats] | None = None

    @property
    def larger_is_better(self) -> bool:
        """Scores of the whole are rates of success."""
        return self.whole is not None

    def score(self, predictions: Predictions) -> Floats:
        """One value a model; NaN if the rows lack a class that it needs."""
        if self.row_loss is not None:
            losses = [some.weights @ self.row_loss(some) for some in predictions.blocks()]
            return np.sum(losses, axis=0) / (predictions.weights.sum() or np.nan)
        assert self.whole is not None
        return self.whole(predictions)


METRICS = {
    "mse": Metric("mean squared error", row_loss=lambda p: p.over_classes((p.y - p.mean) ** 2)),
    "mae": Metric("mean absolute error", row_loss=lambda p: p.over_classes(np.abs(p.y - p.mean))),
    "deviance": Metric("mean deviance", row_loss=_deviance),
    "misclassification": Metric(
        "misclassification rate", ("binomial", "multinomial"), row_loss=_misclassification
    ),
    "auc": Metric("area under the ROC curve", ("binomial",), whole=_auc),
    "sensitivity": Metric(
        "sensitivity", ("binomial",), whole=lambda p: _share(p.weights * p.y[:, 0], p.called_event)
    ),
    "specificity": Metric(
        "specificity",
        ("binomial",),
        whole=lambda p: _share(p.weights * (1 - p.y[:, 0]), 1 - p.called_event),
    ),
}


def metrics_for(family: Family) -> dict[str, Metric]:
    """The metrics that suit a family."""
    return {
        name: metric
        for name, metric in METRICS.items()
        if metric.families is None or family.name in metric.families
    }


def find_metric(name: str | None, family: Family) -> tuple[str, Metric]:
    """A metric and its name; the deviance by default."""
    name = "deviance" if name is None else choice("metric", name, METRICS)
    if name not in metrics_for(family):
        known = ", ".join(map(repr, metrics_for(family)))
        raise RselectError(f"metric {name!r} does not suit the {family.name} family. Use {known}.")
    return name, METRICS[name]
