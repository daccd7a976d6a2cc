"""Choose and shrink regression models: R's numbers from R's formulas, solved exactly."""

from rselect import datasets
from rselect.errors import RselectError, RselectWarning
from rselect.formula import model_matrix
from rselect.methods.components import pcr, pls
from rselect.methods.lars import lars
from rselect.methods.penalized import elastic_net, lasso, ridge
from rselect.methods.regression import glm, lm
from rselect.methods.significant import significant
from rselect.methods.stepwise import stepwise
from rselect.methods.subsets import best_subset, subsets
from rselect.procedures.bias_variance import BiasVariance, bias_variance
from rselect.procedures.compare import compare
from rselect.procedures.comparison import Comparison
from rselect.procedures.stability import Stability, stability
from rselect.results.cross_validation import CrossValidation
from rselect.results.fit import Fit
from rselect.results.path import Path
from rselect.sampling import r_sample

__version__ = "0.1.0"

__all__ = [
    "BiasVariance",
    "Comparison",
    "CrossValidation",
    "Fit",
    "Path",
    "RselectError",
    "RselectWarning",
    "Stability",
    "best_subset",
    "bias_variance",
    "compare",
    "datasets",
    "elastic_net",
    "glm",
    "lars",
    "lasso",
    "lm",
    "model_matrix",
    "pcr",
    "pls",
    "r_sample",
    "ridge",
    "significant",
    "stability",
    "stepwise",
    "subsets",
]
