"""compare: whole procedures side by side, on the same folds or on one test set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rselect.errors import RselectError, warn
from rselect.families import Family
from rselect.options import number, public
from rselect.procedures import running, scoring
from rselect.procedures.comparison import Comparison
from rselect.procedures.running import Procedure, blaming, take
from rselect.results.fit import Fit
from rselect.results.folds import Folds, Round, make_folds
from rselect.results.metrics import METRICS, Metric, Predictions
from rselect.results.prediction import is_known
from rselect.results.resampling import CLIP, Scores, average_rounds, score_fold
from rselect.sampling import RGenerator
from rselect.types import Floats, Ints

#: Resamples of a test set, for the standard error of a score that is not a mean over rows.
BOOTSTRAPS = 200

_UNSCORED = "a level that their training fold lacks, or a missing value that a model needs"


@public
def compare(
    procedures: Mapping[Any, Procedure],
    data: Any,
    *,
    folds: Any = None,
    test: Any = None,
    metric: str | None = None,
    seed: int = 1,
    repeats: int = 1,
    groups: Any = None,
    stratify: bool = False,
    threshold: float = 0.5,
    n_jobs: int | None = None,
) -> Comparison:
    """Estimate each procedure's error on new data, with its selection redone in every fold.

    Parameters
    ----------
    procedures : dict
        Names, and functions from a data frame to a Fit. All must model the same response.
    data : data frame
    folds, seed, repeats, groups, stratify
        As in ``Path.cv``; 10 folds unless ``test`` is given.
    test : data frame, optional
        Fit on all of ``data`` and score on these rows, in place of folds.
    metric : str, optional
        A name from ``evaluate``. By default ``"mse"`` (the MSPE) for a Gaussian response, and
        ``"deviance"`` otherwise. As in ``evaluate``, rows count equally.
    threshold : float
        The probability above which the class is the event.
    n_jobs : int, optional
        Processes to use, as in joblib. The result does not depend on it.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import rselect as rs
    >>> procedures = {
    ...     "all": lambda d: rs.lm("mpg ~ .", d),
    ...     "two": lambda d: rs.lm("mpg ~ wt + hp", d),
    ... }
    >>> rs.compare(procedures, rs.datasets.load("mtcars"), folds=5).best
    'two'
    """
    procedures, data = running.checked_procedures(procedures), running.checked_frame(data, "data")
    threshold = number("threshold", threshold, 0, 1)
    if test is not None:
        test = running.checked_frame(test, "test")
        if folds is not None or repeats != 1 or groups is not None or stratify:
            raise RselectError("Give test=, or folds= and its options, but not both.")
    tasks = [(name, procedure, data) for name, procedure in procedures.items()]
    fitted = running.run_all(_fit_all_rows, tasks, len(tasks), None, "procedure")
    fits = dict(zip(procedures, fitted, strict=True))
    metric = scoring.common_metric(fits, metric)
    y, trials = scoring.common_truth(fits, data if test is None else test)
    families = [fit.design.family for fit in fits.values()]
    scorer = _Scorer(families, METRICS[metric], y, trials, threshold)
    if test is not None:
        return _on_test_set(fits, metric, scorer, test, seed)
    design = scoring.common_rows(fits, data, y, trials)
    plan = make_folds(design, 10 if folds is None else folds, seed, repeats, groups, stratify)
    assert design.rows.kept is not None
    return _on_folds(procedures, fits, metric, scorer, data, design.rows.kept, plan, n_jobs)


def _describe_rows(given: int, used: int, unscored: int = 0) -> str:
    words = f"{used:,} used"
    if used < given:
        words += f", {given - used:,} dropped as incomplete"
    if unscored:
        words += f"; {unscored:,} unscored for {_UNSCORED}"
    return words


def _fit_all_rows(name: Any, procedure: Procedure, data: Any) -> Fit:
    with blaming(f"Procedure {name!r}"):
        fit = running.run(procedure, take(data))
        running.require_named_columns(fit)
        scoring.require_untransformed(fit, data)
    return fit


def _run_fold(
    procedures: Mapping[Any, Procedure], data: Any, fold: int, train: Ints, test: Ints
) -> tuple[Ints, list[Floats], list[int]]:
    """The held-out rows, each procedure's linear predictor on them, and its model's size."""
    links, sizes, held_out = [], [], take(data, test)
    for name, procedure in procedures.items():
        with blaming(f"Procedure {name!r}, in fold {fold + 1}"):
            fit = running.run(procedure, take(data, train))
            running.require_given_rows(fit, len(train), data)
            links.append(scoring.link_of(fit, held_out) if len(test) else np.empty(0))
            sizes.append(fit.size)
    return test, links, sizes


@dataclass(frozen=True)
class _Scorer:
    """One metric against one truth, for procedures that may differ in family."""

    families: list[Family]
    metric: Metric
    y: Floats
    trials: Floats
    threshold: float

    def known(self, rows: Ints, links: list[Floats]) -> tuple[Ints, list[Floats]]:
        """The rows that have a response and every procedure's prediction."""
        known = np.all([is_known(values) for values in (self.y[rows], *links)], axis=0)
        return rows[known], [link[known] for link in links]

    def score(self, rows: Ints, links: list[Floats], by_row: bool, clip: float = 0) -> Scores:
        """A column of scores for each procedure."""
        y, trials, parts = self.y[rows, None], self.trials[rows], []
        for family, link in zip(self.families, links, strict=True):
            made = Predictions(family, y, link[:, None], trials, self.threshold, clip)
            parts.append(score_fold(self.metric, made, by_row))
        return Scores(np.hstack([part.values for part in parts]), parts[0].weights)


