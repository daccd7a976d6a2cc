"""From the arguments that every public function shares to a Design."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from narwhals.dependencies import is_dask_dataframe, is_into_dataframe

from rselect.design.arrays import array_frame, require_finite
from rselect.design.design import Design
from rselect.design.schema import Frame
from rselect.errors import RselectError
from rselect.families import FAMILIES, as_classes
from rselect.formula import formula_frame, table_frame
from rselect.formula.coding import Indicators
from rselect.options import choice, flag

UNPENALIZED_FAMILIES = ("gaussian", "binomial", "poisson")

#: BLAS counts rows and columns in 32 bits.
MOST_ROWS = 2**31 - 2


def build_design(
    source: Any,
    data: Any,
    *,
    family: str = "gaussian",
    weights: Any = None,
    offset: Any = None,
    intercept: bool = True,
    context: Mapping[str, Any] | None = None,
    families: Collection[str] = UNPENALIZED_FAMILIES,
    sparse: bool = False,
    indicators: Indicators | None = None,
) -> Design:
    """The Design of ``(formula, data)`` or ``(X, y)``.

    ``families`` are those that the method supports. With ``sparse``, a formula may give a sparse
    matrix; a sparse X stays sparse in any case. ``indicators`` is as in ``formula_frame``.
    """
    choice("family", family, families)
    intercept = flag("intercept", intercept)
    borrowed = None
    if isinstance(data, str) and not isinstance(source, str):
        raise RselectError("Give the formula first and the data second, or X and then y's values.")
    if hasattr(type(source), "r_code"):
        raise RselectError("Give a formula and its data, or X and y, in place of a fitted model.")
    if isinstance(source, str) and not intercept:
        raise RselectError("With a formula, write '- 1' in it in place of intercept=False.")
    if is_dask_dataframe(data if isinstance(source, str) else source):
        from rselect.dask import partitioned_design

        if indicators is not None:
            raise RselectError(
                "With Dask, a search cannot recode a factor when a term before it leaves. Give "
                "the formula its intercept and all its main effects, or use keep=."
            )
        return partitioned_design(source, data, family, weights, offset, context)
    if isinstance(source, str):
        frame = formula_frame(
            source,
            data,
            weights=weights,
            offset=offset,
            context=context,
            sparse=sparse,
            indicators=indicators,
        )
    elif not isinstance(source, np.ndarray) and (
        isinstance(source, Mapping) or is_into_dataframe(source)
    ):
        frame = table_frame(
            source,
            data,
            weights=weights,
            offset=offset,
            intercept=intercept,
            sparse=sparse,
            indicators=indicators,
        )
    else:
        frame, borrowed = array_frame(source, data, weights, offset, intercept)
    design = apply_family(frame, family)
    design.borrowed = borrowed
    design.family.require_variation(design.y, design.weights, design.offset, design.response)
    if families == UNPENALIZED_FAMILIES:  # as in R, where glm checks this and glmnet does not
        design.family.check_counts(design)
    return design


def apply_family(frame: Frame, name: str) -> Design:
    """Read the response as the family does, and check the weights."""
    n = frame.x.shape[0]
    if n == 0:
        raise RselectError("The data has no rows.")
    if max(frame.x.shape) > MOST_ROWS:
        raise RselectError(f"The data may have at most {MOST_ROWS:,} rows and as many columns.")
    family = FAMILIES[name]
    response = as_classes(frame.response) if name == "multinomial" else frame.response
    y, trials = family.read(response)
    weights = frame.weights
    if weights is not None:
        require_finite(weights, "weights")
        if weights.min() < 0:
            row = frame.rows.index[int(weights.argmin())]
            raise RselectError(
                f"weights must not be negative, but row {row} has {weights.min():g}."
            )
    if trials is not None:
        weights = trials if weights is None else weights * trials
    if weights is not None and not weights.any():
        raise RselectError("All weights are zero, so there are no rows to fit.")
    return Design(
        matrix=frame.x,
        y=y,
        weights=weights,
        offset=frame.offset,
        family=family,
        schema=frame.schema,
        rows=frame.rows,
        response=response.label,
        levels=family.classes(response),
        trials=trials,
    )
