"""The effective number of coefficients of a model with a ridge term: its hat matrix's trace.

That is trace((H + P)^-1 H) over the columns in the model, where H is the loss's Hessian and P the
ridge term's (Zou and Hastie 2005). The same trace comes from the smaller of X'WX and its dual.
"""

import numpy as np
from scipy import sparse

from rselect.design.design import Design
from rselect.methods.penalized.penalty import Penalty
from rselect.methods.penalized.storage import uses_moments
from rselect.parallel import poll
from rselect.results.coefficients import Coefficients
from rselect.types import Floats, Ints, Matrix

#: Past this many columns and rows, each trace would take many seconds. It is then NaN.
LARGEST_TRACE = 3000


def effective_df(
    design: Design, penalty: Penalty, scale: Floats, lambdas: Floats, models: Coefficients
) -> Floats:
    """Each model's d. For the lasso, that is the number of non-zero coefficients."""
    classes = models.intercepts[0].size
    intercepts = design.intercept * max(classes - 1, 1)
    counts = np.count_nonzero(models.slopes.reshape(len(models), -1), axis=1) + float(intercepts)
    if penalty.l1_ratio == 1:
        return counts
    strength = penalty.strengths(design, design.null_deviance)[1] * design.total_weight
    ridge = strength * (1 - penalty.l1_ratio) * penalty.factor * scale**2
    for row in np.flatnonzero(lambdas > 0).tolist():
        poll()
        model = models.take([row])
        slopes = model.slopes[0].reshape(len(model.columns), classes)
        inside = (penalty.lower[model.columns, None] < slopes) & (slopes != 0)
        inside &= slopes < penalty.upper[model.columns, None]
        place, of_class = np.nonzero(inside)
        columns = model.columns[place]
        if min(len(columns), design.n * classes) > LARGEST_TRACE:
            counts[row] = np.nan
        else:
            counts[row] = _trace(design, model, columns, of_class, lambdas[row] * ridge[columns])
    return counts


def _trace(
    design: Design, model: Coefficients, columns: Ints, of_class: Ints, ridge: Floats
) -> float:
    if uses_moments(design):
        hessian = design.moments.products(design.intercept)[np.ix_(columns, columns)]
        return _trace_of(hessian, ridge) + design.intercept
    z, ones = _root_hessian(design, model, columns, of_class)
    if z.shape[1] <= z.shape[0]:
        z, ridge = _beside(z, ones), np.append(ridge, np.zeros(ones.shape[1]))
        return _trace_of(_dense(z.T @ z), ridge)
    # More columns than rows: project out what is unpenalized, and work with Z P^-1 Z'.
    from scipy.linalg import orth

    free = ridge == 0
    fixed = np.hstack([_dense(z[:, free]), ones])
    basis = orth(fixed / np.linalg.norm(fixed, axis=0)) if fixed.size else fixed
    z = z[:, ~free] * ridge[~free] ** -0.5
    dual = _dense(z @ z.T)
    dual -= basis @ (basis.T @ dual)
    dual -= (dual @ basis) @ basis.T
    return _trace_of(dual, np.ones(len(dual))) + basis.shape[1]


def _root_hessian(
    design: Design, model: Coefficients, columns: Ints, of_class: Ints
) -> tuple[Matrix, Floats]:
    """Z with Z'Z the Hessian of these coefficients, and the same for the intercepts."""
    x, weights = design.x[:, columns], design.row_weights
    if design.intercept and not design.is_sparse:
        x = x - weights @ x / design.total_weight
    mean = design.family.mean(model.training_link(design)[:, 0])
    if mean.ndim == 1:
        variance = {"binomial": mean * (1 - mean), "poisson": mean}.get(design.family.name, 1.0)
        root = np.sqrt(np.where(weights > 0, weights * variance, 0.0))[:, None]
        return _by_column(x * root), root[:, : int(design.intercept)]
    # diag(p) - p p' is the sum over classes k of p_k (e_k - p)(e_k - p)'.
    identity = np.eye(mean.shape[1])
    roots = [
        np.sqrt(weights * p)[:, None] * (e - mean) for p, e in zip(mean.T, identity, strict=True)
    ]
    parts = [x * root[:, of_class] for root in roots]
    z = sparse.vstack(parts) if design.is_sparse else np.vstack(parts)
    return _by_column(z), np.vstack(roots)[:, : design.intercept * (len(identity) - 1)]


def _trace_of(hessian: Floats, ridge: Floats) -> float:
    """trace((H + P)^-1 H) for diagonal P, as the size less trace((H + P)^-1 P)."""
    from scipy.linalg import lapack

    if len(ridge) == 0:
        return 0.0
    size = hessian.diagonal() + ridge
    system = hessian / np.sqrt(size) / np.sqrt(size)[:, None]
    np.fill_diagonal(system, 1.0)
    factor, failed = lapack.dpotrf(system.T)
    if failed:  # some unpenalized columns are collinear
        inverse = np.linalg.pinv(system, rtol=1e-12, hermitian=True)
        return float(np.trace(inverse @ system) - inverse.diagonal() @ (ridge / size))
    root = lapack.dtrtri(factor, overwrite_c=True)[0]
    return float(len(ridge) - np.einsum("ij,ij->i", root, root) @ (ridge / size))


def _dense(matrix: Matrix) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _by_column(matrix: Matrix) -> Matrix:
    return sparse.csc_array(matrix) if sparse.issparse(matrix) else matrix


def _beside(z: Matrix, ones: Floats) -> Matrix:
    return sparse.hstack([z, ones], format="csc") if sparse.issparse(z) else np.hstack([z, ones])
