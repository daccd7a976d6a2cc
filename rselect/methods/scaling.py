"""The centred and scaled columns that LARS, PCR and PLS work on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rselect.design.design import Design
from rselect.design.spread import column_spread
from rselect.memory import require_memory
from rselect.results.coefficients import Coefficients
from rselect.types import Floats, Ints

#: A column that varies by less than this share of its mean differs only by rounding.
CONSTANT = 1e-14

#: A combination of columns that cancels to this share of their length is rounding, as in R's lm.
COLLINEAR = 1e-7


@dataclass(frozen=True)
class Scaling:
    """Where a design's columns and target are measured from, and how long they then are."""

    #: The weighted means of the columns, and their 1/n standard deviations.
    mean: Floats
    deviation: Floats
    #: The means, or zeros if there is no intercept.
    centre: Floats
    target_centre: float
    #: The root of each centred column's weighted sum of squares; 0 if it can explain nothing.
    length: Floats

    @classmethod
    def of(cls, design: Design, standardized: NDArray[np.float32] | None = None) -> "Scaling":
        """Measure a design. For wide data, ``standardized`` is filled as by ``column_spread``."""
        if is_tall(design):
            moments = design.moments
            mean, target_mean = moments.mean[:-1], moments.mean[-1]
            deviation = np.sqrt(moments.scatter.diagonal()[:-1] / moments.total)
        else:
            mean, deviation, _ = column_spread(design.x, design.weights, standardized)
            target_mean = column_spread(design.target[:, None], design.weights)[0][0]
        root = np.sqrt(design.total_weight)
        if not design.intercept:
            return cls(mean, deviation, np.zeros(design.p), 0.0, root * np.hypot(mean, deviation))
        length = root * deviation * (deviation > CONSTANT * np.abs(mean))
        return cls(mean, deviation, mean, float(target_mean), length)

    def columns(self, design: Design, some: Ints, scale: Floats) -> Floats:
        """A new array of some columns over their ``scale``, on the rows of non-zero weight."""
        require_memory(2 * design.x.shape[0] * len(some), "A scaled copy of the columns")
        x = design.dense(some)
        if design.n < len(x):
            x = x[design.row_weights > 0]
        x -= self.centre[some]
        x /= scale[some]
        if design.weights is not None:
            x *= root_weights(design)[:, None]
        return x

    def target(self, design: Design) -> Floats:
        """The target that goes with ``columns``."""
        return (design.target[design.row_weights > 0] - self.target_centre) * root_weights(design)

    def coefficients(self, columns: Ints, slopes: Floats) -> Coefficients:
        """Slopes on the data's scale, joined by their intercepts."""
        return Coefficients(columns, slopes, self.target_centre - slopes @ self.centre[columns])


def is_tall(design: Design) -> bool:
    """Whether cross-products are smaller than the rows, and so should stand in for them."""
    return design.n > design.p + 1


def root_weights(design: Design) -> Floats:
    """The square roots of the non-zero weights."""
    return np.sqrt(design.row_weights[design.row_weights > 0])
