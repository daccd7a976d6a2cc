"""The R script that gives a result's numbers.

A script reads the data into ``d`` and its formula into ``f``. For a Fit or a Path it leaves the
coefficients in ``b``; for a cross-validation it leaves the means and errors in ``scores``.
"""

from typing import Any

from rselect.display.r_code import classical, glmnet, sequences
from rselect.display.r_code.data import read_data
from rselect.errors import RselectError
from rselect.results.cross_validation import CrossValidation
from rselect.results.fit import Fit
from rselect.results.shrunken import ShrunkenFit

PENALIZED = ("lasso", "ridge", "elastic_net")


def r_code(result: Any, file: str = "data.csv") -> str:
    """The script, as ``ModelResult.r_code`` describes."""
    if not isinstance(file, str):
        raise RselectError(f"file must be the name of a CSV file, as text, not {file!r}.")
    model = result.path if isinstance(result, CrossValidation) else result
    call = model.call if isinstance(model, Fit) else model.candidates.call
    writer = glmnet if call.name in PENALIZED else sequences
    if isinstance(result, CrossValidation):
        body = [*writer.cross_validation(result), "print(scores)"]
    elif isinstance(result, ShrunkenFit):
        body = [*writer.fit(result), "print(b)"]
    elif isinstance(result, Fit):
        body = classical.fit(result)
    else:
        body = [*writer.path(result), "print(b)"]
    return "\n".join([*read_data(model.design, file), "", *body]) + "\n"
