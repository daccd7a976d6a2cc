"""The one cross-validation engine: fit on each training set, score what it holds out, average."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rselect.design.design import Design
from rselect.design.moments import Moments
from rselect.errors import RselectError
from rselect.parallel import thread_map
from rselect.results.candidates import Candidates
from rselect.results.coefficients import Coefficients
from rselect.results.folds import Folds, Round
from rselect.results.metrics import METRICS, Metric, Predictions
from rselect.types import Floats, Ints

#: cv.glmnet keeps probabilities this far from 0 and 1.
CLIP = 1e-5

#: A sum of squares taken from moments has lost too many digits below this share of its terms.
CANCELLATION = 1e-7


@dataclass(frozen=True)
class Scores:
    """A row of scores for each fold (or for each row, when folds are tiny), and its weight."""

    values: Floats
    weights: Floats


def average(scores: list[Scores]) -> tuple[Floats, Floats]:
    """The weighted mean of the scores and its standard error, as in cv.glmnet."""
    values = np.concatenate([score.values for score in scores])
    weights = np.concatenate([score.weights for score in scores])
    scored = (weights > 0) & ~np.isnan(values).all(axis=1)
    if scored.sum() < 2:
        raise RselectError(
            "Fewer than two folds could be scored: this metric needs folds that hold rows of "
            "non-zero weight, and of both classes. Use fewer folds, or stratify=True."
        )
    values, share = values[scored], weights[scored] / weights[scored].sum()
    mean = share @ values
    with np.errstate(invalid="ignore", over="ignore"):
        return mean, np.sqrt(share @ (values - mean) ** 2 / (len(share) - 1))


def average_rounds(rounds: Iterable[list[Scores]]) -> tuple[Floats, Floats]:
    """``average`` over repeats. They reuse the same rows, so errors are averaged, not shrunk."""
    means, errors = zip(*map(average, rounds), strict=True)
    return np.mean(means, axis=0), np.sqrt(np.mean(np.square(errors), axis=0))


def score_fold(metric: Metric, made: Predictions, by_row: bool) -> Scores:
    """The score of some held-out rows, together or one by one."""
    if by_row and metric.row_loss is not None:
        return Scores(metric.row_loss(made), made.weights)
    return Scores(metric.score(made)[None, :], np.array([made.weights.sum()]))


@dataclass(frozen=True)
class RowScorer:
    """Scores one fold's models on the rows that it holds out."""

    coefficients: Coefficients
    metric: Metric
    by_row: bool

    def __call__(self, design: Design, rows: Ints) -> Scores:
        """The scores of these rows of a design."""
        rows = rows[design.row_weights[rows] > 0]
        link, weights = self.coefficients.training_link(design, rows), design.row_weights[rows]
        made = Predictions(design.family, design.y[rows, None], link, weights, clip=CLIP)
        return score_fold(self.metric, made, self.by_row)


def cross_validate(candidates: Candidates, folds: Folds, metric: Metric) -> tuple[Floats, Floats]:
    """The mean score and its standard error at each point of the method's grid."""
    return average_rounds(_RoundScorer(candidates, round_, metric).run() for round_ in folds)


class _RoundScorer:
    """One division of the rows, fitted and scored a fold at a time."""

    def __init__(self, candidates: Candidates, round_: Round, metric: Metric) -> None:
        self.candidates, self.round, self.metric = candidates, round_, metric
        self.design = design = candidates.design
        self.by_row = round_.is_tiny and metric.row_loss is not None and not candidates.lars_folds
        self.moments = round_.moments(design) if candidates.uses_moments else None

    def run(self) -> list[Scores]:
        """Every fold's scores, on several threads if there is work enough."""
        design, count = self.design, self.round.count
        work = design.n * design.p * 1000.0
        if self.moments is not None:
            self.moments.parts  # noqa: B018  (one pass over X on all cores, before they divide)
            work = self.candidates.refit_work
        return thread_map(self.score, range(count), work)

    def score(self, fold: int) -> Scores:
        """Run the method without one fold, and score its models on that fold."""
        shared = None if self.moments is None else (self.moments, fold)
        train = self.design.training(self.round.training_rows(fold), shared)
        try:
            coefficients = self.candidates.refit(train)
        except RselectError as error:
            raise RselectError(f"In fold {fold + 1} of the cross-validation: {error}") from error
        scores = self.from_moments(coefficients, fold)
        if scores is None:
            scorer = RowScorer(coefficients, self.metric, self.by_row)
            scores = self.round.score(self.design, fold, scorer)
        if self.candidates.lars_folds:  # cv.lars counts folds equally, whatever their size
            return Scores(scores.values, np.sign(scores.weights))
        return scores

    def from_moments(self, coefficients: Coefficients, fold: int) -> Scores | None:
        """A fold's squared errors without reading its rows, where that is quicker and accurate."""
        squared = self.metric in (METRICS["mse"], METRICS["deviance"])
        if self.moments is None or self.by_row or not squared:
            return None
        held_out = self.moments.parts[fold]
        if self.design.n < self.round.count * len(coefficients.columns):
            return None  # the fold has fewer rows than its moments have
        error = squared_error(coefficients, held_out)
        return None if error is None else Scores(error[None, :], np.array([held_out.total]))


def squared_error(coefficients: Coefficients, moments: Moments) -> Floats | None:
    """Each model's mean squared error on rows known by their moments; None if inaccurate."""
    if moments.total == 0:
        return np.full(len(coefficients), np.nan)
    columns = np.append(coefficients.columns, len(moments.mean) - 1)
    contrast = np.column_stack([-coefficients.slopes, np.ones(len(coefficients))])
    covariance = moments.scatter[np.ix_(columns, columns)] / moments.total
    bias = contrast @ moments.mean[columns] - coefficients.intercepts
    error = np.einsum("ij,ij->i", contrast @ covariance, contrast) + bias**2
    cancelled = error < CANCELLATION * (contrast**2 @ covariance.diagonal())
    return None if cancelled.any() else error
