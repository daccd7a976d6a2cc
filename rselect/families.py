"""The response distributions: how each reads a response, and its link, deviance and likelihood.

Functions of ``y`` and ``link`` broadcast, so one call scores many candidates. A multinomial
response has its classes along the last axis.
"""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from rselect.design.schema import Response
from rselect.errors import RselectError, listing, warn
from rselect.types import Floats

if TYPE_CHECKING:
    from rselect.design.design import Design

#: Squares of smaller differences could underflow.
SMALLEST_RANGE = 1e-140


class Family(ABC):
    """A response distribution with its canonical link."""

    name: str

    @abstractmethod
    def read(self, response: Response) -> tuple[Floats, Floats | None]:
        """The response as this family's ``y``, and the trials in each row. NaN passes through."""

    @abstractmethod
    def mean(self, link: Floats) -> Floats:
        """The expected response at a linear predictor."""

    @abstractmethod
    def unit_deviance(self, y: Floats, link: Floats) -> Floats:
        """Each row's deviance at weight 1."""

    @abstractmethod
    def null_intercept(self, y: Floats, weights: Floats, offset: Floats | None) -> Any:
        """The best intercept for a model with no columns."""

    def saturated_log_likelihood(self, design: "Design") -> float:
        """The log-likelihood of a model that fits every row exactly."""
        return 0.0

    def log_likelihood(self, design: "Design", deviance: Floats) -> Floats:
        """R's ``logLik`` for models with these deviances."""
        return self.saturated_log_likelihood(design) - deviance / 2

    def classes(self, response: Response) -> tuple[Any, ...] | None:
        """What class predictions are called; None if the response has no classes."""
        return None

    def null_link(self, y: Floats, weights: Floats, offset: Floats | None, intercept: bool) -> Any:
        """The linear predictor of the model with no columns."""
        link = np.zeros(y.shape) if offset is None else offset
        return link + self.null_intercept(y, weights, offset) if intercept else link

    def require_variation(
        self, y: Floats, weights: Floats | None, offset: Floats | None, label: str
    ) -> None:
        """Raise if the response leaves nothing to explain."""
        used = y if weights is None else y[weights > 0]
        if (offset is None or not used.any()) and (used == used[0]).all():
            raise RselectError(
                f"The response {label} is constant over the rows used ({len(used):,}), "
                "so there is nothing to fit."
            )

    def check_counts(self, design: "Design") -> None:
        """Warn if the likelihood is that of counts, and the response does not give whole ones."""
        return

    def _numbers(self, response: Response) -> Floats:
        if response.values.ndim != 1:
            raise RselectError(
                f"The response {response.label} has several columns, but the {self.name} family "
                "takes one. For counts of successes and failures use family='binomial'."
            )
        if response.levels is not None and not set(response.levels) <= {False, True}:
            advice = "binomial" if len(response.levels) <= 2 else "multinomial"
            raise RselectError(
                f"The response {response.label} is not numeric: it has the levels "
                f"{listing(response.levels)}. Classes need a method that takes family={advice!r}."
            )
        return response.values


def _are_whole(counts: Floats) -> bool:
    return bool((np.abs(counts - counts.round()) <= 1e-3).all())


class Gaussian(Family):
    """Least squares."""

    name = "gaussian"

    def require_variation(
        self, y: Floats, weights: Floats | None, offset: Floats | None, label: str
    ) -> None:
        """What is fitted is the response less its offset, and its squares must not underflow."""
        if offset is not None:
            y, label = y - offset, f"{label}, less its offset,"
        used = y if weights is None else y[weights > 0]
        if used.max() - used.min() < SMALLEST_RANGE:
            super().require_variation(y, weights, None, label)
            raise RselectError(
                f"The response {label} varies by less than {SMALLEST_RANGE:g}. Rescale it."
            )

    def read(self, response: Response) -> tuple[Floats, None]:
        """Any numbers."""
        return self._numbers(response), None

    def mean(self, link: Floats) -> Floats:
        """The identity."""
        return link

    def unit_deviance(self, y: Floats, link: Floats) -> Floats:
        """The squared residual."""
        return (y - link) ** 2

    def null_intercept(self, y: Floats, weights: Floats, offset: Floats | None) -> float:
        """The mean."""
        return float(weights @ (y if offset is None else y - offset) / weights.sum())

    def log_likelihood(self, design: "Design", deviance: Floats) -> Floats:
        """At the variance's maximum-likelihood estimate, RSS / n."""
        with np.errstate(divide="ignore"):
            log_variance = np.log(2 * np.pi * deviance / design.n)
        return (design.log_weight_sum - design.n * (log_variance + 1)) / 2


