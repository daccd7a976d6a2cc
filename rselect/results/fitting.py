"""Making the unpenalized Fit that suits a design's family."""

from rselect.design.design import Design
from rselect.results.call import Call
from rselect.results.generalized import GeneralizedFit
from rselect.results.linear import LinearFit
from rselect.results.unpenalized import UnpenalizedFit
from rselect.types import Ints


def fit_columns(design: Design, call: Call, columns: Ints) -> UnpenalizedFit:
    """The unpenalized fit on these columns."""
    kind = LinearFit if design.family.name == "gaussian" else GeneralizedFit
    return kind(design, call, columns)
