"""A QR factorization that follows a least-squares model as columns enter and leave it.

The matrix holds every candidate column, then the response, then any passengers. Only its rows
are ever rotated, so lengths and angles between its columns never change.

Invariant: the model's `rank` independent columns, in `order`, are upper triangular in the first
`rank` rows. Below those rows, every column holds its residual on the model. A column of the model
whose residual is within its tolerance is aliased: it waits, and takes over if another leaves.

Source: Miller (2002), Subset Selection in Regression, chapters 2 and 3.
"""

cimport cython
from libc.math cimport copysign, sqrt
from libc.string cimport memcpy, memset
from scipy.linalg.cython_lapack cimport dtrtri

cimport blas
from interrupt cimport Watch, start_watch, tick
from orthogonal cimport extend

import numpy as np


cdef enum:
    OUTSIDE = -1
    ALIASED = -2


@cython.final
cdef class Factorization:
    """Starts as the empty model. It takes over `matrix`, which must be in Fortran order."""

    cdef readonly object matrix
    cdef readonly Py_ssize_t rank
    cdef double[::1, :] a
    cdef const double[::1] tolerance
    cdef Py_ssize_t height, p
    cdef Py_ssize_t[::1] order
    cdef Py_ssize_t[::1] place  # where each column is in `order`; or OUTSIDE, or ALIASED
    cdef Py_ssize_t n_aliased
    # Row dual_of[j] of `duals` is orthogonal to all of the model's columns but j. These rows are
    # the inverse of the triangle: made when needed, and kept through removals.
    cdef double[:, ::1] duals
    cdef Py_ssize_t[::1] dual_of
    cdef bint has_duals
    cdef double[::1] cosine, sine
    cdef object poll
    cdef Watch watch

    def __init__(self, matrix, const double[::1] tolerance, poll):
        self.matrix, self.a, self.tolerance = matrix, matrix, tolerance
        self.height, self.p = matrix.shape[0], tolerance.shape[0]
        self.order = np.empty(self.height, dtype=np.intp)
        self.place = np.empty(self.p + 1, dtype=np.intp)
        self.place[:] = OUTSIDE
        self.poll, self.watch = poll, start_watch(poll)

    @property
    def rss(self):
        """The model's residual sum of squares."""
        cdef double* residual = &self.a[0, self.p] + self.rank
        return blas.dot(self.height - self.rank, residual, residual)

    @property
    def independent(self):
        """The model's columns that are not aliased, in the triangle's order."""
        return np.array(self.order[:self.rank])

    def slopes(self):
        """A coefficient for every column: 0 if it is outside the model or aliased."""
        result = np.zeros(self.p)
        cdef double[::1] slope = result
        cdef double[::1] rest = self.matrix[:, self.p].copy()
        cdef Py_ssize_t i, j
        for i in range(self.rank - 1, -1, -1):
            j = self.order[i]
            slope[j] = rest[i] / self.a[i, j]
            blas.axpy(i, -slope[j], &self.a[0, j], &rest[0])
        return result

    def enter(self, const Py_ssize_t[::1] columns):
        """Put these columns in the model, in turn."""
        cdef Py_ssize_t i
        with nogil:
            for i in range(columns.shape[0]):
                if self.place[columns[i]] == OUTSIDE and not self.append(columns[i]):
                    self.place[columns[i]] = ALIASED
                    self.n_aliased += 1

    def leave(self, const Py_ssize_t[::1] columns):
        """Take these columns out of the model."""
        cdef Py_ssize_t i, j
        self.cosine, self.sine = np.empty(self.height), np.empty(self.height)
        with nogil:
            for i in range(columns.shape[0] - 1, -1, -1):
                j = columns[i]
                if self.place[j] >= 0:
                    self.remove(self.place[j])
                self.n_aliased -= self.place[j] == ALIASED
                self.place[j] = OUTSIDE
            for j in range(self.p):
                if self.place[j] == ALIASED and self.append(j):
                    self.n_aliased -= 1

    def score(
        self, const Py_ssize_t[::1] edges, const Py_ssize_t[::1] terms,
        double[:, ::1] directions=None,
    ):
        """The change in RSS and in rank if each term, alone, were to enter or to leave.

        Term t is the columns from edges[t] to edges[t + 1]. `directions`, if given, starts at
        zero and receives orthonormal rows for the space that each term gains or loses, in turn.
        """
        cdef Py_ssize_t i, j, first, stop, count, top, length, widest = 1, filled = 0
        cdef bint leaving
        for i in range(terms.shape[0]):
            first = edges[terms[i]]
            widest = max(widest, edges[terms[i] + 1] - first)
            if self.place[first] != OUTSIDE and not self.has_duals:
                self.invert()
        rss_change, rank_change = np.zeros(len(terms)), np.zeros(len(terms), dtype=np.intp)
        cdef double[::1] rss = rss_change, work = np.empty((2 * widest + 1) * self.height)
        cdef Py_ssize_t[::1] rank = rank_change
        cdef double* found
        cdef double along
        with nogil:
            for i in range(terms.shape[0]):
                first, stop, found = edges[terms[i]], edges[terms[i] + 1], &work[0]
                leaving = self.place[first] != OUTSIDE
                if not leaving and stop == first + 1 and directions is None:
                    rank[i] = self.fall(first, &rss[i])
                    tick(&self.watch, 4.0 * self.height)
                    continue
                if leaving:
                    top, length, count = 0, self.rank, self.lost(first, stop, &found)
                else:
                    top, length = self.rank, self.height - self.rank
                    count = self.gained(first, stop, found)
                rank[i] = -count if leaving else count
                for j in range(count):
                    along = blas.dot(length, found + j * length, &self.a[top, self.p])
                    rss[i] += along * along if leaving else -along * along
                    if directions is not None:
                        blas.axpy(length, 1, found + j * length, &directions[filled, top])
                        filled += 1
                tick(&self.watch, 8.0 * length * (stop - first) * (stop - first + self.n_aliased))
        return rss_change, rank_change

    cdef bint fall(self, Py_ssize_t column, double* change) noexcept nogil:
        """The change in RSS from one column, read in place. Returns whether it adds to the rank."""
        cdef Py_ssize_t length = self.height - self.rank
        cdef const double* x = &self.a[0, column] + self.rank
        cdef double along, norm = sqrt(blas.dot(length, x, x))
        if norm <= self.tolerance[column]:
            return False
        along = blas.dot(length, x, &self.a[0, self.p] + self.rank) / norm
        change[0] = -along * along
        return True

    cdef Py_ssize_t gained(self, Py_ssize_t first, Py_ssize_t stop, double* basis) noexcept nogil:
        """Fill `basis` from the residuals of these columns. Returns its size."""
        cdef Py_ssize_t j, count = 0, length = self.height - self.rank
        for j in range(first, stop):
            memcpy(basis + count * length, &self.a[0, j] + self.rank, length * sizeof(double))
            count += extend(basis, count, length, self.tolerance[j])
        return count

    cdef Py_ssize_t lost(self, Py_ssize_t first, Py_ssize_t stop, double** basis) noexcept nogil:
        """Point `basis`, which comes in as work space, at what only these columns span."""
        cdef Py_ssize_t i, j, size = 0, saved = 0, count, k = self.rank
        cdef double* own = basis[0]
        for j in range(first, stop):
            if self.place[j] >= 0:
                memcpy(own + size * k, &self.duals[self.dual_of[j], 0], k * sizeof(double))
                size += extend(own, size, k, 0)
        if self.n_aliased == 0:
            return size

        # Other terms' aliased columns would take over part of that space.
        cdef double* rest = own + size * k
        for j in range(self.p):
            if self.place[j] == ALIASED and not first <= j < stop and saved < size:
                memset(rest + saved * k, 0, k * sizeof(double))
                for i in range(size):
                    blas.axpy(
                        k, blas.dot(k, own + i * k, &self.a[0, j]), own + i * k, rest + saved * k
                    )
                saved += extend(rest, saved, k, self.tolerance[j])
        count = saved
        for i in range(size):
            if count < size:
                memcpy(rest + count * k, own + i * k, k * sizeof(double))
                count += extend(rest, count, k, 1e-4)
        basis[0] = rest + saved * k
        return count - saved

    cdef int append(self, Py_ssize_t column) except -1 nogil:
        """Extend the triangle by a Householder reflection. Returns 0 if the column is aliased."""
        cdef Py_ssize_t j, length = self.height - self.rank
        cdef double* v = &self.a[0, column] + self.rank
        cdef double* other
        cdef double scale, norm = sqrt(blas.dot(length, v, v))
        if norm <= self.tolerance[column]:
            return 0
        while v[length - 1] == 0:
            length -= 1
        self.order[self.rank], self.place[column] = column, self.rank
        if length > 1:
            norm = copysign(norm, v[0])
            v[0] += norm
            scale = -1 / (norm * v[0])
            for j in range(self.a.shape[1]):
                if j >= self.p or self.place[j] < 0:
                    other = &self.a[self.rank, j]
                    blas.axpy(length, scale * blas.dot(length, v, other), v, other)
            memset(v, 0, length * sizeof(double))
            v[0] = -norm
        self.rank += 1
        self.has_duals = False
        tick(&self.watch, 4.0 * length * self.a.shape[1])
        return 1

    cdef int remove(self, Py_ssize_t position) except -1 nogil:
        """Close the gap in the triangle by Givens rotations of adjacent rows."""
        cdef Py_ssize_t i, j, last = self.rank - 1
        cdef double* column
        cdef double norm
        self.place[self.order[position]] = OUTSIDE
        for i in range(position, last):
            j = self.order[i] = self.order[i + 1]
            self.place[j], column = i, &self.a[0, j]
            self.rotate(column, position, i)
            norm = sqrt(column[i] * column[i] + column[i + 1] * column[i + 1])
            self.cosine[i], self.sine[i] = column[i] / norm, column[i + 1] / norm
            column[i], column[i + 1] = norm, 0
        for j in range(self.a.shape[1]):
            if j >= self.p or self.place[j] < 0:
                self.rotate(&self.a[0, j], position, last)
            elif self.has_duals:
                self.rotate(&self.duals[self.dual_of[j], 0], position, last)
        self.rank = last
        return tick(&self.watch, 12.0 * (last - position) * self.a.shape[1])

    cdef inline void rotate(self, double* x, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t i
        cdef double carried = x[start]
        for i in range(start, stop):
            x[i] = self.cosine[i] * carried + self.sine[i] * x[i + 1]
            carried = self.cosine[i] * x[i + 1] - self.sine[i] * carried
        x[stop] = carried

    cdef void invert(self):
        cdef int info, size = max(self.rank, 1)
        cdef Py_ssize_t i, j
        self.duals, self.dual_of = np.zeros((size, size)), np.array(self.place)
        with nogil:
            for j in range(self.rank):
                for i in range(j + 1):
                    self.duals[i, j] = self.a[i, self.order[j]]
            dtrtri("L", "N", &size, &self.duals[0, 0], &size, &info)
        self.has_duals = True