class Binomial(Family):
    """Logistic regression. The second level is the event."""

    name = "binomial"

    def read(self, response: Response) -> tuple[Floats, Floats | None]:
        """Two levels, 0 and 1, proportions, or ``cbind(successes, failures)``."""
        y, label = response.values, response.label
        if y.ndim == 2:
            if y.shape[1] != 2 or (y < 0).any():
                raise RselectError(f"{label} must be two columns of counts, neither negative.")
            trials = y.sum(axis=1)
            return y[:, 0] / np.where(trials == 0, 1.0, trials), trials
        if response.levels is not None and len(response.levels) > 2:
            raise RselectError(
                f"The binomial family needs two classes, but {label} has "
                f"{len(response.levels)}: {listing(response.levels)}. Compare it with one of them "
                "in the formula, or use family='multinomial' in a penalized fit."
            )
        outside = (y < 0) | (y > 1)
        if outside.any():
            raise RselectError(
                f"A binomial response lies between 0 and 1, but {label} has {y[outside][0]:g}. "
                f"If its values are two classes, write factor({label})."
            )
        return y, None

    def classes(self, response: Response) -> tuple[Any, ...]:
        """The two levels, or 0 and 1."""
        return response.levels or (0, 1)

    def mean(self, link: Floats) -> Floats:
        """The logistic function."""
        return special.expit(link)

    def unit_deviance(self, y: Floats, link: Floats) -> Floats:
        """Written on the link's scale, so that it stays exact as probabilities near 0 or 1."""
        saturated = special.xlogy(y, y) + special.xlogy(1 - y, 1 - y)
        loss = np.log1p(np.exp(-np.abs(link))) + np.where(link > 0, 1 - y, -y) * link
        return 2 * (saturated + loss)

    def null_intercept(self, y: Floats, weights: Floats, offset: Floats | None) -> float:
        """The log odds, found by root-finding if there is an offset."""
        share = weights @ y / weights.sum()
        odds = float(special.logit(share))
        if offset is None:
            return odds
        from scipy.optimize import brentq

        def excess(intercept: float) -> float:
            return float(weights @ (special.expit(intercept + offset) - share))

        return float(brentq(excess, odds - offset.max() - 1, odds - offset.min() + 1))

    def saturated_log_likelihood(self, design: "Design") -> float:
        """Weights are trials for a response of proportions, as in R."""
        if design.trials is None and np.isin(design.y, (0, 1)).all():
            return 0.0
        from statsmodels.genmod import families

        used = design.row_weights > 0
        y, weights = design.y[used], design.row_weights[used]
        family = families.Binomial()
        family.n = weights if design.trials is None else design.trials[used]
        return float(family.loglike(y, y, var_weights=weights / family.n))

    def require_variation(
        self, y: Floats, weights: Floats | None, offset: Floats | None, label: str
    ) -> None:
        """An offset does not help a response with only one class."""
        super().require_variation(y, weights, offset, label)
        super().require_variation(1 - y, weights, offset, label)

    def check_counts(self, design: "Design") -> None:
        """Proportions need their trials."""
        if design.trials is not None:
            return
        if not (_are_whole(design.y) or _are_whole(design.y * design.row_weights)):
            warn(
                f"{design.response} holds proportions, but not of whole numbers of trials, so the "
                "standard errors and criteria may mislead. Give each row's trials as weights=."
            )


