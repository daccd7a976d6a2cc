"""Choose and shrink regression models: R's numbers from R's formulas, solved exactly."""

from rselect import datasets
from rselect.errors import RselectError, RselectWarning
from rselect.formula import model_matrix
from rselect.methods.components import pcr, pls
from rselect.methods.lars import lars

__version__ = "0.1.0"

__all__ = [
    "RselectError",
    "RselectWarning",
    "datasets",
    "lars",
    "model_matrix",
    "pcr",
    "pls",
]
