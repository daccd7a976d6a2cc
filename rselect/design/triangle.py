"""The triangular factor of [X y], from which any least-squares question can be answered."""

from collections.abc import Iterable

import numpy as np

from rselect.parallel import interruptible
from rselect.types import Floats

#: Cross-products square the condition number. Above this reciprocal they still keep ten digits.
WELL_CONDITIONED = 1e-6


def triangle_from_products(products: Floats) -> Floats | None:
    """The upper Cholesky factor, or None where it would lose digits that QR keeps."""
    from scipy.linalg import lapack

    length = np.sqrt(products.diagonal())
    if not length.all():
        return None
    unit = products / length / length[:, None]
    norm = np.abs(unit).sum(axis=0).max()
    factor, failed = interruptible(lambda: lapack.dpotrf(unit.T, overwrite_a=True), len(unit) ** 3)
    if failed or lapack.dpocon(factor, norm)[0] < WELL_CONDITIONED:
        return None
    return factor * length


def triangle_from_rows(blocks: Iterable[Floats]) -> Floats:
    """The R of a QR decomposition of the blocks, stacked; one block is held at a time."""
    from scipy.linalg import qr

    def reduce(rows: Floats) -> Floats:
        work = rows.size * min(rows.shape)
        factor = interruptible(lambda: qr(rows, mode="r", check_finite=False)[0], work)
        return factor[: rows.shape[1]]

    remaining = iter(blocks)
    factor = reduce(next(remaining))
    for block in remaining:
        factor = reduce(np.vstack([factor, block]))
    return factor