class Poisson(Family):
    """Log-linear regression for counts."""

    name = "poisson"

    def read(self, response: Response) -> tuple[Floats, None]:
        """Numbers that are not negative."""
        y = self._numbers(response)
        if (y < 0).any():
            raise RselectError(
                f"A Poisson response cannot be negative, but {response.label} has {np.nanmin(y):g}."
            )
        return y, None

    def mean(self, link: Floats) -> Floats:
        """The exponential."""
        with np.errstate(over="ignore"):
            return np.exp(link)

    def unit_deviance(self, y: Floats, link: Floats) -> Floats:
        """2 (y log(y / mean) - y + mean)."""
        return 2 * (special.xlogy(y, y) - y * link - y + self.mean(link))

    def null_intercept(self, y: Floats, weights: Floats, offset: Floats | None) -> float:
        """The logarithm of the overall rate."""
        exposure = np.log(weights.sum()) if offset is None else special.logsumexp(offset, b=weights)
        return float(np.log(weights @ y) - exposure)

    def saturated_log_likelihood(self, design: "Design") -> float:
        """Rows with a count of 0 add nothing to it."""
        from statsmodels.genmod import families

        counted = design.y > 0
        y = design.y[counted]
        return float(families.Poisson().loglike(y, y, var_weights=design.row_weights[counted]))

    def check_counts(self, design: "Design") -> None:
        """Rates need their exposures."""
        if not _are_whole(design.y):
            warn(
                f"{design.response} is not whole counts, so the standard errors and criteria may "
                "mislead. For a rate, model the count, with offset(log(exposure))."
            )


class Multinomial(Family):
    """Several classes, each with its own coefficients, as in glmnet."""

    name = "multinomial"

    #: More classes than this suggest a measurement or an identifier.
    MOST_CLASSES = 100

    def read(self, response: Response) -> tuple[Floats, None]:
        """A 0/1 column for each level."""
        assert response.levels is not None
        codes = response.values[:, None]
        y = (codes == np.arange(len(response.levels))).astype(float)
        return np.where(np.isnan(codes), np.nan, y), None

    def classes(self, response: Response) -> tuple[Any, ...] | None:
        """The levels."""
        return response.levels

    def mean(self, link: Floats) -> Floats:
        """The softmax function."""
        return special.softmax(link, axis=-1)

    def unit_deviance(self, y: Floats, link: Floats) -> Floats:
        """-2 log of the probability given to the true class."""
        return -2 * (y * special.log_softmax(link, axis=-1)).sum(axis=-1)

    def null_intercept(self, y: Floats, weights: Floats, offset: Floats | None) -> Floats:
        """The log frequencies, centred."""
        logs = np.log(weights @ y)
        return logs - logs.mean()

    def require_variation(
        self, y: Floats, weights: Floats | None, offset: Floats | None, label: str
    ) -> None:
        """Every class needs some weight."""
        if offset is not None:
            raise RselectError("A multinomial model takes no offset: it would cancel out.")
        super().require_variation(y, weights, offset, label)
        if weights is not None and not (weights @ y).all():
            raise RselectError(f"A class of {label} has only rows of weight zero. Drop those rows.")


def as_classes(response: Response, levels: tuple[Any, ...] | None = None) -> Response:
    """A multinomial response with levels: numbers name classes too, as glmnet reads them."""
    if response.values.ndim != 1:
        raise RselectError(
            f"A multinomial response is one column of classes, not {response.label}."
        )
    if response.levels is None:
        values, known = response.values, ~np.isnan(response.values)
        numbers = np.unique(values[known]) if levels is None else np.array(levels)
        unseen = np.setdiff1d(values[known], numbers)
        if len(unseen):
            raise RselectError(
                f"{response.label} has classes not seen before: {listing(list(unseen))}."
            )
        names = tuple(int(value) if value == int(value) else float(value) for value in numbers)
        codes = np.where(known, np.searchsorted(numbers, values), np.nan)
        response = Response(response.label, codes, names)
    assert response.levels is not None
    if len(response.levels) > Multinomial.MOST_CLASSES:
        raise RselectError(
            f"{response.label} has {len(response.levels):,} distinct values, but a multinomial "
            f"response may have at most {Multinomial.MOST_CLASSES} classes."
        )
    return response


FAMILIES: dict[str, Family] = {
    family.name: family for family in (Gaussian(), Binomial(), Poisson(), Multinomial())
}
