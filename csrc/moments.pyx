"""Weighted means and centred cross-products of [X y], for each group of rows, in one pass.

Rows are taken in blocks that fit the cache. Each block is centred on its own mean, so that a
large mean costs no accuracy, and added by one `syrk`. One extra row in the block carries the
distance between its mean and the mean so far.

Invariant: after each block, a group's total, mean and scatter are exact for its rows so far.
Means are held relative to the group's first row, so a constant column's scatter is exactly 0.

Source: Chan, Golub and LeVeque (1983), Algorithms for computing the sample variance.
"""

cimport cython
from libc.math cimport sqrt

cimport blas
from interrupt cimport Watch, start_watch, tick
from vector cimport vectorized

import numpy as np


@cython.final
cdef class Block:
    """Some rows of [X y], stored in X's own order so that copying them is quick."""

    cdef const double[:, :] x
    cdef const double[::1] y, weights
    cdef bint by_row  # whether X is stored row by row
    cdef Py_ssize_t width, size
    cdef Py_ssize_t height  # rows allocated
    cdef Py_ssize_t[::1] rows
    cdef double[::1] values, mean, weight, root

    def __init__(self, x, y, weights, Py_ssize_t capacity):
        self.x, self.y, self.weights = x, y, weights
        self.by_row = x.flags.c_contiguous
        self.width, self.height = x.shape[1] + 1, capacity + 1
        self.rows = np.empty(capacity, dtype=np.intp)
        self.values = np.empty(self.height * self.width)
        self.mean = np.empty(self.width)
        self.weight, self.root = np.empty(capacity), np.empty(capacity)

    cdef double centre(self, const double* origin) noexcept nogil:
        """Copy the rows in, centred and scaled by root weight. Returns their total weight."""
        cdef Py_ssize_t i
        cdef double total = 0
        for i in range(self.size):
            self.weight[i] = 1 if self.weights is None else self.weights[self.rows[i]]
            self.root[i] = sqrt(self.weight[i])
            total += self.weight[i]
        if self.by_row:
            centre_rows(self, origin, total)
        else:
            centre_columns(self, origin, total)
        return total

    cdef void add_to(
        self, double* total, double* origin, double* mean, double* scatter
    ) noexcept nogil:
        """Merge the block into one group's running moments."""
        cdef Py_ssize_t j, p = self.width - 1
        if total[0] == 0:
            for j in range(p):
                origin[j] = self.x[self.rows[0], j]
            origin[p] = self.y[self.rows[0]]

        cdef double added = self.centre(origin)
        cdef double share = added / (total[0] + added), reach = sqrt(total[0] * share)
        cdef double* extra = &self.values[self.size * self.width if self.by_row else self.size]
        cdef Py_ssize_t stride = 1 if self.by_row else self.height
        for j in range(self.width):
            extra[j * stride] = reach * (self.mean[j] - mean[j])
            mean[j] += share * (self.mean[j] - mean[j])
        total[0] += added
        blas.syrk(
            b"N" if self.by_row else b"T", self.width, self.size + 1, 1, &self.values[0],
            self.width if self.by_row else self.height, 1, scatter, self.width,
        )


cdef vectorized centre_rows(Block block, const double* origin, double total) noexcept nogil:
    cdef Py_ssize_t i, j, p = block.width - 1
    cdef double* mean = &block.mean[0]
    cdef double* row
    cdef const double* source
    cdef double root
    for i in range(block.size):
        row = &block.values[i * block.width]
        source = &block.x[block.rows[i], 0] if p else NULL
        for j in range(p):
            row[j] = source[j] - origin[j]
        row[p] = block.y[block.rows[i]] - origin[p]
    blas.gemv(
        b"N", block.width, block.size, 1 / total, &block.values[0], block.width,
        &block.weight[0], 0, mean,
    )
    for i in range(block.size):
        row, root = &block.values[i * block.width], block.root[i]
        for j in range(block.width):
            row[j] = (row[j] - mean[j]) * root


