"""Each column's weighted mean and standard deviation, without forming cross-products.

Two passes over a few columns at a time: the first finds the means, and the second, from the
cache, sums squares about them. Values are measured from one row of non-zero weight, so that a
constant column's deviation is exactly 0.
"""

from libc.math cimport sqrt

cimport blas

import numpy as np

cdef enum:
    STRIP = 256  # columns taken at once from a matrix that is stored row by row


def spread(
    const double[:, :] x, const double[::1] share, Py_ssize_t anchor,
    double[::1] mean, double[::1] deviation, float[:, :] centred,
):
    """Fill `mean` and `deviation`, and `centred` if given, which must be in x's own order.

    `share` holds the weights, summing to 1, and row `anchor`'s is not zero.
    """
    cdef Py_ssize_t j, p = x.shape[1]
    cdef double[::1] scratch = np.empty(2 * x.shape[0])
    with nogil:
        if x.strides[0] == sizeof(double):
            for j in range(p):
                spread_column(
                    &x[0, j], share, anchor, &scratch[0], &mean[j], &deviation[j],
                    NULL if centred is None else &centred[0, j],
                )
        else:
            for j in range((p + STRIP - 1) // STRIP):
                spread_strip(x, j * STRIP, share, anchor, mean, deviation, centred)


cdef void spread_column(
    const double* column, const double[::1] share, Py_ssize_t anchor, double* scratch,
    double* mean, double* deviation, float* centred,
) noexcept nogil:
    cdef Py_ssize_t i, n = share.shape[0]
    cdef double* squares = scratch + n
    cdef double shift, origin = column[anchor]
    for i in range(n):
        scratch[i] = column[i] - origin
    shift = blas.dot(n, &share[0], scratch)
    for i in range(n):
        squares[i] = (scratch[i] - shift) * (scratch[i] - shift)
    mean[0] = origin + shift
    deviation[0] = sqrt(blas.dot(n, &share[0], squares))
    if centred != NULL and deviation[0] > 0:
        origin = 1 / deviation[0]
        for i in range(n):
            centred[i] = <float>((scratch[i] - shift) * origin)
    elif centred != NULL:
        for i in range(n):
            centred[i] = 0


cdef void spread_strip(
    const double[:, :] x, Py_ssize_t first, const double[::1] share, Py_ssize_t anchor,
    double[::1] mean, double[::1] deviation, float[:, :] centred,
) noexcept nogil:
    cdef Py_ssize_t i, j, width = min(<Py_ssize_t>STRIP, x.shape[1] - first)
    cdef double[STRIP] origin, shift, squares
    cdef const double* row
    cdef float* out
    cdef double weight
    for j in range(width):
        origin[j], shift[j], squares[j] = x[anchor, first + j], 0, 0
    for i in range(x.shape[0]):
        row, weight = &x[i, first], share[i]
        for j in range(width):
            shift[j] += weight * (row[j] - origin[j])
    for j in range(width):
        origin[j] += shift[j]
    for i in range(x.shape[0]):
        row, weight = &x[i, first], share[i]
        for j in range(width):
            squares[j] += weight * (row[j] - origin[j]) * (row[j] - origin[j])
    for j in range(width):
        mean[first + j], deviation[first + j] = origin[j], sqrt(squares[j])
        shift[j] = 1 / sqrt(squares[j]) if squares[j] > 0 else 0
    if centred is not None:
        for i in range(x.shape[0]):
            row, out = &x[i, first], &centred[i, first]
            for j in range(width):
                out[j] = <float>((row[j] - origin[j]) * shift[j])