def _on_folds(
    procedures: Mapping[Any, Procedure],
    fits: dict[Any, Fit],
    metric: str,
    scorer: _Scorer,
    data: Any,
    kept: Ints,
    plan: Folds,
    n_jobs: int | None,
) -> Comparison:
    """Run every procedure again without each fold of the rows ``kept``, and score it there."""
    factors = scoring.factor_codes(fits, data)

    def split(round_: Round, fold: int) -> tuple[Ints, Ints]:
        train, held_out = kept[round_.training_rows(fold)], kept[round_.test_rows(fold)]
        return scoring.without_new_levels(train, held_out, factors)

    places = [(round_, fold) for round_ in plan for fold in range(round_.count)]
    work = ((procedures, data, fold, *split(round_, fold)) for round_, fold in places)
    outcomes = running.run_all(_run_fold, work, len(places), n_jobs, "fold")
    rounds: list[list[Scores]] = []
    sizes, unscored = [], set()
    for (round_, fold), (rows, links, size) in zip(places, outcomes, strict=True):
        if fold == 0:
            rounds.append([])
        rows, links = scorer.known(rows, links)
        if len(rows):
            rounds[-1].append(scorer.score(rows, links, round_.is_tiny, CLIP))
        sizes.append(size)
        unscored.update(np.setdiff1d(kept[round_.test_rows(fold)], rows).tolist())
    facts = [
        ("Rows", _describe_rows(len(data), len(kept), len(unscored))),
        ("Folds", plan.description),
    ]
    if not all(rounds):
        raise RselectError(f"No held-out row could be scored: all have {_UNSCORED}.")
    if unscored:
        lost = f"{len(unscored):,} of {len(kept):,} rows"
        warn(f"{lost} went unscored for all procedures, for {_UNSCORED}.")
    average_rounds(rounds)  # raises now if too few folds could be scored
    return Comparison(fits, metric, rounds, np.mean(sizes, axis=0), facts)


def _on_test_set(
    fits: dict[Any, Fit], metric: str, scorer: _Scorer, test: Any, seed: int
) -> Comparison:
    """Score the fits row by row; a score of the rows as a whole is bootstrapped."""
    links = []
    for name, fit in fits.items():
        with blaming(f"Procedure {name!r}, on the test set"):
            links.append(scoring.link_of(fit, test))
    rows, links = scorer.known(np.arange(len(test)), links)
    if len(rows) < 2:
        raise RselectError("The test set needs at least two complete rows.")
    scores = [scorer.score(rows, links, by_row=True)]
    if np.isnan(scores[0].values).all():
        raise RselectError(f"The {scorer.metric.label} needs test rows of both classes.")
    facts = [("Test rows", _describe_rows(len(test), len(rows)))]
    bootstrapped = scorer.metric.row_loss is None
    if bootstrapped:
        generator = RGenerator(seed)
        draws = (generator.sample(len(rows), replace=True) for _ in range(BOOTSTRAPS))
        scores += [scorer.score(rows[i], [link[i] for link in links], False) for i in draws]
        facts.append(("SE", f"from {BOOTSTRAPS} bootstrap samples of the test rows"))
    sizes = np.array([fit.size for fit in fits.values()], dtype=float)
    return Comparison(fits, metric, [scores], sizes, facts, bootstrapped)