cdef vectorized centre_columns(Block block, const double* origin, double total) noexcept nogil:
    cdef Py_ssize_t i, j, size = block.size
    cdef const Py_ssize_t* rows = &block.rows[0]
    cdef const double* root = &block.root[0]
    cdef const double* source
    cdef double* column
    cdef double shift
    cdef bint adjacent = rows[size - 1] - rows[0] == size - 1
    for j in range(block.width):
        source = &block.x[0, j] if j < block.width - 1 else &block.y[0]
        column, shift = &block.values[j * block.height], origin[j]
        if adjacent:
            source += rows[0]
            for i in range(size):
                column[i] = source[i] - shift
        else:
            for i in range(size):
                column[i] = source[rows[i]] - shift
        shift = block.mean[j] = blas.dot(size, &block.weight[0], column) / total
        for i in range(size):
            column[i] = (column[i] - shift) * root[i]


cdef void mirror(double* a, Py_ssize_t n) noexcept nogil:
    """Copy the lower triangle to the upper, in strips that fit the cache."""
    cdef Py_ssize_t strip, i, j
    for strip in range(0, n, 32):
        for i in range(strip, n):
            for j in range(strip, min(strip + 32, i)):
                a[j + i * n] = a[i + j * n]


def accumulate(
    x, y, const double[::1] weights, const Py_ssize_t[::1] group,
    Py_ssize_t start, Py_ssize_t stop,
    double[::1] total, double[:, ::1] mean, double[:, :, ::1] scatter, poll,
):
    """Fill `total`, `mean` and `scatter`, which start at zero, from rows `start` to `stop`.

    They have one entry for each group. `weights` and `group` may be None.
    """
    cdef Py_ssize_t groups = total.shape[0], width = mean.shape[1]
    cdef Py_ssize_t usual = 256 if width < 400 else 512  # rows in a block
    cdef Py_ssize_t capacity = min(usual + usual // 4, stop - start)
    cdef Py_ssize_t window = start, window_end, g, i, j
    cdef Block block = Block(x, y, weights, max(capacity, 1))
    cdef double[:, ::1] origin = np.zeros((groups, width))
    cdef Watch watch = start_watch(poll)

    with nogil:
        # Every group takes its rows from one window of X before the next window is read.
        while window < stop:
            window_end = min(window + usual * groups, stop)
            for g in range(groups):
                i = window
                while i < window_end:
                    block.size = 0
                    while i < window_end and block.size < capacity:
                        block.rows[block.size] = i
                        block.size += (
                            (group is None or group[i] == g) & (weights is None or weights[i] > 0)
                        )
                        i += 1
                    if block.size:
                        block.add_to(&total[g], &origin[g, 0], &mean[g, 0], &scatter[g, 0, 0])
                    tick(&watch, <double>block.size * width * width)
            window = window_end
        for g in range(groups):
            mirror(&scatter[g, 0, 0], width)
            for j in range(width):
                mean[g, j] += origin[g, j]


def sparse_products(
    const double[::1] values, const Py_ssize_t[::1] columns, const Py_ssize_t[::1] starts,
    const double[::1] weights, double[:, ::1] products, poll,
):
    """Fill the leading corner of `products`, which starts at zero, with X'WX, not centred.

    X is given as compressed sparse rows, each with its columns in ascending order.
    """
    cdef Py_ssize_t row, first, second, stop
    cdef double weighted
    cdef double* line
    cdef Watch watch = start_watch(poll)
    with nogil:
        for row in range(weights.shape[0]):
            stop = starts[row + 1]
            for first in range(starts[row], stop):
                weighted, line = weights[row] * values[first], &products[columns[first], 0]
                for second in range(first, stop):
                    line[columns[second]] += weighted * values[second]
            tick(&watch, 1.0 + <double>(stop - starts[row]) * (stop - starts[row]))
        mirror(&products[0, 0], products.shape[0])
