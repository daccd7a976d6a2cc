"""Choose and shrink regression models: R's numbers from R's formulas, solved exactly."""

from rselect import datasets
from rselect.errors import RselectError, RselectWarning
from rselect.formula import model_matrix

__version__ = "0.1.0"

__all__ = [
    "RselectError",
    "RselectWarning",
    "datasets",
    "model_matrix",
]
