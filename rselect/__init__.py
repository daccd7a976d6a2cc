"""Choose and shrink regression models: R's numbers from R's formulas, solved exactly."""

from rselect import datasets
from rselect.errors import RselectError, RselectWarning
from rselect.formula import model_matrix
from rselect.methods.components import pcr, pls
from rselect.methods.lars import lars
from rselect.procedures.bias_variance import BiasVariance, bias_variance
from rselect.procedures.compare import compare
from rselect.procedures.comparison import Comparison
from rselect.procedures.stability import Stability, stability

__version__ = "0.1.0"

__all__ = [
    "BiasVariance",
    "Comparison",
    "RselectError",
    "RselectWarning",
    "Stability",
    "bias_variance",
    "compare",
    "datasets",
    "lars",
    "model_matrix",
    "pcr",
    "pls",
    "stability",
]
