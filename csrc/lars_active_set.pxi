# The columns that lars.pyx watches, and the Cholesky factor of the active ones.
#
# Invariant: the active columns fill the first slots of `matrix`, so that each product is one BLAS
# call, and the factor's k-th column is in slot `place[k]`. `matrix` holds either the columns
# themselves or only their cross-products.

from libc.math cimport copysign, fabs, sqrt

cimport blas
cimport cholesky
from cholesky cimport Cholesky

import numpy as np

cdef enum Block:
    FREE
    DEPENDENT  # in the span of the active columns, until one of them leaves
    REFUSED  # entered and at once left again, so it sits this step out

# Cross-products keep under ten digits if the active columns explain all but this share of another.
cdef double SHAKY = 1e-6


cdef class ActiveSet:
    """Works in place on the arrays of a `State`, whose fields are described there."""

    cdef double[::1, :] matrix
    cdef double[::1] gradient, sign, direction
    cdef const double[::1] length
    cdef Py_ssize_t[::1] members, place
    cdef unsigned char[::1] skipped, blocked
    cdef double[::1] half  # the signs, after the first of the two triangular solves
    cdef double[::1] row, trial, by_slot, remainder
    cdef Cholesky factor
    cdef Py_ssize_t height, width
    cdef bint has_rows, shaky
    cdef double lam, collinear

    def __init__(self, state):
        cdef double[::1, :] lower = state.lower
        self.matrix, self.gradient, self.length = state.matrix, state.gradient, state.length
        self.members, self.place, self.skipped = state.members, state.place, state.skipped
        self.sign, self.direction = state.sign, state.direction
        self.factor = Cholesky(&lower[0, 0], lower.shape[0], state.size)
        self.height, self.width = self.matrix.shape[0], self.matrix.shape[1]
        self.has_rows = state.residual is not None
        self.lam, self.collinear = state.lam, state.collinear**2
        self.half, self.row, self.trial, self.by_slot, self.remainder = np.zeros(
            (5, self.height + 1)
        )
        self.blocked = np.zeros(self.length.shape[0], dtype=np.uint8)

    cdef void swap(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Exchange two slots."""
        cdef Py_ssize_t i
        cdef double* first = &self.matrix[0, a]
        cdef double* second = &self.matrix[0, b]
        self.members[a], self.members[b] = self.members[b], self.members[a]
        self.gradient[a], self.gradient[b] = self.gradient[b], self.gradient[a]
        for i in range(self.height):
            first[i], second[i] = second[i], first[i]
        if not self.has_rows:
            for i in range(self.width):
                self.matrix[a, i], self.matrix[b, i] = self.matrix[b, i], self.matrix[a, i]

    cdef void combine(self, const double* weights, double* out) noexcept nogil:
        """The weighted sum of the active columns; of cross-products, only the inactive rows."""
        cdef Py_ssize_t k, size = self.factor.size, first = 0 if self.has_rows else size
        for k in range(size):
            self.by_slot[self.place[k]] = weights[k]
        for k in range(first, self.height):
            out[k] = 0
        blas.gemv(
            b"N", self.height - first, size, 1, &self.matrix[0, 0] + first, self.height,
            &self.by_slot[0], 1, out + first,
        )

    cdef void cross(self, const double* column, double* out) noexcept nogil:
        """A column's products with the active ones, in the factor's order."""
        cdef Py_ssize_t k
        if self.has_rows:
            blas.gemv(
                b"T", self.height, self.factor.size, 1, &self.matrix[0, 0], self.height,
                column, 0, &self.by_slot[0],
            )
            column = &self.by_slot[0]
        for k in range(self.factor.size):
            out[k] = column[self.place[k]]

    cdef double project(self, Py_ssize_t slot) noexcept nogil:
        """Put a column's row of the factor in `row`. Returns its squared pivot; 0 if collinear."""
        cdef Py_ssize_t k, size = self.factor.size, column = self.members[slot]
        cdef double own = self.length[column] * self.length[column]
        self.cross(&self.matrix[0, slot], &self.row[0])
        cdef double pivot = cholesky.project(&self.factor, &self.row[0], own)
        if pivot < SHAKY * own and self.has_rows:
            # Form what the active columns leave of it, and project that: as accurate as QR.
            for k in range(size):
                self.trial[k] = -self.row[k]
            blas.trsv(b"T", size, self.factor.lower, self.factor.capacity, &self.trial[0])
            self.combine(&self.trial[0], &self.remainder[0])
            blas.axpy(self.height, 1, &self.matrix[0, slot], &self.remainder[0])
            self.cross(&self.remainder[0], &self.trial[0])
            pivot = blas.dot(self.height, &self.remainder[0], &self.remainder[0])
            pivot = cholesky.project(&self.factor, &self.trial[0], pivot)
            blas.axpy(size, 1, &self.trial[0], &self.row[0])
        elif pivot < SHAKY * own and fabs(pivot) > self.collinear * own:
            self.shaky = True
        if pivot > self.collinear * own:
            return pivot
        self.blocked[column], self.skipped[column] = DEPENDENT, True
        return 0

    cdef void enter(self, Py_ssize_t slot, double pivot) noexcept nogil:
        """Make active the column that was last projected."""
        cdef Py_ssize_t k = self.factor.size
        self.sign[k], self.direction[k], self.place[k] = copysign(1, self.gradient[slot]), 0, k
        self.half[k] = (self.sign[k] - blas.dot(k, &self.row[0], &self.half[0])) / sqrt(pivot)
        self.swap(slot, k)
        cholesky.append(&self.factor, &self.row[0], pivot)

    cdef void leave(self, Py_ssize_t position) noexcept nogil:
        """Make inactive the column at this position in the factor."""
        cdef Py_ssize_t k, slot = self.place[position], last = self.factor.size - 1
        self.gradient[slot] = self.sign[position] * self.lam
        self.swap(slot, last)
        cholesky.remove(&self.factor, position)
        for k in range(position, last):
            self.place[k], self.sign[k] = self.place[k + 1], self.sign[k + 1]
            self.direction[k] = self.direction[k + 1]
        for k in range(last):
            if self.place[k] == last:
                self.place[k] = slot
        for k in range(last, self.width):
            if self.blocked[self.members[k]] == DEPENDENT:
                self.blocked[self.members[k]] = FREE
        self.solve_half()

    cdef void solve_half(self) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.factor.size):
            self.half[k] = self.sign[k]
        blas.trsv(b"N", self.factor.size, self.factor.lower, self.factor.capacity, &self.half[0])
