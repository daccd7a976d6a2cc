"""Each column's weighted mean and standard deviation, and a scaled copy, in one pass over X.

A column is read once from memory; its mean, its squares about that mean and its copy are then
made from the cache. Values are measured from one row of non-zero weight, so that a constant
column's deviation is exactly 0.
"""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int8_t

cimport blas
from vector cimport vectorized

import numpy as np

cdef enum:
    STRIP = 16  # columns gathered at once from a matrix that is stored row by row

ctypedef fused Copy:
    double
    float
    int8_t


cdef vectorized gather(
    const double[:, :] x, Py_ssize_t first, Py_ssize_t width, Py_ssize_t anchor,
    double* out, Py_ssize_t stride,
) noexcept nogil:
    """Copy some columns out, less their values in the anchor row."""
    cdef Py_ssize_t i, j, n = x.shape[0]
    cdef const double* origin = &x[anchor, first]
    cdef const double* source = &x[0, first]
    cdef double shift = origin[0]
    if x.strides[0] == sizeof(double):
        for i in range(n):
            out[i] = source[i] - shift
        return
    for i in range(n):
        source = &x[i, first]
        for j in range(width):
            out[i + j * stride] = source[j] - origin[j]


cdef vectorized centre(double* column, Py_ssize_t n, double mean, double* squares) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        column[i] -= mean
        squares[i] = column[i] * column[i]


cdef vectorized write(const double* centred, Py_ssize_t n, double* unit, Copy* out) noexcept nogil:
    """Write a column in multiples of `unit`, or for bytes of as small a unit as will do."""
    cdef Py_ssize_t i
    if Copy is int8_t:
        unit[0] = fabs(centred[blas.iamax(n, centred)]) / 127
    cdef double shrink = 1 / unit[0] if unit[0] > 1e-300 else 0
    for i in range(n):
        if Copy is int8_t:
            out[i] = <int8_t>(<int>(centred[i] * shrink + 128.5) - 128)
        else:
            out[i] = <Copy>(centred[i] * shrink)


def spread(
    const double[:, :] x, const double[::1] share, Py_ssize_t anchor,
    double[::1] mean, double[::1] deviation, double[::1] unit, Copy[::1, :] copy,
):
    """Fill `mean` and `deviation`; and `copy`, unless it is empty, so that x = mean + unit * copy.

    `share` holds the weights, summing to 1, and row `anchor`'s is not zero.
    """
    cdef Py_ssize_t j, n = x.shape[0], p = x.shape[1], stride = n | 8
    cdef Py_ssize_t strip = 1 if x.strides[0] == sizeof(double) else min(<Py_ssize_t>STRIP, p)
    cdef double[::1] space = np.empty((strip + 1) * stride)
    cdef double* squares = &space[strip * stride]
    cdef double* column
    cdef double shift
    with nogil:
        for j in range(p):
            if j % strip == 0:
                gather(x, j, min(strip, p - j), anchor, &space[0], stride)
            column = &space[j % strip * stride]
            shift = blas.dot(n, &share[0], column)
            centre(column, n, shift, squares)
            mean[j] = x[anchor, j] + shift
            unit[j] = deviation[j] = sqrt(blas.dot(n, &share[0], squares))
            if copy.shape[0]:
                write(column, n, &unit[j], &copy[0, j])
